/* Programs that exit, fork, hang or are signalled while they record. */
#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "workers.h"

static bool records_at_the_edges(void) {
    return getenv("AT_THE_EDGES") != NULL;
}

__attribute__((constructor(101))) static void before_main(void) {
    if (records_at_the_edges()) {
        KP_FUNC();
    }
}

__attribute__((destructor)) static void destructor(void) {
    if (records_at_the_edges()) {
        KP_FUNC();
    }
}

/* With the static library, this comes after kprof's own destructor. */
__attribute__((destructor(101))) static void last_destructor(void) {
    if (records_at_the_edges())
        CHECK(kp_request_write("last.json") == 0);
}

static void exit_handler(void) {
    KP_FUNC();
}

static void key_destructor(void *unused) {
    KP_FUNC();
}

static void *set_key(void *unused) {
    pthread_key_t key;
    KP_FUNC();
    CHECK(pthread_key_create(&key, key_destructor) == 0);
    pthread_setspecific(key, "set");
    return unused;
}

static void *record_briefly(void *unused) {
    record_something(0);
    return unused;
}

static void *start_threads_for_ever(void *unused) {
    for (;;)
        run_on_thread(record_briefly, NULL);
    return unused;
}

/* Arguments: microseconds to run, and the exit status. */
SCENARIO(exits_while_recording) {
    atexit(exit_handler);
    run_on_thread(set_key, NULL);
    start_detached(record_for_ever, NULL);
    start_detached(start_threads_for_ever, NULL);
    KP_SCOPE("main");
    usleep((useconds_t)number(arguments[0]));
    exit((int)number(arguments[1]));
}

static void *write_for_ever(void *unused) {
    for (;;) {
        kp_mark("writing");
        kp_span span = kp_span_begin("write");
        CHECK(kp_write(NULL) == 0);
        kp_span_end(&span);
    }
    return unused;
}

static void wait_for_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(forks) {
    KP_SCOPE("main");
    { KP_SCOPE("parent only"); }
    start_detached(record_for_ever, NULL);
    start_detached(start_threads_for_ever, NULL);
    start_detached(write_for_ever, NULL);
    for (long i = number(arguments[0]); i > 0; i--) {
        pid_t child = fork();
        if (child == 0) {
            { KP_SCOPE("child only"); }
            kp_mark("child");
            exit(0);
        }
        wait_for_success(child);
    }
    return 0;
}

/* The second child gives the first one's file its own pid, as if the pids had wrapped around. */
SCENARIO(reuses_a_pid) {
    KP_SCOPE("main");
    for (pid_t earlier = 0, turn = 0; turn < 2; turn++) {
        pid_t child = fork();
        if (child == 0) {
            char command[200];
            snprintf(command, sizeof command, "sed '1s/: %d,/: %d,/' p.%d.json >p.%d.json", earlier,
                     getpid(), earlier, getpid());
            CHECK(!earlier || system(command) == 0);
            KP_COUNT("turn", turn + 1);
            CHECK(kp_write(NULL) == 0);
            exit(0);
        }
        wait_for_success(earlier = child);
    }
    return 0;
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

/* Prints how many threads kprof adds, to the process and to a child that does not record. */
SCENARIO(counts_threads) {
    struct sigaction action;
    int before = count_threads();
    KP_SCOPE("main");
    sigaction(SIGTERM, NULL, &action);
    dprintf(STDOUT_FILENO, "%d %s ", count_threads() - before,
            action.sa_handler == SIG_DFL ? "default" : "handled");
    pid_t child = fork();
    if (child == 0)
        _exit(dprintf(STDOUT_FILENO, "%d\n", count_threads() - before) < 0);
    wait_for_success(child);
    return 0;
}

static __attribute__((noreturn)) void hang(void) {
    KP_SCOPE("stuck");
    /* ThreadSanitizer can lose a signal that comes during a thread's first blocking call. */
    usleep(1);
    say("ready");
    /* Not pause(): ThreadSanitizer holds a signal that comes just before it until it returns. */
    for (;;)
        usleep(10000);
}

static void *hang_in_worker(void *parent) {
    KP_SCOPE_UNDER(*(kp_parent *)parent, "task");
    pthread_setname_np(pthread_self(), "named worker");
    hang();
}

SCENARIO(hangs) {
    static kp_parent parent;
    KP_SCOPE("main");
    parent = kp_here();
    start_detached(hang_in_worker, &parent);
    if (arguments[0])
        start_detached(record_for_ever, NULL);
    hang();
}

/* Prints the daemon's pid. */
SCENARIO(daemonises) {
    KP_SCOPE("main");
    {
        KP_SCOPE("daemonise");
        if (fork() != 0)
            _exit(0);
        setsid();
        if (fork() != 0)
            _exit(0);
        alarm(120);
        dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
        for (int fd = 0; fd < 100; fd++)
            close(fd);
    }
    return pause();
}

static struct sigaction replaced;

static void exit_quickly(int signal_number, siginfo_t *info, void *context) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    bool is_as_installed = info->si_signo == signal_number && sigismember(&mask, SIGUSR2);
    _exit(is_as_installed ? 42 : 1);
}

static void call_replaced(int signal_number, siginfo_t *info, void *context) {
    if (replaced.sa_handler != SIG_DFL)
        replaced.sa_sigaction(signal_number, info, context);
    _exit(44);
}

static void install(void (*handler)(int, siginfo_t *, void *), struct sigaction *previous) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGUSR2);
    sigaction(SIGTERM, &action, previous);
}

static void wait_until_kprof_is_in_front_of(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler};
    while (action.sa_sigaction == handler) {
        usleep(1000);
        sigaction(SIGTERM, NULL, &action);
    }
}

SCENARIO(handler_first) {
    install(exit_quickly, NULL);
    hang();
}

SCENARIO(handler_later) {
    KP_SCOPE("main");
    install(exit_quickly, NULL);
    wait_until_kprof_is_in_front_of(exit_quickly);
    hang();
}

SCENARIO(handler_chains) {
    KP_SCOPE("main");
    install(call_replaced, &replaced);
    wait_until_kprof_is_in_front_of(call_replaced);
    hang();
}

SCENARIO(handler_restored) {
    KP_SCOPE("main");
    install(exit_quickly, &replaced);
    wait_until_kprof_is_in_front_of(exit_quickly);
    sigaction(SIGTERM, &replaced, NULL);
    hang();
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int signal_number) {
    signals_seen++;
}

/* The first signal is handled, and the second finds the default action. */
SCENARIO(handler_once) {
    sigaction(SIGTERM,
              &(struct sigaction){.sa_handler = count_signal, .sa_flags = (int)SA_RESETHAND}, NULL);
    KP_SCOPE("main");
    raise(SIGTERM);
    CHECK(signals_seen == 1);
    raise(SIGTERM);
    return 0;
}

SCENARIO(handles_report_signal) {
    struct stat file;
    signal(SIGUSR1, count_signal);
    KP_SCOPE("main");
    raise(SIGUSR1);
    while (stat("1.json", &file) != 0)
        usleep(1000);
    return signals_seen;
}

static void *exit_here(void *unused) {
    exit(7);
}

SCENARIO(exits_on_small_stack) {
    pthread_attr_t small;
    pthread_t thread;
    record_something(0);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)sysconf(_SC_THREAD_STACK_MIN) | 16 << 10);
    CHECK(pthread_create(&thread, &small, exit_here, NULL) == 0);
    return pthread_join(thread, NULL);
}

SCENARIO(ignores_termination) {
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    KP_SCOPE("main");
    raise(SIGTERM);
    return 5;
}

static void exit_normally(int signal_number) {
    exit(43); /* NOLINT(bugprone-signal-handler): many programs do */
}

SCENARIO(exits_from_handler) {
    signal(SIGINT, exit_normally);
    KP_SCOPE("main");
    usleep(1); /* as in hang() */
    say("ready");
    for (unsigned turn = 0;; turn++) {
        record_something(turn);
        CHECK(kp_write(NULL) == 0);
    }
}

SCENARIO(options_at_run_time) {
    struct stat file;
    struct sigaction action;
    KP_SCOPE("main");
    kp_set_option("checkpoint", "1ms");
    kp_set_option("report_on_term", "on");
    while (stat("p.json", &file) != 0)
        usleep(1000);
    kp_set_option("checkpoint", "off");
    kp_set_option("report_on_term", "off");
    sigaction(SIGTERM, NULL, &action);
    return action.sa_handler == SIG_DFL ? 0 : 1;
}
