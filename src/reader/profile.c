#include "reader/profile.h"
#include "profile/merge.h"
#include "reader/amounts.h"
#include "reader/threads.h"
#include "reader/times.h"

#include <limits.h>
#include <string.h>

#include "base/arithmetic.h"
#include "output/json.h"
#include "profile/timeline.h"
#include "reader/lent.h"
#include "reader/parts.h"

static bool check_format(struct kpi_reader *reader, const kpi_value *file) {
    const char *format = kpi_value_text(kpi_member(reader, file, "format"));
    if (!format || strcmp(format, "kprof") != 0)
        return kpi_refuse(reader, "not a kprof profile: it is JSON without \"format\": \"kprof\"");
    int64_t version = kpi_read_integer(reader, file, "version", 0);
    if (version == 0)
        return kpi_refuse(reader, "\"version\" is missing or 0");
    if (version > KPI_FORMAT_VERSION)
        return kpi_refuse(reader,
                          "it has format version %lld, and this kprof reads up to version %d: "
                          "use a newer one",
                          (long long)version, KPI_FORMAT_VERSION);
    return kpi_read_member(reader, file, "nodes", KPI_VALUE_LIST) ||
           kpi_refuse(reader, "\"nodes\" is missing");
}

static void read_job(struct kpi_reader *reader, const kpi_value *object, kp_profile *profile) {
    const kpi_value *list = kpi_read_member(reader, object, "ranges", KPI_VALUE_LIST);
    struct kpi_ranks job = {
        .ranges = kpi_allocate(profile->arena, kpi_value_count(list) * sizeof *job.ranges)};
    KPI_EACH_VALUE (pair, job.ranges ? list : NULL) {
        int64_t first = kpi_read_number(reader, kpi_value_at(pair, 0), "ranges", -1);
        int64_t last = kpi_read_number(reader, kpi_value_at(pair, 1), "ranges", -1);
        if (first < 0 || last < first || last > INT_MAX ||
            !kpi_ranks_append(&job, (struct kpi_rank_range){(int)first, (int)last}))
            kpi_refuse(reader, "\"ranges\" is not an ascending list of [first, last] ranks");
    }
    if (job.count > 1)
        profile->run.job = job;
}

static void read_run(struct kpi_reader *reader, const kpi_value *file, kp_profile *profile) {
    struct kpi_run *run = &profile->run;
    const char *clock = kpi_read_text(reader, file, "clock", "unknown");
    run->clock = kpi_copy_text(profile->arena, clock, strlen(clock));
    run->occasion = (enum kpi_occasion)kpi_read_word(reader, file, "occasion", kpi_occasions,
                                                     KPI_OCCASIONS, KPI_ON_REQUEST);
    run->number = kpi_read_integer(reader, file, "number", 0);
    run->unix_us = kpi_read_integer(reader, file, "unix_us", -1);
    run->pid = kpi_read_int(reader, file, "pid", 0);
    run->rank = kpi_read_int(reader, file, "rank", -1);
    run->start_unix_us = kpi_read_integer(reader, file, "start_unix_us", 0);
    run->signal = kpi_read_int(reader, file, "signal", 0);
    run->launch.ranks = kpi_read_int(reader, file, "launched_ranks", 0);
    run->launch.id = (uint32_t)kpi_read_integer(reader, file, "launch_id", 0);
    const kpi_value *forebears = kpi_read_list(reader, file, "inherited_from", KPI_MOST_FOREBEARS);
    KPI_EACH_VALUE (pid, forebears)
        run->forebears[run->forebear_count++] =
            (int)kpi_min(INT_MAX, kpi_read_number(reader, pid, "inherited_from", 0));
    run->merged = kpi_read_integer(reader, file, "merged", 0);
    run->unlisted_threads = kpi_read_integer(reader, file, "unlisted_threads", 0);
    read_job(reader, kpi_read_member(reader, file, "job", KPI_VALUE_OBJECT), profile);
    run->epoch = (uint32_t)kpi_read_integer(reader, file, "resets", 0) + 1;
    run->wall_ns = kpi_read_integer(reader, file, "wall_ns", -1);
    run->since_ns = kpi_read_integer(reader, file, "since_ns", 0);
    run->scope_ns = kpi_read_real(reader, file, "scope_ns", 0);
    run->usage =
        (struct kpi_process_usage){kpi_read_integer(reader, file, "process_cpu_ns", 0),
                                   kpi_read_integer(reader, file, "voluntary_switches", 0),
                                   kpi_read_integer(reader, file, "involuntary_switches", 0)};
    kpi_read_text_into(reader, file, "program", run->program, sizeof run->program);
    kpi_read_text_into(reader, file, "host", run->host, sizeof run->host);
    kpi_copy_printable(run->device_label, sizeof run->device_label,
                       kpi_read_text(reader, file, "device_label", ""));
    if (!*run->program)
        strcpy(run->program, "(unknown program)");
    profile->flat = kpi_read_flag(reader, file, "flat");
}

static void read_threads(struct kpi_reader *reader, const kpi_value *file,
                         const struct node_index *index, kp_profile *profile) {
    const kpi_value *threads = kpi_read_member(reader, file, "threads", KPI_VALUE_LIST);
    READER_EACH (object, reader, threads, "threads") {
        struct kpi_thread_info info = {.count = kpi_read_integer(reader, object, "count", 1),
                                       .id = kpi_read_int(reader, object, "tid", -1),
                                       .pid = kpi_read_int(reader, object, "pid", profile->run.pid),
                                       .finished = kpi_read_flag(reader, object, "finished"),
                                       .is_loaded = true};
        info.serial = info.id < 0 ? UINT64_MAX : reader->place;
        kpi_read_text_into(reader, object, "name", info.name, sizeof info.name);
        kpi_read_thread(reader, kpi_read_member(reader, object, "nodes", KPI_VALUE_LIST), index,
                        &info, profile);
    }
}

static void read_event(struct kpi_reader *reader, const kpi_value *list,
                       const struct node_index *index, kp_profile *profile,
                       struct kpi_track *track) {
    struct kpi_event event = {
        .start_ns = kpi_read_number(reader, kpi_value_at(list, 1), "events", -1),
        .duration_ns = kpi_read_number(reader, kpi_value_at(list, 2), "events", -1),
        .open = kpi_value_is_true(kpi_value_at(list, 3))};
    if (event.start_ns < 0 || event.duration_ns < 0)
        kpi_refuse(reader, "\"events\" is not a list of [id, start_ns, duration_ns]");
    else
        event.node = kpi_read_reference(reader, index, kpi_value_at(list, 0));
    kpi_track_add(profile, track, event);
}

static void read_timeline(struct kpi_reader *reader, const kpi_value *timeline,
                          const struct node_index *scopes, const struct node_index *steps,
                          kp_profile *profile) {
    profile->origin_us = kpi_read_integer(reader, timeline, "origin_unix_us", 0);
    const kpi_value *tracks = kpi_read_member(reader, timeline, "tracks", KPI_VALUE_LIST);
    READER_EACH (object, reader, tracks, "timeline.tracks") {
        int kind = kpi_read_word(reader, object, "kind", kpi_track_kinds, KPI_TRACK_KINDS, -1);
        if (kind < 0)
            continue;
        struct kpi_track *track = kpi_profile_add_track(
            profile, (enum kpi_track_kind)kind, kpi_read_text(reader, object, "name", ""),
            kpi_read_int(reader, object, "pid", profile->run.pid),
            kpi_read_int(reader, object, "tid", 0));
        const kpi_value *events = kpi_read_member(reader, object, "events", KPI_VALUE_LIST);
        KPI_EACH_VALUE (event, events)
            read_event(reader, event, kind == KPI_TRACK_STEPS ? steps : scopes, profile, track);
    }
}

static void read_diagnostics(struct kpi_reader *reader, const kpi_value *file,
                             kp_profile *profile) {
    const kpi_value *list = kpi_read_member(reader, file, "diagnostics", KPI_VALUE_LIST);
    READER_EACH (object, reader, list, "diagnostics")
        kpi_profile_add_diagnostic(profile, kpi_read_text(reader, object, "kind", "warning"),
                                   kpi_read_text(reader, object, "message", ""),
                                   kpi_read_integer(reader, object, "count", 1));
}

static void read_parts(struct kpi_reader *reader, const kpi_value *file, kp_profile *profile) {
    read_run(reader, file, profile);
    if (profile->run.job.count > 0)
        kpi_merge_spreads(profile, &profile->root, kpi_read_spreads(reader, file));
    kpi_find_file_metrics(reader);
    kpi_read_counters(reader, file, profile, &profile->root);
    kpi_profile_add_steps(profile);
    struct node_index scopes = kpi_read_nodes(reader, file, "nodes", profile);
    struct node_index steps = kpi_read_nodes(reader, file, "steps", profile->steps);
    read_threads(reader, file, &scopes, profile);
    read_timeline(reader, kpi_read_member(reader, file, "timeline", KPI_VALUE_OBJECT), &scopes,
                  &steps, profile);
    kpi_read_sensors(reader, file, &scopes, &steps, profile);
    kpi_read_sources(reader, file, &scopes, &steps, profile);
    read_diagnostics(reader, file, profile);
    if (scopes.lacks_lent && kpi_reader_is_fine(reader))
        kpi_infer_lent(profile);
}

kp_profile *kpi_read_profile(struct kpi_reader *reader, const kpi_value *file) {
    kp_profile *profile = check_format(reader, file) ? kpi_profile_new() : NULL;
    if (profile)
        read_parts(reader, file, profile);
    if (kpi_reader_is_fine(reader) && !reader->scratch->failed)
        return profile;
    kp_profile_free(profile);
    return NULL;
}
