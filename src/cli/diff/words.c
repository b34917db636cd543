/* What a comparison makes of a row, in words. */
#include <math.h>

#include "cli/diff/comparison.h"

/* Whether most of the change in the time of a scope's calls is in its children. */
static bool has_changed_inside(const struct diff_row *scope) {
    /* What self time would have grown by from the number of calls alone is not its doing. */
    double scale = scope->old.calls > 0 ? scope->new.calls / scope->old.calls : 1;
    double own = diff_own_growth(scope) - scope->old.self * (scale - 1);
    double whole = scope->new.total - scope->old.total *scale;
    return own * (int)scope->change < whole * (int)scope->change / 4 && own != whole;
}

static const char *word_for_change(const struct diff_comparison *comparison,
                                   const struct diff_row *row) {
    bool is_more = row->change == DIFF_MORE;
    if (diff_is_of_times(comparison) && has_changed_inside(row))
        return is_more ? "slower inside" : "faster inside";
    if (diff_is_of_times(comparison))
        return is_more ? "slower" : "faster";
    if (diff_is_per_call(comparison))
        return is_more ? "more per call" : "less per call";
    return !is_more ? "less" : row->old.mean.mean == 0 ? "up from 0" : "more";
}

static const char *word_for_no_change(const struct diff_comparison *comparison,
                                      const struct diff_row *row) {
    if (diff_is_of_times(comparison))
        return fabs(row->new.total - row->old.total) < 0.5 ? "no change" : "within noise";
    if (!diff_differ(row->old.mean.mean, row->new.mean.mean))
        return "no change";
    return comparison->metric->is_exact && !diff_varies(row) ? "same per call" : "within noise";
}

void diff_format_judgement(kpi_cell cell, const struct diff_comparison *comparison,
                           const struct diff_row *row) {
    const char *words[4] = {"", "", ""};
    size_t count = 0;
    if (!diff_is_on_both_sides(row))
        words[count++] = row->new.is_present ? "new" : "vanished";
    if (row->change)
        words[count++] = word_for_change(comparison, row);
    if (row->calls)
        words[count++] = row->calls == DIFF_MORE ? "more calls" : "fewer calls";
    if (row->doubt == DIFF_OPEN)
        words[count++] = "still open";
    else if (row->doubt)
        words[count++] = "too little data";
    else if (row->is_offset && comparison->is_gate)
        words[count++] = "offset elsewhere";
    else if (row->is_over_limit && comparison->is_gate)
        words[count++] = row->matters ? "FAILS" : "too small to fail";
    if (count == 0)
        words[count++] = word_for_no_change(comparison, row);
    kpi_format(cell, sizeof(kpi_cell), "%s%s%s%s%s", words[0], count > 1 ? ", " : "", words[1],
               count > 2 ? ", " : "", words[2]);
}
