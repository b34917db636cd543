/* The shape of the tree, shared by all threads. A path is never moved or removed, so pointers to
 * it outlive threads and resets. Lock-free. */
#ifndef KPI_RECORD_PATH_H
#define KPI_RECORD_PATH_H

#include "profile/slowest.h"

/* The line of a scope whose name only stands for an address in its file, until `kprof run` has
 * looked that up. */
enum { KPI_UNRESOLVED = -1 };

struct kpi_path {
    struct kpi_identity identity;
    struct kpi_path *parent;
    struct kpi_path *children;          /* a hash trie, which needs no resizing */
    struct kpi_path *branch[4];         /* of the trie that this path is in */
    uint32_t id;                        /* 0 for the root */
    uint32_t depth;                     /* 0 for the root */
    uint64_t function_key;              /* of the one function of KP_FUNC that it takes, or 0 */
    uint64_t longest[KPI_SLOWEST_KEPT]; /* of its calls on all threads; see slowest.c */
    struct kpi_slices *slices;          /* see slices.c */
};

/* All zero is an empty tree. */
struct kpi_paths {
    struct kpi_arena arena;
    struct kpi_path root;
    uint32_t count;
    bool are_steps; /* which have a lower cap */
    size_t name_bytes;
    struct kpi_slices *newest_slices; /* of any path */
};

/* Finds or makes a child. Past the caps, or unless it `may_grow`, a new scope gets its parent's
 * overflow child and a new counter gets NULL; so does anything when memory has run out. */
struct kpi_path *kpi_path_child(struct kpi_paths *paths, struct kpi_path *parent,
                                const struct kpi_identity *identity, bool may_grow);

#endif
