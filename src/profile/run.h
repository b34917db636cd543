/* Where, when and why a profile was taken. */
#ifndef KPI_PROFILE_RUN_H
#define KPI_PROFILE_RUN_H

#include <signal.h>

#include "base/launcher.h"
#include "profile/ranks.h"
#include "system/process.h"

enum { KPI_DEVICE_LABEL_SIZE = 16, KPI_MOST_FOREBEARS = 8 };

/* Why a profile was taken. */
enum kpi_occasion {
    KPI_ON_REQUEST,
    KPI_AT_CHECKPOINT,
    KPI_ON_SIGNAL,
    KPI_ON_TERMINATION,
    KPI_AT_EXIT,
    KPI_OCCASIONS
};

static inline bool kpi_is_last_chance(enum kpi_occasion occasion) {
    return occasion == KPI_ON_TERMINATION || occasion == KPI_AT_EXIT;
}

/* The name of a signal that means a crash; NULL for any other. */
static inline const char *kpi_crash_name(int signal) {
    static const char names[][5] = {[SIGILL] = "ILL", [SIGTRAP] = "TRAP", [SIGABRT] = "ABRT",
                                    [SIGBUS] = "BUS", [SIGFPE] = "FPE",   [SIGSEGV] = "SEGV"};
    return (size_t)signal < sizeof names / sizeof *names && *names[signal] ? names[signal] : NULL;
}

struct kpi_run {
    enum kpi_occasion occasion;
    int64_t number; /* among the profiles that the process has written, from 1; else 0 */
    int64_t unix_us;
    int64_t start_unix_us; /* when kprof was loaded or the process forked; 0 if unknown */
    int signal;            /* the one that has ended the process, or 0 */
    char program[256];
    char host[KPI_HOST_NAME_SIZE];
    char device_label[KPI_DEVICE_LABEL_SIZE];
    const char *clock;
    int pid, rank;
    struct kpi_launch launch;
    /* The processes that forked it and ended without a report, whose counts it includes. */
    int forebears[KPI_MOST_FOREBEARS], forebear_count;
    uint32_t epoch;           /* changes with each reset */
    int64_t merged;           /* how many profiles it is the sum of; 0 for one of its own */
    struct kpi_ranks job;     /* empty unless it is the sum of several ranks, each taken once */
    int64_t unlisted_threads; /* threads that a sum over ranks counts but does not list */
    int64_t wall_ns;
    int64_t since_ns;               /* in a window, the wall time before it; else 0 */
    double scope_ns;                /* kprof's cost per scope; 0 if unknown */
    struct kpi_process_usage usage; /* tells how crowded the machine was; all 0 if unknown */
};

struct kpi_thread_info {
    uint64_t serial; /* in order of first use; UINT64_MAX for those folded together */
    int64_t count;   /* more than 1 only for those */
    int id, pid;
    bool finished;
    bool is_loaded; /* from a file, where its serial is its place in the list */
    char name[KPI_THREAD_NAME_SIZE];
};

#endif
