/* `kprof run` without a mode. It ends in exec, so nothing stands between the program and its
 * caller. */
#include "base/claims.h"
#include "base/destinations.h"
#include "cli/messages.h"
#include "cli/run/libraries.h"
#include "cli/run/lookout.h"
#include "cli/run/modes.h"
#include "cli/run/obstacles.h"
#include "cli/run/outputs.h"
#include "cli/run/program.h"

int cli_run_in_place(char **program) {
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    char libraries[PATH_MAX];
    if (cli_can_see_endings(program[0], libraries) && !cli_preload(libraries, "endings"))
        return cli_fail("out of memory");
    /* The lookout can tell only that a file is missing, and not a report on a stream. */
    if (!kpi_list_has(list, KPI_TO_FILE) && cli_lacks_libkprof(program[0]))
        cli_note("%s is not linked with libkprof; `kprof run --lines` needs no scopes", program[0]);
    cli_set_outputs_stale(true);
    kpi_claim_all(list, false);
    int lookout = kpi_list_has(list, KPI_TO_FILE) ? cli_post_lookout(program[0]) : -1;
    int status = cli_become(program);
    cli_call_off_lookout(lookout);
    cli_set_outputs_stale(false);
    return status;
}
