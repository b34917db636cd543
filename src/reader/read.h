/* Reads profile files, as docs/reference/formats.md describes them.
 *
 * parser.c streams the text, while census.c stops it at a limit and values.c packs each value.
 * Members refer to each other and may come in any order, so profile.c builds nothing before the
 * file has ended. What a file only implies, such as the depth of shuffled nodes, is checked then.
 */
#ifndef KPI_READER_READ_H
#define KPI_READER_READ_H

#include "profile/profile.h"

/* A file past any of these is refused. docs/reference/limits.md lists them. */
enum {
    KPI_FILE_MOST_BYTES = 1 << 30,
    KPI_FILE_MOST_NESTING = 2048,
    KPI_FILE_LONGEST_STRING =
        16 << 20, /* as written; a power of two, since yajl doubles its buffer */
    KPI_FILE_LONGEST_NAME = 65536,
    KPI_FILE_MOST_DEPTH = 1024,
    KPI_FILE_MOST_NODES = 8000000, /* with the counters, gauges and each thread's copies */
    KPI_FILE_MOST_THREADS = 100000,
    KPI_FILE_MOST_SLOWEST = 1000, /* of one node; only the slowest few are kept */
    KPI_FILE_MOST_INSIDE = 4096,  /* of one slow call */
    KPI_FILE_MOST_DIAGNOSTICS = 10000,
};

/* Why a file cannot be read, in one line; empty if it can. */
struct kpi_problem {
    char text[400];
};

/* Told how many bytes of the file have been read, and how many it has, or 0 if that is unknown. */
struct kpi_progress {
    void (*show)(const void *context, int64_t done, int64_t total);
    const void *context;
};

/* Gives a finished profile, or NULL and the problem. It closes the descriptor, and takes a negative
 * one for a failure that errno describes. `progress` may be NULL. */
kp_profile *kpi_read_and_close(int fd, const struct kpi_progress *progress,
                               struct kpi_problem *problem);

/* The same for a file's name, and for JSON text in memory. */
kp_profile *kpi_read_named(const char *file_name, struct kpi_problem *problem);
kp_profile *kpi_read_bytes(const void *bytes, size_t length, struct kpi_problem *problem);

#endif
