#include "cli/run/job.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/excluded.h"
#include "base/options.h"
#include "cli/messages.h"
#include "mpi/handover.h"
#include "profile/sum/wire.h"
#include "system/clock.h"

struct rank {
    struct cli_entry entry;
    kp_profile *sent; /* as it was at MPI_Finalize; kept until the command ends */
    bool is_merged;
};

static struct rank *find_rank(const struct cli_reports *reports, int pid) {
    for (size_t i = reports->ranks.count; i > 0; i--) {
        struct rank *rank = reports->ranks.items[i - 1];
        if (rank->entry.pid == pid)
            return rank;
    }
    return NULL;
}

static void send_own(int fd, struct cli_reports *reports, int pid) {
    struct kpi_arena *arena = &reports->names.arena;
    char name[CLI_STEM_SIZE];
    snprintf(name, sizeof name, "%d.json", pid);
    const struct cli_entry *entry = cli_read_entry(arena, reports->folder, name);
    struct rank *rank = entry ? kpi_new(arena, struct rank) : NULL;
    if (!rank || !(rank->sent = cli_gather(reports->folder, entry).profile))
        return;
    rank->entry = *entry;
    cli_append(arena, &reports->ranks, rank);
    char *bytes = malloc(kpi_wire_pack(rank->sent, NULL));
    if (bytes)
        kpi_send_all(fd, bytes, kpi_wire_pack(rank->sent, bytes));
    free(bytes);
}

/* It is written at once, since a launcher kills all ranks when one of them ends badly. */
static void take_merged(struct cli_reports *reports, int pid, const char *bytes, size_t length) {
    struct rank *rank = find_rank(reports, pid);
    if (!rank)
        return;
    kp_profile *merged = length ? kpi_wire_unpack(bytes, length) : NULL;
    rank->is_merged = merged || length == 0;
    if (merged) {
        merged->run.occasion = KPI_AT_EXIT;
        merged->run.number = 1;
        cli_deliver(reports,
                    &(struct cli_process){
                        .entry = &rank->entry, .profile = merged, .items = CLI_JOBS_ITEMS},
                    true);
    } else if (length) {
        cli_fail("the job's profile is lost: out of memory");
    }
    kp_profile_free(merged);
}

void cli_serve_rank(int listener, struct cli_reports *reports) {
    struct kpi_job_request request;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    size_t length;
    char *bytes = kpi_receive_all(fd, &length);
    if (bytes && length >= sizeof request) {
        memcpy(&request, bytes, sizeof request);
        if (request.step == KPI_FETCH_OWN)
            send_own(fd, reports, request.pid);
        else
            take_merged(reports, request.pid, bytes + sizeof request, length - sizeof request);
    }
    free(bytes);
    close(fd);
}

/* A file does not say how often a counter was added to, so its amount stands in. The count of
 * excluded calls is kprof's own, and comes when their caller ends. */
static double all_recorded(const kp_profile *profile) {
    double sum = profile->steps ? all_recorded(profile->steps) : 0;
    for (uint32_t i = 1; i < profile->node_count; i++) {
        const kp_node *node = profile->nodes[i];
        if (node->identity.kind != KPI_NODE_COUNTER)
            sum += (double)kpi_add(node->stats.count, node->open);
        else if (strcmp(kp_node_name(node), KPI_EXCLUDED_COUNTER) != 0)
            sum += kpi_most(node->amount, -node->amount);
    }
    return sum;
}

/* The way out of any program leaves a few samples, which are not worth a file. */
static bool has_gone_on(const struct cli_process *process, const kp_profile *sent) {
    const int64_t least_ns = 250 * KPI_MILLISECOND;
    return process->profile->run.epoch != sent->run.epoch ||
           all_recorded(process->profile) != all_recorded(sent) ||
           (process->has_found[CLI_LINES] && process->cpu_after_mpi_ns > least_ns);
}

/* As in the library, a rank reports only the calls after MPI_Finalize where the job's profile goes,
 * so that the files add up. A file of checkpoints stays whole. */
bool cli_deliver_beside_job(struct cli_reports *reports, const struct cli_process *process) {
    const struct rank *rank = find_rank(reports, process->entry->pid);
    if (!rank || !rank->is_merged || process->entry->started_ns != rank->entry.started_ns)
        return false;
    const kp_profile *whole = process->profile;
    struct cli_process part = *process;
    part.items = kpi_option(KPI_OPTION_CHECKPOINT) ? CLI_ALL_FILES : CLI_RANKS_FILES;
    cli_deliver(reports, &part, true);
    if (part.items == CLI_ALL_FILES)
        return true;
    cli_note_merged(&reports->names, process->entry, rank->sent->run.epoch);
    if (!has_gone_on(process, rank->sent))
        return true;
    kp_profile *rest = kp_profile_subtract(whole, rank->sent);
    part.items = CLI_JOBS_ITEMS;
    part.profile = rest ? rest : process->profile;
    cli_deliver(reports, &part, true);
    kp_profile_free(rest);
    return true;
}
