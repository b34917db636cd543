/* The profile file, as docs/reference/formats.md describes it. */
#include "output/json.h"

#include "output/findings.h"
#include "output/views.h"
#include "profile/timeline.h"

const char *const kpi_occasions[KPI_OCCASIONS] = {[KPI_ON_REQUEST] = "request",
                                                  [KPI_AT_CHECKPOINT] = "checkpoint",
                                                  [KPI_ON_SIGNAL] = "signal",
                                                  [KPI_ON_TERMINATION] = "termination",
                                                  [KPI_AT_EXIT] = "exit"};

static void put_thread(struct kpi_report *report, const struct kpi_thread *thread) {
    kpi_printf(report, "{\"count\": %lld, \"finished\": %s", (long long)thread->info.count,
               thread->info.finished ? "true" : "false");
    if (thread->info.serial != UINT64_MAX) {
        kpi_json_integer(report, "pid", thread->info.pid);
        kpi_json_integer(report, "tid", thread->info.id);
        kpi_json_text(report, "name", thread->info.name);
    }
    kpi_json_thread_nodes(report, thread);
    kpi_puts(report, "}");
}

static void put_track(struct kpi_report *report, const struct kpi_track *track) {
    kpi_printf(report, "{\"kind\": \"%s\"", kpi_track_kinds[track->kind]);
    kpi_json_integer(report, "pid", track->pid);
    kpi_json_unless_zero(report, "tid", track->tid);
    kpi_json_text(report, "name", track->name);
    kpi_json_key(report, "events");
    for (size_t i = 0; i < track->count; i++) {
        const struct kpi_event *event = &track->events[i];
        kpi_puts(report, i == 0 ? "[[" : i % 8 ? ",[" : ",\n   [");
        kpi_put_integer(report, event->node->id);
        kpi_puts(report, ",");
        kpi_put_integer(report, event->start_ns);
        kpi_puts(report, ",");
        kpi_put_integer(report, event->duration_ns);
        kpi_puts(report, event->open ? ",true]" : "]");
    }
    kpi_puts(report, "]}");
}

static void put_timeline(struct kpi_report *report, const kp_profile *profile) {
    if (!profile->tracks)
        return;
    kpi_printf(report, ",\n \"timeline\": {\"origin_unix_us\": %lld",
               (long long)profile->origin_us);
    kpi_json_integer(report, "missing", kpi_timeline_missing(profile));
    kpi_puts(report, ", \"tracks\": [");
    for (const struct kpi_track *track = profile->tracks; track; track = track->next) {
        kpi_puts(report, track == profile->tracks ? "\n  " : ",\n  ");
        put_track(report, track);
    }
    kpi_puts(report, "]}");
}

static void put_job(struct kpi_report *report, const struct kpi_ranks *job) {
    if (job->count == 0)
        return;
    kpi_printf(report, ", \"job\": {\"ranks\": %lld, \"ranges\": [", (long long)job->count);
    for (size_t i = 0; i < job->length; i++)
        kpi_printf(report, "%s[%d, %d]", i ? ", " : "", job->ranges[i].first, job->ranges[i].last);
    kpi_puts(report, "]}");
}

static void put_launch(struct kpi_report *report, const struct kpi_run *run) {
    if (run->launch.ranks > 1)
        kpi_json_integer(report, "launched_ranks", run->launch.ranks);
    kpi_json_unless_zero(report, "launch_id", run->launch.id);
}

static void put_forebears(struct kpi_report *report, const struct kpi_run *run) {
    for (int i = 0; i < run->forebear_count; i++)
        kpi_printf(report, "%s%d%s", i ? ", " : ", \"inherited_from\": [", run->forebears[i],
                   i + 1 < run->forebear_count ? "" : "]");
}

/* The first two are read by a process that finds another's file under its name. */
static void put_run(struct kpi_report *report, const struct kpi_run *run) {
    kpi_json_integer(report, "pid", run->pid > 0 ? run->pid : -1);
    kpi_json_unless_zero(report, "start_unix_us", run->start_unix_us);
    kpi_json_text(report, "occasion", kpi_occasions[run->occasion]);
    kpi_json_unless_zero(report, "signal", run->signal);
    kpi_json_unless_zero(report, "number", run->number);
    kpi_json_integer(report, "unix_us", run->unix_us);
    kpi_json_text(report, "program", run->program);
    kpi_json_text(report, "host", run->host);
    kpi_json_integer(report, "rank", run->rank);
    put_launch(report, run);
    put_forebears(report, run);
    kpi_json_unless_zero(report, "merged", run->merged);
    put_job(report, &run->job);
    kpi_json_spreads(report, report->profile->root.spread);
    kpi_json_unless_zero(report, "unlisted_threads", run->unlisted_threads);
    kpi_json_unless_zero(report, "resets", run->epoch > 1 ? run->epoch - 1 : 0);
    kpi_json_integer(report, "wall_ns", run->wall_ns);
    kpi_json_unless_zero(report, "since_ns", run->since_ns);
    kpi_json_text(report, "clock", run->clock);
    kpi_json_real(report, "scope_ns", run->scope_ns > 0 ? run->scope_ns : -1);
    if (run->usage.cpu_ns > 0) {
        kpi_json_integer(report, "process_cpu_ns", run->usage.cpu_ns);
        kpi_json_integer(report, "voluntary_switches", run->usage.blocks);
        kpi_json_integer(report, "involuntary_switches", run->usage.preemptions);
    }
    if (*run->device_label)
        kpi_json_text(report, "device_label", run->device_label);
}

void kpi_write_json(struct kpi_report *report) {
    const kp_profile *profile = report->profile;
    kpi_printf(report, "{\"format\": \"kprof\", \"version\": %d", KPI_FORMAT_VERSION);
    put_run(report, &profile->run);
    if (profile->flat)
        kpi_puts(report, ", \"flat\": true");
    kpi_json_metrics(report, &profile->root);
    kpi_json_findings(report);
    kpi_json_nodes(report, "nodes", profile);
    kpi_json_nodes(report, "steps", profile->steps);
    put_timeline(report, profile);
    kpi_json_sensors(report);
    kpi_json_stacks(report);
    kpi_puts(report, ",\n \"threads\": [");
    for (const struct kpi_thread *thread = profile->threads; thread; thread = thread->next) {
        kpi_puts(report, thread == profile->threads ? "\n  " : ",\n  ");
        put_thread(report, thread);
    }
    kpi_puts(report, "],\n \"diagnostics\": [");
    for (const struct kpi_diagnostic *each = profile->diagnostics; each; each = each->next) {
        kpi_printf(report, "%s\n  {\"kind\": ", each == profile->diagnostics ? "" : ",");
        kpi_put_json_string(report, kpi_text_of(each->kind));
        kpi_json_integer(report, "count", each->count);
        kpi_json_text(report, "message", each->message);
        kpi_puts(report, "}");
    }
    kpi_puts(report, "]}\n");
}
