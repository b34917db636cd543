/* A node's slowest calls and history in the profile file. */
#include "output/json.h"
#include "profile/history.h"
#include "profile/slowest.h"

static void put_slow_call(struct kpi_report *report, const struct kpi_slow_call *call) {
    kpi_puts(report, "{\"ns\": ");
    kpi_put_integer(report, call->ns);
    kpi_json_integer(report, "at_ns", call->at_ns);
    kpi_json_integer(report, "call", call->number);
    if (call->wait_ns >= 0)
        kpi_json_integer(report, "wait_ns", call->wait_ns);
    if (call->has_blocked)
        kpi_puts(report, ", \"blocked\": true");
    kpi_json_unless_zero(report, "tid", call->thread);
    if (call->rank >= 0)
        kpi_json_integer(report, "rank", call->rank);
    if (call->tag && *call->tag)
        kpi_json_text(report, "tag", call->tag);
    kpi_puts(report, ", \"inside\": [");
    for (size_t i = 0; i < call->inside_count; i++) {
        const struct kpi_inside *inside = &call->inside[i];
        kpi_puts(report, i ? ", {\"id\": " : "{\"id\": ");
        kpi_put_integer(report, inside->node->id);
        kpi_json_integer(report, "count", inside->count);
        kpi_json_integer(report, "ns", inside->ns);
        kpi_puts(report, "}");
    }
    kpi_puts(report, "]}");
}

static void put_slices(struct kpi_report *report, const struct kpi_history *history, bool of_time) {
    kpi_json_key(report, of_time ? "total_ns" : "count");
    for (size_t i = 0; i < report->profile->slice_count; i++) {
        struct kpi_slice slice = kpi_slice_at(history, i);
        /* Most slices of a large program's scopes are empty, so those go out in runs. */
        static const char zeros[] = ",0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0";
        size_t empty = 0;
        while (i > 0 && i + empty < report->profile->slice_count && empty < sizeof zeros / 2 &&
               i + empty - history->first >= history->length)
            empty++;
        if (empty > 0) {
            kpi_put(report, zeros, 2 * empty);
            i += empty - 1;
            continue;
        }
        kpi_put(report, i ? "," : "[", 1);
        kpi_put_integer(report, of_time ? slice.total_ns : slice.count);
    }
    kpi_puts(report, "]");
}

void kpi_json_calls(struct kpi_report *report, const kp_node *node) {
    for (const struct kpi_slow_call *call = node->slowest; call; call = call->next) {
        kpi_puts(report, call == node->slowest ? ", \"slowest\": [" : ", ");
        put_slow_call(report, call);
        kpi_puts(report, call->next ? "" : "]");
    }
    if (!node->history || node->history->slice_ns != report->profile->slice_ns)
        return;
    kpi_puts(report, ", \"history\": {\"slice_ns\": ");
    kpi_put_integer(report, node->history->slice_ns);
    put_slices(report, node->history, false);
    put_slices(report, node->history, true);
    kpi_puts(report, "}");
}
