/* The table of a comparison. */
#include <math.h>

#include "base/arithmetic.h"
#include "base/sort.h"
#include "cli/diff/comparison.h"
#include "cli/views/shorten.h"
#include "profile/distrust.h"

enum { MOST_ROWS = 30, WIDEST_PATH = 60 };

const struct diff_footnote diff_footnotes[DIFF_FOOTNOTES] = {
    {KPI_TOO_SHORT, "*", "too short to trust: a change within the cost of a scope does not count"},
    {KPI_INFLATED, "**", "inflated: timing the scopes inside takes over 10% of this time"},
    {KPI_DEVICE_TOO_SHORT, "~", "too short to trust: a change under 0.5 us does not count"},
    {KPI_DEVICE_ESTIMATED, "?", "device time estimated from a sample of the calls"},
    {DIFF_UNTIMED, "!", "the device did not time every call; the rest are taken to be alike"},
};

static void show_last_names(struct kpi_report *report, struct cli_rivals *rivals,
                            const kp_node *node, int count) {
    if (count > 1)
        show_last_names(report, rivals, node->parent, count - 1);
    kpi_puts(report, ".");
    cli_show_shortened(report, rivals, kp_node_name(node), CLI_WIDEST_NAME);
}

static void show_scope(struct kpi_report *report, struct cli_rivals *rivals, const kp_node *node,
                       bool whole) {
    enum { WIDEST_END = 32, MARKER = 10 };
    const kp_node *top = node;
    size_t length = node->identity.name.length;
    int kept = 1;
    for (; top->depth > 0; top = top->parent) {
        length += 1 + top->parent->identity.name.length;
        kept += length <= WIDEST_END;
    }
    if (whole || length <= WIDEST_PATH - MARKER || kept >= node->depth - 1) {
        kpi_show_path(report, node);
        return;
    }
    kpi_show_path(report, top);
    kpi_printf(report, ".(%d more)", node->depth - kept);
    show_last_names(report, rivals, node, kept);
}

/* This is false for the functions of a program without scopes, which go by their names alone. */
static bool is_under_listed_row(const struct diff_comparison *comparison, const kp_node *node) {
    return diff_is_listed(&comparison->rows[node->parent->index]);
}

void diff_show_path(struct kpi_report *report, const struct diff_comparison *comparison,
                    const kp_node *node, bool whole) {
    if (!node->parent) {
        kpi_puts(report, diff_name_of_whole(comparison));
    } else if (diff_is_function(node)) {
        if (is_under_listed_row(comparison, node)) {
            show_scope(report, comparison->rivals, node->parent, whole);
            kpi_puts(report, " > ");
        }
        cli_show_shortened(report, comparison->rivals, kp_node_name(node), CLI_WIDEST_NAME);
    } else {
        show_scope(report, comparison->rivals, node, whole);
    }
}

struct table {
    const struct diff_comparison *comparison;
    bool has_whole_paths;
};

static void show_judgement(struct kpi_report *report, const void *table, const void *listed) {
    const struct diff_comparison *comparison = ((const struct table *)table)->comparison;
    const struct diff_row *row = listed;
    kpi_cell words;
    diff_format_judgement(words, comparison, row);
    bool is_news = diff_has_changed(row);
    kpi_use_ink(report, diff_is_regression(row) ? KPI_YELLOW : is_news ? KPI_PLAIN : KPI_FAINT);
    kpi_puts(report, words);
    kpi_use_ink(report, KPI_PLAIN);
}

static void show_label(struct kpi_report *report, const void *context, const void *listed,
                       size_t end) {
    const struct table *table = context;
    const struct diff_row *row = listed;
    (void)end;
    diff_show_path(report, table->comparison, row->node, table->has_whole_paths);
    for (size_t i = 0; i < DIFF_FOOTNOTES; i++)
        if ((row->old.marks | row->new.marks) & diff_footnotes[i].bit)
            kpi_printf(report, " %s", diff_footnotes[i].mark);
}

static void format_cells(struct kpi_report *report, const void *table, const void *row,
                         kpi_cell *cells) {
    (void)report;
    diff_format_cells(cells, ((const struct table *)table)->comparison, row);
}

static void show_footnotes(struct kpi_report *report, const struct diff_comparison *comparison,
                           void **rows, size_t count) {
    unsigned marks = 0;
    bool has_function = false;
    for (size_t i = 0; i < count; i++) {
        const struct diff_row *row = rows[i];
        marks |= row->old.marks | row->new.marks;
        has_function |= diff_is_function(row->node) && is_under_listed_row(comparison, row->node);
    }
    kpi_printf(report, "\nself: the change outside its children; old, new: its %s in a run\n",
               comparison->metric->includes_children ? "total" : "own amount");
    if (has_function)
        kpi_puts(report, "scope > f: the part of the scope that fell in the function f\n");
    for (size_t i = 0; i < DIFF_FOOTNOTES; i++)
        if (marks & diff_footnotes[i].bit)
            kpi_printf(report, "%s %s\n", diff_footnotes[i].mark, diff_footnotes[i].text);
}

/* Going by `self` puts the row that changed above the ancestors that only contain it. */
static bool has_larger_effect(const void *a, const void *b, const void *context) {
    const struct diff_row *first = a, *second = b;
    double gap = fabs(diff_own_growth(first)) - fabs(diff_own_growth(second));
    if (gap == 0 && ((const struct diff_comparison *)context)->metric->is_on_stacks)
        return diff_is_nearer_to_cause(first, second);
    return gap != 0 ? gap > 0 : first->new.total > second->new.total;
}

static bool stands_out(const struct diff_row *row) {
    return diff_has_changed(row) || row->is_over_limit;
}

bool diff_is_more_telling(const void *a, const void *b, const void *comparison) {
    return stands_out(a) != stands_out(b) ? stands_out(a) : has_larger_effect(a, b, comparison);
}

static int importance(const struct diff_row *row) {
    if (stands_out(row))
        return !row->matters ? 2 : row->is_over_limit ? 5 : 4;
    return !row->matters ? 0 : row->doubt ? 3 : 1;
}

static bool is_more_important(const void *a, const void *b, const void *context) {
    return importance(a) != importance(b) ? importance(a) > importance(b)
                                          : has_larger_effect(a, b, context);
}

size_t diff_list_rows(const struct diff_comparison *comparison, void **rows) {
    size_t count = 0, top_level = 0;
    for (size_t i = 1; i < comparison->count; i++) {
        struct diff_row *row = &comparison->rows[i];
        if (diff_is_listed(row)) {
            rows[count++] = row;
            top_level += row->node->depth == 0;
        }
    }
    if (!diff_is_of_times(comparison) || top_level > 1 ||
        (comparison->rows->is_over_limit && comparison->regressions == 1))
        rows[count++] = comparison->rows;
    return count;
}

/* Moves the rows with too few samples to judge behind the rest, and returns how many remain. */
static size_t put_unjudged_last(const struct diff_comparison *comparison, void **rows,
                                size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct diff_row *row = rows[i];
        if (row->node->parent && diff_has_few_samples(comparison, row) && !stands_out(row))
            continue;
        rows[i] = rows[kept];
        rows[kept++] = row;
    }
    return kept;
}

void diff_show_rows(struct kpi_report *report, const struct diff_comparison *comparison, bool all) {
    void **rows = kpi_allocate(report->scratch, comparison->count * sizeof *rows);
    if (!rows)
        return;
    size_t count = diff_list_rows(comparison, rows), changed = 0;
    size_t shown = all || count < MOST_ROWS ? count : MOST_ROWS;
    /* Among many sampled functions, chance makes larger differences than most real changes. */
    bool is_crowd = shown < count && comparison->metric->sample_count;
    if (shown < count)
        kpi_sort(report->scratch, rows, count, is_more_important, comparison);
    size_t judged = is_crowd ? put_unjudged_last(comparison, rows, count) : count;
    shown = judged < shown ? judged : shown;
    kpi_sort(report->scratch, rows, shown, is_crowd ? diff_is_more_telling : has_larger_effect,
             comparison);
    kpi_show_grid(report, &(struct kpi_grid){.heading = "scope",
                                             .rows = rows,
                                             .count = shown,
                                             .columns = DIFF_COLUMNS,
                                             .context = &(struct table){comparison, all},
                                             .label = show_label,
                                             .format = format_cells,
                                             .remark = show_judgement,
                                             .widest_label = WIDEST_PATH});
    for (size_t i = shown; i < count; i++)
        changed += diff_has_changed(rows[i]);
    if (shown < count)
        kpi_printf(report, "and %zu more, of which %zu changed; --all lists them\n", count - shown,
                   changed);
    show_footnotes(report, comparison, rows, shown);
}
