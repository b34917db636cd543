#include "cli/run/reports.h"

#include <limits.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/destinations.h"
#include "base/options.h"
#include "cli/arrange.h"
#include "cli/messages.h"
#include "cli/run/job.h"
#include "system/file.h"
#include "system/streams.h"

static int write_to_fd(void *fd, const char *bytes, size_t length) {
    return kpi_write_all(*(const int *)fd, bytes, length);
}

static void print(const struct cli_output *text, int fd) {
    struct kpi_style style = text->style;
    style.colour = kpi_wants_colour(fd);
    kpi_render(text->profile, text->view, style, write_to_fd, &fd);
}

/* A real program has thousands of paths, which would scroll the few that matter off the screen. */
static bool shorten(const struct cli_modes *modes, kp_profile *profile, struct cli_output *output) {
    enum { MOST_ROWS = 200 };
    static const struct cli_arrangement largest = {
        .sort = CLI_BY_TOTAL, .depth = INT_MAX, .least_share = 0.01};
    return modes->is_on[CLI_FUNCTIONS] && !modes->is_view_chosen &&
           profile->node_count > MOST_ROWS &&
           cli_arrange(profile, output->view, &largest, &output->style);
}

static void print_all(const struct cli_modes *modes, kp_profile *profile,
                      struct cli_output output) {
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    bool is_short = shorten(modes, profile, &output), is_shown = false;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (kpi_list_has(list, fd)) {
            print(&output, fd);
            is_shown = true;
        }
    }
    if (is_short && is_shown)
        cli_note("scopes under 1%% are hidden; `--view tree` shows all, and `-o p.json` saves all");
}

static void show_warnings(const kp_profile *profile) {
    for (const struct kpi_diagnostic *each = profile->diagnostics; each; each = each->next)
        cli_note("warning: %s", each->message);
}

/* After the command has returned, what it has not shown yet goes to a file. */
static bool may_print(struct cli_reports *reports, const struct cli_process *process,
                      bool is_last) {
    struct kpi_arena *arena = &reports->names.arena;
    const char *stem = process->entry->stem;
    if (is_last && reports->has_stragglers && process->has_exited)
        cli_append(arena, &reports->printed, kpi_copy_text(arena, stem, strlen(stem)));
    if (!reports->has_lost_streams)
        return true;
    for (size_t i = 0; i < reports->printed.count; i++)
        if (!strcmp(reports->printed.items[i], stem))
            return false;
    int fd = kpi_open_stand_in(reports->pid);
    if (fd >= 0) {
        dup2(fd, STDOUT_FILENO);
        dup2(fd, STDERR_FILENO);
        close(fd);
    }
    return fd >= 0;
}

static bool is_the_program(const struct cli_reports *reports, const struct cli_entry *entry) {
    return entry->pid == reports->pid && entry->is_last_with_pid;
}

/* A checkpoint is not printed. A requested report has been, and is printed again only for the
 * figures that the modes have of a program's time until it was killed. */
static bool is_news(const struct cli_reports *reports, const struct cli_process *process,
                    bool is_last) {
    if (!is_last)
        return process->was_asked_for;
    return !process->was_asked_for ||
           (cli_has_mode(reports->modes) && WIFSIGNALED(reports->status) &&
            is_the_program(reports, process->entry));
}

bool cli_deliver(struct cli_reports *reports, const struct cli_process *process, bool is_last) {
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    kp_profile *profile = process->profile;
    struct cli_output output = {
        .profile = profile, .view = reports->modes->view, .style = kpi_usual_style()};
    reports->has_own_program |= !process->is_system;
    /* A wrapper script's helpers would bury the report, or fill a folder with files. */
    bool is_bystander = process->is_system && reports->has_own_program;
    bool has_files = kpi_list_has(list, KPI_TO_FILE), has_pid = strstr(list, "%p");
    if (is_bystander && !(has_files && (has_pid || profile->run.pid == reports->pid))) {
        reports->left_out += is_last && kpi_has_destination(list);
        return true;
    }
    int copy = cli_choose_copy(&reports->names, process);
    bool is_saved = cli_save_files(&reports->names, output, process, copy);
    reports->tagged +=
        is_last && copy > 0 && has_files && !has_pid && process->items != CLI_RANKS_FILES;
    if (process->items == CLI_ALL_FILES || process->items == CLI_RANKS_FILES)
        return is_saved;
    bool is_to_streams = kpi_list_has(list, STDERR_FILENO) || kpi_list_has(list, STDOUT_FILENO);
    bool needs_stream =
        (is_to_streams && is_news(reports, process, is_last)) || (is_last && !is_saved);
    if (is_bystander || (needs_stream && !may_print(reports, process, is_last)))
        return is_saved;
    bool needs_stderr = is_last && !kpi_list_has(list, STDERR_FILENO);
    if (needs_stderr && is_saved)
        show_warnings(profile);
    else if (needs_stderr)
        print(&output, STDERR_FILENO);
    if (needs_stream)
        print_all(reports->modes, profile, output);
    return is_saved;
}

static void note_findings(struct cli_reports *reports, const struct cli_process *process) {
    bool has_joined = process->has_tally || process->has_scopes;
    for (int mode = 0; mode < CLI_MODES; mode++)
        reports->has_found[mode] |= process->has_found[mode];
    reports->has_joined |= has_joined;
    reports->has_own_process |= has_joined && !process->is_system;
    if (is_the_program(reports, process->entry)) {
        reports->has_tally = process->has_tally;
        reports->is_bare_python = process->is_bare_python;
        reports->has_exited = process->has_exited;
        reports->has_lost_calls = process->has_lost_calls;
    }
}

/* A shell or a forked child on its way to exec is no program of its own. And one that has vanished
 * may have left its figures to a daemon that is still running. */
static bool is_passed_over(const struct cli_reports *reports, const struct cli_process *process) {
    if (process->has_scopes)
        return false;
    if (!process->entry->is_last_with_pid)
        return process->is_system || process->is_forked;
    return reports->has_stragglers && !process->has_exited &&
           !(is_the_program(reports, process->entry) && WIFSIGNALED(reports->status));
}

void cli_offer_name_to_earlier(struct cli_reports *reports, const struct cli_entry *later,
                               bool is_job) {
    if (cli_is_name_taken(&reports->names))
        return;
    KPI_SCRATCH(scratch);
    struct cli_list roster = cli_read_roster(&scratch, reports->folder);
    for (size_t i = 0; i < roster.count && !cli_is_name_taken(&reports->names); i++) {
        const struct cli_entry *entry = roster.items[i];
        if (!strcmp(entry->stem, later->stem))
            return;
        struct cli_process process = cli_gather(reports->folder, entry);
        bool may_record = process.has_tally && !process.has_exited;
        bool may_be_launcher = is_job && may_record && !process.has_scopes;
        if (process.profile && !entry->has_heir && !process.yields && !may_be_launcher &&
            (may_record || !kpi_profile_is_empty(process.profile)))
            cli_choose_copy(&reports->names, &process);
        kp_profile_free(process.profile);
    }
}

/* A program's requested report stays as it is if no scope has followed the reset after it. What the
 * modes have seen since then is a profile of its own. */
static void report_remainder(struct cli_reports *reports, const struct cli_process *earlier) {
    struct cli_entry entry = *earlier->entry;
    entry.is_remainder = true;
    entry.is_last_with_pid = false;
    struct cli_process process = cli_gather(reports->folder, &entry);
    note_findings(reports, &process);
    if (process.profile && !kpi_profile_is_empty(process.profile) &&
        !cli_is_negligible_remainder(reports, &process)) {
        process.profile->run.number = earlier->profile->run.number + 1;
        cli_deliver(reports, &process, true);
    }
    kp_profile_free(process.profile);
}

static void deliver_so_far(struct cli_reports *reports, const struct cli_process *process) {
    if (process->entry->queued_file || process->profile->run.occasion == KPI_AT_CHECKPOINT)
        cli_deliver(reports, process, false);
}

static void deliver_last(struct cli_reports *reports, const struct cli_process *process) {
    /* A killed process has the modes' figures since its last report, so it gets another. */
    bool was_killed = process->has_tally && !process->has_exited;
    bool is_written = cli_is_in_requested_merge(reports, process)
                          ? process->has_later_figures || !was_killed
                          : process->has_later_figures && process->was_asked_for;
    if (!is_written && !cli_deliver_beside_job(reports, process))
        cli_deliver(reports, process, true);
    if (is_written && process->has_later_figures &&
        (process->has_exited || !reports->has_stragglers))
        report_remainder(reports, process);
}

enum round { SO_FAR, LAST_OF_OWN, LAST_OF_ANY };

/* False for a process that is left to the next round. */
static bool report(struct cli_reports *reports, const struct cli_entry *entry, enum round round) {
    struct cli_process process = cli_gather(reports->folder, entry);
    kp_profile *profile = process.profile;
    /* A child may have no tally to tell by, but a fork counts as a reset. */
    process.is_forked |= profile && !process.has_tally && profile->run.forebear_count == 0 &&
                         profile->run.epoch > 1 && entry->pid != reports->pid;
    if (profile && !process.has_scopes && is_the_program(reports, entry) && round != SO_FAR &&
        WIFSIGNALED(reports->status))
        profile->run.signal = WTERMSIG(reports->status);
    bool is_passed = is_passed_over(reports, &process);
    bool is_due = profile && !is_passed && (round != LAST_OF_OWN || !process.yields);
    if (!is_passed)
        note_findings(reports, &process);
    bool is_empty = !profile || kpi_profile_is_empty(profile);
    bool has_later_round = round == SO_FAR || reports->has_stragglers;
    if (is_due && !is_empty && has_later_round && !process.is_forked && !process.yields)
        cli_offer_name_to_earlier(reports, entry, false);
    if (is_due && !is_empty)
        (round == SO_FAR ? deliver_so_far : deliver_last)(reports, &process);
    else if (is_due && round != SO_FAR)
        show_warnings(profile);
    if (round != SO_FAR && (is_empty || is_passed) &&
        (process.has_exited || !reports->has_stragglers))
        cli_give_up_name(&reports->names, entry);
    bool is_done = is_due || is_passed || !profile;
    kp_profile_free(profile);
    return is_done;
}

void cli_report_so_far(struct cli_reports *reports, const struct cli_entry *entry) {
    report(reports, entry, SO_FAR);
}

void cli_report_all(struct cli_reports *reports) {
    KPI_SCRATCH(scratch);
    struct cli_list roster = cli_read_roster(&scratch, reports->folder);
    for (enum round round = LAST_OF_OWN; round <= LAST_OF_ANY; round++) {
        for (size_t i = 0; i < roster.count; i++) {
            const struct cli_entry *entry = roster.items[i];
            if (entry && entry->has_heir && is_the_program(reports, entry))
                reports->has_tally = true;
            if (entry && (entry->has_heir || report(reports, entry, round)))
                roster.items[i] = NULL;
        }
    }
}
