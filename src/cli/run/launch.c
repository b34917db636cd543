/* What has to be in place before the command starts the program as its child. */
#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/claims.h"
#include "base/options.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/run/folder.h"
#include "cli/run/libraries.h"
#include "cli/run/obstacles.h"
#include "cli/run/program.h"
#include "cli/run/queue.h"
#include "cli/run/watch.h"
#include "cli/views/views.h"
#include "preload/protocol.h"

static const char *const mode_names[CLI_MODES] = {
    [CLI_FUNCTIONS] = "functions", [CLI_LINES] = "lines", [CLI_WAITS] = "waits",
    [CLI_HEAP] = "heap",           [CLI_NVTX] = "nvtx",   [CLI_MPI] = "mpi",
    [CLI_OPENMP] = "openmp"};

static int check(const struct cli_modes *modes, const char *program, char libraries[PATH_MAX]) {
    static const char *const remedies[CLI_MODES] = {
        [CLI_NVTX] = ": build kprof with the NVTX 3 headers", [CLI_MPI] = ": build kprof with MPI"};
    if (modes->is_on[CLI_NVTX] && kpi_option(KPI_OPTION_NVTX))
        return cli_fail("--nvtx makes scopes of ranges, and KPROF_NVTX ranges of scopes: drop one");
    if (modes->is_on[CLI_LINES] && kpi_option(KPI_OPTION_REPORT_SIGNAL) == SIGURG)
        return cli_fail("--lines samples with SIGURG: pick another KPROF_REPORT_SIGNAL");
    const char *obstacle = cli_obstacle_to_preloading(program, true);
    if (obstacle || (obstacle = cli_find_libraries(libraries)))
        return cli_fail("cannot profile %s: %s", program, obstacle);
    for (int mode = 0; mode < CLI_MODES; mode++)
        if (modes->is_on[mode] && !cli_has_library(libraries, mode_names[mode]))
            return cli_fail("--%s needs " CLI_LIBRARY "%s", mode_names[mode], libraries,
                            mode_names[mode], remedies[mode] ? remedies[mode] : "");
    return CLI_OK;
}

/* Each library goes to the front of LD_PRELOAD, so --heap comes before an allocator that is
 * preloaded too. The modes depend on the first two, but these are named as well, since the loader
 * would otherwise put them after the C library. */
static bool preload(const struct cli_modes *modes, const char *program, const char *libraries) {
    char nvtx[2 * PATH_MAX];
    snprintf(nvtx, sizeof nvtx, CLI_LIBRARY, libraries, mode_names[CLI_NVTX]);
    bool is_set = cli_preload(libraries, "endings");
    if (cli_has_library(libraries, "common") && !cli_obstacle_to_preloading(program, true))
        is_set &= cli_preload(libraries, "common");
    for (enum cli_mode mode = 0; mode < CLI_MODES; mode++)
        is_set &= !modes->is_on[mode] || cli_preload(libraries, mode_names[mode]);
    return is_set && (!modes->is_on[CLI_NVTX] || setenv("NVTX_INJECTION64_PATH", nvtx, 1) == 0);
}

/* A filter, such as a systemd service has, may kill the caller. So a child makes the call first. */
static bool is_under_mild_filter(void) {
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
        return false;
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, &status, 0);
    signal(SIGCHLD, on_child);
    return status == 0;
}

static bool set_variables(const char *folder) {
    char output[PATH_MAX];
    if (!cli_make_queue(folder, output))
        return false;
    /* Without that claim, a program that follows an exec would replace the one before it. */
    kpi_claim_all(output, false);
    bool is_live = kpi_option(KPI_OPTION_CHECKPOINT) || kpi_option(KPI_OPTION_REPORT_SIGNAL);
    return (!is_live || setenv(KPI_LIVE_VARIABLE, "1", 1) == 0) &&
           setenv(KPI_FOLDER_VARIABLE, folder, 1) == 0 &&
           cli_set_variable(KPI_OPTION_OUTPUT, output);
}

int cli_run_as_parent(struct cli_modes *modes, char **program) {
    modes->is_view_chosen = modes->view || getenv("KPROF_VIEW");
    if (!modes->view)
        modes->view = cli_view_named(kpi_option_choice(KPI_OPTION_VIEW));
    char libraries[PATH_MAX], folder[CLI_FOLDER_SIZE];
    if (cli_has_mode(modes) && check(modes, program[0], libraries) != CLI_OK)
        return CLI_ERROR;
    if (modes->is_on[CLI_LINES] && is_under_mild_filter())
        setenv(KPI_MILD_FILTER_VARIABLE, "1", 1);
    bool can_preload = cli_has_mode(modes) || cli_can_see_endings(program[0], libraries);
    if (!cli_make_folder(folder))
        return CLI_ERROR;
    if ((!can_preload || preload(modes, program[0], libraries)) && set_variables(folder))
        return cli_watch(modes, folder, program);
    int refusal = cli_fail("cannot prepare the run in %s: %s", folder, strerror(errno));
    cli_remove_folder(folder);
    return refusal;
}
