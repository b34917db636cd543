/* Reduces each profile to a few figures per row, so that only one is in memory at a time. */
#include "cli/diff/runs.h"

#include <math.h>
#include <stdlib.h>

#include "cli/views/shorten.h"

/* A program that calls exit() leaves scopes open, and is complete all the same. */
static bool is_partial(const kp_profile *profile) {
    if (profile->run.occasion != KPI_ON_REQUEST)
        return profile->run.occasion != KPI_AT_EXIT;
    KPI_EACH_NODE (node, profile)
        if (node->open > 0)
            return true;
    return false;
}

/* The ranks of a job run side by side. Other parts have had their wall times added up. */
static struct diff_run run_of(const kp_profile *profile) {
    double parts = fmax((double)profile->run.merged, 1);
    double ranks = profile->run.job.count > 0 ? parts : 1;
    double wall_ns = profile->run.wall_ns > 0 ? (double)profile->run.wall_ns : (double)NAN;
    return (struct diff_run){.profile = profile,
                             .parts = parts,
                             .ranks = ranks,
                             .wall_ns = wall_ns * ranks / parts,
                             .is_partial = is_partial(profile)};
}

static bool give_each_path_a_row(struct diff_comparison *comparison) {
    const kp_profile *paths = comparison->paths;
    if (paths->node_count > comparison->capacity) {
        size_t capacity = (size_t)paths->node_count + paths->node_count / 4;
        struct diff_row *rows = reallocarray(comparison->rows, capacity, sizeof *rows);
        if (!rows)
            return false;
        comparison->rows = rows;
        comparison->capacity = capacity;
    }
    for (size_t i = comparison->count; i < paths->node_count; i++)
        comparison->rows[i] = (struct diff_row){.node = paths->nodes[i]};
    comparison->count = paths->node_count;
    return true;
}

struct diff_figures *diff_figures_of(const struct diff_run *run, const kp_node *path) {
    if (!path || !give_each_path_a_row(run->comparison)) {
        run->scratch->failed = true;
        return NULL;
    }
    struct diff_row *row = &run->comparison->rows[path->index];
    return run->is_new ? &row->new : &row->old;
}

const char *diff_add_run(struct diff_comparison *comparison, const kp_profile *profile,
                         const struct kpi_metric *metric, bool is_new) {
    /* A metric that is read from calls has nothing outside scopes, and would pass any gate. */
    if (comparison->metric->read && !profile->root.next)
        return "it has no scopes to compare";
    if (comparison->paths && comparison->paths->flat != profile->flat)
        return "a flattened profile cannot be compared with a tree";
    if (!comparison->paths && !(comparison->paths = kpi_profile_new()))
        return DIFF_NO_MEMORY;
    comparison->paths->flat = profile->flat;
    comparison->rivals = cli_rivals_in(comparison->paths->arena, comparison->paths);

    KPI_SCRATCH(scratch);
    struct diff_run run = run_of(profile);
    run.comparison = comparison;
    run.scratch = &scratch;
    run.is_new = is_new;
    run.paths = diff_match_paths(comparison->paths, profile, &scratch);
    if (!run.paths)
        return DIFF_NO_MEMORY;
    if (diff_is_of_times(comparison))
        diff_add_times(&run);
    else if (!diff_add_amounts(&run, metric))
        return "an amount of the metric is not finite, or is past 1e150";
    if (comparison->boxes && metric && !scratch.failed)
        diff_add_boxes(&run, metric);

    struct diff_side *side = is_new ? &comparison->new : &comparison->old;
    side->runs++;
    side->wall_ns += run.wall_ns;
    side->has_merged |= run.parts > 1;
    comparison->is_partial |= run.is_partial;
    return scratch.failed ? DIFF_NO_MEMORY : NULL;
}

static void average(struct diff_figures *side, size_t runs) {
    double known_runs = fmax((double)runs - side->unknown_runs, 1);
    side->total /= known_runs;
    side->self /= known_runs;
    side->estimated /= known_runs;
    side->detached_ns /= known_runs;
    side->outside_ns /= known_runs;
    side->calls /= (double)runs;
}

void diff_judge(struct diff_comparison *comparison) {
    comparison->old.wall_ns /= (double)comparison->old.runs;
    comparison->new.wall_ns /= (double)comparison->new.runs;
    for (size_t i = 0; i < comparison->count; i++) {
        average(&comparison->rows[i].old, comparison->old.runs);
        average(&comparison->rows[i].new, comparison->new.runs);
    }
    (diff_is_of_times(comparison) ? diff_judge_times : diff_judge_amounts)(comparison);
    for (size_t i = 0; i < comparison->count; i++)
        comparison->regressions += diff_is_regression(&comparison->rows[i]);
}

void diff_free(struct diff_comparison *comparison) {
    kp_profile_free(comparison->paths);
    free(comparison->rows);
}
