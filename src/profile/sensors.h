/* A profile's sensors: for each device its totals, and lists of usages. */
#ifndef KPI_PROFILE_SENSORS_H
#define KPI_PROFILE_SENSORS_H

#include "base/sensor_table.h"
#include "profile/usage.h"

/* Bits: how the energy was found. */
enum { KPI_BY_COUNTER = 1, KPI_BY_POWER = 2, KPI_METHODS = 4 };

enum kpi_usage_list {
    KPI_SCOPES,       /* each with all inside it, but for KPI_SELF_JOULES */
    KPI_STEPS,        /* one for each label */
    KPI_OCCURRENCES,  /* of steps, by start */
    KPI_SAMPLES,      /* by start; the node is a step that was in progress */
    KPI_STRETCHES,    /* when it was metered, so that a merge can count shared time once */
    KPI_RANK_SAMPLES, /* of a job's resident size, rank after rank; see sum/resident.h */
    KPI_USAGE_LISTS
};

enum {
    KPI_MOST_OF_A_KIND = 32, /* a merge folds the rest into one more */
    KPI_MOST_SENSORS = KPI_SENSOR_KINDS * (KPI_MOST_OF_A_KIND + 1),
    KPI_MOST_OCCURRENCES = 1024,
    KPI_SAMPLES_PER_RANK = 256,
    KPI_MOST_RANK_SAMPLES = KPI_MOST_OF_A_KIND * KPI_SAMPLES_PER_RANK,
};

struct kpi_sensor_info {
    enum kpi_sensor_kind kind;
    unsigned method;
    int index; /* NVML's number, or the package's; else -1 */
    char name[96];
    char id[96]; /* the same in all processes that read the device */
};

struct kpi_sensor {
    struct kpi_sensor_info info;
    int64_t origin_us; /* in Unix time; the finish gives all sensors the same */
    kp_usage whole;
    double idle_joules;         /* while no scope ran; -1 if that is not known */
    double unattributed_joules; /* set by the finish: what scopes and idle leave */
    double outside_joules;      /* of the scopes that a subtree leaves out */
    bool is_partial;            /* more will be merged, so the finish keeps the scopes' claims */
    struct kpi_usages {
        kp_usage *each;
        size_t count, capacity;
    } lists[KPI_USAGE_LISTS];
};

struct kpi_sensors {
    size_t count;
    struct kpi_sensor *each[KPI_MOST_SENSORS];
};

extern const char *const kpi_sensor_kinds[KPI_SENSOR_KINDS];
extern const char *const kpi_methods[KPI_METHODS];

#define KPI_EACH_USAGE(usage, sensor, list)                                                        \
    for (kp_usage * (usage) = (sensor)->lists[list].each;                                          \
         (usage) && (usage) < (sensor)->lists[list].each + (sensor)->lists[list].count; (usage)++)

/* NULL past the last. */
struct kpi_sensor *kpi_sensor_at(const kp_profile *profile, size_t index);

/* An empty sensor, whose origin is the profile's; NULL past the cap or without memory. */
struct kpi_sensor *kpi_profile_add_sensor(kp_profile *profile, const struct kpi_sensor_info *info);

/* Adds a copy, with another node. When the list is at its cap, samples are coarsened and
 * occurrences are left out. Stretches have no cap, since a forgotten one could count twice. */
void kpi_sensor_add(kp_profile *profile, struct kpi_sensor *sensor, enum kpi_usage_list list,
                    const kp_usage *usage, kp_node *node);

/* Moves its origin back to `origin_us`, if that is earlier. */
void kpi_sensor_start_from(struct kpi_sensor *sensor, int64_t origin_us);

/* These two come after the trees and steps. `earlier` is NULL if there is nothing to take away. */
void kpi_sensors_merge(kp_profile *into, const kp_profile *from);
void kpi_sensors_subtract(kp_profile *difference, const kp_profile *later,
                          const kp_profile *earlier);

/* Part of kpi_profile_finish(), after the trees. */
void kpi_sensors_finish(kp_profile *profile);

#endif
