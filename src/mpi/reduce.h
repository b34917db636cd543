/* The reduction of the ranks' profiles along a binomial tree, over any way of passing messages.
 * A rank holds its own profile, its running sum and one child's sum at a time. */
#ifndef KPI_MPI_REDUCE_H
#define KPI_MPI_REDUCE_H

#include "mpi/buffer.h"
#include "profile/profile.h"

/* An empty message says that its sender has failed. The bytes are from kpi_buffer_new(), and
 * whoever is given a message frees them. */
struct kpi_message {
    char *bytes;
    size_t length;
};

struct kpi_post {
    int rank, size;
    /* Does not wait for the receiver. */
    void (*send)(struct kpi_post *post, int to, struct kpi_message message);
    /* Gives an empty message if none comes. */
    struct kpi_message (*receive)(struct kpi_post *post, int from);
};

/* Gives the sum of all on rank 0, and otherwise NULL. A rank that fails, or whose `own` is NULL,
 * still takes part, and rank 0 then gets NULL. */
kp_profile *kpi_reduce(struct kpi_post *post, const kp_profile *own);

/* Gives rank 0's `verdict` on every rank, or false where it did not arrive. */
bool kpi_announce(struct kpi_post *post, bool verdict);

#endif
