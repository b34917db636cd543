#include "cli/run/owners.h"

#include <string.h>

#include "base/ownership.h"

struct tagged_file {
    struct cli_saved_file file;
    int64_t epoch; /* 0 if it has no scopes */
};

struct owner {
    struct cli_entry entry;
    int rank; /* -1 unless the names have it in them; below that for a group of ranks */
    int copy;
    int namesakes; /* how many earlier owners have its pid */
    int series;    /* its place among those with its pid that have numbered files, or 0 */
    bool has_name, has_series_name, has_saved, yields;
    struct cli_list tagged_files;
};

/* A program's files get another stem once it has called exec. */
static bool is_same_program(const struct cli_entry *earlier, const struct cli_entry *entry) {
    return earlier->is_remainder == entry->is_remainder && earlier->is_job == entry->is_job &&
           (earlier->started_ns == INT64_MAX
                ? !strcmp(earlier->stem, entry->stem)
                : earlier->pid == entry->pid && earlier->started_ns == entry->started_ns);
}

static struct owner *find_owner(const struct cli_names *names, const struct cli_entry *entry) {
    for (size_t i = 0; i < names->owners.count; i++) {
        struct owner *owner = names->owners.items[i];
        if (is_same_program(&owner->entry, entry))
            return owner;
    }
    return NULL;
}

static int rank_in_names(const struct cli_process *process) {
    const struct kpi_run *run = &process->profile->run;
    if (run->job.count > 0)
        return -1 - run->job.ranges->first;
    return process->has_fellow_ranks ? run->rank : -1;
}

static bool are_namesakes(const struct owner *one, const struct owner *other) {
    return one->entry.pid == other->entry.pid && one->entry.is_job == other->entry.is_job;
}

static struct owner *owner_for(struct cli_names *names, const struct cli_process *process) {
    struct owner *owner = find_owner(names, process->entry);
    if (owner || !(owner = kpi_new(&names->arena, struct owner)))
        return owner;
    *owner = (struct owner){.entry = *process->entry, .rank = rank_in_names(process), .copy = 1};
    for (size_t i = 0; i < names->owners.count; i++) {
        const struct owner *other = names->owners.items[i];
        owner->namesakes += are_namesakes(other, owner);
        owner->copy += are_namesakes(other, owner) && (!other->has_name || other->yields);
    }
    cli_append(&names->arena, &names->owners, owner);
    return owner;
}

/* How many forks lie between a forebear and its heir; 0 for any other. */
static int forks_since(const struct owner *owner, const struct cli_process *heir) {
    const struct kpi_run *run = &heir->profile->run;
    for (int i = 0; i < run->forebear_count; i++)
        if (owner->entry.is_last_with_pid && owner->entry.pid == run->forebears[i])
            return run->forebear_count - i;
    return 0;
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
        else if (forks_since(other, process) > 0)
            other->has_name = false;
        else if (other != owner && other->has_name && other->rank == owner->rank) {
            other->has_name = !other->yields || owner->yields;
            owner->has_name = !other->has_name;
        }
    }
    return owner->has_name ? 0 : owner->copy;
}

int cli_pid_copy(struct cli_names *names, const struct cli_process *process) {
    const struct owner *owner = owner_for(names, process);
    return owner ? owner->namesakes : 1;
}

static void start_series(const struct cli_names *names, struct owner *owner) {
    owner->series = 1;
    owner->has_series_name = owner->has_name;
    for (size_t i = 0; i < names->owners.count; i++) {
        const struct owner *other = names->owners.items[i];
        if (other == owner || !other->series)
            continue;
        owner->series += are_namesakes(other, owner);
        owner->has_series_name &= !other->has_series_name || other->rank != owner->rank;
    }
}

int cli_series_copy(struct cli_names *names, const struct cli_process *process, bool has_pid) {
    struct owner *owner = owner_for(names, process);
    if (!owner)
        return 1;
    if (!owner->series)
        start_series(names, owner);
    return has_pid ? owner->series - 1 : owner->has_series_name ? 0 : owner->series;
}

bool cli_is_name_taken(const struct cli_names *names) {
    for (size_t i = 0; i < names->owners.count; i++) {
        const struct owner *owner = names->owners.items[i];
        if (owner->has_name && !owner->yields)
            return true;
    }
    return false;
}

void cli_give_up_name(struct cli_names *names, const struct cli_entry *entry) {
    struct owner *owner = find_owner(names, entry);
    if (owner && !owner->has_saved)
        owner->has_name = false;
}

static void remove_replaced(const struct cli_names *names, const struct cli_process *process,
                            struct cli_saved_file saved) {
    for (size_t i = 0; i < names->owners.count; i++) {
        const struct owner *owner = names->owners.items[i];
        bool is_own = is_same_program(&owner->entry, process->entry);
        int forks = forks_since(owner, process);
        for (size_t j = 0; (is_own || forks > 0) && j < owner->tagged_files.count; j++) {
            const struct tagged_file *each = owner->tagged_files.items[j];
            /* Each fork counts as a reset. After any other, the file has calls of its own. */
            bool is_held =
                is_own || !each->epoch || each->epoch + forks == process->profile->run.epoch;
            if (is_held && each->file.item == saved.item &&
                strcmp(each->file.path, saved.path) != 0)
                kpi_remove_owned_file(each->file.path);
        }
    }
}

static void remember(struct kpi_arena *arena, struct owner *owner, struct tagged_file saved) {
    for (size_t i = 0; i < owner->tagged_files.count; i++) {
        struct tagged_file *known = owner->tagged_files.items[i];
        /* Two items can give one name, and the file is then the later one's. */
        if (!strcmp(known->file.path, saved.file.path)) {
            saved.file.path = known->file.path;
            *known = saved;
            return;
        }
    }
    struct tagged_file *copy = kpi_new(arena, struct tagged_file);
    saved.file.path = kpi_copy_text(arena, saved.file.path, strlen(saved.file.path));
    if (copy && saved.file.path) {
        *copy = saved;
        cli_append(arena, &owner->tagged_files, copy);
    }
}

void cli_note_saved(struct cli_names *names, const struct cli_process *process,
                    struct cli_saved_file file) {
    struct owner *owner = find_owner(names, process->entry);
    if (!owner)
        return;
    owner->has_saved = true;
    remove_replaced(names, process, file);
    if (file.is_tagged)
        remember(&names->arena, owner,
                 (struct tagged_file){file, process->has_scopes ? process->profile->run.epoch : 0});
}

void cli_note_merged(struct cli_names *names, const struct cli_entry *entry, int64_t epoch) {
    const struct owner *owner = find_owner(names, entry);
    for (size_t i = 0; owner && i < owner->tagged_files.count; i++) {
        const struct tagged_file *each = owner->tagged_files.items[i];
        if (each->file.is_for_merged_job && each->epoch == epoch)
            kpi_remove_owned_file(each->file.path);
    }
}
