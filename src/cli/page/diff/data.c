/* The data of a comparison's page. Its words and figures are those of the text, by the same code.
 * A path is given by its index. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "cli/diff/boxes.h"
#include "cli/diff/result.h"
#include "cli/page/page.h"
#include "cli/views/shorten.h"

/* The text lasts as long as the report. */
static const char *keep(struct kpi_report *report, const char *text) {
    return *text ? kpi_copy_text(report->scratch, text, strlen(text)) : "";
}

static int write_to_stream(void *stream, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, stream) == length ? 0 : -ENOMEM;
}

typedef void show_part_fn(struct kpi_report *, const struct diff_result *);

/* Returns what `show` writes, for the caller to free, or NULL if memory ran out. */
static char *text_of_part(struct kpi_report *report, show_part_fn *show) {
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    struct kpi_report lines = {.style = {.utf8 = true},
                               .scratch = report->scratch,
                               .sink = write_to_stream,
                               .sink_context = stream};
    show(&lines, report->style.arrangement);
    kpi_flush_report(&lines);
    if (fclose(stream) == 0 && lines.error >= 0)
        return text;
    free(text);
    return NULL;
}

/* A table with a row for each line that `show` writes. */
static void put_lines(struct kpi_report *report, const char *name, show_part_fn *show) {
    char *text = text_of_part(report, show), *rest;
    struct page_table table = {.failed = !text};
    for (char *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        page_set_text(&table, "text", line);
    page_put_table(report, &table, "%s", name);
    free(text);
}

static void show_findings(struct kpi_report *report, const struct diff_result *result) {
    if (diff_is_of_wall_time(&result->comparison))
        diff_show_findings(report, &result->findings);
}

static void show_cautions(struct kpi_report *report, const struct diff_result *result) {
    diff_show_relation(report, result);
    diff_show_cautions(report, &result->comparison);
}

static void show_outcome(struct kpi_report *report, const struct diff_result *result) {
    diff_show_outcome(report, &result->comparison);
}

/* Moves along a text while that has the bytes, and else leaves NULL. */
static int follow_text(void *context, const char *bytes, size_t length) {
    const char **rest = context;
    *rest = *rest && !strncmp(*rest, bytes, length) ? *rest + length : NULL;
    return 0;
}

struct mention {
    const kp_node *node; /* or NULL */
    const char *end;
};

/* Finds the row whose name is the longest start of the text. With a `callee`, that is the
 * bare name of a function in the same scope. */
static struct mention find_mention(struct kpi_report *report,
                                   const struct diff_comparison *comparison, const char *text,
                                   const kp_node *callee) {
    struct mention found = {.end = text};
    const char *rest;
    struct kpi_report name = {.style = {.utf8 = true},
                              .scratch = report->scratch,
                              .sink = follow_text,
                              .sink_context = &rest};
    for (size_t i = 1; i < comparison->count; i++) {
        const struct diff_row *row = &comparison->rows[i];
        const kp_node *node = row->node;
        if (!diff_is_listed(row) || !(diff_has_changed(row) || diff_own_growth(row) > 0) ||
            (callee && (node->parent != callee->parent || !diff_is_function(node))))
            continue;
        rest = text;
        if (callee)
            cli_show_shortened(&name, comparison->rivals, kp_node_name(node), CLI_WIDEST_NAME);
        else
            diff_show_path(&name, comparison, node, true);
        kpi_flush_report(&name);
        if (rest && rest > found.end && strchr(",;\n", *rest))
            found = (struct mention){node, rest};
    }
    return found;
}

static void set_piece(struct kpi_report *report, struct page_table *table, const char *start,
                      struct mention piece, bool has_scopes) {
    size_t length = (size_t)(piece.end - start);
    page_set_text(table, "text", length ? kpi_copy_text(report->scratch, start, length) : "");
    page_set_figure(table, "path", piece.node ? (double)piece.node->index : -1);
    page_set(table, "hasScopes", has_scopes);
}

/* The sentence in pieces, so that the page can shorten the names in it. They follow these words. */
static void put_outcome(struct kpi_report *report, const struct diff_comparison *comparison) {
    static const char *const leads[] = {" in ", " under "};
    char *text = text_of_part(report, show_outcome);
    struct page_table table = {.failed = !text};
    struct mention last = {.end = text ? text : ""};
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++) {
        const char *lead = strstr(last.end, leads[i]);
        if (!lead)
            break;
        const char *start = lead + strlen(leads[i]);
        struct mention found = find_mention(report, comparison, start, last.node);
        if (!found.node)
            break;
        set_piece(report, &table, last.end, (struct mention){.end = start}, false);
        set_piece(report, &table, start, found, !last.node);
        last = found;
    }
    const char *end = last.end + strcspn(last.end, "\n");
    set_piece(report, &table, last.end, (struct mention){.end = end}, false);
    page_put_table(report, &table, "outcome");
    free(text);
}

static void format_width(char *figure, const struct diff_comparison *comparison,
                         const struct diff_box *box, bool is_new) {
    kpi_format_in_unit(figure, comparison->metric->unit, diff_box_width(comparison, box, is_new),
                       false);
}

static void put_comparison(struct kpi_report *report, const struct diff_comparison *comparison) {
    kpi_cell old = "", new = "";
    if (comparison->boxes->each.count > 0) {
        format_width(old, comparison, comparison->boxes->each.items[0], false);
        format_width(new, comparison, comparison->boxes->each.items[0], true);
    }
    struct page_table table = {0};
    page_set_text(&table, "heading", comparison->metric->heading);
    page_set_text(&table, "oldWhole", old);
    page_set_text(&table, "newWhole", new);
    page_set(&table, "fails", diff_fails(comparison));
    page_set(&table, "isOfTimes", diff_is_of_times(comparison));
    page_set(&table, "isPerCall", comparison->is_partial && diff_is_per_call(comparison));
    page_set(&table, "includesChildren", comparison->metric->includes_children);
    page_set(&table, "isFlat", comparison->paths->flat);
    page_put_table(report, &table, "comparison");
    for (size_t i = 0; i < DIFF_FOOTNOTES; i++) {
        page_set(&table, "bit", diff_footnotes[i].bit);
        page_set_text(&table, "sign", diff_footnotes[i].mark);
        page_set_text(&table, "text", diff_footnotes[i].text);
    }
    page_put_table(report, &table, "marks");
}

/* In a program without scopes, the functions stand directly under the whole. */
static bool is_skipped(const struct diff_comparison *comparison, const kp_node *path) {
    return path && path == comparison->outside && !diff_is_listed(&comparison->rows[path->index]);
}

static void put_paths(struct kpi_report *report, const struct diff_comparison *comparison) {
    struct page_table table = {0};
    for (const struct diff_row *row = comparison->rows; row < comparison->rows + comparison->count;
         row++) {
        const kp_node *node = row->node, *parent = node->parent;
        page_set(&table, "parent", parent && !is_skipped(comparison, parent) ? parent->index : 0);
        page_set_text(&table, "name", parent ? kp_node_name(node) : diff_name_of_whole(comparison));
        page_set(&table, "isFunction", diff_is_function(node));
        page_set(&table, "marks", row->old.marks | row->new.marks);
        page_set(&table, "arrival", row->new.is_present - row->old.is_present);
        page_set(&table, "hasChanged", diff_is_listed(row) && diff_has_changed(row));
        page_set(&table, "fails", comparison->is_gate && diff_is_regression(row));
    }
    page_put_table(report, &table, "paths");
}

/* Six digits are enough to sort by or to draw, and keep a large page small. */
static double rounded(double number) {
    double scale = fabs(number) >= 1e6 ? 1 : pow(10, 5 - floor(log10(fmax(fabs(number), 1e-200))));
    return round(number * scale) / scale;
}

/* The cells are a table for each column. */
static void put_rows(struct kpi_report *report, const struct diff_comparison *comparison) {
    void **rows = kpi_allocate(report->scratch, comparison->count * sizeof *rows);
    size_t count = rows ? diff_list_rows(comparison, rows) : 0;
    kpi_sort(report->scratch, rows, count, diff_is_more_telling, comparison);
    struct page_table table = {0}, columns[DIFF_COLUMNS] = {0};
    bool is_used[DIFF_COLUMNS] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct diff_row *row = rows[i];
        kpi_cell judgement, cells[DIFF_COLUMNS] = {0};
        diff_format_judgement(judgement, comparison, row);
        diff_format_cells(cells, comparison, row);
        page_set(&table, "path", row->node->index);
        page_set_text(&table, "judgement", keep(report, judgement));
        for (enum diff_column column = 0; column < DIFF_COLUMNS; column++) {
            bool has_cell = *cells[column];
            page_set_text(&columns[column], "text", keep(report, cells[column]));
            page_set(&columns[column], "key",
                     has_cell ? rounded(diff_sort_key(comparison, row, column)) : KPI_UNKNOWN);
            is_used[column] |= has_cell;
        }
    }
    page_put_table(report, &table, "rows");
    kpi_cell headings[DIFF_COLUMNS];
    diff_format_cells(headings, comparison, NULL);
    for (int column = 0; column < DIFF_COLUMNS; column++) {
        page_put_table(report, &columns[column], "cells-%d", column);
        page_set(&table, "id", column);
        page_set_text(&table, "title", headings[column]);
        page_set(&table, "isUsed", is_used[column]);
    }
    page_put_table(report, &table, "columns");
}

/* A function's row is the sum of its boxes, so each of those has figures of its own. */
static void set_own_figures(struct kpi_report *report, struct page_table *table,
                            const struct diff_comparison *comparison, const struct diff_box *box,
                            double factor) {
    char old[KPI_FIGURE_SIZE], new[KPI_FIGURE_SIZE];
    kpi_cell change = "", widths = "";
    if (!box->path || diff_is_function(box->path)) {
        format_width(old, comparison, box, false);
        format_width(new, comparison, box, true);
        kpi_format(widths, sizeof widths, "%s to %s", old, new);
        if (factor != 1 && isfinite(factor))
            diff_format_change(change, comparison, 1, factor);
    }
    page_set_text(table, "ownChange", keep(report, change));
    page_set_text(table, "ownWidths", keep(report, widths));
}

/* From -1 for half or less to 1 for twice or more. The least change is still well apart from 0. */
static double heat_of(double factor) {
    const double least = 0.3;
    if (isfinite(factor) && !diff_differ(factor, 1))
        return 0;
    double heat = least + (1 - least) * fabs(log2(fmin(fmax(factor, 0.5), 2)));
    return copysign(round(heat * 100) / 100, factor - 1);
}

static void put_boxes(struct kpi_report *report, const struct diff_comparison *comparison) {
    struct page_table table = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < comparison->boxes->each.count; i++) {
        struct diff_box *box = comparison->boxes->each.items[i];
        uint32_t parent = box->parent ? box->parent->number : 0;
        if (is_skipped(comparison, box->path)) {
            box->number = parent;
            continue;
        }
        box->number = count++;
        double factor = diff_box_factor(comparison, box);
        page_set(&table, "parent", parent);
        page_set_figure(&table, "path", box->path ? (double)box->path->index : -1);
        page_set_text(&table, "name", box->name);
        page_set(&table, "old", rounded(diff_box_width(comparison, box, false)));
        page_set(&table, "new", rounded(diff_box_width(comparison, box, true)));
        page_set(&table, "heat", heat_of(factor));
        set_own_figures(report, &table, comparison, box, factor);
    }
    page_put_table(report, &table, "boxes");
}

void diff_write_page(struct kpi_report *report) {
    const struct diff_result *result = report->style.arrangement;
    const struct diff_comparison *comparison = &result->comparison;
    kpi_puts(report, (const char *)page_of_diff_start);
    put_lines(report, "sides", diff_show_sides);
    put_outcome(report, comparison);
    put_lines(report, "cautions", show_cautions);
    put_lines(report, "findings", show_findings);
    put_comparison(report, comparison);
    put_paths(report, comparison);
    put_rows(report, comparison);
    put_boxes(report, comparison);
    kpi_puts(report, (const char *)page_of_diff_end);
}
