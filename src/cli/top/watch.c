#include "cli/top/watch.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "cli/messages.h"
#include "profile/sum/sum.h"

/* Frees the earlier sum. False if there is to be no new one: a single file needs none. */
static bool start_anew(const struct top_watch *watch, kp_profile **earlier, struct kpi_sum *sum) {
    kp_profile_free(*earlier);
    *earlier = NULL;
    return watch->count != 1 && kpi_sum_start(sum);
}

static void add_runs(struct top_watch *watch) {
    struct kpi_sum sum;
    if (!start_anew(watch, &watch->run, &sum))
        return;
    for (size_t i = 0; i < watch->count; i++)
        kpi_sum_add(&sum, watch->files[i].latest);
    watch->run = kpi_sum_finish(&sum);
}

/* Ranks that have ended add nothing to the rates of the rest. Intervals can differ in length, so
 * the sum is taken to cover their mean. */
static void add_intervals(struct top_watch *watch) {
    struct kpi_sum sum;
    if (!start_anew(watch, &watch->interval, &sum))
        return;
    bool is_over = top_all_are_over(watch);
    int64_t added = 0, wall_ns = 0;
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++) {
        if (top_is_over(file) && !is_over)
            continue;
        kp_profile part = *file->interval;
        part.diagnostics = file->latest->diagnostics;
        kpi_sum_add(&sum, &part);
        wall_ns = kpi_add(wall_ns, kpi_max(0, part.run.wall_ns));
        added++;
    }
    watch->interval = kpi_sum_finish(&sum);
    if (watch->interval && added > 0)
        watch->interval->run.wall_ns = wall_ns / added;
}

static int compare_ranks(const void *a, const void *b) {
    int first = ((const struct top_follower *)a)->latest->run.rank;
    int second = ((const struct top_follower *)b)->latest->run.rank;
    return (first > second) - (first < second);
}

static bool sort_by_rank(struct top_watch *watch) {
    static const char rule[] = "several files must be one for each rank of a job";
    qsort(watch->files, watch->count, sizeof *watch->files, compare_ranks);
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++) {
        int rank = file->latest->run.rank;
        if (rank < 0)
            cli_fail("%s is not of one rank: %s", file->path, rule);
        else if (file > watch->files && file[-1].latest->run.rank == rank)
            cli_fail("%s and %s are both of rank %d: %s", file[-1].path, file->path, rank, rule);
        else if (!kpi_is_same_launch(file->latest->run.launch, watch->files->latest->run.launch))
            cli_fail("%s and %s are of different jobs: %s", watch->files->path, file->path, rule);
        else
            continue;
        return false;
    }
    return true;
}

static bool start_following(struct top_follower *file, const char *path, bool may_wait) {
    file->path = path;
    if (!strcmp(path, "-")) {
        cli_fail("top follows a file, not stdin");
        return false;
    }
    top_look(file);
    if (file->latest || (may_wait && file->is_missing))
        return true;
    cli_fail("%s: %s", path, file->problem.text);
    return false;
}

bool top_start_watching(struct top_watch *watch, char **paths, size_t count, bool may_wait) {
    *watch = (struct top_watch){.files = calloc(count, sizeof *watch->files)};
    if (!watch->files) {
        cli_fail("out of memory");
        return false;
    }
    watch->count = count;
    for (size_t i = 0; i < count; i++)
        if (!start_following(&watch->files[i], paths[i], may_wait && count == 1))
            return false;
    if (count > 1 && !sort_by_rank(watch))
        return false;
    add_intervals(watch);
    add_runs(watch);
    return true;
}

void top_stop_watching(struct top_watch *watch) {
    for (size_t i = 0; i < watch->count; i++)
        top_stop_following(&watch->files[i]);
    kp_profile_free(watch->interval);
    kp_profile_free(watch->run);
    free(watch->files);
}

bool top_look_at_all(struct top_watch *watch) {
    bool has_news = false, has_new_state = false, is_round_whole = true;
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++) {
        enum top_state before = file->state;
        file->has_news |= top_look(file);
        has_news |= file->has_news;
        has_new_state |= file->state != before;
        is_round_whole &= file->has_news || file->state != TOP_RUNNING;
    }
    if (!has_new_state && !(has_news && is_round_whole))
        return false;
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++)
        file->has_news = false;
    add_intervals(watch);
    add_runs(watch);
    return true;
}

const struct kpi_metric *top_find_metric(struct kpi_arena *arena, const struct top_watch *watch,
                                         const char *name) {
    const struct kpi_metric *metric = NULL;
    for (size_t i = 0; i < watch->count && !metric; i++) {
        const kp_profile *latest = watch->files[i].latest;
        metric = kpi_choose_metric(kpi_list_metrics(arena, latest), latest, name);
    }
    return metric;
}

bool top_all_are_over(const struct top_watch *watch) {
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++)
        if (!top_is_over(file))
            return false;
    return true;
}

int64_t top_greatest_age_ms(const struct top_watch *watch) {
    int64_t ms = 0;
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++)
        ms = kpi_max(ms, file->age_ms);
    return ms;
}

const struct top_follower *top_unreadable(const struct top_watch *watch) {
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++)
        if (*file->problem.text)
            return file;
    return NULL;
}
