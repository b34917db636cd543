#include "mpi/reduce.h"

#include "profile/sensors.h"
#include "profile/sum/sum.h"
#include "profile/sum/wire.h"

/* A rank's parent is itself without its lowest bit, so each subtree is a run of ranks. */
static int parent_of(int rank) {
    return rank & (rank - 1);
}

static bool has_child_at(const struct kpi_post *post, int64_t distance) {
    return !(post->rank & distance) && post->rank + distance < post->size;
}

static struct kpi_message pack(const kp_profile *profile) {
    char *bytes = profile ? kpi_buffer_new(kpi_wire_pack(profile, NULL)) : NULL;
    return (struct kpi_message){bytes, bytes ? kpi_wire_pack(profile, bytes) : 0};
}

static kp_profile *add_children(struct kpi_post *post, const kp_profile *own) {
    struct kpi_sum sum;
    bool is_whole = kpi_sum_start(&sum) && own;
    sum.is_one_launch = true;
    if (is_whole)
        kpi_sum_add(&sum, own);
    for (int64_t distance = 1; has_child_at(post, distance); distance *= 2) {
        struct kpi_message message = post->receive(post, (int)(post->rank + distance));
        kp_profile *child = is_whole ? kpi_wire_unpack(message.bytes, message.length) : NULL;
        is_whole = child != NULL;
        if (child)
            kpi_sum_add(&sum, child);
        kp_profile_free(child);
        kpi_buffer_free(message.bytes);
    }
    /* Only rank 0 scales the scopes' energy to fit a shared meter. If each subtree did, a subtree
     * would weigh only as much as one rank. */
    struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(sum.profile, i)); i++)
        sensor->is_partial = post->rank > 0;
    kp_profile *profile = is_whole ? kpi_sum_finish(&sum) : NULL;
    kpi_sum_discard(&sum);
    return profile;
}

kp_profile *kpi_reduce(struct kpi_post *post, const kp_profile *own) {
    if (post->rank == 0)
        return add_children(post, own);
    bool is_leaf = !has_child_at(post, 1);
    kp_profile *sum = is_leaf ? NULL : add_children(post, own);
    post->send(post, parent_of(post->rank), pack(is_leaf ? own : sum));
    kp_profile_free(sum);
    return NULL;
}

bool kpi_announce(struct kpi_post *post, bool verdict) {
    if (post->rank > 0) {
        struct kpi_message message = post->receive(post, parent_of(post->rank));
        verdict = message.length > 0;
        kpi_buffer_free(message.bytes);
    }
    for (int64_t distance = 1; has_child_at(post, distance); distance *= 2) {
        char *yes = verdict ? kpi_buffer_new(1) : NULL;
        post->send(post, (int)(post->rank + distance), (struct kpi_message){yes, yes != NULL});
    }
    return verdict;
}
