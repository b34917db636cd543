/* Programs that never call kp_mpi_init(). Each checks what MPI gives it. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "../../preload/programs/spin.h"
#include "scenario.h"

#define WORLD MPI_COMM_WORLD

static int rank, ranks;
static int out[64], in[64];

static void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    for (int i = 0; i < 64; i++)
        out[i] = rank + 1;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests */
static void send_messages(void) {
    KP_SCOPE("messages");
    int other = 1 - rank;
    MPI_Request requests[2];
    MPI_Datatype every_other;
    MPI_Type_vector(3, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Irecv(in, 6, MPI_INT, other, 0, WORLD, &requests[0]);
    MPI_Isend(out, 2, every_other, other, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    CHECK(in[5] == other + 1);
    MPI_Type_free(&every_other);
    /* MPI may give a new type the handle of the one that was freed. */
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Sendrecv_replace(in, 4, pair, other, 3, other, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
    MPI_Sendrecv(out, 5, MPI_INT, other, 1, in, 9, MPI_INT, other, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(out, 7, MPI_INT, MPI_PROC_NULL, 0, WORLD);

    MPI_Recv_init(in, 4, MPI_INT, other, 2, WORLD, &requests[0]);
    MPI_Send_init(out, 4, MPI_INT, other, 2, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, (MPI_Status[2]){0});
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* What the standard lets a rank leave out is left out. */
static void call_collectives(void) {
    KP_SCOPE("collectives");
    const int counts[] = {1, 2}, places[] = {0, 8}, own_counts[] = {rank + 1, rank + 1};
    MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD);
    CHECK(in[2] == 3);
    MPI_Bcast(in, 10, MPI_INT, 1, WORLD);
    MPI_Gather(rank ? out : MPI_IN_PLACE, rank ? 2 : 0, rank ? MPI_INT : MPI_DATATYPE_NULL, in, 2,
               MPI_INT, 0, WORLD);
    MPI_Scatterv(out, rank ? NULL : counts, rank ? NULL : places,
                 rank ? MPI_DATATYPE_NULL : MPI_INT, in, rank + 1, MPI_INT, 0, WORLD);
    MPI_Alltoall(out, 3, MPI_INT, in, 3, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, own_counts, places, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &ranks, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 4, MPI_INT, in, 4, MPI_INT, ring);
    MPI_Comm_free(&ring);

    KP_SCOPE("between groups");
    MPI_Comm both;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &both);
    MPI_Bcast(in, 5, MPI_INT, rank ? 0 : MPI_ROOT, both);
    MPI_Reduce(out, in, 7, MPI_INT, MPI_SUM, rank ? 0 : MPI_ROOT, both);
    MPI_Comm_free(&both);
}

static void use_a_window(void) {
    KP_SCOPE("window");
    MPI_Win window;
    int *shared;
    MPI_Win_allocate_shared(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &shared, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 9, MPI_INT, 1 - rank, 0, 9, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(shared[8] == 2 - rank);
    MPI_Win_lock_all(0, window);
    MPI_Request request;
    /* No function has more arguments. */
    MPI_Rget_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, 1 - rank, 0, 2, MPI_INT, MPI_SUM, window,
                        &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_Win_unlock_all(window);
    CHECK(in[1] == rank + 1);
    MPI_Win_free(&window);
}

static void use_a_file(void) {
    KP_SCOPE("file");
    MPI_File file;
    MPI_Offset far = (MPI_Offset)rank << 32;
    CHECK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                        MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_write_at(file, far, out, 11, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, far, in, 11, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(in[10] == rank + 1);
    MPI_File_close(&file);
}

SCENARIO(every_kind) {
    start();
    send_messages();
    call_collectives();
    use_a_window();
    use_a_file();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Ssend(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD) != MPI_SUCCESS);
    PMPI_Barrier(WORLD);
    return MPI_Finalize();
}

static void add_up(void) {
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(in[0] == ranks * (ranks + 1) / 2);
}

SCENARIO(one_sum) {
    start();
    add_up();
    return MPI_Finalize();
}

static void *volatile block;

static __attribute__((noinline)) void compute(void) {
    KP_SCOPE("compute");
    free(block = malloc(1000003));
    SPIN (60)
        ;
}

SCENARIO(computes) {
    start();
    compute();
    add_up();
    return MPI_Finalize();
}

/* Its argument is the number of milliseconds. */
SCENARIO(writes_on_the_way) {
    start();
    CHECK(kp_write(NULL) == 0);
    add_up();
    MPI_Finalize();
    return 0;
}

SCENARIO(goes_on_after_finalize) {
    start();
    add_up();
    MPI_Finalize();
    if (rank == 1) {
        KP_SCOPE("afterwards");
        SPIN (strtol(arguments[0], NULL, 10))
            ;
    }
    return 0;
}

/* The last rank takes any message for that many milliseconds, while the others are in MPI_Finalize.
 */
SCENARIO(listens) {
    start();
    add_up();
    for (long ms = strtol(arguments[0], NULL, 10); ms > 0 && rank == ranks - 1; ms -= 10) {
        int has_message;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &has_message, MPI_STATUS_IGNORE);
        CHECK(!has_message);
        usleep(10000);
    }
    return MPI_Finalize();
}

/* Programs do this, although the standard forbids it. */
SCENARIO(leaves_a_receive_pending) {
    static char bytes[1 << 20], zeros[sizeof bytes];
    static MPI_Request request;
    start();
    MPI_Irecv(bytes, sizeof bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Finalize(); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    return memcmp(bytes, zeros, sizeof bytes) != 0;
}

/* Rank 1 sleeps, which takes as long on a busy machine. The argument says where others wait. */
SCENARIO(straggles) {
    start();
    KP_BEGIN("solve");
    KP_BEGIN("stencil");
    usleep(rank == 1 ? 900000 : 20000);
    KP_END("stencil");
    if (!strcmp(arguments[0], "MPI_Allreduce"))
        add_up();
    KP_END("solve");
    return MPI_Finalize();
}
