#include "preload/threads.h"

#include <threads.h>

#include "preload/preload.h"

struct task {
    void *(*run)(void *);
    thrd_start_t run_c11;
    void *argument;
};

static bool is_at_work;

static void start(void) {
    is_at_work = kpi_start_mode();
}

bool kpi_follows_threads(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KPI_SHIELD();
    pthread_once(&once, start);
    return is_at_work;
}

/* The copy is mapped, since malloc would show in --heap. NULL if the mode is not at work. */
static KPI_BOOKKEEPING struct task *hand_over(struct task task) {
    struct task *mapped = kpi_follows_threads() ? kpi_map(sizeof task) : NULL;
    if (mapped)
        *mapped = task;
    return mapped;
}

static struct task take_over(struct task *mapped) {
    struct task task = *mapped;
    munmap(mapped, sizeof task);
    kpi_begin_thread();
    return task;
}

static void *run_followed(void *mapped) {
    struct task task = take_over(mapped);
    return task.run(task.argument);
}

static int run_followed_c11(void *mapped) {
    struct task task = take_over(mapped);
    return task.run_c11(task.argument);
}

KPI_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument) {
    static __typeof__(pthread_create) *next;
    if (!kpi_load(&next))
        KPI_FIND_NEXT(next, "pthread_create");
    struct task *task = hand_over((struct task){.run = run, .argument = argument});
    int error = next(thread, attributes, task ? run_followed : run, task ? task : argument);
    if (error && task)
        munmap(task, sizeof *task);
    return error;
}

/* The C library's thrd_create does not go through pthread_create. */
KPI_EXPORT int thrd_create(thrd_t *thread, thrd_start_t run, void *argument) {
    static __typeof__(thrd_create) *next;
    if (!kpi_load(&next))
        KPI_FIND_NEXT(next, "thrd_create");
    struct task *task = hand_over((struct task){.run_c11 = run, .argument = argument});
    int result = next(thread, task ? run_followed_c11 : run, task ? task : argument);
    if (result != thrd_success && task)
        munmap(task, sizeof *task);
    return result;
}
