/* Which file a process writes, so that no profile replaces another of the same run. */
#ifndef KPI_BASE_OWNERSHIP_H
#define KPI_BASE_OWNERSHIP_H

#include "base/claims.h"
#include "base/destinations.h"
#include "system/file.h"

struct kpi_owned_file {
    struct kpi_file_name *name; /* as it was asked for; afterwards, the one that was written */
    struct kpi_claim claim;
    int pid;                 /* of the profile, for the tag */
    bool is_for_one_process; /* it has the pid in it, so no other process can hold it */
    bool may_have_name;      /* otherwise it gets the pid as a tag in any case */
    bool is_numbered;        /* it will not be written again */
    int64_t number;          /* of the profile, so that an older one does not replace a newer */
    int64_t start_unix_us;   /* of the profile, which tells apart processes with one pid */
    kpi_fill_fn fill;
    void *context;
};

/* Writes under the name itself if that is this process's to take, and else under the name with the
 * pid in it. Returns 0 or a negative errno. */
int kpi_write_owned_file(const struct kpi_owned_file *file);

/* Removes the file if it is still as this process wrote it. */
void kpi_remove_owned_file(const char *path);

void kpi_ownership_after_fork(void);

#endif
