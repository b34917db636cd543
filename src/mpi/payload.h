#ifndef KPI_MPI_PAYLOAD_H
#define KPI_MPI_PAYLOAD_H

#include "mpi/services.h"

/* This is `bytes_of` of the services: counts times the size of the datatype.
 * - A send, a put, an accumulate or a write to a file has its buffer, or 0 with MPI_PROC_NULL or
 *   MPI_NO_OP.
 * - A reduction, a scan or a gather has the rank's contribution, also with MPI_IN_PLACE.
 * - A broadcast has its buffer at the root, and 0 elsewhere.
 * - A scatter at its root, and an all-to-all, have the blocks for all ranks, their own too. */
double kpi_mpi_bytes_of(struct kpi_mpi_signature signature, const kpi_word *arguments);

#endif
