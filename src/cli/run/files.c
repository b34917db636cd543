#include "cli/run/files.h"

#include "base/destinations.h"
#include "base/options.h"
#include "cli/command.h"
#include "cli/export/formats.h"
#include "cli/messages.h"
#include "system/file.h"

static bool is_text(struct kpi_text item) {
    return !cli_format_of(item) && !kpi_text_ends_with(cli_without_gzip(item), ".json");
}

static void name_file(struct kpi_file_name *name, struct kpi_text pattern,
                      const struct cli_process *process, int copy) {
    const struct kpi_run *run = &process->profile->run;
    kpi_file_name_expand(name, pattern, &(struct kpi_fields){run->pid, run->rank, run->number});
    if (!kpi_file_name_fits(name) || kpi_path_is_stream(name->text))
        return;
    if (process->has_fellow_ranks && !kpi_has_field(pattern, "rp"))
        kpi_file_name_tag(name, "rank", run->rank, 1);
    if (run->job.count > 0 && run->job.ranges->first > 0)
        kpi_file_name_tag(name, "group", run->job.ranges->first, 1);
    if (copy > 0)
        kpi_file_name_tag(name, "", process->entry->pid, copy);
}

static int copy_for(struct cli_names *names, struct kpi_text item,
                    const struct cli_process *process, int copy) {
    bool has_pid = kpi_has_field(item, "p");
    if (kpi_has_field(item, "n"))
        return cli_series_copy(names, process, has_pid);
    return has_pid ? cli_pid_copy(names, process) : copy;
}

static bool save(struct cli_output output, struct kpi_text pattern, struct kpi_file_name *name) {
    if (!kpi_file_name_fits(name))
        return !cli_fail("cannot write %.200s: the name is too long", pattern.bytes);
    struct kpi_claim claim = kpi_claim_on(pattern);
    output.claim = kpi_path_is_stream(name->text) ? NULL : &claim;
    const struct cli_format *format = cli_format_of(pattern);
    struct kpi_view csv = kpi_csv_view(output.view);
    if (format && format->view.render == kpi_write_csv) {
        output.view = &csv;
    } else if (format) {
        struct cli_output export = {output.profile, &format->view, output.style, format->gzip,
                                    output.claim};
        export.style.utf8 = true;
        if (cli_export_as(format, &export, "the profile", name->text) == CLI_OK)
            return true;
        /* A run may be hard to repeat, so what the format has no place for is kept. */
        kpi_file_name_append(name, kpi_text_of(".json"));
        cli_note("saving it as %s instead", name->text);
    }
    if (!is_text(pattern) && output.view != &csv)
        output.view = kpi_view_named(kpi_text_of("json"));
    return cli_save(name->text, &output) == CLI_OK;
}

static bool is_among(struct kpi_text item, enum cli_items items) {
    const struct cli_format *format = cli_format_of(item);
    bool is_ranks = kpi_has_field(item, "rp") || (format && format->needs_timeline);
    return items != (is_ranks ? CLI_JOBS_ITEMS : CLI_RANKS_FILES);
}

bool cli_save_files(struct cli_names *names, struct cli_output output,
                    const struct cli_process *process, int copy) {
    bool is_saved = true;
    struct kpi_text item;
    const char *rest = kpi_option_text(KPI_OPTION_OUTPUT);
    for (int place = 0; kpi_next_item(&rest, &item); place++) {
        if (kpi_stream_of(item) != KPI_TO_FILE || !is_among(item, process->items))
            continue;
        struct kpi_file_name name;
        name_file(&name, item, process, copy_for(names, item, process, copy));
        bool is_tagged = copy > 0 || process->has_fellow_ranks || kpi_has_field(item, "p");
        output.style.names_process = is_tagged;
        if (!save(output, item, &name))
            is_saved = false;
        else if (!kpi_has_field(item, "n"))
            cli_note_saved(names, process,
                           (struct cli_saved_file){name.text, place, is_tagged,
                                                   is_among(item, CLI_JOBS_ITEMS)});
    }
    return is_saved;
}
