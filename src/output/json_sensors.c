#include "output/json_sensors.h"

#include "output/json.h"

static const char *const figure_keys[KPI_FIGURES] = {
    [KPI_START_NS] = "start_ns",
    [KPI_NUMBER] = "number",
    [KPI_COUNTER_JOULES] = "counter_j",
    [KPI_DURATION_NS] = "duration_ns",
    [KPI_GAP_NS] = "gap_ns",
    [KPI_JOULES] = "energy_j",
    [KPI_SELF_JOULES] = "self_j",
    [KPI_RESOLVED_JOULES] = "resolved_j",
    [KPI_UPDATES] = "updates",
    [KPI_MEAN_WATTS] = "mean_power_w",
    [KPI_READ_WATTS] = "power_w",
    [KPI_PEAK_WATTS] = "peak_power_w",
    [KPI_MEAN_BYTES] = "mean_memory_bytes",
    [KPI_PEAK_BYTES] = "peak_memory_bytes",
};

enum {
    START = 1 << KPI_START_NS,
    NUMBER = 1 << KPI_NUMBER,
    ENERGY = 1 << KPI_DURATION_NS | 1 << KPI_GAP_NS | 1 << KPI_JOULES,
    TRUST = 1 << KPI_RESOLVED_JOULES | 1 << KPI_UPDATES,
    MEMORY = 1 << KPI_MEAN_BYTES | 1 << KPI_PEAK_BYTES,
    LEVELS = 1 << KPI_PEAK_WATTS | MEMORY,
    SUMMARY = ENERGY | TRUST | LEVELS | 1 << KPI_MEAN_WATTS,
};

const struct kpi_usage_form kpi_usage_forms[KPI_USAGE_LISTS + 1] = {
    [KPI_SCOPES] = {"scopes", ENERGY | TRUST | 1 << KPI_SELF_JOULES},
    [KPI_STEPS] = {"steps", SUMMARY},
    [KPI_OCCURRENCES] = {"occurrences", START | NUMBER | SUMMARY},
    [KPI_SAMPLES] = {"samples", START | ENERGY | LEVELS | 1 << KPI_READ_WATTS},
    [KPI_STRETCHES] = {"stretches", START | NUMBER | ENERGY | 1 << KPI_COUNTER_JOULES},
    [KPI_RANK_SAMPLES] = {"ranks", START | NUMBER | 1 << KPI_DURATION_NS | MEMORY},
    [KPI_USAGE_LISTS] = {"sensors", START | SUMMARY},
};

const char *kpi_figure_key(enum kpi_figure figure, int list) {
    if (figure != KPI_NUMBER || list < KPI_STRETCHES)
        return figure_keys[figure];
    return list == KPI_STRETCHES ? "device_hash" : "rank";
}

static bool has_no_node(int list) {
    return list == KPI_STRETCHES || list == KPI_RANK_SAMPLES;
}

static void put_figures(struct kpi_report *report, const kp_usage *usage, int list) {
    unsigned figures = kpi_usage_forms[list].figures;
    for (enum kpi_figure figure = 0; figure < KPI_FIGURES; figure++) {
        if (!(figures >> figure & 1))
            continue;
        double value = kpi_figure(usage, figure);
        if (list == KPI_SAMPLES)
            kpi_puts(report, ",");
        else if (has_no_node(list) && figure == KPI_START_NS)
            kpi_printf(report, "{\"%s\": ", kpi_figure_key(figure, list));
        else
            kpi_json_key(report, kpi_figure_key(figure, list));
        bool is_whole =
            figure >= KPI_MEAN_BYTES || (figure <= KPI_GAP_NS && figure != KPI_COUNTER_JOULES);
        if (value < 0)
            kpi_puts(report, "null");
        else if (is_whole)
            kpi_put_integer(report, kpi_round(value));
        else
            kpi_printf(report, "%.15g", value);
    }
    if (figures & TRUST && kp_usage_joules_are_estimate(usage))
        kpi_puts(report, ", \"energy_estimate\": true");
}

static void put_sensor(struct kpi_report *report, const struct kpi_sensor *sensor) {
    const struct kpi_sensor_info *info = &sensor->info;
    bool has_energy = kp_usage_joules(&sensor->whole) >= 0;
    kpi_printf(report, "\n  {\"kind\": \"%s\"", kpi_sensor_kinds[info->kind]);
    kpi_json_text(report, "name", info->name);
    kpi_json_text(report, "id", info->id);
    kpi_json_integer(report, "index", info->index);
    if (info->method)
        kpi_json_text(report, "method", kpi_methods[info->method]);
    kpi_json_integer(report, "origin_unix_us", sensor->origin_us);
    put_figures(report, &sensor->whole, KPI_USAGE_LISTS);
    kpi_json_real(report, "idle_j", has_energy ? sensor->idle_joules : -1);
    kpi_json_real(report, "unattributed_j", has_energy ? sensor->unattributed_joules : -1);
    for (int list = 0; list < KPI_USAGE_LISTS; list++) {
        kpi_printf(report, ",\n   \"%s\": [", kpi_usage_forms[list].key);
        KPI_EACH_USAGE(usage, sensor, list) {
            kpi_puts(report, usage == sensor->lists[list].each ? "\n    " : ",\n    ");
            if (!has_no_node(list)) {
                kpi_puts(report, list == KPI_SAMPLES ? "[" : "{\"id\": ");
                kpi_put_integer(report, usage->node ? usage->node->id : 0);
            }
            put_figures(report, usage, list);
            kpi_puts(report, list == KPI_SAMPLES ? "]" : "}");
        }
        kpi_puts(report, "]");
    }
    /* It is no part of a sample's row, whose length scripts rely on. */
    kpi_puts(report, ",\n   \"step_ns\": [");
    KPI_EACH_USAGE(sample, sensor, KPI_SAMPLES) {
        kpi_puts(report, sample == sensor->lists[KPI_SAMPLES].each ? "" : ",");
        kpi_put_integer(report, kpi_round(sample->of[KPI_STEP_NS]));
    }
    kpi_puts(report, "]}");
}

void kpi_json_sensors(struct kpi_report *report) {
    const struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(report->profile, i)); i++) {
        kpi_puts(report, i == 0 ? ",\n \"sensors\": [" : ",");
        put_sensor(report, sensor);
        kpi_puts(report, kpi_sensor_at(report->profile, i + 1) ? "" : "]");
    }
}
