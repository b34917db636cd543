/* Adds a run's amounts of a sum or a level to the rows of a comparison. */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "cli/diff/runs.h"
#include "cli/views/call_tree.h"

/* The noise of an amount takes its square, which must be finite too. */
static const double largest_amount = 1e150;

/* A row's figures in one run. */
struct run_amount {
    struct kpi_amount amount;
    double samples;
};

/* Counts and samples miss nothing, so a scope without any has 0. A meter may just not have been
 * read while a scope ran. */
static bool is_zero_if_unknown(const struct kpi_metric *metric) {
    return metric->is_exact || metric->sample_count;
}

/* `scope` is the node of the run whose calls the amount is from. */
static void add_amount(const struct diff_run *run, const kp_node *path, const kp_node *scope,
                       struct run_amount given) {
    const struct kpi_metric *metric = run->comparison->metric;
    struct diff_figures *side = diff_figures_of(run, path);
    if (!side)
        return;
    side->is_present = true;
    side->is_open |= run->is_partial && (scope->open > 0 || !scope->parent);
    side->calls +=
        scope->parent ? ((double)kpi_node_calls(scope) + (double)scope->open) / run->parts : 1;
    double figure = path->parent ? kpi_figure_of(metric, given.amount) : given.amount.total;
    if (!kpi_is_known(figure) && !is_zero_if_unknown(metric)) {
        side->unknown_runs++;
        return;
    }
    figure = kpi_add_known(0, figure) / run->parts;
    side->total += kpi_add_known(0, given.amount.total) / run->parts;
    side->self += kpi_add_known(0, given.amount.self) / run->parts;
    side->estimated += given.amount.estimated / run->parts;
    side->samples += kpi_add_known(0, given.samples);
    side->marks |= given.amount.estimated > 0 && kpi_is_estimate(given.amount) ? DIFF_ESTIMATE : 0;
    /* The number of samples is taken to be a Poisson count. */
    double variance = given.samples >= 1 ? figure * figure / given.samples : 0;
    diff_series_add(&side->mean, (struct diff_reading){.value = figure, .variance = variance});
}

static kp_node *add_path(const struct diff_run *run, kp_node *parent, const char *name,
                         enum kpi_node_kind kind) {
    struct kpi_identity identity = {
        .name = kpi_text_of(name), .hash = kpi_hash_string(name), .kind = kind};
    return kpi_profile_child(run->comparison->paths, parent, &identity);
}

/* Lines, offsets and folders differ between builds, so a frame goes by its function, or else by the
 * name of its object. */
kp_node *diff_function_of(const struct diff_run *run, const struct kpi_stack *stack) {
    const struct kpi_frame *frame = stack->frame;
    kp_node *scope =
        stack->node->parent ? run->paths[stack->node->index] : run->comparison->outside;
    const char *slash = strrchr(frame->object, '/'), *object = slash ? slash + 1 : frame->object;
    const char *name = !*frame->function && *object ? object : frame->name;
    return add_path(run, scope, name, DIFF_FUNCTION_NODE);
}

/* `functions` has the path of each stack's innermost function, by index. */
static bool is_recursive(const struct kpi_stack *stack, kp_node *const *functions) {
    const struct kpi_stack *caller = stack->caller;
    while (caller && functions[caller->index] != functions[stack->index])
        caller = caller->caller;
    return caller != NULL;
}

/* A function has one row under each scope, whoever called it. Its total takes in its callees. */
static void add_functions(const struct diff_run *run, const struct kpi_metric *metric) {
    const kp_profile *paths = run->comparison->paths;
    size_t count = run->profile->stacks.count;
    kp_node **functions = kpi_allocate(run->scratch, (count + 1) * sizeof(kp_node *));
    const struct kpi_stack *stack;
    for (size_t i = 0; functions && (stack = kpi_stack_at(run->profile, i)); i++) {
        if (stack->frame->kind != KPI_FRAME_MISSING && kpi_stack_amount(metric, stack).total > 0)
            run->scratch->failed |= !(functions[i] = diff_function_of(run, stack));
    }
    struct {
        const kp_node *scope;
        int depth;
        struct run_amount given;
    } *sums = kpi_allocate(run->scratch, paths->node_count * sizeof *sums);
    if (!functions || !sums)
        return;
    for (size_t i = 0; (stack = kpi_stack_at(run->profile, i)); i++) {
        if (!functions[i])
            continue;
        struct kpi_amount amount = kpi_stack_amount(metric, stack);
        struct run_amount *sum = &sums[functions[i]->index].given;
        sums[functions[i]->index].scope = stack->node;
        int *depth = &sums[functions[i]->index].depth;
        *depth = *depth && *depth < stack->depth ? *depth : stack->depth;
        sum->amount.self += amount.self;
        if (is_recursive(stack, functions))
            continue;
        sum->amount.total += amount.total;
        if (metric->sample_count)
            sum->samples += kpi_stack_amount(metric->sample_count, stack).total;
    }
    for (uint32_t i = 0; i < paths->node_count; i++) {
        if (sums[i].scope && diff_figures_of(run, paths->nodes[i])) {
            add_amount(run, paths->nodes[i], sums[i].scope, sums[i].given);
            run->comparison->rows[i].stack_depth = sums[i].depth;
        }
    }
    struct diff_side *side = run->is_new ? &run->comparison->new : &run->comparison->old;
    side->most_cut = fmax(side->most_cut, cli_amount_on_cut_stacks(run->profile, metric) /
                                              kpi_held_amount(metric, &run->profile->root).total);
}

/* A counter that has overflowed is NaN, which would pass for one that the scope does not have. */
static bool can_be_compared(const struct kpi_measure *measure, const kp_node *scope) {
    const struct kpi_identity *name = measure->metric->counter;
    const kp_node *counter = name ? kpi_profile_lookup(measure->tree, scope, name) : NULL;
    struct kpi_amount amount = kpi_amount_of(measure, scope);
    return !(counter && isnan(counter->amount)) &&
           !(fmax(fabs(amount.self), fabs(amount.total)) > largest_amount);
}

bool diff_add_amounts(const struct diff_run *run, const struct kpi_metric *metric) {
    struct diff_comparison *comparison = run->comparison;
    const struct kpi_metric *sample_count = comparison->metric->sample_count;
    struct kpi_measure measure = {0};
    if (metric)
        measure = kpi_measure(run->scratch, metric, run->profile);
    comparison->outside = add_path(run, run->paths[0], "(outside any scope)", KPI_NODE_OVERFLOW);
    if (metric && metric->is_on_stacks)
        add_functions(run, metric);
    for (const kp_node *scope = &run->profile->root; scope; scope = scope->next) {
        if (metric && !can_be_compared(&measure, scope))
            return false;
        struct kpi_amount amount = metric ? kpi_amount_of(&measure, scope) : KPI_NO_AMOUNT;
        struct kpi_amount samples =
            sample_count ? kpi_held_amount(sample_count, scope) : KPI_NO_AMOUNT;
        const kp_node *path = run->paths[scope->index];
        if (!scope->parent) {
            struct kpi_amount whole = {0, amount.total, amount.estimated};
            add_amount(run, path, scope, (struct run_amount){whole, samples.total});
            path = comparison->outside;
            amount = (struct kpi_amount){amount.self, amount.self, 0};
            samples.total = samples.self;
        }
        add_amount(run, path, scope, (struct run_amount){amount, samples.total});
    }
    return true;
}
