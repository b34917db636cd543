#include "profile/usage.h"

#include <string.h>

#include "profile/measure.h"

enum { FEWEST_UPDATES = 5, NEWEST_SAMPLES = KPI_MOST_SAMPLES / 4 };
#define MOST_IN_GAPS 0.05

static double ratio(double amount, double per) {
    return per > 0 ? amount / per : -1;
}

static double derive(const double *of, enum kpi_figure figure) {
    bool has_energy = of[KPI_JOULES] > 0 || of[KPI_UPDATES] > 0;
    if (figure >= KPI_JOULES && figure <= KPI_MEAN_WATTS && !has_energy)
        return -1;
    if (figure == KPI_MEAN_WATTS)
        return ratio(of[KPI_JOULES] * 1e9, of[KPI_DURATION_NS] - of[KPI_GAP_NS]);
    if (figure == KPI_READ_WATTS || figure == KPI_MEAN_BYTES)
        return ratio(of[figure], of[figure - 1]);
    if (figure == KPI_PEAK_WATTS || figure == KPI_PEAK_BYTES)
        return of[figure - 2] > 0 ? of[figure] : -1;
    return of[figure];
}

double kpi_figure(const kp_usage *usage, enum kpi_figure figure) {
    return usage ? kpi_least(derive(usage->of, figure), KPI_LARGEST_FIGURE) : -1;
}

void kpi_usage_add(kp_usage *to, const kp_usage *from, double times) {
    for (int i = KPI_DURATION_NS; i < KPI_FIGURES; i++)
        to->of[i] = i == KPI_PEAK_WATTS || i == KPI_PEAK_BYTES
                        ? kpi_most(to->of[i], from->of[i])
                        : kpi_most(0, to->of[i] + times * from->of[i]);
}

void kpi_usage_add_level(kp_usage *usage, enum kpi_figure level, double value, double ns) {
    if (value < 0)
        return;
    ns = kpi_most(ns, 1);
    usage->of[level] += ns;
    usage->of[level + 1] += value * ns;
    usage->of[level + 2] = kpi_most(usage->of[level + 2], value);
}

double kpi_estimated_joules(const kp_usage *usage) {
    const double *of = usage->of;
    bool is_sound = of[KPI_UPDATES] > FEWEST_UPDATES - 0.5 &&
                    of[KPI_GAP_NS] <= MOST_IN_GAPS * of[KPI_DURATION_NS];
    return kpi_most(0, of[KPI_JOULES] - (is_sound ? of[KPI_RESOLVED_JOULES] : 0));
}

/* Any two neighbours that stay apart are longer than `longest`, which leaves about 513 at most. */
size_t kpi_coarsen(kp_usage *samples) {
    enum { OLDER = KPI_MOST_SAMPLES - NEWEST_SAMPLES };
    double longest = 0;
    for (size_t i = 0; i < OLDER; i++)
        longest += samples[i].of[KPI_DURATION_NS] / NEWEST_SAMPLES;
    kp_usage *last = samples;
    for (const kp_usage *next = samples + 1; next < samples + OLDER; next++) {
        double before = last->of[KPI_DURATION_NS], more = next->of[KPI_DURATION_NS];
        if (before + more > longest) {
            *++last = *next;
        } else {
            /* A sample's step is the one in progress at its end. */
            if (last->node != next->node)
                last->of[KPI_STEP_NS] = 0;
            last->node = next->node;
            kpi_usage_add(last, next, 1);
        }
    }
    memmove(++last, samples + OLDER, NEWEST_SAMPLES * sizeof *samples);
    return (size_t)(last - samples) + NEWEST_SAMPLES;
}

static int64_t nanoseconds(const kp_usage *usage, enum kpi_figure figure) {
    return usage ? kpi_round(usage->of[figure]) : -1;
}

int64_t kp_usage_duration_ns(const kp_usage *usage) {
    return nanoseconds(usage, KPI_DURATION_NS);
}

int64_t kp_usage_gap_ns(const kp_usage *usage) {
    return nanoseconds(usage, KPI_GAP_NS);
}

double kp_usage_joules(const kp_usage *usage) {
    return kpi_figure(usage, KPI_JOULES);
}

double kp_usage_mean_watts(const kp_usage *usage) {
    return kpi_figure(usage, KPI_MEAN_WATTS);
}

double kp_usage_peak_watts(const kp_usage *usage) {
    return kpi_figure(usage, KPI_PEAK_WATTS);
}

double kp_usage_mean_bytes(const kp_usage *usage) {
    return kpi_figure(usage, KPI_MEAN_BYTES);
}

double kp_usage_peak_bytes(const kp_usage *usage) {
    return kpi_figure(usage, KPI_PEAK_BYTES);
}

bool kp_usage_joules_are_estimate(const kp_usage *usage) {
    return usage && kpi_estimated_joules(usage) > KPI_MOST_GUESSED * usage->of[KPI_JOULES];
}

double kp_node_joules(const kp_node *node) {
    double joules = node ? kpi_stored_amount(KPI_METRIC(JOULES), node).total : 0;
    return joules > 0 ? joules : -1;
}

bool kp_node_joules_are_estimate(const kp_node *node) {
    return node && kpi_is_estimate(kpi_stored_amount(KPI_METRIC(JOULES), node));
}
