/* A comparison of two sets of runs by one metric. Runs are added one by one, then judged, then
 * shown. A distribution is compared by the times of its calls, and any other metric by its amount
 * in a run. docs/reference/command.md gives the rules. */
#ifndef CLI_DIFF_COMPARISON_H
#define CLI_DIFF_COMPARISON_H

#include "cli/diff/noise.h"
#include "output/grid.h"

/* Bits of `marks`, above those of enum kpi_distrust. */
enum {
    DIFF_UNTIMED = 1U << 14,  /* The device missed some calls. */
    DIFF_ESTIMATE = 1U << 15, /* Much of the amount is a guess. */
};

/* Among the paths of a comparison, this kind of node is a function of its parent's call stacks. */
#define DIFF_FUNCTION_NODE KPI_NODE_COUNTER

/* A row's figures on one side. The plain numbers are sums over the runs until the row is judged,
 * and means after that. A merged profile counts as one run, the average of its parts. */
struct diff_figures {
    double total, self, calls;
    struct diff_series mean; /* of a call's time, or of a run's amount */
    unsigned marks;
    bool is_present, is_open;

    /* For times only. */
    double detached_ns;
    double outside_ns; /* its part of the whole program that is in no parent's time */
    double blur_ns;    /* what the timer may add to a call */
    struct diff_series typical, count;

    /* For amounts only. */
    double estimated, samples;
    double unknown_runs; /* those that had the scope, but could not measure it */
};

enum diff_change { DIFF_LESS = -1, DIFF_SAME, DIFF_MORE };
enum diff_doubt { DIFF_NO_DOUBT, DIFF_FEW_CALLS, DIFF_NOISY, DIFF_OPEN, DIFF_DOUBTS };

/* What a scope's children show of its total time. */
struct diff_evidence {
    struct diff_noise noise;
    double work_ns; /* the growth from more calls and new scopes, which no drift explains */
    double new_ns;  /* the part of that in new children */
};

/* A scope, a function under a scope, what is outside any scope, or the whole program. */
struct diff_row {
    const kp_node *node;
    struct diff_figures old, new;

    struct diff_evidence inside;
    int stack_depth;         /* of a function: how many frames its shortest stack has */
    double elsewhere_ns;     /* the growth of its children on other threads */
    struct diff_ratio ratio; /* of `mean`; `value` is 0 if unknown, and so is `high` */
    enum diff_change change, calls;
    enum diff_doubt doubt;
    bool matters;       /* It is large enough to fail the comparison. */
    bool is_over_limit; /* This holds whether it matters or not. */
    bool is_offset;     /* It would be over the limit, but for a fall elsewhere in its scope. */
};

struct diff_comparison {
    const struct kpi_metric *metric; /* borrowed; only its properties and heading are used */
    bool is_gate;                    /* The user gave the limit. */
    double limit;                    /* 0.1 for 10% */

    struct diff_side {
        size_t runs;
        double wall_ns; /* summed and then averaged as a row's figures are; NaN if unknown */
        bool has_merged;
        double most_cut; /* the largest share of a run that is on stacks without outer frames */
    } old, new;
    bool is_partial;           /* A run was cut short, so its number of calls means nothing. */
    kp_profile *paths;         /* those of all the runs; never finished */
    struct cli_rivals *rivals; /* their names */
    kp_node *outside;          /* the path for amounts outside any scope; NULL for times */
    struct diff_row *rows;     /* by the index of their node; the first is the whole program */
    size_t count, capacity;

    struct diff_boxes *boxes; /* borrowed; NULL unless a flame graph is wanted */

    size_t regressions;
};

/* Adds a profile to one side, and keeps no pointer into it. `metric` is the profile's own row for
 * the comparison's metric, or NULL for a counter that the run never added to. Returns NULL, or a
 * constant text that says why the profile cannot be compared. */
const char *diff_add_run(struct diff_comparison *comparison, const kp_profile *profile,
                         const struct kpi_metric *metric, bool is_new);

/* Decides what has changed and counts the regressions. Call it once, when each side has a run. */
void diff_judge(struct diff_comparison *comparison);

/* Returns whether a judged comparison rules out any rise past the limit. */
bool diff_is_all_clear(const struct diff_comparison *comparison);

/* Frees what the comparison owns, but not the struct itself. */
void diff_free(struct diff_comparison *comparison);

/* Writes the table of a judged comparison: its most important rows, or else `all` of them. */
void diff_show_rows(struct kpi_report *report, const struct diff_comparison *comparison, bool all);

/* Gives all the rows of that table in `rows`, which has room for `count`, and returns their number.
 * The whole program is one, unless it would repeat the times of the only top-level scope. */
size_t diff_list_rows(const struct diff_comparison *comparison, void **rows);

/* For sorting rows: those that changed come first, and then the larger effect. */
bool diff_is_more_telling(const void *a, const void *b, const void *comparison);

enum diff_column {
    DIFF_SELF,
    DIFF_OLD,
    DIFF_NEW,
    DIFF_CHANGE,
    DIFF_CALLS,
    DIFF_PER_CALL,
    DIFF_INTERVAL,
    DIFF_COLUMNS
};

/* Fills in the cells of that table that apply to a row, or the headings if `row` is NULL. */
void diff_format_cells(kpi_cell *cells, const struct diff_comparison *comparison,
                       const struct diff_row *row);

/* The number that a row sorts by in a column, if its cell is not empty. */
double diff_sort_key(const struct diff_comparison *comparison, const struct diff_row *row,
                     enum diff_column column);

/* Such as "+30%" or "12x". `old` is not 0. */
void diff_format_change(char *cell, const struct diff_comparison *comparison, double old,
                        double new);

/* What follows a row's cells, such as "slower, FAILS". */
void diff_format_judgement(kpi_cell cell, const struct diff_comparison *comparison,
                           const struct diff_row *row);

/* What the bits of `marks` put after a row's name, and what that means. */
enum { DIFF_FOOTNOTES = 5 };
extern const struct diff_footnote {
    unsigned bit;
    const char *mark, *text;
} diff_footnotes[DIFF_FOOTNOTES];

/* These write the cautions that apply to a judged comparison, a line each, and its outcome. */
void diff_show_cautions(struct kpi_report *report, const struct diff_comparison *comparison);
void diff_show_outcome(struct kpi_report *report, const struct diff_comparison *comparison);
/* The same without its line's end. After each name it calls `end_piece` with the node, and after
 * other words with NULL. The first name is a path, and a second is a function's in the same scope.
 */
typedef void diff_end_piece_fn(struct kpi_report *report, const kp_node *named);
void diff_show_outcome_in_pieces(struct kpi_report *report,
                                 const struct diff_comparison *comparison,
                                 diff_end_piece_fn *end_piece);

/* Writes the name of a row. Unless it is to be `whole`, a long path loses its middle. */
void diff_show_path(struct kpi_report *report, const struct diff_comparison *comparison,
                    const kp_node *node, bool whole);

static inline bool diff_is_of_times(const struct diff_comparison *comparison) {
    return comparison->metric->rule == KPI_DISTRIBUTION;
}

static inline const char *diff_name_of_whole(const struct diff_comparison *comparison) {
    return diff_is_of_times(comparison) ? "(all scopes)" : "(whole program)";
}

static inline bool diff_fails(const struct diff_comparison *comparison) {
    return comparison->is_gate && comparison->regressions > 0;
}

/* Whether the metric times the scopes' own calls, and not work that they gave to a device. */
static inline bool diff_is_of_wall_time(const struct diff_comparison *comparison) {
    const kp_node *root = &comparison->paths->root;
    return kpi_timed_calls(comparison->metric, root) == root;
}

/* A sum grows as long as the program runs, so unfinished runs compare only call for call. */
static inline bool diff_is_per_call(const struct diff_comparison *comparison) {
    return diff_is_of_times(comparison) ||
           (comparison->is_partial && comparison->metric->rule == KPI_SUM);
}

static inline bool diff_is_function(const kp_node *node) {
    return node->identity.kind == DIFF_FUNCTION_NODE;
}

static inline bool diff_is_scope(const struct diff_comparison *comparison, const kp_node *node) {
    return node->parent && node != comparison->outside && !diff_is_function(node);
}

static inline bool diff_is_regression(const struct diff_row *row) {
    return row->matters && row->is_over_limit;
}

static inline bool diff_is_listed(const struct diff_row *row) {
    return row->old.is_present || row->new.is_present;
}

static inline bool diff_is_on_both_sides(const struct diff_row *row) {
    return row->old.is_present && row->new.is_present;
}

static inline bool diff_has_few_samples(const struct diff_comparison *comparison,
                                        const struct diff_row *row) {
    enum { FEWEST_SAMPLES = 10 };
    return comparison->metric->sample_count && row->old.samples + row->new.samples < FEWEST_SAMPLES;
}

static inline bool diff_has_changed(const struct diff_row *row) {
    return row->change || row->calls || !diff_is_on_both_sides(row);
}

/* Whether the runs of either side disagree on the row's figure. */
static inline bool diff_varies(const struct diff_row *row) {
    return diff_differ(row->old.mean.least, row->old.mean.most) ||
           diff_differ(row->new.mean.least, row->new.mean.most);
}

static inline double diff_self_growth(const struct diff_row *row) {
    return diff_differ(row->old.self, row->new.self) ? row->new.self - row->old.self : 0;
}

static inline double diff_total_growth(const struct diff_row *row) {
    return diff_differ(row->old.total, row->new.total) ? row->new.total - row->old.total : 0;
}

/* Of two functions that only pass a change on, whether the first is nearer to its cause: more of
 * the change goes through it, or less else does, or it is called from the other. */
static inline bool diff_is_nearer_to_cause(const struct diff_row *first,
                                           const struct diff_row *second) {
    double one = diff_total_growth(first), other = diff_total_growth(second);
    if (diff_differ(one * one, other * other))
        return one * one > other * other;
    if (diff_differ(first->new.total, second->new.total))
        return (first->new.total < second->new.total) == (one != 0);
    return first->stack_depth > second->stack_depth;
}

/* The growth of its self time, less what waiting for children on other threads would explain. */
static inline double diff_own_growth(const struct diff_row *row) {
    double self = diff_self_growth(row), rest = self - row->elsewhere_ns;
    return self * row->elsewhere_ns <= 0 ? self : self * rest > 0 ? rest : 0;
}

#endif
