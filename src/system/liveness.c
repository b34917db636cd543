#include "system/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "system/clock.h"
#include "system/file.h"
#include "system/shield.h"

/* The fields of a stat file as proc(5) numbers them. */
enum { STATE = 3, FLAGS = 9, THREADS = 20, START_TICKS = 22, PENDING_SIGNALS = 31 };
/* The kernel's PF_EXITING and PF_SIGNALED. */
enum { IS_EXITING = 0x4, IS_KILLED = 0x400 };
enum { LINE_SIZE = 512 };

/* What getdents64 writes. It has room for the longest id, and not for two entries. */
struct folder_entry {
    uint64_t inode, offset;
    uint16_t length;
    uint8_t type;
    char name[13];
};

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * KPI_SECOND + now.tv_nsec : -1;
}

int64_t kpi_boot_ns(void) {
    return read_clock(CLOCK_BOOTTIME);
}

int64_t kpi_cpu_ns_of(int pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : -1;
}

static int64_t field_of(const char *from_state, int field) {
    for (; from_state && field > STATE; field--)
        from_state = strchr(from_state + 1, ' ');
    return from_state ? strtoll(from_state, NULL, 10) : 0;
}

/* A thread's status from its state on, or NULL if there is none to read. */
static const char *read_status(int pid, int thread, char line[static LINE_SIZE]) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, thread);
    const char *name_end = kpi_read_line(path, line, LINE_SIZE) ? strrchr(line, ')') : NULL;
    return name_end && name_end[1] ? name_end + 2 : NULL;
}

/* The end of a process reaches its other threads as SIGKILL, so one of them is proof of it. */
static bool is_killed(const char *status) {
    return field_of(status, FLAGS) & IS_KILLED ||
           field_of(status, PENDING_SIGNALS) & 1 << (SIGKILL - 1);
}

/* opendir() would call malloc, which a report from a signal handler must not. */
static bool has_killed_thread(int pid) {
    KPI_SHIELD();
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "/proc/%d/task", pid);
    int folder = open(line, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return false;
    struct folder_entry entry;
    bool has_any = false;
    while (!has_any && syscall(SYS_getdents64, folder, &entry, sizeof entry) > 0)
        has_any = is_killed(read_status(pid, (int)strtoll(entry.name, NULL, 10), line));
    close(folder);
    return has_any;
}

enum kpi_liveness kpi_liveness_of(int pid, int64_t seen_at_ns) {
    char line[LINE_SIZE];
    const char *status = read_status(pid, pid, line);
    bool is_main_exiting = field_of(status, FLAGS) & IS_EXITING;
    bool has_threads = field_of(status, THREADS) > 1;
    bool is_ending =
        is_killed(status) || (is_main_exiting && (!has_threads || has_killed_thread(pid)));
    /* This comes last, since a process that has just gone makes the reading fail. */
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return KPI_ENDED;
    if (!status)
        return KPI_BLOCKED;
    int64_t started_s = field_of(status, START_TICKS) / sysconf(_SC_CLK_TCK);
    /* A process whose main thread alone has ended is a zombie too, but has other threads. */
    bool is_zombie = *status == 'Z' || *status == 'X';
    if (started_s > seen_at_ns / KPI_SECOND || (is_zombie && !has_threads))
        return KPI_ENDED;
    if (is_ending)
        return KPI_ENDING;
    return is_main_exiting || *status == 'R' || *status == 'D' ? KPI_RUNNING : KPI_BLOCKED;
}
