/* Which of a run's programs has which of the outputs' names, and which files it has saved. */
#ifndef CLI_RUN_OWNERS_H
#define CLI_RUN_OWNERS_H

#include "cli/run/gather.h"

/* All zero is an empty one. */
struct cli_names {
    struct kpi_arena arena;
    struct cli_list owners;
};

/* 0 for the name as it was given, or else the `copy` of its tag, as in kpi_file_name_tag(). The
 * first program to ask gets the name, unless it yields to a later one. */
int cli_choose_copy(struct cli_names *names, const struct cli_process *process);
/* The same for a name with %p, which only a program that shares its pid has to tag. */
int cli_pid_copy(struct cli_names *names, const struct cli_process *process);
/* The same for a name with %n. It never changes, or one program's series would replace another's.
 */
int cli_series_copy(struct cli_names *names, const struct cli_process *process, bool has_pid);

/* Whether a program has the name that will not yield it. */
bool cli_is_name_taken(const struct cli_names *names);
/* For a program that has turned out to have nothing to save. */
void cli_give_up_name(struct cli_names *names, const struct cli_entry *entry);

struct cli_saved_file {
    const char *path;
    int item;               /* its place in KPROF_OUTPUT */
    bool is_tagged;         /* its name has a pid or a rank, so no other's file replaces it */
    bool is_for_merged_job; /* the item is one that a job's profile goes to */
};

/* Removes the earlier files whose figures this one holds, which would count them twice. */
void cli_note_saved(struct cli_names *names, const struct cli_process *process,
                    struct cli_saved_file file);
/* The same for a rank whose profile of this epoch is in its job's. */
void cli_note_merged(struct cli_names *names, const struct cli_entry *entry, int64_t epoch);

#endif
