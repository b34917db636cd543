/* The command's life beside the program. */
#include "cli/run/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/destinations.h"
#include "base/options.h"
#include "cli/messages.h"
#include "cli/run/filter.h"
#include "cli/run/folder.h"
#include "cli/run/inherited.h"
#include "cli/run/job.h"
#include "cli/run/outputs.h"
#include "cli/run/program.h"
#include "cli/run/queue.h"
#include "cli/run/waits/watcher.h"
#include "cli/run/witness.h"
#include "mpi/handover.h"
#include "preload/protocol.h"
#include "system/clock.h"

enum { TICK_NS = 100 * KPI_MILLISECOND };
enum { SIGNALS, QUESTIONS, RANKS, TICKS, LOOKS, INPUTS };

struct watch {
    struct cli_reports reports;
    struct pollfd inputs[INPUTS]; /* -1 for one that is not needed */
    int presence;
    struct cli_witness witness;
    sigset_t original_mask;
};

/* Job control has to stop this process too, or the shell would go on waiting. */
static int take_signals(sigset_t *original_mask) {
    sigset_t taken;
    sigfillset(&taken);
    sigdelset(&taken, SIGTSTP);
    sigdelset(&taken, SIGTTIN);
    sigdelset(&taken, SIGTTOU);
    sigprocmask(SIG_BLOCK, &taken, original_mask);
    return signalfd(-1, &taken, SFD_CLOEXEC);
}

/* The queue is polled, since a user may have fewer inotify instances than a host has ranks. */
static int start_ticking(void) {
    const struct timespec period = {.tv_nsec = TICK_NS};
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return timerfd_settime(fd, 0, &(struct itimerspec){period, period}, NULL) == 0 ? fd : -1;
}

static bool open_inputs(struct watch *watch) {
    const char *folder = watch->reports.folder;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" KPI_PRESENCE_FILE, folder);
    for (int input = 0; input < INPUTS; input++)
        watch->inputs[input] = (struct pollfd){.fd = -1, .events = POLLIN};
    if ((watch->presence = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
        fchmod(watch->presence, 0644) != 0)
        return false;
    if (cli_has_patterns(watch->reports.modes) &&
        (watch->inputs[QUESTIONS].fd =
             cli_listen_in_folder(folder, KPI_FILTER_SOCKET, SOCK_SEQPACKET)) < 0)
        return false;
    if ((watch->inputs[RANKS].fd = cli_listen_in_folder(folder, KPI_JOB_SOCKET, SOCK_STREAM)) < 0)
        return false;
    if (watch->reports.modes->is_on[CLI_WAITS] &&
        (watch->inputs[LOOKS].fd = cli_open_watcher(folder)) < 0)
        return false;
    if ((watch->inputs[TICKS].fd = start_ticking()) < 0)
        return false;
    return (watch->inputs[SIGNALS].fd = take_signals(&watch->original_mask)) >= 0 &&
           cli_start_witness(&watch->witness);
}

static pid_t start(const struct watch *watch, char **program) {
    pid_t parent = getpid();
    /* While SIGCHLD is ignored, the kernel discards the child's exit status. */
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    /* The command cannot pass SIGKILL on, so the kernel is asked to. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
        raise(SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &watch->original_mask, NULL);
    _exit(cli_become(program));
}

/* Takes one more signal of this number, if there is one. */
static void discard_pending(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

/* What went to the whole group has reached the program too, unless it has left the group. Of the
 * kernel's own signals, only an alarm and a hang-up can be meant for the program. */
static void pass_signal_on(const struct watch *watch) {
    struct signalfd_siginfo info;
    if (read(watch->inputs[SIGNALS].fd, &info, sizeof info) != sizeof info)
        return;
    pid_t sender = (pid_t)info.ssi_pid, program = watch->reports.pid;
    int number = (int)info.ssi_signo;
    bool was_sent = info.ssi_code <= 0;
    if (!was_sent && number == SIGCHLD)
        return;
    bool is_for_group = cli_witness_has_seen(&watch->witness, number);
    if (is_for_group && number < SIGRTMIN)
        discard_pending(number);
    if (is_for_group && getpgid(program) == getpgrp())
        return;
    if (was_sent ? sender != getpid() && sender != program : number == SIGALRM || number == SIGHUP)
        kill(program, number);
}

static void serve(struct watch *watch) {
    if (poll(watch->inputs, INPUTS, -1) <= 0)
        return;
    if (watch->inputs[SIGNALS].revents)
        pass_signal_on(watch);
    if (watch->inputs[QUESTIONS].revents)
        watch->reports.was_asked |= cli_answer(watch->inputs[QUESTIONS].fd, watch->reports.modes);
    if (watch->inputs[RANKS].revents) {
        cli_report_queue(&watch->reports, INT64_MAX); /* so that the job's report comes last */
        cli_serve_rank(watch->inputs[RANKS].fd, &watch->reports);
    }
    uint64_t ticks;
    if (watch->inputs[TICKS].revents && read(watch->inputs[TICKS].fd, &ticks, sizeof ticks) > 0)
        cli_report_queue(&watch->reports, TICK_NS);
    if (watch->inputs[LOOKS].revents)
        cli_look_at_threads(watch->inputs[LOOKS].fd);
}

static bool is_anyone_left(const struct watch *watch) {
    return flock(watch->presence, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* Waits in the background for a daemon. The command has returned by then, so this lets go of the
 * caller's streams and writes only files. */
static _Noreturn void stay_behind(struct watch *watch) {
    setsid();
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    watch->inputs[SIGNALS].fd = -1;
    watch->reports.has_lost_streams = true;
    while (is_anyone_left(watch))
        serve(watch);
    watch->reports.has_stragglers = false;
    cli_report_queue(&watch->reports, INT64_MAX);
    cli_report_all(&watch->reports);
    cli_remove_folder(watch->reports.folder);
    _exit(0);
}

static void tell_of_stragglers(const struct cli_reports *reports) {
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    cli_note("%s has left processes running; output files are written when they have ended",
             reports->program);
    if (kpi_list_has(list, STDERR_FILENO) || kpi_list_has(list, STDOUT_FILENO))
        cli_note("their reports will be in kprof.%d.txt", reports->pid);
}

static int end_like(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_DUMPABLE, 0); /* or this core file would replace the program's */
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int cli_watch(const struct cli_modes *modes, const char *folder, char **program) {
    struct watch watch = {.reports = {.modes = modes, .folder = folder, .program = program[0]}};
    cli_set_outputs_stale(true);
    if (!open_inputs(&watch) || (watch.reports.pid = start(&watch, program)) < 0) {
        int refusal = cli_fail("cannot watch over %s: %s", program[0], strerror(errno));
        cli_set_outputs_stale(false);
        cli_remove_folder(folder);
        return refusal;
    }
    cli_close_inherited();
    if (modes->is_on[CLI_WAITS])
        cli_prepare_to_look();
    int status = 0;
    while (waitpid(watch.reports.pid, &status, WNOHANG) == 0)
        serve(&watch);
    if (modes->is_on[CLI_WAITS])
        cli_look_at_threads(watch.inputs[LOOKS].fd); /* to see that they have ended */
    cli_stop_witness(&watch.witness);
    bool has_stragglers = watch.reports.has_stragglers = is_anyone_left(&watch);
    watch.reports.status = status;
    /* Only a signal that comes after the program's end is meant for the command. */
    discard_pending(SIGINT);
    discard_pending(SIGTERM);
    cli_finish_queue(&watch.reports);
    cli_report_all(&watch.reports);
    if (has_stragglers)
        tell_of_stragglers(&watch.reports);
    else
        cli_explain_lacks(&watch.reports);
    pid_t stayer = has_stragglers ? fork() : -1;
    if (stayer == 0)
        stay_behind(&watch);
    if (stayer < 0)
        cli_remove_folder(folder);
    return end_like(status);
}
