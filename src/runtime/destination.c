#include "runtime/destination.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/diagnostics.h"
#include "base/hash.h"
#include "base/options.h"
#include "base/ownership.h"
#include "base/relay.h"
#include "output/views.h"
#include "runtime/inheritance.h"
#include "system/clock.h"
#include "system/process.h"
#include "system/streams.h"

struct rendering {
    const kp_profile *profile;
    struct kpi_view view;
    struct kpi_style style;
};

static struct rendering usual_text(const kp_profile *profile) {
    return (struct rendering){profile, *kpi_view_named(kpi_option_choice(KPI_OPTION_VIEW)),
                              kpi_usual_style()};
}

static int write_to_fd(void *fd, const char *bytes, size_t length) {
    return kpi_write_all(*(const int *)fd, bytes, length);
}

static int render_to_fd(int fd, void *context) {
    const struct rendering *rendering = context;
    return kpi_render(rendering->profile, &rendering->view, rendering->style, write_to_fd, &fd);
}

static int write_stream(const struct kpi_delivery *delivery, int stream) {
    if (delivery->is_before_other_program && !kpi_stream_is_original(stream))
        return 0;
    int fd = kpi_stream_open(stream);
    if (fd < 0)
        return fd;
    if (fd == STDOUT_FILENO && delivery->may_flush)
        kpi_flush_stdout();
    struct rendering rendering = usual_text(delivery->profile);
    rendering.style.colour = kpi_wants_colour(fd);
    rendering.style.warnings_were_shown = fd == STDERR_FILENO && kpi_stream_is_original(fd);
    int result = render_to_fd(fd, &rendering);
    kpi_stream_close(stream, fd);
    return result;
}

/* Ranks, and groups of them, leave each other's files alone. */
static void tag_with_rank(struct kpi_file_name *name, struct kpi_text pattern,
                          const struct kpi_run *run) {
    if (run->job.count > 0) {
        if (run->job.ranges->first > 0)
            kpi_file_name_tag(name, "group", run->job.ranges->first, 1);
    } else if (kpi_has_fellow_ranks(run->rank, run->launch) && !kpi_has_field(pattern, "rp")) {
        kpi_file_name_tag(name, "rank", run->rank, 1);
    }
}

static void explain_json(struct kpi_text pattern, const char *written) {
    kpi_warn(KPI_BAD_OPTION, kpi_hash(pattern.bytes, pattern.length),
             "the library cannot write the format of \"%.*s\", so it saves JSON as %s; see `kprof "
             "help export`",
             (int)kpi_truncate(pattern, 100).length, pattern.bytes,
             strrchr(written, '/') ? strrchr(written, '/') + 1 : written);
}

/* The digit that ends the queue's name, or NULL if the path does not lead through a queue. */
static const char *relay_flags_in(const char *path) {
    const char *queue = strstr(path, KPI_QUEUE_NAME);
    return queue && strstr(queue, "/../") ? queue + strlen(KPI_QUEUE_NAME) : NULL;
}

/* Puts a file that is for `kprof run` into its queue, unless it is the last. */
static int relay(struct kpi_arena *scratch, const struct kpi_run *run, const char *path,
                 const char *flags) {
    bool is_checkpoint = run->occasion == KPI_AT_CHECKPOINT;
    /* A rank hands its profile to the job as a checkpoint that nobody has asked for. */
    if (kpi_is_last_chance(run->occasion) || (is_checkpoint && !kpi_option(KPI_OPTION_CHECKPOINT)))
        return 0;
    char *link = kpi_allocate(scratch, PATH_MAX);
    if (!link)
        return -ENOMEM;
    bool is_replaceable = is_checkpoint && !((*flags - '0') & KPI_RELAY_HAS_NUMBER);
    snprintf(link, PATH_MAX, "%.*s/%lld.%d", (int)(flags + 1 - path), path,
             (long long)(is_replaceable ? KPI_LATEST_TICKET : kpi_monotonic_ns()), run->pid);
    int result = kpi_link(path, link);
    return result == -EEXIST ? 0 : result;
}

static int write_file(struct kpi_delivery *delivery, struct kpi_text pattern) {
    KPI_SCRATCH(scratch);
    const struct kpi_run *run = &delivery->profile->run;
    struct kpi_file_name *name = kpi_new(&scratch, struct kpi_file_name);
    if (!name)
        return -ENOMEM;
    kpi_file_name_expand(name, pattern, &(struct kpi_fields){run->pid, run->rank, run->number});
    if (!kpi_file_name_fits(name))
        return -ENAMETOOLONG;
    bool is_stream = kpi_path_is_stream(name->text), is_foreign = kpi_names_foreign_format(pattern);
    struct rendering rendering = usual_text(delivery->profile);
    if (is_foreign || kpi_text_ends_with(pattern, ".json"))
        rendering.view = *kpi_view_named(kpi_text_of("json"));
    else if (kpi_text_ends_with(pattern, ".csv"))
        rendering.view = kpi_csv_view(&rendering.view);
    else if (kpi_text_ends_with(pattern, ".prom"))
        rendering.view = *kpi_view_named(kpi_text_of("prom"));
    rendering.style.names_process = kpi_has_field(pattern, "p") || !kpi_is_first_or_its_heir() ||
                                    kpi_has_fellow_ranks(run->rank, run->launch);
    if (is_stream)
        return kpi_write_file(name->text, render_to_fd, &rendering);
    if (is_foreign)
        kpi_file_name_append(name, kpi_text_of(".json"));
    tag_with_rank(name, pattern, run);
    if (!kpi_file_name_fits(name))
        return -ENAMETOOLONG;
    size_t untagged_length = name->length;
    bool has_pid = kpi_has_field(pattern, "p");
    int result = kpi_write_owned_file(
        &(struct kpi_owned_file){.name = name,
                                 .claim = kpi_claim_on(pattern),
                                 .pid = kpi_pid(),
                                 .is_for_one_process = has_pid,
                                 .may_have_name = has_pid || kpi_is_first_or_its_heir(),
                                 .is_numbered = kpi_has_field(pattern, "n"),
                                 .number = run->number,
                                 .start_unix_us = run->start_unix_us,
                                 .fill = render_to_fd,
                                 .context = &rendering});
    if (result)
        return result;
    const char *flags = relay_flags_in(name->text);
    /* The command saves the first process's file under the user's name, whatever it is here. */
    if (!flags || (*flags - '0') & KPI_RELAY_HAS_PID || !kpi_is_first_or_its_heir())
        delivery->has_used_pid |= has_pid || name->length != untagged_length;
    if (is_foreign)
        explain_json(pattern, name->text);
    return flags ? relay(&scratch, run, name->text, flags) : 0;
}

static bool is_among(struct kpi_text item, enum kpi_items items) {
    if (items == KPI_ALL_PATHS)
        return kpi_stream_of(item) == KPI_TO_FILE;
    return items == KPI_ALL_ITEMS || kpi_has_field(item, "rp") == (items == KPI_OWN_PATHS);
}

int kpi_deliver(struct kpi_delivery *delivery, const char *list, enum kpi_items items) {
    const struct kpi_run *run = &delivery->profile->run;
    int first_failure = 0;
    bool tried_stderr = false;
    for (struct kpi_text item; kpi_next_item(&list, &item);) {
        int stream = kpi_stream_of(item);
        if (stream == KPI_NOWHERE || !is_among(item, items) ||
            (stream != KPI_TO_FILE && run->occasion == KPI_AT_CHECKPOINT))
            continue;
        int result =
            stream == KPI_TO_FILE ? write_file(delivery, item) : write_stream(delivery, stream);
        if (result)
            kpi_warn(KPI_WRITE_FAILED, kpi_hash(item.bytes, item.length) + (uint64_t)run->pid,
                     "cannot write the profile to \"%.*s\": %s",
                     (int)kpi_truncate(item, 200).length, item.bytes, kpi_error_text(-result));
        first_failure = first_failure ? first_failure : result;
        tried_stderr |= stream == STDERR_FILENO;
    }
    if (first_failure && kpi_is_last_chance(run->occasion) && !tried_stderr)
        write_stream(delivery, STDERR_FILENO);
    return first_failure;
}
