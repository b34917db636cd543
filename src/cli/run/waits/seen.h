/* The waits that the command has seen in each process. It keeps them until it ends. */
#ifndef CLI_RUN_WAITS_SEEN_H
#define CLI_RUN_WAITS_SEEN_H

#include "cli/run/draft.h"
#include "cli/run/waits/walk.h"

/* A copy of one of the program's scopes. NULL stands for none. */
struct cli_seen_scope {
    uint64_t address; /* of its path */
    const struct cli_seen_scope *parent;
    const char *name, *file; /* the first is NULL until it has been read */
    int line;
    uint64_t function_key;
    struct cli_scope in_draft;
};

/* A call stack in a scope, and the time that threads have waited there. */
struct cli_wait {
    const struct cli_seen_scope *scope;
    const struct cli_wait *caller;
    struct cli_code code; /* without an object, it stands for unknown outer frames */
    int64_t samples, ns;
    struct kpi_stack *in_draft;
};

/* A program may reset several times before the command has read the profile of an earlier epoch. */
enum { CLI_MOST_PAST_EPOCHS = 256 };

struct cli_waits {
    int64_t pid, started_ns; /* as in its tally */
    struct kpi_set scopes, stacks;
    int64_t doubtful_ns; /* Late looks may have put this much on a wrong stack, or none. */
    uint32_t epoch, forgotten_epoch;
    struct cli_wait_figures *past; /* the oldest first */
    int past_count;
    int refusal; /* the errno with which the kernel has kept a thread from view, or 0 */
    bool is_full;
};

/* These three find or make their item, and give NULL without memory. */
struct cli_waits *cli_waits_of(int pid, int64_t started_ns);
struct cli_seen_scope *cli_seen_scope_at(struct cli_waits *waits, uint64_t address);
struct cli_wait *cli_wait_at(struct cli_waits *waits, const struct cli_seen_scope *scope,
                             const struct cli_walk *walk);

/* A copy that lasts as long as the waits do. */
const char *cli_keep_text(const char *text);

/* Puts the figures aside and clears them if the process has been reset since the last call. */
void cli_enter_epoch(struct cli_waits *waits, uint32_t epoch);

/* Adds the waits of a tally's process to `tallied`, and warns of those that are missing. */
void cli_add_waits(struct cli_draft *draft, const struct cli_tally_copy *copy);

#endif
