#include "runtime/snapshot.h"

#include "record/collect.h"
#include "record/fiber.h"
#include "record/scope.h"
#include "record/span.h"
#include "record/steps.h"
#include "record/threads.h"
#include "record/tracks.h"
#include "runtime/highest.h"
#include "runtime/inheritance.h"
#include "runtime/modules.h"
#include "runtime/publish.h"
#include "system/shield.h"

static kp_profile *collect_all(const struct kpi_recorder *recorder, bool is_for_report) {
    kp_profile *profile = kpi_profile_new();
    if (!profile)
        return NULL;
    KPI_CALL_MODULES(begin_snapshot, profile);
    struct kpi_track *spans = kpi_track_new(profile, KPI_TRACK_SPANS, "spans", 0);
    kpi_collect_begin(profile, recorder, &recorder->paths);
    kpi_threads_collect(profile, spans);
    /* After the threads, so that a call that ends meanwhile is not counted twice. */
    KPI_SCRATCH(scratch);
    struct kpi_collection collection = kpi_collection_of_process(profile, &scratch);
    kpi_spans_collect_open(&collection, spans);
    kpi_fibers_collect_open(&collection, spans);
    kpi_collect_end(profile, recorder);
    kpi_steps_collect(profile);
    KPI_CALL_MODULES(end_snapshot, profile);
    if (is_for_report)
        kpi_inheritance_add_counts(profile);
    profile = kpi_collect_finish(profile, recorder);
    if (profile) {
        profile->run.launch = kpi_membership().launch;
        if (!recorder->clock.read)
            profile->run.usage = kpi_process_usage();
        kpi_inheritance_add_run(profile, is_for_report);
    }
    return profile;
}

static uint32_t epoch_between_resets(const struct kpi_recorder *recorder) {
    KPI_HOLD(&kpi_reset_mutex);
    return recorder->epoch;
}

/* A reset does not wait for a snapshot, which therefore starts again. Only the last try keeps
 * resets out, so that a program that resets all the time still gets its snapshots. */
static kp_profile *collect_one_epoch(const struct kpi_recorder *recorder, bool is_for_report) {
    enum { MOST_TRIES = 4 };
    for (int tries = 1; tries < MOST_TRIES; tries++) {
        uint32_t epoch = epoch_between_resets(recorder);
        kp_profile *profile = collect_all(recorder, is_for_report);
        if (epoch_between_resets(recorder) == epoch)
            return profile;
        kp_profile_free(profile);
    }
    pthread_mutex_lock(&kpi_reset_mutex);
    kp_profile *profile = collect_all(recorder, is_for_report);
    pthread_mutex_unlock(&kpi_reset_mutex);
    return profile;
}

static kp_profile *collect_in_turn(const struct kpi_recorder *recorder, bool is_for_report) {
    KPI_HOLD(&kpi_threads_mutex);
    kp_profile *profile = collect_one_epoch(recorder, is_for_report);
    if (profile)
        kpi_note_highest(profile, is_for_report);
    return profile;
}

kp_profile *kpi_snapshot(enum kpi_snapshot_use use) {
    const struct kpi_recorder *recorder = kpi_recorder();
    KPI_CALL_MODULES(flush, use == KPI_FOR_ABRUPT_REPORT ? KPI_FLUSH_ABRUPTLY : KPI_FLUSH_UNASKED);
    kp_profile *profile = collect_in_turn(recorder, use != KPI_FOR_CALLER);
    if (!profile)
        kpi_warn_out_of_memory(&kpi_process_diagnostics);
    return profile;
}

int64_t kpi_count_calls(const kp_profile *profile) {
    int64_t calls = profile->steps ? kpi_count_calls(profile->steps) : 0;
    for (uint32_t i = 1; i < profile->node_count; i++) {
        const kp_node *node = profile->nodes[i];
        if (node->identity.kind != KPI_NODE_DEVICE && node->identity.kind != KPI_NODE_STEP)
            calls = kpi_add(calls, kpi_add(node->stats.count, node->open));
    }
    return calls;
}

kp_profile *kp_snapshot(void) {
    KPI_SHIELD();
    kpi_repair_this_thread(KPI_CALLERS_STACK());
    KPI_CALL_MODULES(flush, KPI_FLUSH_BRIEFLY);
    return kpi_snapshot(KPI_FOR_CALLER);
}

static void reset(struct kpi_recorder *recorder) {
    KPI_HOLD(&kpi_reset_mutex);
    kpi_recorder_reset(recorder);
    KPI_CALL_MODULES(reset, );
}

void kp_reset(void) {
    KPI_SHIELD();
    kpi_repair_this_thread(KPI_CALLERS_STACK());
    kpi_publish_requests(KPI_SERVE_PATIENTLY);
    kpi_inheritance_forget_counts();
    reset(kpi_recorder());
    kpi_threads_tidy();
    KPI_CALL_MODULES(flush, KPI_FLUSH_BRIEFLY);
}
