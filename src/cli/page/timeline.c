/* The timeline's tracks, as scripts/lanes.js reads them. */
#include "profile/timeline.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "cli/page/page.h"
#include "profile/slowest.h"

static void put_events(struct kpi_report *report, const struct kpi_track *track, size_t id) {
    struct page_table table = {0};
    for (size_t i = 0; i < track->count; i++) {
        const struct kpi_event *event = &track->events[i];
        page_set(&table, "node", event->node->id);
        page_set(&table, "delay", (double)(event->start_ns - (i ? event[-1].start_ns : 0)));
        page_set_count(&table, "duration", event->duration_ns);
        page_set(&table, "isOpen", event->open);
    }
    page_put_table(report, &table, "track-%zu", id);
}

/* Two readings of one call may be rounded differently. A merge moves the tracks of a process, but
 * not the times of its slowest calls. */
static bool is_call(const kp_profile *profile, const struct kpi_track *track,
                    const struct kpi_event *event, const struct kpi_slow_call *call) {
    int64_t slack_ns = kpi_min(call->ns / 4, 2 + call->ns / 10000);
    int64_t late_ns = event->start_ns + event->duration_ns - call->at_ns;
    return !event->open && llabs(event->duration_ns - call->ns) <= slack_ns &&
           (track->tid <= 0 || call->thread <= 0 || track->tid == call->thread) &&
           (llabs(late_ns) <= call->ns / 2 || (profile->run.merged > 1 && late_ns > 0));
}

struct kept_call {
    const struct kpi_event *event;
    size_t track;
};

/* A scope's slowest calls by their places, and then its longest on the timeline. */
typedef struct kept_call kept_calls[KPI_SLOWEST_KEPT + 1];

static void keep(const kp_profile *profile, const struct kpi_track *track, struct kept_call found,
                 kept_calls kept) {
    const struct kpi_event *event = found.event;
    struct kept_call *longest = &kept[KPI_SLOWEST_KEPT];
    if (!longest->event || event->duration_ns > longest->event->duration_ns)
        *longest = found;
    for (const struct kpi_slow_call *call = event->node->slowest; call && kept < longest;
         call = call->next, kept++) {
        if (!kept->event && !page_is_device_track(track) && is_call(profile, track, event, call)) {
            *kept = found;
            return;
        }
    }
}

static void put_kept_calls(struct kpi_report *report) {
    const kp_profile *profile = report->profile;
    KPI_SCRATCH(scratch);
    kept_calls *kept =
        profile->tracks ? kpi_allocate(&scratch, profile->node_count * sizeof *kept) : NULL;
    report->scratch->failed |= scratch.failed;
    if (!kept)
        return;
    size_t id = 0;
    for (const struct kpi_track *track = profile->tracks; track; track = track->next, id++)
        for (size_t i = 0; track->kind != KPI_TRACK_STEPS && i < track->count; i++)
            keep(profile, track, (struct kept_call){&track->events[i], id},
                 kept[track->events[i].node->index]);
    struct page_table table = {0};
    KPI_EACH_NODE (node, profile) {
        for (int place = 0; place <= KPI_SLOWEST_KEPT; place++) {
            const struct kept_call *call = &kept[node->index][place];
            if (!call->event)
                continue;
            page_set(&table, "node", node->id);
            page_set_count(&table, "place", place < KPI_SLOWEST_KEPT ? place : -1);
            page_set(&table, "track", (double)call->track);
            page_set_count(&table, "start", call->event->start_ns);
            page_set_count(&table, "duration", call->event->duration_ns);
        }
    }
    page_put_table(report, &table, "kept-calls");
}

void page_put_timeline(struct kpi_report *report) {
    struct page_table table = {0};
    for (const struct kpi_track *track = report->profile->tracks; track; track = track->next) {
        put_events(report, track, page_row_count(&table));
        page_set_text(&table, "kind", kpi_track_kinds[track->kind]);
        page_set_text(&table, "name", track->name);
        page_set(&table, "pid", track->pid);
        page_set_count(&table, "tid", track->tid);
    }
    page_put_table(report, &table, "tracks");
    page_put_track_gaps(report);
    put_kept_calls(report);
}
