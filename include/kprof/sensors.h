/* What the sensors of KPROF_SENSORS measured: energy, power and memory. A meter covers its whole
 * device, other processes included. Under kp_set_clock() no thread reads the sensors, and only
 * snapshots, writes, resets and kp_flush() do. A child that is forked after NVML was opened has no
 * GPU sensor.
 *
 * Usages and strings belong to their profile, and any number of threads may read them. Every
 * function accepts NULL, and gives NULL or -1 for what is absent or unknown. */
#ifndef KPROF_SENSORS_H
#define KPROF_SENSORS_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What one sensor saw over some time. */
typedef struct kp_usage kp_usage;

/* The name of sensor number `sensor`, from 0, or NULL past the last. Its kind is "gpu", "cpu",
 * "dram" or "memory", and a GPU's id is its UUID. Either pointer may be NULL. */
KP_API_ const char *kp_profile_sensor(const kp_profile *profile, size_t sensor, const char **kind,
                                      const char **id);

/* Over the whole run if `label` is NULL. Else over that step: all its occurrences if `occurrence`
 * is 0, or the one with that number, from 1. */
KP_API_ const kp_usage *kp_profile_usage(const kp_profile *profile, size_t sensor,
                                         const char *label, int64_t occurrence);

/* The time that the usage covers, with its gaps. */
KP_API_ int64_t kp_usage_duration_ns(const kp_usage *usage);
/* The part of that time in which the sensor could not be read. */
KP_API_ int64_t kp_usage_gap_ns(const kp_usage *usage);
/* The energy that the device drew outside the gaps. */
KP_API_ double kp_usage_joules(const kp_usage *usage);
/* That energy over its time. */
KP_API_ double kp_usage_mean_watts(const kp_usage *usage);
/* The highest power that was seen. */
KP_API_ double kp_usage_peak_watts(const kp_usage *usage);
/* The memory in use, averaged over time. */
KP_API_ double kp_usage_mean_bytes(const kp_usage *usage);
/* The most memory that was seen in use. */
KP_API_ double kp_usage_peak_bytes(const kp_usage *usage);

/* The energy of a scope and all inside it, or of a step, summed over the sensors. */
KP_API_ double kp_node_joules(const kp_node *node);

/* Whether kp_usage_joules() rests on too few updates of the sensor, or lacks its gaps. */
KP_API_ bool kp_usage_joules_are_estimate(const kp_usage *usage);
/* The same for kp_node_joules(). */
KP_API_ bool kp_node_joules_are_estimate(const kp_node *node);

#ifdef KPROF_DISABLE
/* clang-format off */
KP_API_ const char *kp_profile_sensor(const kp_profile *profile, size_t sensor, const char **kind, const char **id) { (void)profile, (void)sensor, (void)kind, (void)id; return KP_NULL_; }
KP_API_ const kp_usage *kp_profile_usage(const kp_profile *profile, size_t sensor, const char *label, int64_t occurrence) { (void)profile, (void)sensor, (void)label, (void)occurrence; return KP_NULL_; }
KP_API_ int64_t kp_usage_duration_ns(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ int64_t kp_usage_gap_ns(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ double kp_usage_joules(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ double kp_usage_mean_watts(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ double kp_usage_peak_watts(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ double kp_usage_mean_bytes(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ double kp_usage_peak_bytes(const kp_usage *usage) { return (void)usage, -1; }
KP_API_ double kp_node_joules(const kp_node *node) { return (void)node, -1; }
KP_API_ bool kp_usage_joules_are_estimate(const kp_usage *usage) { return (void)usage, false; }
KP_API_ bool kp_node_joules_are_estimate(const kp_node *node) { return (void)node, false; }
/* clang-format on */
#endif

#ifdef __cplusplus
}
#endif
#endif
