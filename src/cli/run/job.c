#include "cli/run/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/excluded.h"
#include "base/options.h"
#include "cli/messages.h"
#include "mpi/handover.h"
#include "profile/amounts.h"
#include "profile/sum/wire.h"
#include "system/clock.h"

struct rank {
    struct cli_entry entry;
    struct cli_process sent;  /* Its profile at MPI_Finalize is kept until the command ends. */
    int64_t requested_number; /* of its profile in the latest kp_mpi_write(), or 0 */
    int64_t merged_ns;        /* when its latest merge ended */
    bool is_merged;           /* at MPI_Finalize */
};

static struct rank *find_rank(const struct cli_reports *reports, int pid) {
    for (size_t i = reports->ranks.count; i > 0; i--) {
        struct rank *rank = reports->ranks.items[i - 1];
        if (rank->entry.pid == pid)
            return rank;
    }
    return NULL;
}

static struct rank *rank_of(const struct cli_reports *reports, const struct cli_entry *entry) {
    struct rank *rank = find_rank(reports, entry->pid);
    return rank && rank->entry.started_ns == entry->started_ns ? rank : NULL;
}

static struct rank *enter_rank(struct cli_reports *reports, int pid) {
    KPI_SCRATCH(scratch);
    char name[CLI_STEM_SIZE];
    snprintf(name, sizeof name, "%d.json", pid);
    const struct cli_entry *entry = cli_read_entry(&scratch, reports->folder, name);
    struct rank *rank = entry ? rank_of(reports, entry) : NULL;
    if (entry && !rank && (rank = kpi_new(&reports->names.arena, struct rank)))
        cli_append(&reports->names.arena, &reports->ranks, rank);
    if (rank) {
        kp_profile_free(rank->sent.profile);
        *rank = (struct rank){.entry = *entry};
    }
    return rank;
}

static void send_own(int fd, struct cli_reports *reports, int pid) {
    struct rank *rank = enter_rank(reports, pid);
    if (!rank)
        return;
    rank->sent = cli_gather(reports->folder, &rank->entry);
    for (int mode = 0; mode < CLI_MODES; mode++)
        reports->has_found[mode] |= rank->sent.has_found[mode];
    const kp_profile *own = rank->sent.profile;
    char *bytes = own ? malloc(kpi_wire_pack(own, NULL)) : NULL;
    if (bytes)
        kpi_send_all(fd, bytes, kpi_wire_pack(own, bytes));
    free(bytes);
}

static bool deliver_requested(struct cli_reports *reports, struct rank *rank) {
    struct cli_process own = rank->sent;
    own.items = CLI_RANKS_FILES;
    own.profile->run.occasion = KPI_ON_REQUEST;
    rank->requested_number = own.profile->run.number;
    return cli_deliver(reports, &own, false);
}

/* It is written at once, since a launcher kills all ranks when one of them ends badly. */
static bool take_merged(struct cli_reports *reports, struct kpi_job_request request,
                        const char *bytes, size_t length) {
    struct rank *rank = find_rank(reports, request.pid);
    if (!rank || !rank->sent.profile)
        return false;
    kp_profile *merged = length ? kpi_wire_unpack(bytes, length) : NULL;
    if (length && !merged) {
        cli_fail("the job's profile is lost: out of memory");
        return false;
    }
    cli_offer_name_to_earlier(reports, &rank->entry, true);
    rank->is_merged = request.step == KPI_TELL_LAST;
    bool is_saved = rank->is_merged || deliver_requested(reports, rank);
    if (!merged)
        return is_saved;
    merged->run.occasion = rank->is_merged ? KPI_AT_EXIT : KPI_ON_REQUEST;
    merged->run.number = rank->sent.profile->run.number;
    struct cli_entry job = rank->entry;
    job.is_job = true;
    is_saved &= cli_deliver(reports,
                            &(struct cli_process){.entry = &job,
                                                  .profile = merged,
                                                  .items = CLI_JOBS_ITEMS,
                                                  .was_asked_for = !rank->is_merged},
                            rank->is_merged);
    kp_profile_free(merged);
    return is_saved;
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
        else if (take_merged(reports, request, bytes + sizeof request, length - sizeof request))
            kpi_send_all(fd, "", 1);
        struct rank *rank = find_rank(reports, request.pid);
        if (rank)
            rank->merged_ns = kpi_monotonic_ns();
    }
    kpi_buffer_free(bytes);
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

static double growth(const struct kpi_metric *metric, const kp_profile *from,
                     const kp_profile *to) {
    return kpi_add_known(0, kpi_held_amount(metric, &to->root).total) -
           (from ? kpi_add_known(0, kpi_held_amount(metric, &from->root).total) : 0);
}

/* The rest of MPI_Finalize and the way out leave some samples and allocations, which are not worth
 * a file. Only --mpi knows when MPI_Finalize has returned. `merged_part` may be NULL. */
static bool has_many_figures(const struct cli_process *process, const struct rank *rank,
                             const kp_profile *merged_part) {
    const double least_cpu_ns = 250 * KPI_MILLISECOND, least_bytes = 1 << 20;
    const int64_t least_wall_ns = 500 * KPI_MILLISECOND;
    int64_t wall_ns = rank->is_merged && process->wall_after_mpi_ns
                          ? process->wall_after_mpi_ns
                          : process->ended_ns - rank->merged_ns;
    double cpu_ns = rank->is_merged && process->cpu_after_mpi_ns
                        ? (double)process->cpu_after_mpi_ns
                        : growth(KPI_METRIC(SAMPLED), merged_part, process->profile);
    return (process->has_found[CLI_LINES] && cpu_ns > least_cpu_ns) ||
           (process->has_found[CLI_WAITS] && wall_ns > least_wall_ns) ||
           growth(KPI_METRIC(HEAP_BYTES), merged_part, process->profile) > least_bytes;
}

static bool has_gone_on(const struct cli_process *process, const struct rank *rank) {
    const kp_profile *whole = process->profile, *sent = rank->sent.profile;
    return whole->run.epoch != sent->run.epoch || all_recorded(whole) != all_recorded(sent) ||
           has_many_figures(process, rank, sent);
}

bool cli_is_negligible_remainder(const struct cli_reports *reports,
                                 const struct cli_process *remainder) {
    const struct rank *rank = rank_of(reports, remainder->entry);
    return rank && !has_many_figures(remainder, rank, NULL);
}

bool cli_is_in_requested_merge(const struct cli_reports *reports,
                               const struct cli_process *process) {
    const struct rank *rank = rank_of(reports, process->entry);
    return rank && rank->requested_number == process->profile->run.number;
}

/* As in the library, a rank reports only the calls after MPI_Finalize where the job's profile goes,
 * so that the files add up. A file of checkpoints stays whole. */
bool cli_deliver_beside_job(struct cli_reports *reports, const struct cli_process *process) {
    const struct rank *rank = rank_of(reports, process->entry);
    if (!rank || !rank->is_merged)
        return false;
    const kp_profile *whole = process->profile, *sent = rank->sent.profile;
    struct cli_process part = *process;
    part.items = kpi_option(KPI_OPTION_CHECKPOINT) ? CLI_ALL_FILES : CLI_RANKS_FILES;
    cli_deliver(reports, &part, true);
    if (part.items == CLI_ALL_FILES)
        return true;
    cli_note_merged(&reports->names, process->entry, sent->run.epoch);
    if (!has_gone_on(process, rank))
        return true;
    kp_profile *rest = kp_profile_subtract(whole, sent);
    part.items = CLI_JOBS_ITEMS;
    part.profile = rest ? rest : process->profile;
    cli_deliver(reports, &part, true);
    kp_profile_free(rest);
    return true;
}
