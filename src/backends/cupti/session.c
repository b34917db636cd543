/* Kernels by name: start-up, flushing, fork and exit. The add-on makes no CUDA call at all, so it
 * cannot synchronise, spoil a capture or change the program's last error.
 *
 * At exit it waits a second for running work, and then drops it. Launches from other threads, or
 * from exit handlers that are older than its start, are counted as possibly missing. At an abrupt
 * ending it does not call CUPTI, since the program may be inside that. */
#include "backends/cupti/session.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "backends/cupti/calls.h"
#include "backends/cupti/names.h"
#include "backends/cupti/records.h"

#define EXIT_WAIT_NS INT64_C(1000000000)

_Atomic enum kpi_cupti_state kpi_cupti_state;
_Thread_local int kpi_cupti_depth;

/* While drain_at_exit is registered and has not run, CUDA has not shut down. */
static atomic_bool drain_is_due, exit_has_begun;
static _Thread_local bool is_exiting_thread;
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;

static bool may_flush(void) {
    return kpi_cupti_state == KPI_CUPTI_RUNNING && drain_is_due;
}

static bool flush_with(uint32_t flags) {
    if (!may_flush())
        return false;
    if (kpi_cupti.flush(flags) != CUPTI_SUCCESS) {
        kpi_cupti_core->warn(KPI_DEVICE,
                             "kernels, copies or memsets may be missing: CUPTI could not flush", 1);
        return false;
    }
    kpi_cupti_count_dropped();
    return true;
}

/* The flush is not forced, since that would lose the records of work that is still running. */
void kpi_cupti_flush(void) {
    if (kpi_cupti_depth || !may_flush())
        return;
    KPI_CUPTI_INSIDE();
    pthread_mutex_lock(&flush_lock);
    flush_with(0);
    pthread_mutex_unlock(&flush_lock);
}

void kpi_cupti_limit_buffers(void) {
    if (!kpi_cupti_holds_too_many_buffers() || kpi_cupti_depth || !may_flush())
        return;
    KPI_CUPTI_INSIDE();
    pthread_mutex_lock(&flush_lock);
    if (flush_with(0) && kpi_cupti_holds_too_many_buffers())
        flush_with(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_unlock(&flush_lock);
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void drain_at_exit(void) {
    if (!may_flush())
        return;
    if (kpi_cupti_depth) {
        kpi_cupti_state = KPI_CUPTI_CLOSED;
        kpi_cupti_core->warn(KPI_DEVICE,
                             "the last kernels are missing: exit() was called inside CUPTI", 1);
        return;
    }
    KPI_CUPTI_INSIDE();
    is_exiting_thread = true;
    exit_has_begun = true;
    pthread_mutex_lock(&flush_lock);
    int64_t deadline = now_ns() + EXIT_WAIT_NS;
    while (flush_with(0) && kpi_cupti_holds_buffers() && now_ns() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    flush_with(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    drain_is_due = false;
    pthread_mutex_unlock(&flush_lock);
}

/* A handler that is registered after a launch runs before those of CUDA, whenever that started. One
 * that is registered from another exit handler runs straight after it. Other threads do not get
 * that second turn, with which they could keep the process from ever ending. */
void kpi_cupti_expect_records(void) {
    if (!drain_is_due && !kpi_cupti_is_too_late() && !atomic_exchange(&drain_is_due, true))
        atexit(drain_at_exit);
}

bool kpi_cupti_is_too_late(void) {
    return kpi_cupti_state == KPI_CUPTI_CLOSED || (exit_has_begun && !is_exiting_thread);
}

/* Runs just before the exit handlers that CUPTI registered as it started. */
static void close_at_exit(void) {
    enum kpi_cupti_state running = KPI_CUPTI_RUNNING;
    drain_at_exit(); /* due only if another thread launched during the start */
    atomic_compare_exchange_strong(&kpi_cupti_state, &running, KPI_CUPTI_CLOSED);
}

static void stop_in_child(void) {
    kpi_cupti_state = KPI_CUPTI_FORKED;
}

static CUptiResult subscribe(void) {
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = kpi_cupti.subscribe(&subscriber, kpi_cupti_on_call, NULL);
    if (result != CUPTI_SUCCESS)
        return result;
    /* Calls are watched before records are started, so that no record comes from a launch that was
     * not seen. */
    result = kpi_cupti_watch_calls(subscriber);
    if (result == CUPTI_SUCCESS)
        result = kpi_cupti_start_records();
    if (result != CUPTI_SUCCESS)
        kpi_cupti.unsubscribe(subscriber);
    return result;
}

/* A flush for any other reason is followed by a snapshot, and so by an unasked flush. */
static void flush_for_core(enum kpi_flush why) {
    if (why == KPI_FLUSH_ABRUPTLY && may_flush() && kpi_cupti_holds_buffers())
        kpi_cupti_core->warn(KPI_DEVICE,
                             "the last kernels may be missing: the process ended abruptly", 1);
    if ((why == KPI_FLUSH_UNASKED || why == KPI_FLUSH_FULLY) && !kpi_cupti_core->is_inside())
        kpi_cupti_flush();
}

const struct kpi_module *kp_addon_start_(const struct kpi_core *core) {
    static const struct kpi_module module = {.flush = flush_for_core};
    KPI_SHIELD();
    if (core->build != KPI_CORE_BUILD)
        return NULL;
    if (kpi_cupti_core) {
        core->warn(KPI_DEVICE, "KPROF_KERNELS records no kernels: another copy of kprof came first",
                   1);
        return NULL;
    }
    kpi_cupti_core = core;
    if (!kpi_cupti_open())
        return NULL;
    kpi_cupti_find_demangler();
    CUptiResult result = subscribe();
    if (result == CUPTI_SUCCESS) {
        pthread_atfork(NULL, NULL, stop_in_child);
        atexit(close_at_exit);
        return &module;
    }
    kpi_cupti_state = KPI_CUPTI_FAILED;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        kpi_cupti_refuse(
            "another tool holds CUPTI, such as Nsight, cuda-gdb or PyTorch's profiler");
    else
        kpi_cupti_refuse("CUPTI could not start (%s); it needs a GPU and a driver for CUDA %d",
                         kpi_cupti_result_name(result), CUDA_VERSION / 1000);
    return NULL;
}
