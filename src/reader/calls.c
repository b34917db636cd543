#include "reader/calls.h"

#include "profile/history.h"
#include "profile/slowest.h"

static bool is_under(const kp_node *node, const kp_node *ancestor) {
    do
        node = node->parent;
    while (node && node->index > ancestor->index);
    return node == ancestor;
}

/* `copy` is NULL for a call that is not kept, which is checked all the same. */
static void read_inside(struct kpi_reader *reader, const kpi_value *list,
                        const struct node_index *index, const kp_node *node,
                        struct kpi_slow_call *copy) {
    KPI_EACH_VALUE (object, list) {
        struct kpi_inside inside = {.count = kpi_read_integer(reader, object, "count", 1),
                                    .ns = kpi_read_integer(reader, object, "ns", -1)};
        if (inside.ns < 0)
            kpi_refuse(reader, "\"inside\" is not a list of objects with \"id\" and \"ns\"");
        inside.node = kpi_read_reference(reader, index, kpi_member(reader, object, "id"));
        if (inside.node && !is_under(inside.node, node))
            kpi_refuse(reader, "\"inside\" has a node that is not under this one");
        if (copy && kpi_reader_is_fine(reader))
            kpi_add_inside(copy, inside);
    }
}

static void read_slow_call(struct kpi_reader *reader, const kpi_value *object,
                           const struct node_index *index, kp_profile *tree, kp_node *node) {
    const kpi_value *inside = kpi_read_list(reader, object, "inside", KPI_FILE_MOST_INSIDE);
    struct kpi_slow_call call = {.ns = kpi_read_integer(reader, object, "ns", -1),
                                 .at_ns = kpi_read_integer(reader, object, "at_ns", -1),
                                 .number = kpi_read_integer(reader, object, "call", -1),
                                 .wait_ns = kpi_read_integer(reader, object, "wait_ns", -1),
                                 .has_blocked = kpi_read_flag(reader, object, "blocked"),
                                 .thread = kpi_read_int(reader, object, "tid", 0),
                                 .rank = kpi_read_int(reader, object, "rank", -1),
                                 .tag = (char *)kpi_read_text(reader, object, "tag", NULL),
                                 .inside_count = (uint16_t)kpi_value_count(inside)};
    if (call.ns < 0 || call.at_ns < 0)
        kpi_refuse(reader, "\"slowest\" is not a list of objects with \"ns\" and \"at_ns\"");
    else
        read_inside(reader, inside, index, node, kpi_add_slow_call(tree, node, &call));
}

static void read_history(struct kpi_reader *reader, const kpi_value *object, kp_profile *tree,
                         kp_node *node) {
    int64_t slice_ns = kpi_read_integer(reader, object, "slice_ns", 0);
    const kpi_value *count =
        kpi_value_first(kpi_read_member(reader, object, "count", KPI_VALUE_LIST));
    const kpi_value *total =
        kpi_value_first(kpi_read_member(reader, object, "total_ns", KPI_VALUE_LIST));
    struct kpi_slice slices[KPI_MOST_SLICES];
    size_t length = 0;
    for (; count && total && length < KPI_MOST_SLICES; length++) {
        slices[length] = (struct kpi_slice){kpi_read_number(reader, count, "count", 0),
                                            kpi_read_number(reader, total, "total_ns", 0)};
        count = kpi_value_next(count);
        total = kpi_value_next(total);
    }
    if (slice_ns == 0 || slice_ns > KPI_LONGEST_SLICE_NS || count || total)
        kpi_refuse(reader,
                   "\"history\" needs \"slice_ns\", and lists \"count\" and \"total_ns\" of one "
                   "length, at most %d",
                   KPI_MOST_SLICES);
    else
        kpi_add_history(tree, node, slice_ns, 0, slices, length);
}

void kpi_read_calls(struct kpi_reader *reader, const kpi_value *object,
                    const struct node_index *index, kp_profile *tree, kp_node *node) {
    const kpi_value *slowest = kpi_read_member(reader, object, "slowest", KPI_VALUE_LIST);
    const kpi_value *history = kpi_read_member(reader, object, "history", KPI_VALUE_OBJECT);
    KPI_EACH_VALUE (call, slowest)
        read_slow_call(reader, call, index, tree, node);
    if (history)
        read_history(reader, history, tree, node);
}
