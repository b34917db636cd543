/* The members of a profile file that hold call stacks, source text and heap histories. */
#include <limits.h>

#include "base/hash.h"
#include "output/json.h"
#include "profile/sources.h"
#include "reader/parts.h"
#include "reader/stand_ins.h"

static struct kpi_frame *read_frame(struct kpi_reader *reader, const kpi_value *object,
                                    const char *object_key, kp_profile *profile) {
    struct kpi_frame frame = {
        .function = kpi_read_long_text(reader, object, "function"),
        .file = kpi_read_text(reader, object, "file", ""),
        .object = kpi_read_text(reader, object, object_key, ""),
        .offset = kpi_read_integer(reader, object, "offset", 0),
        .line = kpi_read_int(reader, object, "line", 0),
        .kind = (enum kpi_frame_kind)kpi_read_word(reader, object, "kind", kpi_frame_kinds,
                                                   KPI_FRAME_KINDS, KPI_FRAME_CALLED)};
    return kpi_profile_frame(profile, &frame);
}

static kp_node *read_scope(struct kpi_reader *reader, const kpi_value *object,
                           const struct node_index *scopes, kp_profile *profile) {
    return kpi_read_integer(reader, object, "scope", 0) != 0
               ? kpi_read_reference(reader, scopes, kpi_member(reader, object, "scope"))
               : &profile->root;
}

/* A profile also holds each stack that only leads to a listed one. Those could fill the memory
 * before they pass the limit, so they are counted first, as a set of hashes. */
static void count_stacks(struct kpi_reader *reader, const kpi_value *list) {
    enum { SLOTS = 1 << 24 };
    _Static_assert(SLOTS > 2 * KPI_FILE_MOST_NODES, "The set must stay half empty.");
    size_t most = 0, count = 0;
    KPI_EACH_VALUE (object, list)
        most += kpi_value_count(kpi_member(reader, object, "frames"));
    if (most <= KPI_FILE_MOST_NODES)
        return;
    KPI_SCRATCH(scratch);
    uint64_t *hashes = kpi_allocate(&scratch, SLOTS * sizeof *hashes);
    if (!hashes) {
        kpi_refuse(reader, "out of memory");
        return;
    }
    READER_EACH (object, reader, list, "stacks") {
        uint64_t hash = kpi_mix((uint64_t)kpi_read_integer(reader, object, "scope", 0) + 1);
        KPI_EACH_VALUE (number, kpi_member(reader, object, "frames")) {
            hash = kpi_mix(hash + (uint64_t)kpi_read_number(reader, number, "frames", 0)) | 1;
            size_t slot = (hash >> 1) % SLOTS;
            while (hashes[slot] && hashes[slot] != hash)
                slot = (slot + 1) % SLOTS;
            count += !hashes[slot];
            hashes[slot] = hash;
        }
        if (count > KPI_FILE_MOST_NODES)
            kpi_refuse(reader, "it has more call stacks than the limit of %d", KPI_FILE_MOST_NODES);
    }
}

static void read_stacks(struct kpi_reader *reader, const kpi_value *file,
                        const struct node_index *scopes, kp_profile *profile) {
    const kpi_value *frame_list = kpi_read_member(reader, file, "frames", KPI_VALUE_LIST);
    const kpi_value *stack_list = kpi_read_member(reader, file, "stacks", KPI_VALUE_LIST);
    count_stacks(reader, stack_list);
    size_t frame_count = kpi_value_count(frame_list);
    struct kpi_frame **frames = kpi_allocate(reader->scratch, (frame_count + 1) * sizeof(void *));
    if (!frames)
        return;
    READER_EACH (object, reader, frame_list, "frames")
        frames[reader->place] = read_frame(reader, object, "object", profile);
    READER_EACH (object, reader, stack_list, "stacks") {
        const kpi_value *indexes = kpi_read_member(reader, object, "frames", KPI_VALUE_LIST);
        kp_node *scope = read_scope(reader, object, scopes, profile);
        struct kpi_stack *stack = NULL;
        if (!kpi_value_first(indexes))
            kpi_refuse(reader, "\"frames\" is missing or empty");
        KPI_EACH_VALUE (number, indexes) {
            int64_t index = kpi_read_number(reader, number, "frames", -1);
            if ((size_t)index < frame_count)
                stack = kpi_profile_stack(profile, scope, stack, frames[index]);
            else
                kpi_refuse(reader, "it refers to frame %lld, which is missing", (long long)index);
        }
        KPI_EACH_STACK_METRIC (metric)
            kpi_add_to_stack(profile, stack, metric,
                             kpi_read_real(reader, object, metric->key, KPI_UNKNOWN));
    }
}

/* Version 1 has "sites": call stacks of one frame, with keys of their own. */
static void read_site(struct kpi_reader *reader, const kpi_value *object,
                      const struct node_index *scopes, struct kpi_stand_ins stand_ins,
                      kp_profile *profile) {
    static const struct {
        const char *key;
        const struct kpi_metric *metric;
        int mode;
    } figures[] = {
        {"samples", KPI_METRIC(SAMPLES), 0},        {"cpu_ns", KPI_METRIC(SAMPLED), 0},
        {"allocations", KPI_METRIC(HEAP_CALLS), 1}, {"bytes", KPI_METRIC(HEAP_BYTES), 1},
        {"peak_bytes", KPI_METRIC(HEAP_PEAK), 1},   {"live_bytes", KPI_METRIC(HEAP_LIVE), 1}};
    kp_node *scope = read_scope(reader, object, scopes, profile);
    struct kpi_stack *stack =
        kpi_profile_stack(profile, kpi_stands_in(stand_ins, scope) ? &profile->root : scope, NULL,
                          read_frame(reader, object, "module", profile));
    double amounts[KPI_LENGTH(figures)];
    bool has_mode[2] = {false};
    for (size_t i = 0; i < KPI_LENGTH(figures); i++) {
        amounts[i] = (double)kpi_read_integer(reader, object, figures[i].key, 0);
        has_mode[figures[i].mode] |= amounts[i] > 0;
        kpi_uncount(profile, scope, figures[i].metric, amounts[i]);
    }
    /* It left out zeros, which are known wherever the same mode has given a figure. */
    for (size_t i = 0; i < KPI_LENGTH(figures); i++)
        if (has_mode[figures[i].mode])
            kpi_add_to_stack(profile, stack, figures[i].metric, amounts[i]);
}

static void read_excerpts(struct kpi_reader *reader, const kpi_value *object, kp_profile *profile) {
    const char *path = kpi_read_text(reader, object, "file", "");
    const kpi_value *lines = kpi_read_member(reader, object, "lines", KPI_VALUE_LIST);
    KPI_EACH_VALUE (pair, lines) {
        int64_t number = kpi_read_number(reader, kpi_value_at(pair, 0), "lines", 0);
        const char *text = kpi_value_text(kpi_value_at(pair, 1));
        if (number == 0 || number > INT_MAX || !text)
            kpi_refuse(reader, "\"lines\" is not a list of [number, text] pairs");
        else
            kpi_add_source_line(profile, &(struct kpi_source_line){
                                             path, number, kpi_unspell(reader, text, "lines")});
    }
}

static void read_heap(struct kpi_reader *reader, const kpi_value *object, kp_profile *profile) {
    const kpi_value *slices = kpi_read_list(reader, object, "most_bytes", KPI_MOST_HEAP_SLICES);
    struct kpi_heap_history heap = {.pid = kpi_read_int(reader, object, "pid", 0),
                                    .rank = kpi_read_int(reader, object, "rank", -1),
                                    .start_unix_us =
                                        kpi_read_integer(reader, object, "start_unix_us", -1),
                                    .peak_bytes = kpi_read_integer(reader, object, "peak_bytes", 0),
                                    .slice_ns = kpi_read_integer(reader, object, "slice_ns", 0)};
    KPI_EACH_VALUE (bytes, slices)
        heap.most_bytes[heap.slices++] = kpi_read_number(reader, bytes, "most_bytes", 0);
    kpi_add_heap_history(profile, &heap);
}

void kpi_read_sources(struct kpi_reader *reader, const kpi_value *file,
                      const struct node_index *scopes, const struct node_index *steps,
                      kp_profile *profile) {
    (void)steps;
    read_stacks(reader, file, scopes, profile);
    const kpi_value *sources = kpi_read_member(reader, file, "sources", KPI_VALUE_OBJECT);
    const kpi_value *sites = kpi_read_member(reader, sources, "sites", KPI_VALUE_LIST);
    const kpi_value *files = kpi_read_member(reader, sources, "files", KPI_VALUE_LIST);
    const kpi_value *heaps = kpi_read_member(reader, sources, "heaps", KPI_VALUE_LIST);
    struct kpi_stand_ins stand_ins = kpi_find_stand_ins(profile);
    READER_EACH (object, reader, sites, "sources.sites")
        read_site(reader, object, scopes, stand_ins, profile);
    if (kpi_value_first(sites))
        kpi_drop_stand_ins(profile, stand_ins);
    READER_EACH (object, reader, files, "sources.files")
        read_excerpts(reader, object, profile);
    READER_EACH (object, reader, heaps, "sources.heaps")
        read_heap(reader, object, profile);
}
