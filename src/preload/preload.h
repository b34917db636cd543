/* What the modes' libraries share. All of it may be called in a signal handler and inside malloc,
 * and keeps errno. */
#ifndef KPI_PRELOAD_PRELOAD_H
#define KPI_PRELOAD_PRELOAD_H

#include <sys/mman.h>

#include "endings/endings.h"
#include "preload/protocol.h"
#include "preload/unwind.h"
#include "runtime/core.h"
#include "system/shield.h"

/* Preloaded libraries always get static TLS, and the other models may call malloc. */
#define KPI_PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* Stacks leave out the frame of a function of --waits that stands in for the C library's. So what
 * it does for kprof needs a frame of its own, or would show as the program's. */
#define KPI_BOOKKEEPING __attribute__((noinline))

/* The core that the program's own scopes go to. NULL outside a run. */
KPI_EXPORT const struct kpi_core *kpx_join_run(void);
/* Writes the path name of a file in the run's folder. False if it does not fit. */
KPI_EXPORT bool kpx_run_path(char *path, size_t size, const char *name);

/* While a thread has this set, --heap takes what it allocates for kprof's, and leaves it out. */
KPI_EXPORT extern KPI_PER_THREAD bool kpx_is_busy;

/* Advances whenever a library may have been unloaded, and its addresses reused. It is never 0. */
KPI_EXPORT extern uint32_t kpx_unloads;

/* A loaded program or library. */
struct kpi_object {
    const char *path;
    uint32_t number, hash;
};

struct kpi_place {
    const struct kpi_object *object; /* NULL if unknown */
    uint64_t offset;
    uintptr_t object_start; /* where the start of its file is mapped */
};

/* The object that has code at this address, and the offset in its file. */
KPI_EXPORT struct kpi_place kpx_locate(uintptr_t address);

/* NULL until it has been opened, and again in a forked child. kpx_spot() opens it too. */
KPI_EXPORT extern struct kpi_tally *kpx_tally;
/* Makes the process's tally, unless that has been tried already. */
KPI_EXPORT void kpx_open_tally(void);

/* Finds or makes a spot. When the tally is full it is one that threads share, and without a tally
 * NULL. */
KPI_EXPORT struct kpi_spot *kpx_spot(uint32_t owner, const struct kpi_path *scope,
                                     const struct kpi_trace *trace);

/* Where the core keeps KPROF_WORKERS. It is set once the run has been joined. */
KPI_EXPORT extern const int64_t *kpx_workers;

/* The current scope of the thread with this tree; NULL while it records nothing. */
static inline const struct kpi_path *kpi_scope_of(const struct kpi_core *core,
                                                  const struct kpi_tree *tree) {
    if (kpi_unlikely(!kpi_load_relaxed(core->recording)))
        return NULL;
    const struct kpi_path *root = &core->recorder->paths.root;
    const struct kpi_path *path = tree->gate & KPI_GATE_NO_TREE ? root : tree->top->cell->path;
    if (kpi_likely(path != root))
        return path;
    const struct kpi_cell *waiting = tree->gate & KPI_GATE_NO_TREE ? NULL : tree->last_wait.cell;
    if (waiting && kpi_load(tree->last_wait.end) == KPI_NOT_ENDED)
        return waiting->path;
    return kpi_load_relaxed(kpx_workers) == KPI_WORKERS_MAIN ? core->parent_of_workers() : root;
}

enum { KPI_LEAST_PAGE = 4096 };

/* Maps zeroed memory, which costs nothing until it is touched. NULL on failure. */
static inline void *kpi_map(size_t size) {
    int saved_errno = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved_errno;
    return memory == MAP_FAILED ? NULL : memory;
}

/* These make a forked child start afresh. Only the modes' common library calls them. */
void kpi_tally_after_fork(void);
void kpi_mappings_after_fork(void);
void kpi_unwinder_before_fork(void);
void kpi_unwinder_in_parent(void);
void kpi_unwinder_after_fork(void);

#endif
