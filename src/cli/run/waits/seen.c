#include "cli/run/waits/seen.h"

#include <errno.h>
#include <string.h>

#include "cli/run/symbols.h"
#include "profile/stacks.h"
#include "system/clock.h"

/* Of all processes together. A stack that only leads to deeper ones counts too. */
enum { MOST_STACKS = 500000 };

static struct kpi_arena arena;
static struct kpi_set processes, texts;
static uint32_t stack_count;

struct cli_waits *cli_waits_of(int pid, int64_t started_ns) {
    const int64_t key[] = {pid, started_ns};
    return kpi_intern(&arena, &processes, key, sizeof key, sizeof(struct cli_waits));
}

struct cli_seen_scope *cli_seen_scope_at(struct cli_waits *waits, uint64_t address) {
    return kpi_intern(&arena, &waits->scopes, &address, sizeof address,
                      sizeof(struct cli_seen_scope));
}

const char *cli_keep_text(const char *text) {
    return kpi_intern_text(&arena, &texts, text);
}

static struct cli_wait *extend(struct cli_waits *waits, struct cli_wait key) {
    uint32_t before = waits->stacks.count;
    struct cli_wait *wait =
        kpi_intern(&arena, &waits->stacks, &key, offsetof(struct cli_wait, samples), sizeof key);
    stack_count += waits->stacks.count - before;
    return wait;
}

struct cli_wait *cli_wait_at(struct cli_waits *waits, const struct cli_seen_scope *scope,
                             const struct cli_walk *walk) {
    waits->is_full = stack_count >= MOST_STACKS;
    struct cli_wait *wait = NULL;
    if (walk->is_cut || waits->is_full)
        wait = extend(waits, (struct cli_wait){.scope = scope});
    for (size_t i = waits->is_full ? 0 : walk->count; i-- > 0;)
        wait = extend(waits,
                      (struct cli_wait){.scope = scope, .caller = wait, .code = walk->frames[i]});
    return wait;
}

void cli_enter_epoch(struct cli_waits *waits, uint32_t epoch) {
    for (uint32_t i = 0; waits->epoch < epoch && i < waits->stacks.count; i++) {
        struct cli_wait *wait = waits->stacks.items[i];
        wait->samples = wait->ns = 0;
    }
    if (waits->epoch < epoch)
        waits->doubtful_ns = 0;
    waits->epoch = (uint32_t)kpi_max(waits->epoch, epoch);
}

static struct cli_scope scope_in(struct cli_draft *draft, const struct cli_seen_scope *scope) {
    if (!scope)
        return (struct cli_scope){&draft->tallied->root, &draft->written->root};
    struct cli_scope *known = &((struct cli_seen_scope *)scope)->in_draft;
    if (!known->tallied)
        *known = cli_draft_scope(draft, scope_in(draft, scope->parent), scope->name, scope->file,
                                 scope->line, scope->function_key);
    return *known;
}

static struct kpi_stack *stack_in(struct cli_draft *draft, const struct cli_wait *wait) {
    if (!wait)
        return NULL;
    struct kpi_stack **known = &((struct cli_wait *)wait)->in_draft;
    kp_node *scope = scope_in(draft, wait->scope).tallied;
    if (!*known)
        *known = wait->code.object ? cli_extend_stack(draft, scope, stack_in(draft, wait->caller),
                                                      wait->code.object, wait->code.offset)
                                   : cli_cut_stack(draft, scope);
    return *known;
}

static void warn_of_gaps(struct cli_draft *draft, const struct cli_waits *waits,
                         const struct kpi_tally *tally) {
    if (waits->refusal == EPERM || waits->refusal == EACCES)
        cli_draft_warn(draft, "not_recorded",
                       "waits are missing, since the kernel keeps kprof from reading the threads: "
                       "set kernel.yama.ptrace_scope to 1 (0 for a daemon); a program that changes "
                       "its user or clears PR_SET_DUMPABLE needs CAP_SYS_PTRACE");
    else if (waits->refusal)
        cli_draft_warn(draft, "not_recorded",
                       "waits are missing: a thread's syscall, schedstat or mem in /proc: %s",
                       strerror(waits->refusal));
    if (tally->has_unlisted_threads)
        cli_draft_warn(draft, "not_recorded",
                       "the waits of some threads are missing: at most %d are watched at a time",
                       KPI_MOST_LISTED_THREADS);
    if (waits->is_full)
        cli_draft_warn(draft, "site_limit",
                       "the call stacks of waits reached %d frames: later waits have none",
                       MOST_STACKS);
    draft->has_waits |= waits->refusal != 0;
}

void cli_add_waits(struct cli_draft *draft, const struct cli_tally_copy *copy) {
    struct cli_waits *waits =
        processes.count ? cli_waits_of(copy->pid, copy->tally->started_ns) : NULL;
    if (!waits || cli_is_outdated(draft, copy, waits->epoch))
        return;
    cli_enter_epoch(waits, copy->epoch);
    for (uint32_t i = 0; i < waits->scopes.count; i++)
        ((struct cli_seen_scope *)waits->scopes.items[i])->in_draft.tallied = NULL;
    int64_t total_ns = 0;
    for (uint32_t i = 0; i < waits->stacks.count; i++) {
        struct cli_wait *wait = waits->stacks.items[i];
        wait->in_draft = NULL; /* Its callers come before it. */
        if (!wait->samples)
            continue;
        struct kpi_stack *stack = stack_in(draft, wait);
        kpi_add_to_stack(draft->tallied, stack, KPI_METRIC(WAIT_SAMPLES), (double)wait->samples);
        kpi_add_to_stack(draft->tallied, stack, KPI_METRIC(SAMPLED_WAIT), (double)wait->ns);
        draft->has_waits = true;
        total_ns += wait->ns;
    }
    if (waits->doubtful_ns > kpi_max(total_ns / 5, 100 * KPI_MILLISECOND))
        cli_draft_warn(draft, "biased_samples",
                       "waits may be (unknown), and short ones on the wrong stacks, since kprof's "
                       "looks came late: leave it a processor; their sum is right");
    warn_of_gaps(draft, waits, copy->tally);
}
