/* Waiting for other threads, and kprof's own threads, none of which may keep the process alive. */
#ifndef KPI_SYSTEM_THREADS_H
#define KPI_SYSTEM_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A thread can sleep until a word changes. That needs no descriptor, which a daemon might close,
 * and a signal handler may wake it. The wait returns at once if the word is no longer `seen`. */
void kpi_wait_for_change(uint32_t *word, uint32_t seen, int64_t timeout_ns);
void kpi_change_and_wake(uint32_t *word);

void kpi_yield(void);
void kpi_sleep(int64_t ns);

/* One pause of a polling loop that began at `since_ns`: a yield at first, later a short sleep. */
void kpi_back_off(int64_t since_ns);

/* For a reader that retries until a writer is out of its way. It pauses once `tries` is large, and
 * returns false after some milliseconds of that. */
bool kpi_may_try_again(int tries, int64_t *since_ns);

void kpi_recursive_mutex_init(pthread_mutex_t *mutex);
/* Returns whether it got the mutex in time. */
bool kpi_lock_within(pthread_mutex_t *mutex, int seconds);

/* Call this under KPI_HOLD: the thread inherits that signal mask, and so never takes a signal.
 * Returns 0 or an errno. */
int kpi_own_thread_start(void *(*run)(void *unused));

/* The new thread calls these three itself. */
void kpi_own_thread_begin(const char *name);
/* After main() has called pthread_exit(), the process lives for as long as any thread does. Where
 * threads cannot be counted, the answer is `if_unknown`. */
bool kpi_is_last_thread(bool if_unknown);
void kpi_own_thread_end(void);

/* Waits, for at most a second, while one of the threads is starting or ending. It then runs code
 * that is not kprof's, such as a sanitizer's allocator, whose locks the child would find held. */
void kpi_own_threads_before_fork(void);
void kpi_own_threads_after_fork(void);

#endif
