/* Programs that wait in known places. */
#include <alloca.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"
#include "spin.h"

#define APART static __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
static volatile int sink; /* A store to it keeps the call before from becoming a jump. */

APART void nap(int ms) {
    CHECK(usleep(ms * 1000) == 0);
    sink++;
}

APART void *take_lock(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

APART void *read_pipe(void *unused) {
    char byte;
    CHECK(read(ends[0], &byte, 1) == 1);
    return NULL;
}

APART void hold_lock(void) {
    nap(200);
    pthread_mutex_unlock(&mutex);
}

SCENARIO(sleeps_locks_and_reads) {
    pthread_t locker, reader;
    CHECK(pipe(ends) == 0);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_create(&locker, NULL, take_lock, NULL) == 0);
    CHECK(pthread_create(&reader, NULL, read_pipe, NULL) == 0);
    hold_lock();
    nap(100);
    SPIN (50)
        continue;
    CHECK(write(ends[1], "", 1) == 1);
    return pthread_join(locker, NULL) || pthread_join(reader, NULL);
}

APART void descend(int depth) {
    if (depth > 0)
        descend(depth - 1);
    else
        nap(60);
    sink++;
}

APART void nap_in_large_frame(int a, int b, int c, int d, int e, int f, int g, int h) {
    volatile char room[20000];
    room[sink % 2] = (char)(a + b + c + d + e + f + g + h);
    nap(60);
    sink += room[0];
}

APART void nap_in_varying_frame(void) {
    volatile char *room = alloca(100 + sink % 2);
    room[0] = 0;
    CHECK(poll(NULL, 0, 60) == 0);
    sink += room[0];
}

static void nap_in_handler(int unused) {
    nap(60);
    sink++;
}

SCENARIO(has_odd_stacks) {
    descend(30);
    nap_in_large_frame(sink, sink, sink, sink, sink, sink, sink, sink);
    nap_in_varying_frame();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = nap_in_handler}, NULL);
    raise(SIGUSR1);
    descend(1000);
    return 0;
}

static void *nap_on_worker(void *unused) {
    nap(100);
    return NULL;
}

SCENARIO(has_scopes) {
    KP_BEGIN("forgotten");
    nap(30);
    KP_END("forgotten");
    kp_reset();
    {
        KP_SCOPE_IF(0, "warm-up");
        nap(30);
    }
    KP_SCOPE("outer");
    kp_fiber *fiber = kp_fiber_new((kp_parent){0});
    kp_fiber_switch(fiber);
    KP_BEGIN("request");
    nap(60);
    kp_fiber_switch(NULL);
    KP_SCOPE("inner");
    pthread_t worker;
    CHECK(pthread_create(&worker, NULL, nap_on_worker, NULL) == 0);
    pthread_join(worker, NULL);
    kp_fiber_free(fiber);
    return 0;
}

APART void compute(int ms) {
    SPIN (ms)
        continue;
}

SCENARIO(reports_phases) {
    for (int phase = 1; phase <= 3; phase++) {
        KP_BEGIN("phase");
        nap(60 * phase);
        compute(60 * phase);
        KP_END("phase");
        CHECK(kp_write(NULL) == 0);
        kp_reset();
    }
    return 0;
}

SCENARIO(resets_during_a_wait) {
    pthread_t reader;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, read_pipe, NULL) == 0);
    compute(200);
    kp_reset();
    KP_SCOPE("later");
    compute(100);
    return 0;
}

SCENARIO(is_never_interrupted) {
    int epoll = epoll_create1(0);
    sigset_t none;
    sigemptyset(&none);
    for (long long end = us_on(CLOCK_MONOTONIC) + 300000; us_on(CLOCK_MONOTONIC) < end;) {
        struct epoll_event event;
        struct timespec moment = {.tv_nsec = 1000};
        for (int i = 0; i < 20000; i++)
            sink++;
        CHECK(nanosleep(&moment, NULL) == 0 && ppoll(NULL, 0, &moment, NULL) == 0);
        CHECK(pselect(0, NULL, NULL, NULL, &moment, NULL) == 0);
        CHECK(sigtimedwait(&none, NULL, &moment) < 0 && errno == EAGAIN);
        CHECK(epoll_wait(epoll, &event, 1, sink % 64 == 0) == 0);
    }
    return 0;
}

SCENARIO(naps) {
    nap(100);
    return 0;
}

APART void nap_in_coroutine(void) {
    nap(60);
    sink++;
}

SCENARIO(has_a_coroutine) {
    static char stack[1 << 16];
    ucontext_t there, back;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &back;
    makecontext(&there, nap_in_coroutine, 0);
    return swapcontext(&back, &there);
}

SCENARIO(forks_and_execs) {
    if (fork() == 0) {
        hold_lock();
        execl("/proc/self/exe", "waits", "naps", NULL);
    }
    return wait(NULL) < 0;
}

SCENARIO(hides) {
    prctl(PR_SET_DUMPABLE, 0);
    nap(100);
    return 0;
}

SCENARIO(is_killed) {
    nap(100);
    return raise(SIGKILL);
}

static void *return_at_once(void *unused) {
    return NULL;
}

SCENARIO(starts_many_threads) {
    for (int i = 0; i < 4200; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, return_at_once, NULL) == 0);
        pthread_detach(thread);
        if (i % 64 == 0)
            nap(1);
    }
    return 0;
}

APART void nap_briefly(void) {
    nap(1);
    sink++;
}

APART void nap_longer(void) {
    nap(3);
    sink--;
}

/* Its period is near that of the command's looks. */
SCENARIO(naps_at_a_fixed_rate) {
    for (int i = 0; i < 250; i++) {
        nap_briefly();
        nap_longer();
    }
    return 0;
}

/* A stopped command is one that a busy machine gives no processor. */
static void stop_command(void) {
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", getppid());
    CHECK(kill(getppid(), SIGSTOP) == 0);
    while (state != 'T') {
        FILE *stream = fopen(path, "r");
        CHECK(stream && fscanf(stream, "%*d %*s %c", &state) == 1);
        fclose(stream);
    }
}

APART void sleep_in_each_way(void) {
    struct timespec length = {.tv_nsec = 20000000}, end;
    CHECK(nanosleep(&length, NULL) == 0 && thrd_sleep(&length, NULL) == 0);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, 0, &length, NULL) == 0);
    CHECK(clock_gettime(CLOCK_REALTIME, &end) == 0);
    end.tv_sec += (end.tv_nsec + length.tv_nsec) / 1000000000;
    end.tv_nsec = (end.tv_nsec + length.tv_nsec) % 1000000000;
    CHECK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL) == 0);
    CHECK(nanosleep(&(struct timespec){.tv_nsec = -1}, NULL) < 0 && errno == EINVAL);
}

SCENARIO(sleeps_unwatched) {
    stop_command();
    {
        KP_SCOPE("rest");
        nap(20);
    }
    sleep_in_each_way();
    CHECK(kill(getppid(), SIGCONT) == 0);
    return poll(NULL, 0, 40);
}

APART void *poll_nothing(void *unused) {
    CHECK(poll(NULL, 0, 40) == 0);
    return NULL;
}

SCENARIO(polls_unwatched) {
    pthread_t thread;
    stop_command();
    CHECK(pthread_create(&thread, NULL, poll_nothing, NULL) == 0);
    while (pthread_tryjoin_np(thread, NULL) != 0)
        continue;
    return kill(getppid(), SIGCONT);
}

APART void wait_unwatched(void) {
    stop_command();
    CHECK(poll(NULL, 0, 100) == 0);
    CHECK(kill(getppid(), SIGCONT) == 0);
}

SCENARIO(polls_after_a_missed_wait) {
    wait_unwatched();
    poll_nothing(NULL);
    return 0;
}

SCENARIO(ends_after_a_missed_wait) {
    wait_unwatched();
    SPIN (20)
        continue;
    return 0;
}

SCENARIO(polls_long_after_a_missed_wait) {
    wait_unwatched();
    SPIN (20)
        continue;
    poll_nothing(NULL);
    return 0;
}

static void *resume_command_later(void *unused) {
    CHECK(poll(NULL, 0, 80) == 0 && kill(getppid(), SIGCONT) == 0);
    return NULL;
}

/* The read begins before the gap in the looks, and the sleep and the locker within it. */
SCENARIO(waits_past_a_gap) {
    pthread_t reader, locker, resumer;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, read_pipe, NULL) == 0);
    poll_nothing(NULL);
    stop_command();
    pthread_mutex_lock(&mutex);
    CHECK(pthread_create(&locker, NULL, take_lock, NULL) == 0);
    CHECK(pthread_create(&resumer, NULL, resume_command_later, NULL) == 0);
    nap(120);
    pthread_mutex_unlock(&mutex);
    CHECK(write(ends[1], "", 1) == 1);
    return pthread_join(reader, NULL) || pthread_join(locker, NULL) || pthread_join(resumer, NULL);
}

/* The kernel refuses this at once, so kprof's part in it is large. */
APART void sleep_in_vain(void) {
    struct timespec invalid = {.tv_nsec = -1};
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &invalid, NULL) == EINVAL);
}

APART void *keep_sleeping_in_vain(void *unused) {
    SPIN (100)
        sleep_in_vain();
    return NULL;
}

SCENARIO(keeps_kprof_busy) {
    pthread_t thread;
    return pthread_create(&thread, NULL, keep_sleeping_in_vain, NULL) || pthread_join(thread, NULL);
}
