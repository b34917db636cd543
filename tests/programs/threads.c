/* Threads, signal handlers and coroutines that record. */
#include <errno.h>
#include <kprof/backend.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "workers.h"

#ifdef __GLIBC__
#include <ucontext.h>
#endif

static void *record_once(void *unused) {
    KP_SCOPE("short-lived");
    return unused;
}

static int print_peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
    return 0;
}

static void *record_and_tell_id(void *id) {
    KP_SCOPE("detached");
    __atomic_store_n((long *)id, syscall(SYS_gettid), __ATOMIC_RELAXED);
    return NULL;
}

/* It waits for the thread's end in a way that orders nothing for ThreadSanitizer. */
SCENARIO(forks_after_a_detached_thread) {
    static long id;
    KP_SCOPE("main");
    start_detached(record_and_tell_id, &id);
    for (long seen = 0; !seen || syscall(SYS_tgkill, getpid(), seen, 0) == 0; usleep(1000))
        seen = __atomic_load_n(&id, __ATOMIC_RELAXED);
    pid_t child = fork();
    if (child == 0) {
        kp_profile_free(kp_snapshot());
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}

SCENARIO(short_lived) {
    for (long i = number(arguments[0]); i > 0; i--)
        run_on_thread(record_once, NULL);
    return print_peak_kib();
}

static int begin_timer(void *context, void *queue, void **timer) {
    return 0;
}

static int end_timer(void *context, void *queue, void *timer) {
    return 0;
}

/* Some polls find nothing, so that threads leave timers behind. */
static int poll_timer(void *context, void *timer, int64_t *ns) {
    static _Thread_local unsigned polls;
    *ns = 1000;
    return ++polls % 50 ? 0 : -EAGAIN;
}

static const kp_backend device = {
    .size = sizeof device, .begin = begin_timer, .end = end_timer, .poll = poll_timer};

enum { BATCH = 100 };

static void *end_batch(void *fibers) {
    for (int i = 0; i < BATCH; i++) {
        kp_fiber_switch(((kp_fiber **)fibers)[i]);
        kp_backend_end();
    }
    kp_fiber_switch(NULL);
    return NULL;
}

/* One thread begins every device scope, and others end them. */
SCENARIO(hands_over_device_scopes) {
    kp_fiber *fibers[BATCH];
    for (int i = 0; i < BATCH; i++)
        fibers[i] = kp_fiber_new(kp_here());
    for (long left = number(arguments[0]); left > 0; left -= BATCH) {
        for (int i = 0; i < BATCH; i++) {
            kp_fiber_switch(fibers[i]);
            kp_backend_begin("request", &device, NULL);
        }
        kp_fiber_switch(NULL);
        run_on_thread(end_batch, fibers);
    }
    return print_peak_kib();
}

static void *use_device(void *unused) {
    KP_BACKEND_SCOPE("outer", &device, NULL);
    for (int i = 0; i < 40; i++) {
        KP_BACKEND_SCOPE("inner", &device, NULL);
    }
    return unused;
}

static void *start_device_users(void *running) {
    for (int i = 0; i < 100; i++)
        run_on_thread(use_device, NULL);
    __atomic_fetch_sub((int *)running, 1, __ATOMIC_RELEASE);
    return NULL;
}

static void watch_device_users(bool resets) {
    static int running;
    __atomic_store_n(&running, 3, __ATOMIC_RELAXED);
    for (int i = 0; i < 3; i++)
        start_detached(start_device_users, &running);
    for (int turn = 0; __atomic_load_n(&running, __ATOMIC_ACQUIRE) > 0; turn++) {
        kp_profile *profile = kp_snapshot();
        const kp_node *inner = kp_profile_find(profile, "outer.inner");
        int64_t timed = kp_node_calls(kp_node_device(inner));
        CHECK(timed <= 0 || kp_node_total_ns(kp_node_device(inner)) == timed * 1000);
        CHECK(timed <= 0 || kp_node_open_calls(kp_node_device(inner)) >= 0);
        kp_profile_free(profile);
        if (turn % 4 == 0)
            kp_flush();
        else if (resets && turn % 4 == 2)
            kp_reset();
        usleep(100);
    }
}

SCENARIO(short_lived_on_device) {
    watch_device_users(true);
    kp_reset();
    watch_device_users(false);
    return 0;
}

#ifdef _OPENMP
static _Thread_local int64_t thread_time;

static int64_t read_thread_time(void *unused) {
    return thread_time;
}

SCENARIO(openmp) {
    kp_set_clock(read_thread_time, NULL);
    KP_SCOPE("solve");
    kp_parent parent = kp_here();
#pragma omp parallel num_threads(8)
    {
        KP_SCOPE_UNDER(parent, "part");
        thread_time += 100000000;
    }
    return 0;
}
#endif

static void *wait_to_be_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    KP_SCOPE("cancelled");
    KP_BEGIN("pair");
    CHECK(kp_write("/dev/null") == 0);
    { KP_SCOPE("after writing"); }
    pause();
    return unused;
}

static void *exit_inside(void *unused) {
    KP_SCOPE("exited");
    KP_SCOPE("inner");
    pthread_exit(unused);
}

SCENARIO(threads_end_abruptly) {
    run_on_thread(wait_to_be_cancelled, NULL);
    run_on_thread(exit_inside, NULL);
    return 0;
}

static void *outlive_main(void *unused) {
    KP_SCOPE("survivor");
    usleep(20000);
    return unused;
}

SCENARIO(main_exits_first) {
    { KP_SCOPE("main"); }
    start_detached(outlive_main, NULL);
    pthread_exit(NULL);
}

static volatile sig_atomic_t handled;

static void record_in_handler(int signal_number) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    KP_SCOPE("handler");
    KP_SCOPE_STR(names[handled % 7]);
    handled++;
}

/* Prints how many turns the interrupted loop made. */
SCENARIO(scopes_in_handler) {
    unsigned turns = 0;
    {
        KP_SCOPE("main");
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = record_in_handler}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
        for (; handled < 3000; turns++) {
            record_something(turns);
            if (turns % 5000 == 0)
                kp_profile_free(kp_snapshot());
        }
        signal(SIGALRM, SIG_IGN);
    }
    printf("%u %d\n", turns, handled);
    return 0;
}

static void record_in_log(void *context, const char *kind, const char *message) {
    KP_FUNC();
    kp_profile_free(kp_snapshot());
    say(kind);
}

SCENARIO(log_callback_records) {
    kp_set_log(record_in_log, NULL);
    kp_set_option("view", "flat");
    KP_END("never begun");
    return 0;
}

#ifdef __GLIBC__
enum { COROUTINES = 40, STACK_BYTES = 64 << 10, SWITCHES = 200000 };

static ucontext_t scheduler, coroutines[COROUTINES];
static unsigned running, seed = 1;

static void take_steps(void) {
    for (;;) {
        KP_SCOPE_FMT("step %d", rand_r(&seed) % 10);
        swapcontext(&coroutines[running], &scheduler);
    }
}

static void take_steps_in_pairs(void) {
    for (;;) {
        char name[] = "step 0";
        name[5] = (char)('0' + rand_r(&seed) % 10);
        kp_begin(name);
        swapcontext(&coroutines[running], &scheduler);
        kp_end(name);
    }
}

static __attribute__((noinline)) void schedule(void) {
    KP_FUNC();
    for (int i = 0; i < SWITCHES; i++) {
        running = (unsigned)rand_r(&seed) % COROUTINES;
        swapcontext(&scheduler, &coroutines[running]);
    }
}

/* The stacks lie in this frame, above the scheduler's, or on the heap. */
SCENARIO(coroutines) {
    char local_stacks[COROUTINES * STACK_BYTES];
    static char *heap_stacks;
    char *stacks = strcmp(arguments[0], "heap") != 0 ? local_stacks
                                                     : (heap_stacks = malloc(sizeof local_stacks));
    for (size_t i = 0; i < COROUTINES; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack =
            (stack_t){.ss_sp = stacks + i * STACK_BYTES, .ss_size = STACK_BYTES};
        makecontext(&coroutines[i], arguments[1] ? take_steps_in_pairs : take_steps, 0);
    }
    KP_SCOPE("main");
    schedule();
    KP_SCOPE("afterwards");
    return 0;
}
#endif

enum { RECORDERS = 64 };

static bool must_stop;

static int64_t cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Together they take about one core, or on a small machine the main thread would hardly run. */
static void *record_until_stopped(void *turns) {
    while (!__atomic_load_n(&must_stop, __ATOMIC_RELAXED)) {
        int64_t start = cpu_us();
        for (unsigned turn = 0; turn < 200; turn++)
            record_something(turn);
        *(int64_t *)turns += 200;
        usleep((useconds_t)((cpu_us() - start) * RECORDERS % 1000000));
    }
    CHECK(!kp_current_name());
    return NULL;
}

/* Takes that many snapshots, with resets and toggles in between if asked. Prints the turns made. */
SCENARIO(many_recorders) {
    pthread_t threads[RECORDERS];
    int64_t turns[RECORDERS] = {0}, all_turns = 0, seen = -1;
    bool disturbs = !strcmp(arguments[1], "disturbed");
    for (int i = 0; i < RECORDERS; i++)
        CHECK(pthread_create(&threads[i], NULL, record_until_stopped, &turns[i]) == 0);
    for (long round = number(arguments[0]); round > 0 || seen < 0; round--) {
        kp_profile *profile = kp_snapshot();
        int64_t calls = kp_node_calls(kp_profile_find(profile, "busy"));
        CHECK(disturbs || calls >= seen);
        seen = calls > seen ? calls : seen;
        kp_profile_free(profile);
        for (int i = 0; disturbs && i < 4; i++) {
            kp_reset();
            kp_set_enabled(i % 2);
            usleep(500);
        }
    }
    __atomic_store_n(&must_stop, true, __ATOMIC_RELAXED);
    for (int i = 0; i < RECORDERS; i++) {
        pthread_join(threads[i], NULL);
        all_turns += turns[i];
    }
    KP_SCOPE("end");
    printf("%lld\n", (long long)all_turns);
    return 0;
}
