/* How a job's ranks are judged, among simulated ranks with exact times. */
#include "harness.h"

#include "profile/straggler.h"
#include "simulation.h"

static const int64_t ms = 1000000;

static kp_profiler *profiler;
static int64_t now;
static void (*program)(int rank);

static void spend(const char *name, int64_t time_ms) {
    kp_profiler_begin(profiler, name);
    now += time_ms * ms;
    kp_profiler_end(profiler, NULL);
}

static const kp_profile *lend_profile(int rank) {
    static kp_profile *lent;
    kp_profile_free(lent);
    now = 0;
    profiler = kp_profiler_new(read_time, &now);
    program(rank);
    lent = kp_profiler_snapshot(profiler);
    kp_profiler_free(profiler);
    lent->run.rank = rank;
    lent->run.wall_ns = now;
    return lent;
}

/* The profile lasts until the next call. */
static const kp_profile *job_of(int ranks, void (*each)(int rank)) {
    static kp_profile *job;
    kp_profile_free(job);
    program = each;
    return job = simulate(&(struct simulation){.ranks = ranks, .profile_of = lend_profile});
}

#define assert_finds(ranks, each, text) assert_contains(render(job_of(ranks, each), "tree"), text)

static void assert_none(int ranks, void (*each)(int rank)) {
    struct kpi_straggler found;
    assert_false(kpi_find_straggler(job_of(ranks, each), &found));
    assert_lacks(render(job_of(ranks, each), "tree"), "the others wait");
}

/* Every rank has the same total in "solve". */
static void stencil(int rank) {
    spend("MPI_Init", 9000 - rank * 2000);
    kp_profiler_begin(profiler, "solve");
    spend("stencil", rank == 2 ? 600 : 200);
    spend("MPI_Allreduce", rank == 2 ? 50 : 450);
    spend("MPI_Bcast", 900);
    kp_profiler_end(profiler, NULL);
}

static void the_slow_rank_its_scope_and_the_wait_are_named(void **state) {
    assert_finds(4, stencil,
                 "rank 2 computes 3.0 times longer in solve.stencil; the others wait "
                 "1.20 s for it in MPI_Allreduce\n");
}

static void long_name(int rank) {
    spend("CalcHourglassControlForEl", rank ? 300 : 100);
    spend("MPI_Allreduce", rank ? 0 : 200);
}

static void a_long_name_stays_whole_within_the_line(void **state) {
    assert_finds(2, long_name,
                 "\nrank 1 computes 3.0 times longer in CalcHourglassControlForEl; "
                 "others wait 200 ms in MPI_Allreduce\n");
}

static void the_view_leaves_out_mpi_and_has_its_calls_last(void **state) {
    const char *view = render(job_of(4, stencil), "ranks");
    const char *figures = "200 ms    300 ms    600 ms       2.00    300 ms   rank 0   rank 2\n";
    assert_contains(view, "total outside MPI");
    const char *const labels[] = {"\n(whole run) ", "\nsolve ", "\nsolve.stencil "};
    for (size_t i = 0; i < KPI_LENGTH(labels); i++) {
        const char *row = strstr(view, labels[i]);
        row = row ? row + strlen(labels[i]) : view;
        assert_true(row < strstr(view, "MPI_Init"));
        assert_memory_equal(row + strspn(row, " "), figures, strlen(figures));
    }
}

static void own_wait(int rank) {
    kp_profiler_begin(profiler, "solve");
    now += (rank == 1 ? 600 : 200) * ms;
    spend("wait", rank == 1 ? 0 : 400);
    kp_profiler_end(profiler, NULL);
}

static void self_time_shows_what_the_total_hides(void **state) {
    assert_contains(render(job_of(4, own_wait), "ranks"),
                    "slowest\nsolve (self)    200 ms    300 ms    600 ms       2.00    300 ms   "
                    "rank 0   rank 1\n");
}

static void no_rank_is_blamed_where_waiting_looks_like_computing(void **state) {
    assert_none(2, own_wait);
}

static void without_scopes(int rank) {
    now += (rank == 0 ? 500 : 200) * ms;
    spend("MPI_Barrier", rank == 0 ? 0 : 300);
}

static void a_program_needs_no_scopes(void **state) {
    assert_finds(2, without_scopes,
                 "rank 0 computes 2.5 times longer; the others wait 300 ms for "
                 "it in MPI_Barrier\n");
}

static void slow_everywhere(int rank) {
    static const char *const parts[] = {"a", "b", "c", "d"};
    kp_profiler_begin(profiler, "main");
    kp_profiler_begin(profiler, "step");
    for (size_t i = 0; i < KPI_LENGTH(parts); i++)
        spend(parts[i], rank == 4 ? 150 : 100);
    kp_profiler_end(profiler, NULL);
    spend("MPI_Waitall", rank == 4 ? 0 : 200);
    kp_profiler_end(profiler, NULL);
}

static void a_rank_that_is_slow_in_many_scopes_is_named_by_their_parent(void **state) {
    assert_finds(9, slow_everywhere,
                 "rank 4 computes 1.5 times longer in main.step; the others "
                 "wait 1.60 s for it in MPI_Waitall\n");
}

static void serial_output(int rank) {
    spend("work", 1000);
    if (rank == 0)
        spend("output", 700);
    spend("MPI_Bcast", rank == 0 ? 0 : 700);
}

static void work_that_one_rank_does_alone_has_no_ratio(void **state) {
    assert_finds(3, serial_output,
                 "rank 0 alone computes for 700 ms in output; the others wait "
                 "1.40 s for it in MPI_Bcast\n");
}

/* Each rank has the same time outside MPI. */
static void taking_turns(int rank) {
    spend("first", rank == 0 ? 900 : 100);
    spend("MPI_Barrier", rank == 0 ? 0 : 800);
    spend("second", rank == 1 ? 1000 : 200);
    spend("MPI_Allgather", rank == 1 ? 0 : 800);
}

static void a_rank_may_be_slow_in_one_phase_only(void **state) {
    assert_finds(2, taking_turns,
                 "rank 0 computes 9.0 times longer in first; the others wait "
                 "800 ms for it in MPI_Barrier\n");
}

static kp_node *node_named(const kp_profile *profile, const char *name) {
    KPI_EACH_NODE (node, profile)
        if (!strcmp(kp_node_name(node), name))
            return profile->nodes[node->index];
    return NULL;
}

/* The leader of four threads works and then calls MPI, and the other three wait for it. */
static void funneled(int rank) {
    kp_profiler_begin(profiler, "omp parallel main:1");
    spend("work", rank ? 300 : 100);
    spend("MPI_Allreduce", rank ? 0 : 200);
    spend("omp barrier", 3 * 300L);
    kp_profiler_end(profiler, NULL);
}

static const kp_profile *lend_team(int rank) {
    kp_profile *profile = (kp_profile *)lend_profile(rank);
    kp_node *region = node_named(profile, "omp parallel main:1");
    region->threads = 4;
    region->slowest_thread_ns = profile->run.wall_ns = 300 * ms;
    return profile;
}

static void one_thread_of_a_team_holds_its_rank_in_mpi(void **state) {
    program = funneled;
    kp_profile *job = simulate(&(struct simulation){.ranks = 2, .profile_of = lend_team});
    assert_int_equal(job->root.spread[KPI_OUTSIDE_MPI].min_ns, 100 * ms);
    assert_int_equal(job->root.spread[KPI_OUTSIDE_MPI].max_ns, 300 * ms);
    kp_profile_free(job);
}

static void a_program_can_read_how_ranks_differ(void **state) {
    program = funneled;
    kp_profile *job = simulate(&(struct simulation){.ranks = 2, .profile_of = lend_team});
    kp_ranks ranks;
    assert_true(kp_node_ranks(kp_profile_find(job, "omp parallel main:1.work"), &ranks));
    assert_true(ranks.count == 2 && ranks.mean_ns == (double)(200 * ms));
    assert_true(ranks.min_ns == 100 * ms && ranks.min_rank == 0);
    assert_true(ranks.max_ns == 300 * ms && ranks.max_rank == 1);
    kp_profile_free(job);
}

static void threads_wait_for_one(int rank) {
    spend("work", rank ? 300 : 100);
    spend("omp barrier", rank ? 400 : 100);
    spend("MPI_Allreduce", rank ? 0 : 500);
}

static void a_wait_among_threads_is_not_the_slow_scope(void **state) {
    assert_finds(2, threads_wait_for_one, "rank 1 computes 3.5 times longer; the others wait");
}

static void balanced(int rank) {
    spend("work", 1000 + rank * 10);
    spend("MPI_Alltoall", 3000 - rank * 10);
}

static void nobody_waits(int rank) {
    spend("first", rank == 0 ? 900 : 100);
    spend("second", rank == 0 ? 100 : 900);
    spend("MPI_Barrier", 500);
}

static void manager_and_workers(int rank) {
    if (rank > 0)
        spend("work", 1000);
    spend("MPI_Recv", rank > 0 ? 1 : 1001);
}

static void brief(int rank) {
    spend("work", rank ? 1 : 5);
    spend("MPI_Barrier", rank ? 4 : 0);
}

static void a_job_that_no_rank_holds_up_has_no_straggler(void **state) {
    assert_none(4, balanced);
    assert_none(2, nobody_waits);
    assert_none(4, manager_and_workers);
    assert_none(4, brief);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_slow_rank_its_scope_and_the_wait_are_named),
        TEST(a_long_name_stays_whole_within_the_line),
        TEST(the_view_leaves_out_mpi_and_has_its_calls_last),
        TEST(self_time_shows_what_the_total_hides),
        TEST(no_rank_is_blamed_where_waiting_looks_like_computing),
        TEST(a_program_needs_no_scopes),
        TEST(a_rank_that_is_slow_in_many_scopes_is_named_by_their_parent),
        TEST(work_that_one_rank_does_alone_has_no_ratio),
        TEST(a_rank_may_be_slow_in_one_phase_only),
        TEST(one_thread_of_a_team_holds_its_rank_in_mpi),
        TEST(a_program_can_read_how_ranks_differ),
        TEST(a_wait_among_threads_is_not_the_slow_scope),
        TEST(a_job_that_no_rank_holds_up_has_no_straggler),
    };
    return RUN_WITH_TEST_CLOCK(tests);
}
