#include "cli/run/queue.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/destinations.h"
#include "base/options.h"
#include "base/relay.h"
#include "cli/messages.h"
#include "system/clock.h"
#include "system/file.h"

enum { LINK_SIZE = PATH_MAX + NAME_MAX };

static bool has_field(const char *letter) {
    return kpi_has_field(kpi_text_of(kpi_option_text(KPI_OPTION_OUTPUT)), letter);
}

static void name_queue(char path[PATH_MAX], const char *folder, const char *rest) {
    int flags =
        (has_field("p") ? KPI_RELAY_HAS_PID : 0) | (has_field("n") ? KPI_RELAY_HAS_NUMBER : 0);
    snprintf(path, PATH_MAX, "%s" KPI_QUEUE_NAME "%d%s", folder, flags, rest);
}

/* It is as open as the folder around it, since the program may change to another user. */
bool cli_make_queue(const char *folder, char output[PATH_MAX]) {
    char path[PATH_MAX];
    name_queue(path, folder, "");
    name_queue(output, folder, KPI_RELAYED_FILE);
    return mkdir(path, 0700) == 0 && chmod(path, 0777) == 0;
}

static int is_link(const struct dirent *entry) {
    return *entry->d_name != '.' && strchr(entry->d_name, '.');
}

static int pid_of(const struct dirent *link) {
    return (int)strtol(strchr(link->d_name, '.') + 1, NULL, 10);
}

static bool is_latest(const struct dirent *link) {
    return strtoll(link->d_name, NULL, 10) == KPI_LATEST_TICKET;
}

static void report_link(struct cli_reports *reports, const struct dirent *link, const char *path) {
    KPI_SCRATCH(scratch);
    struct cli_entry *entry = cli_find_writer(&scratch, reports->folder, pid_of(link), path);
    /* The process's own file is at least as new, and its next checkpoint needs the link's name. */
    if (is_latest(link))
        unlink(path);
    if (entry) {
        entry->queued_file = is_latest(link) ? NULL : path;
        cli_report_so_far(reports, entry);
    }
    if (!is_latest(link))
        unlink(path);
}

static bool goes_to_a_stream(void) {
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    for (struct kpi_text item; kpi_next_item(&list, &item);) {
        struct kpi_file_name name;
        kpi_file_name_expand(&name, item, &(struct kpi_fields){0});
        int stream = kpi_stream_of(item);
        if (stream == KPI_TO_FILE ? kpi_path_is_stream(name.text) : stream != KPI_NOWHERE)
            return true;
    }
    return false;
}

/* The link after the first that has its pid, or NULL. A replaceable checkpoint is none. */
static const struct dirent *next_of_pid(struct dirent **links, int count) {
    for (int i = 1; i < count && !is_latest(links[i]); i++)
        if (pid_of(links[i]) == pid_of(links[0]))
            return links[i];
    return NULL;
}

/* A program may write faster than the command reports. With many waiting, one is passed over if its
 * process's next holds all its calls, or would replace it wherever it goes. */
static bool can_pass_over(const char *path, const char *next, int waiting) {
    enum { MANY = 32 };
    return waiting >= MANY && !has_field("n") && cli_is_same_writer(path, next) &&
           (cli_has_same_resets(path, next) || !goes_to_a_stream());
}

static bool is_interrupted(void) {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

/* Returns how many an interruption has made it skip. */
static int report_links(struct cli_reports *reports, int64_t most_ns, bool is_interruptible) {
    char queue[PATH_MAX], path[LINK_SIZE], next[LINK_SIZE];
    name_queue(queue, reports->folder, "/");
    struct dirent **links = NULL;
    int count = scandir(queue, &links, is_link, versionsort), skipped = 0;
    int64_t since_ns = kpi_monotonic_ns();
    for (int i = 0; i < count; i++) {
        const struct dirent *later = next_of_pid(links + i, count - i);
        snprintf(path, sizeof path, "%s%s", queue, links[i]->d_name);
        snprintf(next, sizeof next, "%s%s", queue, later ? later->d_name : "");
        bool is_skipped =
            later && is_interruptible && is_interrupted() && cli_is_same_writer(path, next);
        skipped += is_skipped;
        if (is_skipped || (later && can_pass_over(path, next, count - i)))
            unlink(path);
        else if (kpi_monotonic_ns() - since_ns < most_ns)
            report_link(reports, links[i], path);
        free(links[i]);
    }
    free(links);
    return skipped;
}

void cli_report_queue(struct cli_reports *reports, int64_t most_ns) {
    report_links(reports, most_ns, false);
}

void cli_finish_queue(struct cli_reports *reports) {
    int skipped = report_links(reports, INT64_MAX, true);
    if (skipped > 0)
        cli_note("interrupted: %d of the reports that the program asked for are left out", skipped);
}
