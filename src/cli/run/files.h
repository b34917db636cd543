/* Saves a process's profile under the names and in the formats that KPROF_OUTPUT asks for. */
#ifndef CLI_RUN_FILES_H
#define CLI_RUN_FILES_H

#include "cli/run/gather.h"
#include "cli/save.h"

/* Which process has which name. All zero is an empty one. */
struct cli_names {
    struct kpi_arena arena;
    struct cli_list owners;
};

/* 0 for the name as it was given, or else the `copy` of its tag, as in kpi_file_name_tag(). The
 * first program to ask gets the name, unless it yields to a later one. */
int cli_choose_copy(struct cli_names *names, const struct cli_process *process);

/* Whether a program has the name that will not yield it. */
bool cli_is_name_taken(const struct cli_names *names);

/* Writes each of the files, and removes those that they make redundant. It says why if one fails,
 * and then returns false. */
bool cli_save_files(struct cli_names *names, struct cli_output output,
                    const struct cli_process *process, int copy);

#endif
