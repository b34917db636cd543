#include "cli/window.h"

#include <string.h>

#include "cli/input.h"
#include "cli/messages.h"
#include "output/show.h"
#include "profile/merge.h"
#include "profile/timeline.h"

/* In a container a restarted program gets the same pid, but another start. */
static bool is_one_process(const struct kpi_run *a, const struct kpi_run *b) {
    return a->pid > 0 && a->pid == b->pid && a->start_unix_us == b->start_unix_us &&
           a->rank == b->rank && !strcmp(a->host, b->host) && !a->merged && !b->merged;
}

enum cli_relation cli_relate(const struct kpi_run *earlier, const struct kpi_run *later) {
    if (!is_one_process(earlier, later) || earlier->wall_ns < 0 || later->wall_ns < 0)
        return CLI_UNRELATED;
    /* Of two windows, neither holds the other unless they begin together. */
    if (earlier->since_ns != later->since_ns)
        return CLI_UNRELATED;
    bool is_reset = earlier->epoch != later->epoch;
    if (!is_reset && earlier->wall_ns == later->wall_ns && earlier->number == later->number)
        return CLI_SAME_MOMENT;
    /* A process exits once. Files of version 1 have no start to tell two runs apart by. */
    if (earlier->occasion == KPI_AT_EXIT && later->occasion == KPI_AT_EXIT)
        return CLI_UNRELATED;
    if (is_reset)
        return CLI_ACROSS_RESET;
    bool is_before = earlier->wall_ns != later->wall_ns ? earlier->wall_ns < later->wall_ns
                                                        : earlier->number < later->number;
    return is_before ? CLI_IN_ORDER : CLI_WRONG_ORDER;
}

static void explain_unrelated(const struct kpi_run *earlier, const char *earlier_name,
                              const struct kpi_run *later, const char *later_name) {
    static const char rule[] = "--since needs two profiles of one process";
    if (earlier->merged || later->merged)
        cli_fail("%s is a sum of profiles: %s", later->merged ? later_name : earlier_name, rule);
    else if (earlier->pid <= 0 || later->pid <= 0 || earlier->wall_ns < 0 || later->wall_ns < 0)
        cli_fail("%s does not give its process and its time: %s",
                 later->pid <= 0 || later->wall_ns < 0 ? later_name : earlier_name, rule);
    else if (earlier->pid != later->pid || strcmp(earlier->host, later->host) != 0)
        cli_fail("%s and %s are of different processes, %d on %s and %d on %s: %s", earlier_name,
                 later_name, earlier->pid, earlier->host, later->pid, later->host, rule);
    else if (is_one_process(earlier, later) && earlier->since_ns != later->since_ns)
        cli_fail(
            "%s is already a window: --since needs two profiles that count from the same moment",
            later->since_ns > earlier->since_ns ? later_name : earlier_name);
    else if (earlier->forebear_count != later->forebear_count)
        cli_fail("%s has taken over its parent's counts and %s has not: --since needs two profiles "
                 "that count from the same moment",
                 later->forebear_count ? later_name : earlier_name,
                 later->forebear_count ? earlier_name : later_name);
    else
        cli_fail("%s and %s are of different processes, which both had pid %d: %s", earlier_name,
                 later_name, later->pid, rule);
}

static bool have_window(const struct kpi_run *earlier, const char *earlier_name,
                        const struct kpi_run *later, const char *later_name) {
    char gap[KPI_FIGURE_SIZE];
    switch (cli_relate(earlier, later)) {
    case CLI_UNRELATED:
        explain_unrelated(earlier, earlier_name, later, later_name);
        return false;
    case CLI_WRONG_ORDER:
        kpi_format_duration(gap, earlier->wall_ns - later->wall_ns);
        cli_fail("the profiles are in the wrong order: %s was taken %s after %s, by the same "
                 "process",
                 earlier_name, gap, later_name);
        return false;
    case CLI_ACROSS_RESET:
        if (earlier->epoch > later->epoch)
            cli_fail(
                "the profiles are in the wrong order: %s was taken after %s, and after a reset",
                earlier_name, later_name);
        else
            cli_fail("the process reset its profile between %s and %s, which therefore has only "
                     "the time since: leave out --since",
                     earlier_name, later_name);
        return false;
    default:
        return true;
    }
}

/* The calls that were not over when the window began. */
static void copy_timeline(kp_profile *window, const kp_profile *later, int64_t since_ns) {
    KPI_SCRATCH(scratch);
    kp_node **scopes = kpi_profile_match(&scratch, later, window);
    kp_node **steps =
        later->steps ? kpi_profile_match(&scratch, later->steps, window->steps) : NULL;
    window->origin_us = later->origin_us;
    for (const struct kpi_track *from = later->tracks; from; from = from->next) {
        kp_node **nodes = from->kind == KPI_TRACK_STEPS ? steps : scopes;
        struct kpi_track *track =
            kpi_profile_add_track(window, from->kind, from->name, from->pid, from->tid);
        for (size_t i = 0; nodes && i < from->count; i++) {
            struct kpi_event event = from->events[i];
            event.node = nodes[event.node->index];
            if (event.node && event.node->listed &&
                kpi_add(event.start_ns, event.duration_ns) > since_ns)
                kpi_track_add(window, track, event);
        }
    }
    kpi_timeline_finish(window, &scratch);
    window->arena->failed |= scratch.failed;
}

kp_profile *cli_window(const kp_profile *earlier, const char *earlier_name, const kp_profile *later,
                       const char *later_name) {
    if (!have_window(&earlier->run, earlier_name, &later->run, later_name))
        return NULL;
    if (earlier->flat != later->flat) {
        cli_fail("%s is flattened, and %s is not", later->flat ? later_name : earlier_name,
                 later->flat ? earlier_name : later_name);
        return NULL;
    }
    kp_profile *window = kp_profile_subtract(later, earlier);
    if (window)
        copy_timeline(window, later, window->run.since_ns);
    if (!window || window->arena->failed) {
        kp_profile_free(window);
        cli_fail("out of memory");
        return NULL;
    }
    return window;
}

kp_profile *cli_read_since(const char *path, const char *since) {
    kp_profile *later = cli_read(path);
    if (!later || !since)
        return later;
    kp_profile *earlier = cli_read(since);
    kp_profile *window = earlier ? cli_window(earlier, since, later, path) : NULL;
    kp_profile_free(earlier);
    kp_profile_free(later);
    return window;
}
