#include "record/cell.h"

#include "base/arithmetic.h"
#include "record/slices.h"
#include "record/slowest.h"
#include "system/threads.h"

/* 146 years in nanoseconds. Sums stop here, which leaves room for one more duration. */
#define LONGEST ((INT64_C(1) << 62) - 1024)

void kpi_cell_init(struct kpi_cell *cell, struct kpi_path *path, enum kpi_cell_kind kind) {
    cell->min_sample = cell->last_sample = kpi_sample_of(0);
    cell->path = path;
    cell->kind = (uint8_t)kind;
}

/* The sums go first, since a reader needs the two figures to be behind them. */
static uint64_t set_sums(struct kpi_cell *cell, int64_t count, int64_t total) {
    uint64_t sums = 2 * (uint64_t)count + ((uint64_t)total << KPI_TOTAL_SHIFT);
    kpi_store(&cell->sums, sums | KPI_WRITING);
    kpi_store(&cell->total_before, total);
    kpi_store(&cell->count_before, count);
    return sums;
}

static void start_afresh(struct kpi_cell *cell, uint32_t epoch, int64_t duration,
                         int64_t first_at) {
    kpi_bins_clear(cell->bins);
    set_sums(cell, 0, 0);
    kpi_store_double(&cell->squares, 0);
    kpi_store_double(&cell->min_sample, kpi_sample_of(duration));
    kpi_store(&cell->min, duration);
    kpi_store(&cell->max, -1);
    kpi_store(&cell->first_at, first_at);
    kpi_store(&cell->absent, 0);
    kpi_store(&cell->has_cut_calls, false);
    kpi_store(&cell->lacks_bins, false);
    kpi_store(&cell->epoch, epoch);
}

/* Moves the squares' origin. Left at a slow first call, it would drown all later variation. */
static void lower_min(struct kpi_cell *cell, int64_t count, int64_t total, int64_t duration) {
    double step = (double)(cell->min - duration);
    double excess = (double)(total - (kpi_int128)count * cell->min);
    kpi_store_double(&cell->squares, cell->squares + step * (2 * excess + (double)count * step));
    kpi_store_double(&cell->min_sample, kpi_sample_of(duration));
    kpi_store(&cell->min, duration);
}

static int64_t first_duration_in(uint32_t octave_start) {
    return (INT64_C(1) << kpi_min(kpi_exponent_of(octave_start), KPI_ORDINARY_BITS)) - 1;
}

/* A call is ordinary if it is no new extreme and no longer than `most`, and the window has a bin
 * for it. */
static void admit_ordinary_calls(struct kpi_cell *cell, const struct kpi_window *window,
                                 int64_t most) {
    int64_t from = kpi_max(cell->min, first_duration_in(window->first));
    int64_t end = kpi_min(kpi_min(cell->max, most) + 1, first_duration_in(window->end));
    cell->bucket_zero = (uintptr_t)window->counts - window->first * sizeof *window->counts;
    cell->ordinary_from = (uint32_t)from;
    kpi_signal_fence();
    cell->ordinary_range = (uint32_t)kpi_max(0, end - from);
}

/* Bins the last call to make way for the next, which has that number and duration. */
static bool bin_last(struct kpi_tree *tree, struct kpi_cell *cell, int64_t number,
                     int64_t duration) {
    return kpi_bins_add(tree, &cell->bins, kpi_bucket_of(cell->last_sample)) &&
           kpi_bins_expect(tree, cell->bins, kpi_bucket_of(kpi_sample_of(duration))) &&
           (number % KPI_CALLS_PER_CARRY != 0 || kpi_bins_carry(tree, cell->bins));
}

static void add_parts(struct kpi_cell *cell, const struct kpi_ending *call, int64_t before_reset) {
    if (before_reset > 0) {
        int64_t so_far = cell->has_cut_calls ? cell->before_reset : 0;
        kpi_store(&cell->before_reset, kpi_add(so_far, before_reset));
        kpi_store(&cell->has_cut_calls, true);
    }
    if (call->absent > 0)
        kpi_store(&cell->absent, kpi_add(cell->absent, call->absent));
}

static __attribute__((noinline)) void add_any(struct kpi_tree *tree, struct kpi_cell *cell,
                                              uint32_t epoch, int64_t duration,
                                              const struct kpi_ending *call, int64_t before_reset) {
    duration = kpi_min(duration, LONGEST);
    /* This keeps the hot path off the cell if a signal handler jumps out before it is whole. */
    cell->ordinary_range = 0;
    kpi_cell_begin_write(cell);
    if (cell->epoch != epoch)
        start_afresh(cell, epoch, duration, call->start);
    int64_t count = kpi_cell_count(cell, epoch);
    int64_t total = kpi_cell_total(cell, epoch);
    int64_t most = LONGEST;
    if (tree->explains && !kpi_cell_gives_only_total(cell)) {
        kpi_cell_follow_slices(tree, cell, (struct kpi_slice){count, total});
        most = kpi_keep_if_slowest(tree, cell, count + 1, duration, call);
    }
    cell->stamp = epoch + tree->slices_seen;
    if (!cell->lacks_bins && count > 0 && !bin_last(tree, cell, count + 1, duration))
        kpi_store(&cell->lacks_bins, true);
    add_parts(cell, call, before_reset);
    if (count > 0)
        kpi_cell_square_last(cell);
    if (duration < cell->min)
        lower_min(cell, count, total, duration);
    if (duration > cell->max) {
        kpi_store(&cell->max, duration);
        kpi_store(&cell->slowest_call, count + 1);
        kpi_store(&cell->slowest_at, call->end);
    }
    kpi_cell_set_last(cell, duration, call->end);
    kpi_store(&cell->sums, set_sums(cell, count + 1, kpi_min(total, LONGEST) + duration));
    if (!cell->lacks_bins && cell->bins && cell->bins->window)
        admit_ordinary_calls(cell, cell->bins->window, most);
}

static inline __attribute__((always_inline)) void add(struct kpi_tree *tree, struct kpi_cell *cell,
                                                      uint32_t epoch, int64_t duration,
                                                      const struct kpi_ending *call,
                                                      int64_t before_reset) {
    kpi_tree_follow_slices(tree, epoch, call->end);
    if (kpi_expects_ordinary(cell, epoch + tree->slices_seen) && kpi_is_ordinary(cell, duration)) {
        kpi_cell_begin_write(cell);
        add_parts(cell, call, before_reset);
        kpi_cell_add_ordinary(cell, kpi_bin_of_last(cell), duration, call->end, NULL);
    } else {
        add_any(tree, cell, epoch, duration, call, before_reset);
    }
}

void kpi_cell_add(struct kpi_tree *tree, struct kpi_cell *cell, uint32_t epoch, int64_t duration,
                  int64_t now) {
    if (cell)
        add(tree, cell, epoch, duration, &(struct kpi_ending){.start = now, .end = now}, 0);
}

void kpi_cell_add_call(struct kpi_tree *tree, struct kpi_cell *cell, struct kpi_ending *call) {
    if (!cell)
        return;
    if (call->end < call->start) {
        kpi_warn_in(tree->recorder->diagnostics, KPI_CLOCK_STEPPED_BACK, 0,
                    "the clock stepped back during \"%.80s\": such calls count as 0 ns",
                    cell->path->identity.name.bytes);
        call->start = call->end;
    }
    /* The epoch is read first: whoever sees a new one sees its reset_at too. */
    uint32_t epoch = kpi_load(&tree->recorder->epoch);
    int64_t since = call->start;
    if (epoch > 1)
        since = kpi_min(call->end, kpi_max(since, kpi_load(&tree->recorder->reset_at)));
    add(tree, cell, epoch, call->end - call->start, call, since - call->start);
    if (kpi_load_relaxed(&tree->recorder->trace_size))
        kpi_tree_trace(
            tree, call->overlaps ? kpi_tree_cell(tree, cell->path, KPI_CELL_SPAN, 0, NULL) : cell,
            since, call->end);
}

/* Returns the sums that end the write. */
static uint64_t add_amount(struct kpi_cell *cell, uint32_t epoch, double amount) {
    kpi_cell_begin_write(cell);
    if (cell->epoch != epoch)
        start_afresh(cell, epoch, 0, INT64_MAX);
    kpi_store_double(&cell->amount, cell->amount + amount);
    return set_sums(cell, kpi_cell_count(cell, epoch) + 1, 0);
}

void kpi_cell_add_amount(struct kpi_tree *tree, struct kpi_cell *cell, double amount) {
    if (!cell)
        return;
    uint64_t sums = add_amount(cell, kpi_load(&tree->recorder->epoch), amount);
    if (amount < 0)
        kpi_store_double(&cell->lowest, amount);
    kpi_store(&cell->sums, sums);
}

void kpi_cell_add_level(struct kpi_tree *tree, struct kpi_cell *cell, double level, int64_t now) {
    if (!cell)
        return;
    uint32_t epoch = kpi_load(&tree->recorder->epoch);
    bool is_first = cell->epoch != epoch;
    double lowest = is_first ? level : kpi_least(cell->lowest, level);
    double highest = is_first ? level : kpi_most(cell->highest, level);
    uint64_t sums = add_amount(cell, epoch, level);
    kpi_store_double(&cell->lowest, lowest);
    kpi_store_double(&cell->highest, highest);
    kpi_store_double(&cell->last_sample, level);
    kpi_store(&cell->last_at, now);
    kpi_store(&cell->sums, sums);
}

/* It never waits for the writer, and repeats only if the writer has gone on meanwhile. */
static uint64_t read_sums(const struct kpi_cell *cell, struct kpi_cell_copy *copy) {
    for (;;) {
        int64_t count_before = kpi_load(&cell->count_before);
        int64_t total_before = kpi_load(&cell->total_before);
        uint64_t sums = kpi_load(&cell->sums);
        if (kpi_load(&cell->count_before) != count_before)
            continue;
        copy->count = kpi_count_in(sums, count_before);
        copy->total = kpi_total_in(sums, copy->count, total_before);
        return sums;
    }
}

/* The loads are acquires, so they happen in the sequence that is written. */
static bool try_read(const struct kpi_cell *cell, struct kpi_cell_copy *copy) {
    copy->epoch = kpi_load(&cell->epoch);
    uint64_t sums = read_sums(cell, copy);
    __atomic_load(&cell->last_sample, &copy->last_sample, __ATOMIC_ACQUIRE);
    __atomic_load(&cell->squares, &copy->squares, __ATOMIC_ACQUIRE);
    copy->last_at = kpi_load(&cell->last_at);
    copy->min = kpi_load(&cell->min);
    copy->max = kpi_load(&cell->max);
    copy->slowest_call = kpi_load(&cell->slowest_call);
    copy->slowest_at = kpi_load(&cell->slowest_at);
    copy->first_at = kpi_load(&cell->first_at);
    copy->absent = kpi_load(&cell->absent);
    copy->has_cut_calls = kpi_load(&cell->has_cut_calls);
    copy->lacks_bins = kpi_load(&cell->lacks_bins);
    copy->bins = copy->count > 1 ? kpi_load(&cell->bins) : NULL;
    return !(sums & KPI_WRITING) && kpi_load(&cell->sums) == sums &&
           kpi_load(&cell->epoch) == copy->epoch;
}

__attribute__((cold)) void kpi_cell_read(const struct kpi_cell *cell, struct kpi_cell_copy *copy) {
    int64_t since_ns = 0;
    for (int tries = 1; !try_read(cell, copy) && kpi_may_try_again(tries, &since_ns); tries++)
        continue;
}
