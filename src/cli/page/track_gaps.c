/* Where the timeline's tracks lack calls, as scripts/lanes.js reads it. A profile does not say so,
 * but it counts the calls of each thread, and those of all its processes together. */
#include <string.h>

#include "base/arithmetic.h"
#include "cli/page/page.h"
#include "profile/history.h"
#include "profile/threads.h"
#include "profile/timeline.h"

/* Where a track's calls come from. Each thread has a ring, which also takes the spans that it ends.
 * A process has one more for its steps, and one for all its devices. */
enum origin { STEPS, THREADS, SPANS, DEVICES, ORIGINS };

struct losses {
    const kp_profile *profile;
    int64_t calls[ORIGINS]; /* finished, but on no track */
    /* How many calls a ring holds that has lost some; 0 if the counts do not tell. */
    int64_t full_ring[ORIGINS];
    /* By slice of history, whether any call ended in it, and whether any of those is kept. */
    bool has_calls[KPI_MOST_SLICES], has_events[KPI_MOST_SLICES];
};

/* The tracks of one process, which stand together. */
struct process {
    const struct kpi_track *first, *end;
    int64_t kept[ORIGINS], fullest_ring[ORIGINS], whole_from_ns[ORIGINS];
    int64_t thread_tracks, last_ns;
};

bool page_is_device_track(const struct kpi_track *track) {
    /* It is drawn as spans if its work overlaps. */
    return track->kind == KPI_TRACK_DEVICE ||
           (track->kind == KPI_TRACK_SPANS && *track->name && strcmp(track->name, "spans") != 0);
}

static enum origin origin_of(const struct kpi_track *track) {
    return page_is_device_track(track)       ? DEVICES
           : track->kind == KPI_TRACK_STEPS  ? STEPS
           : track->kind == KPI_TRACK_THREAD ? THREADS
                                             : SPANS;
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

static struct process process_from(const struct kpi_track *first) {
    struct process process = {.first = first,
                              .whole_from_ns = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX}};
    const struct kpi_track *track = first;
    for (; track && track->pid == first->pid; track = track->next) {
        enum origin origin = origin_of(track);
        int64_t kept = finished_events(track);
        process.kept[origin] += kept;
        process.fullest_ring[origin] =
            origin == THREADS ? kpi_max(process.fullest_ring[origin], kept) : process.kept[origin];
        process.whole_from_ns[origin] =
            kpi_min(process.whole_from_ns[origin], whole_from_ns(track));
        process.thread_tracks += origin == THREADS;
        process.last_ns = kpi_max(process.last_ns, track->events[track->count - 1].start_ns);
    }
    process.end = track;
    return process;
}

static void count_calls(struct losses *losses) {
    const kp_profile *profile = losses->profile;
    int64_t *calls = losses->calls;
    KPI_EACH_NODE (node, profile) {
        int64_t timed = kpi_add(kpi_max(0, node->stats.count - node->added_calls), node->pauses);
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
    for (size_t i = 0; profile->slice_ns > 0 && i < track->count; i++) {
        const struct kpi_event *event = &track->events[i];
        int64_t slice = (event->start_ns + event->duration_ns) / profile->slice_ns;
        if ((origin == THREADS || origin == SPANS) && !event->open && slice < KPI_MOST_SLICES)
            losses->has_events[slice] = true;
    }
}

/* The missing calls of a sum may be any process's, such as one that was not traced. They count as
 * each one's only if every process has a ring that stops at the very same count, as full ones do.
 */
static void find_full_rings(struct losses *losses) {
    const kp_profile *profile = losses->profile;
    int64_t processes = 0, thread_tracks = 0;
    for (const struct kpi_track *track = profile->tracks; track; processes++) {
        struct process process = process_from(track);
        for (int origin = 0; origin < ORIGINS; origin++) {
            int64_t *full = &losses->full_ring[origin];
            *full = processes == 0 || *full == process.fullest_ring[origin]
                        ? process.fullest_ring[origin]
                        : 0;
        }
        thread_tracks += process.thread_tracks;
        track = process.end;
    }
    losses->calls[THREADS] -= kpi_max(0, losses->calls[SPANS]);
    for (int origin = 0; origin < ORIGINS; origin++)
        if (losses->calls[origin] <= 0 || processes < profile->run.merged ||
            (origin == THREADS && thread_tracks < kpi_profile_count_threads(profile)))
            losses->full_ring[origin] = 0;
}

/* A thread's finished calls: all that were timed, and those that may be spans. */
struct calls {
    int64_t all, spans;
};

static void add_calls(struct calls *calls, const struct kpi_thread *thread) {
    for (uint32_t i = 0; i < thread->node_count; i++) {
        const struct kpi_thread_node *each = &thread->nodes[i];
        calls->all = kpi_add(calls->all, kpi_max(0, each->count - each->added_calls));
        calls->all = kpi_add(calls->all, each->pauses);
        if (each->threadless_ns > 0)
            calls->spans =
                kpi_add(calls->spans, kpi_max(0, each->detached_calls - each->added_calls));
    }
}

static bool has_lost(const struct losses *losses, const struct process *process,
                     const struct kpi_track *track) {
    enum origin origin = origin_of(track);
    if (origin == STEPS || origin == DEVICES)
        return losses->full_ring[origin] > 0;
    struct calls calls = {0};
    for (const struct kpi_thread *thread = losses->profile->threads; thread; thread = thread->next)
        if (thread->info.pid == track->pid && (origin == SPANS || thread->info.id == track->tid))
            add_calls(&calls, thread);
    int64_t kept = finished_events(track);
    if (!losses->profile->threads)
        return kept > 0 && kept == losses->full_ring[origin];
    return origin == THREADS ? calls.all - calls.spans > kept
                             : calls.spans > kept && calls.all > kept + process->kept[THREADS];
}

/* From when the track has every call, if it has lost any. */
static int64_t end_of_loss_ns(const struct losses *losses, const struct process *process,
                              const struct kpi_track *track) {
    enum origin origin = origin_of(track);
    int64_t ns = origin == THREADS ? whole_from_ns(track) : process->whole_from_ns[origin];
    for (const struct kpi_track *other = process->first; origin == SPANS && other != process->end;
         other = other->next)
        if (origin_of(other) == THREADS && has_lost(losses, process, other))
            ns = kpi_max(ns, whole_from_ns(other));
    return ns;
}

static void add_gap(struct page_table *gaps, size_t track, double start, double end) {
    page_set(gaps, "track", (double)track);
    page_set(gaps, "start", start);
    page_set(gaps, "end", end);
}

static void add_gaps(struct page_table *gaps, const struct losses *losses,
                     const struct process *process, const struct kpi_track *track, size_t id) {
    const kp_profile *profile = losses->profile;
    if (!has_lost(losses, process, track))
        return;
    /* No process of a sum ran for longer than the sum. */
    int64_t wall_ns = profile->run.wall_ns, whole_ns = end_of_loss_ns(losses, process, track);
    int64_t start_ns = wall_ns > 0 ? kpi_max(0, process->last_ns - wall_ns) : 0;
    add_gap(gaps, id, (double)kpi_min(start_ns, whole_ns), (double)whole_ns);
    /* Tracing was off for a while. Merged histories do not share the tracks' clock. */
    if (origin_of(track) == STEPS || profile->run.merged > 1)
        return;
    double slice_ns = (double)profile->slice_ns;
    bool is_off = false;
    for (size_t i = 0; i < profile->slice_count; i++) {
        is_off = !losses->has_events[i] && (is_off || losses->has_calls[i]);
        if (is_off && (double)i * slice_ns >= (double)whole_ns)
            add_gap(gaps, id, (double)i * slice_ns, (double)(i + 1) * slice_ns);
    }
}

void page_put_track_gaps(struct kpi_report *report) {
    struct losses losses = {.profile = report->profile};
    const struct kpi_track *tracks = report->profile->tracks;
    if (!tracks)
        return;
    count_calls(&losses);
    for (const struct kpi_track *track = tracks; track; track = track->next)
        discount_track(&losses, track);
    find_full_rings(&losses);
    struct page_table gaps = {0};
    struct process process = {.end = tracks};
    size_t id = 0;
    for (const struct kpi_track *track = tracks; track; track = track->next) {
        if (track == process.end)
            process = process_from(track);
        add_gaps(&gaps, &losses, &process, track, id++);
    }
    page_put_table(report, &gaps, "track-gaps");
}
