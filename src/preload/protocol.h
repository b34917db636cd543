/* What passes between `kprof run` and its preloaded libraries, through a folder of the run's own.
 *
 * The core writes each process's scopes there as PID.json. Beside it is PID.tally, a file that the
 * process keeps mapped, so that samples and heap figures outlast any way in which it ends. A later
 * program with that pid, as after an exec, renames the two to PID-1.json and PID-1.tally. */
#ifndef KPI_PRELOAD_PROTOCOL_H
#define KPI_PRELOAD_PROTOCOL_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/launcher.h"
#include "base/openmp_names.h"

#define KPI_FOLDER_VARIABLE "_KPROF_RUN_FOLDER"
/* Set if reports are due while the program runs, for which the core has to be started. */
#define KPI_LIVE_VARIABLE "_KPROF_RUN_LIVE"
/* Set if the command is under a seccomp filter, which does not kill a caller of perf_event_open. */
#define KPI_MILD_FILTER_VARIABLE "_KPROF_RUN_MILD_FILTER"

#define KPI_TALLY_ENDING ".tally"
/* Each process has a shared lock on this file for as long as it lives. */
#define KPI_PRESENCE_FILE "presence"

/* With --waits, all processes list their threads in this file, and the command watches those. */
#define KPI_THREADS_FILE "threads"
enum { KPI_MOST_LISTED_THREADS = 4096, KPI_ENTRY_FREE = 0, KPI_ENTRY_TAKEN = -1 };

struct kpi_thread_entry {
    int32_t tid; /* written last; or KPI_ENTRY_FREE or KPI_ENTRY_TAKEN */
    int32_t pid;
    int64_t started_ns, process_started_ns; /* the second is that of its tally */
    int64_t busy_before_ns, turns_before;   /* what its schedstat had counted by its start */
    uint64_t guide, tree; /* the addresses of the process's guide and the thread's tree pointer */

    /* The command's last look at it, the last that found it blocked, and its waits up to that. */
    int64_t looked_ns, seen_ns, counted_ns;
    int64_t unwatched_ns; /* at most this much of its waits since then fell into long gaps */
    int64_t missed_ns;    /* the waits that the thread has counted itself */
    int64_t asleep_ns;    /* when its current sleep began; 0 outside one */
};

struct kpi_thread_list {
    uint32_t used;  /* no entry past these has ever been taken */
    int64_t gap_ns; /* the mean time between looks; they are up to half as much again apart */
    struct kpi_thread_entry entries[KPI_MOST_LISTED_THREADS];
};

/* Tells the command where in a process's memory it finds a thread's scope. */
struct kpi_guide {
    int64_t process_started_ns;         /* The memory has something else there after an exec. */
    uint64_t recording, epoch, unloads; /* the addresses of 32-bit numbers */
    uint64_t workers, main_tree, root;  /* those of the option, a tree pointer and a path */
    uint64_t not_ended;                 /* KPI_NOT_ENDED */
    /* The offsets of members, from a tree to its current path, and on to that scope's identity. */
    uint32_t gate, gate_without_tree, top, cell, path;
    uint32_t last_wait_cell, last_wait_end; /* in a tree */
    uint32_t parent, name, file, line, function, function_key;
};

/* A function's name until the command has looked it up: the low half of the hash of its object's
 * path, and its offset in that file. The path is the scope's file. */
#define KPI_TOKEN_START "\xc6\x92@"
#define KPI_TOKEN_FORMAT KPI_TOKEN_START "%08x+%llx"

/* A socket that is there if there are patterns. The answer is a bool: whether to record it. */
#define KPI_FILTER_SOCKET "filter"
struct kpi_question {
    uint64_t offset;
    char object[]; /* with its terminator */
};

enum {
    KPI_TALLY_MAGIC = 0x6b707431,
    KPI_MOST_TALLY_BYTES = 64 << 20,
    KPI_MOST_OBJECTS = 4096,
    KPI_HEAP_SLICES = 512,
    KPI_DEEPEST_STACK = 256, /* in frames that are not inlined */
};

/* Records follow the tally's head. They refer to earlier ones by offset in the file; 0 is none. */
enum kpi_record_kind { KPI_OBJECT_RECORD, KPI_SCOPE_RECORD, KPI_FRAME_RECORD, KPI_SPOT_RECORD };

struct kpi_record {
    _Alignas(32) uint32_t kind;
    uint32_t size;
};

/* The text is two strings: an object's path name and "", or a scope's name and source file. */
struct kpi_text_record {
    uint32_t kind, size;
    uint32_t parent;
    int32_t line;
    uint64_t function_key; /* of KP_FUNC, whose node may show a longer name; or 0 */
    char text[];
};

/* The `caller` of the outermost frame that is left of a stack that was cut short. */
enum { KPI_UNKNOWN_CALLER = 1 };

/* Frames form a tree, so each stands for the whole stack that ends in it. */
struct kpi_frame_record {
    _Alignas(32) uint32_t kind;
    uint32_t size;
    uint32_t caller, same_hash;
    uint64_t offset; /* in the object's file */
    uint32_t object;
};

/* The owner of a spot. Threads share those of the first three. Any higher number is one thread's,
 * which counts in its spots without atomic operations. */
enum { KPI_SAMPLER, KPI_WAITER, KPI_ANY_ALLOCATOR, KPI_FIRST_THREAD };

/* A spot holds the counts of one call stack, within one scope and for one owner. */
struct kpi_spot {
    _Alignas(32) uint32_t kind;
    uint32_t size;
    uint32_t owner, same_hash;
    int64_t count, amount; /* samples and nanoseconds, or allocations and bytes */
    union {
        struct {
            int64_t freed, freed_by_others, short_lived;
        };
        struct {
            int64_t kernel_count, kernel_ns; /* the part of its samples that fell there */
        };
    };
    /* Its live bytes at the peak with this number. If there has been a later peak, the spot has not
     * changed since, and so held then what it holds now. */
    int64_t at_peak, peak_number;
    uint32_t frame, scope, epoch;
    char apart[32]; /* keeps the counts of two threads out of one cache line */
};

struct kpi_heap_slice {
    int64_t most, last; /* one more than the bytes; 0 while the heap did not change */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps hot fields apart */
struct kpi_tally {
    uint32_t magic;
    uint32_t used; /* bytes, with this head */
    struct kpi_membership member;
    uint32_t epoch;                      /* the latest of any spot */
    int64_t started_ns, ended_ns;        /* on the monotonic clock; the second is 0 until exit */
    int64_t cpu_ns, sampled_ns;          /* with --lines; the first is 0 until exit */
    int64_t kernel_ns, ticked_kernel_ns; /* what ticks have placed, and what they stand for */
    int64_t cpu_after_mpi_ns, wall_after_mpi_ns; /* with --mpi, from MPI_Finalize to exit */
    uint8_t is_forked, has_other_core, has_lost_signal;
    uint8_t has_calls, has_ranges, lacks_libunwind;
    uint8_t has_unlisted_threads;
    uint8_t has_regions;
    uint8_t lacks_ompt;               /* LLVM's OpenMP runtime has another tool, or takes none */
    int32_t timer_error, event_error; /* why threads have no samples, or only those of ticks */
    char program[256], executable[256];
    char write_failure[256]; /* why the core could not write the scopes */
    struct timespec built;   /* when the executable was last written; 0 if unknown */

    _Alignas(64) int64_t peak_number; /* read by every allocation */
    _Alignas(64) int64_t live, peak;
    int64_t unlisted_blocks; /* not counted, for want of memory */
    int64_t slice_ns;
    struct kpi_heap_slice slices[KPI_HEAP_SLICES];

    struct kpi_spot overflow[KPI_FIRST_THREAD]; /* by owner, for when the file is full */
};

#endif
