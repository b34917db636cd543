/* Reads one thread's part of a tree. */
#ifndef KPI_READER_THREADS_H
#define KPI_READER_THREADS_H

#include "profile/threads.h"
#include "reader/nodes.h"

/* Lists a thread in the profile with the figures in `nodes`, unless it has run nothing. */
void kpi_read_thread(struct kpi_reader *reader, const kpi_value *nodes,
                     const struct node_index *index, const struct kpi_thread_info *info,
                     kp_profile *profile);

#endif
