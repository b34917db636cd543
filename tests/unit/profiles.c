/* Statistics, and searching, walking, flattening and subtracting profiles. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static void spend(const char *name, int64_t ns) {
    KP_SCOPE_STR(name);
    test_time += ns;
}

static void keeps_every_statistic(void **state) {
    advance(10);
    spend("x", 200);
    spend("x", 700);
    spend("x", 300);
    const kp_node *x = find("x");
    assert_int_equal(kp_node_min_ns(x), 200);
    assert_int_equal(kp_node_max_ns(x), 700);
    assert_int_equal(kp_node_last_ns(x), 300);
    assert_near(kp_node_mean_ns(x), 400, 0);
    assert_near(kp_node_stddev_ns(x), sqrt(70000), 1e-9);
    assert_int_equal(kp_node_slowest_call(x), 2);
    assert_int_equal(kp_node_slowest_at_ns(x), SECONDS(10) + 900);
}

static void the_unknown_is_minus_one(void **state) {
    spend("once", 5);
    KP_SCOPE("open");
    assert_near(kp_node_stddev_ns(find("once")), -1, 0);
    assert_int_equal(kp_node_quantile_ns(find("once"), 1.5), -1);
    assert_int_equal(kp_node_quantile_ns(find("once"), NAN), -1);
    assert_int_equal(kp_node_dropped_calls(find("once")), -1);
    assert_int_equal(kp_node_min_ns(find("open")), -1);
    assert_int_equal(kp_node_calls(NULL), -1);
    assert_int_equal(kp_node_total_ns(kp_node_device(NULL)), -1);
    assert_null(kp_profile_find(NULL, "once"));
    assert_null(find(NULL));
    assert_null(kp_profile_flatten(NULL));
    assert_null(kp_profile_subtract(NULL, NULL));
    assert_int_equal(kp_profile_render(NULL, "tree", NULL, NULL), -EINVAL);
}

static void tiny_deviations_of_huge_times_survive(void **state) {
    for (int i = 0; i < 3000; i++) {
        int64_t ns = INT64_C(1000000000000) + 1 + i % 3;
        if (i < 1000)
            spend("long", ns);
        else
            kp_add_time("long", ns);
    }
    assert_near(kp_node_stddev_ns(find("long")), sqrt(2000.0 / 2999), 0.001);
}

static int compare(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void quantiles_are_within_three_percent(void **state) {
    enum { CALLS = 5000 };
    static int64_t times[CALLS];
    uint64_t seed = 1;
    for (int i = 0; i < CALLS; i++) {
        times[i] = (int64_t)exp((double)(next_random(&seed) % 28000) / 1000) - 1;
        spend("spread", times[i]);
    }
    qsort(times, CALLS, sizeof *times, compare);
    const kp_node *node = find("spread");
    for (int rank = 1; rank <= CALLS; rank++)
        assert_near((double)kp_node_quantile_ns(node, (double)rank / CALLS),
                    (double)times[rank - 1], 0.024 * (double)times[rank - 1]);
}

static void finds_names_with_dots(void **state) {
    {
        KP_SCOPE("main");
        spend("A.f", 1);
        spend("back\\slash", 2);
        spend("x.y.z", 3);
        spend("p.q", 4);
        {
            KP_SCOPE("x.y");
            spend("z", 5);
        }
        KP_SCOPE("p");
        spend("q", 6);
    }
    assert_int_equal(total("main.A\\.f"), 1);
    assert_int_equal(total("main.A.f"), 1);
    assert_int_equal(total("main.back\\\\slash"), 2);
    assert_null(find("main.x.y.z"));
    assert_int_equal(total("main.x\\.y\\.z"), 3);
    assert_int_equal(total("main.p.q"), 6);
    assert_int_equal(total("main.p\\.q"), 4);
    assert_null(find("main."));
    assert_null(find(""));
}

static void walks_in_order_of_first_entry(void **state) {
    for (int i = 0; i < 2; i++) {
        spend("z", 1);
        KP_SCOPE("a");
        spend(i ? "late" : "early", 1);
    }
    const char *names[] = {"z", "a", "early", "late"};
    const kp_node *node = kp_profile_first(snapshot());
    for (int i = 0; i < 4; i++, node = kp_node_next(node)) {
        assert_string_equal(kp_node_name(node), names[i]);
        assert_int_equal(kp_node_depth(node), i / 2);
        assert_int_equal(kp_node_parent(node) != NULL, i / 2);
    }
    assert_null(node);
}

static void flattens_by_name(void **state) {
    spend("x", 1);
    {
        KP_SCOPE("a");
        spend("x", 2);
        KP_SCOPE("x");
        test_time += 4;
        KP_SCOPE("b");
        spend("x", 8);
    }
    kp_profile *flat = kp_profile_flatten(snapshot());
    const kp_node *x = kp_profile_find(flat, "x");
    assert_int_equal(kp_node_calls(x), 4);
    assert_int_equal(kp_node_total_ns(x), 15);
    assert_int_equal(kp_node_self_ns(x), 15);
    assert_int_equal(kp_node_total_ns(kp_profile_find(flat, "a")), 14);
    assert_null(kp_profile_find(flat, "a.x"));
    kp_profile_free(flat);
}

static void a_difference_holds_only_the_calls_in_between(void **state) {
    KP_SCOPE("server");
    spend("before", 1);
    spend("request", 10);
    spend("request", 9000);
    KP_COUNT("bytes", 5);
    kp_profile *earlier = kp_snapshot();
    for (int ns = 1000; ns <= 3000; ns += 1000)
        spend("request", ns);
    KP_COUNT("bytes", 7);
    kp_profile *difference = kp_profile_subtract(snapshot(), earlier);
    const kp_node *request = kp_profile_find(difference, "server.request");

    assert_null(kp_profile_find(difference, "server.before"));
    assert_int_equal(kp_node_calls(request), 3);
    assert_int_equal(kp_node_total_ns(request), 6000);
    assert_near(kp_node_stddev_ns(request), 1000, 1e-6);
    assert_near((double)kp_node_quantile_ns(request, 0), 1000, 30);
    assert_near((double)kp_node_quantile_ns(request, 1), 3000, 90);
    assert_int_equal(kp_node_max_ns(request), 3000); /* It is among the slowest five. */
    assert_int_equal(kp_node_total_ns(kp_node_parent(request)), 6000);
    assert_near(kp_node_counter(kp_node_parent(request), "bytes"), 7, 0);
    assert_contains(render(difference, "threads"), "└─ request       3");
    kp_profile_free(difference);
    kp_profile_free(earlier);
}

static double deviation_after_cold_call(int64_t cold_ns) {
    kp_profile *earlier = NULL;
    kp_reset();
    spend("x", cold_ns);
    for (int i = 0; i < 20000; i++) {
        earlier = i == 10000 ? kp_snapshot() : earlier;
        spend("x", 1000 + i % 2 * 200);
    }
    kp_profile *difference = kp_profile_subtract(snapshot(), earlier);
    double deviation = kp_node_stddev_ns(kp_profile_find(difference, "x"));
    kp_profile_free(difference);
    kp_profile_free(earlier);
    return deviation;
}

static void a_differences_deviation_is_right_or_unknown(void **state) {
    assert_near(deviation_after_cold_call(SECONDS(1)), 100, 1);
    assert_near(deviation_after_cold_call(SECONDS(1000)), -1, 0);
}

static void a_difference_across_a_reset_is_the_later_profile(void **state) {
    spend("x", 5);
    kp_profile *earlier = kp_snapshot();
    kp_reset();
    spend("x", 3);
    kp_profile *difference = kp_profile_subtract(snapshot(), earlier);
    assert_int_equal(kp_node_total_ns(kp_profile_find(difference, "x")), 3);
    assert_int_equal(kp_node_total_ns(kp_profile_find(earlier, "x")), 5);
    kp_profile_free(difference);
    kp_profile_free(earlier);
}

static void assert_is_one_cut_call(const kp_node *node) {
    assert_int_equal(kp_node_calls(node), 1);
    assert_int_equal(kp_node_total_ns(node), 1000);
    assert_int_equal(kp_node_min_ns(node), 201000);
    assert_int_equal(kp_node_max_ns(node), 201000);
    assert_int_equal(kp_node_quantile_ns(node, 0.5), 201000);
    assert_near(kp_node_mean_ns(node), 201000, 0);
    assert_int_equal(kp_node_slowest_at_ns(node), 1000);
}

static void a_call_that_a_reset_cuts_keeps_its_length(void **state) {
    kp_mark("step");
    kp_span span = kp_span_begin("span");
    {
        KP_SCOPE("scope");
        test_time += 200000;
        kp_reset();
        test_time += 1000;
    }
    kp_span_end(&span);
    kp_mark(NULL);
    assert_is_one_cut_call(find("scope"));
    assert_is_one_cut_call(find("span"));
    assert_is_one_cut_call(kp_profile_find(kp_profile_steps(snapshot()), "step"));
    assert_contains(view("tree"), "\ntotal: leaves out what a call ran before this profile");
    kp_reset();
    spend("scope", 7);
    assert_int_equal(total("scope"), 7);
    assert_lacks(view("tree"), "total:");
}

static void cut_spans_mix_with_whole_ones(void **state) {
    kp_span first = kp_span_begin("span");
    test_time += 100;
    kp_span second = kp_span_begin("span");
    test_time += 100;
    kp_reset();
    kp_span whole = kp_span_begin("span");
    test_time += 10;
    kp_span_end(&whole);
    kp_span_end(&first);
    kp_span_end(&second);
    const kp_node *span = find("span");
    assert_int_equal(kp_node_total_ns(span), 30);
    assert_int_equal(kp_node_max_ns(span), 210);
    assert_int_equal(kp_node_slowest_call(span), 2);
    assert_near(kp_node_stddev_ns(span), 100, 1e-9);
}

static void a_call_that_a_fork_cuts_keeps_its_length(void **state) {
    kp_begin("scope");
    test_time += 200000;
    pid_t child = fork();
    test_time += 1000;
    kp_end("scope");
    if (child == 0)
        _exit(kp_node_max_ns(find("scope")) == 201000 && total("scope") == 1000 ? 0 : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(keeps_every_statistic),
        TEST(the_unknown_is_minus_one),
        TEST(tiny_deviations_of_huge_times_survive),
        TEST(quantiles_are_within_three_percent),
        TEST(finds_names_with_dots),
        TEST(walks_in_order_of_first_entry),
        TEST(flattens_by_name),
        TEST(a_difference_holds_only_the_calls_in_between),
        TEST(a_differences_deviation_is_right_or_unknown),
        TEST(a_difference_across_a_reset_is_the_later_profile),
        TEST(a_call_that_a_reset_cuts_keeps_its_length),
        TEST(cut_spans_mix_with_whole_ones),
        TEST(a_call_that_a_fork_cuts_keeps_its_length),
    };
    return RUN_WITH_TEST_CLOCK(tests);
}
