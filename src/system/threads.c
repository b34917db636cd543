#include "system/threads.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/atomic.h"
#include "system/clock.h"
#include "system/process.h"
#include "system/shield.h"

/* From <linux/futex.h>, which musl's compiler does not see. */
enum { WAIT_PRIVATE = 128, WAKE_PRIVATE = 129 };

enum { MOST_ENDING = 4 };

static struct own_threads {
    uint32_t created, begun, ended;
    int ending_ids[MOST_ENDING]; /* of the latest threads to end, which may not be gone; or 0 */
} own_threads;

static struct timespec timespec_of(int64_t ns) {
    return (struct timespec){.tv_sec = ns / KPI_SECOND, .tv_nsec = ns % KPI_SECOND};
}

void kpi_wait_for_change(uint32_t *word, uint32_t seen, int64_t timeout_ns) {
    struct timespec timeout = timespec_of(timeout_ns);
    syscall(SYS_futex, word, WAIT_PRIVATE, seen, &timeout);
}

void kpi_change_and_wake(uint32_t *word) {
    __atomic_fetch_add(word, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, word, WAKE_PRIVATE, INT32_MAX);
}

void kpi_yield(void) {
    sched_yield();
}

void kpi_sleep(int64_t ns) {
    struct timespec time = timespec_of(ns);
    nanosleep(&time, NULL);
}

void kpi_back_off(int64_t since_ns) {
    if (kpi_monotonic_ns() - since_ns < 10 * KPI_MILLISECOND)
        kpi_yield();
    else
        kpi_sleep(KPI_MILLISECOND / 20);
}

bool kpi_may_try_again(int tries, int64_t *since_ns) {
    enum { QUICK_TRIES = 64 };
    if (tries < QUICK_TRIES)
        return true;
    if (tries == QUICK_TRIES)
        *since_ns = kpi_monotonic_ns();
    else if (kpi_monotonic_ns() - *since_ns > 2 * KPI_MILLISECOND)
        return false;
    kpi_back_off(*since_ns);
    return true;
}

void kpi_recursive_mutex_init(pthread_mutex_t *mutex) {
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &recursive);
    pthread_mutexattr_destroy(&recursive);
}

bool kpi_lock_within(pthread_mutex_t *mutex, int seconds) {
    struct timespec deadline = timespec_of(kpi_unix_us() * 1000 + seconds * KPI_SECOND);
    return pthread_mutex_timedlock(mutex, &deadline) == 0;
}

int kpi_own_thread_start(void *(*run)(void *unused)) {
    pthread_t thread;
    kpi_fetch_add(&own_threads.created, 1);
    int error = pthread_create(&thread, NULL, run, NULL);
    if (error)
        kpi_fetch_sub(&own_threads.created, 1);
    return error ? error : pthread_detach(thread);
}

void kpi_own_thread_begin(const char *name) {
    pthread_setname_np(pthread_self(), name);
    kpi_fetch_add(&own_threads.begun, 1);
}

/* -1 if they cannot be counted. Only those of kprof's that ran all through the count are taken off,
 * so the result is never too low. */
static int count_programs_threads(void) {
    uint32_t begun = kpi_load(&own_threads.begun);
    int others = kpi_count_other_threads();
    int64_t own = kpi_max(1, (int32_t)(begun - kpi_load(&own_threads.ended)));
    return others < 0 ? -1 : (int)kpi_max(0, others - (own - 1));
}

/* The last thread runs the program's exit handlers, which signals must be able to reach. */
void kpi_own_thread_end(void) {
    bool is_last = count_programs_threads() == 0;
    uint32_t place = kpi_fetch_add(&own_threads.ended, 1) % MOST_ENDING;
    if (is_last) {
        sigset_t none;
        sigemptyset(&none);
        pthread_sigmask(SIG_SETMASK, &none, NULL);
    } else {
        kpi_store(&own_threads.ending_ids[place], kpi_thread_id());
    }
    kpi_show_writes_to_children();
}

bool kpi_is_last_thread(bool if_unknown) {
    int others = count_programs_threads();
    return others < 0 ? if_unknown : others == 0;
}

static bool is_starting_or_ending(void) {
    for (int i = 0; i < MOST_ENDING; i++) {
        int id = kpi_load(&own_threads.ending_ids[i]);
        if (id && syscall(SYS_tgkill, kpi_pid(), id, 0) == 0)
            return true;
        /* The id may go to one of the program's threads later. */
        kpi_compare_swap(&own_threads.ending_ids[i], &id, 0);
    }
    return kpi_load(&own_threads.created) != kpi_load(&own_threads.begun);
}

void kpi_own_threads_before_fork(void) {
    for (int64_t since = kpi_monotonic_ns();
         is_starting_or_ending() && kpi_monotonic_ns() - since < KPI_SECOND;)
        kpi_back_off(since);
}

void kpi_own_threads_after_fork(void) {
    own_threads = (struct own_threads){0};
}
