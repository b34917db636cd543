/* Each rank's resident size over time. A job has one memory sensor, whose samples are those of a
 * single process, so these go into a list of their own: KPI_RANK_SAMPLES. */
#ifndef KPI_PROFILE_SUM_RESIDENT_H
#define KPI_PROFILE_SUM_RESIDENT_H

#include "profile/profile.h"

/* Comes after kpi_sensors_merge(). `rank` is -1 unless `from` is one rank. The sum keeps the
 * KPI_MOST_OF_A_KIND ranks with the highest peaks, whatever the order in which they come. */
void kpi_add_resident_size(kp_profile *sum, const kp_profile *from, int rank);

/* For a sum that has turned out not to be one job. */
void kpi_drop_resident_sizes(kp_profile *sum);

#endif
