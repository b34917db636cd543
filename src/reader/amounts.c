#include "reader/amounts.h"

#include <math.h>
#include <stdio.h>

#include "output/json.h"
#include "profile/merge.h"
#include "reader/nodes.h"

struct kpi_file_metric {
    const struct kpi_metric *metric;
    char self_key[64];
    const struct kpi_file_metric *next;
};

void kpi_find_file_metrics(struct kpi_reader *reader) {
    KPI_EACH_METRIC (metric) {
        struct kpi_file_metric *found =
            metric->key ? kpi_new(reader->scratch, struct kpi_file_metric) : NULL;
        if (!found)
            continue;
        *found = (struct kpi_file_metric){.metric = metric, .next = reader->metrics};
        snprintf(found->self_key, sizeof found->self_key, KPI_SELF_KEY_PREFIX "%s", metric->key);
        if (kpi_document_may_have(reader->document, metric->key) ||
            kpi_document_may_have(reader->document, found->self_key))
            reader->metrics = found;
    }
}

static void read_amounts(struct kpi_reader *reader, const kpi_value *object, kp_profile *tree,
                         kp_node *scope) {
    for (const struct kpi_file_metric *each = reader->metrics; each; each = each->next) {
        const struct kpi_metric *metric = each->metric;
        struct kpi_amount amount = {
            kpi_read_real(reader, object, each->self_key, KPI_UNKNOWN),
            kpi_read_real(reader, object, metric->key, KPI_UNKNOWN),
            metric->estimate_key ? kpi_read_real(reader, object, metric->estimate_key, 0) : 0};
        kpi_add_amount(tree, scope, metric, amount);
    }
}

static kp_node *make_counter(struct kpi_reader *reader, const kpi_value *amount, kp_profile *tree,
                             kp_node *scope) {
    const char *name = kpi_value_key(reader->document, amount);
    struct kpi_identity identity =
        kpi_identity_of(kpi_unspell(reader, name, "counters"), KPI_NODE_COUNTER);
    if (!kpi_value_is_number(amount) && kpi_value_type(amount) != KPI_VALUE_NULL)
        kpi_refuse(reader, "the counter \"%.80s\" is not a number", name);
    return kpi_make_node(reader, tree, scope, &identity);
}

/* Unlike the file's other numbers, a level may be negative. */
static double read_level(struct kpi_reader *reader, const kpi_value *gauge, const char *key) {
    const kpi_value *value = kpi_member(reader, gauge, key);
    if (!kpi_value_is_number(value) && kpi_value_type(value) != KPI_VALUE_NULL)
        kpi_refuse(reader, "a gauge's \"%s\" is not a number", key);
    return kpi_value_is_number(value) ? kpi_value_number(value) : (double)NAN;
}

static void read_gauges(struct kpi_reader *reader, const kpi_value *gauges, kp_profile *tree,
                        kp_node *scope) {
    KPI_EACH_VALUE (object, gauges) {
        const char *name = kpi_value_key(reader->document, object);
        struct kpi_gauge gauge = {read_level(reader, object, "last"),
                                  read_level(reader, object, "min"),
                                  read_level(reader, object, "max")};
        kp_node figures = {.gauge = &gauge,
                           .stats.count = kpi_read_integer(reader, object, "count", 0)};
        figures.amount = read_level(reader, object, "mean") * (double)figures.stats.count;
        if (figures.stats.count == 0)
            kpi_refuse(reader, "the gauge \"%.80s\" is not an object with a \"count\"", name);
        struct kpi_identity identity =
            kpi_identity_of(kpi_unspell(reader, name, "gauges"), KPI_NODE_GAUGE);
        kpi_node_merge(tree, kpi_make_node(reader, tree, scope, &identity), &figures);
    }
}

static void read_falling(struct kpi_reader *reader, const kpi_value *names, kp_profile *tree,
                         const kp_node *scope) {
    KPI_EACH_VALUE (value, names) {
        const char *name = kpi_value_text(value);
        if (!name) {
            kpi_refuse(reader, "\"falling\" is not a list of names");
            return;
        }
        struct kpi_identity identity =
            kpi_identity_of(kpi_unspell(reader, name, "falling"), KPI_NODE_COUNTER);
        kp_node *counter = kpi_profile_lookup(tree, scope, &identity);
        if (counter)
            counter->can_fall = true;
    }
}

/* Of members with the same key the last one holds, as everywhere in the file. A first pass leaves
 * its place in the counter's serial, which has no other use for a counter. */
void kpi_read_counters(struct kpi_reader *reader, const kpi_value *object, kp_profile *tree,
                       kp_node *scope) {
    read_amounts(reader, object, tree, scope);
    const kpi_value *counters = kpi_read_member(reader, object, "counters", KPI_VALUE_OBJECT);
    read_gauges(reader, kpi_read_member(reader, object, "gauges", KPI_VALUE_OBJECT), tree, scope);
    for (int pass = 0; pass < 2; pass++) {
        uint32_t place = 0;
        KPI_EACH_VALUE (amount, counters) {
            kp_node *counter = make_counter(reader, amount, tree, scope);
            if (!counter)
                return;
            counter->stats.count = 1;
            if (pass == 0)
                counter->serial = place;
            else if (counter->serial == place)
                counter->amount +=
                    kpi_value_is_number(amount) ? kpi_value_number(amount) : (double)NAN;
            place++;
        }
    }
    read_falling(reader, kpi_read_member(reader, object, "falling", KPI_VALUE_LIST), tree, scope);
}
