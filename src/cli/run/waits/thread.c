/* Looks tell where a thread waits, and the scheduler's own figures how long. So a thread's total
 * is right even on a busy machine, where the command tends to get its turn as the thread blocks. */
#include "cli/run/waits/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/atomic.h"
#include "cli/run/waits/scopes.h"
#include "system/clock.h"

/* Time that the hypervisor takes looks like waiting too, so one sample gets no more than this many
 * gaps of what has gone unseen before it. */
enum { MOST_GAPS = 8 };
enum { SLOW_READ_NS = 1000000, MOST_READS = 3 };

struct schedule {
    int64_t now_ns;
    int64_t turns; /* how often it has got a processor */
    /* Neither running nor ready to, less what it has counted itself. It is exact only while the
     * thread is blocked. */
    int64_t blocked_ns;
};

struct position {
    bool is_blocked, is_asleep;
    uint64_t address, stack_pointer;
};

/* These three return 0 or an errno. */
static int read_text(int fd, char *text, size_t size) {
    ssize_t length = pread(fd, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return length < 0 ? errno : 0;
}

/* The file has the time on a processor, the time in its queue, and the turns. A kernel that does
 * not count them writes zeros. If the command is held up, they are too old for the clock. */
static int read_schedule(const struct cli_watched_thread *thread, struct schedule *schedule) {
    char text[80], *at = text;
    int error, reads = 0;
    int64_t before_ns;
    do {
        before_ns = kpi_monotonic_ns();
        error = read_text(thread->schedstat, text, sizeof text);
        schedule->now_ns = kpi_monotonic_ns();
    } while (schedule->now_ns - before_ns > SLOW_READ_NS && ++reads < MOST_READS);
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
    position->is_asleep = strtol(text, NULL, 10) == SYS_clock_nanosleep;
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
    thread->wait = !error && path
                       ? cli_wait_at(process->waits,
                                     cli_copy_scope(process->waits, remote, guide, path), &walk)
                       : NULL;
    return error;
}

/* Another thread may have reset the process while this one has not stirred. */
static void follow_resets(struct cli_watched_process *process, struct cli_look look) {
    if (process->look_number != look.number)
        cli_enter_epoch(process->waits, cli_remote_number(&process->remote, process->guide.epoch));
    process->look_number = look.number;
}

/* The earlier wait lasted, on average, for half of the gap that followed its last sample. If a
 * reset has cleared it already, that time stays with the present one, so that the sum is right. */
static void share_time(struct cli_watched_thread *thread, struct cli_wait *earlier, int64_t ns,
                       struct cli_look look) {
    int64_t earlier_ns = earlier && !earlier->samples ? 0 : kpi_min(ns, thread->next_gap_ns) / 2;
    if (earlier)
        earlier->ns += earlier_ns;
    follow_resets(thread->process, look);
    if (thread->wait) {
        thread->wait->samples++;
        thread->wait->ns += kpi_min(ns - earlier_ns, MOST_GAPS * look.usual_gap_ns);
    }
}

/* How much of the gap before this look the thread is known to have spent in its present wait. A
 * sleep that ended in a longjmp has left its start behind, so the system call has to agree. */
static int64_t certain_ns(const struct cli_watched_thread *thread, struct position position,
                          struct schedule schedule) {
    int64_t turns = thread->looked_ns ? thread->looked_turns : thread->entry.turns_before;
    if (position.is_blocked && schedule.turns == turns)
        return INT64_MAX;
    int64_t asleep_ns = kpi_load(&thread->shared->asleep_ns);
    return position.is_asleep && asleep_ns > 0 ? kpi_max(schedule.now_ns - asleep_ns, 0) : 0;
}

/* A look is no sample of a gap in which the thread has waited for more than two usual ones. That
 * time is unwatched, but for the part that is certainly of the present wait, which this returns. */
static int64_t end_gap(struct cli_watched_thread *thread, struct position position,
                       struct schedule schedule, struct cli_look look) {
    int64_t gap_ns = schedule.now_ns - kpi_max(thread->looked_ns, thread->entry.started_ns);
    int64_t uncounted_ns = kpi_max(schedule.blocked_ns - thread->blocked_ns, 0);
    thread->unwatched_ns = kpi_min(thread->unwatched_ns, uncounted_ns);
    int64_t waited_ns = kpi_min(gap_ns, uncounted_ns - thread->unwatched_ns), own_ns = 0;
    if (waited_ns > 2 * look.usual_gap_ns) {
        own_ns = kpi_min(waited_ns, certain_ns(thread, position, schedule));
        thread->unwatched_ns += waited_ns - own_ns;
    }
    if (!thread->next_gap_ns)
        thread->next_gap_ns = gap_ns;
    thread->looked_ns = schedule.now_ns;
    thread->looked_turns = schedule.turns;
    kpi_store(&thread->shared->unwatched_ns, thread->unwatched_ns);
    kpi_store(&thread->shared->looked_ns, schedule.now_ns);
    return own_ns;
}

/* Neither its stack nor its scope is known. */
static void add_unwatched(struct cli_waits *waits, int64_t ns) {
    static const struct cli_walk nowhere = {.frames = {{.object = ""}}, .count = 1};
    struct cli_wait *wait = cli_wait_at(waits, NULL, &nowhere);
    if (wait) {
        wait->samples++;
        wait->ns += ns;
    }
    waits->doubtful_ns += ns;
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
    thread->has_had_late_look |= look.is_late;
    int64_t own_ns = end_gap(thread, position, schedule, look);
    if (!position.is_blocked)
        return 0;
    struct cli_wait *earlier = thread->wait;
    bool may_have_missed_one = thread->has_had_late_look && schedule.turns > thread->turns + 1;
    if (schedule.turns != thread->turns) {
        if ((error = find_wait(thread, position, &schedule)))
            return error;
        /* A walk that has to load tables is a long gap itself. */
        own_ns += end_gap(thread, position, schedule, look);
    }
    int64_t ns = kpi_max(schedule.blocked_ns - thread->blocked_ns, 0);
    own_ns = kpi_min(own_ns, ns);
    int64_t unwatched_ns = kpi_min(thread->unwatched_ns, ns - own_ns);
    int64_t sampled_ns = ns - unwatched_ns - own_ns, most_ns = MOST_GAPS * look.usual_gap_ns;
    share_time(thread, earlier, sampled_ns, look);
    if (thread->wait) {
        thread->wait->ns += own_ns;
        if (unwatched_ns)
            add_unwatched(thread->process->waits, unwatched_ns);
        if (may_have_missed_one)
            thread->process->waits->doubtful_ns += kpi_min(sampled_ns, most_ns);
    }
    thread->blocked_ns += ns;
    thread->next_gap_ns = thread->unwatched_ns = 0;
    thread->has_had_late_look = false;
    kpi_store(&thread->shared->unwatched_ns, 0);
    kpi_store(&thread->shared->counted_ns, thread->blocked_ns);
    kpi_store(&thread->shared->seen_ns, schedule.now_ns);
    return 0;
}

/* A thread has counted for itself what fell into a longer gap. */
void cli_end_last_wait(struct cli_watched_thread *thread, struct cli_look look) {
    int64_t gap_ns =
        thread->next_gap_ns ? thread->next_gap_ns : kpi_monotonic_ns() - thread->looked_ns;
    if (thread->wait && thread->wait->samples)
        thread->wait->ns += kpi_min(gap_ns, 2 * look.usual_gap_ns) / 2;
}
