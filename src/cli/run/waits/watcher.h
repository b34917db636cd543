/* --waits: the command looks at the program's threads through /proc, which does not wake them. */
#ifndef CLI_RUN_WAITS_WATCHER_H
#define CLI_RUN_WAITS_WATCHER_H

/* Makes the list of threads in the run's folder. Gives a descriptor that is readable whenever a
 * look is due, or -1 with errno. */
int cli_open_watcher(const char *folder);

/* Asks for descriptors and for prompt turns. Call it once the program has been forked, so that it
 * inherits neither. */
void cli_prepare_to_look(void);

/* Looks at each listed thread, and sets the time of the next look. */
void cli_look_at_threads(int watcher);

#endif
