#include "cli/top/groups.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/sort.h"
#include "output/ranks.h"
#include "output/show.h"
#include "profile/threads.h"

enum { MOST_PLACES_IN_A_LINE = 4 };

bool top_is_innermost(const kp_node *node) {
    for (const kp_node *child = node->first_child; child; child = child->next_sibling)
        if (child->open > 0)
            return false;
    return true;
}

/* The main thread's innermost scope. If it is in none, the one that has been open for longest. */
static const kp_node *place_of(struct kpi_arena *scratch, const kp_profile *profile) {
    const kp_node *longest = NULL;
    for (const struct kpi_thread *thread = profile->threads; thread; thread = thread->next) {
        const kp_profile *tree =
            kpi_thread_has_open_scope(thread) ? kpi_thread_tree(scratch, profile, thread) : NULL;
        for (const kp_node *node = kp_profile_first(tree); node; node = node->next) {
            if (node->open <= 0 || !top_is_innermost(node))
                continue;
            if (thread->info.id == thread->info.pid)
                return node;
            if (!longest || node->open_ns > longest->open_ns)
                longest = node;
        }
    }
    return longest;
}

static bool have_same_path(const kp_node *a, const kp_node *b) {
    for (; a && b && a->parent && b->parent; a = a->parent, b = b->parent) {
        const struct kpi_function *one = a->identity.function, *two = b->identity.function;
        struct kpi_text name = kpi_short_name(&a->identity), other = kpi_short_name(&b->identity);
        if (one && two && one->key != two->key)
            return false;
        if (name.length != other.length || memcmp(name.bytes, other.bytes, name.length) != 0)
            return false;
    }
    return a && b ? !a->parent && !b->parent : a == b;
}

/* NULL if memory has run out. */
static struct top_group *find_or_add(struct kpi_arena *scratch, struct top_groups *groups,
                                     enum top_state state, const kp_node *scope) {
    for (size_t i = 0; i < groups->count; i++)
        if (groups->each[i]->state == state && have_same_path(groups->each[i]->scope, scope))
            return groups->each[i];
    struct top_group *group = kpi_new(scratch, struct top_group);
    if (group) {
        *group = (struct top_group){.state = state, .scope = scope};
        groups->each[groups->count++] = group;
    }
    return group;
}

static void add_rank(struct kpi_arena *scratch, struct top_group *group, int rank) {
    if (!group->ranks.ranges)
        group->ranks.ranges = kpi_allocate(scratch, group->members * sizeof *group->ranks.ranges);
    if (group->ranks.ranges && rank >= 0)
        kpi_ranks_append(&group->ranks, (struct kpi_rank_range){rank, rank});
}

static bool is_larger(const void *a, const void *b, const void *unused) {
    (void)unused;
    return ((const struct top_group *)a)->members > ((const struct top_group *)b)->members;
}

struct top_groups top_group_ranks(struct kpi_arena *scratch, const struct top_watch *watch,
                                  enum top_grouping grouping) {
    size_t size = watch->count * sizeof(struct top_group *);
    struct top_groups groups = {.each = kpi_allocate(scratch, size)};
    struct top_group **group_of = kpi_allocate(scratch, size);
    if (!groups.each || !group_of)
        return groups;
    for (size_t i = 0; i < watch->count; i++) {
        const struct top_follower *file = &watch->files[i];
        if (grouping == TOP_BY_PLACE && file->state == TOP_FINISHED)
            continue;
        const kp_node *scope = grouping == TOP_BY_PLACE ? place_of(scratch, file->latest) : NULL;
        struct top_group *group = group_of[i] = find_or_add(
            scratch, &groups, grouping == TOP_BY_STATE ? file->state : TOP_RUNNING, scope);
        if (group) {
            group->members++;
            group->open_ns = kpi_add(group->open_ns, scope ? scope->open_ns / scope->open : 0);
        }
    }
    for (size_t i = 0; i < watch->count; i++)
        if (group_of[i])
            add_rank(scratch, group_of[i], watch->files[i].latest->run.rank);
    kpi_sort(scratch, (void **)groups.each, groups.count, is_larger, NULL);
    return groups;
}

void top_name_ranks(struct kpi_report *report, const struct kpi_ranks *ranks) {
    kpi_puts(report, ranks->count == 1 ? "rank " : "ranks ");
    kpi_show_ranks(report, ranks);
}

/* A group that is larger than all others is not listed: it is the rest of the job. */
static void name_members(struct kpi_report *report, struct top_groups groups, size_t i) {
    if (i == 0 && (groups.count == 1 || groups.each[0]->members > groups.each[1]->members))
        return;
    kpi_puts(report, " (");
    top_name_ranks(report, &groups.each[i]->ranks);
    kpi_puts(report, ")");
}

void top_show_states(struct kpi_report *report, struct top_groups groups) {
    static const char *const states[] = {
        [TOP_WAITING] = "not started",
        [TOP_RUNNING] = "running",
        [TOP_STOPPING] = "ending on a signal",
        [TOP_UNSEEN] = "killed or in a container",
        [TOP_STALE] = "stale",
        [TOP_ABANDONED] = "probably ended",
        [TOP_GONE] = "ended early",
        [TOP_FINISHED] = "exited",
    };
    for (size_t i = 0; i < groups.count; i++) {
        const struct top_group *group = groups.each[i];
        kpi_puts(report, i ? ", " : "");
        kpi_use_ink(report, group->state == TOP_RUNNING ? KPI_PLAIN : KPI_YELLOW);
        kpi_printf(report, "%zu %s", group->members, states[group->state]);
        name_members(report, groups, i);
        kpi_use_ink(report, KPI_PLAIN);
    }
}

void top_show_places(struct kpi_report *report, struct top_groups groups) {
    size_t elsewhere = 0;
    for (size_t i = 0; i < groups.count; i++) {
        const struct top_group *group = groups.each[i];
        if (i >= MOST_PLACES_IN_A_LINE) {
            elsewhere += group->members;
            continue;
        }
        kpi_printf(report, "%s%zu in ", i ? ", " : "", group->members);
        if (group->scope)
            kpi_show_path(report, group->scope);
        else
            kpi_puts(report, "no scope");
        name_members(report, groups, i);
    }
    if (elsewhere > 0)
        kpi_printf(report, ", %zu elsewhere", elsewhere);
}
