/* One profile for all the ranks of an MPI job. Link libkprof_mpi and libkprof.
 *
 * Each call is collective over the communicator, and counts as an MPI call for the level of thread
 * support. Each gives 0 or a negative errno, and a warning says why.
 *
 * Scopes that are open at MPI_Finalize are reported as open. Ranks with KPROF_ENABLE=0 take part
 * with empty trees. A rank that exits without MPI_Finalize, or whose kp_mpi_init() failed, writes
 * its own profile at exit. If the merge fails, as when a rank is out of memory or MPI returns an
 * error, there is one warning and each rank writes its own.
 *
 * A rank that records after MPI_Finalize reports only that part at exit, so that the files add up.
 * With checkpoints, %r or %p, its file is whole instead. */
#ifndef KPROF_MPI_H
#define KPROF_MPI_H

#include <kprof/kprof.h>

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Call once, after MPI_Init. MPI_Finalize then writes one merged report in place of those at exit.
 * The options of the barrier count as they are at this call.
 * Fails with -ENOTCONN while MPI is not running, -EALREADY the second time, -EINVAL for a null
 * communicator or an intercommunicator, -ENOTSUP with a libkprof of another build, and -EIO if MPI
 * fails or another rank has such a libkprof. */
KP_API_ int kp_mpi_init(MPI_Comm comm);

/* Sets `*merged` on the communicator's rank 0, for kp_profile_free(), and to NULL on the others.
 * Fails with -ENOTCONN without kp_mpi_init(), and -EIO if the merge cannot be done. */
KP_API_ int kp_mpi_snapshot(kp_profile **merged);

/* kp_write() of the merged profile. Fails as kp_write() and kp_mpi_snapshot() do. After a failed
 * merge, each rank has written its own. Under a mode of `kprof run`, a merge of several ranks waits
 * for the command, and gives -EIO if that fails to write a file. */
KP_API_ int kp_mpi_write(const char *destination);

#ifdef KPROF_DISABLE
/* clang-format off */
KP_API_ int kp_mpi_init(MPI_Comm comm) { return (void)comm, 0; }
KP_API_ int kp_mpi_snapshot(kp_profile **merged) { if (merged) *merged = KP_NULL_; return 0; }
KP_API_ int kp_mpi_write(const char *destination) { return (void)destination, 0; }
/* clang-format on */
#else
/* The subroutines of the module kprof_mpi, as Fortran compilers name and call them. An absent
 * argument is NULL. */
KP_API_ void kp_mpi_init_(const MPI_Fint *comm, int *status);
KP_API_ void kp_mpi_write_(const char *destination, int *status, size_t length);
#endif

#ifdef __cplusplus
}
#endif
#endif
