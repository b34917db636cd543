/* Small MPI programs. Their clock moves only when told. */
#include <kprof/backend.h>
#include <kprof/mpi.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "../sensors/double/machine.h"
#include "scenario.h"
#include "spy.h"

#define MS INT64_C(1000000)

static int rank;
static int64_t now_ns;
static char events[64]; /* b for a barrier, < and > for the markers */

static int64_t read_clock(void *unused) {
    return __atomic_load_n(&now_ns, __ATOMIC_RELAXED);
}

static void pass(int64_t ns) {
    __atomic_fetch_add(&now_ns, ns, __ATOMIC_RELAXED);
}

static void work(const char *name, int64_t ns) {
    KP_SCOPE_STR(name);
    pass(ns);
}

static void note(char event) {
    size_t length = strlen(events);
    CHECK(length + 1 < sizeof events);
    events[length] = event;
}

static int begin_timer(void *unused, void *queue, void **timer) {
    note('<');
    return 0;
}

static int end_timer(void *unused, void *queue, void *timer) {
    note('>');
    return 0;
}

/* Rank 0's device is the slowest. */
static int poll_timer(void *unused, void *timer, int64_t *ns) {
    *ns = (rank == 0 ? 5 : 1) * MS;
    return 0;
}

static void *on_device(void *unused) {
    static const kp_backend backend = {.size = sizeof backend,
                                       .name = "gpu",
                                       .begin = begin_timer,
                                       .end = end_timer,
                                       .poll = poll_timer};
    KP_BACKEND_SCOPE("kernel", &backend, NULL);
    pass(MS);
    return unused;
}

static void start_mpi(void) {
    int level;
    CHECK(kp_set_clock(read_clock, NULL) == 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void start(void) {
    start_mpi();
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == 0);
}

SCENARIO(different_trees) {
    static const char *const names[][3] = {{"a", "b"}, {"b", "a"}, {NULL}, {"c"}};
    start();
    for (const char *const *name = names[rank]; *name; name++)
        work(*name, (rank + 1) * MS);
    return MPI_Finalize();
}

/* Each argument is "merge", "write", "reset", or the name of a scope. "late" is on rank 0 alone. */
SCENARIO(phases) {
    static void *volatile block;
    start();
    for (char **word = arguments; *word; word++) {
        if (!strcmp(*word, "merge")) {
            CHECK(kp_mpi_write(NULL) == 0);
        } else if (!strcmp(*word, "write")) {
            CHECK(kp_write(NULL) == 0);
        } else if (!strcmp(*word, "reset")) {
            kp_reset();
        } else if (!strcmp(*word, "allocate")) {
            block = malloc(5000000);
            free(block);
        } else if (rank == 0 || strcmp(*word, "late") != 0) {
            KP_SCOPE_STR(*word);
            block = malloc(100);
            free(block);
        }
    }
    return MPI_Finalize();
}

SCENARIO(prepares) {
    work("prepare", 0);
    return 0;
}

/* It stands in for a launcher that is not the system's. */
SCENARIO(launches) {
    static void *volatile block;
    block = malloc(100);
    free(block);
    return system(arguments[0]) != 0; /* NOLINT(cert-env33-c): as programs do */
}

SCENARIO(cannot_save_a_merge) {
    start();
    work("solve", MS);
    CHECK((kp_mpi_write(NULL) < 0) == (rank == 0));
    return MPI_Finalize();
}

SCENARIO(is_killed_after_a_merge) {
    static void *volatile block;
    start();
    work("solve", MS);
    CHECK(kp_mpi_write(NULL) == 0);
    block = malloc(50000000);
    free(block);
    MPI_Barrier(MPI_COMM_WORLD);
    return rank == 1 ? raise(SIGKILL) : pause();
}

SCENARIO(works_after_finalize) {
    static void *volatile block;
    MPI_Init(NULL, NULL);
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == 0);
    work("solve", 0);
    MPI_Finalize();
    block = malloc(5000000);
    free(block);
    return usleep(700000);
}

SCENARIO(straggler) {
    start();
    for (int step = 1; step <= 4; step++) {
        KP_SCOPE("main");
        kp_mark(step % 2 ? "odd" : "even");
        work("solve", (rank == 2 ? 3 : 1) * MS * step);
        work("wait", (rank == 2 ? 0 : 2) * MS * step);
        KP_COUNT("cells", rank + 1);
        on_device(NULL);
    }
    return MPI_Finalize();
}

/* Each rank's NVML says the same of GPU 0: 100 W for the same second. */
SCENARIO(shared_gpu) {
    double_use_clock(read_clock, NULL);
    double_use_cuda_device(0);
    start();
    kp_mark("solve");
    for (int reading = 0; reading < 50; reading++) {
        kp_flush();
        work("host", 20 * MS);
    }
    return MPI_Finalize();
}

SCENARIO(scopes_make_no_mpi_call) {
    start();
    long calls = spy.calls;
    CHECK(calls > 0);
    for (int i = 0; i <= rank; i++) {
        work("host", MS);
        on_device(NULL);
    }
    CHECK(spy.calls == calls);
    return MPI_Finalize();
}

static int leave_a_trace(MPI_Comm comm, int key, void *trace, void *unused) {
    *(bool *)trace = true;
    return MPI_SUCCESS;
}

SCENARIO(finalize_inside_scopes) {
    int key;
    bool other_tool_ran = false;
    start_mpi();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_a_trace, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &other_tool_ran);
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == 0);
    KP_SCOPE("main");
    pass(2 * MS);
    MPI_Finalize();
    CHECK(other_tool_ran);
    if (arguments[0])
        work("afterwards", MS);
    return 0;
}

SCENARIO(never_starts_mpi) {
    work("main", MS);
    return 0;
}

SCENARIO(never_calls_kp_mpi_init) {
    start_mpi();
    work("main", (rank + 1) * MS);
    return MPI_Finalize();
}

SCENARIO(exits_without_finalize) {
    start();
    work("main", MS);
    return 5;
}

static void wait_until_a_checkpoint_has(const char *word) {
    char path[32], text[16384] = "";
    snprintf(path, sizeof path, "p.rank%d.json", rank);
    while (!strstr(text, word)) {
        FILE *file = fopen(path, "r");
        if (file) {
            text[fread(text, 1, sizeof text - 1, file)] = '\0';
            fclose(file);
        }
        usleep(1000);
    }
}

SCENARIO(hangs_and_aborts) {
    start();
    KP_SCOPE_STR(rank == 1 ? "io" : "halo");
    KP_SCOPE_STR(rank == 1 ? "write" : "wait");
    pass(MS);
    wait_until_a_checkpoint_has("\"open_ns\": 1000000");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    return pause();
}

SCENARIO(ends_after_a_checkpoint) {
    start();
    work("early", MS);
    wait_until_a_checkpoint_has("early");
    work("late", MS);
    return MPI_Finalize();
}

/* The program's own receive, which would match anything, is pending throughout. */
SCENARIO(mid_run) {
    start();
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    for (int round = 1; round <= 2; round++) {
        kp_profile *merged;
        work("solve", (rank + 1) * MS);
        errno = EDOM;
        CHECK(kp_mpi_snapshot(&merged) == 0 && errno == EDOM);
        CHECK((merged != NULL) == (rank == 0));
        CHECK(rank > 0 || kp_node_total_ns(kp_profile_find(merged, "solve")) == 6 * MS * round);
        kp_profile_free(merged);
    }
    CHECK(kp_mpi_snapshot(NULL) == 0);
    CHECK(kp_mpi_write("mid.json,mid.%r.json") == 0);
    work("solve", MS);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == rank);
    return MPI_Finalize();
}

/* The odd and the even ranks, each in reverse order. */
SCENARIO(two_groups) {
    MPI_Comm group;
    start_mpi();
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &group);
    CHECK(kp_mpi_init(group) == 0);
    MPI_Comm_free(&group);
    work("solve", (rank + 1) * MS);
    return MPI_Finalize();
}

/* The wait for the other ranks takes 10 ms. */
static void on_barrier(void) {
    note('b');
    pass(10 * MS);
}

SCENARIO(device_scopes) {
    pthread_t thread;
    start();
    spy.on_barrier = on_barrier;
    on_device(NULL);
    CHECK(!strcmp(events, arguments[0]));
    long calls = spy.calls;
    if (rank == 1) {
        KP_SCOPE("worker");
        pthread_create(&thread, NULL, on_device, NULL);
        pthread_join(thread, NULL);
    }
    CHECK(spy.calls == calls);
    return MPI_Finalize();
}

/* Rank 0 cannot get through its scope before rank 1 has come. */
SCENARIO(late_to_the_barrier) {
    start();
    if (rank == 1) {
        usleep(50000);
        CHECK(fclose(fopen("rank 1 is coming", "w")) == 0);
    }
    on_device(NULL);
    CHECK(access("rank 1 is coming", F_OK) == 0);
    return MPI_Finalize();
}

SCENARIO(unequal_device_scopes) {
    start();
    spy.haste = 600;
    for (int i = 0; i < 3 * rank; i++)
        on_device(NULL);
    spy.haste = 1;
    return MPI_Finalize();
}

SCENARIO(sends_fail) {
    start();
    work("solve", (rank + 1) * MS);
    spy.haste = 600;
    spy.sends_fail = rank == 1;
    kp_profile *merged;
    CHECK(kp_mpi_snapshot(&merged) == -EIO && !merged);
    CHECK(kp_mpi_write("mid.json") == -EIO);
    return MPI_Finalize();
}

/* What the failed exchange left behind must not be taken for the next one's. */
SCENARIO(sends_fail_once) {
    start();
    work("solve", MS);
    spy.haste = 600;
    spy.sends_fail = rank == 1;
    CHECK(kp_mpi_snapshot(NULL) == -EIO);
    spy = (struct spy){.haste = 1};
    work("solve", MS);
    return MPI_Finalize();
}

SCENARIO(one_core_of_another_build) {
    start_mpi();
    spy.has_other_core = rank == 1;
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == (rank == 1 ? -ENOTSUP : -EIO));
    CHECK(kp_mpi_write(NULL) == -ENOTCONN);
    work("solve", (rank + 1) * MS);
    return MPI_Finalize();
}

SCENARIO(misuse) {
    kp_profile *merged;
    MPI_Comm bridge;
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == -ENOTCONN);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(kp_mpi_snapshot(&merged) == -ENOTCONN && !merged);
    CHECK(kp_mpi_init(MPI_COMM_NULL) == -EINVAL);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &bridge);
    CHECK(kp_mpi_init(bridge) == -EINVAL);
    MPI_Comm_free(&bridge);
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == 0);
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == -EALREADY);
    CHECK(kp_mpi_write(rank == 0 ? " " : "none") == (rank == 0 ? -EINVAL : 0));
    work("main", MS);
    MPI_Finalize();
    CHECK(kp_mpi_init(MPI_COMM_WORLD) == -ENOTCONN);
    CHECK(kp_mpi_write(NULL) == -ENOTCONN);
    return 0;
}
