#include "cli/run/files.h"

#include <string.h>

#include "base/destinations.h"
#include "base/options.h"
#include "base/ownership.h"
#include "cli/command.h"
#include "cli/export/formats.h"
#include "cli/messages.h"
#include "system/file.h"

/* A file with a pid in its name, which no later file replaces by itself. */
struct pid_file {
    int item; /* the place in KPROF_OUTPUT of the last item that gave this name */
    const char *path;
};

struct owner {
    struct cli_entry entry;
    int rank; /* -1 unless the names have it in them */
    int copy;
    bool has_name, yields;
    struct cli_list pid_files;
};

/* A program's files get another stem once it has called exec. */
static bool is_same_program(const struct cli_entry *earlier, const struct cli_entry *entry) {
    return earlier->started_ns == INT64_MAX
               ? !strcmp(earlier->stem, entry->stem)
               : earlier->pid == entry->pid && earlier->started_ns == entry->started_ns;
}

static struct owner *owner_for(struct cli_names *names, const struct cli_process *process) {
    const struct kpi_run *run = &process->profile->run;
    int copy = 1;
    for (size_t i = 0; i < names->owners.count; i++) {
        struct owner *other = names->owners.items[i];
        if (is_same_program(&other->entry, process->entry))
            return other;
        copy += other->entry.pid == process->entry->pid && (!other->has_name || other->yields);
    }
    struct owner *owner = kpi_new(&names->arena, struct owner);
    if (!owner)
        return NULL;
    *owner = (struct owner){
        .entry = *process->entry, .rank = process->has_fellow_ranks ? run->rank : -1, .copy = copy};
    cli_append(&names->arena, &names->owners, owner);
    return owner;
}

static bool is_forebear(const struct owner *owner, const struct cli_process *process) {
    const struct kpi_run *run = &process->profile->run;
    for (int i = 0; i < run->forebear_count; i++)
        if (owner->entry.is_last_with_pid && owner->entry.pid == run->forebears[i])
            return true;
    return false;
}

int cli_choose_copy(struct cli_names *names, const struct cli_process *process) {
    struct owner *owner = owner_for(names, process);
    if (!owner)
        return 1;
    owner->yields = process->yields;
    owner->has_name = !process->is_forked;
    for (size_t i = 0; i < names->owners.count && owner->has_name; i++) {
        struct owner *other = names->owners.items[i];
        /* A launcher must not pass for its job. */
        if (owner->yields && owner->rank < 0 && other->rank >= 0)
            owner->has_name = false;
        else if (is_forebear(other, process))
            other->has_name = false;
        else if (other != owner && other->has_name && other->rank == owner->rank) {
            other->has_name = !other->yields || owner->yields;
            owner->has_name = !other->has_name;
        }
    }
    return owner->has_name ? 0 : owner->copy;
}

bool cli_is_name_taken(const struct cli_names *names) {
    for (size_t i = 0; i < names->owners.count; i++) {
        const struct owner *owner = names->owners.items[i];
        if (owner->has_name && !owner->yields)
            return true;
    }
    return false;
}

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
    bool has_pid = kpi_has_field(pattern, "p");
    if (has_pid ? !process->entry->is_last_with_pid : copy > 0)
        kpi_file_name_tag(name, "", run->pid, copy + has_pid);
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

/* A profile holds the figures of its process's earlier files and of its forebears', which would
 * count them twice. */
static void remove_replaced(const struct cli_names *names, const struct cli_process *process,
                            struct pid_file saved) {
    for (size_t i = 0; i < names->owners.count; i++) {
        struct owner *owner = names->owners.items[i];
        if (!is_same_program(&owner->entry, process->entry) && !is_forebear(owner, process))
            continue;
        for (size_t j = 0; j < owner->pid_files.count; j++) {
            const struct pid_file *file = owner->pid_files.items[j];
            if (file->item == saved.item && strcmp(file->path, saved.path) != 0)
                kpi_remove_owned_file(file->path);
        }
    }
}

static void remember(struct cli_names *names, const struct cli_process *process,
                     struct pid_file saved) {
    struct owner *owner = owner_for(names, process);
    for (size_t i = 0; owner && i < owner->pid_files.count; i++) {
        struct pid_file *known = owner->pid_files.items[i];
        if (!strcmp(known->path, saved.path)) {
            known->item = saved.item;
            return;
        }
    }
    struct pid_file *file = kpi_new(&names->arena, struct pid_file);
    saved.path = kpi_copy_text(&names->arena, saved.path, strlen(saved.path));
    if (owner && file && saved.path) {
        *file = saved;
        cli_append(&names->arena, &owner->pid_files, file);
    }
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
        name_file(&name, item, process, copy);
        bool has_pid = copy > 0 || kpi_has_field(item, "p");
        output.style.names_process = has_pid || process->has_fellow_ranks;
        if (!save(output, item, &name)) {
            is_saved = false;
        } else if (!kpi_has_field(item, "n")) {
            remove_replaced(names, process, (struct pid_file){place, name.text});
            if (has_pid)
                remember(names, process, (struct pid_file){place, name.text});
        }
    }
    return is_saved;
}
