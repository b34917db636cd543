/* Tables of what call stacks hold. The figures come first, since source text may be of any width.
 */
#ifndef CLI_VIEWS_STACK_TABLE_H
#define CLI_VIEWS_STACK_TABLE_H

#include "cli/views/shorten.h"
#include "cli/views/stack_sums.h"
#include "output/show.h"
#include "profile/sources.h"

/* Which groups of columns a table has. */
enum {
    CLI_CPU_COLUMNS = 1,
    CLI_HEAP_COLUMNS = 2,
    CLI_WAIT_COLUMNS = 4,
    CLI_KERNEL_COLUMNS = 8,
    CLI_ALL_COLUMNS = 15,
    CLI_CSV_COLUMNS = 16 /* for which a terminal has no room */
};

struct cli_stack_table {
    unsigned groups;
    bool has_uncertain_rows;
};

/* A table with those of the wanted groups that the profile has figures for. */
struct cli_stack_table cli_stack_table_of(const kp_profile *profile, unsigned wanted);

/* The amount of a metric in the whole profile, which shares are of; 0 if it has none. */
double cli_whole_amount(const kp_profile *profile, const struct kpi_metric *metric);

/* The figure that heads a view. It is the whole amount, but a single process knows its exact peak.
 */
double cli_headline_amount(const kp_profile *profile, const struct kpi_metric *metric);

/* The report's --metric if that is on stacks, or else the main metric of each mode that it has. */
struct kpi_metric_list cli_stack_metrics_to_show(struct kpi_report *report);

/* An amount as the tables show it. */
void cli_format_stack_amount(char text[KPI_FIGURE_SIZE], const struct kpi_metric *metric,
                             double amount);

/* Whether a figure rests on too few samples, and the words for that. */
enum { CLI_FEW_SAMPLES = 25 };
bool cli_are_few_samples(double samples);
extern const char cli_few_samples_note[];

/* Whether a heap is large enough for a chart of its history to mean something. */
bool cli_is_worth_a_chart(const struct kpi_heap_history *heap);

/* Whether the sum has a figure in the table's columns that reaches the report's threshold. */
bool cli_sum_matters(const struct kpi_report *report, const struct cli_stack_table *table,
                     const struct cli_stack_sum *sum);

/* The row of headings, which ends with `last`. */
void cli_show_stack_headings(struct kpi_report *report, const struct cli_stack_table *table,
                             const char *last);
/* Begins a row. A NULL sum leaves the columns blank. */
void cli_show_stack_figures(struct kpi_report *report, struct cli_stack_table *table,
                            const struct cli_stack_sum *sum);
/* Explains the mark of the rows so far that have too few samples, if there were any. */
void cli_show_stack_footnote(struct kpi_report *report, const struct cli_stack_table *table);

/* Whole tables, largest first: a row for each frame, function, or name of a scope. */
void cli_show_frames(struct kpi_report *report, struct cli_stack_table *table, size_t most_rows);
void cli_show_functions(struct kpi_report *report, struct cli_stack_table *table, size_t most_rows);
void cli_show_scopes(struct kpi_report *report, struct cli_stack_table *table, size_t most_rows);

/* The CSV of the `lines`, `source` and `heap` views: a row for each frame in each scope. */
void cli_write_stacks_csv(struct kpi_report *report);

/* The text of a line of a frame's file, or NULL if the profile lacks it. */
const char *cli_source_text(const kp_profile *profile, const char *file, int64_t line);
/* Shows it with tabs as spaces. */
void cli_show_source_text(struct kpi_report *report, struct kpi_text text);

#endif
