/* What the recorder keeps of waits, slow calls, history and gauges, on injected wall and CPU
 * clocks.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"
#include "profile/history.h"
#include "profile/slowest.h"
#include "record/events.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

static int64_t cpu_time, cpu_readings;

static int64_t read_cpu(int thread_id) {
    cpu_readings++;
    return cpu_time;
}

static void run_for(int64_t ns) {
    test_time += ns;
    cpu_time += ns;
}

static void spend(const char *scope, int64_t running_ns, int64_t waiting_ns) {
    KP_SCOPE_STR(scope);
    run_for(running_ns);
    test_time += waiting_ns;
}

static int64_t ns_of(const char *path, const char *metric) {
    double seconds = kp_node_metric(find(path), metric);
    assert_false(isnan(seconds));
    return SECONDS(seconds);
}

static void check_split(const char *path, int64_t cpu_ns, int64_t wait_ns) {
    assert_int_equal(ns_of(path, "cpu"), cpu_ns);
    assert_int_equal(ns_of(path, "wait"), wait_ns);
    assert_int_equal(total(path), cpu_ns + wait_ns);
}

static void a_wait_goes_to_its_scope_and_those_around_it(void **state) {
    for (int i = 0; i < 10; i++) {
        KP_SCOPE("request");
        spend("parse", 300 * US, 0);
        spend("store", 20 * US, 5 * MS);
        test_time += MS;
    }
    check_split("request.parse", 3 * MS, 0);
    check_split("request.store", 200 * US, 50 * MS);
    check_split("request", 3200 * US, 60 * MS);
    assert_int_equal(find("request")->slowest->wait_ns, 6 * MS);
}

static void a_long_wait_is_exact_after_any_busy_scopes(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        int64_t length = 100 + (int64_t)(next_random(&seed) % (60 * US));
        for (uint64_t i = next_random(&seed) % 200; i > 0; i--)
            spend("busy", length, 0);
        spend("sleep", 3 * US, 200 * US);
    }
    check_split("busy", total("busy"), 0);
    check_split("sleep", 900 * US, 60 * MS);
}

static void a_short_wait_is_never_blamed_on_a_scope_that_ran(void **state) {
    for (uint64_t each = 1; each <= 40; each++) {
        kp_reset();
        uint64_t seed = each;
        int64_t wait = (int64_t)(4 + next_random(&seed) % 150) * US, waited = 0;
        int64_t work = (int64_t)(1 + next_random(&seed) % 300) * US;
        uint64_t rarity = 1 + next_random(&seed) % 20;
        kp_begin("loop");
        for (int i = 0; i < 2000; i++) {
            bool waits = next_random(&seed) % rarity == 0;
            spend("waiter", US, waits ? wait : 0);
            spend("runner", work, 0);
            waited += waits ? wait : 0;
        }
        kp_end("loop");
        assert_int_equal(ns_of("loop.runner", "wait"), 0);
        assert_true(ns_of("loop.waiter", "wait") <= waited);
        assert_near((double)ns_of("loop", "wait"), (double)waited, 0.02 * (double)total("loop"));
        for (const char *const *path = (const char *const[]){"loop", "loop.waiter", NULL}; *path;
             path++)
            assert_int_equal(ns_of(*path, "cpu") + ns_of(*path, "wait") + ns_of(*path, "unplaced"),
                             total(*path));
    }
}

/* The thread really blocks, since the kernel counts that, but the clocks say for how long. */
static void a_first_burst_of_short_waits_is_not_blamed_on_the_next_scope(void **state) {
    for (int lead = 0; lead < 2000; lead += 200) {
        kp_reset();
        for (int i = 0; i < 50000 + lead; i++)
            spend("busy", US, 0);
        for (int i = 0; i < 60; i++) {
            KP_SCOPE("handshake");
            usleep(100);
            test_time += 7 * US;
        }
        spend("compute", 3 * MS, 0);
        assert_false(kp_node_metric(find("compute"), "wait") > 0);
    }
}

static void *record_three_calls(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    for (int i = 0; i < 3; i++)
        spend("shared", 2 * MS, 0);
    return NULL;
}

static void a_program_can_read_each_threads_part(void **state) {
    spend("shared", MS, 0);
    spend("alone", MS, 0);
    pthread_t worker;
    pthread_create(&worker, NULL, record_three_calls, NULL);
    pthread_join(worker, NULL);
    kp_thread thread;
    assert_true(kp_node_thread(find("shared"), 0, &thread));
    assert_true(thread.id == getpid() && thread.pid == getpid() && thread.threads == 1);
    assert_true(thread.calls == 1 && thread.total_ns == MS);
    assert_true(kp_node_thread(find("shared"), 1, &thread));
    assert_string_equal(thread.name, "worker");
    assert_true(thread.calls == 3 && thread.total_ns == 6 * MS);
    assert_true(kp_node_thread(find("alone"), 1, &thread));
    assert_true(thread.calls == 0 && thread.total_ns == 0);
    assert_false(kp_node_thread(find("shared"), 2, &thread) || kp_node_thread(NULL, 0, &thread));
}

static void waits_that_are_too_finely_mixed_are_unplaced(void **state) {
    kp_begin("loop");
    for (int i = 0; i < 10000; i++) {
        spend("waiter", US, 4 * US);
        spend("runner", 5 * US, 0);
    }
    kp_end("loop");
    assert_near((double)ns_of("loop", "wait"), 40e6, 0.2e6);
    assert_int_equal(ns_of("loop.waiter", "wait"), 0);
    assert_true(ns_of("loop.waiter", "unplaced") > 35 * MS);
}

static void a_busy_thread_seldom_reads_its_clock(void **state) {
    for (int64_t length = US; length < MS; length *= 3) {
        kp_reset();
        int64_t start = test_time, before = cpu_readings;
        for (int i = 0; i < 20000; i++)
            spend("busy", length, 0);
        assert_true(cpu_readings - before <=
                    258 + (test_time - start) / (length < 144 * US ? 2 * MS : length));
    }
}

static void *take_snapshot(void *unused) {
    return kp_snapshot();
}

static void a_thread_that_is_blocked_now_shows_its_wait(void **state) {
    KP_SCOPE("worker");
    spend("job", 2 * MS, 0);
    KP_SCOPE("idle");
    test_time += 30 * MS;
    pthread_t thread;
    void *profile;
    pthread_create(&thread, NULL, take_snapshot, NULL);
    pthread_join(thread, &profile);
    assert_near(kp_node_metric(kp_profile_find(profile, "worker.idle"), "wait"), 0.030, 1e-9);
    assert_near(kp_node_metric(kp_profile_find(profile, "worker"), "cpu"), 0.002, 1e-9);
    kp_profile_free(profile);
    check_split("worker.idle", 0, 30 * MS);
}

static void a_wait_before_a_reset_is_forgotten(void **state) {
    KP_SCOPE("main");
    test_time += 50 * MS;
    kp_reset();
    run_for(20 * MS);
    check_split("main", 20 * MS, 0);
}

static void spans_and_added_times_have_no_cpu_time(void **state) {
    kp_span span = kp_span_begin("span");
    spend("scope", MS, 0);
    kp_span_end(&span);
    kp_add_time("added", MS);
    assert_true(isnan(kp_node_metric(find("span"), "cpu")));
    assert_true(isnan(kp_node_metric(find("added"), "cpu")));
    assert_int_equal(find("span")->slowest->wait_ns, -1);
    assert_int_equal(find("added")->slowest->ns, MS);
}

static struct kpi_inside inside(const struct kpi_slow_call *call, const char *name) {
    for (size_t i = 0; i < call->inside_count; i++)
        if (!strcmp(kp_node_name(call->inside[i].node), name))
            return call->inside[i];
    return (struct kpi_inside){0};
}

static void fibers_wait_while_switched_out_and_keep_their_own_breakdowns(void **state) {
    kp_fiber *fibers[2];
    for (int i = 0; i < 2; i++) {
        kp_fiber_switch(fibers[i] = kp_fiber_new((kp_parent){{0}}));
        kp_begin("request");
        kp_tag(i ? "second" : "first");
        spend("parse", (i + 1) * MS, 0);
        kp_begin("read");
    }
    kp_fiber_switch(NULL);
    test_time += 10 * MS;
    check_split("request", 3 * MS, 22 * MS);
    for (int i = 0; i < 2; i++) {
        kp_fiber_switch(fibers[i]);
        kp_end("read");
        spend("parse", 4 * MS, 0);
        kp_end("request");
        kp_fiber_switch(NULL);
        kp_fiber_free(fibers[i]);
    }
    check_split("request.read", 0, 26 * MS);
    check_split("request", 11 * MS, 26 * MS);
    const struct kpi_slow_call *second = find("request")->slowest, *first = second->next;
    assert_string_equal(second->tag, "second");
    assert_int_equal(second->wait_ns, 14 * MS);
    assert_int_equal(inside(second, "read").ns, 14 * MS);
    assert_int_equal(inside(second, "parse").ns, 6 * MS);
    assert_int_equal(inside(first, "parse").ns, 5 * MS);
    assert_int_equal(inside(first, "parse").count, 2);
}

static int by_falling_value(const void *a, const void *b) {
    return (*(const int64_t *)a < *(const int64_t *)b) -
           (*(const int64_t *)a > *(const int64_t *)b);
}

enum { THREADS = 80, CALLS = 200 };
static int64_t lengths[THREADS * CALLS];

static void *run_random_calls(void *own) {
    uint64_t seed = (uint64_t)((int64_t *)own - lengths) + 1;
    for (int64_t *length = own; length < (int64_t *)own + CALLS; length++)
        spend("call", *length = (int64_t)(next_random(&seed) % MS), 0);
    return NULL;
}

/* There are more threads than are listed, so some are folded. */
static void the_five_slowest_and_the_history_survive_many_threads(void **state) {
    for (size_t i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_random_calls, lengths + i * CALLS);
        pthread_join(thread, NULL);
    }
    const kp_profile *profile = snapshot();
    const kp_node *node = kp_profile_find(profile, "call");
    struct kpi_slice slices[KPI_SLICES + 1] = {0};
    int64_t end = 0;
    for (size_t i = 0; i < KPI_LENGTH(lengths); i++) {
        end += lengths[i];
        slices[end / profile->slice_ns].count++;
        slices[end / profile->slice_ns].total_ns += lengths[i];
    }
    assert_in_range(profile->slice_count, 16, 32);
    for (size_t i = 0; i <= KPI_SLICES; i++) {
        assert_int_equal(kpi_slice_at(node->history, i).count, slices[i].count);
        assert_int_equal(kpi_slice_at(node->history, i).total_ns, slices[i].total_ns);
    }
    qsort(lengths, KPI_LENGTH(lengths), sizeof *lengths, by_falling_value);
    const struct kpi_slow_call *call = node->slowest;
    for (int i = 0; i < 5; i++, call = call->next)
        assert_int_equal(call->ns, lengths[i]);
}

static void request(int lookups, int64_t flush_ns) {
    KP_SCOPE("request");
    spend("parse", 2 * US, 0);
    KP_SCOPE("store");
    for (int i = 0; i < lookups; i++) {
        spend("hash", 100, 0);
        spend("probe", 100, 0);
    }
    spend("flush", US, flush_ns);
}

static void one_slow_descendant_is_exact(void **state) {
    for (int i = 1; i <= 1000; i++)
        request(3, i == 812 ? 39 * MS : 0);
    const struct kpi_slow_call *call = find("request")->slowest;
    assert_int_equal(call->ns, 39 * MS + 3600);
    assert_int_equal(call->number, 812);
    assert_int_equal(call->at_ns, 39 * MS + 812 * INT64_C(3600));
    assert_int_equal(call->wait_ns, 39 * MS);
    assert_string_equal(kp_node_name(call->inside[0].node), "flush");
    assert_int_equal(call->inside[0].count, 1);
    assert_int_equal(call->inside[0].ns, 39 * MS + US);
}

static void thousands_of_fast_descendants_explain_a_millisecond(void **state) {
    for (int before = 0; before < 60; before++) {
        kp_reset();
        for (int i = 0; i < before; i++)
            request(3, 0);
        kp_begin("outer");
        for (int i = 0; i < 10000; i++)
            spend("tiny", 100, 0);
        kp_end("outer");
        request(20000, 0);
        struct kpi_inside tiny = inside(find("outer")->slowest, "tiny");
        assert_in_range(tiny.count, 9500, 10000);
        assert_int_equal(tiny.ns, tiny.count * 100);
        const struct kpi_slow_call *call = find("request")->slowest;
        assert_in_range(inside(call, "hash").ns + inside(call, "probe").ns, 3800 * US, 4 * MS);
    }
}

static void a_stall_is_found_among_hundreds_of_descendants(void **state) {
    for (int stalled = 0; stalled < 300; stalled += 23) {
        kp_reset();
        kp_begin("step");
        for (int i = 0; i < 300; i++) {
            char name[16];
            snprintf(name, sizeof name, "part %d", i);
            spend(i == stalled ? "stalled" : name, i == stalled ? 2 * MS : 50 * US, 0);
        }
        kp_end("step");
        assert_int_equal(inside(find("step")->slowest, "stalled").ns, 2 * MS);
    }
}

static void a_tag_is_kept_with_its_call_and_those_inside_it(void **state) {
    for (int i = 0; i < 50; i++) {
        KP_SCOPE("request");
        char key[16];
        snprintf(key, sizeof key, "key %d", i);
        if (i != 30)
            kp_tag(key);
        key[0] = '?';
        spend("store", i == 20 ? 900 : i == 30 ? 800 : 10, 0);
    }
    assert_string_equal(find("request.store")->slowest->tag, "key 20");
    const struct kpi_slow_call *call = find("request")->slowest;
    assert_string_equal(call->tag, "key 20");
    assert_true(!call->next->tag || !*call->next->tag);
    kp_begin("long");
    kp_tag("0123456789012345678901234567890123456789012345\xc3\xa9 and more");
    kp_end("long");
    assert_string_equal(find("long")->slowest->tag,
                        "0123456789012345678901234567890123456789012345");
}

static void a_reset_forgets_slow_calls_and_history(void **state) {
    for (int i = 0; i < 100; i++)
        spend("call", MS, 0);
    kp_reset();
    spend("call", 7, 0);
    spend("call", 9, 0);
    const kp_node *node = find("call");
    assert_int_equal(node->slowest->ns, 9);
    assert_int_equal(node->slowest->number, 2);
    assert_null(node->slowest->next->next);
    assert_int_equal(kpi_slice_at(node->history, 7).total_ns, 7);
    assert_int_equal(kpi_slice_at(node->history, 16).total_ns, 9);
}

static void *read_gauge(void *unused) {
    KP_SCOPE("pool");
    run_for(US);
    KP_GAUGE("queue", -4);
    return NULL;
}

static void a_gauge_has_the_latest_reading_of_any_thread(void **state) {
    kp_begin("pool");
    KP_GAUGE("queue", 90);
    KP_GAUGE("queue", 1);
    KP_COUNT("queue", 5);
    kp_gauge("queue", NAN);
    kp_end("pool");
    pthread_t thread;
    pthread_create(&thread, NULL, read_gauge, NULL);
    pthread_join(thread, NULL);
    const kp_node *gauge = find("pool")->first_gauge;
    assert_near(gauge->gauge->last, -4, 0);
    assert_near(gauge->gauge->min, -4, 0);
    assert_near(gauge->gauge->max, 90, 0);
    assert_near(gauge->amount, 87, 0);
    assert_int_equal(gauge->stats.count, 3);
    assert_near(kp_node_counter(find("pool"), "queue"), 5, 0);
    assert_int_equal(count_warnings("bad_value"), 1);
}

static void an_event_that_was_not_always_counted_is_scaled_and_marked(void **state) {
    struct kpi_event_reading from = {{10, 0, 0, 1000}, 100, 100};
    struct kpi_event_reading to = {{15, 0, 0, 2000}, 500, 200};
    struct kpi_event_sums sums = kpi_events_between(&from, &to);
    assert_int_equal(sums.counts[0], 5);
    assert_int_equal(sums.estimated[0], 0);
    assert_int_equal(sums.counts[3], 4000);
    assert_int_equal(sums.estimated[3], 3000);
}

int main(void) {
    kpi_process_recorder.cpu_ns_of = read_cpu;
    const struct CMUnitTest tests[] = {
        TEST(a_wait_goes_to_its_scope_and_those_around_it),
        TEST(a_long_wait_is_exact_after_any_busy_scopes),
        TEST(a_short_wait_is_never_blamed_on_a_scope_that_ran),
        TEST(a_first_burst_of_short_waits_is_not_blamed_on_the_next_scope),
        TEST(a_program_can_read_each_threads_part),
        TEST(waits_that_are_too_finely_mixed_are_unplaced),
        TEST(a_busy_thread_seldom_reads_its_clock),
        TEST(a_thread_that_is_blocked_now_shows_its_wait),
        TEST(a_wait_before_a_reset_is_forgotten),
        TEST(spans_and_added_times_have_no_cpu_time),
        TEST(fibers_wait_while_switched_out_and_keep_their_own_breakdowns),
        TEST(the_five_slowest_and_the_history_survive_many_threads),
        TEST(one_slow_descendant_is_exact),
        TEST(thousands_of_fast_descendants_explain_a_millisecond),
        TEST(a_stall_is_found_among_hundreds_of_descendants),
        TEST(a_tag_is_kept_with_its_call_and_those_inside_it),
        TEST(a_reset_forgets_slow_calls_and_history),
        TEST(a_gauge_has_the_latest_reading_of_any_thread),
        TEST(an_event_that_was_not_always_counted_is_scaled_and_marked),
    };
    return RUN_WITH_TEST_CLOCK(tests);
}
