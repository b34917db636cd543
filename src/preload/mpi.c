/* --mpi: the wrappers record for the run's core. */
#include <time.h>

#include "mpi/wrappers/call.h"
#include "mpi/wrappers/library.h"
#include "preload/preload.h"
#include "system/clock.h"

const struct kpi_core *kpi_wrappers_core(void) {
    return kpx_join_run();
}

/* The command has to know whether the program has worked on after the merge. Its samples cannot
 * tell, since MPI_Finalize may spin. */
static int64_t cpu_at_finalize_ns, finalized_ns;

static int64_t cpu_ns(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * KPI_SECOND + now.tv_nsec;
}

static int finalize(const char *name, const void *caller) {
    int (*next)(void) = (int (*)(void))kpi_find_in_mpi(name, caller);
    int result = next ? next() : -1;
    cpu_at_finalize_ns = cpu_ns();
    finalized_ns = kpi_monotonic_ns();
    return result;
}

KPI_EXPORT int MPI_Finalize(void);
int MPI_Finalize(void) {
    return finalize("MPI_Finalize", __builtin_return_address(0));
}

KPI_EXPORT int PMPI_Finalize(void);
int PMPI_Finalize(void) {
    return finalize("PMPI_Finalize", __builtin_return_address(0));
}

__attribute__((destructor)) static void note_later_work(void) {
    if (!kpx_tally || !finalized_ns)
        return;
    kpx_tally->cpu_after_mpi_ns = cpu_ns() - cpu_at_finalize_ns;
    kpx_tally->wall_after_mpi_ns = kpi_monotonic_ns() - finalized_ns;
}
