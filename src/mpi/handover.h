/* How a rank and its `kprof run` hand each other profiles for a merged report.
 *
 * Only the command can put names to addresses, and only the rank can reach other hosts. So the rank
 * fetches its finished profile from the command, merges over MPI, and hands back the result. Each
 * step is one connection to a socket in the run's folder: a request, and then a profile in the form
 * of profile/sum/wire.h up to the end of the stream. */
#ifndef KPI_MPI_HANDOVER_H
#define KPI_MPI_HANDOVER_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

#include "mpi/buffer.h"

#define KPI_JOB_SOCKET "job"

/* The answer to either of the last two is one byte if the files are saved, and else nothing. */
enum kpi_job_step {
    KPI_FETCH_OWN,      /* the command answers with the rank's profile */
    KPI_TELL_LAST,      /* the job's profile at MPI_Finalize follows, from rank 0 alone */
    KPI_TELL_REQUESTED, /* the same for kp_mpi_write() */
};

struct kpi_job_request {
    int32_t step, pid;
};

static inline bool kpi_send_all(int socket, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(socket, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

/* Gives all up to the end of the stream, for kpi_buffer_free(), or NULL on failure. */
static inline char *kpi_receive_all(int socket, size_t *length) {
    enum { LEAST_ROOM = 1 << 16 };
    char *bytes = NULL, *larger;
    for (*length = 0; (larger = kpi_buffer_new(2 * *length + LEAST_ROOM));) {
        if (bytes)
            memcpy(larger, bytes, *length);
        kpi_buffer_free(bytes);
        bytes = larger;
        ssize_t received = recv(socket, bytes + *length, *length + LEAST_ROOM, MSG_WAITALL);
        if (received == 0)
            return bytes;
        if (received < 0 && errno != EINTR)
            break;
        *length += received < 0 ? 0 : (size_t)received;
    }
    kpi_buffer_free(bytes);
    return NULL;
}

#endif
