/* The descriptors that the command's caller has passed on for the program. */
#ifndef CLI_RUN_INHERITED_H
#define CLI_RUN_INHERITED_H

/* Closes those from 3 up, so that a caller who waits for the end of a pipe waits for the program
 * alone. One that leads to an output or to the run's folder stays open. */
void cli_close_inherited(void);

#endif
