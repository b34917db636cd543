#include "mpi/wrappers/call.h"

#include <mpi.h>
#include <stdio.h>

#include "mpi/wrappers/library.h"
#include "system/shield.h"

typedef int (*words_fn)(kpi_word, kpi_word, kpi_word, kpi_word, kpi_word, kpi_word, kpi_word,
                        kpi_word, kpi_word, kpi_word, kpi_word, kpi_word, kpi_word);

static const kp_site_ bytes_counter = {"bytes", NULL, &kp_object_id_, 0, 0};

static const struct kpi_core *core;
static const struct kpi_mpi_services *services; /* NULL with another MPI */

/* The frame of the call that this thread is in, or 0. What MPI calls meanwhile is not the
 * program's. Unlike a flag, it does not outlast a jump out of an error handler. It is exported so
 * that two copies of the wrappers, one linked and one preloaded, share it. */
__attribute__((visibility("default"),
               tls_model("initial-exec"))) _Thread_local uintptr_t kpx_mpi_frame;

static void start(void) {
    core = kpi_wrappers_core();
    services = core ? kpi_load_services(core) : NULL;
}

static __attribute__((noinline, cold)) words_fn
find_next(struct kpi_mpi_function *function, enum kpi_mpi_entry entry, const void *caller) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KPI_SHIELD();
    char name[64];
    snprintf(name, sizeof name, "%s%s", entry == KPI_BY_PMPI_NAME ? "P" : "", function->site.name);
    void (*next)(void) = kpi_find_in_mpi(name, caller);
    pthread_once(&once, start);
    kpi_store(&function->next[entry], next);
    return (words_fn)next;
}

/* A function ignores the words after its own. Most need no more than fit in registers. */
static inline int pass_on(const struct kpi_mpi_function *function, words_fn next,
                          const kpi_word *words) {
    typedef int (*few_words_fn)(kpi_word, kpi_word, kpi_word, kpi_word, kpi_word, kpi_word);
    if (function->signature.arity <= 6)
        return ((few_words_fn)(void (*)(void))next)(words[0], words[1], words[2], words[3],
                                                    words[4], words[5]);
    return next(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                words[8], words[9], words[10], words[11], words[12]);
}

static inline void end_call(void **guard) {
    if (*guard)
        core->leave(guard);
    kpx_mpi_frame = 0;
}

/* The bytes are counted afterwards. MPI has checked the arguments by then, and the message is on
 * its way. */
static inline int record(const struct kpi_mpi_function *function, words_fn next,
                         const kpi_word *arguments) {
    void *guard __attribute__((cleanup(end_call))) = NULL;
    if (kpi_likely(kpi_load_relaxed(core->recording)))
        guard = core->enter_from(&guard, &function->site, KP_RETURN_SLOT_(&guard),
                                 kpi_load_relaxed(&kp_object_id_));
    int result = pass_on(function, next, arguments);
    struct kpi_mpi_signature signature = function->signature;
    if ((signature.payload || signature.traits) && result == MPI_SUCCESS && services) {
        double bytes = services->bytes_of(signature, arguments);
        if (bytes >= 0 && guard)
            core->count_at(&bytes_counter, bytes);
    }
    return result;
}

int kpi_mpi_call(struct kpi_mpi_function *function, enum kpi_mpi_entry entry,
                 const kpi_word arguments[KPI_MOST_ARGUMENTS], const void *caller) {
    words_fn next = (words_fn)kpi_load(&function->next[entry]);
    if (kpi_unlikely(!next) && !(next = find_next(function, entry, caller)))
        return MPI_ERR_OTHER;
    uintptr_t frame = (uintptr_t)arguments;
    if (kpx_mpi_frame > frame || !core ||
        (entry == KPI_BY_PMPI_NAME && !kpi_is_in_fortran_binding(caller)))
        return pass_on(function, next, arguments);
    kpx_mpi_frame = frame;
    int result = record(function, next, arguments);
    if (kpi_unlikely(function->signature.traits & KPI_STARTS_MPI) && result == MPI_SUCCESS &&
        services)
        services->watch_world(core);
    return result;
}
