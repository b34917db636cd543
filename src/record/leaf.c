/* What is recorded under the current scope without being entered: counters, gauges, added times
 * and tags. */
#include <inttypes.h>

#include "record/breakdown.h"
#include "record/services.h"
#include "record/steps.h"
#include "record/threads.h"

void kpi_count_at(const kp_site_ *site, double amount) {
    struct kpi_tree *tree = kpi_thread_hold_if_recording();
    if (!tree)
        return;
    const struct kpi_label label = {.site = site};
    struct kpi_cell *cell =
        kpi_linked_cell(tree, kpi_key_of((uintptr_t)site + kpi_load_relaxed(site->object_id),
                                         kpi_seed_of_kind(tree->top->cell->path, KPI_CELL_COUNTER),
                                         tree->recorder));
    kpi_cell_add_amount(tree, cell ? cell : kpi_tree_child(tree, NULL, KPI_CELL_COUNTER, &label),
                        amount);
    struct kpi_path *step = kpi_current_step();
    if (step)
        kpi_cell_add_amount(tree, kpi_tree_child(tree, step, KPI_CELL_COUNTER, &label), amount);
    kpi_tree_release(tree);
}

/* Returns the cell, or NULL with a warning if the value cannot be added to it. */
static struct kpi_cell *cell_for_value(struct kpi_tree *tree, enum kpi_cell_kind kind,
                                       const struct kpi_label *label, double value) {
    struct kpi_cell *cell = kpi_tree_child(tree, kpi_thread_foreign_parent(tree), kind, label);
    if (!cell || __builtin_isfinite(value))
        return cell;
    kpi_warn(KPI_BAD_VALUE, cell->path->identity.hash + kind,
             "%s \"%.80s\" is not finite and is ignored",
             kind == KPI_CELL_GAUGE ? "a level for the gauge" : "an amount for the counter",
             kpi_path_name(cell->path));
    return NULL;
}

void kp_count(const char *text, double amount) {
    struct kpi_tree *tree = kpi_thread_repaired(kpi_thread_hold_if_recording, KPI_CALLERS_STACK());
    if (!tree)
        return;
    struct kpi_label label = kpi_label_of_text(tree, NULL, text, KPI_ANY_LENGTH);
    kpi_cell_add_amount(tree, cell_for_value(tree, KPI_CELL_COUNTER, &label, amount), amount);
    struct kpi_path *step = kpi_current_step();
    if (step && __builtin_isfinite(amount))
        kpi_cell_add_amount(tree, kpi_tree_child(tree, step, KPI_CELL_COUNTER, &label), amount);
    kpi_tree_release(tree);
}

void kp_gauge(const char *text, double level) {
    struct kpi_tree *tree = kpi_thread_repaired(kpi_thread_hold_if_recording, KPI_CALLERS_STACK());
    if (!tree)
        return;
    struct kpi_label label = kpi_label_of_text(tree, NULL, text, KPI_ANY_LENGTH);
    struct kpi_cell *cell = cell_for_value(tree, KPI_CELL_GAUGE, &label, level);
    kpi_cell_add_level(tree, cell, level, kpi_tree_now(tree));
    kpi_tree_release(tree);
}

/* The text is set aside at once, since it may be gone before its scope's cleanup runs. */
void kp_tag_n(const char *text, size_t length) {
    struct kpi_tree *tree = kpi_thread_repaired(kpi_thread_hold_if_recording, KPI_CALLERS_STACK());
    if (!tree)
        return;
    struct kpi_call *call = kpi_stack_is_muted(tree) ? NULL : kpi_open_call_from(tree->top);
    struct kpi_breakdown *breakdown = call ? kpi_begin_breakdown(tree, call, 0) : NULL;
    if (breakdown) {
        struct kpi_text tag = {text ? text : "", 0};
        tag.length = strnlen(tag.bytes, length < KPI_TAG_SIZE ? length : KPI_TAG_SIZE);
        tag = kpi_truncate(tag, KPI_TAG_SIZE - 1);
        memcpy(breakdown->tag, tag.bytes, tag.length);
        breakdown->tag[tag.length] = '\0';
    }
    kpi_tree_release(tree);
}

void kp_tag(const char *text) {
    kp_tag_n(text, KPI_ANY_LENGTH);
}

void kp_add_time(const char *text, int64_t ns) {
    struct kpi_tree *tree = kpi_thread_repaired(kpi_thread_hold_if_recording, KPI_CALLERS_STACK());
    if (!tree)
        return;
    struct kpi_label label = kpi_label_of_text(tree, NULL, text, KPI_ANY_LENGTH);
    struct kpi_cell *cell =
        kpi_tree_child(tree, kpi_thread_foreign_parent(tree), KPI_CELL_ADDED, &label);
    if (ns < 0 && cell)
        kpi_warn(KPI_BAD_VALUE, cell->path->identity.hash + KPI_CELL_ADDED,
                 "a negative time, %" PRId64 " ns for \"%.80s\", counts as 0", ns,
                 kpi_path_name(cell->path));
    kpi_cell_add(tree, cell, kpi_load(&tree->recorder->epoch), kpi_max(ns, 0), kpi_tree_now(tree));
    kpi_tree_release(tree);
}
