#ifndef CLI_RUN_WATCH_H
#define CLI_RUN_WATCH_H

#include "cli/run/modes.h"

/* Runs the program in a child, reports, and sees to it that the folder is removed. Gives the
 * program's exit status, or dies of its signal. */
int cli_watch(const struct cli_modes *modes, const char *folder, char **program);

#endif
