#include "output/json_sensors.h"
#include "reader/parts.h"

/* A file has means, which are taken to hold for the whole duration. */
static void restore_level(kp_usage *usage, enum kpi_figure level, double mean, double peak) {
    usage->of[level] = usage->of[level + 1] = usage->of[level + 2] = 0;
    kpi_usage_add_level(usage, level, mean < 0 ? peak : mean, usage->of[KPI_DURATION_NS]);
    if (mean >= 0)
        usage->of[level + 2] = peak;
}

static kp_usage read_usage(struct kpi_reader *reader, const kpi_value *element, int list) {
    kp_usage usage = {0};
    double given[KPI_FIGURES];
    size_t place = 1;
    for (enum kpi_figure figure = 0; figure < KPI_FIGURES; figure++) {
        const char *key = kpi_figure_key(figure, list);
        given[figure] = -1;
        if (!(kpi_usage_forms[list].figures >> figure & 1))
            continue;
        const kpi_value *value =
            list == KPI_SAMPLES ? kpi_value_at(element, place++) : kpi_member(reader, element, key);
        if (kpi_read_number(reader, value, key, -1) >= 0)
            given[figure] = kpi_value_number(value);
        usage.of[figure] =
            figure == KPI_COUNTER_JOULES ? given[figure] : kpi_most(0, given[figure]);
    }
    if (given[KPI_JOULES] >= 0 && given[KPI_UPDATES] < 0)
        usage.of[KPI_UPDATES] = 1;
    restore_level(&usage, KPI_POWER_NS, given[KPI_READ_WATTS], given[KPI_PEAK_WATTS]);
    restore_level(&usage, KPI_MEMORY_NS, given[KPI_MEAN_BYTES], given[KPI_PEAK_BYTES]);
    return usage;
}

static void read_usages(struct kpi_reader *reader, const kpi_value *object,
                        const struct node_index *index, kp_profile *profile,
                        struct kpi_sensor *sensor, enum kpi_usage_list list) {
    static const size_t caps[KPI_USAGE_LISTS] = {
        KPI_FILE_MOST_NODES,  KPI_FILE_MOST_NODES, KPI_MOST_OCCURRENCES, KPI_MOST_SAMPLES, SIZE_MAX,
        KPI_MOST_RANK_SAMPLES};
    const char *key = kpi_usage_forms[list].key;
    const kpi_value *elements = kpi_read_list(reader, object, key, caps[list]);
    bool is_row = list == KPI_SAMPLES;
    KPI_EACH_VALUE (element, elements) {
        if (kpi_value_type(element) != (is_row ? KPI_VALUE_LIST : KPI_VALUE_OBJECT)) {
            kpi_refuse(reader, "\"%s\" is not a list of %s", key, is_row ? "lists" : "objects");
            return;
        }
        const kpi_value *id = is_row ? kpi_value_at(element, 0) : kpi_member(reader, element, "id");
        bool has_node = list < KPI_SAMPLES || (is_row && kpi_read_number(reader, id, key, 0) > 0);
        kp_usage usage = read_usage(reader, element, (int)list);
        kpi_sensor_add(profile, sensor, list, &usage,
                       has_node ? kpi_read_reference(reader, index, id) : NULL);
    }
}

static void read_step_times(struct kpi_reader *reader, const kpi_value *object,
                            struct kpi_usages *samples) {
    const kpi_value *times = kpi_read_list(reader, object, "step_ns", KPI_MOST_SAMPLES);
    size_t place = 0;
    KPI_EACH_VALUE (ns, times)
        if (place < samples->count)
            samples->each[place++].of[KPI_STEP_NS] =
                (double)kpi_read_number(reader, ns, "step_ns", 0);
}

void kpi_read_sensors(struct kpi_reader *reader, const kpi_value *file,
                      const struct node_index *scopes, const struct node_index *steps,
                      kp_profile *profile) {
    const kpi_value *sensors = kpi_read_list(reader, file, "sensors", KPI_MOST_SENSORS);
    READER_EACH (object, reader, sensors, "sensors") {
        int kind = kpi_read_word(reader, object, "kind", kpi_sensor_kinds, KPI_SENSOR_KINDS, -1);
        if (kind < 0)
            continue;
        struct kpi_sensor_info info = {.kind = (enum kpi_sensor_kind)kind,
                                       .method = (unsigned)kpi_read_word(
                                           reader, object, "method", kpi_methods, KPI_METHODS, 0),
                                       .index = kpi_read_int(reader, object, "index", -1)};
        kpi_read_text_into(reader, object, "name", info.name, sizeof info.name);
        kpi_read_text_into(reader, object, "id", info.id, sizeof info.id);
        struct kpi_sensor *sensor = kpi_profile_add_sensor(profile, &info);
        if (!sensor)
            return;
        sensor->origin_us = kpi_read_integer(reader, object, "origin_unix_us", 0);
        sensor->whole = read_usage(reader, object, KPI_USAGE_LISTS);
        sensor->idle_joules = kpi_read_real(reader, object, "idle_j", -1);
        for (enum kpi_usage_list list = 0; list < KPI_USAGE_LISTS; list++)
            read_usages(reader, object, list == KPI_SCOPES ? scopes : steps, profile, sensor, list);
        read_step_times(reader, object, &sensor->lists[KPI_SAMPLES]);
    }
}
