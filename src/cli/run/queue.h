/* The profiles that processes have written before their last; see base/relay.h. */
#ifndef CLI_RUN_QUEUE_H
#define CLI_RUN_QUEUE_H

#include <limits.h>

#include "cli/run/reports.h"

/* Makes the queue in the run's folder, and gives the KPROF_OUTPUT that leads to it. */
bool cli_make_queue(const char *folder, char output[PATH_MAX]);

/* Reports what is in the queue, the earliest first. It stops after `most_ns`, or when SIGINT or
 * SIGTERM is pending, and returns how many it has left there. */
int cli_report_queue(struct cli_reports *reports, int64_t most_ns);

#endif
