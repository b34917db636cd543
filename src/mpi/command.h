/* The rank's side of handover.h. */
#ifndef KPI_MPI_COMMAND_H
#define KPI_MPI_COMMAND_H

#include <sys/un.h>

#include "profile/profile.h"

struct kpi_command {
    struct sockaddr_un address;
};

/* False unless `kprof run` writes this process's outputs. */
bool kpi_find_command(struct kpi_command *command);

/* The profile that the core has just written, with names, samples and allocations; NULL on failure.
 * The caller frees it, and after it the buffer `*bytes`. */
kp_profile *kpi_fetch_own_profile(const struct kpi_command *command, char **bytes);

/* Says that the job is merged, and waits until the command has written `merged`, which is NULL on
 * all ranks but one. Returns whether this rank's files are saved. */
bool kpi_tell_merged(const struct kpi_command *command, const kp_profile *merged,
                     enum kpi_occasion occasion);

#endif
