/* Every wait has a limit, since a rank whose MPI calls fail cannot tell the others. */
#include "mpi/exchange.h"

#include <limits.h>

#include "mpi/reduce.h"

enum { PATIENCE_SECONDS = 60, PORTABLE_TAGS = 32768 };

struct exchange {
    struct kpi_post post;
    MPI_Comm comm;
    int tag; /* new each time, so that what one exchange gave up on cannot reach the next */
    double deadline;
    /* A rank sends one message to its parent, and one to each child. */
    MPI_Request requests[1 + sizeof(int) * CHAR_BIT];
    char *buffers[1 + sizeof(int) * CHAR_BIT];
    size_t sent;
};

static void send_message(struct kpi_post *post, int to, struct kpi_message message) {
    struct exchange *exchange = (struct exchange *)post;
    int length = message.length <= INT_MAX ? (int)message.length : 0;
    if (PMPI_Isend(message.bytes, length, MPI_BYTE, to, exchange->tag, exchange->comm,
                   &exchange->requests[exchange->sent]) == MPI_SUCCESS)
        exchange->buffers[exchange->sent++] = message.bytes;
    else
        kpi_buffer_free(message.bytes);
}

/* The length of the message from that rank, once it is there; -1 if it does not come. */
static int await(const struct exchange *exchange, int from) {
    MPI_Status status;
    int is_there = 0, length = -1;
    while (PMPI_Iprobe(from, exchange->tag, exchange->comm, &is_there, &status) == MPI_SUCCESS &&
           !is_there && PMPI_Wtime() < exchange->deadline) {
    }
    if (is_there)
        PMPI_Get_count(&status, MPI_BYTE, &length);
    return length;
}

static struct kpi_message receive_message(struct kpi_post *post, int from) {
    const struct exchange *exchange = (struct exchange *)post;
    int length = await(exchange, from);
    char *bytes = length >= 0 ? kpi_buffer_new((size_t)length + 1) : NULL;
    bool has_come = bytes && PMPI_Recv(bytes, length, MPI_BYTE, from, exchange->tag, exchange->comm,
                                       MPI_STATUS_IGNORE) == MPI_SUCCESS;
    return (struct kpi_message){bytes, has_come ? (size_t)length : 0};
}

/* MPI may still read the buffer of a message that nobody has taken, so that one is not freed. */
static void finish_sending(struct exchange *exchange) {
    for (size_t i = 0; i < exchange->sent; i++) {
        int is_done = 0;
        while (PMPI_Test(&exchange->requests[i], &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
               !is_done && PMPI_Wtime() < exchange->deadline) {
        }
        if (is_done)
            kpi_buffer_free(exchange->buffers[i]);
        else if (exchange->requests[i] != MPI_REQUEST_NULL)
            PMPI_Request_free(&exchange->requests[i]);
    }
}

bool kpi_mpi_merge(const struct kpi_core *core, MPI_Comm comm, const kp_profile *own,
                   kp_profile **merged) {
    static unsigned exchanges;
    struct exchange exchange = {.post = {.send = send_message, .receive = receive_message},
                                .comm = comm,
                                .tag = (int)(exchanges++ % PORTABLE_TAGS)};
    PMPI_Comm_rank(comm, &exchange.post.rank);
    PMPI_Comm_size(comm, &exchange.post.size);
    exchange.deadline = PMPI_Wtime() + PATIENCE_SECONDS;
    *merged = kpi_reduce(&exchange.post, own);
    /* The verdict gets more time, since a parent may spend all of its own on another child before
     * it sends one. */
    exchange.deadline += PATIENCE_SECONDS;
    bool is_merged = kpi_announce(&exchange.post, *merged != NULL);
    finish_sending(&exchange);
    if (!is_merged && exchange.post.rank == 0)
        core->warn(KPI_WRITE_FAILED,
                   "the ranks' profiles cannot be merged, so each rank keeps its own: a rank is "
                   "out of memory or has another build of kprof, or MPI has failed",
                   1);
    return is_merged;
}
