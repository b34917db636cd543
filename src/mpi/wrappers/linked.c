/* As libkprof_pmpi, the wrappers record for the shared core. */
#include <kprof/backend.h>

#include "mpi/wrappers/call.h"

const struct kpi_core *kpi_wrappers_core(void) {
    if (kpx_core()->build == KPI_CORE_BUILD)
        return kpx_core();
    kp_backend_warn("libkprof_pmpi and libkprof are of different builds");
    return NULL;
}
