/* The last lines of a comparison: what it found, and what it could not tell. */
#include <math.h>

#include "cli/diff/comparison.h"
#include "cli/views/shorten.h"

struct summary {
    size_t scopes, changed, functions_changed, common, too_small, varying;
    size_t judged, doubts[DIFF_DOUBTS];  /* of the rows that matter */
    const struct diff_row *cause, *gain; /* the changes that added and saved the most */
};

/* A small scope can fail on its amount while a large one grows by more, within the limit. So a
 * failure is blamed only on rows that count towards one that has failed. */
static bool may_be_cause(const struct diff_comparison *comparison, const struct diff_row *row) {
    if (diff_is_of_times(comparison) || !comparison->is_gate || comparison->regressions == 0)
        return diff_has_changed(row);
    for (const kp_node *node = row->node; node; node = node->parent)
        if (diff_is_regression(&comparison->rows[node->index]) &&
            (comparison->metric->includes_children || node == row->node || !node->parent))
            return true;
    return false;
}

static void add_to_summary(struct summary *summary, const struct diff_comparison *comparison,
                           const struct diff_row *row) {
    *(diff_is_function(row->node) ? &summary->functions_changed : &summary->changed) +=
        diff_has_changed(row);
    summary->scopes += diff_is_scope(comparison, row->node);
    summary->common += diff_is_on_both_sides(row);
    summary->too_small += row->is_over_limit && !row->matters;
    summary->varying += diff_varies(row);
    if (row->matters && diff_is_on_both_sides(row)) {
        summary->judged += !row->doubt;
        summary->doubts[row->doubt]++;
    }
    /* A run that was cut short cannot show whether a new scope adds to the whole. */
    summary->doubts[DIFF_OPEN] += comparison->is_partial && diff_is_per_call(comparison) &&
                                  row->matters && !row->old.is_present;
    double growth = diff_own_growth(row);
    if (growth > (summary->cause ? diff_own_growth(summary->cause) : 0) &&
        may_be_cause(comparison, row))
        summary->cause = row;
    if (growth < (summary->gain ? diff_own_growth(summary->gain) : 0) && diff_has_changed(row))
        summary->gain = row;
}

static struct summary summarise(const struct diff_comparison *comparison) {
    struct summary summary = {0};
    for (size_t i = 1; i < comparison->count; i++)
        if (diff_is_listed(&comparison->rows[i]))
            add_to_summary(&summary, comparison, &comparison->rows[i]);
    /* The whole can be in doubt where no part is: from calls whose number varies, say. */
    const struct diff_row *whole = comparison->rows;
    if (diff_is_of_times(comparison)) {
        if (!summary.doubts[DIFF_FEW_CALLS] && !summary.doubts[DIFF_NOISY] &&
            !comparison->is_partial && summary.common > 0)
            summary.doubts[whole->doubt]++;
    } else {
        summary.doubts[whole->doubt] += summary.doubts[whole->doubt] == 0;
        summary.judged += !whole->doubt;
        summary.varying += diff_varies(whole);
    }
    return summary;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* The rows of amounts are not all scopes. */
static void show_row_count(struct kpi_report *report, const struct diff_comparison *comparison,
                           size_t count) {
    kpi_printf(report, "%zu %s%s", count, diff_is_of_times(comparison) ? "scope" : "row",
               plural(count));
}

static void show_cautions(struct kpi_report *report, const struct diff_comparison *comparison,
                          const struct summary *summary) {
    size_t few = summary->doubts[DIFF_FEW_CALLS], noisy = summary->doubts[DIFF_NOISY];
    bool is_of_times = diff_is_of_times(comparison), is_exact = comparison->metric->is_exact;
    if (summary->common == 0 && is_of_times)
        kpi_puts(report, "The two sides have no scope in common.\n");
    if (comparison->is_partial)
        kpi_printf(report, "A profile is of an unfinished run, so %s.\n",
                   is_of_times ? "the time of calls is judged, and not their number"
                   : !diff_is_per_call(comparison) ? "its levels are those of that moment"
                   : summary->scopes > 0           ? "the amount per call is judged"
                                         : "without scopes its amounts show only how far it got");
    if (is_exact && summary->varying > 0)
        kpi_puts(report, "The runs of one side disagree, so their spread counts as noise.\n");
    if (few > 0) {
        show_row_count(report, comparison, few);
        kpi_puts(report, " had too few calls to show noise; give 3 or more runs a side.\n");
    }
    if (noisy > 0) {
        show_row_count(report, comparison, noisy);
        kpi_printf(report, " had too much noise to rule out %g%%; give more runs a side.\n",
                   comparison->limit * 100);
    }
    if (summary->too_small > 0 && comparison->is_gate) {
        show_row_count(report, comparison, summary->too_small);
        kpi_printf(report, " passed the limit with under 1%% of the program's %s.\n",
                   is_of_times ? "time" : "total");
    }
    if (comparison->old.most_cut > 0 || comparison->new.most_cut > 0)
        kpi_printf(report,
                   "%.1f%% of the old and %.1f%% of the new is on cut stacks, and missing from the "
                   "outer callers.\n",
                   100 * comparison->old.most_cut, 100 * comparison->new.most_cut);
    if (comparison->old.has_merged || comparison->new.has_merged)
        kpi_puts(report, "A merged profile counts as one run, the average of its parts.\n");
    if (comparison->old.runs + comparison->new.runs == 2 && !is_exact)
        kpi_puts(report, "With one run a side, drift is taken to be 5%; --vs takes several runs, "
                         "and measures it.\n");
}

/* Returns the function that has the most of a scope's own change, or else the row itself. */
static const struct diff_row *narrow_down(const struct diff_comparison *comparison,
                                          const struct diff_row *row) {
    const struct diff_row *found = row;
    double most = 0;
    for (size_t i = 1; i < comparison->count; i++) {
        const struct diff_row *part = &comparison->rows[i];
        if (part->node->parent != row->node || !diff_is_function(part->node))
            continue;
        double share = diff_own_growth(part) / diff_own_growth(row);
        if (share > most && diff_has_changed(part)) {
            most = share;
            found = part;
        }
    }
    return found;
}

/* A helper such as xmalloc grows because of one of its callers. Returns the function that has no
 * change of its own but passes on about as much, or NULL. */
static const struct diff_row *likely_caller(const struct diff_comparison *comparison,
                                            const struct diff_row *callee) {
    const struct diff_row *found = NULL;
    double growth = diff_own_growth(callee);
    for (size_t i = 1; i < comparison->count && diff_is_function(callee->node); i++) {
        const struct diff_row *row = &comparison->rows[i];
        if (row->node->parent != callee->node->parent || !diff_is_function(row->node) ||
            !diff_has_changed(row) || diff_own_growth(row) / growth > 0.1 ||
            fabs(diff_total_growth(row) / growth - 1) > 0.2 || row->old.total >= callee->old.total)
            continue;
        if (!found || row->old.total < found->old.total ||
            (row->old.total == found->old.total && row->stack_depth > found->stack_depth))
            found = row;
    }
    return found;
}

static void show_largest(struct kpi_report *report, const struct diff_comparison *comparison,
                         const struct summary *summary, bool fails, diff_end_piece_fn *end_piece) {
    const struct diff_row *largest = summary->cause;
    if (!fails && summary->gain &&
        (!largest || -diff_own_growth(summary->gain) > diff_own_growth(largest)))
        largest = summary->gain;
    if (!largest)
        return;
    kpi_printf(report, "; the most %swas %s in ", diff_is_of_times(comparison) ? "time " : "",
               largest == summary->gain ? "saved" : "added");
    largest = narrow_down(comparison, largest);
    end_piece(report, NULL);
    diff_show_path(report, comparison, largest->node, true);
    end_piece(report, largest->node);
    const struct diff_row *caller = likely_caller(comparison, largest);
    if (caller) {
        kpi_puts(report, ", and about as much under ");
        end_piece(report, NULL);
        cli_show_shortened(report, comparison->rivals, kp_node_name(caller->node), CLI_WIDEST_NAME);
        end_piece(report, caller->node);
    }
}

static void show_changed(struct kpi_report *report, const struct summary *summary) {
    size_t scopes = summary->changed, functions = summary->functions_changed;
    if (scopes > 0)
        kpi_printf(report, "%zu scope%s%s", scopes, plural(scopes), functions > 0 ? " and " : "");
    if (functions > 0)
        kpi_printf(report, "%zu function%s", functions, plural(functions));
    kpi_puts(report, scopes + functions > 0 ? " changed" : "the whole program changed");
}

static size_t rows_in_doubt(const struct summary *summary) {
    const size_t *doubts = summary->doubts;
    return doubts[DIFF_FEW_CALLS] + doubts[DIFF_NOISY] + doubts[DIFF_OPEN];
}

static bool rules_out_rise(const struct summary *summary) {
    return summary->judged > 0 && rows_in_doubt(summary) == 0;
}

bool diff_is_all_clear(const struct diff_comparison *comparison) {
    struct summary summary = summarise(comparison);
    return comparison->regressions == 0 && rules_out_rise(&summary);
}

static void show_outcome(struct kpi_report *report, const struct diff_comparison *comparison,
                         const struct summary *summary, diff_end_piece_fn *end_piece) {
    double percent = comparison->limit * 100;
    bool is_of_times = diff_is_of_times(comparison);
    if (diff_fails(comparison)) {
        kpi_printf(report,
                   is_of_times ? "regression: over %g%% slower" : "regression: a rise of over %g%%",
                   percent);
        show_largest(report, comparison, summary, true, end_piece);
        return;
    }
    bool is_sure = rules_out_rise(summary);
    if (comparison->is_gate && is_sure) {
        kpi_printf(report, "no %s over %g%% found", is_of_times ? "slowdown" : "rise", percent);
    } else if (comparison->is_gate) {
        kpi_printf(report,
                   is_of_times ? "cannot tell whether it is over %g%% slower"
                               : "cannot tell whether it rose by over %g%%",
                   percent);
    } else if (summary->changed + summary->functions_changed > 0 ||
               (!is_of_times && comparison->rows->change)) {
        show_changed(report, summary);
        show_largest(report, comparison, summary, false, end_piece);
    } else {
        kpi_puts(report, is_sure ? "no change found" : "cannot tell whether anything changed");
    }
    size_t in_doubt = rows_in_doubt(summary);
    if (is_sure)
        return;
    kpi_puts(report, "; too little data to judge ");
    if (in_doubt > 0)
        show_row_count(report, comparison, in_doubt);
    else
        kpi_puts(report, "any scope");
}

void diff_show_cautions(struct kpi_report *report, const struct diff_comparison *comparison) {
    struct summary summary = summarise(comparison);
    show_cautions(report, comparison, &summary);
}

void diff_show_outcome_in_pieces(struct kpi_report *report,
                                 const struct diff_comparison *comparison,
                                 diff_end_piece_fn *end_piece) {
    struct summary summary = summarise(comparison);
    show_outcome(report, comparison, &summary, end_piece);
    end_piece(report, NULL);
}

static void go_on(struct kpi_report *report, const kp_node *named) {
    (void)report, (void)named;
}

void diff_show_outcome(struct kpi_report *report, const struct diff_comparison *comparison) {
    kpi_use_ink(report, KPI_BOLD);
    diff_show_outcome_in_pieces(report, comparison, go_on);
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
}
