/* <kprof/load.h>, with the shared libraries and with the static ones. */
#include <kprof/load.h>

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

static kp_profile *load_text(const char *text, kp_error *error) {
    return kp_profile_load_bytes(text, strlen(text), error);
}

static void record(double seconds) {
    KP_SCOPE("main");
    KP_COUNT("items", 1.5);
    KP_SCOPE("solve");
    advance(seconds);
}

static void a_loaded_profile_is_the_saved_one(void **state) {
    record(1);
    record(3);
    const kp_profile *saved = snapshot();
    char *text = strdup(render(saved, "json"));
    kp_error error = {"stale"};
    kp_profile *loaded = load_text(text, &error);
    assert_string_equal(error.text, "");
    assert_string_equal(render(loaded, "json"), text);
    memset(text, 0, strlen(text));
    free(text);

    const kp_node *solve = kp_profile_find(loaded, "main.solve");
    assert_int_equal(kp_node_calls(solve), 2);
    assert_int_equal(kp_node_max_ns(solve), SECONDS(3));
    assert_near(kp_node_metric(solve, "host"), 4, 1e-9);
    assert_near(kp_node_counter(kp_node_parent(solve), "items"), 3, 0);
    kp_profile *flat = kp_profile_flatten(loaded);
    assert_int_equal(kp_node_total_ns(kp_profile_find(flat, "solve")), SECONDS(4));
    record(5);
    kp_profile *since = kp_profile_subtract(snapshot(), loaded);
    assert_int_equal(kp_node_total_ns(kp_profile_find(since, "main.solve")), SECONDS(5));
    kp_profile_free(since);
    kp_profile_free(flat);
    kp_profile_free(loaded);
}

static kp_profile *reloaded(const kp_profile *profile) {
    return load_text(render(profile, "json"), NULL);
}

static void windows_that_begin_together_subtract(void **state) {
    record(1);
    kp_profile *first = kp_snapshot();
    record(9);
    kp_profile *second = kp_snapshot();
    record(2);
    kp_profile *third = kp_snapshot();
    kp_profile *shorter = kp_profile_subtract(second, first);
    kp_profile *longer = kp_profile_subtract(third, first), *saved = reloaded(longer);
    kp_profile *rest = kp_profile_subtract(saved, shorter);
    assert_contains(render(rest, "json"), "\"wall_ns\": 2000000000, \"since_ns\": 10000000000");
    kp_call call;
    assert_true(kp_node_slowest(kp_profile_find(rest, "main"), 0, &call));
    assert_int_equal(call.ns, SECONDS(2));
    kp_profile *apart = kp_profile_subtract(rest, shorter);
    assert_int_equal(kp_node_total_ns(kp_profile_find(apart, "main")), SECONDS(2));
    kp_profile *all[] = {first, second, third, shorter, longer, saved, rest, apart};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        kp_profile_free(all[i]);
}

static void a_window_keeps_the_parts_of_a_call_that_began_before_it(void **state) {
    kp_begin("request");
    record(5);
    kp_profile *earlier = kp_snapshot();
    advance(1);
    kp_end("request");
    kp_profile *window = kp_profile_subtract(snapshot(), earlier), *saved = reloaded(window);
    for (int i = 0; i < 2; i++) {
        const kp_profile *profile = i ? saved : window;
        kp_part part;
        assert_true(kp_node_slowest_inside(kp_profile_find(profile, "request"), 0, 0, &part));
        assert_int_equal(part.self_ns, SECONDS(5));
        assert_ptr_equal(part.node, kp_profile_find(profile, "request.main.solve"));
        assert_int_equal(kp_node_depth(part.node), 2);
        assert_int_equal(kp_node_calls(part.node), 0);
    }
    kp_profile_free(earlier);
    kp_profile_free(window);
    kp_profile_free(saved);
}

#define CALLS(count) "\"count\": " #count ", \"total_ns\": " #count "000"
#define THREAD(id, count) "{\"tid\": " #id ", \"nodes\": [{\"id\": 1, " CALLS(count) "}]}"
#define PROCESS(start, count, threads)                                                             \
    "{\"format\": \"kprof\", \"version\": 2, \"pid\": 7, \"start_unix_us\": " #start               \
    ", \"process_cpu_ns\": " #count                                                                \
    ", \"nodes\": [{\"id\": 1, \"parent\": 0, \"name\": \"a\", " CALLS(                            \
        count) "}], \"threads\": [" threads "]}"

static void files_subtract_by_thread_and_not_across_a_restart(void **state) {
    kp_profile *earlier = load_text(PROCESS(1, 5, THREAD(8, 5)), NULL);
    kp_profile *later = load_text(PROCESS(1, 9, THREAD(7, 3) "," THREAD(8, 6)), NULL);
    kp_profile *restarted = load_text(PROCESS(2, 9, THREAD(7, 9)), NULL);
    kp_profile *window = kp_profile_subtract(later, earlier);
    for (size_t i = 0; i < 2; i++) {
        kp_thread thread;
        assert_true(kp_node_thread(kp_profile_first(window), i, &thread));
        assert_int_equal(thread.calls, thread.id == 7 ? 3 : 1);
    }
    assert_contains(render(window, "json"), "\"process_cpu_ns\": 4,");
    kp_profile_free(window);
    window = kp_profile_subtract(restarted, earlier);
    assert_int_equal(kp_node_calls(kp_profile_first(window)), 9);
    kp_profile_free(window);
    kp_profile_free(restarted);
    kp_profile_free(later);
    kp_profile_free(earlier);
}

static void subtracting_nothing_keeps_ranks_stacks_and_source_text(void **state) {
    static const char *const files[] = {FIXTURES "/version-2-wrapped.json",
                                        FIXTURES "/version-2-stacks.json"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        kp_profile *loaded = kp_profile_load(files[i], NULL),
                   *all = kp_profile_subtract(loaded, NULL);
        assert_non_null(all);
        char *wanted = strdup(render(loaded, "json"));
        assert_string_equal(render(all, "json"), wanted);
        free(wanted);
        kp_profile_free(all);
        kp_profile_free(loaded);
    }
}

static void merging_adds_up_and_changes_no_input(void **state) {
    static const char *const files[] = {
        "{\"format\": \"kprof\", \"version\": 1, \"pid\": 7,"
        " \"nodes\": [{\"id\": 1, \"parent\": 0, \"name\": \"a\", \"count\": 1, \"total_ns\": 5}],"
        " \"timeline\": {\"origin_unix_us\": 1,"
        "  \"tracks\": [{\"kind\": \"thread\", \"tid\": 7, \"events\": [[1, 0, 5]]}]}}",
        "{\"format\": \"kprof\", \"version\": 1, \"pid\": 7,"
        " \"nodes\": [{\"id\": 1, \"parent\": 0, \"name\": \"a\", \"count\": 2, \"total_ns\": 6}],"
        " \"timeline\": {\"origin_unix_us\": 3,"
        "  \"tracks\": [{\"kind\": \"thread\", \"tid\": 7, \"events\": [[1, 0, 4]]}]}}"};
    kp_profile *first = load_text(files[0], NULL), *second = load_text(files[1], NULL);
    char *before = strdup(render(second, "json"));
    kp_profile *sum = kp_profile_merge((const kp_profile *[]){first, second}, 2, NULL);
    assert_string_equal(render(second, "json"), before);
    free(before);
    kp_profile_free(first);
    kp_profile_free(second);
    assert_int_equal(kp_node_calls(kp_profile_find(sum, "a")), 3);
    assert_int_equal(kp_node_total_ns(kp_profile_find(sum, "a")), 11);
    assert_contains(render(sum, "json"), "\"pid\": 10000001, \"tid\": 10000001");
    assert_contains(render(sum, "json"), "[[1,2000,4]]");
    kp_profile_free(sum);
}

static void assert_doubles(const kp_profile *profile, const char *path, int64_t calls) {
    kp_profile *sum = kp_profile_merge((const kp_profile *[]){profile, profile}, 2, NULL);
    kp_profile *again = load_text(render(sum, "json"), NULL);
    assert_int_equal(kp_node_calls(kp_profile_find(again, path)), 2 * calls);
    kp_profile_free(again);
    kp_profile_free(sum);
}

static void every_kind_of_profile_merges(void **state) {
    kp_profile *earlier = kp_snapshot();
    kp_mark("step");
    record(1);
    kp_mark(NULL);
    kp_profile *whole = kp_snapshot(), *flat = kp_profile_flatten(whole);
    kp_profile *since = kp_profile_subtract(whole, earlier);
    kp_profiler *profiler = kp_profiler_new(NULL, NULL);
    { KP_SCOPE_IN(profiler, "frame"); }
    kp_profile *private = kp_profiler_snapshot(profiler);
    assert_doubles(whole, "main.solve", 1);
    assert_doubles(flat, "solve", 1);
    assert_doubles(since, "main.solve", 1);
    assert_doubles(kp_profile_steps(whole), "step", 1);
    assert_doubles(private, "frame", 1);
    kp_error error;
    assert_null(kp_profile_merge((const kp_profile *[]){whole, flat}, 2, &error));
    assert_string_equal(error.text,
                        "profiles[1]: a flattened profile cannot be merged with a tree");
    assert_null(kp_profile_merge((const kp_profile *[]){whole, NULL}, 2, &error));
    assert_string_equal(error.text, "profiles[1]: it is NULL");
    kp_profiler_free(profiler);
    kp_profile *all[] = {earlier, whole, flat, since, private};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        kp_profile_free(all[i]);
}

static void errors_come_back_as_text(void **state) {
    kp_error error;
    errno = EDOM;
    assert_null(kp_profile_load(FIXTURES "/missing.json", &error));
    assert_int_equal(errno, EDOM);
    assert_contains(error.text, "No such file");
    assert_null(load_text("{\"format\": \"kprof\", \"version\": 1, \"nodes\": [", &error));
    assert_contains(error.text, "truncated");
    assert_null(load_text("{\"format\": \"kprof\", \"version\": 1, \"nodes\": [],"
                          " \"counters\": {\"\\u001b[2J\": true}}",
                          &error));
    assert_string_equal(error.text, "the counter \"\\x1b[2J\" is not a number");
    assert_null(kp_profile_load(NULL, &error));
    assert_contains(error.text, "NULL");
    assert_null(kp_profile_load_bytes(NULL, 5, &error));
    assert_contains(error.text, "NULL");
    assert_null(kp_profile_merge(NULL, 0, &error));
    assert_contains(error.text, "no profiles");
    assert_null(load_text("", NULL));
    assert_string_equal(logged(), "");
}

static void a_decimal_comma_changes_nothing(void **state) {
    assert_non_null(setlocale(LC_NUMERIC, "de_DE.UTF-8"));
    kp_profile *profile =
        load_text("{\"format\": \"kprof\", \"version\": 1, \"nodes\": [{\"id\": 1, \"parent\": 0,"
                  " \"name\": \"a\", \"total_ns\": 5, \"counters\": {\"x\": 1.5}}]}",
                  NULL);
    setlocale(LC_ALL, "C");
    assert_near(kp_node_counter(kp_profile_first(profile), "x"), 1.5, 0);
    kp_profile_free(profile);
}

static void *load_fixture(void *unused) {
    return kp_profile_load(FIXTURES "/version-1.json", NULL);
}

static void threads_load_at_once(void **state) {
    kp_profile *alone = load_fixture(NULL);
    assert_non_null(alone);
    char *wanted = strdup(render(alone, "json"));
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_fixture, NULL), 0);
    for (int i = 0; i < 8; i++) {
        void *profile;
        pthread_join(threads[i], &profile);
        assert_string_equal(render(profile, "json"), wanted);
        kp_profile_free(profile);
    }
    free(wanted);
    kp_profile_free(alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_loaded_profile_is_the_saved_one),
        TEST(merging_adds_up_and_changes_no_input),
        TEST(every_kind_of_profile_merges),
        TEST(errors_come_back_as_text),
        TEST(a_decimal_comma_changes_nothing),
        TEST(threads_load_at_once),
        TEST(windows_that_begin_together_subtract),
        TEST(a_window_keeps_the_parts_of_a_call_that_began_before_it),
        TEST(files_subtract_by_thread_and_not_across_a_restart),
        TEST(subtracting_nothing_keeps_ranks_stacks_and_source_text),
    };
    return RUN_WITH_TEST_CLOCK(tests);
}
