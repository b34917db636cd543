/* The flame graph of a comparison: the scopes and call stacks of all its runs, as one tree. A
 * function has one row under a scope, but a box for each way in which it was called. */
#ifndef CLI_DIFF_BOXES_H
#define CLI_DIFF_BOXES_H

#include "cli/diff/comparison.h"
#include "profile/intern.h"

struct diff_box {
    struct diff_box *parent; /* NULL for the whole program */
    const kp_node *path;     /* NULL for the outer frames that a cut stack lacks */

    const char *name; /* of those frames */
    double sums[2];   /* of its weight with all under it, over the old and over the new runs */
    uint32_t number;  /* for the caller to use */
};

/* Starts as all zero but for the arena. */
struct diff_boxes {
    struct kpi_arena *arena;
    struct kpi_set each; /* parents come first */
};

/* In an average run of one side. */
double diff_box_width(const struct diff_comparison *comparison, const struct diff_box *box,
                      bool is_new);

/* The factor by which a box has changed beyond noise: 1 if it has not, 0 if it has vanished and
 * infinity if it is new. The comparison has been judged. */
double diff_box_factor(const struct diff_comparison *comparison, const struct diff_box *box);

#endif
