#include "cli/run/queue.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/destinations.h"
#include "base/options.h"
#include "base/relay.h"

static void name_queue(char path[PATH_MAX], const char *folder, const char *rest) {
    struct kpi_text list = kpi_text_of(kpi_option_text(KPI_OPTION_OUTPUT));
    int flags = (kpi_has_field(list, "p") ? KPI_RELAY_HAS_PID : 0) |
                (kpi_has_field(list, "n") ? KPI_RELAY_HAS_NUMBER : 0);
    snprintf(path, PATH_MAX, "%s" KPI_QUEUE_NAME "%d%s", folder, flags, rest);
}

/* It is as open as the folder around it, since the program may change to another user. */
bool cli_make_queue(const char *folder, char output[PATH_MAX]) {
    char path[PATH_MAX];
    name_queue(path, folder, "");
    name_queue(output, folder, KPI_RELAYED_FILE);
    return mkdir(path, 0700) == 0 && chmod(path, 0777) == 0;
}

static void report_link(struct cli_reports *reports, const char *queue, const char *name) {
    KPI_SCRATCH(scratch);
    char *after_ticket, path[PATH_MAX + NAME_MAX];
    bool is_latest = strtoll(name, &after_ticket, 10) == KPI_LATEST_TICKET;
    if (after_ticket == name || *after_ticket != '.')
        return;
    snprintf(path, sizeof path, "%s%s", queue, name);
    struct cli_entry *entry =
        cli_find_writer(&scratch, reports->folder, (int)strtol(after_ticket + 1, NULL, 10), path);
    /* The process's own file is at least as new, and its next checkpoint needs the link's name. */
    if (is_latest)
        unlink(path);
    if (entry) {
        entry->queued_file = is_latest ? NULL : path;
        cli_report_so_far(reports, entry);
    }
    if (!is_latest)
        unlink(path);
}

void cli_report_queue(struct cli_reports *reports) {
    char queue[PATH_MAX];
    name_queue(queue, reports->folder, "/");
    struct dirent **links = NULL;
    int count = scandir(queue, &links, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        report_link(reports, queue, links[i]->d_name);
        free(links[i]);
    }
    free(links);
}
