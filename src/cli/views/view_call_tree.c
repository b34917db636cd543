/* Trees of call stacks: the `top-down` and `bottom-up` views, and the default report's outline. */
#include <math.h>
#include <string.h>

#include "cli/arrange.h"
#include "cli/views/stack_table.h"
#include "cli/views/views.h"
#include "reader/read.h"

enum {
    FIGURE_WIDTH = 10,
    SHARE_WIDTH = 8,
    MOST_INDENTS = 11,
    MOST_OUTLINE_ROWS = 20,
    /* An outline shows this much of a long run of calls that does not fork. */
    FIRST_OF_RUN = 1,
    LAST_OF_RUN = 4,
};

static const double usual_least_share = 0.005;

struct drawing {
    struct kpi_report *report;
    const struct kpi_metric *metric;
    struct cli_rivals *rivals;
    enum cli_tree_shape shape;
    double whole, least;
    int depth;
    size_t rows;
    bool is_counting, has_few_samples;
};

/* A level of indentation. A function's only callee stands below it, and adds none. */
struct indent {
    const struct indent *outer;
    bool is_last;
};

static const struct cli_branch *if_shown(const struct drawing *drawing,
                                         const struct cli_branch *branch) {
    return branch && branch->total >= drawing->least && branch->depth <= drawing->depth ? branch
                                                                                        : NULL;
}

static const struct cli_branch *only_child(const struct drawing *drawing,
                                           const struct cli_branch *branch) {
    const struct cli_branch *child = if_shown(drawing, branch->first_child);
    return child && !if_shown(drawing, child->next_sibling) ? child : NULL;
}

static void show_indents(struct kpi_report *report, const struct indent *indent, bool forks,
                         int room) {
    if (!indent || room == 0)
        return;
    show_indents(report, indent->outer, false, room - 1);
    if (forks)
        kpi_show_symbol(report, indent->is_last ? "└─ " : "├─ ", indent->is_last ? "`- " : "|- ");
    else
        kpi_show_symbol(report, indent->is_last ? "   " : "│  ", indent->is_last ? "   " : "|  ");
}

static void show_amount(const struct drawing *drawing, double amount) {
    char text[KPI_FIGURE_SIZE] = "";
    if (amount > 0)
        cli_format_stack_amount(text, drawing->metric, amount);
    kpi_printf(drawing->report, " %*s", FIGURE_WIDTH - 1, text);
}

/* A NULL branch leaves the columns blank. */
static void show_figures(struct drawing *drawing, const struct cli_branch *branch) {
    struct kpi_report *report = drawing->report;
    bool has_few_samples = branch && cli_are_few_samples(branch->samples);
    drawing->has_few_samples |= has_few_samples;
    if (branch) {
        show_amount(drawing, branch->total);
        kpi_printf(report, "%*.1f%%%s", SHARE_WIDTH - 1, 100 * branch->total / drawing->whole,
                   has_few_samples ? " ?" : "");
    }
    kpi_pad_to(report, FIGURE_WIDTH + SHARE_WIDTH + 2);
    if (drawing->shape != CLI_BOTTOM_UP)
        show_amount(drawing, branch ? branch->self : 0);
    kpi_puts(report, "  ");
}

static void show_function(const struct drawing *drawing, const struct kpi_frame *frame) {
    enum { WIDEST_FILE = 24 };
    struct kpi_report *report = drawing->report;
    char place[WIDEST_FILE + KPI_FIGURE_SIZE] = "";
    const char *file = *frame->file && frame->line ? frame->file
                       : *frame->function          ? frame->object
                                                   : "";
    struct kpi_text name = kpi_truncate(kpi_text_of(basename(file)), WIDEST_FILE);
    if (*file)
        kpi_format(place, sizeof place, "  %.*s%s%.0d%s", (int)name.length, name.bytes,
                   frame->line ? ":" : "", frame->line,
                   frame->kind == KPI_FRAME_INLINED ? ", inlined" : "");
    size_t room = CLI_REPORT_WIDTH - report->column, wanted = strlen(frame->name);
    if (strlen(place) + (wanted < room / 2 ? wanted : room / 2) > room)
        *place = '\0';
    cli_show_shortened(report, drawing->rivals, frame->name, room - strlen(place));
    kpi_use_ink(report, KPI_FAINT);
    kpi_show_text(report, kpi_text_of(place));
    kpi_use_ink(report, KPI_PLAIN);
}

/* Shows a branch or, if that is NULL, how many are left out. */
static void show_row(struct drawing *drawing, const struct cli_branch *branch, int left_out,
                     const struct indent *indent, bool forks) {
    struct kpi_report *report = drawing->report;
    drawing->rows++;
    if (drawing->is_counting)
        return;
    show_figures(drawing, branch);
    show_indents(report, indent, forks, MOST_INDENTS);
    if (!branch) {
        kpi_printf(report, "(%d more calls)", left_out);
    } else if (branch->scope) {
        kpi_puts(report, "[");
        cli_show_shortened(report, drawing->rivals, branch->name,
                           CLI_REPORT_WIDTH - report->column - 1);
        kpi_puts(report, "]");
    } else {
        show_function(drawing, branch->frame);
    }
    kpi_end_line(report);
}

static void show_children(struct drawing *drawing, const struct cli_branch *parent,
                          const struct indent *outer);

/* Shows a branch, the run of only children below it, and what that forks into. */
static void show_run(struct drawing *drawing, const struct cli_branch *branch,
                     const struct indent *indent) {
    int length = 1, left_out = 0;
    const struct cli_branch *last = branch;
    for (; only_child(drawing, last); length++)
        last = last->first_child;
    for (int i = 0; i < length; i++, branch = branch->first_child) {
        if (drawing->shape == CLI_OUTLINE && length > FIRST_OF_RUN + LAST_OF_RUN + 1 &&
            i >= FIRST_OF_RUN && i < length - LAST_OF_RUN && !branch->scope &&
            branch->self < drawing->least) {
            left_out++;
            continue;
        }
        if (left_out > 0)
            show_row(drawing, left_out == 1 ? branch->parent : NULL, left_out, indent, false);
        left_out = 0;
        show_row(drawing, branch, 0, indent, i == 0);
    }
    show_children(drawing, last, indent);
}

static void show_children(struct drawing *drawing, const struct cli_branch *parent,
                          const struct indent *outer) {
    for (const struct cli_branch *child = if_shown(drawing, parent->first_child), *next; child;
         child = next) {
        next = if_shown(drawing, child->next_sibling);
        struct indent indent = {outer, !next};
        show_run(drawing, child, parent->parent || !only_child(drawing, parent) ? &indent : NULL);
    }
}

/* Raises the threshold until the outline is short. */
static void shorten(struct drawing *drawing, const struct cli_branch *root) {
    drawing->is_counting = true;
    for (;; drawing->least *= 1.25) {
        drawing->rows = 0;
        show_children(drawing, root, NULL);
        if (drawing->rows <= MOST_OUTLINE_ROWS || !(drawing->least < drawing->whole / 4))
            break;
    }
    drawing->is_counting = false;
}

static void show_headings(const struct drawing *drawing) {
    struct kpi_report *report = drawing->report;
    bool is_from_top = drawing->shape != CLI_BOTTOM_UP;
    kpi_end_line(report);
    kpi_use_ink(report, KPI_BOLD);
    kpi_printf(report, "%*s%*s  ", FIGURE_WIDTH, is_from_top ? "total" : "self", SHARE_WIDTH, "%");
    if (is_from_top)
        kpi_printf(report, "%*s", FIGURE_WIDTH, "self");
    kpi_printf(report, "  %s, from the %s", drawing->metric->heading,
               is_from_top ? "top" : "bottom");
    kpi_use_ink(report, KPI_PLAIN);
    kpi_end_line(report);
}

static void show_notes(const struct drawing *drawing, bool hides_any) {
    struct kpi_report *report = drawing->report;
    double cut = cli_amount_on_cut_stacks(report->profile, drawing->metric);
    if (hides_any) {
        kpi_printf(report, "  those under %.2g%% are hidden; %s",
                   100 * drawing->least / drawing->whole,
                   drawing->shape == CLI_OUTLINE ? "`--view top-down` and `bottom-up` have more"
                                                 : "`kprof report --threshold 0` shows all");
        kpi_end_line(report);
    }
    if (cut > 0) {
        kpi_printf(
            report,
            "  %.1f%% is under (unknown callers): those stacks are too deep, or could not be "
            "unwound",
            100 * cut / drawing->whole);
        kpi_end_line(report);
    }
}

static bool hides_any(const struct drawing *drawing, const struct cli_branch *branch) {
    while (branch && !branch->has_more_children && branch->total >= drawing->least)
        branch = cli_next_branch(branch);
    return branch != NULL;
}

bool cli_show_call_tree(struct kpi_report *report, const struct kpi_metric *metric,
                        enum cli_tree_shape shape) {
    KPI_SCRATCH(scratch);
    const struct cli_arrangement *wish = cli_arrangement_of(report);
    struct drawing drawing = {
        .report = report,
        .metric = metric,
        .rivals = cli_rivals_in(&scratch, report->profile),
        .shape = shape,
        .whole = cli_whole_amount(report->profile, metric),
        .depth = wish->depth > 0 && wish->depth < KPI_FILE_MOST_DEPTH ? wish->depth : INT32_MAX};
    bool is_usual = !wish->has_threshold || shape == CLI_OUTLINE;
    drawing.least = fmax(drawing.whole * fmax(wish->least_share, is_usual * usual_least_share),
                         metric->unit == KPI_IN_NS ? (double)wish->least_ns : 0);
    const struct cli_branch *root =
        cli_grow_call_tree(&scratch, report->profile, metric, shape, drawing.least);
    report->scratch->failed |= !root;
    if (!root || root->total == 0)
        return false;
    if (shape == CLI_OUTLINE)
        shorten(&drawing, root);
    show_headings(&drawing);
    show_children(&drawing, root, NULL);
    show_notes(&drawing, hides_any(&drawing, root));
    return drawing.has_few_samples;
}

static void view(struct kpi_report *report, enum cli_tree_shape shape) {
    struct cli_stack_table notes = {0};
    struct kpi_metric_list metrics = cli_stack_metrics_to_show(report);
    for (size_t i = 0; i < metrics.count; i++)
        notes.has_uncertain_rows |= cli_show_call_tree(report, metrics.each[i], shape);
    if (metrics.count == 0)
        kpi_puts(report,
                 "\nno call stacks: `kprof run --lines`, `--waits` and `--heap` take them\n");
    cli_show_stack_footnote(report, &notes);
}

void cli_view_top_down(struct kpi_report *report) {
    view(report, CLI_TOP_DOWN);
}

void cli_view_bottom_up(struct kpi_report *report) {
    view(report, CLI_BOTTOM_UP);
}
