#include "cli/run/waits/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/atomic.h"
#include "base/hash.h"
#include "cli/run/waits/thread.h"
#include "system/clock.h"

/* The mean time between looks. It grows with the threads, so that the cost does not. */
enum { LEAST_GAP_NS = 4000000, GAP_NS_PER_THREAD = 100000 };
enum { SHORTEST_TURN_NS = 100000, LATE_NS = 300000 };

static struct kpi_thread_list *list;
static struct cli_watched_thread threads[KPI_MOST_LISTED_THREADS]; /* by entry */
static struct cli_look look = {.usual_gap_ns = LEAST_GAP_NS};
static int64_t due_ns;
static struct kpi_arena arena;
static struct kpi_set processes;

/* The gaps are random, so that the looks cannot fall in step with the program. */
static bool set_next_look(int watcher) {
    uint64_t random = kpi_mix((uint64_t)kpi_monotonic_ns());
    int64_t ns = look.usual_gap_ns / 2 + (int64_t)(random % (uint64_t)look.usual_gap_ns);
    due_ns = kpi_monotonic_ns() + ns;
    kpi_store(&list->gap_ns, look.usual_gap_ns);
    struct itimerspec once = {.it_value = {ns / KPI_SECOND, ns % KPI_SECOND}};
    return timerfd_settime(watcher, 0, &once, NULL) == 0;
}

int cli_open_watcher(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" KPI_THREADS_FILE, folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    errno = posix_fallocate(fd, 0, sizeof *list);
    list = errno == 0 && fchmod(fd, 0666) == 0
               ? mmap(NULL, sizeof *list, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
               : MAP_FAILED;
    close(fd);
    int watcher = list == MAP_FAILED ? -1 : timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return watcher >= 0 && set_next_look(watcher) ? watcher : -1;
}

/* A look that has to wait for a processor tends to get it just as a thread blocks, which favours
 * the first of several short waits. Since Linux 6.12, a task that asks for short turns gets them
 * sooner; before, one that has slept did. The first 48 bytes of a struct sched_attr are enough. */
static void ask_for_short_turns(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags, priorities, turn_ns, deadline_ns, period_ns;
    } wish;
    if (syscall(SYS_sched_getattr, 0, &wish, sizeof wish, 0) == 0 && wish.policy == SCHED_OTHER) {
        wish.turn_ns = SHORTEST_TURN_NS;
        syscall(SYS_sched_setattr, 0, &wish, 0);
    }
}

void cli_prepare_to_look(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    ask_for_short_turns();
}

/* Returns 0 or an errno. */
static int begin_watching(struct cli_watched_thread *thread, const struct kpi_thread_entry *entry,
                          struct kpi_thread_entry *shared) {
    struct cli_waits *waits = cli_waits_of(entry->pid, entry->process_started_ns);
    struct cli_watched_process *process =
        waits ? kpi_intern(&arena, &processes, &waits, sizeof(void *), sizeof *process) : NULL;
    if (!process)
        return ENOMEM;
    process->waits = waits;
    *thread = (struct cli_watched_thread){
        .entry = *entry, .shared = shared, .process = process, .syscall = -1, .schedstat = -1};
    bool is_open = (process->thread_count++ > 0 || cli_open_remote(&process->remote, entry->tid)) &&
                   (thread->syscall = cli_open_thread_file(entry->tid, "syscall")) >= 0 &&
                   (thread->schedstat = cli_open_thread_file(entry->tid, "schedstat")) >= 0;
    return is_open ? 0 : errno;
}

static void end_watching(struct cli_watched_thread *thread) {
    if (!thread->process)
        return;
    cli_end_last_wait(thread, look);
    close(thread->syscall);
    close(thread->schedstat);
    if (--thread->process->thread_count == 0) {
        cli_close_remote(&thread->process->remote);
        thread->process->unloads = 0;
    }
    *thread = (struct cli_watched_thread){0};
}

/* The files of a thread that is ending belong to root, which is no refusal. It has no memory. */
static bool is_alive(int tid) {
    char size = '0';
    int fd = cli_open_thread_file(tid, "statm");
    if (fd < 0)
        return errno != ENOENT && errno != ESRCH;
    (void)!read(fd, &size, 1);
    close(fd);
    return size != '0';
}

/* False if the entry has no thread to watch. */
static bool look_at_entry(struct kpi_thread_entry *shared, struct cli_watched_thread *thread) {
    int32_t tid = kpi_load(&shared->tid);
    struct kpi_thread_entry entry = *shared;
    bool is_listed = tid > 0 && entry.tid == tid && kpi_load(&shared->tid) == tid;
    if (!is_listed || thread->entry.tid != tid || thread->entry.started_ns != entry.started_ns)
        end_watching(thread);
    if (!is_listed)
        return false;
    int error = thread->process ? 0 : begin_watching(thread, &entry, shared);
    if (!error && !(error = cli_look_at_thread(thread, look)))
        return true;
    if (error != ESRCH && thread->process && is_alive(tid))
        thread->process->waits->refusal = error;
    end_watching(thread);
    kpi_compare_swap(&shared->tid, &tid, KPI_ENTRY_FREE);
    return false;
}

void cli_look_at_threads(int watcher) {
    look.number++;
    look.is_late = kpi_monotonic_ns() - due_ns > LATE_NS;
    int64_t count = 0, used = kpi_min(kpi_load(&list->used), KPI_MOST_LISTED_THREADS);
    for (int64_t i = 0; i < used; i++)
        count += look_at_entry(&list->entries[i], &threads[i]);
    look.usual_gap_ns = kpi_max(LEAST_GAP_NS, count * GAP_NS_PER_THREAD);
    set_next_look(watcher);
}
