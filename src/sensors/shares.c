#include "sensors/shares.h"

/* A device time that comes after its window has left the ring is scaled up from the rest of its
 * scope, and the idle energy is then unattributed. */
enum { MOST_WINDOWS = 4096, MOST_SHARES = 65536 };

/* The energy of one path. The root's own energy is the idle energy. */
struct account {
    struct sums {
        kp_usage usage;
        double self_ns;
        double alone_joules, alone_ns; /* whose ratio is its power */
    } sums, saved;
    double all_ns, all_held_ns; /* also of calls, or parts of them, that are in no window */
    bool lacks_calls, has_rested;
    double ns, inner_ns; /* zero between passes */
    struct share *latest;
    uint64_t latest_window;
    struct account *parent, *older;
};

struct share {
    struct account *account, *holder;
    struct share *next;
    double ns, self_ns;
    uint32_t sure_depth;
};

struct window {
    int64_t start, end;
    int64_t first, last; /* of the work in it */
    double joules;
    struct share *shares;
    bool is_blurred;
};

struct kpi_shares {
    struct kpi_arena *arena;
    int64_t start, last_work;
    bool has_work, lacks_calls;
    uint64_t oldest, open;
    size_t share_count;
    struct share *spare;
    struct account *newest;
    struct window windows[MOST_WINDOWS];
    struct account
        *accounts[KPI_MOST_METERED_PATHS]; /* by id; pages that are not used take no memory */
};

static struct window *window_at(struct kpi_shares *shares, uint64_t number) {
    return &shares->windows[number % MOST_WINDOWS];
}

/* Recurses no deeper than the tree. */
static struct account *account_of(struct kpi_shares *shares, struct kpi_path *path) {
    if (path->id >= KPI_MOST_METERED_PATHS)
        return NULL;
    if (shares->accounts[path->id])
        return shares->accounts[path->id];
    struct account *parent = path->parent ? account_of(shares, path->parent) : NULL;
    struct account *account =
        parent || !path->parent ? kpi_new(shares->arena, struct account) : NULL;
    if (!account)
        return NULL;
    account->sums.usage.path = path;
    account->parent = parent;
    account->older = shares->newest;
    return shares->newest = shares->accounts[path->id] = account;
}

static void open_window(struct kpi_shares *shares, int64_t now_ns) {
    *window_at(shares, shares->open) =
        (struct window){.start = now_ns, .end = INT64_MAX, .first = INT64_MAX};
}

struct kpi_shares *kpi_shares_new(struct kpi_arena *arena, int64_t now_ns) {
    struct kpi_shares *shares = kpi_new(arena, struct kpi_shares);
    if (!shares)
        return NULL;
    shares->arena = arena;
    shares->start = now_ns;
    open_window(shares, now_ns);
    return account_of(shares, &kpi_process_recorder.paths.root) ? shares : NULL;
}

static void take_from(struct account *outer, double ns) {
    while (outer && outer->ns <= 0)
        outer = outer->parent;
    if (outer)
        outer->inner_ns += ns;
}

static void end_pass(const struct share *first) {
    for (const struct share *share = first; share; share = share->next)
        for (struct account *account = share->account; account; account = account->parent)
            account->ns = account->inner_ns = 0;
}

/* Sets the self times, and that of `idle`, which goes in front of them. Returns by how much they
 * must shrink to fill the busy time, which is less than their sum where queues overlap. */
static double find_self_times(const struct window *window, struct share *idle) {
    double sum = 0;
    for (const struct share *share = window->shares; share; share = share->next)
        share->account->ns += share->ns;
    for (const struct share *share = window->shares; share; share = share->next)
        take_from(share->holder, share->ns);
    for (struct share *share = window->shares; share; share = share->next) {
        share->self_ns = share->ns * kpi_most(0, 1 - share->account->inner_ns / share->account->ns);
        sum += share->self_ns;
    }
    end_pass(window->shares);
    double length = (double)(window->end - window->start);
    double busy = kpi_least(sum, (double)(kpi_min(window->last, window->end) - window->first));
    double shrink = busy > 0 ? busy / sum : 1;
    idle->self_ns = (length - kpi_most(0, busy)) / shrink;
    idle->next = window->shares;
    return shrink / kpi_most(1, length);
}

/* Shares by time alone would give a frugal scope a part of its hungry neighbour's energy at every
 * border. So each weighs in with the power that it has drawn when it was alone. */
static double weight_of(const struct share *share, const struct window *window) {
    const struct sums *sums = &share->account->sums;
    return share->self_ns *
           (sums->alone_joules > 0
                ? sums->alone_joules / sums->alone_ns
                : window->joules / kpi_most(1, (double)(window->end - window->start)));
}

/* Learns the power of each scope that had the window to itself. `part` turns a self time into a
 * part of the window. */
static void learn(const struct window *window, const struct share *first, double part) {
    for (const struct share *share = first; share && window->joules > 0; share = share->next) {
        struct sums *sums = &share->account->sums;
        if (share->self_ns * part >= KPI_ALONE && sums->usage.path->depth <= share->sure_depth) {
            sums->alone_joules += window->joules;
            sums->alone_ns += (double)(window->end - window->start);
        }
    }
}

static void share_out(const struct window *window, const struct share *first, double part) {
    double weights = 0;
    for (const struct share *share = first; share; share = share->next) {
        weights += weight_of(share, window);
        for (struct account *account = share->account; account; account = account->parent)
            account->ns +=
                account->sums.usage.path->depth <= share->sure_depth ? share->self_ns : 0;
    }
    bool is_gap = window->joules < 0;
    for (const struct share *share = first; share; share = share->next) {
        double joules =
            !is_gap && weights > 0 ? window->joules * weight_of(share, window) / weights : 0;
        share->account->sums.usage.of[KPI_SELF_JOULES] += joules;
        share->account->sums.self_ns += is_gap ? 0 : share->self_ns;
        for (struct account *account = share->account; account->parent; account = account->parent) {
            double *of = account->sums.usage.of;
            of[KPI_DURATION_NS] += share->self_ns;
            of[KPI_GAP_NS] += is_gap ? share->self_ns : 0;
            of[KPI_JOULES] += joules;
            if (account->ns * part >= KPI_ALONE && !window->is_blurred && !is_gap) {
                of[KPI_RESOLVED_JOULES] += joules;
                of[KPI_UPDATES] += share->self_ns / account->ns;
            }
        }
    }
    end_pass(first);
}

/* Adds the windows before `end` to the sums. Those that start from `until` on are left out. */
static void add_up(struct kpi_shares *shares, uint64_t end, int64_t until) {
    struct share idle = {.account = shares->accounts[0]};
    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t i = shares->oldest; i < end && window_at(shares, i)->start < until; i++) {
            const struct window *window = window_at(shares, i);
            (pass == 0 ? learn : share_out)(window, &idle, find_self_times(window, &idle));
        }
    }
}

static void settle_older_half(struct kpi_shares *shares) {
    uint64_t end = (shares->oldest + shares->open + 1) / 2;
    add_up(shares, end, INT64_MAX);
    for (; shares->oldest < end; shares->oldest++) {
        struct window *window = window_at(shares, shares->oldest);
        for (struct share *share; (share = window->shares); shares->share_count--) {
            window->shares = share->next;
            share->next = shares->spare;
            shares->spare = share;
        }
    }
}

void kpi_shares_close(struct kpi_shares *shares, int64_t now_ns, double joules, bool is_blurred) {
    struct window *window = window_at(shares, shares->open++);
    window->end = now_ns;
    window->joules = joules;
    window->is_blurred = is_blurred;
    if (shares->open - shares->oldest == MOST_WINDOWS)
        settle_older_half(shares);
    open_window(shares, now_ns);
}

static struct share *share_in(struct kpi_shares *shares, uint64_t number, struct account *account,
                              struct account *holder, const struct kpi_work *work) {
    struct share *share = account->latest_window == number ? account->latest : NULL;
    if (share && share->holder == holder && share->sure_depth == work->sure_depth)
        return share;
    share = shares->spare;
    if (share)
        shares->spare = share->next;
    else if (shares->share_count == MOST_SHARES || !(share = kpi_new(shares->arena, struct share)))
        return NULL;
    struct window *window = window_at(shares, number);
    *share = (struct share){account, holder, window->shares, 0, 0, work->sure_depth};
    shares->share_count++;
    account->latest_window = number;
    return account->latest = window->shares = share;
}

void kpi_shares_add_gap(struct kpi_shares *shares, struct kpi_path *path, int64_t ns) {
    for (struct account *account = ns > 0 ? account_of(shares, path) : NULL; account;
         account = account->parent) {
        account->sums.usage.of[KPI_DURATION_NS] += (double)ns;
        account->sums.usage.of[KPI_GAP_NS] += (double)ns;
    }
}

void kpi_shares_add_rest(struct kpi_shares *shares, struct kpi_path *path) {
    for (struct account *account = account_of(shares, path); account; account = account->parent)
        account->has_rested = true;
    shares->has_work = true;
}

void kpi_shares_add(struct kpi_shares *shares, const struct kpi_work *work) {
    int64_t start = kpi_max(work->start_ns, shares->start), end = work->end_ns;
    if (start > work->start_ns)
        kpi_shares_add_gap(shares, work->path, kpi_min(start, end) - work->start_ns);
    struct account *account = end > start ? account_of(shares, work->path) : NULL;
    if (!account)
        return;
    struct account *holder = work->holder ? account_of(shares, work->holder) : NULL;
    while (shares->share_count > MOST_SHARES - MOST_WINDOWS && shares->oldest < shares->open)
        settle_older_half(shares);
    uint64_t number = shares->oldest;
    for (uint64_t step = MOST_WINDOWS / 2; step > 0; step /= 2)
        if (number + step <= shares->open && window_at(shares, number + step)->start <= start)
            number += step;
    int64_t booked = 0;
    for (; number <= shares->open && window_at(shares, number)->start < end; number++) {
        struct window *window = window_at(shares, number);
        int64_t from = kpi_max(start, window->start), to = kpi_min(end, window->end);
        struct share *share = to > from ? share_in(shares, number, account, holder, work) : NULL;
        if (!share)
            continue;
        share->ns += (double)(to - from);
        booked += to - from;
        window->first = kpi_min(window->first, from);
        window->last = kpi_max(window->last, to);
    }
    double ns = (double)(end - start) * (double)work->stands_for;
    account->all_ns += ns;
    if (holder)
        holder->all_held_ns += ns;
    if (ns > (double)booked)
        account->lacks_calls = shares->lacks_calls = true;
    shares->has_work = true;
    shares->last_work = kpi_max(shares->last_work, end);
}

kp_usage *kpi_shares_step(struct kpi_shares *shares, struct kpi_path *step) {
    struct account *account = account_of(shares, step);
    return account ? &account->sums.usage : NULL;
}

/* Time that is in no window, since sampling passed over it or it came too late, is taken to have
 * drawn the same power as the rest of its scope. */
static void scale_up(const struct kpi_shares *shares) {
    for (struct account *account = shares->newest; account; account = account->older)
        account->ns = account->all_ns;
    for (struct account *account = shares->newest; account; account = account->older)
        take_from(account, account->all_held_ns);
    for (struct account *account = shares->newest; account; account = account->older) {
        double *self = &account->sums.usage.of[KPI_SELF_JOULES];
        if (account->lacks_calls && account->sums.self_ns > 0) {
            double ns = kpi_most(0, account->ns - account->inner_ns);
            double more = *self * (ns / account->sums.self_ns - 1);
            *self += more;
            for (struct account *outer = account; outer; outer = outer->parent)
                outer->sums.usage.of[KPI_JOULES] += more;
        }
        account->ns = account->inner_ns = 0;
    }
}

void kpi_shares_collect(struct kpi_shares *shares, const struct kpi_collection *collection,
                        struct kpi_sensor *sensor, bool is_pending) {
    kp_profile *profile = collection->profile;
    for (struct account *account = shares->newest; account; account = account->older)
        account->saved = account->sums;
    add_up(shares, shares->open, is_pending ? shares->last_work : INT64_MAX);
    scale_up(shares);
    bool has_joules = false;
    for (struct account *account = shares->newest; account; account = account->older)
        has_joules |= account->sums.usage.of[KPI_SELF_JOULES] > 0;
    for (struct account *account = shares->newest; account; account = account->older) {
        const kp_usage *usage = &account->sums.usage;
        if (!account->parent)
            sensor->idle_joules =
                shares->has_work && !shares->lacks_calls ? usage->of[KPI_SELF_JOULES] : -1;
        else if (usage->path->identity.kind == KPI_NODE_STEP)
            kpi_sensor_add(profile, sensor, KPI_STEPS, usage, kpi_step_node(profile, usage->path));
        else if (usage->of[KPI_JOULES] > 0 || (account->has_rested && has_joules))
            kpi_sensor_add(profile, sensor, KPI_SCOPES, usage,
                           kpi_node_of(collection, usage->path));
        account->sums = account->saved;
    }
}
