/* A call that runs in stretches, as a generator's does. Each stretch adds to the total of the path
 * that it ran in, at once, so that totals and shares always hold. The call is counted at its end,
 * with the sum of them as its length, in the path where it began. */
#ifndef KPI_RECORD_STRETCHES_H
#define KPI_RECORD_STRETCHES_H

#include "record/tree.h"

struct kpi_stretch {
    kp_stretches_ *so_far;
    bool is_last;
};

/* Takes the place of kpi_cell_add_call() for the top call, while the tree has a `stretch`. */
void kpi_add_stretch(struct kpi_tree *tree, struct kpi_call *call, struct kpi_ending *ending);

/* kpi_stack_end_text() for such a call. */
void kpi_end_stretch(struct kpi_tree *tree, const kp_site_ *site, struct kpi_stretch stretch);

#endif
