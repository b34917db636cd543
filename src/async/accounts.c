#include "async/accounts.h"

#include "profile/counters.h"

static struct kpi_arena arena;
static struct kpi_account *newest; /* of all ledgers */

struct kpi_account *kpi_account_new(const struct kpi_account_key *key) {
    struct kpi_account *account = kpi_allocate_aligned(&arena, sizeof *account, 64);
    if (!account) {
        kpi_warn_out_of_memory(&kpi_process_diagnostics);
        return NULL;
    }
    account->key = *key;
    account->older = kpi_load(&newest);
    while (!kpi_compare_swap(&newest, &account->older, account))
        continue;
    return account;
}

static bool is_current(const struct kpi_account *account) {
    return kpi_load(&account->epoch) == kpi_load(&kpi_process_recorder.epoch);
}

static int64_t sum_of(const struct kpi_account *account, enum kpi_sum sum) {
    return is_current(account) ? kpi_load(&account->sums[sum]) : 0;
}

static bool is_of_step(const struct kpi_account *account) {
    return account->key.path->identity.kind == KPI_NODE_STEP;
}

static void add_bytes(kp_profile *profile, kp_node *scope, const struct kpi_account *account) {
    const struct kpi_identity bytes = kpi_identity_of_text(KPI_BYTES_COUNTER, KPI_NODE_COUNTER);
    int64_t transfers = sum_of(account, KPI_SUM_TRANSFERS);
    kp_node *counter = transfers ? kpi_profile_child(profile, scope, &bytes) : NULL;
    if (counter) {
        counter->stats.count += transfers;
        counter->amount += (double)sum_of(account, KPI_SUM_BYTES);
    }
}

/* What was issued is read last, so that no call is seen to be resolved and not yet issued. */
static void collect(const struct kpi_collection *collection, const struct kpi_account *account) {
    kp_node *scope = kpi_node_of(collection, account->key.path);
    kp_node *device = kpi_profile_device(collection->profile, scope);
    if (!device)
        return;
    int64_t calls_before = device->stats.count, ns_before = device->total_ns;
    const struct kpi_cell *times = kpi_load(&account->times);
    if (times)
        kpi_book_collect(collection, device, times);
    if (account->key.on_other_queue)
        device->detached_ns = kpi_add(device->detached_ns, device->total_ns - ns_before);
    int64_t dropped = sum_of(account, KPI_SUM_DROPPED);
    device->dropped += dropped;
    device->unsampled += sum_of(account, KPI_SUM_UNSAMPLED);
    device->pending +=
        sum_of(account, KPI_SUM_ISSUED) - dropped - (device->stats.count - calls_before);
    scope->marker_ns +=
        kpi_ticks_to_ns(sum_of(account, KPI_SUM_MARKER_TICKS), collection->ns_per_tick);
    add_bytes(collection->profile, scope, account);
}

void kpi_accounts_collect(kp_profile *profile) {
    struct kpi_collection collection = kpi_collection_of(profile, &kpi_process_recorder);
    for (const struct kpi_account *account = kpi_load(&newest); account; account = account->older)
        if (is_current(account) && !is_of_step(account))
            collect(&collection, account);
}

/* Returns the scope's device node, or NULL unless some call has been timed. */
static kp_node *times_of(const kp_profile *profile, const kp_node *scope) {
    kp_node *device = kpi_profile_lookup_device(profile, scope);
    return device && device->stats.count > 0 ? device : NULL;
}

static kp_node *times_at(const struct kpi_collection *collection, const struct kpi_path *path) {
    return path ? times_of(collection->profile, kpi_node_of(collection, path)) : NULL;
}

/* The sums of all accounts of one node. */
typedef int64_t node_sums[KPI_SUM_COUNT];

static void add_up(node_sums sums, const struct kpi_account *account) {
    for (int i = 0; i < KPI_SUM_COUNT; i++)
        sums[i] = kpi_add(sums[i], sum_of(account, (enum kpi_sum)i));
}

/* Estimates the time of the calls that sampling passed over. Calls from before sampling began stand
 * for no others, so a slow first call counts only once. */
static void estimate_total(kp_node *device, const node_sums sums) {
    int64_t calls = sums[KPI_SUM_IMPLIED_CALLS];
    device->unsampled_ns = calls ? kpi_scale(sums[KPI_SUM_IMPLIED_NS], device->unsampled, calls)
                                 : kpi_scale(device->stats.last, device->unsampled, 1);
    device->total_ns = device->self_ns = kpi_add(device->stats.sum, device->unsampled_ns);
}

static void take_from(kp_node *holder, int64_t ns) {
    if (holder)
        holder->self_ns = kpi_max(0, holder->self_ns - ns);
}

/* A node's time is taken from its holders in proportion to their accounts, which may have grown
 * since `all` was summed. */
static void take_from_holder(const struct kpi_collection *collection,
                             const struct kpi_account *account, node_sums *all) {
    int64_t part = kpi_add(sum_of(account, KPI_SUM_TIMED_NS), sum_of(account, KPI_SUM_IMPLIED_NS));
    const kp_node *device = part > 0 ? times_at(collection, account->key.path) : NULL;
    if (!device)
        return;
    const int64_t *sums = all[device->index];
    int64_t whole = kpi_max(part, kpi_add(sums[KPI_SUM_TIMED_NS], sums[KPI_SUM_IMPLIED_NS]));
    take_from(times_at(collection, account->key.holder), kpi_scale(device->total_ns, part, whole));
}

/* A kernel counts as being on the queue of the nearest device scope around it. */
static void take_kernel(const kp_profile *profile, const kp_node *kernel) {
    const kp_node *device = times_of(profile, kernel), *scope = kernel->parent;
    while (scope && !times_of(profile, scope))
        scope = scope->parent;
    if (device)
        take_from(times_of(profile, scope), device->total_ns);
}

static void settle_scopes(kp_profile *profile, const struct kpi_account *first, node_sums *all) {
    struct kpi_collection collection = kpi_collection_of(profile, &kpi_process_recorder);
    for (const struct kpi_account *account = first; account; account = account->older) {
        bool has_times =
            sum_of(account, KPI_SUM_TIMED_NS) || sum_of(account, KPI_SUM_IMPLIED_CALLS);
        const kp_node *device = has_times ? times_at(&collection, account->key.path) : NULL;
        if (device)
            add_up(all[device->index], account);
    }
    for (uint32_t i = 1; i < profile->node_count; i++)
        if (profile->nodes[i]->identity.kind == KPI_NODE_DEVICE && profile->nodes[i]->stats.count)
            estimate_total(profile->nodes[i], all[i]);
    for (const struct kpi_account *account = first; account; account = account->older)
        take_from_holder(&collection, account, all);
    for (uint32_t i = 1; i < profile->node_count; i++)
        if (profile->nodes[i]->identity.kind == KPI_NODE_KERNEL)
            take_kernel(profile, profile->nodes[i]);
}

static void settle_steps(kp_profile *profile, const struct kpi_account *first, node_sums *all) {
    for (const struct kpi_account *account = first; account; account = account->older) {
        kp_node *step = is_of_step(account) ? kpi_step_node(profile, account->key.path) : NULL;
        if (!step)
            continue;
        int64_t *sums = all[step->index];
        add_up(sums, account);
        step->device_under_ns = kpi_add(
            sums[KPI_SUM_LEAVES_NS], kpi_max(0, sums[KPI_SUM_HOLDERS_NS] - sums[KPI_SUM_HELD_NS]));
    }
}

void kpi_accounts_settle(kp_profile *profile) {
    const struct kpi_account *first = kpi_load(&newest);
    if (!first || !profile->steps)
        return;
    KPI_SCRATCH(scratch);
    uint32_t scopes = profile->node_count;
    node_sums *all = kpi_allocate(&scratch, (scopes + profile->steps->node_count) * sizeof *all);
    profile->arena->failed |= !all;
    if (all) {
        settle_scopes(profile, first, all);
        settle_steps(profile, first, all + scopes);
    }
}

void kpi_accounts_after_fork(void) {
    newest = NULL;
}
