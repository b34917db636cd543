#include "cli/run/outputs.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/claims.h"
#include "base/destinations.h"
#include "base/launcher.h"
#include "base/options.h"
#include "cli/messages.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/process.h"

static struct kpi_file_name first_stale;

static void set_stale(const struct kpi_file_name *name, bool is_stale) {
    if (kpi_file_name_fits(name) && kpi_set_stale(name->text, is_stale) == 0 && !first_stale.length)
        first_stale = *name;
}

/* A name that an outer run has claimed belongs to that run. Rank 0 may write for the whole job. */
void cli_set_outputs_stale(bool is_stale) {
    struct kpi_membership member = kpi_membership();
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    for (struct kpi_text item; kpi_next_item(&list, &item);) {
        if (kpi_stream_of(item) != KPI_TO_FILE || kpi_has_field(item, "pn") ||
            kpi_claim_on(item).is_inherited)
            continue;
        struct kpi_file_name name;
        kpi_file_name_expand(&name, item, &(struct kpi_fields){.rank = member.rank});
        bool is_tagged =
            kpi_has_fellow_ranks(member.rank, member.launch) && !kpi_has_field(item, "r");
        if (!is_tagged || member.rank == 0)
            set_stale(&name, is_stale);
        if (is_tagged) {
            kpi_file_name_tag(&name, "rank", member.rank, 1);
            set_stale(&name, is_stale);
        }
    }
}

/* What has gone into a pipe or a device cannot be looked at. */
static bool is_new(const char *path) {
    struct stat file;
    return kpi_path_is_stream(path) ||
           (stat(path, &file) == 0 && kpi_is_written_since(&file, kpi_start_unix_ns()));
}

bool cli_has_new_output(void) {
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    bool has_any = false;
    for (struct kpi_text item; kpi_next_item(&list, &item);) {
        struct kpi_file_name pattern;
        glob_t found;
        kpi_file_name_expand(&pattern, item, NULL);
        if (kpi_stream_of(item) != KPI_TO_FILE || !kpi_file_name_fits(&pattern) ||
            glob(pattern.text, GLOB_NOSORT | GLOB_BRACE, NULL, &found) != 0)
            continue;
        for (size_t i = 0; i < found.gl_pathc; i++)
            has_any |= is_new(found.gl_pathv[i]);
        globfree(&found);
    }
    return has_any;
}

void cli_explain_no_output(const char *program) {
    cli_note(
        "%s has left no profile. Unless a message above says why, it is not linked with "
        "libkprof (try --lines), recorded nothing, or ended unseen, as by SIGKILL, which needs "
        "--checkpoint",
        program);
}

void cli_tell_of_stale_output(void) {
    if (first_stale.length && access(first_stale.text, F_OK) != 0)
        cli_note("the earlier %s now ends in " KPI_STALE_ENDING, first_stale.text);
}
