#include "cli/run/waits/seen.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/run/symbols.h"
#include "profile/stacks.h"
#include "system/clock.h"

/* Of all processes together. A stack that only leads to deeper ones counts too. */
enum { MOST_STACKS = 500000 };

/* The waits that have samples in one epoch. */
struct cli_wait_figures {
    struct cli_wait_figures *next;
    uint32_t epoch, count;
    int64_t doubtful_ns;
    struct wait_figure {
        const struct cli_wait *wait;
        int64_t samples, ns;
    } each[];
};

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

/* The caller frees it. NULL without memory. */
static struct cli_wait_figures *copy_figures(const struct cli_waits *waits) {
    size_t count = 0;
    for (uint32_t i = 0; i < waits->stacks.count; i++)
        count += ((const struct cli_wait *)waits->stacks.items[i])->samples > 0;
    struct cli_wait_figures *figures = malloc(sizeof *figures + count * sizeof *figures->each);
    if (!figures)
        return NULL;
    *figures = (struct cli_wait_figures){.epoch = waits->epoch, .doubtful_ns = waits->doubtful_ns};
    for (uint32_t i = 0; i < waits->stacks.count; i++) {
        const struct cli_wait *wait = waits->stacks.items[i];
        if (wait->samples > 0)
            figures->each[figures->count++] = (struct wait_figure){wait, wait->samples, wait->ns};
    }
    return figures;
}

static void keep_figures(struct cli_waits *waits) {
    struct cli_wait_figures **end = &waits->past;
    while (*end)
        end = &(*end)->next;
    if (!(*end = copy_figures(waits))) {
        waits->forgotten_epoch = waits->epoch;
    } else if (++waits->past_count > CLI_MOST_PAST_EPOCHS) {
        struct cli_wait_figures *oldest = waits->past;
        waits->past = oldest->next;
        waits->past_count--;
        waits->forgotten_epoch = (uint32_t)kpi_max(waits->forgotten_epoch, oldest->epoch);
        free(oldest);
    }
}

void cli_enter_epoch(struct cli_waits *waits, uint32_t epoch) {
    if (epoch <= waits->epoch)
        return;
    if (waits->stacks.count > 0)
        keep_figures(waits);
    for (uint32_t i = 0; i < waits->stacks.count; i++) {
        struct cli_wait *wait = waits->stacks.items[i];
        wait->samples = wait->ns = 0;
    }
    waits->doubtful_ns = 0;
    waits->epoch = epoch;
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

static void add_figures(struct cli_draft *draft, const struct cli_wait_figures *figures) {
    int64_t total_ns = 0;
    for (uint32_t i = 0; i < figures->count; i++) {
        const struct wait_figure *each = &figures->each[i];
        struct kpi_stack *stack = stack_in(draft, each->wait);
        kpi_add_to_stack(draft->tallied, stack, KPI_METRIC(WAIT_SAMPLES), (double)each->samples);
        kpi_add_to_stack(draft->tallied, stack, KPI_METRIC(SAMPLED_WAIT), (double)each->ns);
        draft->has_waits = true;
        total_ns += each->ns;
    }
    if (figures->doubtful_ns > kpi_max(total_ns / 5, 100 * KPI_MILLISECOND))
        cli_draft_warn(draft, "biased_samples",
                       "waits may be (unknown), and short ones on the wrong stacks, since kprof's "
                       "looks came late: leave it a processor; their sum is right");
}

static void add_epoch(struct cli_draft *draft, const struct cli_waits *waits, uint32_t epoch) {
    struct cli_wait_figures *present = epoch == waits->epoch ? copy_figures(waits) : NULL;
    const struct cli_wait_figures *figures = present ? present : waits->past;
    while (figures && figures->epoch != epoch)
        figures = figures->next;
    if (figures)
        add_figures(draft, figures);
    else if (epoch == waits->epoch)
        draft->scratch->failed = true;
    else if (epoch <= waits->forgotten_epoch)
        cli_draft_warn(draft, "not_recorded",
                       "waits are missing, since over %d calls of kp_reset came before this "
                       "profile was read: reset less often",
                       CLI_MOST_PAST_EPOCHS);
    free(present);
}

void cli_add_waits(struct cli_draft *draft, const struct cli_tally_copy *copy) {
    struct cli_waits *waits =
        processes.count ? cli_waits_of(copy->pid, copy->tally->started_ns) : NULL;
    if (!waits)
        return;
    cli_enter_epoch(waits, copy->epoch);
    for (uint32_t i = 0; i < waits->scopes.count; i++)
        ((struct cli_seen_scope *)waits->scopes.items[i])->in_draft.tallied = NULL;
    for (uint32_t i = 0; i < waits->stacks.count; i++)
        ((struct cli_wait *)waits->stacks.items[i])->in_draft = NULL;
    add_epoch(draft, waits, cli_epoch_to_read(draft, copy, waits->epoch));
    warn_of_gaps(draft, waits, copy->tally);
}
