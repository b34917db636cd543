#include "cli/top/screen.h"

#include <errno.h>
#include <time.h>

#include "base/arithmetic.h"
#include "cli/views/stack_table.h"
#include "output/findings.h"
#include "output/notes.h"
#include "output/ranks.h"
#include "profile/distrust.h"

enum { SCOPES, COUNTERS, GAUGES, SLOWEST, OPEN, FINDINGS, WARNINGS, SECTIONS };
enum { SECTION_HEAD_LINES = 2 };

static void show_age(struct kpi_report *report, int64_t ms) {
    long long seconds = ms / 1000, minutes = seconds / 60, hours = minutes / 60;
    if (seconds < 120)
        kpi_printf(report, "%lld s", seconds);
    else if (minutes < 120)
        kpi_printf(report, "%lld min", minutes);
    else
        kpi_printf(report, hours < 48 ? "%lld h" : "%lld days", hours < 48 ? hours : hours / 24);
}

static void show_title(struct kpi_report *report, int64_t taken_ms, const char *program) {
    time_t taken = (time_t)(taken_ms / 1000);
    struct tm local = {0};
    localtime_r(&taken, &local);
    kpi_printf(report, "kprof: %02d:%02d:%02d, ", local.tm_hour, local.tm_min, local.tm_sec);
    kpi_show_text(report, kpi_text_of(program));
}

static void show_program(struct kpi_report *report, const struct top_follower *follower) {
    const struct kpi_run *run = &follower->latest->run;
    show_title(report, follower->taken_ms, run->program);
    if (run->rank >= 0)
        kpi_printf(report, ", rank %d", run->rank);
    kpi_show_job(report, &run->job);
    if (run->pid > 0)
        kpi_printf(report, ", pid %d", run->pid);
    if (*run->host) {
        kpi_puts(report, " on ");
        kpi_show_text(report, kpi_text_of(run->host));
    }
    if (run->occasion == KPI_AT_CHECKPOINT)
        kpi_printf(report, ", checkpoint %lld", (long long)run->number);
    kpi_end_line(report);
}

static const char *describe_state(const struct top_follower *follower) {
    const struct kpi_run *run = &follower->latest->run;
    if (kpi_crash_name(run->signal))
        return "the program has crashed";
    switch (follower->state) {
    case TOP_STOPPING:
        return "the program was told to stop";
    case TOP_UNSEEN:
        return "no such process here: it was killed, or is in a container";
    case TOP_STALE:
        return follower->presence == TOP_PRESENT ? "stale: the process is there, but is not writing"
                                                 : "stale: the file is no longer updated";
    case TOP_ABANDONED:
        return "stale: the program has probably ended";
    case TOP_GONE:
        return run->occasion == KPI_ON_TERMINATION
                   ? "the program was told to stop, and has ended"
                   : "stale: the program has ended without a last profile";
    case TOP_FINISHED:
        return run->occasion == KPI_AT_EXIT ? "the program has exited"
                                            : "a merged profile, which will not change";
    default:
        return run->occasion == KPI_AT_CHECKPOINT || follower->period_ms > 0
                   ? "running"
                   : "running, but no checkpoint seen (KPROF_CHECKPOINT)";
    }
}

static void show_state(struct kpi_report *report, const struct top_follower *follower) {
    kpi_use_ink(report, follower->state == TOP_RUNNING ? KPI_PLAIN : KPI_YELLOW);
    kpi_puts(report, describe_state(follower));
    kpi_use_ink(report, KPI_PLAIN);
    kpi_puts(report, "; data is ");
    show_age(report, follower->age_ms);
    kpi_puts(report, " old");
    kpi_end_line(report);
}

static void show_wholes(struct kpi_report *report) {
    int64_t host_ns = report->profile->root.total_ns;
    int64_t device_ns = report->profile->root.device_under_ns;
    if (report->measure.metric != KPI_METRIC(HOST))
        return;
    kpi_puts(report, host_ns > 0 || device_ns > 0 ? "; 100% is " : "");
    if (host_ns > 0) {
        kpi_show_duration(report, host_ns);
        kpi_puts(report, report->profile->weighs_threadless ? " in spans" : " in scopes");
        kpi_puts(report, device_ns > 0 ? ", " : "");
    }
    if (device_ns > 0) {
        kpi_show_duration(report, device_ns);
        kpi_printf(report, " on the %s", kpi_column_heading(report, KPI_COLUMN_DEVICE));
    }
}

static void show_span(struct kpi_report *report, const struct top_follower *follower) {
    static const char *const spans[] = {
        [TOP_SINCE_START] = "the run so far, ",
        [TOP_SINCE_RESTART] = "a new run so far, ",
        [TOP_SINCE_RESET] = "the time since a reset, ",
        [TOP_SINCE_PREVIOUS] = "the last ",
    };
    int64_t ns = follower->interval->run.wall_ns;
    bool is_whole = follower->since == TOP_SINCE_START && follower->state == TOP_FINISHED;
    if (ns > 0) {
        kpi_printf(report, "rates over %s", is_whole ? "the whole run, " : spans[follower->since]);
        kpi_show_duration(report, ns);
        show_wholes(report);
    } else {
        kpi_puts(report, "no rates: the file does not say that any time has passed");
    }
    kpi_end_line(report);
}

static void show_job(struct kpi_report *report, const struct top_watch *watch,
                     struct top_groups places) {
    const struct kpi_run *sum = &watch->interval->run;
    struct top_groups all = top_group_ranks(report->scratch, watch, TOP_ALL_TOGETHER);
    int64_t taken_ms = 0;
    for (struct top_follower *file = watch->files; file < watch->files + watch->count; file++)
        taken_ms = kpi_max(taken_ms, file->taken_ms);
    show_title(report, taken_ms, sum->program);
    if (all.count > 0)
        kpi_show_job(report, &all.each[0]->ranks);
    kpi_end_line(report);

    top_show_states(report, top_group_ranks(report->scratch, watch, TOP_BY_STATE));
    kpi_puts(report, "; data is up to ");
    show_age(report, top_greatest_age_ms(watch));
    kpi_puts(report, " old");
    kpi_end_line(report);
    if (places.count > 0) {
        top_show_places(report, places);
        kpi_end_line(report);
    }

    if (sum->wall_ns > 0) {
        kpi_puts(report, "rates over ");
        kpi_show_duration(report, sum->wall_ns);
        kpi_printf(report, ", summed over %lld rank%s", (long long)sum->merged,
                   sum->merged == 1 ? "" : "s");
        show_wholes(report);
    } else {
        kpi_puts(report, "no rates: the files do not say that any time has passed");
    }
    kpi_end_line(report);
}

static void show_problem(struct kpi_report *report, const struct top_follower *follower) {
    if (!follower)
        return;
    kpi_use_ink(report, KPI_YELLOW);
    kpi_puts(report, follower->latest ? "cannot read " : "kprof: waiting for ");
    kpi_show_text(report, kpi_text_of(follower->path));
    kpi_puts(report, ": ");
    kpi_show_text(report, kpi_text_of(follower->problem.text));
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
}

static void show_amount(struct kpi_report *report, const char *before, double amount) {
    char figure[KPI_FIGURE_SIZE];
    kpi_format_in_unit(figure, report->measure.metric->unit, amount, false);
    kpi_printf(report, "%s%s", before, *figure ? figure : "unknown");
}

/* Says what the shares are of, unless that is host time. */
static void show_metric(struct kpi_report *report) {
    const struct kpi_measure *measure = &report->measure;
    if (measure->metric == KPI_METRIC(HOST))
        return;
    double outside = kpi_amount_of(measure, &report->profile->root).self;
    kpi_puts(report, "by ");
    kpi_show_text(report, kpi_text_of(measure->metric->heading));
    show_amount(report, ": 100% is ", measure->whole);
    if (kpi_is_known(outside) && outside != 0)
        show_amount(report, "; outside any scope: ", outside);
    kpi_end_line(report);
}

static void show_missing_metric(struct kpi_report *report, const kp_profile *latest) {
    if (report->scratch->failed)
        return;
    char lack[KPI_MISSING_METRIC_SIZE];
    kpi_describe_missing_metric(lack, sizeof lack, report->style.metric,
                                kpi_list_metrics(report->scratch, latest));
    kpi_use_ink(report, KPI_YELLOW);
    kpi_puts(report, "by host time: so far the profile has ");
    kpi_show_text(report, kpi_text_of(lack));
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
}

static void show_warnings(struct kpi_report *report, void *const *rows, size_t count,
                          size_t columns) {
    (void)columns;
    kpi_use_ink(report, KPI_BOLD);
    kpi_puts(report, "warnings");
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
    for (size_t row = 0; row < count; row++) {
        const struct kpi_diagnostic *warning = rows[row];
        if (warning->count > 1)
            kpi_printf(report, "%lld times: ", (long long)warning->count);
        kpi_show_text(report, kpi_text_of(warning->message));
        kpi_end_line(report);
    }
}

static struct top_section warnings_of(struct kpi_report *report, const kp_profile *latest) {
    size_t count = 0;
    for (const struct kpi_diagnostic *each = latest->diagnostics; each; each = each->next)
        count++;
    struct top_section section = {kpi_allocate(report->scratch, count * sizeof(void *)), 0,
                                  show_warnings};
    for (struct kpi_diagnostic *each = latest->diagnostics; each && section.rows; each = each->next)
        section.rows[section.count++] = each;
    return section;
}

static void show_findings(struct kpi_report *report, void *const *rows, size_t count,
                          size_t columns) {
    (void)columns;
    kpi_use_ink(report, KPI_BOLD);
    kpi_puts(report, "over the run so far");
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
    for (size_t row = 0; row < count; row++) {
        kpi_show_text(report, kpi_text_of(rows[row]));
        kpi_end_line(report);
    }
}

/* An interval has no history and few slow calls, so these are of the whole run. */
static struct top_section findings_of(struct kpi_report *report, const kp_profile *run) {
    struct kpi_report of_run = {.profile = run, .scratch = report->scratch};
    struct kpi_findings found =
        run ? kpi_findings_of(report->scratch, run) : (struct kpi_findings){0};
    struct top_section section = {kpi_allocate(report->scratch, KPI_MOST_FINDINGS * sizeof(void *)),
                                  0, show_findings};
    for (char *sentence; section.rows && section.count < found.count &&
                         (sentence = kpi_allocate(report->scratch, KPI_SENTENCE_SIZE));) {
        kpi_describe_finding(&of_run, &found.each[section.count], sentence);
        section.rows[section.count++] = sentence;
    }
    return section;
}

/* The most lines of footnotes that the rows which fit in a window can call for. */
static size_t footnote_lines(const struct kpi_report *report, const struct top_section *scopes,
                             size_t lines) {
    unsigned notes = 0;
    for (size_t row = 0; row < scopes->count && row < lines; row++) {
        const kp_node *node = scopes->rows[row];
        notes |= kpi_distrust_of(node, report->profile->run.scope_ns);
        if (node->device && (node->device->pending > 0 || node->device->dropped > 0))
            notes |= KPI_NOTE_UNTIMED;
    }
    return notes ? 1 + (size_t)__builtin_popcount(notes) : 0;
}

static size_t lines_for(const struct top_section *section, size_t rows) {
    return rows == 0 ? 0 : SECTION_HEAD_LINES + rows + (rows < section->count);
}

/* Deals out rows in turn, so that no long table pushes another off the screen. */
static void share_lines(const struct top_section sections[SECTIONS], size_t used, size_t lines,
                        size_t rows[SECTIONS]) {
    static const int turns[] = {SCOPES,   OPEN,   SCOPES,  OPEN,     SCOPES,
                                COUNTERS, GAUGES, SLOWEST, FINDINGS, WARNINGS};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t turn = 0; turn < KPI_LENGTH(turns); turn++) {
            const struct top_section *section = &sections[turns[turn]];
            size_t *given = &rows[turns[turn]];
            size_t after = used - lines_for(section, *given) + lines_for(section, *given + 1);
            if (*given < section->count && after <= lines) {
                used = after;
                ++*given;
                has_grown = true;
            }
        }
    }
}

/* A program without scopes has only its functions to list. They get up to half the window. */
static void show_functions(struct kpi_report *report, struct top_size size) {
    enum { MOST_ROWS = 20 };
    struct cli_stack_table table = cli_stack_table_of(
        report->profile, report->measure.metric->sample_count ? CLI_CPU_COLUMNS : CLI_HEAP_COLUMNS);
    if (table.groups)
        cli_show_functions(report, &table, size.lines / 2 < MOST_ROWS ? size.lines / 2 : MOST_ROWS);
    cli_show_stack_footnote(report, &table);
}

static void show_sections(struct kpi_report *report, struct top_section open,
                          struct top_section warnings, const kp_profile *run,
                          struct top_size size) {
    /* The ranks of a job each have their own interval. */
    int64_t since_ns =
        run && !run->run.merged ? run->run.wall_ns - report->profile->run.wall_ns : -1;
    const struct top_section sections[SECTIONS] = {[SLOWEST] =
                                                       top_slowest_calls(report, run, since_ns),
                                                   [SCOPES] = top_scopes(report),
                                                   [COUNTERS] = top_counters(report),
                                                   [GAUGES] = top_gauges(report),
                                                   [OPEN] = open,
                                                   [FINDINGS] = findings_of(report, run),
                                                   [WARNINGS] = warnings};
    if (kpi_has_only_stacks(report->profile)) {
        show_functions(report, size);
    } else if (sections[SCOPES].count == 0) {
        kpi_end_line(report);
        kpi_puts(report, "no scope ran in this time");
        kpi_end_line(report);
    }
    size_t rows[SECTIONS] = {0};
    size_t used = report->lines + footnote_lines(report, &sections[SCOPES], size.lines);
    share_lines(sections, used, size.lines, rows);
    for (int each = 0; each < SECTIONS; each++) {
        if (rows[each] == 0)
            continue;
        kpi_end_line(report);
        sections[each].show(report, sections[each].rows, rows[each], size.columns);
        if (rows[each] < sections[each].count) {
            kpi_use_ink(report, KPI_FAINT);
            kpi_printf(report, "and %zu more", sections[each].count - rows[each]);
            kpi_use_ink(report, KPI_PLAIN);
            kpi_end_line(report);
        }
    }
    kpi_show_footnotes(report);
}

static void draw(struct kpi_report *report, const struct top_watch *watch, struct top_size size) {
    const struct kpi_metric *metric = top_find_metric(report->scratch, watch, report->style.metric);
    report->measure =
        kpi_measure(report->scratch, metric ? metric : KPI_METRIC(HOST), report->profile);
    struct top_section open, warnings;
    if (watch->count > 1) {
        struct top_groups places = top_group_ranks(report->scratch, watch, TOP_BY_PLACE);
        show_job(report, watch, places);
        open = top_open_scopes_of_ranks(report, places);
        warnings = warnings_of(report, watch->interval);
    } else {
        show_program(report, watch->files);
        show_state(report, watch->files);
        show_span(report, watch->files);
        open = top_open_scopes(report, watch->files->latest);
        warnings = warnings_of(report, watch->files->latest);
    }
    if (metric)
        show_metric(report);
    else
        show_missing_metric(report, watch->files->latest);
    show_problem(report, top_unreadable(watch));
    show_sections(report, open, warnings, watch->count > 1 ? watch->run : watch->files->latest,
                  size);
}

int top_draw(const struct top_watch *watch, struct kpi_style style, struct top_size size,
             kp_sink_fn sink, void *context) {
    KPI_SCRATCH(scratch);
    bool is_job = watch->count > 1;
    struct kpi_report report = {.profile = is_job ? watch->interval : watch->files->interval,
                                .style = style,
                                .scratch = &scratch,
                                .sink = sink,
                                .sink_context = context};
    if (report.profile)
        draw(&report, watch, size);
    else if (is_job)
        return -ENOMEM;
    else
        show_problem(&report, top_unreadable(watch));
    kpi_flush_report(&report);
    return report.error < 0 ? report.error : scratch.failed ? -ENOMEM : 0;
}
