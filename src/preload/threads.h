/* Lets a mode see each thread begin. Several libraries that are linked with threads.c stand in
 * front of one another. */
#ifndef KPI_PRELOAD_THREADS_H
#define KPI_PRELOAD_THREADS_H

#include <stdbool.h>

/* Whether the mode is at work. It may be asked before the library's constructor has run. */
bool kpi_follows_threads(void);

/* Each such library defines these two. The first is called once, and says whether it worked. */
bool kpi_start_mode(void);

/* Called on each new thread, before the program's function. */
void kpi_begin_thread(void);

#endif
