/* The sensors and the heaps over time, as scripts/sensors.js and heaps.js read them. Their times
 * count from the same moment as the timeline's. */
#include "output/energy.h"
#include "cli/page/page.h"
#include "cli/views/stack_table.h"

/* The Unix time at which the page's time axes begin; INT64_MAX if nothing says. */
static int64_t zero_us_of(const kp_profile *profile) {
    const struct kpi_run *run = &profile->run;
    const struct kpi_sensor *sensor = kpi_sensor_at(profile, 0);
    if (profile->tracks)
        return profile->origin_us;
    /* A sensor's origin may be earlier, by the head start of its counter. */
    if ((sensor || profile->slice_count > 0) && run->merged <= 1 && run->unix_us > 0 &&
        run->wall_ns > 0)
        return kpi_max(0, run->unix_us - kpi_add(run->wall_ns, run->since_ns) / 1000);
    int64_t earliest_us = sensor ? sensor->origin_us : INT64_MAX;
    for (const struct kpi_heap_history *heap = profile->heaps; heap; heap = heap->next)
        if (heap->start_unix_us >= 0)
            earliest_us = kpi_min(earliest_us, heap->start_unix_us);
    return earliest_us;
}

static double ns_between(int64_t from_us, int64_t to_us) {
    return (double)(to_us - from_us) * 1000;
}

static void set_usage(struct page_table *table, const struct kpi_sensor *sensor,
                      const kp_usage *usage, double delay_ns) {
    static const struct {
        const char *field;
        enum kpi_figure figure;
    } figures[] = {{"duration", KPI_DURATION_NS}, {"gap", KPI_GAP_NS},
                   {"joules", KPI_JOULES},        {"selfJoules", KPI_SELF_JOULES},
                   {"meanWatts", KPI_MEAN_WATTS}, {"readWatts", KPI_READ_WATTS},
                   {"peakWatts", KPI_PEAK_WATTS}, {"meanBytes", KPI_MEAN_BYTES},
                   {"peakBytes", KPI_PEAK_BYTES}, {"number", KPI_NUMBER},
                   {"stepNs", KPI_STEP_NS}};
    page_set(table, "node", usage->node ? usage->node->id : 0);
    for (size_t i = 0; i < KPI_LENGTH(figures); i++)
        page_set_figure(table, figures[i].field, kpi_figure(usage, figures[i].figure));
    page_set(table, "start", usage->of[KPI_START_NS] + delay_ns);
    page_set(table, "end", kpi_usage_end(usage) + delay_ns);
    page_set(table, "isEstimate", kp_usage_joules_are_estimate(usage));
    page_set_share(table, "selfShare", kpi_figure(usage, KPI_SELF_JOULES),
                   kp_usage_joules(&sensor->whole));
}

static void put_usages(struct kpi_report *report, const struct kpi_sensor *sensor, size_t id,
                       double delay_ns) {
    static const char *const names[] = {[KPI_SCOPES] = "scopes",
                                        [KPI_STEPS] = "steps",
                                        [KPI_OCCURRENCES] = "occurrences",
                                        [KPI_SAMPLES] = "samples",
                                        [KPI_RANK_SAMPLES] = "ranks"};
    for (size_t list = 0; list < KPI_LENGTH(names); list++) {
        if (!names[list])
            continue;
        struct page_table table = {0};
        KPI_EACH_USAGE(usage, sensor, list) {
            set_usage(&table, sensor, usage, delay_ns);
        }
        page_put_table(report, &table, "sensor-%zu-%s", id, names[list]);
    }
}

static void put_heaps(struct kpi_report *report, int64_t zero_us) {
    struct page_table heaps = {0}, slices = {0};
    for (const struct kpi_heap_history *heap = report->profile->heaps; heap; heap = heap->next) {
        if (!cli_is_worth_a_chart(heap) || heap->slice_ns == 0)
            continue;
        for (size_t i = 0; i < heap->slices; i++)
            page_set_count(&slices, "mostBytes", heap->most_bytes[i]);
        page_put_table(report, &slices, "heap-%zu", page_row_count(&heaps));
        page_set(&heaps, "id", (double)page_row_count(&heaps));
        page_set(&heaps, "pid", heap->pid);
        page_set_count(&heaps, "rank", heap->rank);
        page_set(&heaps, "start",
                 heap->start_unix_us < 0 ? 0 : ns_between(zero_us, heap->start_unix_us));
        page_set_count(&heaps, "peak", heap->peak_bytes);
        page_set_count(&heaps, "slice", heap->slice_ns);
    }
    page_put_table(report, &heaps, "heaps");
}

void page_put_sensors(struct kpi_report *report) {
    enum { NAME_SIZE = 2 * sizeof(struct kpi_sensor_info){0}.name };
    static const char *const methods[KPI_METHODS] = {"", "counter", "integrated power",
                                                     "counter and integrated power"};
    struct page_table table = {0};
    const struct kpi_sensor *sensor;
    int64_t zero_us = zero_us_of(report->profile);
    for (size_t i = 0; (sensor = kpi_sensor_at(report->profile, i)); i++) {
        char *name = kpi_allocate(report->scratch, NAME_SIZE);
        double whole = kp_usage_joules(&sensor->whole);
        double delay_ns = ns_between(zero_us, sensor->origin_us);
        if (name)
            kpi_name_sensor(name, NAME_SIZE, &sensor->info);
        page_set_text(&table, "name", name);
        page_set_text(&table, "id", sensor->info.id);
        page_set(&table, "isResidentSize", sensor->info.kind == KPI_MEMORY);
        page_set(&table, "isMerged", report->profile->run.merged > 1);
        page_set_text(&table, "method", methods[sensor->info.method]);
        page_set_figure(&table, "idle", sensor->idle_joules);
        page_set_share(&table, "idleShare", sensor->idle_joules, whole);
        page_set_figure(&table, "unattributed", sensor->unattributed_joules);
        page_set_share(&table, "unattributedShare", sensor->unattributed_joules, whole);
        set_usage(&table, sensor, &sensor->whole, delay_ns);
        put_usages(report, sensor, i, delay_ns);
    }
    page_put_table(report, &table, "sensors");
    put_heaps(report, zero_us);
}
