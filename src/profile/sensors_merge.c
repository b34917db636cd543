/* Sums and differences of sensors. Processes that read one device at one time saw the same joules,
 * so a sum counts those once. For that time, the samples and the steps' figures are those of the
 * first process that has them. Resident size stays per process: the mean, and the highest peak. */
#include <string.h>

#include "base/sort.h"
#include "profile/merge.h"
#include "profile/sensors.h"

#define FOLD_ID "(others)"

/* For each node of one profile, by index, that of the other: of the scopes, and of the steps. */
struct matches {
    kp_node **of[2];
    struct kpi_arena *scratch;
};

static struct matches match(struct kpi_arena *scratch, const kp_profile *from, kp_profile *to) {
    bool have_steps = from->steps && to->steps;
    return (struct matches){
        {kpi_profile_match(scratch, from, to),
         have_steps ? kpi_profile_match(scratch, from->steps, to->steps) : NULL},
        scratch};
}

static kp_node *matching(const struct matches *matches, int list, const kp_usage *usage) {
    kp_node **nodes = matches->of[list != KPI_SCOPES];
    return nodes && usage->node ? nodes[usage->node->index] : NULL;
}

static struct kpi_sensor *same_device(const kp_profile *profile,
                                      const struct kpi_sensor_info *info) {
    struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(profile, i)); i++)
        if (sensor->info.kind == info->kind && !strcmp(sensor->info.id, info->id))
            break;
    return sensor;
}

static bool is_fold(const struct kpi_sensor *sensor) {
    return !strcmp(sensor->info.id, FOLD_ID);
}

static struct kpi_sensor *place_for(kp_profile *into, const struct kpi_sensor *from) {
    struct kpi_sensor_info others = {from->info.kind, 0, -1, "(other devices)", FOLD_ID};
    struct kpi_sensor *sensor = same_device(into, &from->info);
    if (sensor)
        return sensor;
    size_t of_its_kind = 0;
    for (size_t i = 0; (sensor = kpi_sensor_at(into, i)); i++)
        of_its_kind += sensor->info.kind == others.kind;
    bool fits = of_its_kind < KPI_MOST_OF_A_KIND;
    sensor = fits ? NULL : same_device(into, &others);
    if (!sensor && (sensor = kpi_profile_add_sensor(into, fits ? &from->info : &others))) {
        sensor->origin_us = from->origin_us;
        sensor->whole.of[KPI_START_NS] = from->whole.of[KPI_START_NS];
    }
    return sensor;
}

/* Means of power and memory take in every process's readings, even of time that another has
 * covered.
 */
static void add_part(kp_usage *to, const kp_usage *from, double times) {
    kp_usage part = *from;
    for (int figure = KPI_DURATION_NS; figure < KPI_POWER_NS; figure++)
        part.of[figure] *= times;
    kpi_usage_add(to, &part, 1);
}

/* Adds `times` the usage of each scope or step that `to` has, and unless it subtracts, all of each
 * other one. */
static void add_by_node(kp_profile *into, struct kpi_sensor *to, const struct kpi_sensor *from,
                        const struct matches *matches, int list, double times) {
    const kp_profile *tree = list == KPI_SCOPES ? into : into->steps;
    size_t *places = tree && from->lists[list].count
                         ? kpi_allocate(matches->scratch, tree->node_count * sizeof *places)
                         : NULL;
    if (!places)
        return;
    for (size_t i = 0; i < to->lists[list].count; i++)
        places[to->lists[list].each[i].node->index] = i + 1;
    KPI_EACH_USAGE(usage, from, list) {
        kp_node *node = matching(matches, list, usage);
        if (node && places[node->index]) {
            kp_usage *same = &to->lists[list].each[places[node->index] - 1];
            if (times >= 0) {
                add_part(same, usage, times);
            } else {
                kpi_usage_add(same, usage, times);
                same->of[KPI_PEAK_WATTS] = same->of[KPI_PEAK_BYTES] = -1;
            }
        } else if (times >= 0) {
            /* A function, and an older file's scope of its name, can lead to one node. */
            size_t before = to->lists[list].count;
            kpi_sensor_add(into, to, (enum kpi_usage_list)list, usage, node);
            if (node && to->lists[list].count > before)
                places[node->index] = before + 1;
        }
    }
}

/* The device's energy counter tells exactly how many joules two stretches share. Without one, the
 * shorter stretch's mean power gives an estimate. */
static double shared_joules(const double *a, const double *b, double shared_ns) {
    double a_start = a[KPI_COUNTER_JOULES], b_start = b[KPI_COUNTER_JOULES];
    if (a_start >= 0 && b_start >= 0)
        return kpi_most(0, kpi_least(a_start + a[KPI_JOULES], b_start + b[KPI_JOULES]) -
                               kpi_most(a_start, b_start));
    const double *shorter = a[KPI_DURATION_NS] < b[KPI_DURATION_NS] ? a : b;
    return kpi_least(shorter[KPI_JOULES] * shared_ns / shorter[KPI_DURATION_NS],
                     kpi_least(a[KPI_JOULES], b[KPI_JOULES]));
}

static bool is_before(const void *first, const void *second, const void *unused) {
    const double *a = ((const kp_usage *)first)->of, *b = ((const kp_usage *)second)->of;
    (void)unused;
    return a[KPI_NUMBER] != b[KPI_NUMBER] ? a[KPI_NUMBER] < b[KPI_NUMBER]
                                          : a[KPI_START_NS] < b[KPI_START_NS];
}

/* False unless they are of one device and overlap. What they had in common is added to `shared`. */
static bool join(kp_usage *earlier, const kp_usage *later, kp_usage *shared) {
    double ns = kpi_least(kpi_usage_end(earlier), kpi_usage_end(later)) - later->of[KPI_START_NS];
    if (ns <= 0 || earlier->of[KPI_NUMBER] != later->of[KPI_NUMBER])
        return false;
    kp_usage common = {
        .of = {[KPI_DURATION_NS] = ns, [KPI_JOULES] = shared_joules(earlier->of, later->of, ns)}};
    kpi_usage_add(shared, &common, 1);
    kpi_usage_add(earlier, later, 1);
    kpi_usage_add(earlier, &common, -1);
    earlier->of[KPI_COUNTER_JOULES] =
        kpi_least(earlier->of[KPI_COUNTER_JOULES], later->of[KPI_COUNTER_JOULES]);
    return true;
}

/* Leaves no two of the sensor's stretches that overlap, and returns what they had in common. */
static kp_usage join_stretches(kp_profile *into, struct kpi_sensor *sensor) {
    struct kpi_usages *list = &sensor->lists[KPI_STRETCHES];
    kp_usage shared = {0};
    if (list->count < 2)
        return shared;
    KPI_SCRATCH(scratch);
    kp_usage *copies = kpi_allocate(&scratch, list->count * sizeof *copies);
    void **order = kpi_allocate(&scratch, list->count * sizeof *order);
    for (size_t i = 0; copies && order && i < list->count; i++)
        order[i] = memcpy(&copies[i], &list->each[i], sizeof *copies);
    if (!copies || !order || !kpi_sort(&scratch, order, list->count, is_before, NULL)) {
        into->arena->failed = true;
        return shared;
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || !join(&list->each[kept - 1], order[i], &shared))
            list->each[kept++] = *(const kp_usage *)order[i];
    list->count = kept;
    return shared;
}

/* The sensor that the stretch's device has to itself, or NULL. */
static struct kpi_sensor *listed_device(const kp_profile *profile, enum kpi_sensor_kind kind,
                                        const kp_usage *stretch) {
    struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(profile, i)); i++) {
        const struct kpi_usages *own = &sensor->lists[KPI_STRETCHES];
        if (sensor->info.kind == kind && !is_fold(sensor) && own->count > 0 &&
            own->each->of[KPI_NUMBER] == stretch->of[KPI_NUMBER])
            break;
    }
    return sensor;
}

/* Two sums may have folded different devices. False unless this stretch of the fold `from` has
 * gone to a device that `into` lists. */
static bool unfold(kp_profile *into, const struct kpi_sensor *from, kp_usage stretch) {
    struct kpi_sensor *to = listed_device(into, from->info.kind, &stretch);
    if (!to)
        return false;
    kpi_sensor_start_from(to, from->origin_us);
    stretch.of[KPI_START_NS] += (double)(from->origin_us - to->origin_us) * 1000;
    kpi_sensor_add(into, to, KPI_STRETCHES, &stretch, NULL);
    kp_usage shared = join_stretches(into, to);
    kp_usage rest = {.of = {[KPI_DURATION_NS] = stretch.of[KPI_DURATION_NS],
                            [KPI_JOULES] = stretch.of[KPI_JOULES]}};
    kpi_usage_add(&rest, &shared, -1);
    kpi_usage_add(&to->whole, &rest, 1);
    to->whole.of[KPI_START_NS] = kpi_least(to->whole.of[KPI_START_NS], stretch.of[KPI_START_NS]);
    return true;
}

static bool was_metered(const struct kpi_sensor *sensor, const kp_usage *usage) {
    double middle = usage->of[KPI_START_NS] + usage->of[KPI_DURATION_NS] / 2;
    KPI_EACH_USAGE(stretch, sensor, KPI_STRETCHES)
    if (middle > stretch->of[KPI_START_NS] && middle < kpi_usage_end(stretch))
        return true;
    return false;
}

static void add_sensor(kp_profile *into, struct kpi_sensor *to, const struct kpi_sensor *from,
                       const struct matches *matches) {
    kpi_sensor_start_from(to, from->origin_us);
    double delay_ns = (double)(from->origin_us - to->origin_us) * 1000;
    bool is_folded = strcmp(to->info.id, from->info.id) != 0;
    kp_usage shared = {0};
    for (int list = is_folded ? KPI_STRETCHES : KPI_OCCURRENCES; list < KPI_USAGE_LISTS; list++) {
        KPI_EACH_USAGE(each, from, list) {
            kp_usage usage = *each;
            usage.of[KPI_START_NS] += delay_ns;
            if (list == KPI_STRETCHES && is_fold(from) && unfold(into, from, *each)) {
                shared.of[KPI_DURATION_NS] += each->of[KPI_DURATION_NS];
                shared.of[KPI_JOULES] += each->of[KPI_JOULES];
            } else if (list >= KPI_STRETCHES || !was_metered(to, &usage)) {
                kpi_sensor_add(into, to, (enum kpi_usage_list)list, &usage,
                               matching(matches, list, each));
            }
        }
    }
    kp_usage overlap = join_stretches(into, to);
    kpi_usage_add(&shared, &overlap, 1);
    const double *whole = from->whole.of;
    double joules = shared.of[KPI_JOULES], ns = shared.of[KPI_DURATION_NS];
    double part = joules > 0 ? joules / kpi_most(joules, whole[KPI_JOULES])
                             : ns / kpi_most(kpi_most(ns, 1), whole[KPI_DURATION_NS]);
    add_by_node(into, to, from, matches, KPI_SCOPES, 1);
    add_by_node(into, to, from, matches, KPI_STEPS, 1 - part);
    /* Idle energy is unknown, since one process may have been busy while the other was idle. */
    if (joules > 0)
        KPI_EACH_USAGE(scope, to, KPI_SCOPES)
    scope->of[KPI_RESOLVED_JOULES] = 0;
    to->idle_joules = kpi_least(to->idle_joules, from->idle_joules) < 0
                          ? -1
                          : kpi_most(0, to->idle_joules + from->idle_joules - joules);
    shared.of[KPI_GAP_NS] = part * whole[KPI_GAP_NS];
    shared.of[KPI_RESOLVED_JOULES] = joules;
    shared.of[KPI_UPDATES] = part * whole[KPI_UPDATES];
    kpi_usage_add(&to->whole, &from->whole, 1);
    kpi_usage_add(&to->whole, &shared, -1);
    to->whole.of[KPI_START_NS] =
        kpi_least(to->whole.of[KPI_START_NS], whole[KPI_START_NS] + delay_ns);
    to->info.method |= from->info.method;
}

void kpi_sensors_merge(kp_profile *into, const kp_profile *from) {
    if (!from->sensors)
        return;
    KPI_SCRATCH(scratch);
    struct matches matches = match(&scratch, from, into);
    const struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(from, i)); i++) {
        struct kpi_sensor *to = place_for(into, sensor);
        if (to)
            add_sensor(into, to, sensor, &matches);
    }
    into->arena->failed |= scratch.failed;
}

/* Keeps what came after `since`, and of a usage that straddles it, that part. */
static void keep_later(struct kpi_sensor *sensor, int list, double since) {
    size_t kept = 0;
    KPI_EACH_USAGE(usage, sensor, list) {
        double before = since - usage->of[KPI_START_NS];
        if (kpi_usage_end(usage) <= since)
            continue;
        if (before > 0) {
            kpi_usage_add(usage, usage, -before / usage->of[KPI_DURATION_NS]);
            usage->of[KPI_START_NS] = since;
            usage->of[KPI_COUNTER_JOULES] = -1;
        }
        sensor->lists[list].each[kept++] = *usage;
    }
    sensor->lists[list].count = kept;
}

static void take_away(kp_profile *difference, struct kpi_sensor *to, const struct kpi_sensor *from,
                      const struct matches *matches) {
    double since = kpi_usage_end(&from->whole);
    add_by_node(difference, to, from, matches, KPI_SCOPES, -1);
    add_by_node(difference, to, from, matches, KPI_STEPS, -1);
    for (int list = KPI_OCCURRENCES; list < KPI_USAGE_LISTS; list++)
        keep_later(to, list, since);
    if (to->idle_joules >= 0)
        to->idle_joules =
            from->idle_joules < 0 ? -1 : kpi_most(0, to->idle_joules - from->idle_joules);
    kpi_usage_add(&to->whole, &from->whole, -1);
    to->whole.of[KPI_START_NS] = since;
    /* An interval's peaks cannot be had by subtraction, so they come from its samples. */
    to->whole.of[KPI_PEAK_WATTS] = to->whole.of[KPI_PEAK_BYTES] = -1;
    KPI_EACH_USAGE(sample, to, KPI_SAMPLES)
    kpi_usage_add(&to->whole, sample, 0);
}

void kpi_sensors_subtract(kp_profile *difference, const kp_profile *later,
                          const kp_profile *earlier) {
    kpi_sensors_merge(difference, later);
    if (!earlier || !earlier->sensors)
        return;
    KPI_SCRATCH(scratch);
    struct matches matches = match(&scratch, earlier, difference);
    const struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(earlier, i)); i++) {
        struct kpi_sensor *to = same_device(difference, &sensor->info);
        if (to)
            take_away(difference, to, sensor, &matches);
    }
    difference->arena->failed |= scratch.failed;
}
