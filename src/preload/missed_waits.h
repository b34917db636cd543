/* On a busy machine the command may get no processor for the whole of a wait. The thread then puts
 * that wait into the tally itself. */
#ifndef KPI_PRELOAD_MISSED_WAITS_H
#define KPI_PRELOAD_MISSED_WAITS_H

#include "preload/preload.h"

/* The calling thread's entry in the list; NULL if it has none. */
struct kpi_thread_entry *kpi_own_entry(void);

/* Whether the command would have looked within so long a time, had it not been kept from it. */
bool kpi_outlasts_looks(int64_t ns);

/* Counts a wait of the calling thread in its current scope. */
void kpi_add_missed_wait(const struct kpi_trace *trace, int64_t ns);

#endif
