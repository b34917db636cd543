/* --waits: lists each thread for the command, which looks at those that are blocked from outside.
 * The program gets no signal, so none of its calls is interrupted. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "preload/missed_waits.h"
#include "preload/threads.h"
#include "system/clock.h"
#include "system/file.h"

static const struct kpi_core *core;
static struct kpi_thread_list *list;
static pthread_key_t exit_key;
static KPI_PER_THREAD long first_block_count;
/* The key has it too, but stacks would show a call for it as one that the program made. */
static KPI_PER_THREAD struct kpi_thread_entry *own_entry;

static struct kpi_guide guide = {
    .not_ended = (uint64_t)KPI_NOT_ENDED,
    .gate = offsetof(struct kpi_tree, gate),
    .gate_without_tree = KPI_GATE_NO_TREE,
    .top = offsetof(struct kpi_tree, top),
    .cell = offsetof(struct kpi_call, cell),
    .path = offsetof(struct kpi_cell, path),
    .last_wait_cell = offsetof(struct kpi_tree, last_wait.cell),
    .last_wait_end = offsetof(struct kpi_tree, last_wait.end),
    .parent = offsetof(struct kpi_path, parent),
    .name = offsetof(struct kpi_path, identity.name.bytes),
    .file = offsetof(struct kpi_path, identity.file),
    .line = offsetof(struct kpi_path, identity.line),
    .function = offsetof(struct kpi_path, identity.function),
    .function_key = offsetof(struct kpi_function, key),
};

static struct kpi_thread_entry *take_entry(void) {
    for (uint32_t i = 0; list && i < KPI_MOST_LISTED_THREADS; i++) {
        int32_t tid = kpi_load(&list->entries[i].tid);
        if (tid != KPI_ENTRY_FREE ||
            !kpi_compare_swap(&list->entries[i].tid, &tid, KPI_ENTRY_TAKEN))
            continue;
        uint32_t used = kpi_load(&list->used);
        while (used <= i && !kpi_compare_swap(&list->used, &used, i + 1))
            continue;
        return &list->entries[i];
    }
    return NULL;
}

/* The time on a processor and in its queue, and the turns on one. They go on through an exec. */
struct schedule {
    int64_t busy_ns, turns;
};

static struct schedule schedule_so_far(void) {
    char line[80], *rest;
    /* This brings the first figure up to date, which otherwise lags by up to a tick. */
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
    if (!kpi_read_line("/proc/thread-self/schedstat", line, sizeof line))
        return (struct schedule){0};
    int64_t busy_ns = strtoll(line, &rest, 10);
    busy_ns += strtoll(rest, &rest, 10);
    return (struct schedule){busy_ns, strtoll(rest, NULL, 10)};
}

static long block_count(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void kpi_begin_thread(void) {
    KPI_SHIELD();
    struct kpi_thread_entry *entry = kpx_tally ? take_entry() : NULL;
    pthread_setspecific(exit_key, own_entry = entry);
    if (!entry) {
        if (kpx_tally)
            kpi_store(&kpx_tally->has_unlisted_threads, true);
        return;
    }
    first_block_count = block_count();
    struct schedule before = schedule_so_far();
    *entry = (struct kpi_thread_entry){.tid = KPI_ENTRY_TAKEN,
                                       .pid = getpid(),
                                       .started_ns = kpi_monotonic_ns(),
                                       .process_started_ns = guide.process_started_ns,
                                       .busy_before_ns = before.busy_ns,
                                       .turns_before = before.turns,
                                       .guide = (uintptr_t)&guide,
                                       .tree = (uintptr_t)core->self()};
    kpi_store(&entry->tid, kpi_thread_id());
}

struct kpi_thread_entry *kpi_own_entry(void) {
    return own_entry;
}

bool kpi_outlasts_looks(int64_t ns) {
    return ns > 2 * kpi_load(&list->gap_ns);
}

/* The command frees the entry of a thread that it may not look at, and warns of that. */
static bool is_listed(const struct kpi_thread_entry *entry) {
    return entry && kpi_load(&entry->tid) == kpi_thread_id();
}

static void add_wait(const struct kpi_trace *trace, int64_t ns) {
    const struct kpi_path *scope = kpi_scope_of(core, *core->self());
    struct kpi_spot *spot = scope ? kpx_spot(KPI_WAITER, scope, trace) : NULL;
    if (spot) {
        kpi_fetch_add(&spot->count, 1);
        kpi_fetch_add(&spot->amount, ns);
    }
}

void kpi_add_missed_wait(const struct kpi_trace *trace, int64_t ns) {
    struct kpi_thread_entry *entry = kpi_own_entry();
    if (!is_listed(entry))
        return;
    kpi_fetch_add(&entry->missed_ns, ns);
    add_wait(trace, ns);
}

/* No later look can count what a thread has waited unwatched, so it does that, without a stack.
 * Time that the hypervisor takes looks the same, but not in a thread that has never blocked. */
static void add_last_waits(const struct kpi_thread_entry *entry) {
    static const struct kpi_trace unknown = {.is_cut = true};
    KPI_SHIELD();
    if (!is_listed(entry))
        return;
    int64_t now_ns = kpi_monotonic_ns();
    int64_t unwatched_ns = now_ns - kpi_max(entry->started_ns, kpi_load(&entry->looked_ns)) +
                           kpi_load(&entry->unwatched_ns);
    if (!kpi_outlasts_looks(unwatched_ns) || block_count() == first_block_count)
        return;
    int64_t busy_ns = schedule_so_far().busy_ns - entry->busy_before_ns;
    int64_t ns =
        now_ns - entry->started_ns - busy_ns - kpi_load(&entry->counted_ns) - entry->missed_ns;
    if (busy_ns > 0 && kpi_outlasts_looks(ns))
        add_wait(&unknown, kpi_min(ns, unwatched_ns));
}

/* The command frees the entries of threads that end in any other way. */
static void leave_list(struct kpi_thread_entry *entry) {
    int32_t tid = kpi_thread_id();
    own_entry = NULL;
    kpi_compare_swap(&entry->tid, &tid, KPI_ENTRY_FREE);
}

static void end_thread(void *entry) {
    add_last_waits(entry);
    leave_list(entry);
}

/* The core's own threads, which mostly sleep, are known by the names that they give themselves. */
static KPI_BOOKKEEPING void note_name(pthread_t thread, const char *name) {
    struct kpi_thread_entry *entry = kpi_own_entry();
    if (entry && pthread_equal(thread, pthread_self()) && !strncmp(name, "kprof", strlen("kprof")))
        leave_list(entry);
}

KPI_EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
    static __typeof__(pthread_setname_np) *next;
    if (!kpi_load(&next))
        KPI_FIND_NEXT(next, "pthread_setname_np");
    note_name(thread, name);
    return next(thread, name);
}

/* The tally's start tells this program from others that have had its pid. */
static void describe_process(void) {
    kpx_open_tally();
    guide.process_started_ns = kpx_tally ? kpx_tally->started_ns : 0;
}

static struct kpi_thread_list *map_list(void) {
    char path[PATH_MAX];
    int fd =
        kpx_run_path(path, sizeof path, KPI_THREADS_FILE) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    void *memory = mmap(NULL, sizeof *list, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

bool kpi_start_mode(void) {
    const struct kpi_core *joined = kpx_join_run();
    if (!joined || pthread_key_create(&exit_key, end_thread) != 0)
        return false;
    list = map_list();
    kpx_start_unwinder();
    guide.recording = (uintptr_t)joined->recording;
    guide.epoch = (uintptr_t)&joined->recorder->epoch;
    guide.unloads = (uintptr_t)&kpx_unloads;
    guide.workers = (uintptr_t)kpx_workers;
    guide.root = (uintptr_t)&joined->recorder->paths.root;
    describe_process();
    core = joined;
    return true;
}

static void begin_main_thread(void) {
    guide.main_tree = (uintptr_t)core->self();
    kpi_begin_thread();
}

static void start_child(void) {
    describe_process();
    begin_main_thread();
}

__attribute__((constructor)) static void on_load(void) {
    if (kpi_follows_threads()) {
        begin_main_thread();
        pthread_atfork(NULL, NULL, start_child);
    }
}

/* What follows is mostly the core's report. The command takes this for the program's end. */
__attribute__((destructor)) static void on_unload(void) {
    add_last_waits(kpi_own_entry());
    kpi_store(&guide.process_started_ns, 0);
}
