/* What the checks of `./dev gpu` share. They run on a GPU, and on the doubles in simulated time.
 * None may reset a device or change its settings. */
#ifndef CHECK_H
#define CHECK_H

#include "../cuda/machine.h"

#define MICROSECONDS(x) ((x)*INT64_C(1000))

/* A CUDA call that fails ends the check. */
#define MUST(call) must_succeed(call, #call)
void must_succeed(cudaError_t result, const char *call);

/* A row of the table. After a failure it also prints kprof's latest warning. */
void print_row(const char *check, const char *kprofs, const char *independent, bool holds);
void print_skipped(const char *check, const char *why);
/* The exit status that the rows so far add up to. */
int status_of_rows(void);

/* The result lasts for the next few calls. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *duration(double ns);

int64_t host_ns(void);
/* Sorts them. */
double median_of(double *values, size_t count);

/* A non-blocking stream of the current context, on which the kernel has been loaded. */
cudaStream_t new_stream(void);
void scoped_spin(const char *name, cudaStream_t stream, int64_t ns);

/* Of one scope or kernel, in a new snapshot. The counts are 0 if there is none. */
struct figures {
    long long timed, dropped, bytes;
    double min_ns, joules;
};
struct figures figures_of(const char *path);

/* Kernels of 20 us to 50 ms are timed within 1% + 5 us of %globaltimer, and nothing waits. */
void check_lengths(void);
/* A million scopes on four streams are each timed or dropped, in flat memory. */
void check_many_scopes(void);
/* A capture among scopes on two threads has only the program's nodes. Its replays are timed. */
void check_graph(void);
void check_destroyed_context(void);
void check_other_contexts(void);
void check_no_context(void);
void check_exit(void);
void check_kernels(void);
/* The joules of 10 s of load are within 3% of the integrated power. */
void check_energy(void);
/* A loop with scopes takes at most 1.05 times as long as one with hand-written pooled events. */
void check_loops(void);

#endif
