/* A comparison as text. */
#include "cli/diff/result.h"

static void show_side(struct kpi_report *report, const char *first_file, size_t runs) {
    kpi_show_text(report, kpi_text_of(first_file));
    if (runs > 1)
        kpi_printf(report, " and %zu more", runs - 1);
}

void diff_show_relation(struct kpi_report *report, const struct diff_result *result) {
    if (result->relation == CLI_IN_ORDER) {
        kpi_puts(report, "Both are of one process, so the new side is the interval of ");
        kpi_show_duration(report, result->window_ns);
        kpi_puts(report, " between them, and the old the ");
        kpi_show_duration(report, result->old_wall_ns);
        kpi_puts(report, " before.");
        kpi_end_line(report);
    } else if (result->relation == CLI_ACROSS_RESET) {
        kpi_puts(report,
                 "Both are of one process, with a reset between them, so each is taken whole.");
        kpi_end_line(report);
    }
}

void diff_show_sides(struct kpi_report *report, const struct diff_result *result) {
    const struct diff_comparison *comparison = &result->comparison;
    kpi_puts(report, "from ");
    show_side(report, result->files[0], comparison->old.runs);
    kpi_puts(report, " to ");
    show_side(report, result->files[comparison->old.runs], comparison->new.runs);
    if (!diff_is_of_wall_time(comparison)) {
        kpi_puts(report, ", by ");
        kpi_show_text(report, kpi_text_of(comparison->metric->heading));
    }
    kpi_end_line(report);
}

void diff_write_text(struct kpi_report *report) {
    const struct diff_result *result = report->style.arrangement;
    const struct diff_comparison *comparison = &result->comparison;
    kpi_puts(report, "kprof: ");
    diff_show_sides(report, result);
    diff_show_relation(report, result);
    kpi_end_line(report);
    diff_show_rows(report, comparison, result->shows_all);
    if (diff_is_of_wall_time(comparison))
        diff_show_findings(report, &result->findings);
    kpi_end_line(report);
    diff_show_cautions(report, comparison);
    diff_show_outcome(report, comparison);
}
