/* The `callers` view: each name, with those that call it and those that it calls. The names are
 * the scopes, and then the functions of the call stacks. */
#include "base/sort.h"
#include "cli/views/stack_table.h"
#include "cli/views/views.h"
#include "output/csv.h"
#include "output/grid.h"
#include "output/notes.h"
#include "profile/callers/callers.h"

/* A name, or under that an edge which has the name at one of its ends. */
struct row {
    const kp_node *figures;
    const kp_node *other; /* the name at the edge's other end; NULL in a name's own row */
    enum kpi_edge_end other_end;
    struct row *next; /* under the same name */
};

struct listing {
    struct kpi_callers callers;
    struct kpi_measure of_names, of_edges;
    struct kpi_rows names;                 /* the heaviest first */
    struct row *row_of;                    /* each name's, by its index */
    const struct kpi_metric *stack_metric; /* NULL unless the names are functions of call stacks */
    struct cli_rivals *rivals;
};

static bool is_heavier(const void *a, const void *b, const void *measure) {
    return kpi_is_heavier(measure, a, b);
}

/* It takes in the names that only lead to others, which a walk would pass over. */
static struct kpi_rows heaviest_first(struct kpi_report *report, const kp_profile *flat,
                                      const struct kpi_measure *measure) {
    struct kpi_rows rows = {kpi_allocate(report->scratch, flat->node_count * sizeof(kp_node *)), 0};
    for (uint32_t i = 1; rows.nodes && i < flat->node_count; i++)
        if (kpi_node_is_scope(flat->nodes[i]))
            rows.nodes[rows.count++] = flat->nodes[i];
    kpi_sort(report->scratch, (void **)rows.nodes, rows.count, is_heavier, measure);
    return rows;
}

/* Each name is followed by its callers and then its callees, the heaviest first. The caller frees
 * `callers` even if this fails for lack of memory. */
static bool list(struct kpi_report *report, struct listing *listing) {
    struct kpi_arena *scratch = report->scratch;
    const struct kpi_callers *callers = &listing->callers;
    *listing = (struct listing){.callers = kpi_find_callers(report->profile)};
    scratch->failed |= !callers->names;
    if (!callers->names)
        return false;
    listing->of_names = kpi_measure_flattened(scratch, &report->measure, callers->names);
    listing->of_edges = kpi_measure_flattened(scratch, &report->measure, callers->edges);
    listing->names = heaviest_first(report, callers->names, &listing->of_names);
    listing->row_of = kpi_allocate(scratch, callers->names->node_count * sizeof(struct row));
    struct kpi_rows edges = heaviest_first(report, callers->edges, &listing->of_edges);
    struct row *spare = kpi_allocate(scratch, KPI_EDGE_ENDS * edges.count * sizeof *spare);
    if (scratch->failed)
        return false;
    for (uint32_t i = 0; i < callers->names->node_count; i++)
        listing->row_of[i].figures = callers->names->nodes[i];
    /* Rows are linked in at the front, so the last ones come first. */
    for (enum kpi_edge_end other = KPI_CALLEE; other <= KPI_CALLER; other++) {
        enum kpi_edge_end own = other == KPI_CALLEE ? KPI_CALLER : KPI_CALLEE;
        for (size_t i = edges.count; i-- > 0; spare++) {
            const kp_node *edge = edges.nodes[i];
            struct row *name = &listing->row_of[kpi_name_at(callers, edge, own)->index];
            *spare = (struct row){edge, kpi_name_at(callers, edge, other), other, name->next};
            name->next = spare;
        }
    }
    return true;
}

static const enum kpi_column columns[] = {KPI_COLUMN_CALLS, KPI_COLUMN_OPEN,
                                          KPI_COLUMN_METRIC_TOTAL, KPI_COLUMN_TOTAL_SHARE,
                                          KPI_COLUMN_METRIC_SELF};

static bool has_few_samples(const struct listing *listing, const struct row *row) {
    const struct kpi_metric *count =
        listing->stack_metric ? listing->stack_metric->sample_count : NULL;
    return count && cli_are_few_samples(kpi_held_amount(count, row->figures).total);
}

static void show_name(struct kpi_report *report, const struct listing *listing,
                      const kp_node *name) {
    enum { FIGURES_WIDTH = 34 };
    cli_show_shortened(report, listing->rivals, kp_node_name(name),
                       listing->stack_metric ? CLI_REPORT_WIDTH - FIGURES_WIDTH - report->column
                                             : CLI_WIDEST_NAME);
}

static void show_label(struct kpi_report *report, const void *listing, const void *item,
                       size_t end) {
    const struct row *row = item;
    (void)end;
    if (row->other) {
        kpi_puts(report, row->other_end == KPI_CALLER ? "    from " : "    to   ");
        show_name(report, listing, row->other);
        kpi_puts(report, has_few_samples(listing, row) ? " ?" : "");
        return;
    }
    kpi_use_ink(report, KPI_BOLD);
    show_name(report, listing, row->figures);
    kpi_use_ink(report, KPI_PLAIN);
    kpi_show_marks(report, row->figures);
    kpi_puts(report, has_few_samples(listing, row) ? " ?" : "");
}

static void format_cells(struct kpi_report *report, const void *context, const void *item,
                         kpi_cell *cells) {
    const struct listing *listing = context;
    const struct row *row = item;
    for (size_t i = 0; i < KPI_LENGTH(columns); i++) {
        if (row)
            kpi_column_figure(report, row->other ? &listing->of_edges : &listing->of_names,
                              columns[i], row->figures, cells[i]);
        else
            kpi_format(cells[i], sizeof *cells, "%s", kpi_column_heading(report, columns[i]));
    }
}

static void show_names(struct kpi_report *report, struct listing *listing) {
    size_t most = listing->names.count + KPI_EDGE_ENDS * (size_t)listing->callers.edges->node_count;
    void **rows = kpi_allocate(report->scratch, most * sizeof *rows);
    if (report->style.arrange_rows)
        report->style.arrange_rows(report, &listing->names, &listing->of_names, false);
    char heading[2 * KPI_FIGURE_SIZE] = "scope";
    if (listing->stack_metric)
        kpi_format(heading, sizeof heading, "function, by %s", listing->stack_metric->heading);
    struct kpi_grid grid = {.heading = heading,
                            .rows = rows,
                            .columns = KPI_LENGTH(columns),
                            .context = listing,
                            .label = show_label,
                            .format = format_cells,
                            .widest_label = 160,
                            .narrowest_cell = 6,
                            .is_airy = true};
    for (size_t i = 0; rows && i < listing->names.count; i++)
        for (struct row *row = &listing->row_of[listing->names.nodes[i]->index]; row;
             row = row->next)
            rows[grid.count++] = row;
    kpi_end_line(report);
    kpi_show_grid(report, &grid);
    struct cli_stack_table notes = {0};
    for (size_t i = 0; rows && i < grid.count; i++)
        notes.has_uncertain_rows |= has_few_samples(listing, rows[i]);
    cli_show_stack_footnote(report, &notes);
}

typedef void (*listing_fn)(struct kpi_report *report, struct listing *listing);

static void use_listing(struct kpi_report *report, listing_fn use,
                        const struct kpi_metric *stack_metric, const kp_profile *whole) {
    struct listing listing;
    bool is_listed = list(report, &listing);
    listing.stack_metric = stack_metric;
    listing.rivals = cli_rivals_in(report->scratch, whole);
    if (is_listed)
        use(report, &listing);
    kpi_free_callers(&listing.callers);
}

/* For that while, the report is of a profile whose scopes are the functions. */
static void use_functions(struct kpi_report *report, const struct kpi_metric *metric,
                          listing_fn use) {
    const kp_profile *profile = report->profile;
    struct kpi_measure measure = report->measure;
    kp_profile *functions = cli_functions_as_scopes(profile, metric);
    report->scratch->failed |= !functions;
    if (functions && functions->root.first_child) {
        report->profile = functions;
        report->measure = kpi_measure(report->scratch, metric, functions);
        use_listing(report, use, metric, profile);
    }
    report->profile = profile;
    report->measure = measure;
    kp_profile_free(functions);
}

void cli_view_callers(struct kpi_report *report) {
    if (!kpi_has_only_stacks(report->profile))
        use_listing(report, show_names, NULL, report->profile);
    struct kpi_metric_list metrics = cli_stack_metrics_to_show(report);
    for (size_t i = 0; i < metrics.count; i++)
        use_functions(report, metrics.each[i], show_names);
}

static void write_edge(struct kpi_report *report, const struct kpi_measure *measure,
                       const kp_node *caller, const struct row *edge, bool is_function) {
    const struct kpi_metric *metric = measure->metric;
    struct kpi_amount amount = kpi_amount_of(measure, edge->figures);
    double per_unit = metric->unit == KPI_IN_NS ? 1e9 : 1;
    bool is_untimed = is_function || edge->figures->identity.kind == KPI_NODE_KERNEL;
    kpi_csv_begin_row(report);
    kpi_csv_text(report, kp_node_name(caller));
    kpi_csv_text(report, kp_node_name(edge->other));
    kpi_csv_count(report, is_function ? -1 : kpi_node_calls(edge->figures));
    kpi_csv_seconds(report, is_untimed ? -1 : edge->figures->total_ns);
    kpi_csv_seconds(report, is_untimed ? -1 : edge->figures->self_ns);
    if (!metric->weigh) {
        kpi_csv_text(report, metric->name);
        kpi_csv_amount(report, amount.total / per_unit);
        kpi_csv_amount(report, amount.self / per_unit);
    }
    kpi_puts(report, "\n");
}

static void write_edges(struct kpi_report *report, struct listing *listing) {
    for (size_t i = 0; i < listing->names.count; i++) {
        const kp_node *name = listing->names.nodes[i];
        for (const struct row *edge = listing->row_of[name->index].next; edge; edge = edge->next)
            if (edge->other_end == KPI_CALLEE)
                write_edge(report, &listing->of_edges, name, edge, listing->stack_metric != NULL);
    }
}

void cli_write_callers_csv(struct kpi_report *report) {
    const struct kpi_metric *metric = report->measure.metric;
    kpi_printf(report, "rank,caller,callee,calls,time,self%s\n",
               metric->weigh ? "" : ",metric,metric_total,metric_self");
    use_listing(report, write_edges, NULL, report->profile);
    if (metric->is_on_stacks)
        use_functions(report, metric, write_edges);
}
