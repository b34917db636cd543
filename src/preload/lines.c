/* --lines: each thread has a clock, whose signal notes the thread's call stack. */
#include <time.h>

#include "preload/preload.h"
#include "preload/sample_clock.h"
#include "preload/sample_signal.h"
#include "preload/threads.h"
#include "system/clock.h"

static const struct kpi_core *core;
static pthread_key_t exit_key;
static int64_t first_cpu_ns;
static bool has_ended; /* what follows is mostly the core's report */

static int64_t process_cpu_ns(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * KPI_SECOND + used.tv_nsec;
}

static void add(const struct kpi_path *scope, const struct kpi_trace *trace,
                struct kpi_sample sample) {
    struct kpi_spot *spot = kpx_spot(KPI_SAMPLER, scope, trace);
    if (!spot)
        return;
    kpi_fetch_add(&spot->count, sample.count);
    kpi_fetch_add(&spot->amount, sample.ns);
    if (sample.is_in_kernel) {
        kpi_fetch_add(&spot->kernel_count, sample.count);
        kpi_fetch_add(&spot->kernel_ns, sample.ns);
    }
}

/* The command judges by these whether the samples can be trusted. */
static void add_to_totals(struct kpi_tally *tally, struct kpi_sample sample) {
    kpi_fetch_add(&tally->sampled_ns, sample.ns + sample.unplaced_ns);
    if (sample.event_error) {
        kpi_store(&tally->event_error, sample.event_error);
    } else if (sample.ticked_kernel_ns) {
        kpi_fetch_add(&tally->kernel_ns, sample.is_in_kernel ? sample.ns : 0);
        kpi_fetch_add(&tally->ticked_kernel_ns, sample.ticked_kernel_ns);
    }
}

static bool take_sample(const siginfo_t *info, void *context) {
    KPI_SHIELD();
    struct kpi_sample sample;
    if (!kpi_read_sample_clock(info, &sample))
        return false;
    const struct kpi_path *scope = kpi_scope_of(core, *core->self());
    if (kpi_load_relaxed(&has_ended))
        return true;
    if (!kpi_load(&kpx_tally) && sample.count)
        kpx_open_tally(); /* A forked child has none at first. */
    if (kpi_load(&kpx_tally))
        add_to_totals(kpx_tally, sample);
    static KPI_PER_THREAD struct kpi_trace trace; /* The program's signal stack may be small. */
    if (scope && sample.count) {
        kpx_unwind_signal(&trace, context);
        add(scope, &trace, sample);
    }
    if (scope && sample.unplaced_ns) {
        trace.hash = trace.depth = 0;
        trace.is_cut = true;
        add(scope, &trace, (struct kpi_sample){1, sample.unplaced_ns, .is_in_kernel = true});
    }
    return true;
}

static void start_clock(void) {
    KPI_SHIELD();
    int error = kpi_start_sample_clock();
    if (error && kpx_tally)
        kpi_store(&kpx_tally->timer_error, error);
    pthread_setspecific(exit_key, &exit_key);
}

void kpi_begin_thread(void) {
    kpi_open_to_samples();
    start_clock();
}

static void end_thread(void *unused) {
    (void)unused;
    KPI_SHIELD();
    kpi_stop_sample_clock();
    kpi_close_to_samples();
}

bool kpi_start_mode(void) {
    const struct kpi_core *joined = kpx_join_run();
    if (!joined || pthread_key_create(&exit_key, end_thread) != 0)
        return false;
    kpx_start_unwinder();
    kpi_prepare_sample_clocks();
    core = joined;
    kpx_share_signal(SIGURG, take_sample);
    return true;
}

static void start_child(void) {
    first_cpu_ns = 0;
    kpx_share_signal(SIGURG, take_sample);
    start_clock();
}

__attribute__((constructor)) static void on_load(void) {
    if (kpi_follows_threads()) {
        kpi_begin_thread();
        first_cpu_ns = process_cpu_ns();
        pthread_atfork(NULL, NULL, start_child);
    }
}

__attribute__((destructor)) static void on_unload(void) {
    kpi_store(&has_ended, true);
    if (!core || !kpx_tally)
        return;
    kpx_tally->has_lost_signal = !kpx_is_signal_shared(SIGURG);
    kpx_tally->cpu_ns = process_cpu_ns() - first_cpu_ns;
}
