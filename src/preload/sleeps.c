/* --waits: a sleep says how long it will block, so one that the command has missed can be counted
 * afterwards, with its call stack, for the price of two clock reads. */
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "preload/missed_waits.h"
#include "system/clock.h"

static struct {
    __typeof__(sleep) *sleep;
    __typeof__(usleep) *usleep;
    __typeof__(nanosleep) *nanosleep;
    __typeof__(clock_nanosleep) *clock_nanosleep;
    __typeof__(thrd_sleep) *thrd_sleep;
} next;

/* Another library's constructor may sleep before this one has run. */
__attribute__((constructor)) static void find_sleeps(void) {
    if (kpi_load(&next.thrd_sleep))
        return;
    KPI_SHIELD();
    KPI_FIND_NEXT(next.sleep, "sleep");
    KPI_FIND_NEXT(next.usleep, "usleep");
    KPI_FIND_NEXT(next.nanosleep, "nanosleep");
    KPI_FIND_NEXT(next.clock_nanosleep, "clock_nanosleep");
    KPI_FIND_NEXT(next.thrd_sleep, "thrd_sleep");
}

static KPI_BOOKKEEPING int64_t begin_sleep(void) {
    find_sleeps();
    int64_t now_ns = kpi_monotonic_ns();
    struct kpi_thread_entry *entry = kpi_own_entry();
    if (entry)
        kpi_store(&entry->asleep_ns, now_ns);
    return now_ns;
}

static int64_t ns_of(struct timespec time) {
    return kpi_min(time.tv_sec, INT64_MAX / KPI_SECOND - 1) * KPI_SECOND + time.tv_nsec;
}

static KPI_BOOKKEEPING int64_t now_on(clockid_t clock) {
    KPI_SHIELD();
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return ns_of(now);
}

/* It is apart from its caller, so that only a missed sleep needs the stack room of a trace. */
static __attribute__((noinline)) void add_sleep(uintptr_t function, uintptr_t caller, int64_t ns) {
    KPI_SHIELD();
    struct kpi_registers registers;
    struct kpi_trace trace;
    kpi_read_registers(&registers);
    kpx_unwind_call(&trace, &registers, caller, NULL);
    if (trace.depth == KPI_DEEPEST_STACK) {
        trace.depth--;
        trace.is_cut = true;
    }
    memmove(trace.addresses + 1, trace.addresses, trace.depth++ * sizeof *trace.addresses);
    trace.addresses[0] = function;
    kpi_add_missed_wait(&trace, ns);
}

/* Past the time that it asked for, the thread was waiting for a processor, which is no wait. */
static KPI_BOOKKEEPING void end_sleep(uintptr_t function, uintptr_t caller, int64_t start_ns,
                                      int64_t asked_ns) {
    struct kpi_thread_entry *entry = kpi_own_entry();
    if (!entry)
        return;
    kpi_store(&entry->asleep_ns, 0);
    int64_t end_ns = start_ns + kpi_min(kpi_monotonic_ns() - start_ns, asked_ns);
    int64_t unseen_ns = end_ns - kpi_max(start_ns, kpi_load(&entry->seen_ns));
    if (kpi_outlasts_looks(unseen_ns))
        add_sleep(function, caller, unseen_ns);
}

#define END_SLEEP(name, start_ns, asked_ns)                                                        \
    end_sleep((uintptr_t)next.name, (uintptr_t)__builtin_return_address(0), start_ns, asked_ns)

/* A request is read only once the kernel has accepted it. After a signal it may hold what is left,
 * and the clock tells the length. */
static int64_t asked_ns(bool is_whole, const struct timespec *request) {
    return is_whole ? ns_of(*request) : INT64_MAX;
}

KPI_EXPORT unsigned sleep(unsigned seconds) {
    int64_t start_ns = begin_sleep();
    unsigned left = next.sleep(seconds);
    END_SLEEP(sleep, start_ns, (int64_t)seconds * KPI_SECOND);
    return left;
}

KPI_EXPORT int usleep(useconds_t us) {
    int64_t start_ns = begin_sleep();
    int result = next.usleep(us);
    END_SLEEP(usleep, start_ns, (int64_t)us * 1000);
    return result;
}

KPI_EXPORT int nanosleep(const struct timespec *request, struct timespec *left) {
    int64_t start_ns = begin_sleep();
    int result = next.nanosleep(request, left);
    if (result == 0 || errno == EINTR)
        END_SLEEP(nanosleep, start_ns, asked_ns(result == 0, request));
    return result;
}

KPI_EXPORT int thrd_sleep(const struct timespec *request, struct timespec *left) {
    int64_t start_ns = begin_sleep();
    int result = next.thrd_sleep(request, left);
    if (result >= -1)
        END_SLEEP(thrd_sleep, start_ns, asked_ns(result == 0, request));
    return result;
}

KPI_EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *request,
                               struct timespec *left) {
    int64_t start_ns = begin_sleep();
    int64_t origin_ns = flags & TIMER_ABSTIME ? now_on(clock) : 0;
    int error = next.clock_nanosleep(clock, flags, request, left);
    if (error == 0 || error == EINTR)
        END_SLEEP(clock_nanosleep, start_ns, asked_ns(error == 0, request) - origin_ns);
    return error;
}
