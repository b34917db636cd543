/* Decides which amounts have changed. docs/reference/command.md gives the rules. */
#include <math.h>

#include "cli/diff/runs.h"

static const double guess_error = 0.25; /* the deviation that is assumed of a guessed amount */

/* A run without the row's scope or function had nothing in it. */
static void add_missing_runs(struct diff_figures *side, size_t runs) {
    while (side->mean.runs < (double)runs - side->unknown_runs)
        diff_series_add(&side->mean, (struct diff_reading){0});
}

static double size_of(const struct diff_figures *side) {
    return fmax(fabs(side->mean.least), fabs(side->mean.most));
}

/* Completes the rows and leaves out those with nothing to show. Returns the size of the old
 * program, in which amounts of opposite sign do not cancel. */
static double settle_rows(struct diff_comparison *comparison) {
    double old_size = 0;
    bool lists_scope = false;
    for (size_t i = 0; i < comparison->count; i++) {
        struct diff_row *row = &comparison->rows[i];
        add_missing_runs(&row->old, comparison->old.runs);
        add_missing_runs(&row->new, comparison->new.runs);
        old_size += diff_is_function(row->node) ? 0 : fabs(row->old.self);
        if (i > 0 && size_of(&row->old) + size_of(&row->new) == 0)
            row->old.is_present = row->new.is_present = false;
        else if (diff_is_function(row->node) && diff_has_few_samples(comparison, row))
            row->old.is_present = row->new.is_present = true; /* A side may lack it by chance. */
        lists_scope |= diff_is_scope(comparison, row->node) && diff_is_listed(row);
    }
    /* Without scopes, what is outside them would repeat the whole program. */
    struct diff_row *outside = &comparison->rows[comparison->outside->index];
    if (!lists_scope)
        outside->old.is_present = outside->new.is_present = false;
    return old_size;
}

/* A scope is a place that the user chose to watch, so an exact count in it is never too small. */
static bool matters(const struct diff_comparison *comparison, const struct diff_row *row,
                    double old_size) {
    double old = row->old.mean.mean, growth = row->new.mean.mean - old;
    return !row->node->parent || fmax(fabs(old), growth) >= DIFF_LEAST_SHARE * old_size ||
           (comparison->metric->is_exact && diff_is_scope(comparison, row->node) &&
            !diff_varies(row));
}

/* The error of a guess is a bias, which more runs do not lessen. */
static struct diff_noise noise_of(const struct diff_comparison *comparison,
                                  const struct diff_row *row) {
    bool is_exact = comparison->metric->is_exact;
    if (is_exact && !diff_varies(row))
        return (struct diff_noise){0};
    struct diff_noise noise = diff_noise_of_amounts(&row->old.mean, &row->new.mean, !is_exact);
    noise.old.assumed += pow(guess_error * row->old.estimated, 2);
    noise.new.assumed += pow(guess_error * row->new.estimated, 2);
    return noise;
}

/* A few runs that vary give a wide interval, which must not hide that every one has doubled.
 * Samples and guesses can double by chance. */
static bool has_doubled_in_every_pair(const struct diff_row *row) {
    const struct diff_figures *old = &row->old, *new = &row->new;
    return old->samples + new->samples == 0 && !((old->marks | new->marks) & DIFF_ESTIMATE) &&
           old->mean.least > 0 && new->mean.least > 2 * old->mean.most;
}

static bool exceeds(const struct diff_comparison *comparison, double old, double growth) {
    return growth > comparison->limit * fabs(old) * (1 + DIFF_ROUNDING);
}

/* An amount moves when a scope is removed or a function is inlined. So a row that is only a part of
 * a scope's total must raise that total too. Returns the row with that total, or NULL. */
static const struct diff_row *total_around(const struct diff_comparison *comparison,
                                           const struct diff_row *row) {
    const struct kpi_metric *metric = comparison->metric;
    if (!metric->is_exact || !row->node->parent || diff_is_per_call(comparison))
        return NULL;
    if (diff_is_scope(comparison, row->node))
        return metric->counter ? row : NULL;
    const kp_node *parent = row->node->parent;
    return &comparison->rows[parent == comparison->outside ? 0 : parent->index];
}

static void judge(const struct diff_comparison *comparison, struct diff_row *row,
                  struct diff_strictness strictness) {
    bool is_per_call = diff_is_per_call(comparison);
    /* The new amount is scaled to the old number of calls. */
    double scale = is_per_call && row->old.calls > 0 && row->new.calls > 0
                       ? row->old.calls / row->new.calls
                       : 1;
    double old = row->old.mean.mean, new = row->new.mean.mean *scale;
    double growth = diff_differ(old, new) ? new - old : 0;
    struct diff_noise noise = {0};
    diff_noise_add(&noise, noise_of(comparison, row), 1, scale);
    double margin = diff_margin(noise, strictness, 1);

    if (fabs(growth) > margin)
        row->change = growth > 0 ? DIFF_MORE : DIFF_LESS;
    if (old > 0 && new > 0 && margin > 0)
        row->ratio = diff_ratio_of(old, new, noise, strictness);
    if (!row->change && !is_per_call && has_doubled_in_every_pair(row)) {
        row->change = DIFF_MORE;
        row->ratio.high = 0;
    }
    row->ratio.value = old > 0 && new > 0 ? new / old : 0;

    bool is_over = row->change == DIFF_MORE && exceeds(comparison, old, growth);
    const struct diff_row *around = total_around(comparison, row);
    row->is_offset = is_over && around &&
                     !(diff_differ(around->old.total, around->new.total) &&
                       exceeds(comparison, old, around->new.total - around->old.total));
    row->is_over_limit = is_over && !row->is_offset;

    double highest = growth + diff_margin(noise, diff_to_clear, 1 + comparison->limit);
    /* Without a gate, a fall past the limit is as much a question as a rise. */
    bool may_be_fall = !comparison->is_gate && !row->change && exceeds(comparison, new, -growth);
    if (!is_over && (exceeds(comparison, old, highest) || may_be_fall))
        row->doubt = DIFF_NOISY;
    /* A call that is still open can have too much already, but never little enough. */
    if (is_per_call && (row->old.is_open || (row->new.is_open && !row->is_over_limit))) {
        row->doubt = DIFF_OPEN;
        row->change = DIFF_SAME;
        row->is_over_limit = false;
        row->ratio = (struct diff_ratio){0};
    }
}

void diff_judge_amounts(struct diff_comparison *comparison) {
    double old_size = settle_rows(comparison);
    size_t listed = 0, noisy = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        struct diff_row *row = &comparison->rows[i];
        row->matters = matters(comparison, row, old_size);
        listed += diff_is_listed(row);
        noisy += i > 0 && row->matters && diff_is_on_both_sides(row) &&
                 (!comparison->metric->is_exact || diff_varies(row));
    }
    /* A crowd of tiny or steady rows must not blunt the tests of those that noise could fail. */
    struct diff_strictness few = diff_shared_among(noisy, DIFF_USUAL_RISK),
                           all = diff_shared_among(listed, DIFF_USUAL_RISK);
    for (size_t i = 0; i < comparison->count; i++) {
        struct diff_row *row = &comparison->rows[i];
        if (!diff_is_on_both_sides(row))
            continue;
        if (row->old.mean.runs == 0 || row->new.mean.runs == 0 ||
            diff_has_few_samples(comparison, row))
            row->doubt = DIFF_NOISY;
        else
            judge(comparison, row, row->matters ? few : all);
    }
}
