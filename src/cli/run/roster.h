/* The programs that have left files in the run's folder. */
#ifndef CLI_RUN_ROSTER_H
#define CLI_RUN_ROSTER_H

#include "cli/run/list.h"
#include "profile/run.h"

enum { CLI_STEM_SIZE = 48 };

struct cli_entry {
    char stem[CLI_STEM_SIZE]; /* of its files' names: the pid, and more if several have had it */
    int pid;
    int64_t started_ns;      /* INT64_MAX while it has no tally */
    int64_t place_ns;        /* its start, or that of its oldest forebear */
    const char *queued_file; /* a profile to read instead of its latest, or NULL */
    bool is_last_with_pid;   /* otherwise it has called exec, or is a second copy of the core */
    bool has_heir;           /* a forked child's profile holds all of its figures */
    bool is_remainder; /* it stands for the modes' figures since a reset, without any scopes */
    bool is_job;       /* it stands for the merged profile that this rank hands over */
    int forebears[KPI_MOST_FOREBEARS], forebear_count;
};

/* Lists the folder's programs as struct cli_entry from `arena`, the earliest first. */
struct cli_list cli_read_roster(struct kpi_arena *arena, const char *folder);

/* The entry for one file in the folder, from `arena`; NULL unless it is a profile or a tally. */
struct cli_entry *cli_read_entry(struct kpi_arena *arena, const char *folder, const char *name);

/* These compare two profiles in the folder that have one pid. */
bool cli_is_same_writer(const char *path, const char *other_path);
bool cli_has_same_resets(const char *path, const char *other_path);

/* The entry of the program with this pid that has written the profile at `path`. It may have called
 * exec since. */
struct cli_entry *cli_find_writer(struct kpi_arena *arena, const char *folder, int pid,
                                  const char *path);

#endif
