/* The `energy` view: each sensor's totals, steps and scopes; and its samples as CSV. */
#include <stdio.h>
#include <string.h>

#include "output/csv.h"
#include "output/energy.h"
#include "output/views.h"

enum { LABEL_WIDTH = 34, FIGURE_WIDTH = 13, DEEPEST_INDENT = 12 };
#define MEBIBYTE 1048576.0

void kpi_name_sensor(char *to, size_t size, const struct kpi_sensor_info *info) {
    const char *kind = kpi_sensor_kinds[info->kind];
    if (info->index < 0)
        snprintf(to, size, "%s %s", kind, info->name);
    else
        snprintf(to, size, "%s %d %s", kind, info->index, info->kind == KPI_GPU ? info->name : "");
    to[kpi_trim(kpi_text_of(to)).length] = '\0';
}

static void show_cell(struct kpi_report *report, size_t place, const char *text) {
    if (!*text)
        return;
    kpi_puts(report, " ");
    kpi_pad_to(report, LABEL_WIDTH + (place + 1) * FIGURE_WIDTH - strlen(text));
    kpi_puts(report, text);
}

/* Shows the heading of the labels, and then those of the figures. */
static void show_headings(struct kpi_report *report, const char *headings) {
    kpi_end_line(report);
    kpi_use_ink(report, KPI_BOLD);
    kpi_puts(report, headings);
    for (size_t place = 0; *(headings += strlen(headings) + 1); place++)
        show_cell(report, place, headings);
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
}

#define HEADINGS "\0energy\0time\0mean power\0peak power\0mean memory\0peak memory\0"

static void show_joules(struct kpi_report *report, size_t place, double joules, bool is_estimate) {
    char figure[KPI_FIGURE_SIZE];
    kpi_format_in_unit(figure, KPI_IN_JOULES, joules < 0 ? KPI_UNKNOWN : joules, is_estimate);
    show_cell(report, place, figure);
}

static void show_usage(struct kpi_report *report, const kp_usage *usage) {
    static const enum kpi_figure levels[] = {KPI_MEAN_WATTS, KPI_PEAK_WATTS, KPI_MEAN_BYTES,
                                             KPI_PEAK_BYTES};
    char figure[KPI_FIGURE_SIZE];
    show_joules(report, 0, kp_usage_joules(usage), kp_usage_joules_are_estimate(usage));
    kpi_format_duration(figure, kp_usage_duration_ns(usage));
    show_cell(report, 1, figure);
    for (size_t i = 0; i < KPI_LENGTH(levels); i++) {
        double value = kpi_figure(usage, levels[i]);
        if (levels[i] >= KPI_MEAN_BYTES && value >= 0)
            kpi_format(figure, sizeof figure, "%.1f MiB", value / MEBIBYTE);
        else
            kpi_format_quantity(figure, value < 0 ? KPI_UNKNOWN : value, "W");
        show_cell(report, 2 + i, figure);
    }
    if (kp_usage_gap_ns(usage) > 0) {
        kpi_puts(report, "  (not read for ");
        kpi_show_duration(report, kp_usage_gap_ns(usage));
        kpi_puts(report, ")");
    }
}

static void show_name(struct kpi_report *report, const struct kpi_sensor *sensor) {
    char name[128];
    kpi_name_sensor(name, sizeof name, &sensor->info);
    kpi_show_text(report, kpi_text_of(name));
}

/* In a merge, several hosts each have a device with that number. */
static void show_id_if_needed(struct kpi_report *report, const struct kpi_sensor *sensor) {
    const struct kpi_sensor *other;
    for (size_t i = 0; (other = kpi_sensor_at(report->profile, i)); i++) {
        if (other != sensor && other->info.kind == sensor->info.kind &&
            other->info.index == sensor->info.index) {
            kpi_puts(report, "  ");
            kpi_show_text(report, kpi_text_of(sensor->info.id));
            return;
        }
    }
}

void kpi_show_sensors(struct kpi_report *report) {
    if (!kpi_sensor_at(report->profile, 0))
        return;
    bool has_energy = false;
    show_headings(report, "sensor" HEADINGS);
    const struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(report->profile, i)); i++) {
        unsigned method = sensor->info.method;
        show_name(report, sensor);
        show_usage(report, &sensor->whole);
        if (method)
            kpi_printf(report, "  by %s%s%s", method & KPI_BY_COUNTER ? "counter" : "",
                       method > KPI_BY_POWER ? " and " : "",
                       method & KPI_BY_POWER ? "integrated power" : "");
        show_id_if_needed(report, sensor);
        kpi_end_line(report);
        has_energy |= method != 0;
    }
    if (has_energy) {
        kpi_puts(report, "\nA meter covers its whole device, other processes included.\n"
                         "est. marks joules that rest on too few of its updates.");
        kpi_end_line(report);
    }
}

/* By the index of their nodes in `tree`, so that rows come in its order. NULL without memory. */
static const kp_usage **by_node(struct kpi_report *report, const kp_profile *tree,
                                const struct kpi_sensor *sensor, int list) {
    const kp_usage **usages = kpi_allocate(report->scratch, tree->node_count * sizeof(kp_usage *));
    if (usages)
        KPI_EACH_USAGE(usage, sensor, list)
    usages[usage->node->index] = usage;
    return usages;
}

static void show_steps(struct kpi_report *report, const struct kpi_sensor *sensor) {
    const kp_profile *steps = report->profile->steps;
    const kp_usage **usages =
        sensor->lists[KPI_STEPS].count ? by_node(report, steps, sensor, KPI_STEPS) : NULL;
    if (!usages)
        return;
    show_headings(report, "  step" HEADINGS);
    KPI_EACH_NODE (step, steps) {
        if (!usages[step->index])
            continue;
        kpi_puts(report, "  ");
        kpi_show_name(report, step);
        show_usage(report, usages[step->index]);
        kpi_end_line(report);
    }
}

static void show_scopes(struct kpi_report *report, const struct kpi_sensor *sensor) {
    const kp_usage **usages = by_node(report, report->profile, sensor, KPI_SCOPES);
    if (!usages || kp_usage_joules(&sensor->whole) < 0)
        return;
    show_headings(report, "  scope\0energy\0self\0");
    KPI_EACH_NODE (node, report->profile) {
        const kp_usage *usage = usages[node->index];
        if (kp_usage_joules(usage) <= 0)
            continue;
        kpi_show_spaces(report, 2 + 2 * (size_t)kpi_min(node->depth, DEEPEST_INDENT));
        kpi_show_name(report, node);
        show_joules(report, 0, usage->of[KPI_JOULES], kp_usage_joules_are_estimate(usage));
        show_joules(report, 1, usage->of[KPI_SELF_JOULES], kp_usage_joules_are_estimate(usage));
        kpi_end_line(report);
    }
    if (sensor->outside_joules > 0) {
        kpi_puts(report, "  (other scopes)");
        show_joules(report, 0, sensor->outside_joules, false);
        kpi_end_line(report);
    }
    if (sensor->idle_joules >= 0) {
        kpi_puts(report, "  (idle)");
        show_joules(report, 0, sensor->idle_joules, false);
        kpi_end_line(report);
    }
    kpi_puts(report, "  (unattributed)");
    show_joules(report, 0, sensor->unattributed_joules, false);
    kpi_end_line(report);
}

void kpi_view_energy(struct kpi_report *report) {
    if (!kpi_sensor_at(report->profile, 0))
        kpi_puts(report, "\nno sensors: KPROF_SENSORS=gpu,cpu,memory reads them\n");
    kpi_show_sensors(report);
    const struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(report->profile, i)); i++) {
        if (!sensor->lists[KPI_STEPS].count && !sensor->info.method)
            continue;
        kpi_end_line(report);
        show_name(report, sensor);
        show_id_if_needed(report, sensor);
        show_steps(report, sensor);
        show_scopes(report, sensor);
    }
}

static void put_cell(struct kpi_report *report, const kp_usage *sample, enum kpi_figure figure) {
    double value = kpi_figure(sample, figure);
    kpi_printf(report, value < 0 ? "," : ",%.9g",
               figure >= KPI_MEAN_BYTES ? value / MEBIBYTE : value);
}

void kpi_write_energy_csv(struct kpi_report *report) {
    kpi_puts(report, "gpu_id,timestamp,power,memory,record_step,"
                     "kind,id,duration,gap,energy,peak_power,peak_memory,step_time\n");
    const struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(report->profile, i)); i++) {
        KPI_EACH_USAGE(sample, sensor, KPI_SAMPLES) {
            if (sensor->info.kind == KPI_GPU && sensor->info.index >= 0)
                kpi_put_integer(report, sensor->info.index);
            kpi_printf(report, ",%.6f",
                       (double)sensor->origin_us / 1e6 + kpi_usage_end(sample) / 1e9);
            put_cell(report, sample, KPI_READ_WATTS);
            put_cell(report, sample, KPI_MEAN_BYTES);
            kpi_csv_text(report, sample->node ? kp_node_name(sample->node) : "");
            kpi_csv_text(report, kpi_sensor_kinds[sensor->info.kind]);
            kpi_csv_text(report, sensor->info.id);
            kpi_csv_seconds(report, kp_usage_duration_ns(sample));
            kpi_csv_seconds(report, kp_usage_gap_ns(sample));
            put_cell(report, sample, KPI_JOULES);
            put_cell(report, sample, KPI_PEAK_WATTS);
            put_cell(report, sample, KPI_PEAK_BYTES);
            int64_t step_ns = kpi_round(sample->of[KPI_STEP_NS]);
            kpi_csv_seconds(report, step_ns > 0 ? step_ns : -1);
            kpi_puts(report, "\n");
        }
    }
}
