/* How profiles reach `kprof run` where that writes the user's outputs. It sets KPROF_OUTPUT to
 * FOLDER/kprof-queue-N/../%p.json, where N is a sum of flags. A process's next profile replaces
 * that file, so one that is not its last is also linked into the queue, as TICKET.PID. */
#ifndef KPI_BASE_RELAY_H
#define KPI_BASE_RELAY_H

#include <stdint.h>

#define KPI_QUEUE_NAME "/kprof-queue-"
#define KPI_RELAYED_FILE "/../%p.json"

/* Which fields the user's outputs have. */
enum { KPI_RELAY_HAS_PID = 1, KPI_RELAY_HAS_NUMBER = 2 };

/* A ticket is the monotonic time. This one is for a checkpoint that the next may replace, so that
 * the queue does not grow while the command is held up. */
#define KPI_LATEST_TICKET INT64_MAX

#endif
