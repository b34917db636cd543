#include "cli/run/witness.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/inherited.h"

/* The witness waits a moment, since its signal may come a little later: `timeout` signals its child
 * and then the group, and systemd one process after another. */
enum { MOMENT_NS = 20000000, LONGEST_ANSWER_MS = 2000 };

static _Noreturn void answer_questions(int socket) {
    sigset_t all, only;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* `pkill kprof` would otherwise pass for a signal to the group. */
    prctl(PR_SET_NAME, "signal witness");
    cli_close_inherited();
    for (int number; recv(socket, &number, sizeof number, 0) > 0;) {
        sigemptyset(&only);
        sigaddset(&only, number);
        bool has_seen = sigtimedwait(&only, NULL, &(struct timespec){.tv_nsec = MOMENT_NS}) > 0;
        send(socket, &has_seen, sizeof has_seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

bool cli_start_witness(struct cli_witness *witness) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *witness = (struct cli_witness){.pid = fork(), .socket = ends[0]};
    close(ends[witness->pid != 0]);
    if (witness->pid == 0)
        answer_questions(ends[1]);
    return witness->pid > 0;
}

void cli_stop_witness(const struct cli_witness *witness) {
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
}

bool cli_witness_has_seen(const struct cli_witness *witness, int number) {
    bool has_seen;
    /* An answer that came too late is not for this question. */
    while (recv(witness->socket, &has_seen, sizeof has_seen, MSG_DONTWAIT) > 0)
        continue;
    struct pollfd answer = {.fd = witness->socket, .events = POLLIN};
    return send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           poll(&answer, 1, LONGEST_ANSWER_MS) > 0 &&
           recv(witness->socket, &has_seen, sizeof has_seen, 0) > 0 && has_seen;
}
