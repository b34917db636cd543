#ifndef CLI_RUN_OBSTACLES_H
#define CLI_RUN_OBSTACLES_H

#include <stdbool.h>

/* Why no library can be preloaded into the program, and what to do about it; or NULL. */
const char *cli_obstacle_to_preloading(const char *program, bool is_for_mode);

/* Whether it is the user's own compiled program, has no libkprof in it or among its libraries, and
 * opens no plug-in. A library's own libraries are not searched. */
bool cli_lacks_libkprof(const char *program);

#endif
