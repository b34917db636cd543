/* Slowest calls, history and gauges through merges, the wire, subtraction and flattening. */
#include <stdlib.h>

#include "harness.h"
#include "profile/history.h"
#include "profile/slowest.h"
#include "profile/sum/sum.h"
#include "profile/sum/wire.h"
#include "simulation.h"

static kp_profile *run(int rank, int requests, int64_t stall_ns) {
    return simulate((struct server){1, requests, rank, .work_ns = 100 * US, .lock_ns = 50 * US,
                                    .odd_request = requests - 10, .stall_ns = stall_ns});
}

/* Each goes over the wire, as in a job. */
static kp_profile *sum_of(kp_profile *const *ranks, const int *order, int count) {
    struct kpi_sum sum;
    assert_true(kpi_sum_start(&sum));
    sum.is_one_launch = true;
    for (int i = 0; i < count; i++) {
        size_t length = kpi_wire_pack(ranks[order[i]], NULL);
        char *bytes = malloc(length);
        kpi_wire_pack(ranks[order[i]], bytes);
        assert_null(kpi_wire_unpack(bytes, length - 8));
        kp_profile *received = kpi_wire_unpack(bytes, length);
        kpi_sum_add(&sum, received);
        kp_profile_free(received);
        free(bytes);
    }
    return kpi_sum_finish(&sum);
}

static void assert_history_is_whole(const kp_profile *profile) {
    assert_in_range(profile->slice_count, 16, 32);
    KPI_EACH_NODE (node, profile) {
        struct kpi_slice sum = {0, 0};
        assert_int_equal(node->history->slice_ns, profile->slice_ns);
        for (size_t i = 0; i < profile->slice_count; i++) {
            sum.count += kpi_slice_at(node->history, i).count;
            sum.total_ns += kpi_slice_at(node->history, i).total_ns;
        }
        assert_int_equal(sum.count, node->stats.count);
        assert_int_equal(sum.total_ns, node->stats.sum);
    }
}

static void a_job_keeps_the_slowest_calls_of_all_its_ranks(void **state) {
    kp_profile *ranks[] = {run(0, 100, 20 * MS), run(1, 900, 50 * MS), run(2, 300, 30 * MS)};
    kp_profile *job = sum_of(ranks, (int[]){0, 1, 2}, 3),
               *other = sum_of(ranks, (int[]){2, 0, 1}, 3);
    const kp_node *request = kp_profile_find(job, "serve.request");
    const struct kpi_slow_call *call = request->slowest;
    for (const int *rank = (const int[]){1, 2, 0, -1}; *rank >= 0; rank++, call = call->next) {
        const struct kpi_slow_call *own = kp_profile_find(ranks[*rank], "serve.request")->slowest;
        assert_int_equal(call->rank, *rank);
        assert_int_equal(call->ns, own->ns);
        assert_int_equal(call->wait_ns, own->wait_ns);
        assert_string_equal(call->tag, "odd");
        assert_int_equal(call->inside_count, 4);
        assert_ptr_equal(call->inside->node, kp_profile_find(job, "serve.request.store.flush"));
        assert_int_equal(call->inside->ns, own->inside->ns);
    }
    assert_null(call->next->next);
    assert_history_is_whole(job);
    assert_contains(render(job, "json"), "\"queue\": {\"last\": 300, \"min\": 1, \"max\": 900, "
                                         "\"mean\": 350.5, \"count\": 1300}");
    assert_contains(render(other, "tree"), " on rank 1, spent 50.0 ms in store.flush\n");
    const kp_node *same = kp_profile_find(other, "serve.request");
    assert_int_equal(same->slowest->next->next->next->at_ns, call->at_ns);
    for (size_t i = 0; i < job->slice_count; i++)
        assert_int_equal(kpi_slice_at(same->history, i).total_ns,
                         kpi_slice_at(request->history, i).total_ns);
    kp_profile_free(job);
    kp_profile_free(other);
    for (int i = 0; i < 3; i++)
        kp_profile_free(ranks[i]);
}

static void a_tie_goes_to_the_lower_rank(void **state) {
    kp_profile *ranks[] = {run(0, 50, MS), run(1, 50, MS)};
    kp_profile *job = sum_of(ranks, (int[]){1, 0}, 2);
    const struct kpi_slow_call *call = kp_profile_find(job, "serve.request")->slowest;
    assert_true(call->ns == call->next->ns && call->rank == 0 && call->next->rank == 1);
    kp_profile_free(job);
    kp_profile_free(ranks[0]);
    kp_profile_free(ranks[1]);
}

static void an_interval_has_only_what_happened_in_it(void **state) {
    kp_profile *earlier = run(-1, 100, 0), *later = run(-1, 300, 9 * MS);
    kp_profile *interval = kp_profile_subtract(later, earlier);
    const kp_node *request = kp_profile_find(interval, "serve.request");
    assert_int_equal(request->slowest->number, 290);
    assert_ptr_equal(request->slowest->inside->node->parent->parent, request);
    for (const struct kpi_slow_call *call = request->slowest; call; call = call->next)
        assert_true(call->at_ns > earlier->run.wall_ns);
    assert_lacks(render(interval, "json"), "\"history\"");
    assert_contains(render(interval, "json"), "\"queue\": {\"last\": 300, \"min\": null, "
                                              "\"max\": null, \"mean\": 200.5, \"count\": 200}");
    kp_profile_free(interval);
    kp_profile_free(later);
    kp_profile_free(earlier);
}

static void namesakes_share_their_slowest_calls_and_history_when_flattened(void **state) {
    kp_profile *tree = simulate((struct server){1, 200, .work_ns = 100 * US, .odd_request = 50,
                                                .stall_ns = 9 * MS, .store_name = "flush"});
    kp_profile *flat = kp_profile_flatten(tree);
    const struct kpi_slow_call *call = kp_profile_find(flat, "flush")->slowest;
    assert_true(call->number == 50 && call->next->number == 50 && call->ns > call->next->ns);
    assert_int_equal(call->inside_count, 0);
    assert_history_is_whole(flat);
    assert_near(kpi_gauge_mean(kp_profile_find(flat, "request")->first_gauge), 100.5, 0);
    kp_profile_free(flat);
    kp_profile_free(tree);
}

static void a_program_can_read_them(void **state) {
    kp_profile *profile = run(-1, 200, 30 * MS);
    const kp_node *request = kp_profile_find(profile, "serve.request");
    kp_call call;
    assert_true(kp_node_slowest(request, 0, &call));
    assert_true(call.ns == kp_node_max_ns(request) && call.at_ns == kp_node_slowest_at_ns(request));
    assert_true(call.number == 190 && call.thread == 7 && call.rank == -1);
    assert_in_range(call.wait_ns, 30 * MS, call.ns);
    assert_string_equal(call.tag, "odd");
    kp_part part;
    assert_true(kp_node_slowest_inside(request, 0, 0, &part));
    assert_string_equal(kp_node_name(part.node), "flush");
    int64_t left_ns = call.ns;
    for (size_t i = 0; kp_node_slowest_inside(request, 0, i, &part); i++)
        left_ns -= part.calls * part.self_ns;
    assert_int_equal(left_ns, 0);
    assert_true(kp_node_slowest(request, 4, &call));
    assert_string_equal(call.tag, "");
    assert_false(kp_node_slowest(request, 5, &call));

    kp_slice slice = {0};
    int64_t end_ns = 0;
    left_ns = kp_node_total_ns(request);
    for (size_t i = 0; kp_node_history(request, i, &slice); i++) {
        assert_int_equal(slice.start_ns, end_ns);
        end_ns += slice.duration_ns;
        left_ns -= slice.total_ns;
    }
    assert_int_equal(left_ns, 0);
    assert_in_range(profile->run.wall_ns, slice.start_ns, end_ns);

    kp_readings queue;
    assert_string_equal(kp_node_gauge_name(request, 0), "queue");
    assert_true(kp_node_gauge(request, "queue", &queue));
    assert_true(queue.last == 200 && queue.min == 1 && queue.max == 200 && queue.count == 200);
    assert_near(queue.mean, 100.5, 0);
    assert_near(kp_node_metric(request, " Queue"), 100.5, 0);
    assert_near(kp_node_metric(request, "gauge:queue"), 100.5, 0);
    assert_true(isnan(kp_node_metric(request, "counter:queue")));
    assert_null(kp_node_gauge_name(request, 1));

    assert_true(kp_node_slowest(request, 0, NULL) && kp_node_history(request, 0, NULL));
    assert_false(kp_node_gauge(request, "other", NULL) || kp_node_gauge(request, NULL, NULL));
    assert_false(kp_node_ranks(request, NULL) || kp_node_ranks(NULL, NULL));
    assert_false(kp_node_slowest(NULL, 0, &call) || kp_node_slowest_inside(NULL, 0, 0, &part));
    assert_false(kp_node_history(NULL, 0, &slice) || kp_node_gauge(NULL, "queue", &queue));
    kp_profile_free(profile);
}

static void time_in_more_parts_than_are_kept_is_not_called_its_own(void **state) {
    kp_begin("request");
    for (int i = 0; i < 200; i++) {
        KP_SCOPE_FMT("part %d", i % 50);
        advance(10e-6);
    }
    kp_end("request");
    kp_profile *profile = kp_snapshot();
    assert_contains(render(profile, "slowest"), "and in parts too small to keep\n");
    kp_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(time_in_more_parts_than_are_kept_is_not_called_its_own),
        TEST(a_job_keeps_the_slowest_calls_of_all_its_ranks),
        TEST(a_program_can_read_them),
        TEST(a_tie_goes_to_the_lower_rank),
        TEST(an_interval_has_only_what_happened_in_it),
        TEST(namesakes_share_their_slowest_calls_and_history_when_flattened)};
    return RUN_WITH_TEST_CLOCK(tests);
}
