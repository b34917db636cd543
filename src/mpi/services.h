/* What libkprof_mpi does for the wrappers. They know nothing of MPI's types, and leave all that
 * depends on those to it. */
#ifndef KPI_MPI_SERVICES_H
#define KPI_MPI_SERVICES_H

#include "runtime/core.h"

/* An argument of an MPI function. Each is an integer or a pointer, and so is passed in one word. */
typedef uintptr_t kpi_word;

/* Which arguments say what a call sends. Most are named after the first function that has them. */
enum kpi_payload {
    KPI_SENDS_NOTHING,
    KPI_LIKE_SEND,
    KPI_LIKE_PSEND,
    KPI_LIKE_START,
    KPI_LIKE_STARTALL,
    KPI_LIKE_BCAST,
    KPI_LIKE_REDUCE,
    KPI_LIKE_ALLREDUCE,
    KPI_LIKE_REDUCE_SCATTER,
    KPI_LIKE_REDUCE_SCATTER_BLOCK,
    KPI_LIKE_GATHER,
    KPI_LIKE_GATHERV,
    KPI_LIKE_ALLGATHER,
    KPI_LIKE_ALLGATHERV,
    KPI_LIKE_SCATTER,
    KPI_LIKE_SCATTERV,
    KPI_LIKE_ALLTOALL,
    KPI_LIKE_ALLTOALLV,
    KPI_LIKE_ALLTOALLW,
    KPI_LIKE_NEIGHBOR_ALLTOALL,
    KPI_LIKE_NEIGHBOR_ALLTOALLV,
    KPI_LIKE_NEIGHBOR_ALLTOALLW,
    KPI_LIKE_GET_ACCUMULATE,
    KPI_LIKE_FETCH_AND_OP,
    KPI_LIKE_COMPARE_AND_SWAP,
    KPI_LIKE_FILE_WRITE,
    KPI_LIKE_FILE_WRITE_AT,
};

enum kpi_mpi_trait {
    KPI_LARGE_COUNTS = 1, /* they are of the type MPI_Count */
    KPI_PERSISTENT = 2,   /* its last argument is a request, which sends at each MPI_Start */
    KPI_STARTS_MPI = 4,
};

struct kpi_mpi_signature {
    _Alignas(4) uint8_t arity; /* so that all of it is read at once */
    uint8_t payload, traits;
};

struct kpi_mpi_services {
    uint64_t build; /* KPI_CORE_BUILD; it is first in every release */
    /* The bytes that a call has been given to send, once it has succeeded. The result is negative
     * for a function that sends none itself. */
    double (*bytes_of)(struct kpi_mpi_signature signature, const kpi_word *arguments);
    /* Has MPI_Finalize merge the profiles of all ranks. It follows MPI_Init, and sends nothing. */
    void (*watch_world)(const struct kpi_core *core);
};

__attribute__((visibility("default"))) extern const struct kpi_mpi_services kpx_mpi_services;

#endif
