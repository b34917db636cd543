/* Whether the block of an open scope still exists, since a longjmp leaves blocks without running
 * their guards. These functions judge a guard of the calling thread, may be used in signal
 * handlers, and say no when in doubt.
 *
 * Nothing is unwound. Whenever a thread records, a guard counts as gone if it lies just below the
 * stack pointer, or further down with a trace of longjmp beneath it. An overwritten guard or return
 * address, or a freed stack, is looked for only at a scope that is new under its parent, in a
 * snapshot, at exit and inside a false KP_SCOPE_IF. Return addresses are watched only on x86-64,
 * and not for device scopes. */
#ifndef KPI_SYSTEM_GUARD_H
#define KPI_SYSTEM_GUARD_H

#include <signal.h>

#include "system/own_stack.h"

/* The stack pointer of whoever called this function. */
#define KPI_CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())

/* Whether the guard lies below the stack pointer, on the same stack. */
bool kpi_guard_is_given_up(struct kpi_own_stack *own, uintptr_t guard, uintptr_t stack_pointer);

/* Learns from a guard that ended its scope after it was taken for gone. */
static inline void kpi_guard_was_alive(struct kpi_own_stack *own, uintptr_t guard) {
    own->holds_others |= guard == own->last_given_up;
}

/* Two words of the stack that keep their values for as long as a block exists. */
struct kpi_guard {
    uintptr_t address, value;
    uintptr_t return_slot, return_address; /* of the block's function; no slot if it is not known */
};

/* Whether either word has changed. It makes no system call, and so judges only a guard on the
 * thread's own stack or close to the caller. */
bool kpi_guard_is_overwritten(struct kpi_own_stack *own, const struct kpi_guard *guard);

/* For judging several guards in a row with few system calls. Begins as all zero. */
struct kpi_guard_survey {
    uintptr_t readable; /* an address in the page that was last found to be so */
    bool has_signal_stack;
    stack_t signal_stack;
};

/* The same on any stack, and also if that stack has been freed, or a signal handler has jumped off
 * it. */
bool kpi_guard_is_lost(struct kpi_own_stack *own, struct kpi_guard_survey *survey,
                       const struct kpi_guard *guard);

#endif
