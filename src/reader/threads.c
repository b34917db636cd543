#include "reader/threads.h"

#include "reader/times.h"

/* A view of the thread makes a copy of each ancestor too, whether the file lists it or not. */
static void count_copies(struct kpi_reader *reader, const struct node_index *index,
                         const kp_node *node) {
    uint32_t thread = (uint32_t)reader->place + 1;
    for (; node->parent && index->last_thread[node->index] != thread; node = node->parent) {
        index->last_thread[node->index] = thread;
        if (++reader->nodes_made > KPI_FILE_MOST_NODES)
            kpi_refuse_nodes(reader);
    }
}

/* False for a node that the thread has only passed through. */
static bool read_thread_node(struct kpi_reader *reader, const kpi_value *object,
                             const struct node_index *index, struct kpi_thread_node *kept) {
    kp_node *node = kpi_read_reference(reader, index, kpi_member(reader, object, "id"));
    kp_node figures = {0};
    kpi_read_times(reader, object, &figures);
    figures.detached_calls = kpi_read_integer(reader, object, "detached_count", 0);
    figures.added_calls = kpi_read_integer(reader, object, "added_count", 0);
    figures.pauses = kpi_read_integer(reader, object, "pauses", 0);
    if (!node)
        return false;
    if (node->detached_ns > 0 && !kpi_gives_threadless(reader, object))
        figures.threadless_ns =
            kpi_scale(figures.detached_ns, kpi_min(node->threadless_ns, node->detached_ns),
                      node->detached_ns);
    count_copies(reader, index, node);
#define KEEP_FIELD(field) .field = figures.field,
#define KEEP_STAT(field) .field = figures.stats.field,
    *kept = (struct kpi_thread_node){.node = node,
                                     KPI_THREAD_FIELDS(KEEP_FIELD) KPI_THREAD_STATS(KEEP_STAT)};
    return kpi_node_has_run(&figures);
}

void kpi_read_thread(struct kpi_reader *reader, const kpi_value *nodes,
                     const struct node_index *index, const struct kpi_thread_info *info,
                     kp_profile *profile) {
    struct kpi_thread_node *kept =
        kpi_allocate(profile->arena, kpi_value_count(nodes) * sizeof *kept);
    uint32_t count = 0;
    for (const kpi_value *object = kpi_value_first(nodes);
         object && kept && kpi_reader_is_fine(reader); object = kpi_value_next(object)) {
        if (read_thread_node(reader, object, index, &kept[count])) {
            kept[count].first_at = count;
            count++;
        }
    }
    struct kpi_thread *thread = count > 0 ? kpi_profile_list_thread(profile, info) : NULL;
    if (thread) {
        thread->nodes = kept;
        thread->node_count = count;
    }
}
