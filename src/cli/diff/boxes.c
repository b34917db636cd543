#include "cli/diff/boxes.h"

#include <math.h>
#include <string.h>

#include "cli/diff/runs.h"

static struct diff_box *add_box(const struct diff_run *run, struct diff_box *parent,
                                const kp_node *path, double weight) {
    struct diff_boxes *boxes = run->comparison->boxes;
    struct diff_box key = {.parent = parent, .path = path};
    struct diff_box *box =
        kpi_intern(boxes->arena, &boxes->each, &key, offsetof(struct diff_box, name), sizeof key);
    run->scratch->failed |= !box;
    if (box && weight > 0)
        box->sums[run->is_new] += weight / run->parts;
    return box;
}

/* `found` has the box of each stack, by index. */
static void add_stacks(const struct diff_run *run, const struct kpi_metric *metric,
                       const kp_node *scope, struct diff_box *top, struct diff_box **found) {
    KPI_EACH_STACK (stack, scope) {
        double total = kpi_stack_amount(metric, stack).total;
        if (!(total > 0))
            continue;
        const struct kpi_frame *frame = stack->frame;
        const kp_node *path =
            frame->kind == KPI_FRAME_MISSING ? NULL : diff_function_of(run, stack);
        struct diff_box *caller = stack->caller ? found[stack->caller->index] : top;
        struct diff_box *box = found[stack->index] =
            caller ? add_box(run, caller, path, total) : NULL;
        if (box && !path && !box->name)
            box->name =
                kpi_copy_text(run->comparison->boxes->arena, frame->name, strlen(frame->name));
    }
}

void diff_add_boxes(const struct diff_run *run, const struct kpi_metric *metric) {
    const kp_profile *profile = run->profile;
    struct kpi_measure measure = kpi_measure(run->scratch, metric, profile);
    struct diff_box **of_scopes =
        kpi_allocate(run->scratch, profile->node_count * sizeof(struct diff_box *));
    struct diff_box **of_stacks =
        kpi_allocate(run->scratch, (profile->stacks.count + 1) * sizeof(struct diff_box *));
    for (const kp_node *scope = &profile->root; scope && !run->scratch->failed;
         scope = scope->next) {
        struct kpi_amount weight = kpi_weight_of(&measure, scope);
        struct diff_box *box = of_scopes[scope->index] =
            add_box(run, scope->parent ? of_scopes[scope->parent->index] : NULL,
                    run->paths[scope->index], weight.total);
        if (box && !scope->parent && run->comparison->outside)
            box = add_box(run, box, run->comparison->outside, weight.self);
        if (metric->is_on_stacks)
            add_stacks(run, metric, scope, box, of_stacks);
    }
}

double diff_box_width(const struct diff_comparison *comparison, const struct diff_box *box,
                      bool is_new) {
    return box->sums[is_new] / (double)(is_new ? comparison->new.runs : comparison->old.runs);
}

/* A call's time and the number of calls are judged apart, and only what has changed counts. */
static double factor_of_row(const struct diff_row *row) {
    if (!diff_is_on_both_sides(row))
        return row->new.is_present ? (double)INFINITY : row->old.is_present ? 0 : 1;
    double factor = row->calls ? row->new.calls / row->old.calls : 1;
    if (row->change && row->ratio.value > 0)
        return factor * row->ratio.value;
    return row->change == DIFF_MORE ? (double)INFINITY : row->change ? 0 : factor;
}

double diff_box_factor(const struct diff_comparison *comparison, const struct diff_box *box) {
    if (!box->path)
        return 1;
    const struct diff_row *row = &comparison->rows[box->path->index];
    double factor = factor_of_row(row);
    if (!diff_is_function(box->path) || factor == 1 || !diff_is_on_both_sides(row))
        return factor;
    /* A function is judged as a whole. Its change shows under the callers that have a part in it.
     */
    double old = diff_box_width(comparison, box, false),
           new = diff_box_width(comparison, box, true);
    if (diff_is_per_call(comparison) && row->old.calls > 0 && row->new.calls > 0)
        new *= row->old.calls / row->new.calls;
    if (!diff_differ(old, new) || (new > old) != (factor > 1))
        return 1;
    return old > 0 ? new / old : (double)INFINITY;
}
