/* Says why a run has less to show than was asked for, and what to do about it. */
#include <string.h>
#include <sys/wait.h>

#include "cli/messages.h"
#include "cli/run/outputs.h"
#include "cli/run/program.h"
#include "cli/run/reports.h"

static void explain_mode(const struct cli_reports *reports, enum cli_mode mode) {
    static const char *const lacks[CLI_MODES] = {
        [CLI_FUNCTIONS] = "called no instrumented function: build it with -finstrument-functions, "
                          "or use --lines, which needs only -g",
        [CLI_LINES] = "gave no samples: it used too little CPU time, or keeps SIGURG blocked; give "
                      "it more to do",
        [CLI_WAITS] = "was never seen to wait: use --lines for where it runs",
        [CLI_HEAP] = "never called the C library's malloc: an allocator that is linked into the "
                     "program is not seen, so link it as a shared library",
        [CLI_MPI] = "called no MPI function in a shared library: link it with MPI dynamically",
        [CLI_OPENMP] = "started no parallel region in a shared OpenMP runtime: build it with "
                       "-fopenmp, and link the runtime dynamically",
        [CLI_NVTX] = "opened no NVTX range: build it without NVTX_DISABLE, or use --functions or "
                     "--lines"};
    if (mode != CLI_FUNCTIONS && !reports->has_tally)
        cli_note("%s could not map its table of call stacks: raise `ulimit -v`, or set TMPDIR to a "
                 "folder "
                 "with room",
                 reports->program);
    else if (mode == CLI_FUNCTIONS && reports->was_asked)
        cli_note("the patterns leave none of the functions that %s called: check --include, "
                 "--exclude and KPROF_SKIP, and that it is not stripped",
                 reports->program);
    else
        cli_note("%s %s", reports->program, lacks[mode]);
}

static void explain_modes(const struct cli_reports *reports) {
    if (!reports->has_joined) {
        cli_note("nothing was recorded: the loader did not preload kprof's libraries into %s, or "
                 "they could not write to their folder; profile a copy without file capabilities, "
                 "or set TMPDIR",
                 reports->program);
        return;
    }
    bool has_vanished = !reports->has_exited && !WIFSIGNALED(reports->status), has_lack = false;
    for (enum cli_mode mode = 0; mode < CLI_MODES; mode++) {
        bool is_of_calls =
            mode == CLI_FUNCTIONS || mode == CLI_NVTX || mode == CLI_MPI || mode == CLI_OPENMP;
        if (reports->modes->is_on[mode] && !reports->has_found[mode] &&
            !(is_of_calls && reports->has_lost_calls)) {
            explain_mode(reports, mode);
            has_lack = true;
        }
    }
    if (!reports->has_own_process && !reports->has_lost_calls && (has_lack || has_vanished))
        cli_note("only the system's programs were seen: if %s starts one of yours, that is static "
                 "or set-uid, or gets no LD_PRELOAD; give it to `kprof run` itself",
                 reports->program);
    if (reports->is_bare_python)
        cli_note("these stacks have the interpreter's C functions; `python -m kprof SCRIPT` times "
                 "the script's own");
    if (reports->has_lost_calls && !reports->has_exited)
        cli_note("%s ended before it could write its calls and times, as with SIGKILL: add "
                 "--checkpoint 1s",
                 reports->program);
}

void cli_explain_lacks(const struct cli_reports *reports) {
    int code = WIFEXITED(reports->status) ? WEXITSTATUS(reports->status) : 0;
    if (!reports->has_joined && (code == CLI_CANNOT_RUN || code == CLI_NOT_FOUND)) {
        cli_set_outputs_stale(false);
        return;
    }
    if (cli_has_mode(reports->modes))
        explain_modes(reports);
    else if (!cli_has_new_output())
        cli_explain_no_output(reports->program);
    cli_tell_of_stale_output();
    if (reports->left_out > 0)
        cli_note(
            "%d process%s that ran only the system's code %s left out; `-o %%p.json` saves all",
            reports->left_out, reports->left_out == 1 ? "" : "es",
            reports->left_out == 1 ? "is" : "are");
    if (reports->tagged > 0)
        cli_note("%d other process%s saved under a name with the pid in it; `kprof merge` adds "
                 "them up",
                 reports->tagged, reports->tagged == 1 ? " was" : "es were");
}
