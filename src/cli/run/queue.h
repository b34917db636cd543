/* The profiles that processes have written before their last; see base/relay.h. */
#ifndef CLI_RUN_QUEUE_H
#define CLI_RUN_QUEUE_H

#include <limits.h>

#include "cli/run/reports.h"

/* Makes the queue in the run's folder, and gives the KPROF_OUTPUT that leads to it. */
bool cli_make_queue(const char *folder, char output[PATH_MAX]);

/* Reports what is in the queue, the earliest first. It leaves the rest there after `most_ns`. */
void cli_report_queue(struct cli_reports *reports, int64_t most_ns);
/* Reports all of it, but only each program's latest once SIGINT or SIGTERM is pending. */
void cli_finish_queue(struct cli_reports *reports);

#endif
