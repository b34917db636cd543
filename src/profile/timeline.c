#include "profile/timeline.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/sort.h"

const char *const kpi_track_kinds[KPI_TRACK_KINDS] = {[KPI_TRACK_STEPS] = "steps",
                                                      [KPI_TRACK_THREAD] = "thread",
                                                      [KPI_TRACK_SPANS] = "spans",
                                                      [KPI_TRACK_DEVICE] = "device"};

struct kpi_track *kpi_profile_add_track(kp_profile *profile, enum kpi_track_kind kind,
                                        const char *name, int pid, int tid) {
    struct kpi_track *track = kpi_new(profile->arena, struct kpi_track);
    name = kpi_copy_text(profile->arena, name, strlen(name));
    if (!track || !name)
        return NULL;
    *track = (struct kpi_track){.kind = kind, .pid = pid, .tid = tid, .name = name};
    *(profile->last_track ? &profile->last_track->next : &profile->tracks) = track;
    return profile->last_track = track;
}

void kpi_track_add(kp_profile *profile, struct kpi_track *track, struct kpi_event event) {
    if (!track || !event.node)
        return;
    if (track->count == track->capacity) {
        size_t capacity = 2 * track->capacity + 4;
        struct kpi_event *events = kpi_allocate(profile->arena, capacity * sizeof *events);
        if (!events)
            return;
        if (track->count)
            memcpy(events, track->events, track->count * sizeof *events);
        track->events = events;
        track->capacity = capacity;
    }
    event.duration_ns = kpi_min(event.duration_ns, INT64_MAX - event.start_ns);
    track->events[track->count++] = event;
}

static int64_t end_of(const struct kpi_event *event) {
    return event->start_ns + event->duration_ns;
}

static bool comes_first(const void *a, const void *b, const void *context) {
    const struct kpi_event *first = a, *second = b;
    (void)context;
    if (first->start_ns != second->start_ns)
        return first->start_ns < second->start_ns;
    if (first->duration_ns != second->duration_ns)
        return first->duration_ns > second->duration_ns;
    return first->node->depth < second->node->depth;
}

/* Viewers drop events that overlap without nesting, so the little that rounding or matching two
 * clocks may cause is cut off. False where work really overlaps, as on an out-of-order queue. */
static bool nest(struct kpi_track *track, void **enclosing) {
    enum { CLOCK_ERROR_NS = 2000 };
    size_t depth = 0;
    for (size_t i = 0; i < track->count; i++) {
        struct kpi_event *event = &track->events[i];
        while (depth > 0 && end_of(enclosing[depth - 1]) <= event->start_ns)
            depth--;
        int64_t excess = depth > 0 ? kpi_max(0, end_of(event) - end_of(enclosing[depth - 1])) : 0;
        if (excess > CLOCK_ERROR_NS && track->kind == KPI_TRACK_DEVICE)
            return false;
        event->duration_ns -= excess;
        enclosing[depth++] = event;
    }
    return true;
}

static bool finish_track(struct kpi_track *track) {
    KPI_SCRATCH(scratch);
    struct kpi_event *copies = kpi_allocate(&scratch, track->count * sizeof *copies);
    void **order = kpi_allocate(&scratch, track->count * sizeof *order);
    if (!copies || !order)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < track->count; i++) {
        copies[i] = track->events[i];
        if (copies[i].node->listed)
            order[count++] = &copies[i];
    }
    if (!kpi_sort(&scratch, order, count, comes_first, NULL))
        return false;
    for (track->count = 0; track->count < count; track->count++)
        track->events[track->count] = *(struct kpi_event *)order[track->count];
    if (track->kind != KPI_TRACK_SPANS && !nest(track, order))
        track->kind = KPI_TRACK_SPANS;
    return true;
}

static bool is_shown_above(const void *a, const void *b, const void *context) {
    const struct kpi_track *first = a, *second = b;
    (void)context;
    if (first->pid != second->pid)
        return first->pid < second->pid;
    if (first->kind != second->kind)
        return first->kind < second->kind;
    return first->tid != second->tid &&
           (first->tid == first->pid || (second->tid != second->pid && first->tid < second->tid));
}

void kpi_timeline_finish(kp_profile *profile, struct kpi_arena *scratch) {
    size_t count = 0;
    for (const struct kpi_track *track = profile->tracks; track; track = track->next)
        count++;
    void **kept = count ? kpi_allocate(scratch, count * sizeof *kept) : NULL;
    if (!kept)
        return;
    count = 0;
    for (struct kpi_track *track = profile->tracks; track; track = track->next) {
        scratch->failed |= track->count > 0 && !finish_track(track);
        if (track->count > 0)
            kept[count++] = track;
    }
    kpi_sort(scratch, kept, count, is_shown_above, NULL);
    for (profile->tracks = NULL; count > 0; profile->tracks = kept[count])
        ((struct kpi_track *)kept[--count])->next = profile->tracks;
}

void kpi_timeline_delay(const kp_profile *profile, int64_t ns) {
    for (const struct kpi_track *track = profile->tracks; track && ns > 0; track = track->next)
        for (struct kpi_event *event = track->events; event < track->events + track->count;
             event++) {
            event->start_ns = kpi_add(event->start_ns, ns);
            event->duration_ns = kpi_min(event->duration_ns, INT64_MAX - event->start_ns);
        }
}

static int64_t timed_calls(const kp_profile *profile) {
    int64_t calls = 0;
    for (const kp_node *node = kp_profile_first(profile); node; node = node->next) {
        calls = kpi_add(calls, kpi_max(0, node->stats.count - node->added_calls));
        calls = kpi_add(calls, node->pauses);
        calls = kpi_add(calls, node->device ? node->device->stats.count : 0);
    }
    return calls;
}

int64_t kpi_timeline_missing(const kp_profile *profile) {
    int64_t missing = kpi_add(timed_calls(profile), timed_calls(profile->steps));
    for (const struct kpi_track *track = profile->tracks; track; track = track->next)
        for (size_t i = 0; i < track->count; i++)
            missing -= !track->events[i].open;
    return kpi_max(missing, 0);
}
