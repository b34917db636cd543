#include "reader/nodes.h"

#include <string.h>

#include "profile/merge.h"
#include "reader/amounts.h"
#include "reader/calls.h"
#include "reader/times.h"

struct node_entry {
    int64_t id, parent_id;
    const kpi_value *object;
    kp_node *node;
    uint32_t parent; /* the number of its entry */
    int16_t depth;   /* 0 until it is known */
    bool is_being_measured, has_children;
};

/* The id's slot, or the free one where it belongs. Ids mostly count up, and so stay in order. */
static uint32_t *slot_of(const struct node_index *index, int64_t id) {
    size_t step = kpi_mix((uint64_t)id) | 1;
    for (size_t at = (size_t)id;; at += step) {
        uint32_t *slot = &index->slots[at & index->mask];
        if (*slot == 0 || index->entries[*slot].id == id)
            return slot;
    }
}

kp_node *kpi_make_node(struct kpi_reader *reader, kp_profile *tree, kp_node *parent,
                       const struct kpi_identity *identity) {
    uint32_t before = tree->node_count;
    kp_node *node = kpi_reader_is_fine(reader) ? kpi_profile_child(tree, parent, identity) : NULL;
    reader->nodes_made += tree->node_count - before;
    if (!node)
        kpi_refuse(reader, "out of memory");
    return node;
}

/* For a file that does not tell spans from other threads' scopes. Only a scope can have a source
 * line, children, counters or device times, and then only its added calls are threadless. */
static int64_t guess_threadless(struct kpi_reader *reader, const struct node_entry *entry,
                                const kp_node *figures) {
    const kpi_value *object = entry->object;
    bool was_entered = entry->has_children || kpi_member(reader, object, "file") ||
                       kpi_member(reader, object, "counters") ||
                       kpi_member(reader, object, "device");
    if (!was_entered || figures->detached_ns == 0)
        return figures->detached_ns;
    return kpi_scale(figures->detached_ns, figures->added_calls,
                     kpi_max(1, kpi_max(figures->added_calls, figures->detached_calls)));
}

/* False if the node is no function's, or has been given a name that is not that function's. */
static bool read_function(struct kpi_reader *reader, const kpi_value *node,
                          struct kpi_function *function) {
    const kpi_value *object = kpi_read_member(reader, node, "function", KPI_VALUE_OBJECT);
    if (!object)
        return false;
    *function = (struct kpi_function){.signature = kpi_read_long_text(reader, object, "signature"),
                                      .file = kpi_read_text(reader, object, "file", ""),
                                      .line = kpi_read_int(reader, object, "line", 0),
                                      .number = kpi_read_int(reader, object, "number", 0)};
    if (!*function->signature)
        return kpi_refuse(reader, "\"signature\" is missing or empty");
    struct kpi_name_buffer buffer;
    kpi_identify_function(function, &buffer);
    const char *name = kpi_read_text(reader, node, "name", "");
    for (enum kpi_name_detail detail = KPI_NAME_SHORT; detail < KPI_NAME_DETAILS; detail++)
        if (!strcmp(kpi_name_function(function, detail, &buffer).bytes, name))
            return true;
    return false;
}

/* Siblings that were renamed alike become one node, as they would have in the program. */
static kp_node *read_node(struct kpi_reader *reader, const struct node_entry *entry,
                          kp_profile *tree, kp_node *parent) {
    const kpi_value *object = entry->object;
    const char *name = kpi_read_text(reader, object, "name", "");
    if (!*name)
        kpi_refuse(reader, "\"name\" is missing or empty");
    struct kpi_identity identity =
        kpi_identity_of(name, kpi_read_flag(reader, object, "overflow") ? KPI_NODE_OVERFLOW
                              : kpi_read_flag(reader, object, "kernel") ? KPI_NODE_KERNEL
                                                                        : KPI_NODE_SCOPE);
    identity.file = kpi_read_text(reader, object, "file", NULL);
    identity.line = kpi_read_int(reader, object, "line", 0);
    struct kpi_function function;
    if (identity.kind == KPI_NODE_SCOPE && read_function(reader, object, &function)) {
        identity.function = &function;
        identity.hash = kpi_hash(name, function.short_length);
    }
    kp_node figures = {.first_at = entry->id};
    kpi_read_times(reader, object, &figures);
    kpi_read_distribution(reader, object, &figures.stats);
    figures.spread = kpi_read_spreads(reader, object);
    figures.detached_calls = kpi_read_integer(reader, object, "detached_count", 0);
    figures.added_calls = kpi_read_integer(reader, object, "added_count", 0);
    figures.pauses = kpi_read_integer(reader, object, "pauses", 0);
    if (!kpi_gives_threadless(reader, object))
        figures.threadless_ns = guess_threadless(reader, entry, &figures);
    figures.thread_under_ns = kpi_read_integer(reader, object, "thread_under_ns",
                                               figures.total_ns - figures.threadless_ns);
    figures.marker_ns = kpi_read_integer(reader, object, "marker_ns", 0);
    figures.overhead_ns = kpi_read_integer(reader, object, "overhead_ns", 0);
    figures.device_under_ns = kpi_read_integer(reader, object, "device_under_ns", 0);
    /* A flattened profile, unlike the steps that are part of one, has lost its threads. */
    bool has_one = !(tree->flat && tree->steps) && (figures.stats.count || figures.open);
    figures.threads = kpi_read_integer(reader, object, "threads", has_one);
    figures.slowest_thread_ns =
        kpi_read_integer(reader, object, "slowest_thread_ns", figures.total_ns);
    kp_node *node = kpi_make_node(reader, tree, parent, &identity);
    if (!node)
        return NULL;
    kpi_node_merge(tree, node, &figures);
    kpi_read_counters(reader, object, tree, node);
    kpi_read_device(reader, kpi_read_member(reader, object, "device", KPI_VALUE_OBJECT), tree,
                    node);
    return node;
}

static void name_entry(struct kpi_reader *reader, const struct node_index *index,
                       const struct node_entry *entry) {
    reader->place = (size_t)(entry - index->entries) - 1;
}

/* Finds the parent and the depth. `below` is how many descendants wait for that, which bounds the
 * recursion. */
static bool measure(struct kpi_reader *reader, const struct node_index *index,
                    struct node_entry *entry, int below) {
    if (entry->depth > 0)
        return true;
    name_entry(reader, index, entry);
    if (entry->is_being_measured)
        return kpi_refuse(reader, "node %lld is its own ancestor: the parents form a cycle",
                          (long long)entry->id);
    entry->is_being_measured = true;
    int64_t parent_id = entry->parent_id;
    if (parent_id < 0)
        return kpi_refuse(reader, "\"parent\" is missing");
    entry->parent = *slot_of(index, parent_id);
    if (parent_id && !entry->parent)
        return kpi_refuse(reader, "the parent %lld of node %lld is missing", (long long)parent_id,
                          (long long)entry->id);
    struct node_entry *parent = &index->entries[entry->parent];
    parent->has_children = true;
    if (parent_id && below < KPI_FILE_MOST_DEPTH && !measure(reader, index, parent, below + 1))
        return false;
    entry->depth = (int16_t)(parent->depth + 1);
    return entry->depth + below <= KPI_FILE_MOST_DEPTH || kpi_refuse_depth(reader);
}

/* Recurses no deeper than the tree. */
static kp_node *make_with_ancestors(struct kpi_reader *reader, const struct node_index *index,
                                    uint32_t number, kp_profile *tree) {
    struct node_entry *entry = &index->entries[number];
    if (number == 0 || entry->node)
        return number ? entry->node : &tree->root;
    kp_node *parent = make_with_ancestors(reader, index, entry->parent, tree);
    name_entry(reader, index, entry);
    return entry->node = parent ? read_node(reader, entry, tree, parent) : NULL;
}

static void index_entries(struct kpi_reader *reader, const kpi_value *list, const char *key,
                          struct node_index *index) {
    READER_EACH (object, reader, list, key) {
        int64_t id = kpi_read_integer(reader, object, "id", 0);
        uint32_t *slot = slot_of(index, id);
        if (id == 0)
            kpi_refuse(reader, "\"id\" is missing or 0");
        else if (*slot)
            kpi_refuse(reader, "the id %lld is used twice", (long long)id);
        *slot = (uint32_t)reader->place + 1;
        index->entries[*slot] =
            (struct node_entry){.id = id,
                                .parent_id = kpi_read_integer(reader, object, "parent", -1),
                                .object = object};
        index->lacks_lent |= kpi_read_integer(reader, object, "detached_ns", 0) > 0 &&
                             !kpi_gives_threadless(reader, object);
    }
}

/* This is the last use of the nodes' values, so their memory makes way for the calls'. */
static void read_all_calls(struct kpi_reader *reader, const struct node_index *index, size_t count,
                           kp_profile *tree) {
    enum { BATCH = 1024 };
    for (size_t i = 1; i <= count && kpi_reader_is_fine(reader); i++) {
        const struct node_entry *entry = &index->entries[i];
        if (i > BATCH && i % BATCH == 1)
            kpi_values_discard(entry[-BATCH].object, entry->object);
        name_entry(reader, index, entry);
        kpi_read_calls(reader, entry->object, index, tree, entry->node);
    }
}

/* The whole list's shape is checked first, since a node takes far more memory than its entry. */
struct node_index kpi_read_nodes(struct kpi_reader *reader, const kpi_value *file, const char *key,
                                 kp_profile *tree) {
    const kpi_value *list = kpi_read_member(reader, file, key, KPI_VALUE_LIST);
    size_t count = kpi_value_count(list), slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    struct node_index index = {
        .entries = kpi_allocate(reader->scratch, (count + 1) * sizeof *index.entries),
        .slots = kpi_allocate(reader->scratch, slots * sizeof *index.slots),
        .mask = slots - 1};
    if (!index.entries || !index.slots || !tree) {
        kpi_refuse(reader, "out of memory");
        return (struct node_index){0};
    }
    index_entries(reader, list, key, &index);
    reader->list = key;
    for (uint32_t i = 1; i <= count && kpi_reader_is_fine(reader); i++)
        measure(reader, &index, &index.entries[i], 0);
    for (uint32_t i = 1; i <= count && kpi_reader_is_fine(reader); i++)
        make_with_ancestors(reader, &index, i, tree);
    if (kpi_document_may_have(reader->document, "slowest") ||
        kpi_document_may_have(reader->document, "history"))
        read_all_calls(reader, &index, count, tree);
    reader->list = NULL;
    index.last_thread = kpi_allocate(reader->scratch, tree->node_count * sizeof *index.last_thread);
    if (!index.last_thread)
        kpi_refuse(reader, "out of memory");
    return index;
}

kp_node *kpi_read_reference(struct kpi_reader *reader, const struct node_index *index,
                            const kpi_value *id) {
    int64_t number = kpi_read_number(reader, id, "id", 0);
    kp_node *node = index->slots ? index->entries[*slot_of(index, number)].node : NULL;
    if (!node)
        kpi_refuse(reader, "it refers to node %lld, which is missing", (long long)number);
    return node;
}
