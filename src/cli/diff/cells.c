/* The figures of a row of a comparison, as text. */
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "cli/diff/comparison.h"

static const kpi_cell headings[DIFF_COLUMNS] = {"self",  "old",      "new",     "change",
                                                "calls", "per call", "interval"};

static void format_ratio(char figure[KPI_FIGURE_SIZE], double ratio) {
    double percent = fmax(ratio - 1, -1e17) * 100;
    if (ratio >= 10)
        kpi_format(figure, KPI_FIGURE_SIZE, ratio < 999.5 ? "%.3gx" : "%.0fx", fmin(ratio, 1e19));
    else if (fabs(percent) < 0.05)
        kpi_format(figure, KPI_FIGURE_SIZE, "0%%");
    else
        kpi_format(figure, KPI_FIGURE_SIZE, "%+.*f%%", fabs(percent) < 9.95, percent);
}

/* An exact change gets the decimals that it takes to tell it from 0 and from the limit. */
void diff_format_change(char *cell, const struct diff_comparison *comparison, double old,
                        double new) {
    enum { MOST_DECIMALS = 15 };
    double change = diff_differ(old, new) ? (new - old) / fabs(old) : 0;
    format_ratio(cell, 1 + change);
    if (!comparison->metric->is_exact || change == 0 || fabs(change) >= 9)
        return;
    double gap = fabs(change), from_limit = fabs(change - comparison->limit);
    if (comparison->is_gate && from_limit > DIFF_ROUNDING * comparison->limit)
        gap = fmin(gap, from_limit);
    int decimals = fabs(change) < 0.0995;
    while (decimals < MOST_DECIMALS && gap * 100 * pow(10, decimals) < 0.95)
        decimals++;
    kpi_format(cell, KPI_FIGURE_SIZE, "%+.*f%%", decimals, change * 100);
}

/* An exact amount has all its whole digits, and decimals up to `digits` in all. */
static void format_amount(char *cell, const struct kpi_metric *metric, double amount, int digits,
                          bool is_estimate) {
    if (!metric->is_exact) {
        kpi_format_in_unit(cell, metric->unit, amount, is_estimate);
        return;
    }
    /* The unit is what follows the digit in the usual form of 1. */
    char one[KPI_FIGURE_SIZE];
    kpi_format_in_unit(one, metric->unit, 1, false);
    if (fabs(amount) >= pow(10, digits - 1) && fabs(amount) < 1e18)
        kpi_format(cell, KPI_FIGURE_SIZE, "%.0f%s", amount, one + 1);
    else
        kpi_format(cell, KPI_FIGURE_SIZE, "%.*g%s", digits, amount, one + 1);
}

static void format_growth(char *cell, const struct kpi_metric *metric, double growth, int digits) {
    bool is_zero = metric->unit == KPI_IN_NS ? kpi_round(fabs(growth)) == 0 : growth == 0;
    *cell = growth < 0 ? '-' : '+';
    format_amount(cell + !is_zero, metric, fabs(growth), digits, false);
}

static void format_calls(kpi_cell cell, const struct diff_row *row) {
    char old[KPI_FIGURE_SIZE], new[KPI_FIGURE_SIZE];
    kpi_format(old, sizeof old, row->old.calls < 100 ? "%.3g" : "%.0f", row->old.calls);
    kpi_format(new, sizeof new, row->new.calls < 100 ? "%.3g" : "%.0f", row->new.calls);
    if (diff_is_on_both_sides(row) && strcmp(old, new) != 0)
        kpi_format(cell, sizeof(kpi_cell), "%s -> %s", old, new);
    else
        kpi_format(cell, sizeof(kpi_cell), "%s", row->old.is_present ? old : new);
}

static void format_interval(kpi_cell cell, struct diff_ratio ratio) {
    char low[KPI_FIGURE_SIZE], high[KPI_FIGURE_SIZE];
    format_ratio(low, ratio.low);
    format_ratio(high, ratio.high);
    if (isinf(ratio.high) && ratio.low <= 0)
        kpi_format(cell, sizeof(kpi_cell), "any");
    else if (isinf(ratio.high))
        kpi_format(cell, sizeof(kpi_cell), "%s or more", low);
    else
        kpi_format(cell, sizeof(kpi_cell), "%s to %s", low, high);
}

/* The figure of an average run, or KPI_UNKNOWN. */
static double figure_of(const struct diff_comparison *comparison, const struct diff_figures *side) {
    if (!side->is_present)
        return KPI_UNKNOWN;
    if (diff_is_of_times(comparison))
        return side->total;
    return side->mean.runs > 0 ? side->mean.mean : KPI_UNKNOWN;
}

void diff_format_cells(kpi_cell *cells, const struct diff_comparison *comparison,
                       const struct diff_row *row) {
    if (!row) {
        memcpy(cells, headings, sizeof headings);
        return;
    }
    /* A mean of runs that disagree, and a difference, have fewer digits that mean anything. */
    enum { EXACT_DIGITS = 10, GROWTH_DIGITS = 6, VARYING_DIGITS = 4 };
    const struct kpi_metric *metric = comparison->metric;
    double old = figure_of(comparison, &row->old), new = figure_of(comparison, &row->new);
    int digits = diff_varies(row) ? VARYING_DIGITS : EXACT_DIGITS;
    const kp_node *scope = diff_is_function(row->node) ? row->node->parent : row->node;
    bool has_calls = diff_is_per_call(comparison) && diff_is_scope(comparison, scope) &&
                     row->old.calls + row->new.calls > 0;
    bool is_unmeasured = row->old.unknown_runs == (double)comparison->old.runs ||
                         row->new.unknown_runs == (double)comparison->new.runs;
    if (row->node->parent && !is_unmeasured)
        format_growth(cells[DIFF_SELF], metric, diff_self_growth(row),
                      diff_varies(row) ? VARYING_DIGITS : GROWTH_DIGITS);
    if (has_calls)
        format_calls(cells[DIFF_CALLS], row);
    if (kpi_is_known(old))
        format_amount(cells[DIFF_OLD], metric, old, digits, row->old.marks & DIFF_ESTIMATE);
    if (kpi_is_known(new))
        format_amount(cells[DIFF_NEW], metric, new, digits, row->new.marks &DIFF_ESTIMATE);
    if (kpi_is_known(old + new) && old != 0)
        diff_format_change(cells[DIFF_CHANGE], comparison, old, new);
    if (row->ratio.value > 0 && has_calls)
        diff_format_change(cells[DIFF_PER_CALL], comparison, 1, row->ratio.value);
    if (row->ratio.high > 0)
        format_interval(cells[DIFF_INTERVAL], row->ratio);
}

double diff_sort_key(const struct diff_comparison *comparison, const struct diff_row *row,
                     enum diff_column column) {
    double old = figure_of(comparison, &row->old), new = figure_of(comparison, &row->new);
    const double keys[DIFF_COLUMNS] = {[DIFF_SELF] = diff_self_growth(row),
                                       [DIFF_OLD] = old,
                                       [DIFF_NEW] = new,
                                       [DIFF_CHANGE] = old != 0 ? (new - old) / fabs(old) : 0,
                                       [DIFF_CALLS] = fmax(row->old.calls, row->new.calls),
                                       [DIFF_PER_CALL] = row->ratio.value,
                                       [DIFF_INTERVAL] = row->ratio.low};
    return keys[column];
}
