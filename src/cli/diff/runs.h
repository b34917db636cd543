/* What the comparison of times and that of amounts each do with the runs. */
#ifndef CLI_DIFF_RUNS_H
#define CLI_DIFF_RUNS_H

#include "cli/diff/comparison.h"
#include "profile/stacks.h"

#define DIFF_NO_MEMORY "out of memory"
#define DIFF_LEAST_SHARE 0.01 /* of the whole program, for a row to matter */

/* A profile that is being added to a comparison. */
struct diff_run {
    struct diff_comparison *comparison;
    const kp_profile *profile;
    struct kpi_arena *scratch;
    kp_node **paths; /* for each scope of the profile, by index, its node in the comparison */
    double parts;    /* how many profiles were merged into it */
    double ranks;    /* the same if they are one job; else 1 */
    double wall_ns;  /* of one part; NaN if unknown */
    bool is_partial, is_new;
};

/* Finds or makes the node in `paths` for each scope of `profile`. Returns them by index in an array
 * from `scratch`, or NULL without memory. */
kp_node **diff_match_paths(kp_profile *paths, const kp_profile *profile, struct kpi_arena *scratch);

/* Returns the figures of a path on the run's side, which are valid until the next call. Returns
 * NULL, and fails the run's scratch memory, if `path` is NULL or there is no room for its row. */
struct diff_figures *diff_figures_of(const struct diff_run *run, const kp_node *path);

/* Adds the times of the run's calls to the rows. */
void diff_add_times(const struct diff_run *run);

/* Adds the run's amounts of `metric` to the rows, or zeros if that is NULL. Returns false if an
 * amount is not finite or too large to compare. */
bool diff_add_amounts(const struct diff_run *run, const struct kpi_metric *metric);

/* Finds or makes the path of a stack's innermost function. NULL without memory. */
kp_node *diff_function_of(const struct diff_run *run, const struct kpi_stack *stack);

/* Adds the run's widths to the comparison's boxes, once its rows have been added. */
void diff_add_boxes(const struct diff_run *run, const struct kpi_metric *metric);

/* These two are diff_judge() for times and for amounts. */
void diff_judge_times(struct diff_comparison *comparison);
void diff_judge_amounts(struct diff_comparison *comparison);

#endif
