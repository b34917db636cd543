/* What bounds kprof's memory. docs/reference/limits.md says what happens past each. */
#ifndef KPI_BASE_CAPS_H
#define KPI_BASE_CAPS_H

enum {
    KPI_MOST_DEPTH = 256,
    KPI_MOST_OPEN_CALLS = 1024, /* on one scope stack, with those that are not recorded */
    KPI_MOST_NODES = 131072,
    KPI_MOST_STEP_LABELS = 1024, /* each also takes a node, and one for each of its counters */
    KPI_LONGEST_NAME = 4096,
    KPI_MOST_NAME_BYTES = 32 << 20,
    KPI_OWN_HISTOGRAM_BYTES = 4 << 20,      /* for each thread */
    KPI_SHARED_HISTOGRAM_BYTES = 256 << 20, /* for what threads need beyond that */
    KPI_MOST_TANGLED_NODES = 1024,  /* per thread, under scopes that coroutines interleave */
    KPI_MOST_FINISHED_THREADS = 64, /* listed one by one */
    KPI_MOST_OPEN_SPANS = 1 << 20,  /* shown as open */
    KPI_MOST_FIBERS = 1 << 24,
    KPI_MOST_STREAMS = 256,       /* on the timeline */
    KPI_MOST_WRITE_REQUESTS = 16, /* of kp_request_write(), that wait */
};

#endif
