/* A cell holds one thread's statistics for one path. Only that thread writes to it, and a snapshot
 * reads it without stopping the thread.
 *
 * An ordinary call changes only the first cache line and one bin of the histogram. Any other, such
 * as a new maximum, goes through cell.c. */
#ifndef KPI_RECORD_CELL_H
#define KPI_RECORD_CELL_H

#include "base/atomic.h"
#include "record/bins.h"
#include "record/path.h"

enum kpi_cell_kind {
    KPI_CELL_ATTACHED, /* ticks that are part of the parent's time */
    KPI_CELL_DETACHED, /* ticks that are not: of KP_SCOPE_UNDER, and a fiber's outermost scopes */
    KPI_CELL_SPAN,     /* ticks that are no thread's either */
    KPI_CELL_ADDED,    /* nanoseconds measured elsewhere */
    KPI_CELL_COUNTER,  /* `amount` */
    KPI_CELL_GAUGE,    /* readings: their sum in `amount`, `last_sample`, `lowest` and `highest` */
};

/* In place of a `detached_depth`, these mark the cells of calls that run in stretches. The first
 * counts the calls, and the other two give only a total. */
enum { KPI_ONLY_STATISTICS = UINT16_MAX - 2, KPI_LAST_STRETCHES, KPI_PAUSED_STRETCHES };

/* A slice of a history: that many times 2^bits ns after the last reset, and that long. */
struct kpi_slice_place {
    _Alignas(2) uint8_t bits;
    uint8_t index;
};

static inline int64_t kpi_slice_start_ns(struct kpi_slice_place place) {
    return (int64_t)place.index << place.bits;
}

/* A cell's `sums` are (total << 17) + (count << 1), modulo 2^64, with the lowest bit set during a
 * write. One store thus changes both figures, and no reader sees one without the other.
 *
 * Their high bits come from `count_before` and `total_before`, which catch up at each call that is
 * not ordinary. Every 2^15th call is not, and nor is one of 2^31 ticks, so they never fall too far
 * behind. */
enum { KPI_WRITING = 1, KPI_TOTAL_SHIFT = 17, KPI_ORDINARY_BITS = 31 };

struct kpi_cell {
    _Alignas(64) uint64_t sums;
    uint32_t stamp; /* its epoch, plus the slices that its tree had seen at its last call */
    /* An ordinary call takes from `ordinary_from` up to, but not including, that plus the range. */
    uint32_t ordinary_from, ordinary_range;
    union {
        /* How many detached scopes are open with it. A worker that takes a task while it waits in
         * another is in one path twice, and has a cell for each depth. */
        uint16_t detached_depth;
        uint16_t track; /* in a module's book */
    };
    uint8_t kind;
    bool is_tangled; /* it, or an ancestor, has been closed before its own end */
    double min_sample, last_sample;
    union {
        /* Of sample - min_sample, for all calls but the last. Unlike the samples, these stay small.
         */
        double squares;
        double amount;
    };
    int64_t last_at;
    uintptr_t bucket_zero; /* where the window would have the bin of that bucket */

    struct kpi_path *path;
    struct kpi_path *enclosing; /* of a detached scope: the one that its thread was in, or NULL */
    struct kpi_cell *branch[2]; /* of the tree's hash trie */
    struct kpi_cell *older;
    struct kpi_bins *bins; /* of all calls but the last; NULL before the second */
    int64_t count_before, total_before;
    union {
        int64_t min;
        double lowest; /* A counter's is negative once an amount has been. */
    };
    union {
        int64_t max;
        double highest;
    };
    int64_t slowest_call, slowest_at;
    union {
        int64_t first_at;
        int64_t before_reset; /* with `has_cut_calls`: the part of the total that a reset forgot */
    };
    int64_t absent;            /* see kpi_absence_of() */
    struct kpi_extras *extras; /* may be NULL */
    uint32_t epoch; /* if it is not the recorder's, the statistics are from before a reset */
    struct kpi_slice_place slice; /* of its last call */
    bool has_cut_calls;           /* some began before the last reset */
    bool lacks_bins;              /* some calls are missing from the histogram */
};

/* A module's cells have a `track` instead. */
static inline bool kpi_cell_is_marked(const struct kpi_cell *cell, uint16_t mark) {
    return cell->detached_depth == mark && cell->kind != KPI_CELL_ADDED;
}

static inline bool kpi_cell_gives_only_total(const struct kpi_cell *cell) {
    return cell->detached_depth >= KPI_LAST_STRETCHES && cell->kind != KPI_CELL_ADDED;
}

/* A call that has just ended. */
struct kpi_ending {
    int64_t start, end;
    int64_t absent;   /* see kpi_absence_of() */
    bool overlaps;    /* it need not nest with the thread's other calls on the timeline */
    bool has_blocked; /* for most of its wait */
    int64_t waited;   /* -1 if unknown */
    const struct kpi_breakdown *breakdown; /* may be NULL */
    const struct kpi_call *outer;          /* the entry around it, or NULL */
};

struct kpi_cell_copy {
    uint32_t epoch;
    union {
        int64_t min;
        double lowest;
    };
    union {
        int64_t max;
        double highest;
    };
    int64_t count, total, last_at, slowest_call, slowest_at, absent;
    double last_sample;
    union {
        double squares, amount;
    };
    union {
        int64_t first_at, before_reset;
    };
    const struct kpi_bins *bins;
    bool has_cut_calls, lacks_bins;
};

/* These are for the cell's owner. Those that add accept a NULL cell. */
void kpi_cell_init(struct kpi_cell *cell, struct kpi_path *path, enum kpi_cell_kind kind);
void kpi_cell_add(struct kpi_tree *tree, struct kpi_cell *cell, uint32_t epoch, int64_t duration,
                  int64_t now);
/* Also puts the call on the timeline. One that a reset has cut has its whole length in the
 * statistics. */
void kpi_cell_add_call(struct kpi_tree *tree, struct kpi_cell *cell, struct kpi_ending *call);
void kpi_cell_add_amount(struct kpi_tree *tree, struct kpi_cell *cell, double amount);
void kpi_cell_add_level(struct kpi_tree *tree, struct kpi_cell *cell, double level, int64_t now);

/* Any thread may read. A writer that stays in the middle of a call is waited for only briefly. The
 * count and the total then still agree, but the other figures may be one call ahead of them. */
void kpi_cell_read(const struct kpi_cell *cell, struct kpi_cell_copy *copy);

static inline int64_t kpi_count_in(uint64_t sums, int64_t count_before) {
    const uint64_t mask = (1 << (KPI_TOTAL_SHIFT - 1)) - 1;
    return count_before + (int64_t)(((sums >> 1) - (uint64_t)count_before) & mask);
}

static inline int64_t kpi_total_in(uint64_t sums, int64_t count, int64_t total_before) {
    uint64_t added = sums - 2 * (uint64_t)count - ((uint64_t)total_before << KPI_TOTAL_SHIFT);
    return total_before + (int64_t)(added >> KPI_TOTAL_SHIFT);
}

/* The cell's calls in that epoch and their time, for its owner. */
static inline int64_t kpi_cell_count(const struct kpi_cell *cell, uint32_t epoch) {
    return cell->epoch == epoch ? kpi_count_in(cell->sums, cell->count_before) : 0;
}

static inline int64_t kpi_cell_total(const struct kpi_cell *cell, uint32_t epoch) {
    return cell->epoch == epoch
               ? kpi_total_in(cell->sums, kpi_cell_count(cell, epoch), cell->total_before)
               : 0;
}

/* A call is binned, and squared, when the next one ends. That lets the bin be fetched ahead, and
 * no later load has to wait for an address that depends on the clock read just made, as it would
 * where speculative store bypass is off. The address is valid only while there are ordinary calls.
 */
static inline uint16_t *kpi_bin_of_last(const struct kpi_cell *cell) {
    return (uint16_t *)(cell->bucket_zero + kpi_bucket_of(cell->last_sample) * sizeof(uint16_t));
}

/* The next call is ordinary if it passes both of these tests. */
static inline __attribute__((always_inline)) bool kpi_expects_ordinary(const struct kpi_cell *cell,
                                                                       uint32_t stamp) {
    return kpi_likely(cell->stamp == stamp) &&
           kpi_likely(~cell->sums & 2 * (uint64_t)(KPI_CALLS_PER_CARRY - 1));
}

static inline __attribute__((always_inline)) bool kpi_is_ordinary(const struct kpi_cell *cell,
                                                                  int64_t duration) {
    return kpi_likely((uint64_t)duration - cell->ordinary_from < cell->ordinary_range);
}

/* Returns the new sums. The stores that follow are releases, which keeps this one ahead of them. */
static inline uint64_t kpi_cell_begin_write(struct kpi_cell *cell) {
    uint64_t sums = cell->sums | KPI_WRITING;
    kpi_store_relaxed(&cell->sums, sums);
    return sums;
}

static inline __attribute__((always_inline)) void kpi_cell_square_last(struct kpi_cell *cell) {
    double deviation = cell->last_sample - cell->min_sample;
    kpi_store_double(&cell->squares, cell->squares + deviation * deviation);
}

static inline __attribute__((always_inline)) void kpi_cell_set_last(struct kpi_cell *cell,
                                                                    int64_t duration, int64_t now) {
    kpi_store_double(&cell->last_sample, kpi_sample_of(duration));
    kpi_store(&cell->last_at, now);
}

/* Adds an ordinary call. Until then it is open, if `opener` is not NULL: see kpi_collect(). */
static inline __attribute__((always_inline)) void
kpi_cell_add_ordinary(struct kpi_cell *cell, uint16_t *bin, int64_t duration, int64_t now,
                      uintptr_t *opener) {
    uint64_t sums = kpi_cell_begin_write(cell);
    if (opener)
        kpi_store(opener, 0);
    kpi_store(bin, (uint16_t)(*bin + 1));
    kpi_cell_square_last(cell);
    kpi_cell_set_last(cell, duration, now);
    /* Adding to the bit of the write clears it and carries into the count. */
    kpi_store(&cell->sums, sums + KPI_WRITING + ((uint64_t)duration << KPI_TOTAL_SHIFT));
}

#endif
