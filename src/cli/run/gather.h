/* From what a process has left in the run's folder to its profile. */
#ifndef CLI_RUN_GATHER_H
#define CLI_RUN_GATHER_H

#include "cli/run/modes.h"
#include "cli/run/roster.h"

/* Which items of KPROF_OUTPUT a profile goes to. In a merged job, each rank has its own file for a
 * path with %r or %p, and for a timeline. The other items are the job's. */
enum cli_items { CLI_ALL_ITEMS, CLI_ALL_FILES, CLI_RANKS_FILES, CLI_JOBS_ITEMS };

struct cli_process {
    const struct cli_entry *entry;
    kp_profile *profile; /* may be empty; NULL, after a message, if it could not be read */
    enum cli_items items;
    int64_t ended_ns; /* on the monotonic clock; now if it has not exited, and 0 without a tally */
    int64_t cpu_after_mpi_ns, wall_after_mpi_ns; /* 0 if unknown */
    bool has_found[CLI_MODES];
    bool has_tally, has_scopes, has_exited, has_fellow_ranks;
    bool has_lost_calls; /* it had functions or ranges, and has not written them */
    bool was_asked_for;  /* the program has asked for this profile, so it goes through the queue */
    bool has_later_figures; /* the modes have some from after a later reset */
    bool is_forked;         /* it is a copy of another, and has neither called exec nor inherited */
    bool is_system;         /* all its figures are of the system's code, as a shell's are */
    bool is_bare_python;    /* an interpreter without scopes, whose stacks have only its C code */
    bool yields;            /* it looks like a wrapper, so another may have the output's name */
};

/* Reads the entry's files. The caller frees the profile. */
struct cli_process cli_gather(const char *folder, const struct cli_entry *entry);

#endif
