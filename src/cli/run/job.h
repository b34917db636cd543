/* The command's side of mpi/handover.h. */
#ifndef CLI_RUN_JOB_H
#define CLI_RUN_JOB_H

#include "cli/run/reports.h"

/* Accepts one connection from a rank, and serves it. */
void cli_serve_rank(int listener, struct cli_reports *reports);

/* Whether what the modes have seen of a merged rank since its last reset is no more than
 * MPI_Finalize and exit leave. */
bool cli_is_negligible_remainder(const struct cli_reports *reports,
                                 const struct cli_process *remainder);

/* Whether this very profile has been written as part of a kp_mpi_write(). */
bool cli_is_in_requested_merge(const struct cli_reports *reports,
                               const struct cli_process *process);

/* Writes the last profile of a process that is part of a merged one, to wherever that does not
 * stand for it. Returns false, with nothing done, for any other process. */
bool cli_deliver_beside_job(struct cli_reports *reports, const struct cli_process *process);

#endif
