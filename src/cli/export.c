/* kprof export */
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/export/formats.h"
#include "cli/messages.h"
#include "cli/save.h"
#include "cli/window.h"

enum { OUTPUT, FORMAT, VIEW, METRIC, SINCE };

#define FIRST_EXTENSION(name, extension, ...) extension
#define NEXT_EXTENSION(name, extension, ...) ", " extension
#define EXTENSIONS CLI_FORMAT_TABLE(FIRST_EXTENSION, NEXT_EXTENSION)
#define HELP_LINE(name, extension, help, ...) "  " extension ": " help "\n"
#define FORMATS CLI_FORMAT_TABLE(KPI_FIRST_NAME, KPI_NEXT_NAME)

#define ENTRY(format, extension, help, write, ...)                                                 \
    {extension, .view = {.name = #format, .render = (write)}, __VA_ARGS__},
const struct cli_format cli_formats[] = {CLI_FORMAT_TABLE(ENTRY, ENTRY){0}};

const struct cli_format *cli_format_of(struct kpi_text path) {
    for (const struct cli_format *format = cli_formats; format->extension; format++)
        if (kpi_text_ends_with(path, format->extension) ||
            kpi_text_ends_with(cli_without_gzip(path), format->extension))
            return format;
    return NULL;
}

static const struct cli_format *choose_format(const struct cli_arguments *arguments) {
    const char *name = arguments->values[FORMAT], *path = arguments->values[OUTPUT];
    const struct cli_format *by_path = cli_format_of(kpi_text_of(path));
    if (!name && by_path)
        return by_path;
    for (const struct cli_format *format = cli_formats; name && format->extension; format++)
        if (kpi_text_is(kpi_trim(kpi_text_of(name)), format->view.name) ||
            kpi_text_is(kpi_trim(kpi_text_of(name)), format->extension + 1))
            return format;
    if (name)
        cli_refuse_value(arguments, FORMAT, FORMATS);
    else
        cli_fail("cannot tell a format from \"%s\": end it in one of " EXTENSIONS
                 ", or give --format",
                 path);
    return NULL;
}

int cli_export_as(const struct cli_format *format, const struct cli_output *output,
                  const char *input, const char *path) {
    KPI_SCRATCH(scratch);
    const kp_profile *profile = output->profile;
    struct kpi_report report = {.profile = profile,
                                .style = output->style,
                                .metrics = kpi_list_metrics(&scratch, profile),
                                .scratch = &scratch};
    if (!(report.measure.metric = cli_find_metric(&scratch, profile, output->style, input)))
        return CLI_ERROR;
    const char *lack = format->lack ? format->lack(&report) : NULL;
    if (format->needs_timeline && !profile->tracks && !profile->sensors)
        lack = "timeline: record one with KPROF_TRACE=100000";
    if (output->view->render == kpi_write_energy_csv && !profile->sensors)
        lack = "sensors: record them with KPROF_SENSORS=gpu,cpu,memory";
    if (scratch.failed)
        return cli_fail("out of memory");
    int status = lack ? cli_fail("%s has no %s", input, lack) : cli_save(path, output);
    if (status == CLI_OK && format->note_caveats && output->view->render == format->view.render)
        format->note_caveats(&report);
    return status;
}

static int run(const struct cli_arguments *arguments) {
    const char *input = arguments->operands[0], *path = arguments->values[OUTPUT];
    if (!path || !*path)
        return cli_fail("export needs -o FILE, ending in " EXTENSIONS);
    if (!cli_spares_input(path, input) || !cli_spares_input(path, arguments->values[SINCE]))
        return CLI_ERROR;
    const struct cli_format *format = choose_format(arguments);
    struct cli_output output = {
        .style = {.utf8 = true, .precision = -1, .metric = arguments->values[METRIC]}};
    const struct kpi_view *table = NULL;
    if (!format || !cli_view(arguments, VIEW, &table))
        return CLI_ERROR;
    if (table && format->view.render != kpi_write_csv)
        return cli_fail("--view is for CSV only");
    if (format->gzip && !strcmp(path, "-") && isatty(STDOUT_FILENO))
        return cli_fail("%s is binary, and stdout is a terminal: give -o FILE", format->view.name);
    kp_profile *profile = cli_read_since(input, arguments->values[SINCE]);
    if (!profile)
        return CLI_ERROR;
    output.profile = profile;
    struct kpi_view view = table ? kpi_csv_view(table) : format->view;
    output.view = &view;
    output.gzip = format->gzip;
    int status = cli_export_as(format, &output, input, path);
    kp_profile_free(profile);
    return status;
}

const struct cli_command cli_export = {
    .name = "export",
    .usage = "[FLAGS] PROFILE -o FILE",
    .summary = "write an HTML page, or a file for another tool",
    .details = "The end of the file's name picks the format, and a further .gz compresses "
               "it:\n" CLI_FORMAT_TABLE(HELP_LINE, HELP_LINE),
    .examples = "kprof export p.json -o p.html\n"
                "kprof export p.json --format folded -o - | flamegraph.pl >p.svg\n"
                "kprof export p.json --metric joules -o joules.folded\n",
    .flags = {[OUTPUT] = {"output", 'o', "FILE", "- is stdout"},
              [FORMAT] = {"format", 'f', "FORMAT", FORMATS},
              [VIEW] = {"view", 'v', "VIEW", "for CSV: the rows of this view, such as kernels"},
              [METRIC] = CLI_METRIC_FLAG,
              [SINCE] = CLI_SINCE_FLAG},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
