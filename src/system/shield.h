/* Guards that last to the end of the block and keep kprof's work invisible to its host. */
#ifndef KPI_SYSTEM_SHIELD_H
#define KPI_SYSTEM_SHIELD_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "base/atomic.h"

/* A forked child sees all that was written before the fork. ThreadSanitizer has to be told so, for
 * threads that ended without being joined. Any address that all libraries share will do. */
#ifdef KPI_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#include <unistd.h>
#define kpi_show_writes_to_children() __tsan_release(&environ)
#define kpi_see_parents_writes() __tsan_acquire(&environ)
#else
#define kpi_show_writes_to_children() ((void)0)
#define kpi_see_parents_writes() ((void)0)
#endif

struct kpi_shield {
    int saved_errno;
    int cancel_state;
};

static inline struct kpi_shield kpi_shield_raise(void) {
    struct kpi_shield shield = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield.cancel_state);
    return shield;
}

static inline void kpi_shield_lower(const struct kpi_shield *shield) {
    kpi_show_writes_to_children();
    pthread_setcancelstate(shield->cancel_state, NULL);
    errno = shield->saved_errno;
}

/* Keeps errno, and keeps the thread from being cancelled inside kprof. */
#define KPI_SHIELD()                                                                               \
    struct kpi_shield kpi_shield __attribute__((cleanup(kpi_shield_lower), unused)) =              \
        kpi_shield_raise()

/* `kprof run --lines` lets its samples through a set that has SIGKILL. */
static inline void kpi_block_signals(sigset_t *previous) {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGKILL);
    pthread_sigmask(SIG_SETMASK, &all, previous);
}

/* pthread_once with signals blocked, since a scope in a handler would otherwise wait in it for its
 * own thread. */
void kpi_once(pthread_once_t *once, void (*function)(void));

struct kpi_hold {
    pthread_mutex_t *mutex;
    sigset_t mask;
};

struct kpi_hold kpi_hold_take(pthread_mutex_t *mutex);
void kpi_hold_drop(const struct kpi_hold *hold);

/* Holds a mutex with signals blocked: a handler that calls exit() would otherwise wait, in the
 * final report, for a lock that its own thread has. */
#define KPI_HOLD(mutex)                                                                            \
    struct kpi_hold kpi_hold __attribute__((cleanup(kpi_hold_drop), unused)) = kpi_hold_take(mutex)

#define KPI_BLOCK_SIGNALS() KPI_HOLD(NULL)

#endif
