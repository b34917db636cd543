/* The one list of the functions that are wrapped. Each row has the name without its MPI_, the
 * number of arguments, and which of them say what it sends. The includer defines WRAP(name, arity,
 * payload, traits).
 *
 * The counter `bytes` follows the rules in mpi/payload.h. MPI_Start and MPI_Startall have what
 * their persistent requests were made to send, and a call that fails has none. */
#include <mpi.h>

#if MPI_VERSION >= 4
#define SINCE_MPI_4(rows) rows
#else
#define SINCE_MPI_4(rows)
#endif

#define NONE KPI_SENDS_NOTHING
#define PLAIN(name, arity) WRAP(name, arity, NONE, 0)
/* One with counts, and its twin for large counts. */
#define COUNTED_AS(name, arity, payload, traits)                                                   \
    WRAP(name, arity, payload, traits)                                                             \
    SINCE_MPI_4(WRAP(name##_c, arity, payload, (traits) | KPI_LARGE_COUNTS))
#define COUNTED(name, arity, payload) COUNTED_AS(name, arity, payload, 0)
/* The blocking, the nonblocking and the persistent form. */
#define MESSAGE(name, nonblocking)                                                                 \
    COUNTED(name, 6, KPI_LIKE_SEND)                                                                \
    COUNTED(nonblocking, 7, KPI_LIKE_SEND)                                                         \
    COUNTED_AS(name##_init, 7, KPI_LIKE_SEND, KPI_PERSISTENT)
#define COLLECTIVE(name, arity, nonblocking, its_arity, persistent_arity, payload)                 \
    COUNTED(name, arity, payload)                                                                  \
    COUNTED(nonblocking, its_arity, payload)                                                       \
    SINCE_MPI_4(COUNTED_AS(name##_init, persistent_arity, payload, KPI_PERSISTENT))

/* clang-format off */
/* MPI_Finalize is left out. Its wait is timed from inside, in mpi/world.c, and a program that links
 * the wrappers needs one reference that keeps the linker from dropping MPI. */
WRAP(Init, 2, NONE, KPI_STARTS_MPI)
WRAP(Init_thread, 4, NONE, KPI_STARTS_MPI)

/* Point to point */
MESSAGE(Send, Isend)
MESSAGE(Bsend, Ibsend)
MESSAGE(Ssend, Issend)
MESSAGE(Rsend, Irsend)
COUNTED(Recv, 7, NONE)
COUNTED(Irecv, 7, NONE)
COUNTED_AS(Recv_init, 7, NONE, KPI_PERSISTENT)
COUNTED(Mrecv, 5, NONE)
COUNTED(Imrecv, 5, NONE)
COUNTED(Sendrecv, 12, KPI_LIKE_SEND)
COUNTED(Sendrecv_replace, 9, KPI_LIKE_SEND)
COUNTED(Buffer_detach, 2, NONE)
PLAIN(Probe, 4) PLAIN(Iprobe, 5) PLAIN(Mprobe, 5) PLAIN(Improbe, 6)
WRAP(Start, 1, KPI_LIKE_START, 0)
WRAP(Startall, 2, KPI_LIKE_STARTALL, 0)
#if MPI_VERSION >= 4
COUNTED(Isendrecv, 12, KPI_LIKE_SEND)
COUNTED(Isendrecv_replace, 9, KPI_LIKE_SEND)
WRAP(Psend_init, 9, KPI_LIKE_PSEND, KPI_PERSISTENT | KPI_LARGE_COUNTS)
WRAP(Precv_init, 9, NONE, KPI_PERSISTENT)
PLAIN(Pready, 2) PLAIN(Pready_range, 3) PLAIN(Pready_list, 3) PLAIN(Parrived, 3)
#endif

/* Waits */
PLAIN(Wait, 2) PLAIN(Waitall, 3) PLAIN(Waitany, 4) PLAIN(Waitsome, 5)
PLAIN(Test, 3) PLAIN(Testall, 4) PLAIN(Testany, 5) PLAIN(Testsome, 5)
PLAIN(Request_get_status, 3) PLAIN(Cancel, 1)

/* Collectives */
PLAIN(Barrier, 1) PLAIN(Ibarrier, 2)
SINCE_MPI_4(WRAP(Barrier_init, 3, NONE, KPI_PERSISTENT))
COLLECTIVE(Bcast, 5, Ibcast, 6, 7, KPI_LIKE_BCAST)
COLLECTIVE(Reduce, 7, Ireduce, 8, 9, KPI_LIKE_REDUCE)
COLLECTIVE(Allreduce, 6, Iallreduce, 7, 8, KPI_LIKE_ALLREDUCE)
COLLECTIVE(Scan, 6, Iscan, 7, 8, KPI_LIKE_ALLREDUCE)
COLLECTIVE(Exscan, 6, Iexscan, 7, 8, KPI_LIKE_ALLREDUCE)
COLLECTIVE(Reduce_scatter, 6, Ireduce_scatter, 7, 8, KPI_LIKE_REDUCE_SCATTER)
COLLECTIVE(Reduce_scatter_block, 6, Ireduce_scatter_block, 7, 8, KPI_LIKE_REDUCE_SCATTER_BLOCK)
COLLECTIVE(Gather, 8, Igather, 9, 10, KPI_LIKE_GATHER)
COLLECTIVE(Gatherv, 9, Igatherv, 10, 11, KPI_LIKE_GATHERV)
COLLECTIVE(Allgather, 7, Iallgather, 8, 9, KPI_LIKE_ALLGATHER)
COLLECTIVE(Allgatherv, 8, Iallgatherv, 9, 10, KPI_LIKE_ALLGATHERV)
COLLECTIVE(Scatter, 8, Iscatter, 9, 10, KPI_LIKE_SCATTER)
COLLECTIVE(Scatterv, 9, Iscatterv, 10, 11, KPI_LIKE_SCATTERV)
COLLECTIVE(Alltoall, 7, Ialltoall, 8, 9, KPI_LIKE_ALLTOALL)
COLLECTIVE(Alltoallv, 9, Ialltoallv, 10, 11, KPI_LIKE_ALLTOALLV)
COLLECTIVE(Alltoallw, 9, Ialltoallw, 10, 11, KPI_LIKE_ALLTOALLW)
COLLECTIVE(Neighbor_allgather, 7, Ineighbor_allgather, 8, 9, KPI_LIKE_ALLGATHER)
COLLECTIVE(Neighbor_allgatherv, 8, Ineighbor_allgatherv, 9, 10, KPI_LIKE_ALLGATHERV)
COLLECTIVE(Neighbor_alltoall, 7, Ineighbor_alltoall, 8, 9, KPI_LIKE_NEIGHBOR_ALLTOALL)
COLLECTIVE(Neighbor_alltoallv, 9, Ineighbor_alltoallv, 10, 11, KPI_LIKE_NEIGHBOR_ALLTOALLV)
COLLECTIVE(Neighbor_alltoallw, 9, Ineighbor_alltoallw, 10, 11, KPI_LIKE_NEIGHBOR_ALLTOALLW)

/* Making a communicator is collective too. */
PLAIN(Comm_dup, 2) PLAIN(Comm_idup, 3) PLAIN(Comm_dup_with_info, 3) PLAIN(Comm_free, 1)
PLAIN(Comm_create, 3) PLAIN(Comm_create_group, 4) PLAIN(Comm_split, 4) PLAIN(Comm_split_type, 5)
PLAIN(Intercomm_create, 6) PLAIN(Intercomm_merge, 3) PLAIN(Cart_create, 6) PLAIN(Cart_sub, 3)
PLAIN(Graph_create, 6) PLAIN(Dist_graph_create, 9) PLAIN(Dist_graph_create_adjacent, 10)
PLAIN(Comm_spawn, 8) PLAIN(Comm_spawn_multiple, 9) PLAIN(Comm_accept, 5) PLAIN(Comm_connect, 5)
PLAIN(Comm_disconnect, 1)

/* One-sided */
COUNTED(Put, 8, KPI_LIKE_SEND)
COUNTED(Rput, 9, KPI_LIKE_SEND)
COUNTED(Get, 8, NONE)
COUNTED(Rget, 9, NONE)
COUNTED(Accumulate, 9, KPI_LIKE_SEND)
COUNTED(Raccumulate, 10, KPI_LIKE_SEND)
COUNTED(Get_accumulate, 12, KPI_LIKE_GET_ACCUMULATE)
COUNTED(Rget_accumulate, 13, KPI_LIKE_GET_ACCUMULATE)
WRAP(Fetch_and_op, 7, KPI_LIKE_FETCH_AND_OP, 0)
WRAP(Compare_and_swap, 7, KPI_LIKE_COMPARE_AND_SWAP, 0)
COUNTED(Win_create, 6, NONE)
COUNTED(Win_allocate, 6, NONE)
COUNTED(Win_allocate_shared, 6, NONE)
PLAIN(Win_create_dynamic, 3) PLAIN(Win_attach, 3) PLAIN(Win_detach, 2) PLAIN(Win_free, 1)
PLAIN(Win_fence, 2) PLAIN(Win_post, 3) PLAIN(Win_start, 3) PLAIN(Win_complete, 1)
PLAIN(Win_wait, 1) PLAIN(Win_test, 2) PLAIN(Win_sync, 1)
PLAIN(Win_lock, 4) PLAIN(Win_lock_all, 2) PLAIN(Win_unlock, 2) PLAIN(Win_unlock_all, 1)
PLAIN(Win_flush, 2) PLAIN(Win_flush_all, 1) PLAIN(Win_flush_local, 2) PLAIN(Win_flush_local_all, 1)

/* Files. Each way of reading has a way of writing with the same arguments. */
#define TRANSFER(prefix, suffix, arity, payload)                                                   \
    COUNTED(prefix##read##suffix, arity, NONE) COUNTED(prefix##write##suffix, arity, payload)
TRANSFER(File_, , 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_, _all, 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_, _shared, 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_, _ordered, 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_, _all_begin, 4, KPI_LIKE_FILE_WRITE)
TRANSFER(File_, _ordered_begin, 4, KPI_LIKE_FILE_WRITE)
TRANSFER(File_, _at, 6, KPI_LIKE_FILE_WRITE_AT)
TRANSFER(File_, _at_all, 6, KPI_LIKE_FILE_WRITE_AT)
TRANSFER(File_, _at_all_begin, 5, KPI_LIKE_FILE_WRITE_AT)
TRANSFER(File_i, , 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_i, _shared, 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_i, _at, 6, KPI_LIKE_FILE_WRITE_AT)
#if MPI_VERSION > 3 || MPI_SUBVERSION >= 1
TRANSFER(File_i, _all, 5, KPI_LIKE_FILE_WRITE)
TRANSFER(File_i, _at_all, 6, KPI_LIKE_FILE_WRITE_AT)
#endif
PLAIN(File_read_all_end, 3) PLAIN(File_read_at_all_end, 3) PLAIN(File_read_ordered_end, 3)
PLAIN(File_write_all_end, 3) PLAIN(File_write_at_all_end, 3) PLAIN(File_write_ordered_end, 3)
PLAIN(File_open, 5) PLAIN(File_close, 1) PLAIN(File_delete, 2) PLAIN(File_sync, 1)
PLAIN(File_get_size, 2) PLAIN(File_set_size, 2) PLAIN(File_preallocate, 2)
PLAIN(File_set_view, 6) PLAIN(File_set_info, 2) PLAIN(File_set_atomicity, 2)
PLAIN(File_seek, 3) PLAIN(File_seek_shared, 3)
    /* clang-format on */
