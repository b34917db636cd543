/* All that `kprof diff` has to say, as text or as a page. */
#ifndef CLI_DIFF_RESULT_H
#define CLI_DIFF_RESULT_H

#include "cli/diff/comparison.h"
#include "cli/diff/findings.h"
#include "cli/window.h"

struct diff_result {
    struct diff_comparison comparison;
    struct diff_findings findings;
    char *const *files; /* the old side's, then the new side's */
    bool shows_all;
    /* These are set if there are just two files. */
    enum cli_relation relation;
    int64_t old_wall_ns, window_ns;
};

/* These two are views whose style has a judged result as its `arrangement`. The page needs the
 * comparison's boxes. */
void diff_write_text(struct kpi_report *report);
void diff_write_page(struct kpi_report *report);

/* The parts of the text that the page has too. Each writes whole lines, or nothing. */
void diff_show_sides(struct kpi_report *report, const struct diff_result *result);
void diff_show_relation(struct kpi_report *report, const struct diff_result *result);

#endif
