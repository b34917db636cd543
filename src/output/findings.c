#include "output/findings.h"

#include <string.h>

#include "output/json.h"
#include "output/show.h"

enum { MOST_COLUMNS = 100, LONGEST_NAME = 80 };

const char *const kpi_finding_kinds[KPI_FINDING_KINDS] = {[KPI_WAITING] = "waiting",
                                                          [KPI_SLOW_CALL] = "slow_call",
                                                          [KPI_DRIFT] = "drift",
                                                          [KPI_STRAGGLER] = "straggler"};

/* The end of the node's path below `top`, in about `room` bytes. */
static void name_below(char to[LONGEST_NAME + 8], size_t room, const kp_node *node,
                       const kp_node *top) {
    struct kpi_text name = kpi_truncate(node->identity.name, room);
    const kp_node *parent = node->parent;
    *to = '\0';
    if (parent != top && parent->parent && name.length + parent->identity.name.length < room)
        name_below(to, room - name.length - 1, parent, top);
    size_t used = strlen(to);
    kpi_format(to + used, LONGEST_NAME + 8 - used, "%s%.*s%s", used ? "." : "", (int)name.length,
               name.bytes, name.length < node->identity.name.length ? "..." : "");
}

static bool has_namesake(const kp_profile *profile, const kp_node *node) {
    for (uint32_t i = 1; i < profile->node_count; i++) {
        const kp_node *other = profile->nodes[i];
        if (other != node && other->listed && kpi_node_is_scope(other) &&
            !strcmp(kp_node_name(other), kp_node_name(node)))
            return true;
    }
    return false;
}

static void describe_slow_call(const struct kpi_finding *finding, const char *name, size_t room,
                               char *sentence) {
    static const char places[KPI_SLOWEST_KEPT][5] = {"", "2nd ", "3rd ", "4th ", "5th "};
    const struct kpi_slow_call *call = finding->call;
    char length[KPI_FIGURE_SIZE], at[KPI_FIGURE_SIZE], part[KPI_FIGURE_SIZE];
    char cause[LONGEST_NAME + 8], rank[KPI_FIGURE_SIZE] = "";
    if (call->rank >= 0)
        kpi_format(rank, sizeof rank, " on rank %d", call->rank);
    bool is_own = finding->cause == finding->node;
    kpi_format_duration(length, call->ns);
    kpi_format_duration(at, call->at_ns);
    kpi_format_duration(part, is_own ? call->wait_ns : finding->part.ns);
    name_below(cause, room, finding->cause, finding->node);
    kpi_format(sentence, KPI_SENTENCE_SIZE, "%s's %sslowest call, %s at %s%s, ", name,
               places[finding->place], length, at, rank);
    char *rest = sentence + strlen(sentence);
    size_t left = KPI_SENTENCE_SIZE - strlen(sentence);
    if (is_own && call->wait_ns >= call->ns / 2)
        kpi_format(rest, left, "waited for %s", part);
    else if (is_own)
        kpi_format(rest, left, "took %.0f times the median", finding->figure);
    else if (finding->part.count > 1)
        kpi_format(rest, left, "spent %s in %s (%lld calls)", part, cause,
                   (long long)finding->part.count);
    else
        kpi_format(rest, left, "spent %s in %s", part, cause);
}

/* A long name gets the room of the words that can be spared. */
static void describe_straggler(const struct kpi_straggler *straggler, const char *name,
                               char *sentence) {
    enum { LONGEST_USUAL_NAME = 14 };
    char lead[2 * KPI_FIGURE_SIZE], length[KPI_FIGURE_SIZE], wait[KPI_FIGURE_SIZE];
    bool is_terse = straggler->scope->identity.name.length > LONGEST_USUAL_NAME;
    kpi_format_duration(length, straggler->spread->max_ns);
    kpi_format_duration(wait, straggler->wait_ns);
    if (straggler->ratio > 0)
        kpi_format(lead, sizeof lead, "computes %.1f times longer", straggler->ratio);
    else
        kpi_format(lead, sizeof lead, "alone computes for %s", length);
    struct kpi_text call = kpi_truncate(straggler->call->identity.name, 26);
    kpi_format(sentence, KPI_SENTENCE_SIZE, "rank %d %s%s%s; %sothers wait %s %sin %.*s",
               straggler->spread->max_rank, lead, *name ? " in " : "", name, is_terse ? "" : "the ",
               wait, is_terse ? "" : "for it ", (int)call.length, call.bytes);
}

static void describe(const struct kpi_finding *finding, const char *name, size_t room,
                     char *sentence) {
    if (finding->kind == KPI_WAITING)
        kpi_format(sentence, KPI_SENTENCE_SIZE, "%s waits for %.0f%% of its time", name,
                   100 * finding->figure);
    else if (finding->kind == KPI_DRIFT)
        kpi_format(sentence, KPI_SENTENCE_SIZE, "%s slowed %.*f times from start to end", name,
                   finding->figure < 10, finding->figure);
    else if (finding->kind == KPI_STRAGGLER)
        describe_straggler(&finding->straggler, name, sentence);
    else
        describe_slow_call(finding, name, room, sentence);
}

void kpi_describe_finding(struct kpi_report *report, const struct kpi_finding *finding,
                          char sentence[KPI_SENTENCE_SIZE]) {
    const kp_node *node = finding->node;
    const kp_node *top =
        finding->kind == KPI_STRAGGLER || has_namesake(report->profile, node) ? NULL : node->parent;
    size_t column = report->column, room = LONGEST_NAME;
    report->measuring = true;
    do {
        char name[LONGEST_NAME + 8] = "";
        if (node->parent)
            name_below(name, room, node, top);
        describe(finding, name, room, sentence);
        report->column = 0;
        kpi_show_text(report, kpi_text_of(sentence));
    } while (report->column > MOST_COLUMNS && --room > 0);
    report->measuring = false;
    report->column = column;
}

void kpi_show_findings(struct kpi_report *report) {
    struct kpi_findings found = kpi_findings_of(report->scratch, report->profile);
    for (size_t i = 0; i < found.count; i++) {
        char sentence[KPI_SENTENCE_SIZE];
        if (i == 0)
            kpi_end_line(report);
        kpi_describe_finding(report, &found.each[i], sentence);
        kpi_show_text(report, kpi_text_of(sentence));
        kpi_end_line(report);
    }
}

void kpi_json_findings(struct kpi_report *report) {
    struct kpi_findings found = kpi_findings_of(report->scratch, report->profile);
    for (size_t i = 0; i < found.count; i++) {
        const struct kpi_finding *finding = &found.each[i];
        char sentence[KPI_SENTENCE_SIZE];
        kpi_describe_finding(report, finding, sentence);
        kpi_printf(report, "%s\n  {\"kind\": \"%s\", \"id\": %u, \"cause\": %u, \"figure\": %.3g",
                   i ? "," : ",\n \"findings\": [", kpi_finding_kinds[finding->kind],
                   finding->node->id, finding->cause->id, finding->figure);
        kpi_json_text(report, "text", sentence);
        kpi_puts(report, i + 1 < found.count ? "}" : "}]");
    }
}
