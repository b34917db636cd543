/* Findings in both directions, on seeded runs of a simulated server. */
#include "output/findings.h"
#include "harness.h"
#include "simulation.h"

enum { SEEDS = 8 };

/* The lines after the report's last blank one, or none if it has no findings. */
static const char *findings_in(struct server server) {
    KPI_SCRATCH(scratch);
    server.requests = server.requests ? server.requests : 600;
    server.work_ns = server.work_ns ? server.work_ns : 200 * US;
    kp_profile *profile = simulate(server);
    size_t count = kpi_findings_of(&scratch, profile).count, lines = 0;
    const char *text = render(profile, "tree");
    kp_profile_free(profile);
    for (const char *blank; (blank = strstr(text, "\n\n"));)
        text = blank + 2;
    for (const char *line = text; count > 0 && *line; line = strchr(line, '\n') + 1, lines++)
        assert_true(strcspn(line, "\n") <= 100);
    assert_int_equal(lines, count);
    return count > 0 ? text : "";
}

static void expect_only(struct server server, const char *start, const char *end) {
    for (server.seed = 1; server.seed <= SEEDS; server.seed++) {
        const char *text = findings_in(server);
        assert_contains(text, start);
        assert_contains(text, end);
        assert_string_equal(strchr(text, '\n'), "\n");
    }
}

static void expect_none(struct server server) {
    for (server.seed = 1; server.seed <= SEEDS; server.seed++)
        assert_string_equal(findings_in(server), "");
}

static void a_steady_program_has_none_under_any_load(void **state) {
    for (int rivals = 0; rivals <= 9; rivals = 2 * rivals + (rivals < 4)) {
        for (int64_t work_ns = 10 * US; work_ns <= 10 * MS; work_ns *= 10) {
            expect_none((struct server){.rivals = rivals, .work_ns = work_ns});
            expect_none((struct server){.rivals = rivals, .work_ns = work_ns, .rivals_from = 0.7});
        }
    }
}

static void warm_up_idling_and_a_few_calls_are_no_evidence(void **state) {
    expect_none((struct server){.odd_request = 1, .stall_ns = 90 * MS});
    expect_none((struct server){.odd_request = 1, .burst_ns = 90 * MS});
    expect_none((struct server){.idle_ns = 20 * MS});
    expect_none((struct server){.requests = 6, .drift = 9, .odd_request = 3, .stall_ns = 900 * MS});
    expect_none((struct server){.drift = 0.2, .lock_ns = 5 * US});
}

static void a_lock_is_named_and_not_the_scopes_around_it(void **state) {
    expect_only((struct server){.lock_ns = 600 * US}, "store waits for 9", "% of its time");
    expect_only((struct server){.lock_ns = 600 * US, .idle_ns = MS}, "store waits", "its time");
}

static void a_few_long_waits_are_enough(void **state) {
    expect_only((struct server){.requests = 6, .lock_ns = 50 * MS}, "store waits", "its time");
}

static void a_short_stall_counts_if_the_thread_blocked(void **state) {
    expect_only((struct server){.requests = 30, .odd_request = 9, .stall_ns = 3 * MS}, "request's ",
                " ms in store.flush\n");
    expect_only(
        (struct server){.requests = 30, .work_ns = 4 * MS, .odd_request = 9, .stall_ns = 40 * MS},
        "request's ", " ms in store.flush\n");
}

static void a_short_burst_counts_if_it_recurs(void **state) {
    struct server server = {.work_ns = 20 * US, .odd_request = 100, .burst_ns = 3 * MS};
    expect_none(server);
    server.is_periodic = true;
    expect_only(server, "request's ", " ms in store.flush\n");
}

static void an_injected_clock_has_no_pauses(void **state) {
    for (int i = 0; i < 30; i++) {
        KP_SCOPE("request");
        advance(100e-6);
        KP_SCOPE("flush");
        advance(i == 17 ? 2e-3 : 1e-6);
    }
    kp_profile *profile = kp_snapshot();
    assert_contains(render(profile, "tree"), "slowest call, 2.10 ms at 3.82 ms, spent 2.00 ms in");
    kp_profile_free(profile);
}

static void drift_counts_from_the_first_slice(void **state) {
    for (int i = 0; i < 1000; i++) {
        KP_SCOPE("step");
        advance(1e-6 + i * 2e-9);
    }
    kp_profile *profile = kp_snapshot();
    assert_contains(render(profile, "tree"), "step slowed 2.8 times");
    kp_profile_free(profile);
}

static void a_barrier_is_not_blamed_for_the_drift_of_other_threads(void **state) {
    for (int i = 0; i < 1000; i++) {
        KP_SCOPE("omp barrier");
        advance(1e-6 + i * 2e-9);
    }
    kp_profile *profile = kp_snapshot();
    assert_lacks(render(profile, "tree"), "slowed");
    kp_profile_free(profile);
}

static void a_preempted_scope_is_not_blamed_beside_a_lock(void **state) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const char *text =
            findings_in((struct server){seed, .work_ns = MS, .rivals = 4, .lock_ns = 10 * MS});
        assert_contains(text, "store waits");
        assert_lacks(text, "parse waits");
        assert_lacks(text, "render waits");
    }
}

static void a_stall_is_explained_once(void **state) {
    expect_only((struct server){.odd_request = 300, .stall_ns = 40 * MS},
                "request's slowest call, 4", " ms in store.flush\n");
    expect_only((struct server){.odd_request = 300, .burst_ns = 40 * MS},
                "request's slowest call, ", " ms in store.flush\n");
    expect_only((struct server){.odd_request = 300, .work_ns = 2 * US, .extra_parses = 2000},
                "request's slowest call, ", " ms in parse (2001 calls)\n");
}

static void a_stall_stands_out_from_preemptions(void **state) {
    expect_only((struct server){.rivals = 1, .odd_request = 300, .stall_ns = 80 * MS},
                "request's slowest call, ", " ms in store.flush\n");
}

static void drift_is_found_where_it_is(void **state) {
    expect_only((struct server){.drift = 1.6}, "render slowed 2.", " times from start to end");
    expect_only((struct server){.drift = 30}, "render slowed ", " times from start to end");
}

static void each_kind_gets_a_line(void **state) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const char *text = findings_in((struct server){seed, .lock_ns = 600 * US, .drift = 2,
                                                       .odd_request = 99, .stall_ns = 40 * MS});
        assert_ptr_equal(strstr(text, "store waits"), text);
        assert_contains(text, "of its time\nrequest's slowest call");
        assert_contains(text, "in store.flush\nrender slowed");
    }
}

static void long_and_unprintable_names_stay_within_the_line(void **state) {
    char name[300] = {0};
    for (const char *filling = "x\033"; *filling; filling++) {
        memset(name, *filling, sizeof name - 1);
        const char *text = findings_in((struct server){
            .lock_ns = MS, .odd_request = 99, .stall_ns = 40 * MS, .store_name = name});
        assert_contains(text, "... waits for");
        assert_contains(text, " ms in flush\n");
        assert_lacks(text, "\033");
    }
}

static void files_have_them_and_other_views_do_not(void **state) {
    kp_profile *profile = simulate((struct server){1, 100, .work_ns = US, .lock_ns = MS});
    assert_contains(render(profile, "json"),
                    "\"findings\": [\n  {\"kind\": \"waiting\", \"id\": 4, \"cause\": 4, "
                    "\"figure\": 1, \"text\": \"store waits for 100% of its time\"}]");
    assert_lacks(render(profile, "paths"), "waits");
    kp_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_steady_program_has_none_under_any_load),
                                       TEST(warm_up_idling_and_a_few_calls_are_no_evidence),
                                       TEST(a_lock_is_named_and_not_the_scopes_around_it),
                                       TEST(a_few_long_waits_are_enough),
                                       TEST(a_short_stall_counts_if_the_thread_blocked),
                                       TEST(a_short_burst_counts_if_it_recurs),
                                       TEST(an_injected_clock_has_no_pauses),
                                       TEST(drift_counts_from_the_first_slice),
                                       TEST(a_barrier_is_not_blamed_for_the_drift_of_other_threads),
                                       TEST(a_preempted_scope_is_not_blamed_beside_a_lock),
                                       TEST(a_stall_is_explained_once),
                                       TEST(a_stall_stands_out_from_preemptions),
                                       TEST(drift_is_found_where_it_is),
                                       TEST(each_kind_gets_a_line),
                                       TEST(long_and_unprintable_names_stay_within_the_line),
                                       TEST(files_have_them_and_other_views_do_not)};
    return RUN_WITH_TEST_CLOCK(tests);
}
