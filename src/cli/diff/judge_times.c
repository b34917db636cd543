/* Decides which times have changed. docs/reference/command.md gives the rules. */
#include <math.h>

#include "cli/diff/parts.h"
#include "cli/diff/runs.h"

/* The chance that noise alone makes any scope look slower by a test that backs up the usual one. */
static const double backup_risk = 0.003;

struct tests {
    struct diff_strictness usual, backup;
};

/* A figure for the time of a call on each side. */
struct estimate {
    double old_ns, new_ns;
    struct diff_noise noise;
};

static struct diff_ratio ratio_of(struct estimate estimate, struct diff_strictness strictness) {
    return diff_ratio_of(estimate.old_ns, estimate.new_ns, estimate.noise, strictness);
}

static enum diff_change change_in(struct diff_ratio ratio) {
    return ratio.low > 1 + DIFF_ROUNDING    ? DIFF_MORE
           : ratio.high < 1 - DIFF_ROUNDING ? DIFF_LESS
                                            : DIFF_SAME;
}

static bool exceeds(const struct diff_comparison *comparison, double ratio) {
    return ratio > 1 + comparison->limit + DIFF_ROUNDING;
}

static bool shows_own_noise(const struct diff_row *scope) {
    return diff_noise_of_times(&scope->old.mean, &scope->new.mean).freedom > 0;
}

static struct estimate estimate_from(const struct diff_row *scope, const struct diff_series *old,
                                     const struct diff_series *new) {
    struct diff_noise noise = diff_noise_of_times(old, new);
    noise.old.measured += pow(scope->old.blur_ns / 2, 2);
    noise.new.measured += pow(scope->new.blur_ns / 2, 2);
    return (struct estimate){old->mean, new->mean, noise};
}

/* The typical call is far steadier than the mean under a long tail. The mean is what costs time,
 * so it takes over where it is the steadier one or shows that the tail has changed. Drift moves
 * both alike, so it is left out of this choice. */
static struct estimate steadiest(const struct diff_row *scope, struct estimate mean,
                                 struct tests tests) {
    const struct diff_figures *old = &scope->old, *new = &scope->new;
    if (old->typical.runs < old->mean.runs || new->typical.runs < new->mean.runs)
        return mean;
    struct estimate typical = estimate_from(scope, &old->typical, &new->typical);
    struct diff_strictness usual = {.measured = tests.usual.measured};
    struct diff_ratio by_mean = ratio_of(mean, usual), by_typical = ratio_of(typical, usual);
    struct diff_ratio possible =
        ratio_of(mean, (struct diff_strictness){.measured = tests.backup.measured});
    bool is_steadier = by_typical.high * by_mean.low < by_mean.high * by_typical.low;
    bool agrees = by_typical.value >= possible.low && by_typical.value <= possible.high;
    return is_steadier && agrees ? typical : mean;
}

/* Few runs give a wide interval, but must not hide what any one pair of them would show. */
static bool is_slower_in_every_pair(const struct diff_row *scope, struct tests tests) {
    const struct diff_series *old = &scope->old.mean, *new = &scope->new.mean;
    struct estimate closest = {old->most, new->least,
                               diff_noise_of_one_call(old->most, new->least)};
    return !diff_calls_show_noise(old, new) &&
           change_in(ratio_of(closest, tests.backup)) == DIFF_MORE;
}

/* This mean includes the open calls, so it is a lower bound of the final one. */
static double mean_so_far(const struct diff_figures *side) {
    return fmax(side->total / fmax(side->calls, 1), 1);
}

static double mean_call_ns(const struct diff_figures *side) {
    return side->mean.runs > 0 ? side->mean.mean : mean_so_far(side);
}

static void judge_time(const struct diff_comparison *comparison, struct diff_row *scope,
                       struct estimate estimate, struct diff_strictness strictness) {
    const struct diff_figures *old = &scope->old, *new = &scope->new;
    double calls_ratio = comparison->is_partial ? 1 : new->calls / old->calls;
    /* Where added work is enough to pass the limit, no assumed noise can excuse it. */
    double work_ratio = 1 + diff_added_work_ns(comparison, scope) / fmax(old->total, 1);
    if (exceeds(comparison,
                fmin(work_ratio / fmax(calls_ratio, 1), estimate.new_ns / estimate.old_ns)))
        strictness.assumed = strictness.machine = 0;
    scope->ratio = ratio_of(estimate, strictness);
    scope->change = change_in(scope->ratio);
}

/* Settles `is_over_limit` and `doubt`, given the change in a call. */
static void judge_limit(const struct diff_comparison *comparison, struct diff_row *scope,
                        struct estimate estimate) {
    const struct diff_figures *old = &scope->old, *new = &scope->new;
    /* Longer calls are no loss if there are that many fewer. */
    double discount = comparison->is_partial ? 1 : fmin(new->calls / old->calls, 1);
    scope->is_over_limit =
        scope->change == DIFF_MORE && exceeds(comparison, scope->ratio.value * discount);
    if (scope->is_over_limit)
        return;
    double highest =
        fmax(ratio_of(estimate, diff_to_clear).high, mean_call_ns(new) / mean_call_ns(old));
    /* Without a gate, a gain past the limit is as much a question as a loss. */
    bool may_be_gain =
        !comparison->is_gate && !scope->change && exceeds(comparison, 1 / scope->ratio.value);
    if (exceeds(comparison, highest * discount) || may_be_gain)
        scope->doubt = shows_own_noise(scope) ? DIFF_NOISY : DIFF_FEW_CALLS;
    else if (new->is_open && exceeds(comparison, mean_so_far(new) / mean_so_far(old)))
        scope->doubt = DIFF_OPEN;
    /* A faster typical call is no gain while the tail may have made the whole slower. */
    if (scope->doubt && scope->change == DIFF_LESS)
        scope->change = DIFF_SAME;
}

/* Judges a scope whose calls or runs show their noise, and returns the noise in its total. */
static struct diff_noise judge_by_own_calls(const struct diff_comparison *comparison,
                                            struct diff_row *scope, struct tests tests) {
    struct estimate mean = estimate_from(scope, &scope->old.mean, &scope->new.mean);
    struct estimate estimate = steadiest(scope, mean, tests);
    judge_time(comparison, scope, estimate, tests.usual);
    if (!scope->change && is_slower_in_every_pair(scope, tests)) {
        scope->ratio = (struct diff_ratio){.value = mean.new_ns / mean.old_ns};
        scope->change = DIFF_MORE;
    }
    judge_limit(comparison, scope, estimate);
    struct diff_noise noise = {0};
    diff_noise_add(&noise, mean.noise, scope->old.calls, scope->new.calls);
    return noise;
}

/* Judges any other scope by the noise of its children and its self time, and returns that. */
static struct diff_noise judge_by_parts(const struct diff_comparison *comparison,
                                        struct diff_row *scope, struct tests tests) {
    const struct diff_figures *old = &scope->old, *new = &scope->new;
    struct diff_noise noise = diff_noise_of_parts(comparison, scope);
    if (old->calls > 0 && new->calls > 0 && !old->is_open && !scope->doubt) {
        struct estimate estimate = {.old_ns = mean_call_ns(old),
                                    .new_ns = new->is_open ? mean_so_far(new) : mean_call_ns(new)};
        diff_noise_add(&estimate.noise, noise, 1 / old->calls, 1 / new->calls);
        judge_time(comparison, scope, estimate, tests.backup);
        judge_limit(comparison, scope, estimate);
    }
    /* A call that is still open can be too slow already, but never fast enough. */
    if ((old->is_open || new->is_open) && !scope->is_over_limit) {
        scope->doubt = DIFF_OPEN;
        scope->change = DIFF_SAME;
        scope->ratio = (struct diff_ratio){0};
    }
    return noise;
}

static void judge(struct diff_comparison *comparison, struct diff_row *scope, struct tests tests) {
    const struct diff_series *old = &scope->old.count, *new = &scope->new.count;
    if (old->runs > 0 && new->runs > 0 && !comparison->is_partial)
        scope->calls = change_in(
            diff_ratio_of(old->mean, new->mean, diff_noise_of_counts(old, new), tests.usual));
    struct diff_noise noise = shows_own_noise(scope) ? judge_by_own_calls(comparison, scope, tests)
                                                     : judge_by_parts(comparison, scope, tests);
    if (scope->node->parent) {
        diff_pass_up(comparison, scope, noise);
    } else if (scope->is_over_limit && diff_is_of_wall_time(comparison) &&
               exceeds(comparison, comparison->old.wall_ns / comparison->new.wall_ns)) {
        /* More threads take more time in sum, which is no regression if the run ends sooner. */
        scope->is_over_limit = false;
        scope->doubt = DIFF_NOISY;
    }
}

void diff_judge_times(struct diff_comparison *comparison) {
    struct diff_row *scopes = comparison->rows;
    /* Runs that were cut at different points have no whole to compare. */
    scopes->old.is_open = scopes->new.is_open = comparison->is_partial;
    /* Many threads or spans at once must not make all else look negligible. */
    double program_ns = fmin(scopes->old.total, comparison->old.wall_ns);
    size_t mattering = 0, measured = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct diff_figures *old = &scopes[i].old, *new = &scopes[i].new;
        scopes[i].matters =
            fmax(old->total, new->total - old->total) >= DIFF_LEAST_SHARE * program_ns;
        if (i > 0 && scopes[i].matters) {
            mattering++;
            measured += shows_own_noise(&scopes[i]);
        }
    }
    /* A crowd of tiny scopes must not blunt the tests of those that can fail. */
    struct tests few = {diff_shared_among(measured, DIFF_USUAL_RISK),
                        diff_shared_among(mattering, backup_risk)};
    struct tests all = {diff_shared_among(comparison->count, DIFF_USUAL_RISK),
                        diff_shared_among(comparison->count, backup_risk)};
    for (size_t i = comparison->count; i-- > 0;)
        judge(comparison, &scopes[i], scopes[i].matters ? few : all);
}
