/* One thread of the program, as the command looks at it from outside. */
#ifndef CLI_RUN_WAITS_THREAD_H
#define CLI_RUN_WAITS_THREAD_H

#include "cli/run/waits/seen.h"

/* What the threads of a process share. */
struct cli_watched_process {
    struct cli_waits *waits;
    struct cli_remote remote;
    struct kpi_guide guide;
    uint32_t unloads; /* the process's count when its mappings were read */
    int thread_count;
    int64_t look_number; /* of the last look that read its epoch */
};

struct cli_watched_thread {
    struct kpi_thread_entry entry; /* as it was at the first look */
    struct kpi_thread_entry *shared;
    struct cli_watched_process *process;
    int syscall, schedstat; /* its files in /proc */
    int64_t looked_ns;      /* 0 before the first look */
    int64_t looked_turns;   /* its turns by that time */

    /* These are from the last look that found it blocked. */
    struct cli_wait *wait; /* NULL if that was not to be recorded */
    int64_t turns, blocked_ns;
    int64_t next_gap_ns;  /* from then to the next look; 0 until there has been one */
    int64_t unwatched_ns; /* its waits since then in long gaps; too high if it was in a queue */
    bool has_had_late_look;
};

struct cli_look {
    int64_t number;
    int64_t usual_gap_ns; /* the mean time between looks */
    bool is_late;         /* The scheduler has chosen its moment, not chance. */
};

/* Takes a sample if the thread is blocked. Returns 0, or an errno if there is no point in looking
 * again: ESRCH once it is not the program's. */
int cli_look_at_thread(struct cli_watched_thread *thread, struct cli_look look);

/* Gives the last wait of a thread that has gone what followed its last sample. */
void cli_end_last_wait(struct cli_watched_thread *thread, struct cli_look look);

#endif
