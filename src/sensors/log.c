#include "sensors/log.h"

/* A counter that stands still for this long is not counting. */
#define LONGEST_WINDOW_NS (2 * KPI_SECOND)

#define LONGEST_GPU_UPDATE_NS (100 * KPI_MILLISECOND)

/* An update is seen up to a reading's interval after it was made, so power is taken over many. A
 * package's counter updates about every millisecond, and a GPU's up to 100 ms apart. */
#define SHORTEST_HOST_SLOPE_NS (10 * KPI_MILLISECOND)
#define SHORTEST_GPU_SLOPE_NS KPI_SECOND

/* A counter that falls has wrapped if a package could have drawn that much, and has otherwise been
 * reset. The sampler may lose the processor between a reading and its time, hence the leeway. */
#define MOST_PACKAGE_WATTS 2000
#define READING_LEEWAY_NS (250 * KPI_MILLISECOND)

struct kpi_log *kpi_log_new(struct kpi_arena *arena, int64_t now_ns) {
    struct kpi_log *log = kpi_new(arena, struct kpi_log);
    if (!log || !(log->shares = kpi_shares_new(arena, now_ns)))
        return NULL;
    log->start_ns = log->read_at = log->window_start = now_ns;
    log->slope = (struct kpi_slope){.since_ns = now_ns, .watts = -1};
    log->first_mark = log->mark = kpi_latest_mark();
    return log;
}

/* Returns the step of that mark, or NULL. */
static struct kpi_path *add_to_step(struct kpi_log *log, uint64_t number, const kp_usage *usage,
                                    double times) {
    struct kpi_mark mark;
    kp_usage *step =
        kpi_read_mark(number, &mark) && mark.step ? kpi_shares_step(log->shares, mark.step) : NULL;
    if (!step)
        return NULL;
    kpi_usage_add(step, usage, times);
    if (number - log->first_mark >= KPI_MOST_OCCURRENCES)
        return mark.step;
    kp_usage *occurrence = &log->occurrences[number - log->first_mark];
    occurrence->path = mark.step;
    occurrence->of[KPI_START_NS] = (double)kpi_max(0, kpi_host_ns(mark.at) - log->start_ns);
    /* A step that was in progress at a reset is the first since. */
    occurrence->of[KPI_NUMBER] =
        mark.epoch == kpi_load(&kpi_process_recorder.epoch) ? (double)mark.occurrence : 1;
    kpi_usage_add(occurrence, usage, times);
    return mark.step;
}

/* Each step gets the window's energy for its part of the time. The window gets the last one. */
static void share_among_steps(struct kpi_log *log, kp_usage usage, double joules, int64_t now_ns,
                              bool is_blurred) {
    const double updates = usage.of[KPI_UPDATES];
    usage.of[KPI_JOULES] = joules;
    uint64_t latest = kpi_latest_mark();
    if (latest - log->mark > KPI_MOST_MARKS)
        log->mark = latest - KPI_MOST_MARKS;
    for (int64_t from = log->window_start;; log->mark++) {
        struct kpi_mark next;
        bool has_next = log->mark < latest;
        if (has_next && !kpi_read_mark(log->mark + 1, &next))
            continue;
        int64_t to = has_next ? kpi_max(from, kpi_min(kpi_host_ns(next.at), now_ns)) : now_ns;
        double part = (double)(to - from) / usage.of[KPI_DURATION_NS];
        bool is_resolved = part >= KPI_ALONE && !is_blurred;
        usage.of[KPI_RESOLVED_JOULES] = is_resolved ? joules : 0;
        usage.of[KPI_UPDATES] = is_resolved ? updates : 0;
        struct kpi_path *step = add_to_step(log, log->mark, &usage, part);
        if (step != log->window.path)
            log->window.of[KPI_STEP_NS] = 0;
        log->window.of[KPI_STEP_NS] += (double)(to - from);
        log->window.path = step;
        if (to == now_ns)
            return;
        from = to;
    }
}

/* A counter's first rise includes the time since its previous update, which was before the window.
 * Energy that the window's power cannot explain is then given to no scope. */
static double joules_to_share(const struct kpi_log *log, double joules, int64_t now_ns) {
    double watts = kpi_figure(&log->window, KPI_PEAK_WATTS);
    if (log->follows_update || watts <= 0)
        return joules;
    return kpi_least(joules, watts * (double)(now_ns - log->window_start) / 1e9);
}

/* Estimates, at the window's power, how long before the first window the counter was last updated.
 */
static int64_t head_start_of(const struct kpi_log *log, double joules, double shared,
                             int64_t now_ns) {
    double ns = (double)(now_ns - log->window_start);
    if (log->window_start != log->start_ns || shared <= 0)
        return 0;
    double most_ns = kpi_most(0, (double)LONGEST_GPU_UPDATE_NS - ns);
    return kpi_round(kpi_least(ns * (joules / shared - 1), most_ns) / 1000) * 1000;
}

/* `joules` is negative if there are none; `gap_ns` is the part of the window that was not read. */
static void close_window(struct kpi_log *log, int64_t now_ns, double joules, int64_t gap_ns,
                         bool is_blurred) {
    kp_usage usage = {.of = {[KPI_DURATION_NS] = (double)(now_ns - log->window_start),
                             [KPI_GAP_NS] = (double)gap_ns,
                             [KPI_JOULES] = kpi_most(0, joules),
                             [KPI_RESOLVED_JOULES] = kpi_most(0, joules),
                             [KPI_UPDATES] = joules >= 0}};
    double shared = is_blurred ? joules : joules_to_share(log, joules, now_ns);
    share_among_steps(log, usage, kpi_most(0, shared), now_ns, is_blurred);
    kpi_shares_close(log->shares, now_ns, shared, is_blurred);
    log->follows_update = joules > 0 && !is_blurred;
    int64_t head_start_ns = head_start_of(log, joules, shared, now_ns);
    log->head_start_ns += head_start_ns;
    usage.of[KPI_DURATION_NS] += (double)head_start_ns;
    kpi_usage_add(&log->whole, &usage, 1);
    kpi_usage_add(&usage, &log->window, 1);
    usage.path = log->window.path;
    usage.of[KPI_START_NS] = (double)(log->window_start - log->start_ns - head_start_ns);
    if (log->sample_count == KPI_MOST_SAMPLES)
        log->sample_count = kpi_coarsen(log->samples);
    log->samples[log->sample_count++] = usage;
    log->window = (kp_usage){0};
    log->window_start = now_ns;
}

/* Levels go to the step in which they were read, so that none gets its successor's peak. */
static void add_levels(struct kpi_log *log, struct kpi_reading reading, int64_t ns) {
    kp_usage levels = {0};
    kpi_usage_add_level(&levels, KPI_POWER_NS, reading.watts, (double)ns);
    kpi_usage_add_level(&levels, KPI_MEMORY_NS, reading.bytes, (double)ns);
    kpi_usage_add(&log->window, &levels, 1);
    kpi_usage_add(&log->whole, &levels, 1);
    add_to_step(log, kpi_latest_mark(), &levels, 1);
}

/* Returns how far the counter has risen, or -1 if that cannot be known, as when a driver has
 * started again from 0. */
static int64_t rise_of(const struct kpi_meter *meter, int64_t count, int64_t ns) {
    int64_t before = meter->previous.microjoules;
    if (before < 0 || count < 0)
        return -1;
    if (count >= before)
        return count - before;
    int64_t wrapped = meter->wraps_at >= before ? meter->wraps_at - before + count : -1;
    return wrapped <= kpi_scale(ns + READING_LEEWAY_NS, MOST_PACKAGE_WATTS, 1000) ? wrapped : -1;
}

/* A GPU's first rise is since an update at an unknown time, and gives no power. */
static double power_of(struct kpi_slope *slope, int64_t rise, int64_t now_ns, bool is_gpu) {
    if (rise == 0)
        return -1;
    if (rise < 0 || (is_gpu && !slope->follows_update)) {
        *slope = (struct kpi_slope){now_ns, 0, -1, rise > 0};
        return -1;
    }
    slope->microjoules = kpi_add(slope->microjoules, rise);
    int64_t ns = now_ns - slope->since_ns;
    if (ns >= (is_gpu ? SHORTEST_GPU_SLOPE_NS : SHORTEST_HOST_SLOPE_NS))
        *slope = (struct kpi_slope){now_ns, 0, (double)slope->microjoules * 1e3 / (double)ns, true};
    return slope->watts;
}

const char *kpi_log_add(const struct kpi_meter *meter, struct kpi_reading reading, int64_t now_ns) {
    struct kpi_log *log = meter->log;
    int64_t rise = rise_of(meter, reading.microjoules, now_ns - log->read_at);
    bool has_restarted = rise < 0 && reading.microjoules >= 0 && meter->previous.microjoules >= 0;
    /* A counter that has stood still may bring the energy of the whole gap when it moves again, so
     * that rise is not used. */
    if (log->is_stuck) {
        log->is_stuck = rise == 0;
        rise = -1;
    }
    /* An injected clock may stand still, and a counter's rise must not be lost then. */
    now_ns = kpi_max(now_ns, log->read_at + (rise > 0));
    int64_t ns = now_ns - log->read_at, window_ns = now_ns - log->window_start;
    if (log->read_at == log->start_ns)
        log->first_count = meter->info.kind == KPI_GPU ? meter->previous.microjoules : -1;
    log->read_at = now_ns;
    double watts = power_of(&log->slope, rise, now_ns, meter->info.kind == KPI_GPU);
    if (reading.watts < 0)
        reading.watts = watts;
    /* One reading cannot speak for all the time in which there was none. */
    bool was_read = meter->previous.microjoules >= 0 || meter->previous.watts >= 0 ||
                    meter->previous.bytes >= 0;
    if (was_read && !meter->was_passed_over)
        add_levels(log, reading, ns);
    if (ns == 0 || (rise == 0 && window_ns < LONGEST_WINDOW_NS))
        return NULL;
    log->is_stuck |= rise == 0;
    if (rise < 0)
        log->first_count = -1;
    if (rise > 0) {
        log->method |= KPI_BY_COUNTER;
        close_window(log, now_ns, (double)rise / 1e6, 0, false);
    } else if (rise < 0 && reading.watts >= 0 && meter->previous.watts >= 0 &&
               !meter->was_passed_over) {
        log->method |= KPI_BY_POWER;
        close_window(log, now_ns, (reading.watts + meter->previous.watts) / 2 * (double)ns / 1e9,
                     window_ns - ns, true);
    } else {
        bool is_gap = meter->info.kind != KPI_MEMORY || reading.bytes < 0 || !was_read;
        close_window(log, now_ns, -1, is_gap ? window_ns : 0, false);
    }
    return has_restarted ? "its counter has started again"
           : rise == 0   ? "its counter stands still"
                         : NULL;
}

void kpi_log_collect(const struct kpi_log *log, kp_profile *profile, struct kpi_sensor *sensor) {
    double start =
        (double)kpi_max(0, log->start_ns - kpi_host_ns(kpi_load(&kpi_process_recorder.reset_at)));
    sensor->info.method = log->method;
    sensor->whole = log->whole;
    sensor->whole.of[KPI_START_NS] = start - (double)log->head_start_ns;
    kp_usage usage = sensor->whole;
    usage.of[KPI_NUMBER] = (double)(kpi_hash_string(sensor->info.id) >> 16);
    usage.of[KPI_COUNTER_JOULES] = log->first_count < 0 ? -1 : (double)log->first_count / 1e6;
    kpi_sensor_add(profile, sensor, KPI_STRETCHES, &usage, NULL);
    for (size_t i = 0; i < log->sample_count + KPI_MOST_OCCURRENCES; i++) {
        bool is_sample = i < log->sample_count;
        usage = is_sample ? log->samples[i] : log->occurrences[i - log->sample_count];
        usage.of[KPI_START_NS] += start;
        kpi_sensor_add(profile, sensor, is_sample ? KPI_SAMPLES : KPI_OCCURRENCES, &usage,
                       kpi_step_node(profile, usage.path));
    }
}
