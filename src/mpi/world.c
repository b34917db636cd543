/* The report of a job whose ranks have the wrappers, and need not call kp_mpi_init(). */
#include "base/values.h"
#include "mpi/finalize.h"
#include "mpi/payload.h"
#include "mpi/report.h"
#include "mpi/roll_call.h"
#include "system/shield.h"

static const struct kpi_core *core;
static double started_at;

/* A rank that is late cannot be told from one without the wrappers, and the ranks of a long run end
 * further apart. */
static double patience_seconds(void) {
    const double least = 30, most = 600;
    int64_t ns = core->option(KPI_OPTION_MPI_TIMEOUT);
    return ns == KPI_AUTOMATIC ? kpi_least(kpi_most((PMPI_Wtime() - started_at) / 10, least), most)
                               : (double)ns * 1e-9;
}

/* Gives a communicator of all ranks, or MPI_COMM_NULL. The program would wait for its slowest rank
 * here without kprof too, so that is a call like its others. */
static MPI_Comm await_ranks(void) {
    static const kp_site_ finalize = {.name = "MPI_Finalize", .object_id = &kp_object_id_};
    MPI_Comm all;
    core->begin_at(&finalize);
    bool have_all_come = kpi_call_roll(patience_seconds(), &all);
    core->end_at(&finalize);
    if (have_all_come)
        return all;
    core->warn(KPI_WRITE_FAILED,
               "not all ranks came to merge their profiles at MPI_Finalize, so each writes "
               "its own: give every rank --mpi or libkprof_pmpi, or raise "
               "KPROF_MPI_TIMEOUT if some end much later; `kprof merge` adds up the files",
               1);
    return MPI_COMM_NULL;
}

static int on_finalize(MPI_Comm self, int key, void *value, void *context) {
    (void)self, (void)key, (void)value, (void)context;
    if (kpi_program_has_joined())
        return MPI_SUCCESS;
    KPI_SHIELD();
    struct kpi_job job = {core, await_ranks(), false};
    if (job.comm == MPI_COMM_NULL) {
        core->write_job(core->last_snapshot(), NULL, false, NULL, KPI_AT_EXIT);
    } else {
        kpi_report_job(&job, core->last_snapshot(), NULL, KPI_AT_EXIT);
        kpi_end_job(&job);
    }
    return MPI_SUCCESS;
}

/* Asking first puts the merge after what the program's own libraries do at MPI_Finalize. */
static void watch_world(const struct kpi_core *wrappers_core) {
    KPI_SHIELD();
    struct kpi_membership member = {.launch.ranks = 1};
    core = wrappers_core;
    started_at = PMPI_Wtime();
    PMPI_Comm_rank(MPI_COMM_WORLD, &member.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &member.launch.ranks);
    core->join_job(member);
    if (member.launch.ranks > 1)
        kpi_call_at_finalize(on_finalize);
}

const struct kpi_mpi_services kpx_mpi_services = {KPI_CORE_BUILD, kpi_mpi_bytes_of, watch_world};
