#include "cli/top/follow.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "profile/merge.h"
#include "system/clock.h"
#include "system/file.h"

enum {
    STALE_PERIODS = 3,
    STALE_SLACK_MS = 2000,
    STALE_WITHOUT_PERIOD_MS = 60 * 1000,
    ABANDONED_MS = 10 * 60 * 1000, /* well over what a network file system caches */
};

static bool is_local(const struct kpi_run *run) {
    char host[KPI_HOST_NAME_SIZE];
    kpi_host_name(host);
    return run->pid > 0 && !strcmp(host, run->host);
}

/* A process whose main thread alone has ended is also in state Z, but has other threads. */
static bool is_zombie(int pid) {
    char path[32], line[512];
    struct stat tasks;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    const char *name_end = kpi_read_line(path, line, sizeof line) ? strrchr(line, ')') : NULL;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return name_end && !strncmp(name_end, ") Z", 3) && stat(path, &tasks) == 0 &&
           tasks.st_nlink <= 3;
}

static enum top_presence presence_of(const struct kpi_run *run) {
    if (!is_local(run))
        return TOP_UNKNOWABLE;
    bool is_absent = (kill(run->pid, 0) != 0 && errno == ESRCH) || is_zombie(run->pid);
    return is_absent ? TOP_ABSENT : TOP_PRESENT;
}

/* In a container a restarted program gets the same pid, but its figures begin again. */
static bool continues(const struct kpi_run *run, const struct kpi_run *earlier) {
    return run->pid == earlier->pid && run->start_unix_us == earlier->start_unix_us &&
           run->since_ns == earlier->since_ns && !strcmp(run->host, earlier->host) &&
           run->number >= earlier->number &&
           (run->epoch == earlier->epoch ? run->wall_ns >= earlier->wall_ns
                                         : run->epoch > earlier->epoch);
}

static bool repeats(const struct kpi_run *run, const struct kpi_run *earlier) {
    return continues(run, earlier) && continues(earlier, run) && run->unix_us == earlier->unix_us;
}

/* A flat profile has no threads, so subtracting them would be wasted. */
static kp_profile *interval_between(const kp_profile *earlier, const kp_profile *later) {
    if (!earlier)
        return kp_profile_flatten(later);
    kp_profile from = *earlier, to = *later;
    from.threads = to.threads = NULL;
    kp_profile *difference = kp_profile_subtract(&to, &from);
    kp_profile *flat = kp_profile_flatten(difference);
    kp_profile_free(difference);
    return flat;
}

static int64_t period_of(const struct kpi_run *run, const struct kpi_run *earlier, int64_t known) {
    if (run->occasion != KPI_AT_CHECKPOINT)
        return known;
    if (earlier && earlier->occasion == KPI_AT_CHECKPOINT && run->number > earlier->number &&
        earlier->unix_us >= 0 && run->unix_us > earlier->unix_us)
        return kpi_max(1,
                       (run->unix_us - earlier->unix_us) / 1000 / (run->number - earlier->number));
    if (!known && run->epoch == 1 && run->number > 0 && run->wall_ns > 0)
        return kpi_max(1, run->wall_ns / run->number / KPI_MILLISECOND);
    return known;
}

/* Another host's clock may be off, but what it has just written is no older than the last look. */
static int64_t time_taken(const struct top_follower *follower, const struct kpi_run *run,
                          bool is_next) {
    int64_t ms =
        run->unix_us >= 0 ? run->unix_us / 1000 : (int64_t)follower->version.st_mtime * 1000;
    if (is_next && !is_local(run))
        ms = kpi_max(ms, follower->looked_ms);
    return kpi_max(0, kpi_min(ms, kpi_unix_ms()));
}

static bool refuse(struct top_follower *follower, const char *cause) {
    snprintf(follower->problem.text, sizeof follower->problem.text, "%s", cause);
    follower->version = (struct stat){0};
    return false;
}

static bool adopt(struct top_follower *follower, kp_profile *profile) {
    const struct kpi_run *run = &profile->run;
    const kp_profile *earlier =
        follower->latest && continues(run, &follower->latest->run) ? follower->latest : NULL;
    kp_profile *interval = interval_between(earlier, profile);
    if (!interval)
        return refuse(follower, "out of memory");
    if (earlier && earlier->run.epoch == run->epoch)
        follower->since = TOP_SINCE_PREVIOUS;
    else if (run->epoch > 1)
        follower->since = TOP_SINCE_RESET;
    else
        follower->since = follower->latest ? TOP_SINCE_RESTART : TOP_SINCE_START;
    follower->period_ms =
        earlier ? period_of(run, &earlier->run, follower->period_ms) : period_of(run, NULL, 0);
    follower->taken_ms = time_taken(follower, run, earlier);
    /* A process that writes on though it is not there has its pid in another namespace. */
    bool seemed_gone = follower->state == TOP_UNSEEN || follower->state == TOP_GONE;
    follower->is_hidden = earlier && (follower->is_hidden || seemed_gone);
    follower->was_present &= earlier != NULL;
    top_stop_following(follower);
    follower->latest = profile;
    follower->interval = interval;
    return true;
}

static bool is_same_version(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool read_if_new(struct top_follower *follower) {
    struct stat version;
    int error = stat(follower->path, &version) == 0 ? 0 : errno;
    follower->is_missing = error == ENOENT;
    if (error || S_ISDIR(version.st_mode))
        return refuse(follower, strerror(error ? error : EISDIR));
    if (!S_ISREG(version.st_mode))
        return refuse(follower, "only a regular file can be followed");
    if (is_same_version(&version, &follower->version))
        return false;
    follower->version = version;
    kp_profile *profile = kpi_read_named(follower->path, &follower->problem);
    if (profile && !(follower->latest && repeats(&profile->run, &follower->latest->run)) &&
        adopt(follower, profile))
        return true;
    kp_profile_free(profile);
    return false;
}

static enum top_state state_of(const struct top_follower *follower) {
    const struct kpi_run *run = &follower->latest->run;
    int64_t age = follower->age_ms, period = follower->period_ms;
    bool is_stale =
        period ? (age - STALE_SLACK_MS) / STALE_PERIODS > period : age > STALE_WITHOUT_PERIOD_MS;
    bool is_from_kprof_merge = run->merged > 0 && run->number == 0;
    if (run->occasion == KPI_AT_EXIT || is_from_kprof_merge)
        return TOP_FINISHED;
    if (follower->presence == TOP_ABSENT) {
        bool may_be_hidden = run->occasion == KPI_AT_CHECKPOINT && !follower->was_present;
        return may_be_hidden && !is_stale ? TOP_UNSEEN : TOP_GONE;
    }
    if (!is_stale)
        return run->occasion == KPI_ON_TERMINATION ? TOP_STOPPING : TOP_RUNNING;
    if (follower->presence == TOP_UNKNOWABLE && run->occasion == KPI_ON_TERMINATION)
        return TOP_GONE;
    return follower->presence == TOP_UNKNOWABLE && age > ABANDONED_MS ? TOP_ABANDONED : TOP_STALE;
}

static void look_for_process(struct top_follower *follower) {
    follower->presence = follower->is_hidden ? TOP_UNKNOWABLE : presence_of(&follower->latest->run);
    follower->was_present |= follower->presence == TOP_PRESENT;
}

bool top_look(struct top_follower *follower) {
    int64_t began_ms = kpi_unix_ms();
    bool is_new = read_if_new(follower);
    if (!follower->latest)
        return false;
    look_for_process(follower);
    /* It may have written its last profile and ended since the file was read. */
    if (follower->presence == TOP_ABSENT && read_if_new(follower)) {
        is_new = true;
        look_for_process(follower);
    }
    enum top_state before = follower->state;
    follower->looked_ms = began_ms;
    /* The time that reading took is not the program's delay. */
    follower->age_ms = kpi_max(0, began_ms - follower->taken_ms);
    follower->state = state_of(follower);
    return is_new || follower->state != before;
}

void top_stop_following(struct top_follower *follower) {
    kp_profile_free(follower->latest);
    kp_profile_free(follower->interval);
    follower->latest = follower->interval = NULL;
}
