#include "runtime/publish.h"

#include <errno.h>

#include "base/atomic.h"
#include "base/caps.h"
#include "base/claims.h"
#include "base/endings.h"
#include "base/options.h"
#include "record/recorder.h"
#include "runtime/inheritance.h"
#include "runtime/requests.h"
#include "runtime/snapshot.h"
#include "system/threads.h"

/* Writers take turns only to keep their files in order, so one that is stuck is not waited for
 * longer than this. */
enum { LONGEST_TURN_SECONDS = 3 };
/* A requested write is lost unless exit waits for it, and a large one takes many seconds. */
enum { LONGEST_REQUEST_SECONDS = 30 };

/* The mutex is recursive, since a signal handler that interrupts kp_write() may call exit(). */
static pthread_mutex_t turn;

static struct state {
    int64_t written;
    int requests_in_hand;
    bool has_ended;
    /* What the job's last report holds of this rank. Only what is recorded later needs another. */
    const kp_profile *in_job;
    bool is_job_merged;
} state;

struct request {
    const char *destinations; /* NULL for KPROF_OUTPUT */
    enum kpi_occasion occasion;
    bool is_abrupt; /* the program may be in the middle of anything */
    bool is_exec;
    bool is_deferred; /* kp_request_write() asked for it a while ago */
    int signal;
};

void kpi_publish_start(void) {
    kpi_recursive_mutex_init(&turn);
    state = (struct state){0};
}

static int deliver(kp_profile *profile, const struct request *request, int64_t number,
                   enum kpi_items items) {
    if (!profile)
        return 0;
    enum kpi_occasion occasion = request->occasion;
    profile->run.occasion = occasion;
    profile->run.number = number;
    profile->run.signal = request->signal;
    struct kpi_delivery delivery = {
        .profile = profile,
        .is_before_other_program = request->is_exec && kpi_is_forked_child(),
        .may_flush = !request->is_abrupt && !request->is_deferred &&
                     (occasion == KPI_AT_EXIT || occasion == KPI_ON_REQUEST)};
    const char *list = request->destinations;
    if (list && kpi_is_first_or_its_heir())
        kpi_claim_all(list, true);
    int result = kpi_deliver(&delivery, list ? list : kpi_option_text(KPI_OPTION_OUTPUT), items);
    if (!list && (result == 0 || kpi_is_last_chance(occasion)))
        kpi_inheritance_note_report(delivery.has_used_pid);
    return result;
}

static bool is_worth_writing(const kp_profile *profile, enum kpi_occasion occasion) {
    if (occasion == KPI_ON_REQUEST || occasion == KPI_ON_SIGNAL)
        return true;
    const kp_profile *in_job = kpi_load(&state.in_job);
    if (in_job && profile->run.epoch == in_job->run.epoch &&
        kpi_count_calls(profile) <= kpi_count_calls(in_job))
        return false;
    return !kpi_is_last_chance(occasion) || !kpi_profile_is_empty(profile);
}

/* Beside a merged profile a rank writes only the rest, so that the files add up. Where it has had a
 * file of its own, that stays whole. */
static int deliver_rest_of_job(kp_profile *profile, const struct request *request, int64_t number) {
    kp_profile *rest = kp_profile_subtract(profile, state.in_job);
    int own_result = deliver(profile, request, number, KPI_OWN_PATHS);
    int result = deliver(rest ? rest : profile, request, number, KPI_MERGED_ITEMS);
    kp_profile_free(rest);
    return result ? result : own_result;
}

static int deliver_own(kp_profile *profile, const struct request *request) {
    int64_t number = kpi_fetch_add(&state.written, 1) + 1;
    bool is_after_merge = kpi_load(&state.in_job) && state.is_job_merged &&
                          kpi_is_last_chance(request->occasion) &&
                          !kpi_option(KPI_OPTION_CHECKPOINT);
    return is_after_merge ? deliver_rest_of_job(profile, request, number)
                          : deliver(profile, request, number, KPI_ALL_ITEMS);
}

static int snapshot_and_deliver(const struct request *request) {
    kpi_inherit(kpi_is_last_chance(request->occasion));
    kp_profile *profile = kpi_snapshot(request->is_abrupt ? KPI_FOR_ABRUPT_REPORT : KPI_FOR_REPORT);
    if (!profile)
        return -ENOMEM;
    int result = is_worth_writing(profile, request->occasion) ? deliver_own(profile, request) : 0;
    kp_profile_free(profile);
    return result;
}

static void end_turn(bool has_turn) {
    if (has_turn)
        pthread_mutex_unlock(&turn);
}

static int publish(const struct request *request) {
    /* The handler that waits for a last report may have interrupted the thread whose turn it is. */
    bool is_awaited = request->occasion == KPI_ON_TERMINATION && !request->is_abrupt;
    bool has_turn = kpi_lock_within(&turn, is_awaited ? 0 : LONGEST_TURN_SECONDS);
    /* After the last report the process may end at any moment, and another write would leave a
     * temporary file behind. */
    bool is_too_late = kpi_load(&state.has_ended) && request->occasion != KPI_ON_REQUEST;
    int result = is_too_late ? 0 : snapshot_and_deliver(request);
    if (request->occasion == KPI_AT_EXIT || request->is_abrupt)
        kpi_publish_no_more();
    end_turn(has_turn);
    return result;
}

int kpi_publish(const char *destinations, enum kpi_occasion occasion) {
    return publish(&(struct request){.destinations = destinations, .occasion = occasion});
}

void kpi_publish_requests(enum kpi_serving how) {
    if (!kpi_has_requests() && !kpi_load(&state.requests_in_hand))
        return;
    kpi_fetch_add(&state.requests_in_hand, 1);
    bool has_turn = kpi_lock_within(&turn, how == KPI_SERVE_PATIENTLY ? LONGEST_REQUEST_SECONDS
                                                                      : LONGEST_TURN_SECONDS);
    /* Those that come meanwhile must not keep the caller here for ever. */
    struct kpi_write_request asked;
    for (int i = 0; i < KPI_MOST_WRITE_REQUESTS && kpi_requests_take(&asked); i++) {
        snapshot_and_deliver(&(struct request){.destinations = asked.destinations,
                                               .occasion = KPI_ON_REQUEST,
                                               .is_abrupt = how == KPI_SERVE_ABRUPTLY,
                                               .is_deferred = true});
        kpi_arena_free(&asked.arena);
    }
    end_turn(has_turn);
    kpi_fetch_sub(&state.requests_in_hand, 1);
}

void kpi_publish_ending(int ending) {
    if (ending == KPI_GOES_ON)
        kpi_store(&state.has_ended, false);
    else
        publish(&(struct request){.occasion = ending > 0 ? KPI_ON_TERMINATION : KPI_AT_EXIT,
                                  .is_abrupt = true,
                                  .is_exec = ending == KPI_EXECS,
                                  .signal = ending > 0 ? ending : 0});
}

void kpi_publish_no_more(void) {
    kpi_store(&state.has_ended, true);
}

int kpi_publish_job(const struct kpi_job_report *report) {
    const struct request request = {.destinations = report->destinations,
                                    .occasion = report->occasion};
    bool has_turn = kpi_lock_within(&turn, LONGEST_TURN_SECONDS);
    int64_t number = kpi_fetch_add(&state.written, 1) + 1;
    int own_result = deliver(report->own, &request, number, report->own_items);
    int result = deliver(report->merged, &request, number, KPI_MERGED_ITEMS);
    /* A checkpoint that is waiting for its turn must not replace the last report. */
    if (report->occasion == KPI_AT_EXIT) {
        state.is_job_merged = report->is_merged;
        kpi_store(&state.in_job, report->reported);
    }
    end_turn(has_turn);
    return result ? result : own_result;
}

void kpi_claim_output(void) {
    bool is_recording = kpi_recorder_has_started() && !kpi_is_off_for_good();
    kpi_claim_all(kpi_option_text(KPI_OPTION_OUTPUT), is_recording && !kpi_is_forked_child());
}
