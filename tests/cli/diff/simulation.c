/* How often `kprof diff --fail-above 10%` is wrong about seeded programs.
 * With the argument "survey" it prints the error rates for docs/reference/command.md instead. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "cli/diff/comparison.h"
#include "profile/stacks.h"

#include <cmocka.h>

/* The first three are of the times of calls, and the rest of the amounts in a run. */
enum shape { LOG_NORMAL, PARETO, STALLS, JOULES, SAMPLES, VARYING_BYTES };
enum { US = 1000, MS = 1000 * US };

struct program {
    enum shape shape;
    double parameter; /* the width, the tail's index, the chance of a 100-fold stall, or a leaf's
                         mean amount */
    int calls, runs;
    double drift; /* between runs: of the machine, and half as much of each scope */
    int leaves;
    int unit_ns; /* what the leaves' usual times are multiples of */
};

/* main calls step, which calls the first two; main calls the rest itself. */
enum { MOST_LEAVES = 20, LEAVES_IN_STEP = 2, EVERY_LEAF = -1 };

enum slowdown { OF_ONE_LEAF, OF_ALL };

static uint64_t state;

static double uniform(void) {
    state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = (state ^ state >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return ((double)((bits ^ bits >> 32) >> 11) + 0.5) * 0x1p-53;
}

static double log_normal(double width) {
    double radius = sqrt(-2 * log(uniform()));
    return exp(width * radius * cos(2 * M_PI * uniform()));
}

static double draw(const struct program *program) {
    if (program->shape == LOG_NORMAL)
        return log_normal(program->parameter);
    if (program->shape == PARETO)
        return pow(uniform(), -1 / program->parameter);
    double usual = log_normal(0.3);
    return uniform() < program->parameter ? usual * 100 : usual;
}

static kp_node *add_scope(kp_profile *profile, kp_node *parent, const char *name) {
    struct kpi_identity identity = {.name = kpi_text_of(name), .hash = kpi_hash_string(name)};
    return kpi_profile_child(profile, parent, &identity);
}

static int64_t add_call(kp_profile *profile, kp_node *node, int64_t ns) {
    kpi_stats_add_call(profile->arena, &node->stats, ns, 0);
    node->total_ns += ns;
    return ns;
}

static kp_profile *run_once(const struct program *program, int slower_leaf, double factor) {
    static const double usual[] = {100, 40, 200, 30};
    kp_profile *profile = kpi_profile_new();
    kp_node *top = add_scope(profile, &profile->root, "main");
    kp_node *step = add_scope(profile, top, "step"), *leaves[MOST_LEAVES];
    double machine = log_normal(program->drift), usual_ns[MOST_LEAVES];
    for (int i = 0; i < program->leaves; i++) {
        char name[] = {(char)('A' + i), 0};
        leaves[i] = add_scope(profile, i < LEAVES_IN_STEP ? step : top, name);
        usual_ns[i] = usual[(size_t)i % KPI_LENGTH(usual)] * program->unit_ns * machine *
                      log_normal(program->drift / 2) *
                      (i == slower_leaf || slower_leaf == EVERY_LEAF ? factor : 1);
    }
    int64_t total_ns = 0;
    for (int call = 0; call < program->calls; call++) {
        int64_t step_ns = 1000;
        for (int i = 0; i < program->leaves; i++)
            *(i < LEAVES_IN_STEP ? &step_ns : &total_ns) +=
                add_call(profile, leaves[i], kpi_round(usual_ns[i] * draw(program)));
        total_ns += add_call(profile, step, step_ns);
    }
    add_call(profile, top, total_ns);
    return kpi_profile_finish(profile);
}

static double poisson(double mean) {
    int events = 0;
    double time = -log(uniform());
    for (; time < mean; events++)
        time -= log(uniform());
    return events;
}

static const struct kpi_metric *metric_of(const struct program *program) {
    return program->shape == JOULES          ? KPI_METRIC(JOULES)
           : program->shape == SAMPLES       ? KPI_METRIC(SAMPLED)
           : program->shape == VARYING_BYTES ? KPI_METRIC(HEAP_BYTES)
                                             : KPI_METRIC(HOST);
}

/* Joules are in scopes. Samples and bytes are in the functions of a program without scopes. */
static kp_profile *run_for_amounts(const struct program *program, int larger_leaf, double factor) {
    const struct kpi_metric *metric = metric_of(program);
    kp_profile *profile = kpi_profile_new();
    double machine = log_normal(program->drift);
    for (int i = 0; i < program->leaves; i++) {
        char name[] = {(char)('A' + i), 0};
        double amount = program->parameter * machine * log_normal(program->drift / 2) *
                        (i == larger_leaf || larger_leaf == EVERY_LEAF ? factor : 1);
        if (!metric->is_on_stacks) {
            kp_node *scope = add_scope(profile, &profile->root, name);
            add_call(profile, scope, MS);
            kpi_add_amount(profile, scope, metric, (struct kpi_amount){amount, amount, 0});
            continue;
        }
        struct kpi_frame *frame = kpi_profile_frame(profile, &(struct kpi_frame){.function = name});
        struct kpi_stack *stack = kpi_profile_stack(profile, &profile->root, NULL, frame);
        double events = poisson(amount);
        kpi_add_to_stack(profile, stack, metric, events * program->unit_ns);
        if (metric->sample_count)
            kpi_add_to_stack(profile, stack, metric->sample_count, events);
    }
    return kpi_profile_finish(profile);
}

struct outcomes {
    int failed, cleared; /* of the rest it cannot tell */
};

static struct outcomes compare(int pairs, const struct program *program, enum slowdown slowdown,
                               double factor) {
    struct outcomes outcomes = {0};
    for (int pair = 0; pair < pairs; pair++) {
        struct diff_comparison comparison = {
            .metric = metric_of(program), .is_gate = true, .limit = 0.1};
        for (int run = 0; run < 2 * program->runs; run++) {
            bool is_new = run >= program->runs;
            int leaf = slowdown == OF_ALL ? EVERY_LEAF : pair % program->leaves;
            kp_profile *profile = (program->shape < JOULES ? run_once : run_for_amounts)(
                program, leaf, is_new ? factor : 1);
            assert_null(diff_add_run(&comparison, profile, comparison.metric, is_new));
            kp_profile_free(profile);
        }
        diff_judge(&comparison);
        outcomes.failed += comparison.regressions > 0;
        outcomes.cleared += diff_is_all_clear(&comparison);
        diff_free(&comparison);
    }
    return outcomes;
}

static struct outcomes compare_equals(int pairs, const struct program *program) {
    return compare(pairs, program, OF_ALL, 1);
}

static const struct program within_reach[] = {
    {LOG_NORMAL, 0.05, 200, 1, 0, 4, US},   {LOG_NORMAL, 0.5, 100, 5, 0.03, 4, US},
    {LOG_NORMAL, 0.05, 20, 3, 0.03, 4, US}, {PARETO, 1.5, 300, 3, 0, 4, US},
    {STALLS, 0.01, 300, 2, 0, 4, US},       {LOG_NORMAL, 0.02, 1, 5, 0.02, 4, US},
};

static const struct program beyond_reach[] = {
    {LOG_NORMAL, 1.5, 200, 1, 0, 4, US},
    {LOG_NORMAL, 0.5, 10, 1, 0, 4, US},
    {LOG_NORMAL, 0.5, 50, 3, 0.15, 4, US},
    {LOG_NORMAL, 0.5, 1, 5, 0.05, 4, US},
};

static void equal_programs_seldom_fail(void **unused) {
    for (size_t i = 0; i < KPI_LENGTH(within_reach); i++)
        assert_in_range(compare_equals(100, &within_reach[i]).failed, 0, 5);
}

static void a_quarter_slower_is_caught(void **unused) {
    for (size_t i = 0; i < KPI_LENGTH(within_reach); i++)
        assert_in_range(compare(100, &within_reach[i], OF_ONE_LEAF, 1.25).failed, 95, 100);
}

static void too_little_data_raises_no_more_alarms(void **unused) {
    for (size_t i = 0; i < KPI_LENGTH(beyond_reach); i++)
        assert_in_range(compare_equals(400, &beyond_reach[i]).failed, 0, 20);
}

static void one_steady_run_shows_a_quarter_in_a_program_of_any_shape(void **unused) {
    static const int sizes[] = {1, 4, MOST_LEAVES};
    for (size_t i = 0; i < KPI_LENGTH(sizes); i++) {
        struct program program = {LOG_NORMAL, 0.05, 200, 1, 0, sizes[i], US};
        assert_int_equal(compare(20, &program, OF_ALL, 1.25).failed, 20);
        assert_int_equal(compare(3, &program, OF_ONE_LEAF, 1.25).failed, 3);
    }
}

static void drift_between_single_runs_seldom_fails(void **unused) {
    static const struct program programs[] = {
        {LOG_NORMAL, 0.01, 20, 1, 0.05, 1, US},  {LOG_NORMAL, 0.01, 20, 1, 0.05, 4, US},
        {LOG_NORMAL, 0.01, 10, 1, 0.05, 12, US}, {LOG_NORMAL, 0.5, 300, 1, 0.05, 4, US},
        {LOG_NORMAL, 0.1, 1, 1, 0.05, 4, MS},
    };
    for (size_t i = 0; i < KPI_LENGTH(programs); i++)
        assert_in_range(compare_equals(600, &programs[i]).failed, 0, 30);
}

static void one_call_far_past_noise_fails(void **unused) {
    struct program program = {LOG_NORMAL, 0.02, 1, 1, 0.03, 4, 2 * MS};
    assert_in_range(compare(200, &program, OF_ONE_LEAF, 2.5).failed, 198, 200);
}

static void a_missed_slowdown_is_seldom_cleared(void **unused) {
    struct program drifting = {LOG_NORMAL, 0.01, 20, 1, 0.05, 4, US};
    assert_in_range(compare(400, &drifting, OF_ONE_LEAF, 1.25).cleared, 0, 4);
    for (size_t i = 0; i < KPI_LENGTH(beyond_reach); i++)
        assert_in_range(compare(100, &beyond_reach[i], OF_ONE_LEAF, 1.25).cleared, 0, 2);
}

static void more_runs_replace_the_assumed_drift(void **unused) {
    struct program quiet = {LOG_NORMAL, 0.01, 20, 1, 0.005, 4, US};
    struct outcomes outcomes = compare(100, &quiet, OF_ONE_LEAF, 1.13);
    assert_int_equal(outcomes.failed + outcomes.cleared, 0);
    quiet.runs = 3;
    assert_int_equal(compare(100, &quiet, OF_ONE_LEAF, 1.13).failed, 100);
    assert_int_equal(compare_equals(100, &quiet).cleared, 100);
}

static const struct program with_amounts[] = {
    {JOULES, 100, 1, 1, 0.05, 4, 1},      {JOULES, 100, 1, 5, 0.03, 4, 1},
    {SAMPLES, 10, 1, 1, 0.03, 20, MS},    {SAMPLES, 1000, 1, 1, 0.03, 4, MS},
    {SAMPLES, 1000, 1, 5, 0.03, 4, MS},   {VARYING_BYTES, 2, 1, 3, 0, 4, 64},
    {VARYING_BYTES, 100, 1, 2, 0, 4, 64}, {VARYING_BYTES, 1000, 1, 5, 0, 4, 64},
};

static void equal_amounts_seldom_fail(void **unused) {
    for (size_t i = 0; i < KPI_LENGTH(with_amounts); i++)
        assert_in_range(compare_equals(200, &with_amounts[i]).failed, 0, 12);
}

static void five_runs_show_a_quarter_more_of_an_amount(void **unused) {
    for (size_t i = 0; i < KPI_LENGTH(with_amounts); i++)
        if (with_amounts[i].runs == 5)
            assert_in_range(compare(100, &with_amounts[i], OF_ONE_LEAF, 1.25).failed, 90, 100);
}

static void critical_values_match_the_tables(void **unused) {
    assert_float_equal(diff_deviate(0.025), 1.960, 0.001);
    assert_float_equal(diff_student(diff_deviate(0.005), 2), 9.925, 0.7);
    assert_float_equal(diff_student(diff_deviate(0.005), 4), 4.604, 0.1);
    assert_float_equal(diff_student(diff_deviate(0.001), 30), 3.385, 0.005);
}

static int seed(void **unused) {
    state = 1;
    return 0;
}

static void show_rates(const struct program *program) {
    enum { PAIRS = 1000 };
    struct outcomes equal = compare_equals(PAIRS, program);
    struct outcomes slower = compare(PAIRS, program, OF_ONE_LEAF, 1.25);
    printf("| %d | %g%% | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n", program->runs,
           program->drift * 100, 100.0 * equal.failed / PAIRS, 100.0 * equal.cleared / PAIRS,
           100.0 * slower.failed / PAIRS, 100.0 * slower.cleared / PAIRS);
}

static void survey(void) {
    static const char *const shapes[] = {"log-normal", "Pareto",  "stalls",
                                         "joules",     "samples", "allocations"};
    static const struct program programs[] = {
        {LOG_NORMAL, 0.05, 200, 1, 0, 4, US},     {LOG_NORMAL, 0.05, 200, 1, 0.05, 4, US},
        {LOG_NORMAL, 0.05, 200, 1, 0.05, 20, US}, {LOG_NORMAL, 0.05, 200, 1, 0.1, 4, US},
        {LOG_NORMAL, 0.5, 300, 1, 0, 4, US},      {LOG_NORMAL, 0.5, 300, 1, 0.05, 4, US},
        {PARETO, 1.5, 300, 1, 0, 4, US},          {LOG_NORMAL, 0.5, 300, 2, 0.03, 4, US},
        {LOG_NORMAL, 0.5, 300, 3, 0.03, 4, US},   {LOG_NORMAL, 0.5, 300, 3, 0.05, 4, US},
        {LOG_NORMAL, 0.5, 300, 5, 0.05, 4, US},   {LOG_NORMAL, 1, 300, 5, 0.03, 4, US},
        {STALLS, 0.01, 300, 3, 0.03, 4, US},      {LOG_NORMAL, 0.5, 100, 10, 0.1, 4, US},
        {LOG_NORMAL, 0.05, 1, 5, 0.03, 4, US},    {LOG_NORMAL, 0.05, 1, 1, 0.05, 4, MS},
    };
    for (const struct program *each = programs; each < programs + KPI_LENGTH(programs); each++) {
        printf("| %s %g | %d | %d ", shapes[each->shape], each->parameter, each->leaves,
               each->calls);
        show_rates(each);
    }
    for (size_t i = 0; i < KPI_LENGTH(with_amounts); i++) {
        const struct program *each = &with_amounts[i];
        printf("| %g %s | %d ", each->parameter, shapes[each->shape], each->leaves);
        show_rates(each);
    }
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "survey")) {
        survey();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(equal_programs_seldom_fail, seed),
        cmocka_unit_test_setup(a_quarter_slower_is_caught, seed),
        cmocka_unit_test_setup(too_little_data_raises_no_more_alarms, seed),
        cmocka_unit_test_setup(one_steady_run_shows_a_quarter_in_a_program_of_any_shape, seed),
        cmocka_unit_test_setup(drift_between_single_runs_seldom_fails, seed),
        cmocka_unit_test_setup(one_call_far_past_noise_fails, seed),
        cmocka_unit_test_setup(a_missed_slowdown_is_seldom_cleared, seed),
        cmocka_unit_test_setup(more_runs_replace_the_assumed_drift, seed),
        cmocka_unit_test_setup(equal_amounts_seldom_fail, seed),
        cmocka_unit_test_setup(five_runs_show_a_quarter_more_of_an_amount, seed),
        cmocka_unit_test(critical_values_match_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
