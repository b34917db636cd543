/* The text views, to the character. */
#include <kprof/sensors.h>

#include <errno.h>
#include <stdlib.h>

#include "harness.h"
#include "profile/amounts.h"
#include "profile/profile.h"
#include "profile/usage.h"

static void spend(const char *name, double seconds) {
    KP_SCOPE_STR(name);
    advance(seconds);
}

static const char *below_heading(const char *text) {
    return strstr(text, "\n\n") + 2;
}

static void record_small_tree(void) {
    KP_SCOPE("main");
    advance(0.000016);
    for (int i = 0; i < 2; i++) {
        KP_SCOPE("solve");
        advance(0.001);
        spend("spmv", 0.0003 * (i + 1));
    }
    KP_SCOPE("io");
    spend("A.f", 0.01);
}

static void tree(void **state) {
    record_small_tree();
    assert_contains(view("tree"), ", 12.9 ms, 1 thread\n");
    assert_string_equal(
        below_heading(view(NULL)),
        "scope        calls     total       %      self      mean       min       max\n"
        "main             1   12.9 ms  100.0%   16.0 us   12.9 ms   12.9 ms   12.9 ms\n"
        "├─ solve         2   2.90 ms   22.5%   2.00 ms   1.45 ms   1.30 ms   1.60 ms\n"
        "│  └─ spmv       2    900 us    7.0%    900 us    450 us    300 us    600 us\n"
        "└─ io            1   10.0 ms   77.4%      0 ns   10.0 ms   10.0 ms   10.0 ms\n"
        "   └─ A.f        1   10.0 ms   77.4%   10.0 ms   10.0 ms   10.0 ms   10.0 ms\n");
}

static void tree_outside_utf8(void **state) {
    record_small_tree();
    setenv("LC_ALL", "C", 1);
    assert_contains(view("tree"), "\n|  `- spmv       2    900 us");
}

static void flat(void **state) {
    record_small_tree();
    const char *text = below_heading(view("flat"));
    assert_contains(text, "scope   calls      self       %     total      mean       p50       p99"
                          "     p99.9       max\nA.f         1   10.0 ms   77.4%");
    assert_true(strstr(text, "\nsolve") < strstr(text, "\nspmv"));
}

static void paths(void **state) {
    {
        KP_SCOPE("root");
        for (int i = 0; i < 2; i++) {
            advance(1.2);
            spend("nested", 1.7);
        }
    }
    assert_string_equal(view("paths"), "     5.80 root\n     3.40 root.nested\n");
    kp_set_option("precision", "4");
    assert_string_equal(view(" Paths "), "   5.8000 root\n   3.4000 root.nested\n");
}

static void stats(void **state) {
    for (int i = 1; i <= 3; i++)
        spend("train", i);
    spend("t", 10);
    assert_string_equal(view("stats"), "train :  2.000 ± 1.000 (n=3)\n"
                                       "t     : 10.000         (n=1)\n");
}

static void levels(void **state) {
    record_small_tree();
    assert_string_equal(below_heading(view("levels")), "level  scope   calls    seconds\n"
                                                       "    0  main        1   0.012916\n"
                                                       "    1  io          1   0.010000\n"
                                                       "    1  solve       2   0.002900\n"
                                                       "    2  A.f         1   0.010000\n"
                                                       "    2  spmv        2   0.000900\n"
                                                       "total of level 0: 0.012916 s\n");
}

static void csv(void **state) {
    record_small_tree();
    const char *text = view("csv");
    assert_ptr_equal(strstr(text, "rank,level,function,calls,time,"), text);
    assert_contains(text, "\n0,1,solve,2,0.002900000,0.002000000,0.001450000,0.000212132,");
    assert_contains(text, ",main.io.A\\.f,");
}

static void durations_round_to_three_digits(void **state) {
    static const struct {
        int64_t ns;
        const char *text;
    } cases[] = {{999, " 999 ns"},         {1000, " 1.00 us"},          {9995, " 10.0 us"},
                 {999499, " 999 us"},      {999500, " 1.00 ms"},        {1049999999, " 1.05 s"},
                 {99949999999, " 99.9 s"}, {86400000000000, " 86400 s"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        kp_reset();
        kp_add_time("x", cases[i].ns);
        assert_contains(below_heading(view("tree")), cases[i].text);
    }
}

static void odd_names_stay_text_and_line_up(void **state) {
    spend("a\033[31m\n\xff", 1);
    spend("宽字符", 1);
    const char *text = view("tree");
    assert_contains(text, "\na\\x1b[31m\\n\\xff       1  1.00 s");
    assert_contains(text, "\n宽字符                1  1.00 s");
    assert_null(strchr(text, '\033'));
    assert_null(strchr(logged(), '\033'));
}

static void open_scopes_are_listed_by_thread(void **state) {
    KP_SCOPE("main");
    advance(2);
    spend("done", 1);
    KP_SCOPE("stuck");
    advance(60);
    const char *text = strstr(view("paths"), "\nstill open on thread ");
    assert_non_null(text);
    assert_contains(text, " (main)\n    63.0 s  main  at ");
    assert_contains(text, "\n    60.0 s    stuck  at ");
    assert_lacks(text, "done");
}

static void nothing_recorded_is_one_line(void **state) {
    assert_string_equal(view("tree"), "kprof: nothing was recorded\n");
}

/* An injected clock has no cost, so this gives the snapshot one and finishes it again. */
static void distorted_rows_are_marked(void **state) {
    {
        KP_SCOPE("parent");
        advance(1e-5);
        for (int i = 0; i < 100; i++)
            spend("tiny", 50e-9);
    }
    spend("honest", 301e-9);
    kp_add_time("added", 1);
    kp_profile *costed = kp_snapshot();
    costed->run.scope_ns = 30;
    kp_profile *profile = kp_profile_subtract(costed, NULL);
    const char *text = render(profile, "tree");
    assert_contains(text, ", 30 ns per scope\n");
    assert_contains(text, "\nparent **  ");
    assert_contains(text, "\n└─ tiny *  ");
    assert_contains(text, "\nhonest   ");
    assert_contains(text, "\nadded   ");
    assert_contains(text, "\n* too short to trust");
    assert_contains(render(profile, "flat"), "\nparent **  ");
    assert_contains(render(profile, "json"), "\"overhead_ns\": 3000, \"distrust\": [\"inflated\"]");
    kp_profile_free(profile);
    kp_profile_free(costed);
}

/* As a meter leaves them; a flat profile has no sensors to derive them from. */
static kp_profile *flat_with_joules(double joules, double estimated) {
    const kp_profile *profile = snapshot();
    kp_node *node = (kp_node *)kp_profile_find(profile, "x");
    kpi_add_amount((kp_profile *)profile, node, KPI_METRIC(JOULES),
                   (struct kpi_amount){joules, joules, estimated});
    return kp_profile_flatten(profile);
}

static void flat_profiles_subtract_every_figure(void **state) {
    spend("x", 100e-9);
    kp_add_time("x", 1000);
    kp_profile *earlier = flat_with_joules(30, 20);
    spend("x", 100e-9);
    spend("y", 300e-9);
    kp_add_time("x", 5000);
    kp_profile *later = flat_with_joules(42, 21), *difference = kp_profile_subtract(later, earlier);
    const kp_node *x = kp_profile_find(difference, "x");
    assert_near(kp_node_joules(x), 12, 0);
    assert_false(kp_node_joules_are_estimate(x));
    assert_contains(render(difference, "tree"), "5.10 us   25.0%");
    kp_profile_free(difference);
    kp_profile_free(later);
    kp_profile_free(earlier);
}

static int refuse(void *calls, const char *bytes, size_t length) {
    ++*(int *)calls;
    return -ENOSPC;
}

static void a_node_gives_any_metric_by_name(void **state) {
    {
        KP_SCOPE("outer");
        KP_COUNT("bytes", -1);
        KP_COUNT("Bytes", 5);
        KP_COUNT("calls", 7);
        KP_COUNT("Files", 2);
        KP_COUNT("Items", 3);
        spend("x", 0.25);
        spend("x", 0.25);
    }
    KP_COUNT("items", 4);
    const kp_node *outer = find("outer");
    assert_near(kp_node_metric(outer, " Host "), 0.5, 0);
    assert_near(kp_node_metric(outer, "calls"), 1, 0);
    assert_near(kp_node_metric(outer, "counter:calls"), 7, 0);
    assert_near(kp_node_metric(outer, "bytes"), -1, 0);
    assert_near(kp_node_metric(outer, "Bytes"), 5, 0);
    assert_near(kp_node_metric(outer, "files"), 2, 0);
    const char *const unknown[] = {"device", "joules", "heap-bytes", "flops", "items", "", NULL};
    for (size_t i = 0; i < KPI_LENGTH(unknown); i++)
        assert_true(isnan(kp_node_metric(outer, unknown[i])));
    assert_true(isnan(kp_node_metric(NULL, "host")));
}

static void a_level_is_not_subtracted(void **state) {
    kp_profile *flats[2];
    for (int i = 0; i < 2; i++) {
        spend("x", 1);
        kp_profile *profile = (kp_profile *)snapshot();
        kp_node *node = (kp_node *)kp_profile_find(profile, "x");
        struct kpi_amount amount = {100.0 + 50 * i, KPI_UNKNOWN, 0};
        kpi_add_amount(profile, node, KPI_METRIC(HEAP_LIVE), amount);
        kpi_add_amount(profile, node, KPI_METRIC(HEAP_BYTES), amount);
        flats[i] = kp_profile_flatten(profile);
    }
    kp_profile *interval = kp_profile_subtract(flats[1], flats[0]);
    assert_near(kp_node_metric(kp_profile_find(interval, "x"), "heap-bytes"), 50, 0);
    assert_near(kp_node_metric(kp_profile_find(interval, "x"), "heap-live"), 150, 0);
    kp_profile_free(interval);
    kp_profile_free(flats[0]);
    kp_profile_free(flats[1]);
}

static void a_sink_can_stop_the_rendering(void **state) {
    int sink_calls = 0;
    for (int i = 0; i < 1000; i++) {
        KP_SCOPE_FMT("%d", i);
    }
    assert_int_equal(kp_profile_render(snapshot(), "json", refuse, &sink_calls), -ENOSPC);
    assert_int_equal(sink_calls, 1);
    assert_int_equal(kp_profile_render(snapshot(), "no such view", refuse, &sink_calls), -EINVAL);
}

static void joined_samples_have_the_step_at_their_end(void **state) {
    static kp_node steps[KPI_MOST_SAMPLES];
    static kp_usage samples[KPI_MOST_SAMPLES];
    for (int i = 0; i < KPI_MOST_SAMPLES; i++)
        samples[i] = (kp_usage){
            .node = &steps[i],
            .of = {[KPI_START_NS] = 1000 * i, [KPI_DURATION_NS] = 1000, [KPI_STEP_NS] = 1000}};
    size_t count = kpi_coarsen(samples);
    assert_true(count < KPI_MOST_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        assert_ptr_equal(samples[i].node, &steps[(int)kpi_usage_end(&samples[i]) / 1000 - 1]);
        assert_true(samples[i].of[KPI_STEP_NS] == 1000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(tree),
        TEST(tree_outside_utf8),
        TEST(flat),
        TEST(paths),
        TEST(stats),
        TEST(levels),
        TEST(csv),
        TEST(durations_round_to_three_digits),
        TEST(odd_names_stay_text_and_line_up),
        TEST(open_scopes_are_listed_by_thread),
        TEST(nothing_recorded_is_one_line),
        TEST(distorted_rows_are_marked),
        TEST(flat_profiles_subtract_every_figure),
        TEST(a_node_gives_any_metric_by_name),
        TEST(a_level_is_not_subtracted),
        TEST(a_sink_can_stop_the_rendering),
        TEST(joined_samples_have_the_step_at_their_end),
    };
    return RUN_WITH_TEST_CLOCK(tests);
}
