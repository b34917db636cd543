/* What a sensor saw over some time: a sample, a step, a scope or the whole run. */
#ifndef KPI_PROFILE_USAGE_H
#define KPI_PROFILE_USAGE_H

#include <kprof/sensors.h>

#include "profile/profile.h"

#define KPI_LARGEST_FIGURE 9e18 /* that a file may hold */

/* A meter's update counts as one scope's or step's alone if that fills this much of its time. */
#define KPI_ALONE 0.9

enum kpi_figure {
    KPI_START_NS,       /* from the sensor's origin */
    KPI_NUMBER,         /* of an occurrence, from 1; of a stretch, its device's hash; or a rank */
    KPI_COUNTER_JOULES, /* of a stretch: the device's counter at its start, or -1 */
    /* The rest add up, but for the peaks. */
    KPI_DURATION_NS,
    KPI_GAP_NS,
    KPI_JOULES,
    KPI_SELF_JOULES,
    KPI_RESOLVED_JOULES, /* from the sensor's updates that it had to itself */
    KPI_UPDATES,         /* how many of those */
    /* Two levels, each as the time that its readings stand for, their integral and their peak. */
    KPI_POWER_NS,
    KPI_WATT_NS,
    KPI_PEAK_WATTS,
    KPI_MEMORY_NS,
    KPI_BYTE_NS,
    KPI_PEAK_BYTES,
    /* Of a sample: the part that is known to be in its step. It is all unless there were several.
     */
    KPI_STEP_NS,
    KPI_FIGURES,

    /* What kpi_figure() makes of three of them. */
    KPI_MEAN_WATTS = KPI_POWER_NS, /* energy over time */
    KPI_READ_WATTS = KPI_WATT_NS,  /* the mean of the readings, which is steadier in a plot */
    KPI_MEAN_BYTES = KPI_BYTE_NS,
};

/* All zero is empty. */
struct kp_usage {
    union {
        kp_node *node;         /* a scope or a step; NULL for a sample outside any step */
        struct kpi_path *path; /* the same, while it is being recorded */
    };
    double of[KPI_FIGURES];
};

static inline double kpi_usage_end(const kp_usage *usage) {
    return usage->of[KPI_START_NS] + usage->of[KPI_DURATION_NS];
}

/* Gives a figure as views and files show it, or -1 if it is unknown or `usage` is NULL. */
double kpi_figure(const kp_usage *usage, enum kpi_figure figure);

/* Adds `times` the sums, which stop at 0, and keeps the higher peaks. */
void kpi_usage_add(kp_usage *to, const kp_usage *from, double times);

/* `level` is KPI_POWER_NS or KPI_MEMORY_NS. A negative value is not added. */
void kpi_usage_add_level(kp_usage *usage, enum kpi_figure level, double value, double ns);

/* Gives the part of its joules that no update of the meter measured for it alone. */
double kpi_estimated_joules(const kp_usage *usage);

/* Joins the older of KPI_MOST_SAMPLES samples to about one length, and returns how many are left.
 */
enum { KPI_MOST_SAMPLES = 1024 };
size_t kpi_coarsen(kp_usage *samples);

#endif
