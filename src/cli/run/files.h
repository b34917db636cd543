/* Saves a process's profile under the names and in the formats that KPROF_OUTPUT asks for. */
#ifndef CLI_RUN_FILES_H
#define CLI_RUN_FILES_H

#include "cli/run/owners.h"
#include "cli/save.h"

/* Writes each of the files, and removes those that they make redundant. It says why if one fails,
 * and then returns false. */
bool cli_save_files(struct cli_names *names, struct cli_output output,
                    const struct cli_process *process, int copy);

#endif
