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

/* The text lasts as long as the report. */
static const char *keep(struct kpi_report *report, const char *text) {
    return *text ? kpi_copy_text(report->scratch, text, strlen(text)) : "";
}

static int write_to_stream(void *stream, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, stream) == length ? 0 : -ENOMEM;
}

/* A table with a row for each line that `show` writes. */
static void put_lines(struct kpi_report *report, const char *name,
                      void (*show)(struct kpi_report *, const struct diff_result *)) {
    char *text = NULL, *rest;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) {
        report->scratch->failed = true;
        return;
    }
    struct kpi_report lines = {.style = {.utf8 = true},
                               .scratch = report->scratch,
                               .sink = write_to_stream,
                               .sink_context = stream};
    show(&lines, report->style.arrangement);
    kpi_flush_report(&lines);
    struct page_table table = {.failed = fclose(stream) != 0 || lines.error < 0};
    for (char *line = table.failed ? NULL : strtok_r(text, "\n", &rest); line;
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

struct sentence {
    struct page_table pieces;
    struct kpi_arena *scratch;
    const char *piece; /* the one that is being written; NULL without memory */
    bool has_name;
};

static int extend_piece(void *context, const char *bytes, size_t length) {
    struct sentence *sentence = context;
    size_t before = sentence->piece ? strlen(sentence->piece) : 0;
    char *longer = sentence->piece ? kpi_allocate(sentence->scratch, before + length + 1) : NULL;
    if (longer)
        *(char *)mempcpy(mempcpy(longer, sentence->piece, before), bytes, length) = '\0';
    sentence->piece = longer;
    return longer ? 0 : -ENOMEM;
}

static void end_piece(struct kpi_report *words, const kp_node *named) {
    struct sentence *sentence = words->sink_context;
    kpi_flush_report(words);
    page_set_text(&sentence->pieces, "text", sentence->piece ? sentence->piece : "");
    page_set_figure(&sentence->pieces, "path", named ? (double)named->index : -1);
    page_set(&sentence->pieces, "hasScopes", named && !sentence->has_name);
    sentence->has_name |= named != NULL;
    sentence->piece = "";
}

/* The sentence goes in pieces, so that the page can shorten the names in it. */
static void put_outcome(struct kpi_report *report, const struct diff_comparison *comparison) {
    struct sentence sentence = {.scratch = report->scratch, .piece = ""};
    struct kpi_report words = {.style = {.utf8 = true},
                               .scratch = report->scratch,
                               .sink = extend_piece,
                               .sink_context = &sentence};
    diff_show_outcome_in_pieces(&words, comparison, end_piece);
    page_put_table(report, &sentence.pieces, "outcome");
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
