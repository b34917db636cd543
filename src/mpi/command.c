#include "mpi/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/relay.h"
#include "mpi/handover.h"
#include "profile/sum/wire.h"

bool kpi_find_command(struct kpi_command *command) {
    const char *output = secure_getenv("KPROF_OUTPUT");
    const char *queue = output ? strstr(output, KPI_QUEUE_NAME) : NULL;
    if (!queue || !strstr(queue, KPI_RELAYED_FILE))
        return false;
    command->address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(command->address.sun_path, sizeof command->address.sun_path, "%.*s/" KPI_JOB_SOCKET,
             (int)(queue - output), output);
    return true;
}

/* Gives the answer, for the caller to free, or NULL. */
static char *ask(const struct kpi_command *command, enum kpi_job_step step, const char *bytes,
                 size_t *length) {
    struct sockaddr_un address = command->address;
    struct kpi_job_request request = {(int32_t)step, getpid()};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    bool is_sent = TEMP_FAILURE_RETRY(connect(fd, (void *)&address, sizeof address)) == 0 &&
                   kpi_send_all(fd, &request, sizeof request) && kpi_send_all(fd, bytes, *length) &&
                   shutdown(fd, SHUT_WR) == 0;
    char *answer = is_sent ? kpi_receive_all(fd, length) : NULL;
    close(fd);
    return answer;
}

kp_profile *kpi_fetch_own_profile(const struct kpi_command *command, char **bytes) {
    size_t length = 0;
    *bytes = ask(command, KPI_FETCH_OWN, NULL, &length);
    return *bytes ? kpi_wire_unpack(*bytes, length) : NULL;
}

bool kpi_tell_merged(const struct kpi_command *command, const kp_profile *merged,
                     enum kpi_occasion occasion) {
    enum kpi_job_step step = occasion == KPI_AT_EXIT ? KPI_TELL_LAST : KPI_TELL_REQUESTED;
    size_t length = merged ? kpi_wire_pack(merged, NULL) : 0;
    char *bytes = merged ? kpi_buffer_new(length) : NULL;
    if (bytes)
        kpi_wire_pack(merged, bytes);
    char *answer = bytes || !merged ? ask(command, step, bytes, &length) : NULL;
    bool is_saved = answer && length > 0;
    kpi_buffer_free(answer);
    kpi_buffer_free(bytes);
    return is_saved;
}
