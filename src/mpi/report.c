#include "mpi/report.h"

#include <errno.h>

#include "mpi/buffer.h"
#include "mpi/command.h"
#include "mpi/exchange.h"

/* Ranks may arrive hours apart, so the wait for all of them has no limit. */
bool kpi_merge_job(struct kpi_job *job, const kp_profile *own, kp_profile **merged) {
    PMPI_Barrier(job->comm);
    bool is_merged = kpi_mpi_merge(job->core, job->comm, own, merged);
    job->has_failed |= !is_merged;
    return is_merged;
}

/* The command reads the scopes from the core's file, which is written again at exit. Returns
 * whether the job is merged. */
static bool report_through_command(struct kpi_job *job, const struct kpi_command *command,
                                   kp_profile *scopes, enum kpi_occasion occasion, bool *is_saved) {
    char *bytes = NULL;
    bool is_written =
        scopes && job->core->write_job(scopes, NULL, false, NULL, KPI_AT_CHECKPOINT) == 0;
    kp_profile *own = is_written ? kpi_fetch_own_profile(command, &bytes) : NULL, *merged = NULL;
    bool is_merged = kpi_merge_job(job, own, &merged);
    *is_saved = is_merged && kpi_tell_merged(command, merged, occasion);
    kp_profile_free(merged);
    kp_profile_free(own);
    kpi_buffer_free(bytes);
    return is_merged;
}

/* A job that has recorded nothing since a reset must not replace the reports from before it. */
static bool has_only_reset(const struct kpi_job *job, const kp_profile *own) {
    int has_rank = own && own->run.epoch > 1 && kpi_profile_is_empty(own), have_all = 0;
    PMPI_Allreduce(&has_rank, &have_all, 1, MPI_INT, MPI_MIN, job->comm);
    return have_all;
}

/* A rank that is alone keeps its threads and timeline. */
int kpi_report_job(struct kpi_job *job, kp_profile *own, const char *destinations,
                   enum kpi_occasion occasion) {
    int ranks = 0;
    PMPI_Comm_size(job->comm, &ranks);
    struct kpi_command command;
    bool is_relayed = ranks > 1 && !destinations && kpi_find_command(&command);
    bool is_saved = true;
    if ((occasion == KPI_AT_EXIT && has_only_reset(job, own)) ||
        (is_relayed && report_through_command(job, &command, own, occasion, &is_saved))) {
        kp_profile_free(own);
        return is_saved ? 0 : -EIO;
    }
    kp_profile *merged = NULL;
    bool is_merged = ranks > 1 && !is_relayed && kpi_merge_job(job, own, &merged);
    int result = job->core->write_job(own, merged, is_merged, destinations, occasion);
    if (!is_merged && !(own && ranks == 1))
        result = -EIO;
    kp_profile_free(merged);
    if (occasion != KPI_AT_EXIT)
        kp_profile_free(own);
    return result;
}

/* MPICH aborts on freeing a communicator that has unmatched messages. */
void kpi_end_job(struct kpi_job *job) {
    if (!job->has_failed)
        PMPI_Comm_free(&job->comm);
}
