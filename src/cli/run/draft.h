/* One process's profile while it is put together from what the core wrote and from its tallies.
 * In both of those, an instrumented function's name is still a token that holds its address. */
#ifndef CLI_RUN_DRAFT_H
#define CLI_RUN_DRAFT_H

#include "preload/protocol.h"
#include "profile/profile.h"

struct cli_draft {
    struct kpi_arena *scratch;
    const kp_profile *written; /* by the core; it may have no scopes */
    kp_profile *tallied;       /* the call stacks, with the scopes that they hang from */
    kp_profile *profile;       /* the result */
    struct kpi_set objects;    /* the user's programs and libraries that lacked a name or a line */
    struct kpi_set addresses;  /* the frames of each address that has been looked up */
    struct kpi_set homes;      /* of the user's functions; see symbols/namesakes.h */
    bool has_functions, has_regions, has_samples, has_waits, has_allocations;
    bool has_later_figures; /* the modes have some from after a later reset */
};

/* Adds a warning to the result. */
void cli_draft_warn(struct cli_draft *draft, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct cli_scope {
    kp_node *tallied;
    const kp_node *written; /* NULL if the core's profile lacks it */
};

/* Finds or makes a scope of `tallied`. The file may be empty, and the key of KP_FUNC 0. */
struct cli_scope cli_draft_scope(struct cli_draft *draft, struct cli_scope parent, const char *name,
                                 const char *file, int line, uint64_t function_key);

struct cli_tally_copy {
    const struct kpi_tally *tally;
    size_t size; /* how much of it has been read */
    int pid;
    int64_t wall_ns; /* 0 if unknown */
    uint32_t epoch;  /* that of the calls that its figures go with */
    bool is_earlier; /* the profile is not a last one, so it gets no later epoch's figures */
};

/* Adds a tally's figures to `tallied`, and the history of its heap to the result. */
void cli_add_tally(struct cli_draft *draft, const struct cli_tally_copy *copy);

/* The epoch whose figures go into the profile, given the latest that has any. */
uint32_t cli_epoch_to_read(struct cli_draft *draft, const struct cli_tally_copy *copy,
                           uint32_t latest);

/* Warns of samples that are missing, or that may be biased. */
void cli_warn_of_samples(struct cli_draft *draft, const struct kpi_tally *tally);

/* Copies `written` and `tallied` into the result, with names in place of the tokens, and with
 * namesakes told apart. `tallied` must have all its stacks, and is of no use for them afterwards.
 */
void cli_name_functions(struct cli_draft *draft);

/* Adds the source text around the frames of `tallied`, which must be finished, to the result. */
void cli_add_excerpts(struct cli_draft *draft);

#endif
