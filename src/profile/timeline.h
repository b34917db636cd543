/* The latest calls one by one, on tracks. */
#ifndef KPI_PROFILE_TIMELINE_H
#define KPI_PROFILE_TIMELINE_H

#include "profile/profile.h"

/* Events nest on every track but those of spans. */
enum kpi_track_kind {
    KPI_TRACK_STEPS,
    KPI_TRACK_THREAD,
    KPI_TRACK_SPANS,
    KPI_TRACK_DEVICE,
    KPI_TRACK_KINDS
};

extern const char *const kpi_track_kinds[KPI_TRACK_KINDS];

struct kpi_event {
    const kp_node *node; /* a scope of the profile, or on a track of steps one of its steps */
    int64_t start_ns, duration_ns;
    bool open;
};

struct kpi_track {
    enum kpi_track_kind kind;
    int pid, tid; /* tid is 0 unless it is a thread's */
    const char *name;
    struct kpi_event *events; /* once finished, by start, and each before those inside it */
    size_t count, capacity;
    struct kpi_track *next;
};

/* The finish leaves out a track that is empty, and orders the rest by process, kind and thread. */
struct kpi_track *kpi_profile_add_track(kp_profile *profile, enum kpi_track_kind kind,
                                        const char *name, int pid, int tid);

/* Accepts a NULL track or node. */
void kpi_track_add(kp_profile *profile, struct kpi_track *track, struct kpi_event event);

/* Part of kpi_profile_finish(). */
void kpi_timeline_finish(kp_profile *profile, struct kpi_arena *scratch);

/* Moves all events later. */
void kpi_timeline_delay(const kp_profile *profile, int64_t ns);

/* How many finished calls, or stretches of them, are on no track. */
int64_t kpi_timeline_missing(const kp_profile *profile);

#endif
