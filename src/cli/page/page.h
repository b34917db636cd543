/* The parts of the page's data. It is private to one page, so each table changes together with the
 * script that describes its fields. A node is given by its id, and a metric by its place in
 * `metrics`, which are those that the page offers. Each function writes its tables to the report,
 * and leaves out those that would be empty. */
#ifndef CLI_PAGE_PAGE_H
#define CLI_PAGE_PAGE_H

#include "cli/page/table.h"
#include "profile/callers/callers.h"
#include "profile/timeline.h"

/* The markup, styles and script, before and after the data. embed.cmake writes them. */
extern const unsigned char page_start[], page_end[];
extern const unsigned char page_of_diff_start[], page_of_diff_end[];

/* Describes the metrics, and returns them. The list is in the report's scratch. */
struct kpi_metric_list page_put_metrics(struct kpi_report *report);

/* The nodes and counters of the report's profile, of its steps or of its names, under `name`.
 * Accepts a NULL tree. */
void page_put_tree(struct kpi_report *report, const char *name, const kp_profile *tree);

/* The amounts of one metric in such a tree or in the edges, and the statistics of a tree's calls.
 */
void page_put_amounts(struct kpi_report *report, const char *name,
                      const struct kpi_measure *measure, size_t metric_id);
void page_put_statistics(struct kpi_report *report, const char *name,
                         const struct kpi_measure *measure, size_t metric_id);

/* Sets the field of a node's calls, which are unknown if it never ran. */
void page_set_calls(struct page_table *table, const kp_node *node);

void page_put_callers(struct kpi_report *report, const struct kpi_callers *callers);

/* `names` is the report's profile, flattened. */
void page_put_kernels(struct kpi_report *report, const kp_profile *names);

/* False if the `kernels` view would have only host times. */
bool page_has_kernels(const struct kpi_report *report);

/* The findings, and the slowest calls, history and gauges of the scopes. */
void page_put_calls(struct kpi_report *report);

void page_put_ranks(struct kpi_report *report, struct kpi_metric_list metrics);
void page_put_sensors(struct kpi_report *report);
void page_put_threads(struct kpi_report *report);
void page_put_timeline(struct kpi_report *report);
void page_put_track_gaps(struct kpi_report *report);
void page_put_stacks(struct kpi_report *report, struct kpi_metric_list metrics);

bool page_is_device_track(const struct kpi_track *track);

#endif
