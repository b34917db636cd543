/* Reads a node's times and their statistics: on the host, on a device and over ranks. */
#ifndef KPI_READER_TIMES_H
#define KPI_READER_TIMES_H

#include "reader/fields.h"

/* The figures that a thread's copy of a node has too. */
void kpi_read_times(struct kpi_reader *reader, const kpi_value *object, kp_node *node);

/* The statistics that a thread's copy does not have. The histogram lasts until the next call. */
void kpi_read_distribution(struct kpi_reader *reader, const kpi_value *object,
                           struct kpi_stats *stats);

/* Adds the device times in `object`, which may be NULL, to `scope`. */
void kpi_read_device(struct kpi_reader *reader, const kpi_value *object, kp_profile *tree,
                     kp_node *scope);

/* An object's spreads over the ranks, in the reader's scratch; NULL if it has none. */
struct kpi_spread *kpi_read_spreads(struct kpi_reader *reader, const kpi_value *node);

/* Whether the node's writer told spans from other threads' scopes. */
bool kpi_gives_threadless(struct kpi_reader *reader, const kpi_value *object);

#endif
