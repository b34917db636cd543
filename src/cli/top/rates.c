/* The tables of an interval's scopes, counters and gauges. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/sort.h"
#include "cli/top/screen.h"
#include "cli/top/width.h"
#include "output/grid.h"
#include "output/notes.h"

enum column {
    CALLS,
    SELF,
    TOTAL,
    SELF_AMOUNT,
    TOTAL_AMOUNT,
    MEAN,
    P99,
    P999,
    MAX,
    WAIT,
    DEVICE,
    DEVICE_MEAN,
    PENDING,
    DROPPED,
    COLUMNS
};

/* Figures keep to a width that most fit, so that columns stay put from screen to screen. */
static struct kpi_grid grid_of(const char *heading, void *const *rows, size_t count, size_t room) {
    return (struct kpi_grid){.heading = heading,
                             .rows = rows,
                             .count = count,
                             .narrowest_label = 12,
                             .widest_label = 100,
                             .narrowest_cell = 7,
                             .room = room};
}

static double per_second(const struct kpi_report *report, double amount) {
    int64_t ns = report->profile->run.wall_ns;
    return ns > 0 ? amount / ((double)ns / 1e9) : KPI_UNKNOWN;
}

static void format_headings(const struct kpi_report *report, kpi_cell *cells) {
    static const kpi_cell headings[COLUMNS] = {"calls/s", "self", "total",   "self/s", "total/s",
                                               "mean",    "p99",  "p99.9",   "max",    "wait",
                                               "",        "",     "pending", "dropped"};
    const char *device = kpi_column_heading(report, KPI_COLUMN_DEVICE);
    memcpy(cells, headings, sizeof headings);
    kpi_format(cells[DEVICE], sizeof *cells, "%s", device);
    kpi_format(cells[DEVICE_MEAN], sizeof *cells, "%s mean", device);
    if (report->measure.metric->rule == KPI_LEVEL) {
        kpi_format(cells[SELF_AMOUNT], sizeof *cells, "self now");
        kpi_format(cells[TOTAL_AMOUNT], sizeof *cells, "total now");
    }
}

static void format_amounts(const struct kpi_report *report, const kp_node *node, kpi_cell *cells) {
    const struct kpi_metric *metric = report->measure.metric;
    struct kpi_amount amount = kpi_amount_of(&report->measure, node);
    double scale = metric->rule == KPI_LEVEL ? 1 : per_second(report, 1);
    bool is_estimate = kpi_is_estimate(amount);
    kpi_format_in_unit(cells[SELF_AMOUNT], metric->unit, amount.self * scale, is_estimate);
    if (metric->includes_children)
        kpi_format_in_unit(cells[TOTAL_AMOUNT], metric->unit, amount.total * scale, is_estimate);
}

/* An interval knows its longest call exactly only if that was a record. */
static void format_tail(struct kpi_report *report, const kp_node *timed, kpi_cell *cells) {
    double waited = kpi_stored_amount(KPI_METRIC(WAIT), timed).total;
    kpi_column_figure(report, NULL, KPI_COLUMN_P999, timed, cells[P999]);
    kpi_format_duration(cells[MAX], kp_node_quantile_ns(timed, 1));
    if (waited > 0 && waited * 10 >= (double)timed->total_ns)
        kpi_format(cells[WAIT], sizeof *cells, "%.0f%%",
                   100 * kpi_share(waited, (double)kpi_max(1, timed->total_ns)));
}

/* The screen of host time has the device's beside it, and any other has its metric's amounts.
 * Scopes are merged by name, so a metric that does not include the children has no totals. */
static void format_scope(struct kpi_report *report, const void *has_room, const void *node,
                         kpi_cell *cells) {
    if (!node) {
        format_headings(report, cells);
        return;
    }
    const struct kpi_metric *metric = report->measure.metric;
    const kp_node *timed = kpi_timed_calls(metric, node);
    kpi_format_amount(cells[CALLS], per_second(report, (double)kpi_node_calls(node)));
    kpi_column_figure(report, NULL, KPI_COLUMN_SELF_SHARE, node, cells[SELF]);
    if (metric->includes_children)
        kpi_column_figure(report, NULL, KPI_COLUMN_TOTAL_SHARE, node, cells[TOTAL]);
    if (timed) {
        kpi_column_figure(report, NULL, KPI_COLUMN_MEAN, timed, cells[MEAN]);
        kpi_column_figure(report, NULL, KPI_COLUMN_P99, timed, cells[P99]);
    }
    if (timed && *(const bool *)has_room)
        format_tail(report, timed, cells);
    if (metric == KPI_METRIC(HOST)) {
        kpi_column_figure(report, NULL, KPI_COLUMN_DEVICE_SHARE, node, cells[DEVICE]);
        kpi_column_figure(report, NULL, KPI_COLUMN_DEVICE_MEAN, node, cells[DEVICE_MEAN]);
    } else {
        format_amounts(report, node, cells);
    }
    if (metric->rule == KPI_DISTRIBUTION) {
        kpi_column_figure(report, NULL, KPI_COLUMN_PENDING, node, cells[PENDING]);
        kpi_column_figure(report, NULL, KPI_COLUMN_DROPPED, node, cells[DROPPED]);
    }
}

static void show_scope(struct kpi_report *report, const void *unused, const void *row, size_t end) {
    const kp_node *node = row;
    (void)unused;
    bool was_measuring = report->measuring;
    report->measuring = true;
    kpi_show_marks(report, node);
    report->measuring = was_measuring;
    size_t width_of_marks = report->column;
    report->column = 0;
    top_show_start(report, node->identity.name, end - width_of_marks);
    kpi_show_marks(report, node);
}

static void show_scopes(struct kpi_report *report, void *const *rows, size_t count, size_t room) {
    struct kpi_grid grid = grid_of("scope", rows, count, room);
    /* In a narrow window, the tail gives way to the device's columns. */
    bool has_room = room >= 120 || report->profile->root.device_under_ns == 0;
    grid.context = &has_room;
    grid.columns = COLUMNS;
    grid.label = show_scope;
    grid.format = format_scope;
    kpi_show_grid(report, &grid);
    /* The heading says what shares are of. */
    report->footnotes &= ~(unsigned)KPI_NOTES_ON_SHARES;
}

/* A scope that only starts device work takes little time of its own on the host. */
static int64_t busy_ns(const kp_node *node) {
    return kpi_max(node->weight.self_ns, kp_node_self_ns(node->device));
}

/* A metric that has no statistics of its own goes by those of the host's calls. */
static double key_of(const struct kpi_report *report, enum top_sort sort, const kp_node *node) {
    const struct kpi_metric *metric = report->measure.metric;
    const kp_node *timed = metric->timed_calls ? metric->timed_calls(node) : node;
    return sort == TOP_BY_CALLS ? (double)kpi_node_calls(node)
           : sort == TOP_BY_MEAN
               ? kp_node_mean_ns(timed)
               : (double)kp_node_quantile_ns(timed, sort == TOP_BY_P99 ? 0.99 : 1);
}

static bool comes_first(const void *a, const void *b, const void *context) {
    const struct kpi_report *report = context;
    enum top_sort sort = *(const enum top_sort *)report->style.arrangement;
    switch (sort) {
    case TOP_BY_SELF:
        return kpi_is_heavier_by_self(&report->measure, a, b);
    case TOP_BY_TOTAL:
        return kpi_is_heavier(&report->measure, a, b);
    case TOP_BY_NAME:
        return strverscmp(kp_node_name(a), kp_node_name(b)) < 0;
    default:
        return key_of(report, sort, a) > key_of(report, sort, b);
    }
}

static bool is_busier(const void *a, const void *b, const void *context) {
    const struct kpi_report *report = context;
    bool is_usual = !report->style.metric && report->measure.metric == KPI_METRIC(HOST);
    return is_usual && busy_ns(a) != busy_ns(b) ? busy_ns(a) > busy_ns(b)
                                                : kpi_is_heavier_by_self(&report->measure, a, b);
}

/* An interval also lists the scopes that only hold a level, such as memory that is not yet freed.
 */
static bool is_idle(const struct kpi_measure *measure, const kp_node *node) {
    double figure = kpi_figure_of(measure->metric, kpi_amount_of(measure, node));
    return !kpi_node_has_run(node) && !node->device && kpi_add_known(0, figure) == 0;
}

struct top_section top_scopes(struct kpi_report *report) {
    struct kpi_rows rows = kpi_rows_of(report, report->profile);
    size_t count = 0;
    for (size_t row = 0; row < rows.count; row++)
        if (!is_idle(&report->measure, rows.nodes[row]))
            rows.nodes[count++] = rows.nodes[row];
    kpi_sort(report->scratch, (void **)rows.nodes, count, is_busier, report);
    if (report->style.arrangement)
        kpi_sort(report->scratch, (void **)rows.nodes, count, comes_first, report);
    return (struct top_section){(void **)rows.nodes, count, show_scopes};
}

static void show_counter(struct kpi_report *report, const void *unused, const void *row,
                         size_t end) {
    static const char joint[] = " in ";
    const kp_node *counter = row;
    (void)unused;
    top_show_start(report, counter->identity.name, end);
    if (counter->parent->depth >= 0 && report->column + sizeof "..." + strlen(joint) <= end) {
        kpi_puts(report, joint);
        top_show_start(report, counter->parent->identity.name, end);
    }
}

static void format_counter(struct kpi_report *report, const void *unused, const void *row,
                           kpi_cell *cells) {
    const kp_node *counter = row;
    (void)unused;
    if (counter)
        kpi_format_amount(*cells, per_second(report, counter->amount));
    else
        kpi_format(*cells, sizeof *cells, "per second");
}

/* Counters and gauges are labelled alike, each with the scope that it is in. */
static void show_leaves(struct kpi_report *report, struct kpi_grid grid, size_t columns,
                        __typeof__(grid.format) format) {
    grid.columns = columns;
    grid.label = show_counter;
    grid.format = format;
    kpi_show_grid(report, &grid);
}

static void show_counters(struct kpi_report *report, void *const *rows, size_t count, size_t room) {
    show_leaves(report, grid_of("counter", rows, count, room), 1, format_counter);
}

struct top_section top_counters(struct kpi_report *report) {
    struct kpi_rows rows = kpi_rows_of_kind(report, report->profile, KPI_NODE_COUNTER);
    return (struct top_section){(void **)rows.nodes, rows.count, show_counters};
}

static void format_gauge(struct kpi_report *report, const void *unused, const void *gauge,
                         kpi_cell *cells) {
    static const enum kpi_column columns[] = {KPI_COLUMN_GAUGE_LAST, KPI_COLUMN_GAUGE_MEAN};
    (void)unused;
    for (size_t i = 0; i < KPI_LENGTH(columns); i++) {
        if (gauge)
            kpi_column_figure(report, NULL, columns[i], gauge, cells[i]);
        else
            kpi_format(cells[i], sizeof *cells, "%s", kpi_column_heading(report, columns[i]));
    }
}

static void show_gauges(struct kpi_report *report, void *const *rows, size_t count, size_t room) {
    show_leaves(report, grid_of("gauge", rows, count, room), 2, format_gauge);
}

struct top_section top_gauges(struct kpi_report *report) {
    struct kpi_rows rows = kpi_rows_of_kind(report, report->profile, KPI_NODE_GAUGE);
    return (struct top_section){(void **)rows.nodes, rows.count, show_gauges};
}
