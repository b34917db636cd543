/* A call of the program's to MPI, as a scope. */
#ifndef KPI_MPI_WRAPPERS_CALL_H
#define KPI_MPI_WRAPPERS_CALL_H

#include "mpi/services.h"

enum { KPI_MOST_ARGUMENTS = 13 };

/* A function has two names. MPI's Fortran bindings call it by either, and others use the second to
 * get past tools like this one. */
enum kpi_mpi_entry { KPI_BY_MPI_NAME, KPI_BY_PMPI_NAME, KPI_MPI_ENTRIES };

struct kpi_mpi_function {
    kp_site_ site;
    struct kpi_mpi_signature signature;
    void (*next[KPI_MPI_ENTRIES])(void); /* NULL until its first call */
};

/* Calls the function behind that name, and gives its result. `caller` is a return address. */
int kpi_mpi_call(struct kpi_mpi_function *function, enum kpi_mpi_entry entry,
                 const kpi_word arguments[KPI_MOST_ARGUMENTS], const void *caller);

/* Each library that the wrappers are built into defines this. It is called once. */
const struct kpi_core *kpi_wrappers_core(void);

#endif
