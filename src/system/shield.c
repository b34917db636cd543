#include "system/shield.h"

struct kpi_hold kpi_hold_take(pthread_mutex_t *mutex) {
    struct kpi_hold hold = {.mutex = mutex};
    kpi_block_signals(&hold.mask);
    if (mutex)
        pthread_mutex_lock(mutex);
    return hold;
}

void kpi_hold_drop(const struct kpi_hold *hold) {
    if (hold->mutex)
        pthread_mutex_unlock(hold->mutex);
    pthread_sigmask(SIG_SETMASK, &hold->mask, NULL);
}

void kpi_once(pthread_once_t *once, void (*function)(void)) {
    KPI_BLOCK_SIGNALS();
    pthread_once(once, function);
}
