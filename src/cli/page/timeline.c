/* The timeline's tracks, and where they lack calls, as scripts/lanes.js reads them. */
#include "profile/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "cli/page/page.h"
#include "profile/history.h"
#include "profile/slowest.h"
#include "profile/threads.h"

/* Where a track's calls come from. Each thread has a ring, which also takes the spans that it ends.
 */
enum origin { STEPS, THREADS, SPANS, DEVICES, ORIGINS };

struct losses {
    const kp_profile *profile;
    int64_t calls[ORIGINS]; /* finished, but on no track */
    int64_t threads_whole_ns;
    /* By slice of history, whether any call ended in it, and whether any of those is kept. */
    bool has_calls[KPI_MOST_SLICES], has_events[KPI_MOST_SLICES];
};

static enum origin origin_of(const struct kpi_track *track) {
    /* A device's track is drawn as spans if its work overlaps. */
    if (track->kind == KPI_TRACK_SPANS)
        return *track->name && strcmp(track->name, "spans") != 0 ? DEVICES : SPANS;
    return track->kind == KPI_TRACK_STEPS    ? STEPS
           : track->kind == KPI_TRACK_THREAD ? THREADS
                                             : DEVICES;
}

static int64_t finished_events(const struct kpi_track *track) {
    int64_t count = 0;
    for (size_t i = 0; i < track->count; i++)
        count += !track->events[i].open;
    return count;
}

/* A call is stored when it ends, so a ring has every call that ended after its first. */
static int64_t whole_from_ns(const struct kpi_track *track) {
    int64_t first_ns = INT64_MAX, last_ns = 0;
    for (const struct kpi_event *each = track->events; each < track->events + track->count;
         each++) {
        last_ns = kpi_max(last_ns, each->start_ns + each->duration_ns);
        if (!each->open)
            first_ns = kpi_min(first_ns, each->start_ns + each->duration_ns);
    }
    return kpi_min(first_ns, last_ns);
}

/* The calls of a thread that are surely not spans, less those on its track. */
static int64_t lost_by_thread(const kp_profile *profile, const struct kpi_track *track) {
    const struct kpi_thread *thread = profile->threads;
    while (thread && !(thread->info.id == track->tid && thread->info.pid == track->pid))
        thread = thread->next;
    if (!thread)
        return 1;
    int64_t calls = 0;
    for (uint32_t i = 0; i < thread->node_count; i++) {
        const struct kpi_thread_node *each = &thread->nodes[i];
        int64_t others = each->threadless_ns > 0 ? each->detached_calls : each->added_calls;
        calls = kpi_add(calls, kpi_max(0, each->count - others));
    }
    return calls - finished_events(track);
}

static void count_calls(struct losses *losses) {
    const kp_profile *profile = losses->profile;
    int64_t *calls = losses->calls;
    KPI_EACH_NODE (node, profile) {
        int64_t timed = kpi_max(0, node->stats.count - node->added_calls);
        calls[THREADS] = kpi_add(calls[THREADS], timed);
        if (node->threadless_ns > 0)
            calls[SPANS] =
                kpi_add(calls[SPANS], kpi_max(0, node->detached_calls - node->added_calls));
        if (node->device)
            calls[DEVICES] = kpi_add(calls[DEVICES], node->device->stats.count);
        for (size_t i = 0; node->history && !node->added_calls && i < profile->slice_count; i++)
            losses->has_calls[i] |= kpi_slice_at(node->history, i).count > 0;
    }
    for (const kp_node *step = kp_profile_first(profile->steps); step; step = step->next)
        calls[STEPS] = kpi_add(calls[STEPS], step->stats.count);
}

static void discount_track(struct losses *losses, const struct kpi_track *track) {
    const kp_profile *profile = losses->profile;
    enum origin origin = origin_of(track);
    int64_t kept = finished_events(track);
    losses->calls[origin] -= kept;
    losses->calls[THREADS] -= origin == SPANS ? kept : 0;
    if (origin == THREADS && lost_by_thread(profile, track) > 0)
        losses->threads_whole_ns = kpi_max(losses->threads_whole_ns, whole_from_ns(track));
    for (size_t i = 0; profile->slice_ns > 0 && i < track->count; i++) {
        const struct kpi_event *event = &track->events[i];
        int64_t slice = (event->start_ns + event->duration_ns) / profile->slice_ns;
        if ((origin == THREADS || origin == SPANS) && !event->open && slice < KPI_MOST_SLICES)
            losses->has_events[slice] = true;
    }
}

static void add_gap(struct page_table *gaps, size_t track, double start, double end) {
    page_set(gaps, "track", (double)track);
    page_set(gaps, "start", start);
    page_set(gaps, "end", end);
}

static void add_gaps(struct page_table *gaps, const struct losses *losses,
                     const struct kpi_track *track, size_t id) {
    const kp_profile *profile = losses->profile;
    enum origin origin = origin_of(track);
    if (losses->calls[origin] <= 0 || (origin == THREADS && lost_by_thread(profile, track) <= 0))
        return;
    int64_t whole_ns =
        kpi_max(whole_from_ns(track), origin == SPANS ? losses->threads_whole_ns : 0);
    add_gap(gaps, id, 0, (double)whole_ns);
    /* Tracing was off for a while. Merged histories do not share the tracks' clock. */
    if (origin == STEPS || profile->run.merged > 1)
        return;
    double slice_ns = (double)profile->slice_ns;
    bool is_off = false;
    for (size_t i = 0; i < profile->slice_count; i++) {
        is_off = !losses->has_events[i] && (is_off || losses->has_calls[i]);
        if (is_off && (double)i * slice_ns >= (double)whole_ns)
            add_gap(gaps, id, (double)i * slice_ns, (double)(i + 1) * slice_ns);
    }
}

static void put_gaps(struct kpi_report *report) {
    struct losses losses = {.profile = report->profile};
    const struct kpi_track *tracks = report->profile->tracks;
    if (!tracks)
        return;
    count_calls(&losses);
    for (const struct kpi_track *track = tracks; track; track = track->next)
        discount_track(&losses, track);
    struct page_table gaps = {0};
    size_t id = 0;
    for (const struct kpi_track *track = tracks; track; track = track->next)
        add_gaps(&gaps, &losses, track, id++);
    page_put_table(report, &gaps, "track-gaps");
}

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
        if (!kept->event && origin_of(track) != DEVICES && is_call(profile, track, event, call)) {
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
    put_gaps(report);
    put_kept_calls(report);
}
