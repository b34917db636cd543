#include "cli/views/stack_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "cli/arrange.h"
#include "output/csv.h"
#include "profile/sources.h"
#include "profile/usage.h"

/* A count of n samples has a standard error of up to 1/sqrt(n) of itself. */
const char cli_few_samples_note[] = "under 25 samples: chance alone moves it by 20% or more";

/* The library charts changes of 4 KiB at the finest. */
enum { LEAST_CHARTED_BYTES = 64 << 10 };
enum { SHARE_WIDTH = 8, WIDEST_FILE = 28, WIDEST_NAME = 48, NARROWEST_TEXT = 12 };

static const struct column {
    const struct kpi_metric *metric;
    const char *heading, *csv_heading;
    int width;
    unsigned group;
    enum cli_sort sort; /* the one that goes by it; CLI_BY_TOTAL stands for any other */
} columns[] = {
    {KPI_METRIC(SAMPLES), "samples", "samples", 10, CLI_CPU_COLUMNS, CLI_BY_NAME},
    {KPI_METRIC(SAMPLED), "cpu", "cpu_time", 10, CLI_CPU_COLUMNS, CLI_BY_TOTAL},
    {KPI_METRIC(HEAP_CALLS), "allocations", "allocations", 12, CLI_HEAP_COLUMNS, CLI_BY_CALLS},
    {KPI_METRIC(HEAP_BYTES), "bytes", "bytes", 10, CLI_HEAP_COLUMNS, CLI_BY_TOTAL},
    {KPI_METRIC(HEAP_PEAK), "at peak", "peak_bytes", 10, CLI_HEAP_COLUMNS, CLI_BY_MAX},
    {KPI_METRIC(HEAP_LIVE), "live", "live_bytes", 10, CLI_HEAP_COLUMNS, CLI_BY_NAME},
    {KPI_METRIC(SAMPLED_KERNEL), "kernel", "kernel_time", 10, CLI_KERNEL_COLUMNS, CLI_BY_NAME},
    {KPI_METRIC(WAIT_SAMPLES), "samples", "wait_samples", 10, CLI_WAIT_COLUMNS, CLI_BY_NAME},
    {KPI_METRIC(SAMPLED_WAIT), "waited", "wait_time", 10, CLI_WAIT_COLUMNS, CLI_BY_TOTAL},
    {KPI_METRIC(HEAP_SHORT_LIVED), "", "short_lived", 0, CLI_CSV_COLUMNS, CLI_BY_NAME},
};

#define EACH_COLUMN(column, groups)                                                                \
    for (const struct column *(column) = columns; (column) < columns + KPI_LENGTH(columns);        \
         (column)++)                                                                               \
        if ((column)->group & (groups))

double cli_whole_amount(const kp_profile *profile, const struct kpi_metric *metric) {
    return kpi_add_known(0, kpi_held_amount(metric, &profile->root).total);
}

double cli_headline_amount(const kp_profile *profile, const struct kpi_metric *metric) {
    bool is_exact_peak = metric == KPI_METRIC(HEAP_PEAK) && profile->heaps && !profile->heaps->next;
    return is_exact_peak ? (double)profile->heaps->peak_bytes : cli_whole_amount(profile, metric);
}

struct kpi_metric_list cli_stack_metrics_to_show(struct kpi_report *report) {
    const struct kpi_metric *chosen = report->measure.metric;
    bool is_chosen = report->style.metric && *report->style.metric && chosen->is_on_stacks;
    struct kpi_metric_list list = {
        kpi_allocate(report->scratch, KPI_LENGTH(columns) * sizeof(void *)), 0};
    if (!list.each || report->profile->stacks.count == 0)
        return list;
    if (is_chosen)
        list.each[list.count++] = chosen;
    EACH_COLUMN (column, is_chosen ? 0 : CLI_ALL_COLUMNS)
        if (column->sort == CLI_BY_TOTAL && cli_whole_amount(report->profile, column->metric) > 0)
            list.each[list.count++] = column->metric;
    return list;
}

bool cli_are_few_samples(double samples) {
    return samples > 0 && samples < CLI_FEW_SAMPLES;
}

static bool has_few_samples(const struct cli_stack_sum *sum, const struct kpi_metric *metric) {
    return metric->sample_count && cli_are_few_samples(cli_summed(sum, metric->sample_count));
}

void cli_format_stack_amount(char text[KPI_FIGURE_SIZE], const struct kpi_metric *metric,
                             double amount) {
    if (metric->unit == KPI_IN_COUNTS)
        kpi_format_plain(text, KPI_IN_COUNTS, amount, 0);
    else
        kpi_format_in_unit(text, metric->unit, amount, false);
}

static bool has_share(const struct column *column) {
    return column->metric->unit == KPI_IN_NS && column->sort == CLI_BY_TOTAL;
}

bool cli_is_worth_a_chart(const struct kpi_heap_history *heap) {
    return heap->slices > 0 && heap->peak_bytes >= LEAST_CHARTED_BYTES;
}

struct cli_stack_table cli_stack_table_of(const kp_profile *profile, unsigned wanted) {
    struct cli_stack_table table = {0};
    EACH_COLUMN (column, wanted)
        if (profile->stacks.count > 0 && cli_whole_amount(profile, column->metric) > 0)
            table.groups |= column->group;
    return table;
}

static double share_of(const struct kpi_report *report, const struct cli_stack_sum *sum,
                       const struct kpi_metric *metric) {
    return cli_summed(sum, metric) / kpi_most(cli_whole_amount(report->profile, metric), 1);
}

bool cli_sum_matters(const struct kpi_report *report, const struct cli_stack_table *table,
                     const struct cli_stack_sum *sum) {
    const struct cli_arrangement *least = cli_arrangement_of(report);
    EACH_COLUMN (column, table->groups) {
        /* Samples are judged by the time that they stand for. */
        bool is_time = column->group != CLI_HEAP_COLUMNS;
        const struct kpi_metric *metric = !is_time ? column->metric
                                          : column->group == CLI_WAIT_COLUMNS
                                              ? KPI_METRIC(SAMPLED_WAIT)
                                              : KPI_METRIC(SAMPLED);
        if (cli_summed(sum, column->metric) > 0 &&
            share_of(report, sum, metric) >= least->least_share &&
            (!is_time || cli_summed(sum, metric) >= (double)least->least_ns))
            return true;
    }
    return false;
}

static void show_cell(struct kpi_report *report, int width, const char *text) {
    kpi_printf(report, " %*s", width - 1, text);
}

void cli_show_stack_headings(struct kpi_report *report, const struct cli_stack_table *table,
                             const char *last) {
    kpi_end_line(report);
    kpi_use_ink(report, KPI_BOLD);
    EACH_COLUMN (column, table->groups) {
        show_cell(report, column->width, column->heading);
        if (has_share(column))
            kpi_printf(report, "%*s  ", SHARE_WIDTH, "%");
    }
    kpi_puts(report, "  ");
    kpi_show_text(report, kpi_text_of(last));
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
}

static void show_share(struct kpi_report *report, struct cli_stack_table *table,
                       const struct cli_stack_sum *sum, const struct kpi_metric *metric) {
    double samples = sum ? cli_summed(sum, metric->sample_count) : 0;
    bool is_uncertain = sum && has_few_samples(sum, metric);
    char share[KPI_FIGURE_SIZE] = "";
    if (sum && samples > 0)
        kpi_format(share, sizeof share, "%.1f%%", 100 * share_of(report, sum, metric));
    show_cell(report, SHARE_WIDTH, share);
    kpi_puts(report, is_uncertain ? " ?" : "  ");
    table->has_uncertain_rows |= is_uncertain;
}

void cli_show_stack_figures(struct kpi_report *report, struct cli_stack_table *table,
                            const struct cli_stack_sum *sum) {
    EACH_COLUMN (column, table->groups) {
        double amount = sum ? cli_summed(sum, column->metric) : 0;
        char text[KPI_FIGURE_SIZE] = "";
        if (amount > 0)
            cli_format_stack_amount(text, column->metric, amount);
        show_cell(report, column->width, text);
        if (has_share(column))
            show_share(report, table, sum, column->metric);
    }
    kpi_puts(report, "  ");
}

void cli_show_stack_footnote(struct kpi_report *report, const struct cli_stack_table *table) {
    if (!table->has_uncertain_rows)
        return;
    kpi_end_line(report);
    kpi_printf(report, "? %s", cli_few_samples_note);
    kpi_end_line(report);
}

static int compare_with_line(const void *wanted, const void *item) {
    const struct kpi_source_line *a = wanted, *b = *(void *const *)item;
    return a->file != b->file ? strcmp(a->file, b->file)
                              : (a->number > b->number) - (a->number < b->number);
}

const char *cli_source_text(const kp_profile *profile, const char *file, int64_t line) {
    const struct kpi_set *lines = &profile->source_lines;
    void **found = lines->count ? bsearch(&(struct kpi_source_line){file, line, NULL}, lines->items,
                                          lines->count, sizeof *lines->items, compare_with_line)
                                : NULL;
    return found ? ((const struct kpi_source_line *)*found)->text : NULL;
}

void cli_show_source_text(struct kpi_report *report, struct kpi_text text) {
    enum { TAB = 8 };
    size_t margin = report->column;
    for (const char *tab; (tab = memchr(text.bytes, '\t', text.length));) {
        size_t before = (size_t)(tab - text.bytes);
        kpi_show_text(report, (struct kpi_text){text.bytes, before});
        kpi_show_spaces(report, TAB - (report->column - margin) % TAB);
        text = (struct kpi_text){tab + 1, text.length - before - 1};
    }
    kpi_show_text(report, text);
}

/* --sort goes before a --metric that the table has, and that before the table's own choice. */
static const struct kpi_metric *sorting_metric(const struct kpi_report *report,
                                               const struct cli_stack_table *table) {
    bool is_chosen = report->style.metric && *report->style.metric;
    const struct kpi_metric *metric = NULL;
    EACH_COLUMN (column, table->groups) {
        if (column->sort != CLI_BY_TOTAL && column->sort == cli_arrangement_of(report)->sort)
            return column->metric;
        if ((is_chosen && column->metric == report->measure.metric) ||
            (!metric && column->sort == CLI_BY_TOTAL))
            metric = column->metric;
    }
    return metric;
}

static bool is_larger(const void *a, const void *b, const void *metric) {
    return cli_summed(a, metric) > cli_summed(b, metric);
}

static struct cli_stack_sums rows_of(struct kpi_report *report, const struct cli_stack_table *table,
                                     cli_grouping_fn grouping) {
    struct cli_stack_sums rows = cli_sum_stacks(report->scratch, report->profile, grouping);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (cli_sum_matters(report, table, rows.each[i]))
            rows.each[kept++] = rows.each[i];
    rows.count = kept;
    if (cli_arrangement_of(report)->sort != CLI_BY_NAME)
        kpi_sort(report->scratch, (void **)rows.each, rows.count, is_larger,
                 sorting_metric(report, table));
    return rows;
}

static void show_rest(struct kpi_report *report, const struct cli_stack_table *table, size_t rows,
                      size_t shown) {
    if (rows <= shown)
        return;
    kpi_printf(report, "  and %zu more in `--view %s`", rows - shown,
               table->groups & CLI_CPU_COLUMNS    ? "lines"
               : table->groups & CLI_WAIT_COLUMNS ? "waits"
                                                  : "heap");
    kpi_end_line(report);
}

/* The texts of a label such as "a.c:10 in f", which the frame owns. `function` may be empty. */
struct frame_label {
    const char *place, *function;
};

static struct frame_label label_frame(const struct kpi_frame *frame) {
    const char *place = *frame->file ? frame->file : *frame->function ? frame->object : "";
    return *place ? (struct frame_label){basename(place), frame->function}
                  : (struct frame_label){frame->name, ""};
}

/* After "reader.c:12 in", the function "parse in reader.c" need not name its file again. */
static const char *without_place(struct kpi_report *report, struct frame_label label) {
    const char *in = strstr(label.function, " in ");
    const char *name =
        in && !strcmp(in + strlen(" in "), label.place)
            ? kpi_copy_text(report->scratch, label.function, (size_t)(in - label.function))
            : NULL;
    return name ? name : label.function;
}

static void show_frame(struct kpi_report *report, struct cli_rivals *rivals,
                       const struct kpi_frame *frame, size_t room) {
    size_t end = report->column + room;
    struct frame_label label = label_frame(frame);
    cli_show_shortened(report, NULL, label.place, WIDEST_FILE);
    if (frame->line)
        kpi_printf(report, ":%d", frame->line);
    if (*label.function) {
        kpi_puts(report, " in ");
        size_t left = end > report->column ? end - report->column : 0;
        cli_show_shortened(report, rivals, without_place(report, label),
                           left < WIDEST_NAME ? left : WIDEST_NAME);
    }
}

/* Unless it is to be whole, it ends with the report's width or at a tab. */
static void show_line_text(struct kpi_report *report, struct kpi_text text, bool is_whole) {
    size_t room = CLI_REPORT_WIDTH - report->column, untabbed = strcspn(text.bytes, "\t");
    bool is_cut = !is_whole && (text.length > room || untabbed < text.length);
    cli_show_source_text(
        report, is_cut ? kpi_truncate(text, untabbed < room - 3 ? untabbed : room - 3) : text);
    kpi_puts(report, is_cut ? "..." : "");
}

void cli_show_frames(struct kpi_report *report, struct cli_stack_table *table, size_t most_rows) {
    struct cli_stack_sums rows = rows_of(report, table, cli_by_frame);
    struct cli_rivals *rivals = cli_rivals_in(report->scratch, report->profile);
    size_t shown = rows.count < most_rows ? rows.count : most_rows, width = 0;
    report->measuring = true;
    cli_show_stack_figures(report, table, NULL);
    size_t margin = report->column, room = CLI_REPORT_WIDTH - margin;
    for (size_t i = 0; i < shown; i++) {
        report->column = 0;
        show_frame(report, rivals, rows.each[i]->frame, room);
        width = report->column > width ? report->column : width;
    }
    report->measuring = false;
    cli_show_stack_headings(report, table, "line");
    for (size_t i = 0; i < shown; i++) {
        const struct kpi_frame *frame = rows.each[i]->frame;
        const char *text = cli_source_text(report->profile, frame->file, frame->line);
        cli_show_stack_figures(report, table, rows.each[i]);
        show_frame(report, rivals, frame, room);
        if (text && (most_rows == SIZE_MAX || width + 2 + NARROWEST_TEXT <= room)) {
            kpi_pad_to(report, margin + width + 2);
            show_line_text(report, kpi_trim(kpi_text_of(text)), most_rows == SIZE_MAX);
        }
        kpi_end_line(report);
    }
    show_rest(report, table, rows.count, shown);
}

void cli_show_functions(struct kpi_report *report, struct cli_stack_table *table,
                        size_t most_rows) {
    struct cli_stack_sums rows = rows_of(report, table, cli_by_function);
    struct cli_rivals *rivals = cli_rivals_in(report->scratch, report->profile);
    cli_show_stack_headings(report, table, "function");
    for (size_t i = 0; i < rows.count && i < most_rows; i++) {
        cli_show_stack_figures(report, table, rows.each[i]);
        cli_show_shortened(report, rivals, rows.each[i]->frame->name,
                           CLI_REPORT_WIDTH - report->column);
        kpi_end_line(report);
    }
    show_rest(report, table, rows.count, most_rows);
}

void cli_show_scopes(struct kpi_report *report, struct cli_stack_table *table, size_t most_rows) {
    if (kpi_has_only_stacks(report->profile))
        return;
    struct cli_stack_sums rows = rows_of(report, table, cli_by_scope_name);
    struct cli_rivals *rivals = cli_rivals_in(report->scratch, report->profile);
    cli_show_stack_headings(report, table, "innermost scope");
    for (size_t i = 0; i < rows.count && i < most_rows; i++) {
        cli_show_stack_figures(report, table, rows.each[i]);
        if (rows.each[i]->scope->parent)
            cli_show_shortened(report, rivals, kp_node_name(rows.each[i]->scope),
                               CLI_REPORT_WIDTH - report->column);
        else
            kpi_puts(report, "(no scope)");
        kpi_end_line(report);
    }
    show_rest(report, table, rows.count, most_rows);
}

static void write_csv_row(struct kpi_report *report, const struct cli_stack_sum *sum) {
    kpi_csv_begin_row(report);
    if (sum->scope->parent)
        kpi_csv_path(report, sum->scope);
    else
        kpi_puts(report, ",");
    kpi_csv_text(report, sum->frame->file);
    kpi_csv_count(report, sum->frame->line ? sum->frame->line : -1);
    kpi_csv_text(report, sum->frame->function);
    kpi_csv_text(report, sum->frame->object);
    EACH_COLUMN (column, CLI_ALL_COLUMNS | CLI_CSV_COLUMNS) {
        int64_t amount = kpi_round(cli_summed(sum, column->metric));
        (column->metric->unit == KPI_IN_NS ? kpi_csv_seconds : kpi_csv_count)(report,
                                                                              amount ? amount : -1);
    }
    kpi_puts(report, "\n");
}

void cli_write_stacks_csv(struct kpi_report *report) {
    struct cli_stack_sums rows =
        cli_sum_stacks(report->scratch, report->profile, cli_by_frame_and_scope);
    kpi_puts(report, "rank,path,file,line,function,module");
    EACH_COLUMN (column, CLI_ALL_COLUMNS | CLI_CSV_COLUMNS)
        kpi_printf(report, ",%s", column->csv_heading);
    kpi_puts(report, "\n");
    for (size_t i = 0; i < rows.count; i++)
        write_csv_row(report, rows.each[i]);
}
