/* Each thread's part of the scopes, as scripts/threads.js reads it. */
#include "profile/threads.h"
#include "cli/page/page.h"
#include "profile/merge.h"

static void put_thread(struct kpi_report *report, const struct kpi_thread *thread, size_t id) {
    KPI_SCRATCH(scratch);
    const kp_profile *tree = kpi_thread_tree(&scratch, report->profile, thread);
    kp_node **merged = tree ? kpi_profile_match(&scratch, tree, report->profile) : NULL;
    report->scratch->failed |= !merged;
    struct page_table table = {0};
    for (const kp_node *node = merged ? tree->root.next : NULL; node; node = node->next) {
        if (!merged[node->index] || !merged[node->index]->listed || !kpi_node_has_run(node))
            continue;
        page_set(&table, "node", merged[node->index]->id);
        page_set_count(&table, "calls", node->stats.count);
        page_set_count(&table, "total", node->total_ns);
        page_set_count(&table, "open", node->open);
        page_set_count(&table, "openNs", node->open_ns);
    }
    page_put_table(report, &table, "thread-%zu", id);
}

void page_put_threads(struct kpi_report *report) {
    struct page_table table = {0};
    for (const struct kpi_thread *each = report->profile->threads; each; each = each->next) {
        put_thread(report, each, page_row_count(&table));
        page_set_text(&table, "name", each->info.name);
        page_set_count(&table, "tid", each->info.serial == UINT64_MAX ? -1 : each->info.id);
        page_set_count(&table, "count", each->info.count);
    }
    page_put_table(report, &table, "threads");
}
