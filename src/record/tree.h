/* A tree is what one thread, or one private profiler, has recorded: its cells, a cache of links
 * that finds them, and its scope stack. */
#ifndef KPI_RECORD_TREE_H
#define KPI_RECORD_TREE_H

#include "base/caps.h"
#include "record/call.h"
#include "record/ring.h"
#include "system/guard.h"
#include "system/process.h"

/* While any of these is set, scopes leave the hot path. */
enum kpi_gate {
    KPI_GATE_BUSY = 1,    /* in kprof already: a signal handler or a callback is calling */
    KPI_GATE_SLOW = 2,    /* the clock is not the bare counter, or scopes are mirrored */
    KPI_GATE_NO_TREE = 4, /* the constant that every thread starts with */
    KPI_GATE_FORKED = 8,  /* not used since the fork that made this process */
};

/* Leads from a parent and a name to a cell. The key is the sum of the parent's seed, the recorder's
 * salt, and either a text's hash or a site's address and the number of its object. */
struct kpi_link {
    _Alignas(16) uint64_t key; /* 0 in a free slot */
    struct kpi_cell *cell;     /* NULL if the name is skipped */
};

/* A worker's wait at the end of a parallel region. The worker runs no code of kprof's when that is
 * over, so the wait is on no stack, and its cell gets it only later. See team.h. */
#define KPI_NOT_ENDED INT64_MIN
struct kpi_last_wait {
    struct kpi_cell *cell; /* NULL if there is none */
    int64_t start;
    const int64_t *end;
};

struct kpi_cpu_reading {
    int64_t at; /* INT64_MIN while it is being written */
    int64_t cpu_ns;
};

/* What a tree remembers from one look to the next; see look.h. Times are in ticks. */
struct kpi_look {
    int64_t at, next, interval;
    uint64_t chance;
    const struct kpi_cell *cell; /* that the last one found, or NULL */

    /* The rest is for waits.c. */
    bool reads_cpu;
    bool has_blocked; /* in the gap that is being booked */
    uint32_t credits, stay_count;
    int64_t suspect; /* time since the last reading in which the thread may have waited */
    double short_wait_share;
    struct kpi_cpu_reading reading;
    struct kpi_switches switches;
    int64_t switches_at;
    /* The time since that reading, by the cell that the looks found. */
    struct kpi_stay {
        struct kpi_cell *cell; /* NULL outside all scopes */
        int64_t ticks;
    } stays[20];
};

struct kpi_tree {
    /* The hot path uses only this group, which is one cache line. */
    _Alignas(64) uint32_t gate;
    uint32_t slices_seen; /* see slices.h */
    int64_t due; /* a scope that starts or ends at this tick or later leaves the hot path */
    struct kpi_call *top;   /* of the current stack */
    struct kpi_link *links; /* open addressing, at most a quarter full */
    size_t link_mask;       /* of an offset in bytes */
    struct kpi_cell *last_closed;
    struct kpi_ring *ring;

    int64_t switched_at;           /* when it last went into or out of a fiber's scope */
    struct kpi_scope_stack *stack; /* the current one: its own, or a fiber's */
    uintptr_t held_at;             /* the stack pointer of whoever last held it */
    struct kpi_recorder *recorder;
    uint64_t number; /* unlike its address, no later tree has it */
    struct kpi_scope_stack own;

    bool explains; /* it keeps slowest calls and histories */
    struct kpi_slice_place slice;
    uint32_t slice_epoch;
    int64_t slice_end;
    struct kpi_thread_events *events; /* NULL unless it counts any */
    struct kpi_look look;

    struct kpi_paths *paths;
    struct kpi_arena arena;
    struct kpi_cell *newest_cell;
    struct kpi_cell *cell_trie;
    size_t cell_count, link_count, histogram_bytes;
    uintptr_t closed_early; /* the guard of the last scope that was closed before its end */
    struct kpi_name_filter names_closed_early;
    bool interleaves; /* a scope has ended that was closed already */
    bool ring_failed;
    const struct kpi_stretch *stretch; /* while a pair is being ended as one; see stretches.h */
    size_t tangled_count;
    struct kpi_own_stack c_stack;

    /* The rest is for a thread's tree. */
    struct kpi_thread_info thread;        /* as at its start */
    char last_name[KPI_THREAD_NAME_SIZE]; /* once it has finished */
    bool is_thread, is_main_thread, mirrors;
    bool exit_deferred, has_finished, is_retired;
    uint32_t ended_in; /* an epoch */
    bool *lease;       /* see kpi_lease_of() */
    struct kpi_last_wait last_wait;
    int64_t asleep_at_cpu_ns; /* its CPU time when a meter last found it asleep */
    struct kpi_tree *older, *ended_before;

    struct kpi_cell root;
    struct kpi_cell muted; /* has no path, and is on top inside a false KP_SCOPE_IF */
};

/* A name and where it was written: a site's literal, or a text given at run time. */
struct kpi_label {
    const kp_site_ *site; /* may be NULL with a text */
    struct kpi_text text; /* no bytes for a literal */
    uint64_t hash;        /* of the text */
};

struct kpi_tree *kpi_tree_new(struct kpi_recorder *recorder, struct kpi_paths *paths);
void kpi_tree_free(struct kpi_tree *tree);
void *kpi_tree_allocate(struct kpi_tree *tree, size_t size, size_t alignment);

static inline void *kpi_tree_new_piece(struct kpi_tree *tree, size_t size) {
    return kpi_tree_allocate(tree, size, sizeof(int64_t));
}

/* These two find or make a cell. They give NULL for what is not to be recorded, having counted the
 * cause. The second takes the parent as `under`, or NULL for the current scope. */
struct kpi_cell *kpi_tree_cell(struct kpi_tree *tree, struct kpi_path *path,
                               enum kpi_cell_kind kind, uint16_t detached_depth,
                               struct kpi_path *enclosing);
struct kpi_cell *kpi_tree_child(struct kpi_tree *tree, struct kpi_path *under,
                                enum kpi_cell_kind kind, const struct kpi_label *label);

/* The cell for `path` while the thread is in `around`. */
struct kpi_cell *kpi_tree_cell_within(struct kpi_tree *tree, const struct kpi_cell *around,
                                      struct kpi_path *path, enum kpi_cell_kind kind);

void kpi_tree_warn_depth(struct kpi_tree *tree);

/* The innermost recorded scope. Another thread may ask while no tree can be freed. */
struct kpi_path *kpi_tree_current_path(const struct kpi_tree *tree);

static inline int64_t kpi_tree_now(const struct kpi_tree *tree) {
    return kpi_clock_now(&tree->recorder->clock);
}

static inline bool kpi_was_before_reset(const struct kpi_recorder *recorder, int64_t tick) {
    return kpi_load(&recorder->epoch) > 1 && tick <= kpi_load(&recorder->reset_at);
}

/* The path that new scopes go under in place of the current scope, or NULL. */
static inline struct kpi_path *kpi_stack_redirection(const struct kpi_tree *tree) {
    return kpi_call_is_timed(tree->top) ? NULL : tree->top->under;
}

/* A tree is held while it is being changed, so that a signal handler leaves it alone. */
static inline __attribute__((always_inline)) void kpi_tree_hold(struct kpi_tree *tree) {
    tree->held_at = KPI_CALLERS_STACK();
    kpi_signal_fence();
    tree->gate |= KPI_GATE_BUSY;
    kpi_signal_fence();
}

static inline void kpi_tree_release(struct kpi_tree *tree) {
    kpi_signal_fence();
    tree->gate &= ~(uint32_t)KPI_GATE_BUSY;
}

static inline uint64_t kpi_key_of(uint64_t name, uint64_t seed,
                                  const struct kpi_recorder *recorder) {
    return name + kpi_load(&recorder->salt) + seed;
}

/* What a kind of child other than an attached one adds to its key. */
static inline uint64_t kpi_seed_of_kind(const struct kpi_path *parent, enum kpi_cell_kind kind) {
    return kpi_mix((uintptr_t)parent + kind);
}

/* A text's key is only its hash, so its link has to be checked. */
static inline bool kpi_cell_has_name(const struct kpi_cell *cell, struct kpi_text name) {
    struct kpi_text own = cell->path->identity.name;
    return own.length == name.length && !memcmp(own.bytes, name.bytes, name.length);
}

/* Where the search for a link begins, and how it goes on. Sites mostly lie in a row and are twice
 * as large as links, so the links of siblings share cache lines and do not collide. The long step
 * gets out of such a row. */
static inline size_t kpi_first_offset(uint64_t key) {
    return key / 2;
}

#define KPI_LINK_STEP (40503 * sizeof(struct kpi_link))

/* The mask is read before the table, which a signal handler can only replace with a larger one. */
static inline struct kpi_link *kpi_link_at(const struct kpi_tree *tree, size_t offset) {
    size_t mask = tree->link_mask;
    kpi_signal_fence();
    return (void *)((char *)tree->links + (offset & mask));
}

/* For a tree that is not held. Gives NULL if there is no link, or it is to a skipped name. The cell
 * is read before the key, since a signal handler may fill a free slot at any moment. */
static inline __attribute__((always_inline)) struct kpi_cell *
kpi_linked_cell(const struct kpi_tree *tree, uint64_t key) {
    for (size_t offset = kpi_first_offset(key);; offset += KPI_LINK_STEP) {
        const struct kpi_link *link = kpi_link_at(tree, offset);
        struct kpi_cell *cell = link->cell;
        kpi_signal_fence();
        if (kpi_likely(link->key == key))
            return cell;
        if (!link->key)
            return NULL;
    }
}

#endif
