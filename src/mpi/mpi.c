/* The public calls, and the report at MPI_Finalize. This library calls MPI by its PMPI_ names, so
 * that no tool takes its calls for the program's. */
#include <kprof/mpi.h>

#include <kprof/backend.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "mpi/barrier.h"
#include "mpi/finalize.h"
#include "mpi/report.h"
#include "system/shield.h"

static enum { NOT_STARTED, STARTED, FINISHED } state;
static struct kpi_job job;

static bool core_is_of_this_build(void) {
    return kpx_core()->build == KPI_CORE_BUILD;
}

static int refuse(int error, const char *message) {
    if (core_is_of_this_build())
        kpx_core()->warn(KPI_BAD_VALUE, message, 1);
    else
        kp_backend_warn(message);
    return -error;
}

static int on_finalize(MPI_Comm self, int key, void *value, void *context) {
    (void)self, (void)key, (void)value, (void)context;
    if (state != STARTED)
        return MPI_SUCCESS;
    KPI_SHIELD();
    /* First, so that the wait for the other ranks is not part of the scopes that are open. */
    kp_profile *own = kpx_core()->last_snapshot();
    kpi_mpi_barrier_stop(job.comm);
    kpi_report_job(&job, own, NULL, KPI_AT_EXIT);
    kpi_end_job(&job);
    state = FINISHED;
    return MPI_SUCCESS;
}

bool kpi_program_has_joined(void) {
    return state != NOT_STARTED;
}

/* Either all ranks will merge at MPI_Finalize, or none. A rank whose core is of another build takes
 * part too, or the others would wait for it. */
static bool join(MPI_Comm comm) {
    if (PMPI_Comm_dup(comm, &job.comm) != MPI_SUCCESS)
        return false;
    PMPI_Comm_set_errhandler(job.comm, MPI_ERRORS_RETURN);
    int is_ready = core_is_of_this_build() && kpi_call_at_finalize(on_finalize), all_are_ready = 0;
    PMPI_Allreduce(&is_ready, &all_are_ready, 1, MPI_INT, MPI_MIN, job.comm);
    if (!all_are_ready)
        PMPI_Comm_free(&job.comm);
    return all_are_ready;
}

/* Some launchers name no job. Groups of ranks could not agree on one id, and go without. */
static void agree_on_id(struct kpi_membership member) {
    int size = 0;
    uint32_t proposal = (uint32_t)time(NULL) << 12 ^ (uint32_t)getpid();
    PMPI_Comm_size(job.comm, &size);
    if (size == member.launch.ranks && PMPI_Allreduce(&proposal, &member.launch.id, 1, MPI_UINT32_T,
                                                      MPI_MAX, job.comm) == MPI_SUCCESS)
        kpx_core()->join_job(member);
}

static int check_mpi(void) {
    int has_begun = 0, has_ended = 0;
    PMPI_Initialized(&has_begun);
    PMPI_Finalized(&has_ended);
    if (!has_begun)
        return refuse(ENOTCONN, "kp_mpi_init() was called before MPI_Init()");
    return has_ended ? refuse(ENOTCONN, "kp_mpi_init() was called after MPI_Finalize()") : 0;
}

int kp_mpi_init(MPI_Comm comm) {
    KPI_SHIELD();
    int result = check_mpi(), is_between_groups = 0;
    if (result)
        return result;
    if (state != NOT_STARTED)
        return refuse(EALREADY, "kp_mpi_init() was called a second time");
    /* A handle that was never set is all zero, which is not MPI_COMM_NULL. */
    if (comm == MPI_COMM_NULL || !comm)
        return refuse(EINVAL, "kp_mpi_init() was given a null communicator");
    if (PMPI_Comm_test_inter(comm, &is_between_groups) != MPI_SUCCESS || is_between_groups)
        return refuse(EINVAL, "kp_mpi_init() needs an intracommunicator");
    if (!core_is_of_this_build()) {
        join(comm);
        return refuse(ENOTSUP, "libkprof_mpi and libkprof are of different builds");
    }
    /* Ranks go by the numbers that the launcher's messages use, which no two groups share. */
    struct kpi_membership member = {.launch.ranks = 1};
    PMPI_Comm_rank(MPI_COMM_WORLD, &member.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &member.launch.ranks);
    struct kpi_barrier_wish wish = kpx_core()->join_job(member);
    if (!join(comm))
        return refuse(EIO, "kp_mpi_init(): MPI has failed or a rank has another build of kprof, so "
                           "each rank writes its own profile");
    agree_on_id(member);
    kpi_mpi_barrier_start(job.comm, wish);
    job.core = kpx_core();
    state = STARTED;
    return 0;
}

int kp_mpi_snapshot(kp_profile **merged) {
    KPI_SHIELD();
    if (merged)
        *merged = NULL;
    if (state != STARTED)
        return refuse(ENOTCONN, "kp_mpi_snapshot() works between kp_mpi_init() and MPI_Finalize()");
    kp_profile *own = kp_snapshot(), *sum = NULL;
    bool is_merged = kpi_merge_job(&job, own, &sum);
    kp_profile_free(own);
    if (merged)
        *merged = sum;
    else
        kp_profile_free(sum);
    return is_merged ? 0 : -EIO;
}

int kp_mpi_write(const char *destination) {
    KPI_SHIELD();
    if (state != STARTED)
        return refuse(ENOTCONN, "kp_mpi_write() works between kp_mpi_init() and MPI_Finalize()");
    /* It takes part all the same, or the other ranks would wait for it. */
    bool is_empty = destination && kpi_trim(kpi_text_of(destination)).length == 0;
    int result = kpi_report_job(&job, kp_snapshot(), destination, KPI_ON_REQUEST);
    return is_empty ? refuse(EINVAL, "cannot write the profile: the destination is empty") : result;
}

void kp_mpi_init_(const MPI_Fint *comm, int *status) {
    KPI_SHIELD();
    int result = check_mpi();
    result = result ? result : kp_mpi_init(PMPI_Comm_f2c(*comm));
    if (status)
        *status = result;
}

void kp_mpi_write_(const char *destination, int *status, size_t length) {
    KPI_SHIELD();
    char *text = destination ? strndup(destination, length) : NULL;
    /* Without memory it must still take part, which it does with an empty destination. */
    int result = kp_mpi_write(destination && !text ? "" : text);
    free(text);
    if (status)
        *status = result;
}
