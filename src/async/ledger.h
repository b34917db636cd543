/* What became of each piece of device work. Each list of pending timers has a ledger, and so have
 * the kernels. The caller keeps other writers of that ledger away, and its own signal handlers. */
#ifndef KPI_ASYNC_LEDGER_H
#define KPI_ASYNC_LEDGER_H

#include "async/accounts.h"
#include "async/streams.h"

/* All zero is an empty ledger. */
struct kpi_ledger {
    struct kpi_account *accounts, *last_used;
    struct kpi_tree *book;
};

/* For a call that waits for its device, and so ends as its time comes in. */
#define KPI_WHEN_RESOLVED INT64_MIN

/* Where a piece of device work is to be booked. */
struct kpi_ticket {
    struct kpi_account_key account;
    /* The steps in which it and its holder were issued. Either may be NULL. */
    struct kpi_path *step, *holders_step;
    uint32_t epoch;
    bool holds_others;  /* on its own queue */
    int64_t stands_for; /* how many calls, under sampling */
    int64_t bytes;
    int64_t ended_at; /* when the scope or the launch did, on the host */
    int64_t call;     /* its number on its thread, from 1; 0 if that is not known */
};

/* Told of each piece of work, by one thread at a time, with its start on the host's clock. `place`
 * is NULL if that is not known. */
typedef void kpi_ledger_listener(const struct kpi_ticket *ticket,
                                 const struct kpi_device_place *place, int64_t start_ns,
                                 int64_t ns);
extern kpi_ledger_listener *kpi_ledger_listen; /* NULL unless a GPU is or may soon be metered */

static inline bool kpi_ledger_wants_places(void) {
    return kpi_load_relaxed(&kpi_process_recorder.trace_size) ||
           kpi_load_relaxed(&kpi_ledger_listen);
}

/* These do nothing if there has been a reset since the ticket's epoch. */
void kpi_ledger_pass_over(struct kpi_ledger *ledger, const struct kpi_ticket *ticket);
void kpi_ledger_issue(struct kpi_ledger *ledger, const struct kpi_ticket *ticket,
                      const char *backend_name, int64_t marker_ticks);
/* A negative time counts the work as dropped. `place` may be NULL. */
void kpi_ledger_resolve(struct kpi_ledger *ledger, const struct kpi_ticket *ticket, int64_t ns,
                        const struct kpi_device_place *place);

/* Adds all ledgers to a snapshot, before the threads. */
void kpi_ledger_collect(kp_profile *profile);
void kpi_ledger_after_fork(void);

#endif
