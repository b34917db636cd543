/* What a profile keeps beside its call stacks, so that it can be read on any machine: the source
 * text around their frames, and the size of each process's heap over time. */
#ifndef KPI_PROFILE_SOURCES_H
#define KPI_PROFILE_SOURCES_H

#include "profile/profile.h"

/* How many lines are kept on each side of one that has figures. */
enum { KPI_CONTEXT_LINES = 5 };
enum { KPI_MOST_HEAP_SLICES = 512 };

struct kpi_source_line {
    const char *file; /* the same address as a frame's `file` */
    int64_t number;
    const char *text;
};

struct kpi_heap_history {
    int pid;
    int rank;              /* -1 but in a sum, for a process that had one */
    int64_t start_unix_us; /* of the first slice; -1 if unknown */
    int64_t peak_bytes, slice_ns;
    size_t slices;
    int64_t most_bytes[KPI_MOST_HEAP_SLICES]; /* in each slice of time since the process began */
    struct kpi_heap_history *next;
};

/* A finished profile's lines, by file and number; NULL past the last. */
static inline const struct kpi_source_line *kpi_source_line_at(const kp_profile *profile,
                                                               size_t index) {
    return index < profile->source_lines.count ? profile->source_lines.items[index] : NULL;
}

/* These two copy into an unfinished profile. A line keeps the first text that it is given. */
void kpi_add_source_line(kp_profile *profile, const struct kpi_source_line *line);
void kpi_add_heap_history(kp_profile *profile, const struct kpi_heap_history *history);

/* Copies the source text of `from` into an unfinished profile. */
void kpi_merge_source_lines(kp_profile *into, const kp_profile *from);

/* Copies that and its heap histories, which stay side by side. */
void kpi_merge_sources(kp_profile *into, const kp_profile *from);

/* Part of the finish: it sorts the lines. */
void kpi_sources_finish(kp_profile *profile, struct kpi_arena *scratch);

#endif
