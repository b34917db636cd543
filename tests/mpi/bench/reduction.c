/* How the reduction scales with ranks of 1,000 nodes. This is a simulation: the ranks run the real
 * packing and merging in turn, and messages take no time.
 *
 * The slowest of thousands of ranks is the one that the machine disturbed most, so timing a whole
 * job measures noise. A job is therefore run once, and its critical path is replayed in each round.
 * That path leads from the last rank up to the root, and each rank on it waits for its last child.
 */
#include <kprof/kprof.h>

#include <math.h>
#include <sys/mman.h>

#include "../../bench/worker.h"
#include "../simulation.h"

enum { MOST_LEVELS = 12 };
enum { PARENTS = 40, CHILDREN = 24, NODES = PARENTS * (CHILDREN + 1), CALLS = 20 };
/* Ranks share these profiles in turn. It is a prime, so that no level of the tree has only one. */
enum { VARIANTS = 61 };

static kp_profile *variants[VARIANTS];
static int64_t now;

/* kprof maps all its memory but the messages. */
static struct { int64_t mapped, message, peak; } bytes;
static int64_t profile_bytes, mapped_before_root;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset);
int __real_munmap(void *address, size_t length);

void *__wrap_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    bytes.mapped += (int64_t)length;
    bytes.peak = kpi_max(bytes.peak, bytes.mapped + bytes.message);
    return __real_mmap(address, length, protection, flags, fd, offset);
}

int __wrap_munmap(void *address, size_t length) {
    bytes.mapped -= (int64_t)length;
    return __real_munmap(address, length);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int64_t read_clock(void *unused) {
    return now;
}

/* Calls take from 100 to 400 us, so histograms fill up as ranks are added. */
static kp_profile *new_variant(void) {
    kp_profiler *profiler = kp_profiler_new(read_clock, NULL);
    char name[32];
    for (int call = 0; call < CALLS * PARENTS; call++) {
        snprintf(name, sizeof name, "phase %d", call % PARENTS);
        kp_profiler_begin(profiler, name);
        for (int child = 0; child < CHILDREN; child++) {
            snprintf(name, sizeof name, "kernel %d", child);
            kp_profiler_begin(profiler, name);
            now += (int64_t)(100e3 * exp2(2 * drand48()));
            kp_profiler_end(profiler, NULL);
        }
        kp_profiler_end(profiler, NULL);
    }
    int64_t before = bytes.mapped;
    kp_profile *profile = kp_profiler_snapshot(profiler);
    profile_bytes = bytes.mapped - before;
    kp_profiler_free(profiler);
    return profile;
}

/* Rank 0 has the last turn. */
static const kp_profile *profile_of(int rank) {
    kp_profile *profile = variants[rank % VARIANTS];
    profile->run.rank = rank;
    bytes.message = 0;
    bytes.peak = mapped_before_root = bytes.mapped;
    return profile;
}

/* A job of 2^n ranks. The rank at level k of its critical path has k children. */
static struct job {
    int ranks;
    struct kpi_message received[MOST_LEVELS + 1][MOST_LEVELS];
    double root_mib;
} jobs[MOST_LEVELS + 1], *running;

static int level_of(int power_of_two) {
    return __builtin_ctz((unsigned)power_of_two);
}

static struct kpi_message copy_of(struct kpi_message message) {
    char *copy = kpi_buffer_new(message.length);
    require(copy && message.length, "a message is missing");
    return (struct kpi_message){memcpy(copy, message.bytes, message.length), message.length};
}

static void note_message(int from, int to, struct kpi_message *message) {
    bytes.message = (int64_t)message->length;
    int subtree = running->ranks - to;
    if (subtree == 1 << level_of(subtree))
        running->received[level_of(subtree)][level_of(from - to)] = copy_of(*message);
}

static struct job *job_of(long ranks) {
    require(ranks > 0 && ranks <= 1 << MOST_LEVELS && !(ranks & (ranks - 1)),
            "no job is that size");
    running = &jobs[level_of((int)ranks)];
    if (running->ranks)
        return running;
    running->ranks = (int)ranks;
    kp_profile *sum = simulate(&(struct simulation){
        .ranks = running->ranks, .profile_of = profile_of, .deliver = note_message});
    require(sum && sum->node_count == NODES + 1 &&
                kp_node_calls(kp_profile_find(sum, "phase 39.kernel 23")) == ranks * CALLS,
            "the sum of the ranks is wrong");
    running->root_mib = (double)(bytes.peak - mapped_before_root + profile_bytes) / (1 << 20);
    kp_profile_free(sum);
    return running;
}

/* One rank's turn again. Its part of the path starts when its last message arrives. */
struct replay {
    struct kpi_post post;
    const struct kpi_message *received;
    double start_ns, end_ns;
    bool has_succeeded;
};

static struct kpi_message receive_again(struct kpi_post *post, int from) {
    struct replay *replay = (struct replay *)post;
    struct kpi_message message = copy_of(replay->received[level_of(from - post->rank)]);
    replay->start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return message;
}

static void send_nowhere(struct kpi_post *post, int to, struct kpi_message message) {
    struct replay *replay = (struct replay *)post;
    replay->end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    replay->has_succeeded = message.length > 0;
    kpi_buffer_free(message.bytes);
}

static double critical_path_ms(long ranks) {
    const struct job *job = job_of(ranks);
    double ns = 0;
    for (int subtree = 1; subtree <= job->ranks; subtree *= 2) {
        struct replay replay = {.post = {.rank = job->ranks - subtree,
                                         .size = job->ranks,
                                         .send = send_nowhere,
                                         .receive = receive_again},
                                .received = job->received[level_of(subtree)],
                                .start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID)};
        kp_profile *sum = kpi_reduce(&replay.post, profile_of(replay.post.rank));
        require(sum || replay.has_succeeded, "a rank failed");
        ns += (sum ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : replay.end_ns) - replay.start_ns;
        kp_profile_free(sum);
    }
    return ns / 1e6;
}

static double root_mib(long ranks) {
    return job_of(ranks)->root_mib;
}

int main(void) {
    for (int i = 0; i < VARIANTS; i++)
        variants[i] = new_variant();
    serve((struct bench_case[]){
        {"path", .measure = critical_path_ms}, {"memory", .measure = root_mib}, {0}});
    return 0;
}
