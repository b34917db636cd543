/* Prometheus's text format. docs/reference/formats.md lists the families. */
#include <string.h>

#include "base/sort.h"
#include "output/views.h"

enum { MOST_SERIES = 500, BOUNDS = 25, REPLACEMENT_CHARACTER = 0xfffd };

struct scrape {
    struct kpi_report *report;
    /* The family's nodes. The first MOST_SERIES have labels of their own, and the rest share one.
     */
    struct kpi_rows rows;
    const char *labels[MOST_SERIES + 1];
    char name[64];
    bool is_of_falling; /* The family has the counters that can fall, and nothing else. */
    char *line;         /* with room for any of the labels so far */
    size_t line_size;
    int64_t bound_ns[BOUNDS];
    char bound_labels[BOUNDS + 1][16];
};

/* Writes at most five bytes for each of the text's. What is not printable becomes U+FFFD and its
 * bytes in hex, as does U+FFFD itself, so that no two names come out the same. */
static char *spell(char *to, struct kpi_text text, bool is_in_path) {
    for (const char *at = text.bytes, *end = at + text.length; at < end;) {
        struct kpi_character character = kpi_decode(at, (size_t)(end - at));
        int32_t code = character.code;
        if (is_in_path && (code == '.' || code == '\\'))
            to = stpcpy(to, "\\\\");
        if (code == '"' || code == '\\' || code == '\n')
            *to++ = '\\';
        bool is_plain = code == '\n' || (kpi_is_printable(code) && code != REPLACEMENT_CHARACTER);
        for (size_t i = 0; i < character.length; i++, at++) {
            if (is_plain) {
                *to++ = (char)(code == '\n' ? 'n' : *at);
            } else {
                kpi_format(to, 6, "\xef\xbf\xbd%02x", (unsigned char)*at);
                to += 5;
            }
        }
    }
    return to;
}

/* Recurses no deeper than the tree. */
static char *spell_path(char *to, const kp_node *node) {
    if (node->parent && node->parent->parent) {
        to = spell_path(to, node->parent);
        *to++ = '.';
    }
    return node->parent ? spell(to, node->identity.name, true) : to;
}

/* All but the closing brace. A NULL node stands for the rest. */
static const char *labels_of(struct scrape *scrape, const kp_node *node) {
    struct kpi_report *report = scrape->report;
    const struct kpi_run *run = &report->profile->run;
    const char *slash = strrchr(run->program, '/');
    struct kpi_text program = kpi_text_of(slash ? slash + 1 : run->program);
    size_t length = program.length + 48;
    for (const kp_node *each = node; each; each = each->parent)
        length += each->identity.name.length + 1;
    char *labels = kpi_allocate(report->scratch, 5 * length);
    if (scrape->line_size < 5 * length)
        scrape->line = kpi_allocate(report->scratch, scrape->line_size = 10 * length);
    if (!labels)
        return "";
    char *to = spell(stpcpy(labels, "{program=\""), program, false);
    if (report->style.names_process) {
        kpi_format(to, 24, "\",pid=\"%d", run->pid);
        to += strlen(to);
    }
    if (node && !kpi_node_is_scope(node)) {
        to = spell(stpcpy(to, "\",name=\""), node->identity.name, false);
        node = node->parent;
    }
    to = stpcpy(to, "\",scope=\"");
    /* A user's scope may have the same name as any of these. */
    stpcpy(node ? spell_path(to, node) : to,
           !node                                      ? "(rest)\",kind=\"rest\""
           : node->identity.kind == KPI_NODE_KERNEL   ? "\",kind=\"kernel\""
           : node->identity.kind == KPI_NODE_OVERFLOW ? "\",kind=\"overflow\""
                                                      : "\"");
    return labels;
}

static bool came_first(const void *a, const void *b, const void *context) {
    const kp_node *first = a, *second = b;
    (void)context;
    return first->first_at != second->first_at ? first->first_at < second->first_at
                                               : first->serial < second->serial;
}

/* The order of two nodes never changes, so none leaves the rest, whose counters would then fall. */
static void label(struct scrape *scrape, struct kpi_rows rows) {
    if (rows.count > MOST_SERIES)
        kpi_sort(scrape->report->scratch, (void **)rows.nodes, rows.count, came_first, NULL);
    scrape->rows = rows;
    for (size_t i = 0; i < rows.count && i <= MOST_SERIES; i++)
        scrape->labels[i] = labels_of(scrape, i < MOST_SERIES ? rows.nodes[i] : NULL);
}

static char *begin_line(struct scrape *scrape, const char *suffix, const char *labels) {
    return stpcpy(stpcpy(stpcpy(scrape->line, scrape->name), suffix), labels);
}

/* Writes the line with `ending` and a number at `to`. A scrape has thousands of these, and
 * snprintf would take most of its time. */
static void end_line(struct scrape *scrape, char *to, const char *ending, int64_t number,
                     int decimals) {
    char digits[24], *start = digits + sizeof digits - 2;
    memcpy(start, "\n", 2);
    for (uint64_t rest = (uint64_t)number; rest > 0 || decimals >= 0; rest /= 10) {
        *--start = (char)('0' + rest % 10);
        if (--decimals == 0)
            *--start = '.';
    }
    kpi_put(scrape->report, scrape->line,
            (size_t)(stpcpy(stpcpy(to, ending), start) - scrape->line));
}

struct figures {
    double value;
    int64_t count, calls_up_to[BOUNDS + 1]; /* and above the bound before */
    bool is_known, lacks_buckets, can_fall;
};

static void add_calls(const struct scrape *scrape, struct figures *sum,
                      const struct kpi_stats *stats) {
    const struct kpi_histogram *histogram = &stats->histogram;
    sum->count = kpi_add(sum->count, stats->count);
    sum->lacks_buckets |= histogram->incomplete;
    for (uint32_t i = 0, bound = 0; i < histogram->length; i++) {
        while (bound < BOUNDS && histogram->bins[i].ns > scrape->bound_ns[bound])
            bound++;
        sum->calls_up_to[bound] = kpi_add(sum->calls_up_to[bound], histogram->bins[i].count);
    }
}

static void add_node(const struct scrape *scrape, struct figures *sum,
                     const struct kpi_metric *metric, const kp_node *node) {
    double value;
    if (!metric) {
        sum->can_fall |= node->can_fall;
        value = kpi_node_is_scope(node) ? (double)node->open
                : node->gauge           ? node->gauge->last
                                        : node->amount;
    } else if (metric->timed_calls) {
        node = metric->timed_calls(node);
        if (!node || node->identity.kind == KPI_NODE_KERNEL)
            return;
        add_calls(scrape, sum, &node->stats);
        value = (double)node->stats.sum;
    } else {
        value = kpi_highest_total(scrape->report->profile, metric, node);
    }
    if (kpi_is_known(value)) {
        sum->value += value;
        sum->is_known = true;
    }
}

static void put_series(struct scrape *scrape, const struct kpi_metric *metric, const char *labels,
                       const struct figures *sum) {
    bool is_histogram = metric && metric->timed_calls;
    if (is_histogram) {
        char *to = begin_line(scrape, "_bucket", labels);
        int64_t calls = 0;
        for (int i = sum->lacks_buckets ? BOUNDS : 0; i <= BOUNDS; i++) {
            calls = kpi_add(calls, sum->calls_up_to[i]);
            /* The bins of a running thread are read after its count, and may have more calls. */
            if (i == BOUNDS)
                calls = kpi_max(calls, sum->count);
            end_line(scrape, to, scrape->bound_labels[i], calls, 0);
        }
        end_line(scrape, begin_line(scrape, "_count", labels), "} ", calls, 0);
    }
    char *to = begin_line(scrape, is_histogram ? "_sum" : "", labels);
    if (metric && metric->unit == KPI_IN_NS) {
        end_line(scrape, to, "} ", kpi_round(sum->value), 9);
    } else {
        kpi_format(to, 32, kpi_is_known(sum->value) ? "} %.15g\n" : "} NaN\n", sum->value);
        kpi_puts(scrape->report, scrape->line);
    }
}

/* `metric` is NULL for counters, gauges and open calls, which the kind of node tells apart. */
static void put_family(struct scrape *scrape, const char *type, const char *help,
                       const struct kpi_metric *metric) {
    struct figures sum = {0};
    bool has_heading = false;
    for (size_t i = 0; i < scrape->rows.count && !scrape->report->scratch->failed; i++) {
        add_node(scrape, &sum, metric, scrape->rows.nodes[i]);
        if (!sum.is_known || (i >= MOST_SERIES && i + 1 < scrape->rows.count))
            continue;
        if (sum.can_fall == scrape->is_of_falling) {
            if (!has_heading)
                kpi_printf(scrape->report, "# HELP %s %s\n# TYPE %s %s\n", scrape->name, help,
                           scrape->name, type);
            has_heading = true;
            put_series(scrape, metric, scrape->labels[i < MOST_SERIES ? i : MOST_SERIES], &sum);
        }
        sum = (struct figures){0};
    }
}

/* A family is named for the metric's key, with the unit spelt out. */
static void put_metric(struct scrape *scrape, const struct kpi_metric *metric) {
    const char *type = "histogram";
    const char *key = metric->key;
    if (metric->timed_calls) {
        kpi_format(scrape->name, sizeof scrape->name, "kprof_%s_duration_seconds",
                   metric == KPI_METRIC(HOST) ? "scope" : metric->name);
    } else if (key) {
        const char *unit = metric->unit == KPI_IN_NS       ? "_seconds"
                           : metric->unit == KPI_IN_JOULES ? "_joules"
                                                           : "";
        bool is_level = metric->rule == KPI_LEVEL;
        type = is_level ? "gauge" : "counter";
        kpi_format(scrape->name, sizeof scrape->name, "kprof_%.*s%s%s",
                   *unit ? (int)(strrchr(key, '_') - key) : -1, key, unit,
                   is_level ? "" : "_total");
    } else {
        return;
    }
    put_family(scrape, type, metric->meaning, metric);
}

void kpi_write_prometheus(struct kpi_report *report) {
    struct scrape *scrape = kpi_new(report->scratch, struct scrape);
    if (!scrape)
        return;
    scrape->report = report;
    int64_t ns = 1000;
    for (int i = 0; i <= BOUNDS; ns = ns * (i++ % 3 ? 4 : 5) / 2) {
        if (i < BOUNDS)
            scrape->bound_ns[i] = ns;
        kpi_format(scrape->bound_labels[i], sizeof scrape->bound_labels[i],
                   i < BOUNDS ? ",le=\"%g\"} " : ",le=\"+Inf\"} ", (double)ns / 1e9);
    }
    label(scrape, kpi_rows_of(report, report->profile));
    for (size_t i = 0; i < report->metrics.count; i++)
        put_metric(scrape, report->metrics.each[i]);
    stpcpy(scrape->name, "kprof_open_calls");
    put_family(scrape, "gauge", "calls in progress", NULL);
    label(scrape, kpi_rows_of_kind(report, report->profile, KPI_NODE_COUNTER));
    stpcpy(scrape->name, "kprof_counted_total");
    put_family(scrape, "counter", "the sum of KP_COUNT", NULL);
    /* Prometheus takes any fall of a counter for a restart, and would count the whole sum again. */
    scrape->is_of_falling = true;
    stpcpy(scrape->name, "kprof_balance");
    put_family(scrape, "gauge", "the sum of KP_COUNT", NULL);
    scrape->is_of_falling = false;
    label(scrape, kpi_rows_of_kind(report, report->profile, KPI_NODE_GAUGE));
    stpcpy(scrape->name, "kprof_level");
    put_family(scrape, "gauge", "the last KP_GAUGE", NULL);
}
