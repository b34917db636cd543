/* Files for other tools. Each is written as a view is; docs/reference/command.md describes them. */
#ifndef CLI_EXPORT_FORMATS_H
#define CLI_EXPORT_FORMATS_H

#include "cli/save.h"

struct cli_format {
    const char *extension;
    struct kpi_view view;
    bool gzip, needs_timeline;
    /* These two get a report without a sink, and may be NULL. The first says what the format needs
     * and the profile lacks, as it reads after "has no", or gives NULL. */
    const char *(*lack)(struct kpi_report *report);
    void (*note_caveats)(struct kpi_report *report);
};

/* A format's name, its extension, its line of help, its writer, and more of its struct. */
#define CLI_FORMAT_TABLE(FIRST, ROW)                                                               \
    FIRST(html, ".html", "one page that works offline", cli_write_page, )                          \
    ROW(pprof, ".pb.gz", "pprof", cli_write_pprof, .gzip = true, .note_caveats = cli_note_pprof)   \
    ROW(folded, ".folded", "stacks for flamegraph.pl and speedscope", cli_write_folded,            \
        .lack = cli_lack_for_folded, .note_caveats = cli_note_folded)                              \
    ROW(trace, ".trace.json", "for Perfetto; needs KPROF_TRACE or KPROF_SENSORS", cli_write_trace, \
        .needs_timeline = true, .note_caveats = cli_note_trace)                                    \
    ROW(csv, ".csv", "a row per scope", kpi_write_csv, .note_caveats = cli_note_csv)               \
    ROW(prometheus, ".prom", "Prometheus's text format", kpi_write_prometheus, )                   \
    ROW(hatchet, ".hatchet.json", "a literal for Hatchet", cli_write_hatchet,                      \
        .lack = cli_lack_for_hatchet, .note_caveats = cli_note_columns)

#define CLI_DECLARE_WRITER(name, extension, help, write, ...) void write(struct kpi_report *report);
/* NOLINTNEXTLINE(readability-redundant-declaration): some writers are the library's */
CLI_FORMAT_TABLE(CLI_DECLARE_WRITER, CLI_DECLARE_WRITER)

/* The rows of that table, and a last one whose extension is NULL. */
extern const struct cli_format cli_formats[];

/* The format that this file name's extension asks for, with or without a further .gz; or NULL. */
const struct cli_format *cli_format_of(struct kpi_text path);

/* Saves the output, unless the profile lacks the metric or what the format needs, and gives the
 * exit status. `input` is what a message calls the profile. */
int cli_export_as(const struct cli_format *format, const struct cli_output *output,
                  const char *input, const char *path);

/* The `lack` and `note_caveats` of the table's rows. */
const char *cli_lack_for_folded(struct kpi_report *report);
const char *cli_lack_for_hatchet(struct kpi_report *report);
void cli_note_pprof(struct kpi_report *report);
void cli_note_csv(struct kpi_report *report);
void cli_note_folded(struct kpi_report *report);
void cli_note_trace(struct kpi_report *report);

/* Says on stderr what the values in these columns leave out, or only estimate. */
void cli_note_caveats(struct kpi_report *report, struct kpi_metric_list columns);

/* The same for all of cli_list_columns(), and says which counters have no column. */
void cli_note_columns(struct kpi_report *report);

#endif
