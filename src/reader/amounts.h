/* Reads a node's counters, its gauges and the metrics of the table. */
#ifndef KPI_READER_AMOUNTS_H
#define KPI_READER_AMOUNTS_H

#include "reader/fields.h"

/* Call this first. Most files have few of the table's metrics, and this spares each node the search
 * for the others. */
void kpi_find_file_metrics(struct kpi_reader *reader);

/* Adds the counters, the gauges and the other metrics of an object to `scope`. */
void kpi_read_counters(struct kpi_reader *reader, const kpi_value *object, kp_profile *tree,
                       kp_node *scope);

#endif
