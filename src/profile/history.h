/* A scope's calls over the whole run, in slices of equal length, by when they ended.
 *
 * kprof's own slices are a power of two in nanoseconds, so those of any two threads or processes
 * merge exactly. In a finished profile, all histories have the same slices. */
#ifndef KPI_PROFILE_HISTORY_H
#define KPI_PROFILE_HISTORY_H

#include "profile/profile.h"

/* A run is cut into at least half as many. */
enum { KPI_SLICES = 32 };

struct kpi_slice {
    int64_t count, total_ns;
};

/* Holds the slices from `first` on, for `length`. All others are empty. */
struct kpi_history {
    int64_t slice_ns;
    uint16_t first, length, room;
    struct kpi_slice slices[];
};

enum { KPI_MOST_SLICES = 128 };

/* The end of the last slice has to fit in 64 bits. */
#define KPI_LONGEST_SLICE_NS (INT64_MAX / KPI_MOST_SLICES)

/* The shortest slices that hold this moment. */
int64_t kpi_slice_ns_at(int64_t ns);

/* Adds `length` slices, of which the first has that index, to a node of an unfinished profile.
 * `first + length` is at most KPI_MOST_SLICES, and `slice_ns` is positive. Accepts a NULL node. */
void kpi_add_history(kp_profile *profile, kp_node *node, int64_t slice_ns, size_t first,
                     const struct kpi_slice *slices, size_t length);

/* Moves the calls of a node of an unfinished profile later, to within a slice. */
void kpi_history_delay(kp_profile *profile, kp_node *node, int64_t ns);

/* Part of the finish. It sets the profile's `slice_ns` and `slice_count`. */
void kpi_history_finish(kp_profile *profile);

static inline struct kpi_slice kpi_slice_at(const struct kpi_history *history, size_t index) {
    return index - history->first < history->length ? history->slices[index - history->first]
                                                    : (struct kpi_slice){0, 0};
}

#endif
