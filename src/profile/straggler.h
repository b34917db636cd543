/* The rank that a job's other ranks wait for. */
#ifndef KPI_PROFILE_STRAGGLER_H
#define KPI_PROFILE_STRAGGLER_H

#include "profile/profile.h"

struct kpi_straggler {
    const kp_node *scope;            /* where it is slow; the root if that is in no one scope */
    const struct kpi_spread *spread; /* of its time there, outside MPI; it is the max_rank */
    double ratio;                    /* to the other ranks' mean; 0 if they have no time there */
    const kp_node *call;             /* of the MPI function that the others wait in most */
    int64_t wait_ns;                 /* in that function, summed over them */
};

/* The straggler has the most time outside MPI, or else in one scope that all ranks run. Its lead
 * and the others' mean wait must each be a tenth of the run. Its scope has over half of that lead.
 *
 * False if no rank holds up the job. Also without scopes for MPI's calls, since a rank that waits
 * then looks like one that computes. */
bool kpi_find_straggler(const kp_profile *profile, struct kpi_straggler *found);

#endif
