#include "output/notes.h"

#include <string.h>

#include "base/arithmetic.h"
#include "output/ranks.h"
#include "output/table.h"
#include "profile/distrust.h"
#include "profile/imbalance.h"
#include "profile/threads.h"

const struct kpi_note kpi_notes[] = {
    {KPI_TOO_SHORT, "*", "too short to trust: the clock reads are over 10% of this time"},
    {KPI_INFLATED, "**", "inflated: timing the scopes inside takes over 10% of this time"},
    {KPI_DEVICE_TOO_SHORT, "~", "device time too short to trust: under 5 us a call"},
    {KPI_DEVICE_ESTIMATED, "?", "device time estimated from a sample of the calls"},
    {KPI_NOTE_NOT_ON_DEVICE, "!", "the device did not time every call"},
    {KPI_NOTE_OVERFLOW, "...", "stands for the scopes that were past the node limit"},
    {KPI_NOTE_LENT, "%:",
     "a scope under another parent counts there, not in the one around it; a fiber, while it runs"},
    {KPI_NOTE_NO_SHARE, "no %:", "spans and added times overlap the scopes, and have no share"},
    {KPI_NOTE_SHARE_OF_THREADLESS,
     "%:", "of the sum of the spans and added times, which may overlap"},
    {KPI_NOTE_CUT, "total:",
     "leaves out what a call ran before this profile or elsewhere; mean, min and max do not"},
    {KPI_NOTE_SUMMED_RATES,
     "bytes/s, flop/s:", "per thread or stream, where a name ran on several"},
    {KPI_NOTE_OPEN, "open:", "calls still running; their time so far is in the total"},
    {KPI_NOTE_THREADS,
     "threads:", "total is summed over them; slowest is the slowest thread's total"},
    {KPI_NOTE_UNTIMED, "pending, dropped:", "calls that are missing from the device time"},
    {KPI_NOTE_SCALED,
     "est.:", "scaled up, since the kernel counted the event only part of the time"},
    {0},
};

void kpi_show_metric(struct kpi_report *report) {
    if (report->measure.metric == KPI_METRIC(HOST))
        return;
    kpi_puts(report, ", by ");
    kpi_show_text(report, kpi_text_of(report->measure.metric->heading));
}

void kpi_describe_missing_metric(char *to, size_t size, const char *name,
                                 struct kpi_metric_list metrics) {
    enum { LONGEST_NAME = 60, ROOM_FOR_ONE = LONGEST_NAME + 40 };
    const struct kpi_metric *fixed = kpi_fixed_metric(kpi_trim(kpi_text_of(name)));
    struct kpi_text shown = kpi_truncate(kpi_trim(kpi_text_of(name)), LONGEST_NAME);
    kpi_format(to, size, "no metric \"%.*s\"%s%s; it has", (int)shown.length, shown.bytes,
               fixed ? ", which comes from " : "", fixed ? fixed->recorded_by : "");
    for (size_t i = 0, used; i < metrics.count; i++) {
        shown = kpi_truncate(kpi_text_of(metrics.each[i]->name), LONGEST_NAME);
        if ((used = strlen(to)) + ROOM_FOR_ONE > size) {
            kpi_format(to + used, size - used, " and %zu more", metrics.count - i);
            return;
        }
        kpi_format(to + used, size - used, "%s %.*s", i ? "," : "", (int)shown.length, shown.bytes);
    }
}

void kpi_show_missing_metric(struct kpi_report *report) {
    const char *name = report->style.metric;
    char *text = kpi_allocate(report->scratch, KPI_MISSING_METRIC_SIZE);
    if (!text || report->scratch->failed ||
        kpi_choose_metric(report->metrics, report->profile, name))
        return;
    kpi_describe_missing_metric(text, KPI_MISSING_METRIC_SIZE, name, report->metrics);
    kpi_puts(report, "\nshown by host time: the profile has ");
    kpi_show_text(report, kpi_text_of(text));
    kpi_end_line(report);
}

void kpi_show_run(struct kpi_report *report) {
    const struct kpi_run *run = &report->profile->run;
    int64_t threads = kpi_profile_count_threads(report->profile);
    if (run->rank >= 0)
        kpi_printf(report, ", rank %d", run->rank);
    kpi_show_job(report, &run->job);
    if (run->merged > kpi_max(1, run->job.count))
        kpi_printf(report, ", %lld profiles merged", (long long)run->merged);
    if (run->wall_ns >= 0) {
        kpi_puts(report, ", ");
        kpi_show_duration(report, run->wall_ns);
    }
    if (run->since_ns > 0) {
        kpi_puts(report, " after the first ");
        kpi_show_duration(report, run->since_ns);
    }
    if (threads > 0)
        kpi_printf(report, ", %lld thread%s", (long long)threads, threads == 1 ? "" : "s");
    if (run->scope_ns > 0)
        kpi_printf(report, ", %.0f ns per scope", run->scope_ns);
    if (run->occasion == KPI_AT_CHECKPOINT)
        kpi_printf(report, ", checkpoint %lld", (long long)run->number);
    if (kpi_crash_name(run->signal))
        kpi_printf(report, ", crashed with signal %d (SIG%s)", run->signal,
                   kpi_crash_name(run->signal));
    else if (run->signal)
        kpi_printf(report, ", ended by signal %d", run->signal);
    else if (run->occasion == KPI_ON_SIGNAL || run->occasion == KPI_ON_TERMINATION)
        kpi_puts(report, run->occasion == KPI_ON_SIGNAL ? ", still running" : ", told to stop");
}

void kpi_show_heading(struct kpi_report *report) {
    kpi_puts(report, "kprof: ");
    kpi_show_text(report, kpi_text_of(report->profile->run.program));
    kpi_show_run(report);
    kpi_show_metric(report);
    kpi_end_line(report);
}

unsigned kpi_marks_of(const kp_profile *profile, const kp_node *node) {
    const kp_node *device = node->device;
    bool missed_calls = device && (device->dropped || device->pending || !device->stats.count);
    return kpi_distrust_of(node, profile->run.scope_ns) |
           (missed_calls ? KPI_NOTE_NOT_ON_DEVICE : 0) |
           (node->identity.kind == KPI_NODE_OVERFLOW ? KPI_NOTE_OVERFLOW : 0);
}

/* A step does not know which scopes its device time is from, so any estimate may be in it. */
bool kpi_holds_estimate(const kp_profile *profile, const kp_node *node) {
    bool is_step = profile->steps && node->parent == &profile->steps->root;
    return is_step ? node->device_under_ns > 0 && profile->root.unsampled > 0 : node->unsampled > 0;
}

static void show_marks(struct kpi_report *report, unsigned marks) {
    report->footnotes |= marks;
    for (const struct kpi_note *note = kpi_notes; marks && note->bit; note++) {
        if (marks & note->bit) {
            kpi_use_ink(report, KPI_YELLOW);
            kpi_puts(report, " ");
            kpi_puts(report, note->sign);
            kpi_use_ink(report, KPI_PLAIN);
        }
    }
}

void kpi_show_marks(struct kpi_report *report, const kp_node *node) {
    const kp_profile *profile = report->profile;
    int64_t ranks = kpi_ranks_unless_all(profile, node);
    show_marks(report, kpi_distrust_of(node, profile->run.scope_ns));
    if (ranks > 0)
        kpi_printf(report, " (%lld of %lld ranks)", (long long)ranks,
                   (long long)profile->run.job.count);
}

void kpi_show_estimate_mark(struct kpi_report *report, const kp_node *node) {
    show_marks(report, kpi_holds_estimate(report->profile, node) ? KPI_DEVICE_ESTIMATED : 0);
}

const kp_node *kpi_main_times(const kp_node *node) {
    return kp_node_calls(node->device) > 0 ? node->device : node;
}

void kpi_show_main_marks(struct kpi_report *report, const kp_node *node) {
    unsigned marks = kpi_marks_of(report->profile, node) & ~(unsigned)KPI_NOTE_OVERFLOW;
    if (kpi_main_times(node) != node)
        marks &= ~(unsigned)(KPI_TOO_SHORT | KPI_INFLATED);
    show_marks(report, marks);
}

void kpi_show_footnotes(struct kpi_report *report) {
    if (report->footnotes)
        kpi_end_line(report);
    if (report->footnotes & KPI_NOTE_SHARE) {
        kpi_puts(report, "%: of all threads' ");
        kpi_show_duration(report, report->profile->root.total_ns);
        kpi_puts(report, " in scopes, waiting included; workers count under their parent");
        kpi_end_line(report);
    }
    for (const struct kpi_note *note = kpi_notes; note->bit; note++) {
        if (report->footnotes & note->bit) {
            kpi_printf(report, "%s %s%s", note->sign, note->text,
                       note->bit == KPI_NOTE_NOT_ON_DEVICE ? "; with none, this is host time" : "");
            kpi_end_line(report);
        }
    }
}

static bool is_alone_of_its_kind(const kp_profile *profile, const struct kpi_diagnostic *one) {
    for (const struct kpi_diagnostic *each = profile->diagnostics; each; each = each->next)
        if (each != one && !strcmp(each->kind, one->kind))
            return false;
    return true;
}

void kpi_show_warnings(struct kpi_report *report) {
    bool is_first = true;
    for (const struct kpi_diagnostic *each = report->profile->diagnostics; each;
         each = each->next) {
        if (report->style.warnings_were_shown && each->count == 1)
            continue;
        if (is_first)
            kpi_end_line(report);
        is_first = false;
        bool kind_is_enough =
            report->style.warnings_were_shown && is_alone_of_its_kind(report->profile, each);
        kpi_puts(report, kind_is_enough ? "the " : "");
        kpi_show_text(report, kpi_text_of(each->kind));
        if (kind_is_enough) {
            kpi_printf(report, " warning applied %lld times", (long long)each->count);
        } else {
            if (each->count > 1)
                kpi_printf(report, ", %lld times", (long long)each->count);
            kpi_puts(report, ": ");
            kpi_show_text(report, kpi_text_of(each->message));
        }
        kpi_end_line(report);
    }
}
