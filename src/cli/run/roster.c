#include "cli/run/roster.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/sort.h"
#include "preload/protocol.h"
#include "system/file.h"

static int64_t read_start(const char *folder, const char *stem) {
    char path[PATH_MAX];
    int64_t started_ns = INT64_MAX;
    snprintf(path, sizeof path, "%s/%s" KPI_TALLY_ENDING, folder, stem);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!pread(fd, &started_ns, sizeof started_ns, offsetof(struct kpi_tally, started_ns));
        close(fd);
    }
    return started_ns;
}

enum { HEAD_SIZE = 4096 };

/* What follows a key, or NULL. The core writes the facts of the run on the file's first line. */
static char *head_value(const char *path, const char *key, char line[HEAD_SIZE]) {
    char *at = kpi_read_line(path, line, HEAD_SIZE) ? strstr(line, key) : NULL;
    return at ? at + strlen(key) : NULL;
}

static int64_t head_number(const char *path, const char *key) {
    char line[HEAD_SIZE];
    const char *value = head_value(path, key, line);
    return value ? strtoll(value, NULL, 10) : 0;
}

static int64_t start_unix_us_in(const char *path) {
    return head_number(path, "\"start_unix_us\": ");
}

bool cli_is_same_writer(const char *path, const char *other_path) {
    return start_unix_us_in(path) == start_unix_us_in(other_path);
}

bool cli_has_same_resets(const char *path, const char *other_path) {
    static const char resets[] = "\"resets\": ";
    return head_number(path, resets) == head_number(other_path, resets);
}

static void read_forebears(struct cli_entry *entry, const char *folder) {
    char path[PATH_MAX], line[HEAD_SIZE];
    snprintf(path, sizeof path, "%s/%s.json", folder, entry->stem);
    for (char *at = head_value(path, "\"inherited_from\": ", line);
         at && (*at == '[' || *at == ',') && entry->forebear_count < KPI_MOST_FOREBEARS;)
        entry->forebears[entry->forebear_count++] = (int)strtol(at + 1, &at, 10);
}

struct cli_entry *cli_read_entry(struct kpi_arena *arena, const char *folder, const char *name) {
    char *after_pid;
    int pid = (int)strtol(name, &after_pid, 10);
    const char *ending = strrchr(name, '.');
    if (pid <= 0 || !ending || ending - name >= CLI_STEM_SIZE ||
        (strcmp(ending, ".json") != 0 && strcmp(ending, KPI_TALLY_ENDING) != 0))
        return NULL;
    struct cli_entry *entry = kpi_new(arena, struct cli_entry);
    if (!entry)
        return NULL;
    memcpy(entry->stem, name, (size_t)(ending - name));
    entry->pid = pid;
    entry->is_last_with_pid = after_pid == ending;
    entry->started_ns = entry->place_ns = read_start(folder, entry->stem);
    read_forebears(entry, folder);
    return entry;
}

struct cli_entry *cli_find_writer(struct kpi_arena *arena, const char *folder, int pid,
                                  const char *path) {
    char name[CLI_STEM_SIZE], earlier[PATH_MAX];
    int64_t start_us = start_unix_us_in(path);
    for (int number = 1;; number++) {
        snprintf(name, sizeof name, "%d-%d.json", pid, number);
        snprintf(earlier, sizeof earlier, "%s/%s", folder, name);
        if (access(earlier, F_OK) != 0)
            break;
        if (start_unix_us_in(earlier) == start_us)
            return cli_read_entry(arena, folder, name);
    }
    snprintf(name, sizeof name, "%d.json", pid);
    return cli_read_entry(arena, folder, name);
}

/* An heir takes its oldest forebear's place in the list, and so its claim on the output's name. */
static void link_heirs(struct cli_list roster) {
    for (size_t i = 0; i < roster.count; i++) {
        struct cli_entry *heir = roster.items[i];
        for (size_t j = 0; j < roster.count && heir->forebear_count > 0; j++) {
            struct cli_entry *other = roster.items[j];
            for (int k = 0; k < heir->forebear_count; k++) {
                if (other->is_last_with_pid && other->pid == heir->forebears[k]) {
                    other->has_heir = true;
                    heir->place_ns = kpi_min(heir->place_ns, other->place_ns);
                }
            }
        }
    }
}

static bool started_before(const void *a, const void *b, const void *unused) {
    const struct cli_entry *first = a, *second = b;
    (void)unused;
    return first->place_ns != second->place_ns ? first->place_ns < second->place_ns
                                               : strverscmp(first->stem, second->stem) < 0;
}

struct cli_list cli_read_roster(struct kpi_arena *arena, const char *folder) {
    struct cli_list all = {0}, roster = {0};
    DIR *names = opendir(folder);
    for (const struct dirent *name; names && (name = readdir(names));) {
        struct cli_entry *entry = cli_read_entry(arena, folder, name->d_name);
        if (entry)
            cli_append(arena, &all, entry);
    }
    if (names)
        closedir(names);
    kpi_sort(arena, all.items, all.count, started_before, NULL);
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || started_before(all.items[i - 1], all.items[i], NULL))
            cli_append(arena, &roster, all.items[i]);
    link_heirs(roster);
    kpi_sort(arena, roster.items, roster.count, started_before, NULL);
    return roster;
}
