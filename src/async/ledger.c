#include "async/ledger.h"

#include <pthread.h>

/* For what all ledgers share: the label, the streams and the listener. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

kpi_ledger_listener *kpi_ledger_listen;

/* The label is the first backend's name, until a backend with another name is used. */
static char first_name[KPI_DEVICE_LABEL_SIZE];
static const char *label;

static void note_name(const char *name) {
    const char *known = kpi_load(&label);
    if (known && (known != first_name || !strcmp(name, known)))
        return;
    char printable[sizeof first_name];
    kpi_copy_printable(printable, sizeof printable, name);
    pthread_mutex_lock(&mutex);
    if (!label)
        kpi_store(&label, memcpy(first_name, printable, sizeof first_name));
    else if (strcmp(printable, first_name) != 0)
        kpi_store(&label, "device");
    pthread_mutex_unlock(&mutex);
}

static bool has_key(const struct kpi_account *account, const struct kpi_account_key *key) {
    return account->key.path == key->path && account->key.holder == key->holder &&
           account->key.on_other_queue == key->on_other_queue;
}

/* Finds or makes an account, and clears it if it is of an earlier epoch. */
static struct kpi_account *find_account(struct kpi_account **trie,
                                        const struct kpi_account_key *key, uint32_t epoch) {
    struct kpi_account **slot = trie;
    for (uint64_t turns = kpi_mix((uintptr_t)key->holder + key->path->id);
         *slot && !has_key(*slot, key); turns >>= 1)
        slot = &(*slot)->branch[turns & 1];
    if (!*slot)
        *slot = kpi_account_new(key);
    struct kpi_account *account = *slot;
    if (account && account->epoch != epoch) {
        for (int i = 0; i < KPI_SUM_COUNT; i++)
            kpi_store(&account->sums[i], 0);
        kpi_store(&account->epoch, epoch);
    }
    return account;
}

static inline struct kpi_account *account_of(struct kpi_ledger *ledger,
                                             const struct kpi_ticket *ticket) {
    if (ticket->epoch != kpi_load(&kpi_process_recorder.epoch))
        return NULL;
    struct kpi_account *last = ledger->last_used;
    if (last && last->epoch == ticket->epoch && has_key(last, &ticket->account))
        return last;
    return ledger->last_used = find_account(&ledger->accounts, &ticket->account, ticket->epoch);
}

void kpi_ledger_pass_over(struct kpi_ledger *ledger, const struct kpi_ticket *ticket) {
    struct kpi_account *account = account_of(ledger, ticket);
    if (account)
        kpi_account_add(account, KPI_SUM_UNSAMPLED, 1);
}

void kpi_ledger_issue(struct kpi_ledger *ledger, const struct kpi_ticket *ticket,
                      const char *backend_name, int64_t marker_ticks) {
    note_name(backend_name);
    struct kpi_account *account = account_of(ledger, ticket);
    if (account) {
        kpi_account_add(account, KPI_SUM_ISSUED, 1);
        kpi_account_add(account, KPI_SUM_MARKER_TICKS, kpi_max(marker_ticks, 0));
    }
}

static void locate(const struct kpi_ticket *ticket, int64_t ns,
                   const struct kpi_device_place *place) {
    kpi_ledger_listener *listen = kpi_load(&kpi_ledger_listen);
    if (!place && !listen)
        return;
    pthread_mutex_lock(&mutex);
    int64_t start_ns = 0;
    bool is_placed = place && kpi_streams_add(ticket->account.path, place, ns, &start_ns);
    if (listen)
        listen(ticket, is_placed ? place : NULL, start_ns, ns);
    pthread_mutex_unlock(&mutex);
}

static void add_to_step(struct kpi_ledger *ledger, struct kpi_path *step, uint32_t epoch,
                        enum kpi_sum part, int64_t ns) {
    struct kpi_account *account =
        step ? find_account(&ledger->accounts, &(struct kpi_account_key){.path = step}, epoch)
             : NULL;
    if (account)
        kpi_account_add(account, part, ns);
}

static bool has_cell(struct kpi_ledger *ledger, struct kpi_account *account) {
    if (!ledger->book)
        ledger->book = kpi_book_new();
    if (!account->times && ledger->book)
        kpi_store(&account->times, kpi_book_new_cell(ledger->book, account->key.path));
    return account->times != NULL;
}

static void add_time(struct kpi_ledger *ledger, struct kpi_account *account,
                     const struct kpi_ticket *ticket, int64_t ns) {
    int64_t others = ticket->stands_for - 1, implied_ns = others ? kpi_scale(ns, others, 1) : 0;
    kpi_account_add(account, KPI_SUM_TIMED_NS, ns);
    if (others) {
        kpi_account_add(account, KPI_SUM_IMPLIED_CALLS, others);
        kpi_account_add(account, KPI_SUM_IMPLIED_NS, implied_ns);
    }
    int64_t ended_at = ticket->ended_at == KPI_WHEN_RESOLVED
                           ? kpi_clock_now(&kpi_process_recorder.clock)
                           : ticket->ended_at;
    kpi_book_add(ledger->book, account->times, ticket->epoch, ns, ended_at, ticket->call);
    int64_t block_ns = kpi_add(ns, implied_ns);
    add_to_step(ledger, ticket->step, ticket->epoch,
                ticket->holds_others ? KPI_SUM_HOLDERS_NS : KPI_SUM_LEAVES_NS, block_ns);
    add_to_step(ledger, ticket->holders_step, ticket->epoch, KPI_SUM_HELD_NS, block_ns);
}

void kpi_ledger_resolve(struct kpi_ledger *ledger, const struct kpi_ticket *ticket, int64_t ns,
                        const struct kpi_device_place *place) {
    struct kpi_account *account = account_of(ledger, ticket);
    if (!account)
        return;
    if (ns >= 0 && has_cell(ledger, account))
        add_time(ledger, account, ticket, ns);
    else
        kpi_account_add(account, KPI_SUM_DROPPED, 1);
    if (ticket->bytes > 0) {
        kpi_account_add(account, KPI_SUM_TRANSFERS, 1);
        kpi_account_add(account, KPI_SUM_BYTES, ticket->bytes);
    }
    locate(ticket, ns, place);
}

void kpi_ledger_collect(kp_profile *profile) {
    kpi_accounts_collect(profile);
    kpi_streams_collect(profile);
    const char *name = kpi_load(&label);
    if (name)
        memcpy(profile->run.device_label, name, strlen(name) + 1);
}

void kpi_ledger_after_fork(void) {
    pthread_mutex_init(&mutex, NULL);
    kpi_accounts_after_fork();
    kpi_streams_after_fork();
}
