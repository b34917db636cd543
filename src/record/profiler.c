/* Private profilers: a recorder and a tree that the caller owns. */
#include "base/options.h"
#include "record/collect.h"
#include "record/look.h"
#include "record/stack.h"
#include "record/stretches.h"
#include "record/threads.h"
#include "system/shield.h"

struct kp_profiler {
    struct kpi_recorder recorder;
    struct kpi_arena arena;
    struct kpi_tree *tree;
    struct kpi_diagnostics diagnostics;
};

kp_profiler *kp_profiler_new(kp_clock_fn clock, void *context) {
    kpi_first_use.of_library();
    struct kpi_arena arena = {0};
    kp_profiler *profiler = kpi_new(&arena, kp_profiler);
    if (!profiler)
        return NULL;
    profiler->arena = arena;
    struct kpi_recorder *recorder = &profiler->recorder;
    recorder->epoch = 1;
    recorder->diagnostics = &profiler->diagnostics;
    recorder->clock = clock
                          ? (struct kpi_clock){clock, context}
                          : kpi_machine_clock(kpi_option(KPI_OPTION_CLOCK) == KPI_CLOCK_MONOTONIC);
    recorder->reset_at = kpi_clock_now(&recorder->clock);
    profiler->tree = kpi_tree_new(recorder, &recorder->paths);
    if (profiler->tree) {
        kpi_tree_explain(profiler->tree);
        return profiler;
    }
    kp_profiler_free(profiler);
    return NULL;
}

void kp_profiler_free(kp_profiler *profiler) {
    if (!profiler)
        return;
    kpi_tree_free(profiler->tree);
    kpi_arena_free(&profiler->recorder.paths.arena);
    kpi_arena_free(&profiler->arena);
}

kp_profiler *kp_profiler_enter_(kp_profiler **guard, const kp_site_ *site, kp_profiler *profiler) {
    if (!profiler)
        return NULL;
    kpi_stack_repair(profiler->tree, (uintptr_t)guard, KPI_CALLERS_STACK());
    struct kpi_cell *cell = kpi_stack_prepare(profiler->tree, (uintptr_t)guard, NULL,
                                              &(struct kpi_label){.site = site});
    return kpi_stack_start(profiler->tree, cell, (uintptr_t)guard, NULL) ? profiler : NULL;
}

void kp_profiler_leave_(kp_profiler **guard) {
    struct kpi_tree *tree = (*guard)->tree;
    kpi_stack_leave(tree, guard, kpi_tree_now(tree));
}

void kp_profiler_begin(kp_profiler *profiler, const char *text) {
    if (!profiler)
        return;
    struct kpi_label label = kpi_label_of_text(profiler->tree, NULL, text, KPI_ANY_LENGTH);
    kpi_stack_start(profiler->tree, kpi_stack_prepare(profiler->tree, KPI_PAIR, NULL, &label),
                    KPI_PAIR, NULL);
}

void kp_profiler_end(kp_profiler *profiler, const char *text) {
    if (profiler)
        kpi_stack_end_text(profiler->tree, NULL, text, KPI_ANY_LENGTH);
}

void kp_end_stretch_(kp_profiler *profiler, const kp_site_ *site, kp_stretches_ *so_far,
                     bool is_last) {
    struct kpi_tree *tree = profiler ? profiler->tree : kpi_thread_hold();
    if (tree)
        kpi_end_stretch(tree, site, (struct kpi_stretch){so_far, is_last});
    if (tree && !profiler)
        kpi_tree_release(tree);
}

void kp_profiler_reset(kp_profiler *profiler) {
    if (profiler)
        kpi_recorder_reset(&profiler->recorder);
}

kp_profile *kp_profiler_snapshot(kp_profiler *profiler) {
    if (!profiler)
        return NULL;
    KPI_SHIELD();
    kp_profile *profile = kpi_profile_new();
    if (!profile)
        return NULL;
    kpi_collect_begin(profile, &profiler->recorder, &profiler->recorder.paths);
    kpi_collect(profile, profiler->tree);
    kpi_collect_end(profile, &profiler->recorder);
    return kpi_collect_finish(profile, &profiler->recorder);
}
