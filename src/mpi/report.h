/* A job's merged report, which the core writes, or `kprof run` where that writes the outputs. */
#ifndef KPI_MPI_REPORT_H
#define KPI_MPI_REPORT_H

#include <mpi.h>

#include "runtime/core.h"

struct kpi_job {
    const struct kpi_core *core;
    MPI_Comm comm;
    bool has_failed; /* A merge has, so messages may be left over. */
};

/* Collective, and waits for all ranks. Returns whether rank 0 has got the sum in `*merged`. */
bool kpi_merge_job(struct kpi_job *job, const kp_profile *own, kp_profile **merged);

/* Collective, and takes `own` over. If the merge fails, each rank writes its own profile. Returns 0
 * or a negative errno. */
int kpi_report_job(struct kpi_job *job, kp_profile *own, const char *destinations,
                   enum kpi_occasion occasion);

/* Frees the communicator where that is safe. */
void kpi_end_job(struct kpi_job *job);

#endif
