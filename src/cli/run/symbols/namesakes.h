/* Views and files know a function by its name, so static functions of one name need longer ones. */
#ifndef CLI_RUN_SYMBOLS_NAMESAKES_H
#define CLI_RUN_SYMBOLS_NAMESAKES_H

#include "cli/run/symbols.h"

/* `name` is where the name of one of the user's functions is kept. Its `home` is the file that
 * defines it if it is static, and else empty. */
void cli_note_home(struct cli_draft *draft, const char **name, const char *home);

/* Turns each noted "parse" that has a home into "parse in reader.c", if another has another. */
void cli_tell_namesakes_apart(struct cli_draft *draft);

#endif
