/* Looks tell where a thread waits, and the scheduler's own figures how long. So a thread's total
 * is right even on a busy machine, where the command tends to get its turn as the thread blocks. */
#include "cli/run/waits/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomic.h"
#include "cli/run/waits/scopes.h"
#include "system/clock.h"

/* Time that the hypervisor takes looks like waiting too, so one sample gets no more than this many
 * gaps of what has gone unseen before it. */
enum { MOST_GAPS = 8 };

struct schedule {
    int64_t now_ns;
    int64_t turns; /* how often it has got a processor */
    /* Neither running nor ready to, less what it has counted itself. It is exact only while the
     * thread is blocked. */
    int64_t blocked_ns;
};

struct position {
    bool is_blocked;
    uint64_t address, stack_pointer;
};

/* These three return 0 or an errno. */
static int read_text(int fd, char *text, size_t size) {
    ssize_t length = pread(fd, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return length < 0 ? errno : 0;
}

/* The file has the time on a processor, the time in its queue, and the turns. A kernel that does
 * not count them writes zeros. */
static int read_schedule(const struct cli_watched_thread *thread, struct schedule *schedule) {
    char text[80], *at = text;
    int error = read_text(thread->schedstat, text, sizeof text);
    schedule->now_ns = kpi_monotonic_ns();
    schedule->blocked_ns =
        schedule->now_ns - thread->entry.started_ns + thread->entry.busy_before_ns;
    schedule->blocked_ns -= strtoll(at, &at, 10);
    schedule->blocked_ns -= strtoll(at, &at, 10);
    schedule->blocked_ns -= kpi_load(&thread->shared->missed_ns);
    schedule->turns = strtoll(at, NULL, 10);
    return error || schedule->turns ? error : ENOTSUP;
}

/* The file has "running", or the number of a system call and its arguments, and then the stack
 * pointer and the next instruction. In a page fault the number is -1, and there are no arguments.
 */
static int read_position(const struct cli_watched_thread *thread, struct position *position) {
    char text[256], *at = text, *end;
    int error = read_text(thread->syscall, text, sizeof text);
    *position = (struct position){0};
    for (uint64_t number; number = strtoull(at, &end, 0), end != at; at = end) {
        position->stack_pointer = position->address;
        position->address = number;
    }
    position->is_blocked = position->stack_pointer != 0;
    position->address -= *text != '-';
    return error;
}

/* Returns 0, or ESRCH if the process has become another program or is ending. */
static int read_guide(struct cli_watched_thread *thread) {
    struct cli_watched_process *process = thread->process;
    struct kpi_guide *guide = &process->guide;
    if (!cli_read_remote(&process->remote, thread->entry.guide, guide, sizeof *guide) ||
        guide->process_started_ns != thread->entry.process_started_ns)
        return ESRCH;
    uint32_t unloads = cli_remote_number(&process->remote, guide->unloads);
    if (process->unloads != unloads)
        cli_read_mappings(&process->remote, thread->entry.tid);
    process->unloads = unloads;
    return 0;
}

/* Sets the thread's `wait`, and reads its schedule again. Returns 0 or an errno. */
static int find_wait(struct cli_watched_thread *thread, struct position position,
                     struct schedule *schedule) {
    struct cli_watched_process *process = thread->process;
    struct cli_remote *remote = &process->remote;
    const struct kpi_guide *guide = &process->guide;
    struct cli_walk walk;
    uint64_t path = cli_current_path(remote, guide, thread->entry.tree);
    cli_walk_stack(&walk, remote, thread->entry.tid, position.address, position.stack_pointer);
    int64_t turns = schedule->turns;
    int error = read_schedule(thread, schedule);
    /* A thread that has run meanwhile may have written over its stack. */
    if (schedule->turns != turns) {
        walk.count = walk.count > 0;
        walk.is_cut = true;
    }
    thread->turns = turns;
    cli_enter_epoch(process->waits, cli_remote_number(remote, guide->epoch));
    thread->wait = !error && path
                       ? cli_wait_at(process->waits,
                                     cli_copy_scope(process->waits, remote, guide, path), &walk)
                       : NULL;
    return error;
}

/* The earlier wait lasted, on average, for half of the gap that followed its last sample. */
static void share_time(struct cli_watched_thread *thread, struct cli_wait *earlier, int64_t ns,
                       int64_t most_ns) {
    int64_t earlier_ns = kpi_min(ns, thread->next_gap_ns) / 2;
    if (earlier && earlier->samples)
        earlier->ns += earlier_ns;
    if (thread->wait) {
        thread->wait->samples++;
        thread->wait->ns += kpi_min(ns - earlier_ns, most_ns);
    }
}

int cli_look_at_thread(struct cli_watched_thread *thread, struct cli_look look) {
    struct schedule schedule;
    struct position position;
    int error = read_schedule(thread, &schedule);
    /* The guide takes a while, so the look proper begins after it. */
    if (!error && schedule.turns != thread->turns && !(error = read_guide(thread)))
        error = read_schedule(thread, &schedule);
    if (error || (error = read_position(thread, &position)))
        return error;
    if (!thread->looked_ns)
        thread->looked_ns = thread->entry.started_ns;
    else if (!thread->next_gap_ns)
        thread->next_gap_ns = schedule.now_ns - thread->looked_ns;
    int64_t gap_ns = kpi_max(schedule.now_ns - thread->looked_ns, look.usual_gap_ns);
    thread->looked_ns = schedule.now_ns;
    kpi_store(&thread->shared->looked_ns, schedule.now_ns);
    thread->has_had_late_look |= look.is_late;
    if (!position.is_blocked)
        return 0;
    struct cli_wait *earlier = thread->wait;
    bool may_have_missed_one = thread->has_had_late_look && schedule.turns > thread->turns + 1;
    if (schedule.turns != thread->turns && (error = find_wait(thread, position, &schedule)))
        return error;
    int64_t ns = kpi_max(schedule.blocked_ns - thread->blocked_ns, 0);
    share_time(thread, earlier, ns, MOST_GAPS * gap_ns);
    thread->blocked_ns += ns;
    kpi_store(&thread->shared->counted_ns, thread->blocked_ns);
    kpi_store(&thread->shared->seen_ns, schedule.now_ns);
    thread->next_gap_ns = 0;
    thread->has_had_late_look = false;
    if (may_have_missed_one && thread->wait)
        thread->process->waits->doubtful_ns += kpi_min(ns, MOST_GAPS * gap_ns);
    return 0;
}

/* A thread has counted for itself what fell into a longer gap. */
void cli_end_last_wait(struct cli_watched_thread *thread, struct cli_look look) {
    int64_t gap_ns =
        thread->next_gap_ns ? thread->next_gap_ns : kpi_monotonic_ns() - thread->looked_ns;
    if (thread->wait && thread->wait->samples)
        thread->wait->ns += kpi_min(gap_ns, 2 * look.usual_gap_ns) / 2;
}
