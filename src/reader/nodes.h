/* Builds a tree from a list of nodes, which may be in any order. */
#ifndef KPI_READER_NODES_H
#define KPI_READER_NODES_H

#include "base/hash.h"
#include "reader/fields.h"

/* A list's nodes by their ids in the file. */
struct node_index {
    struct node_entry *entries; /* in the list's order, from 1; number 0 stands for no node */
    uint32_t *slots;            /* a hash table of the entries' numbers */
    size_t mask;
    uint32_t *last_thread; /* for each node of the tree, the latest thread that has a copy of it */
    bool lacks_lent;       /* it has detached time, from a writer that knew no lent_ns */
};

struct node_index kpi_read_nodes(struct kpi_reader *reader, const kpi_value *file, const char *key,
                                 kp_profile *tree);

/* NULL, with a problem noted, for an id that the list lacks. */
kp_node *kpi_read_reference(struct kpi_reader *reader, const struct node_index *index,
                            const kpi_value *id);

/* Finds or adds a child, and counts it. NULL, with a problem noted, once reading has failed. */
kp_node *kpi_make_node(struct kpi_reader *reader, kp_profile *tree, kp_node *parent,
                       const struct kpi_identity *identity);

static inline struct kpi_identity kpi_identity_of(const char *name, enum kpi_node_kind kind) {
    return (struct kpi_identity){
        .name = kpi_text_of(name), .hash = kpi_hash_string(name), .kind = kind};
}

#endif
