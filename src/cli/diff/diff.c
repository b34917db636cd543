/* kprof diff */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/diff/boxes.h"
#include "cli/diff/result.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/save.h"
#include "profile/function_names.h"

enum { VS, FAIL_ABOVE, METRIC, ALL, OUTPUT };

struct request {
    struct diff_result result;
    size_t old_files, file_count;
    const char *page; /* its path, or NULL */
    struct kpi_style style;
    struct kpi_arena *arena;
    struct kpi_metric metric; /* a copy, since a counter's row is freed with its profile */
    bool new_has_metric;
};

/* A run that never adds to a counter does not list it, so a counter may be missing. Some new run
 * must have it, though, or a misspelt or renamed one would pass every gate. */
static bool may_lack_metric(const struct request *request, size_t file) {
    const char *name = request->style.metric;
    return name && *name && !kpi_fixed_metric(kpi_trim(kpi_text_of(name))) &&
           (request->new_has_metric || file + 1 < request->file_count);
}

/* The first file settles the default metric for the rest. */
static void adopt_metric(struct request *request, const struct kpi_metric *metric) {
    request->metric = *metric;
    if (metric->counter)
        request->metric.heading =
            kpi_copy_text(request->arena, metric->heading, strlen(metric->heading));
    else
        request->style.metric = metric->name;
}

static bool add_profile(struct request *request, const kp_profile *profile, size_t file) {
    KPI_SCRATCH(scratch);
    const char *file_name = request->result.files[file];
    bool is_new = file >= request->old_files, may_lack = may_lack_metric(request, file);
    const struct kpi_metric *metric =
        may_lack ? kpi_find_metric(kpi_list_metrics(&scratch, profile), request->style.metric)
                 : cli_find_metric(&scratch, profile, request->style, file_name);
    if (!metric && !may_lack)
        return false;
    if (metric)
        adopt_metric(request, metric);
    request->new_has_metric |= is_new && metric;
    diff_add_findings(&request->result.findings, request->arena, profile, is_new);
    const char *problem = scratch.failed || request->arena->failed
                              ? "out of memory"
                              : diff_add_run(&request->result.comparison, profile, metric, is_new);
    if (problem)
        cli_fail("%s: %s", file_name, problem);
    return !problem;
}

/* The later of two profiles of one process includes the earlier, which would dilute any change. */
static bool add_pair(struct request *request) {
    kp_profile *old = cli_read(request->result.files[0]);
    kp_profile *new =
        old &&add_profile(request, old, 0) ? cli_read(request->result.files[1]) : NULL;
    if (new)
        request->result.relation = cli_relate(&old->run, &new->run);
    if (new &&
        (request->result.relation == CLI_IN_ORDER || request->result.relation == CLI_WRONG_ORDER)) {
        kp_profile *window =
            cli_window(old, request->result.files[0], new, request->result.files[1]);
        request->result.old_wall_ns = old->run.wall_ns;
        request->result.window_ns = new->run.wall_ns - old->run.wall_ns;
        request->result.comparison.is_partial = true;
        kp_profile_free(new);
        new = window;
    }
    kp_profile_free(old);
    bool is_added = new &&add_profile(request, new, 1);
    kp_profile_free(new);
    return is_added;
}

static bool add_each(struct request *request) {
    bool is_added = true;
    for (size_t file = 0; file < request->file_count && is_added; file++) {
        kp_profile *profile = cli_read(request->result.files[file]);
        is_added = profile && add_profile(request, profile, file);
        kp_profile_free(profile);
    }
    return is_added;
}

static int compare(struct request *request) {
    static const struct kpi_view text = {.render = diff_write_text, .layout = KPI_FILE_FORMAT},
                                 page = {.render = diff_write_page, .layout = KPI_FILE_FORMAT};
    struct diff_comparison *comparison = &request->result.comparison;
    if (!(request->file_count == 2 ? add_pair(request) : add_each(request)))
        return CLI_ERROR;
    kpi_name_functions(comparison->paths);
    diff_judge(comparison);
    struct cli_output output = {.view = &text, .style = request->style};
    output.style.arrangement = &request->result;
    /* The exit status is the verdict, even if the reader is `head`. */
    signal(SIGPIPE, SIG_IGN);
    bool is_saved = cli_save("-", &output) == CLI_OK;
    output.view = &page;
    if (request->page)
        is_saved &= cli_save(request->page, &output) == CLI_OK;
    return !is_saved ? CLI_ERROR : diff_fails(comparison) ? CLI_REGRESSION : CLI_OK;
}

/* Complains if the page may not go there. */
static bool may_write_page(const struct cli_arguments *arguments, const char *path) {
    for (size_t i = 0; i < arguments->count; i++)
        if (!cli_spares_input(path, arguments->operands[i]))
            return false;
    struct kpi_text name = cli_without_gzip(kpi_text_of(path));
    bool is_page = kpi_text_ends_with(name, ".html") || kpi_text_ends_with(name, ".htm");
    if (!is_page)
        cli_fail("-o writes a page, so \"%s\" must end in .html; the text goes to stdout", path);
    return is_page;
}

static int run(const struct cli_arguments *arguments) {
    KPI_SCRATCH(arena);
    struct diff_boxes boxes = {.arena = &arena};
    struct request request = {
        .result = {.comparison = {.metric = &request.metric,
                                  .is_gate = arguments->values[FAIL_ABOVE] != NULL,
                                  .limit = 0.1,
                                  .boxes = arguments->values[OUTPUT] ? &boxes : NULL},
                   .files = arguments->operands,
                   .shows_all = arguments->values[ALL] != NULL},
        .old_files = arguments->values[VS] ? arguments->operands_before[VS] : 1,
        .file_count = arguments->count,
        .page = arguments->values[OUTPUT],
        .style = cli_text_style(),
        .arena = &arena,
        .metric = {.is_exact = true}}; /* This stands for a counter until a file has it. */
    request.style.metric = arguments->values[METRIC];
    if (!cli_percentage(arguments, FAIL_ABOVE, &request.result.comparison.limit))
        return CLI_ERROR;
    if (!arguments->values[VS] && arguments->count > 2)
        return cli_fail("with %zu profiles, put --vs between the old and the new",
                        arguments->count);
    if (request.old_files == 0 || request.old_files == arguments->count)
        return cli_fail("--vs needs a profile on each side");
    if (request.page && !may_write_page(arguments, request.page))
        return CLI_ERROR;
    int status = compare(&request);
    diff_free(&request.result.comparison);
    return status;
}

const struct cli_command cli_diff = {
    .name = "diff",
    .usage = "[FLAGS] OLD NEW | OLD... --vs NEW...",
    .summary = "show what changed between profiles, beyond their noise",
    .details = "The scopes that changed most outside their children come first. With one run a\n"
               "side, a time must change by about 20% to count; give 3 or more to measure the\n"
               "drift between runs. Any change in an exact count, such as a counter, is real.\n"
               "If it cannot tell, the last line says so and the exit status is 0.\n"
               "Of two profiles of one process, it compares the time between them with the\n"
               "time before.\n"
               "The page of -o works offline. It has every row, beside a flame graph that is\n"
               "red where there is more and blue where there is less. The text and the exit\n"
               "status are the same with it, unless it cannot be written.\n",
    .examples = "kprof diff old.json new.json\n"
                "kprof diff old.json new.json -o diff.html\n"
                "kprof diff old*.json --vs new*.json --fail-above 10%\n"
                "kprof diff old.json new.json --metric heap-bytes --fail-above 5%\n",
    .flags = {[VS] = {"vs", 0, NULL, "the profiles after this are the new ones"},
              [FAIL_ABOVE] = {"fail-above", 0, "10%",
                              "exit with 1 if a scope rose by more than this,\nand by more "
                              "than noise"},
              [METRIC] = CLI_METRIC_FLAG,
              [ALL] = {"all", 'a', NULL, "list every scope, not just 30, with its whole path"},
              [OUTPUT] = {"output", 'o', "FILE",
                          "also write a page, to a FILE that ends in .html"}},
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .run = run,
};
