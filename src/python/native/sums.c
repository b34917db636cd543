/* Adds up the device times of calls that run in stretches. The times come in later, in any order,
 * and on threads that need not have the GIL. All else here happens under it. */
#include <stdatomic.h>

#include "python/native/stack.h"

struct sum {
    kp_sum_ base; /* first, so that the base is the sum */
    _Atomic int64_t ns;
    _Atomic size_t missing; /* the times that are to come, and one for the call's end */
    _Atomic bool is_lost;
    struct sum *older;
};

struct sums {
    kp_sums_ base; /* first, likewise */
    struct sum *newest;
    struct sums *next, **link;
};

static struct sums *unfinished;

static int64_t add(kp_sum_ *base, int64_t ns) {
    struct sum *sum = (struct sum *)base;
    if (ns < 0)
        sum->is_lost = true;
    else
        sum->ns += ns;
    if (--sum->missing > 0)
        return KP_SUM_GOES_ON_;
    int64_t whole = sum->is_lost ? -1 : sum->ns;
    free(sum);
    return whole;
}

static kp_sum_ *expect(kp_sums_ *base, void *path, uint32_t epoch) {
    struct sums *sums = (struct sums *)base;
    struct sum *sum;
    /* Nothing from before a reset is counted, so the library need not hear of these sums' ends. */
    while ((sum = sums->newest) && sum->base.epoch != epoch) {
        sums->newest = sum->older;
        add(&sum->base, 0);
    }
    while (sum && sum->base.path != path)
        sum = sum->older;
    if (sum) {
        sum->missing++;
    } else if ((sum = malloc(sizeof *sum))) {
        *sum = (struct sum){.base = {.add = add, .path = path, .epoch = epoch},
                            .missing = 2,
                            .older = sums->newest};
        sums->newest = sum;
    }
    return (kp_sum_ *)sum;
}

kp_sums_ *new_sums(void) {
    struct sums *sums = malloc(sizeof *sums);
    if (!sums)
        return NULL;
    *sums = (struct sums){.base.expect = expect, .next = unfinished, .link = &unfinished};
    if (unfinished)
        unfinished->link = &sums->next;
    unfinished = sums;
    return &sums->base;
}

static void end_each(struct sums *sums) {
    for (struct sum *sum; (sum = sums->newest);) {
        sums->newest = sum->older;
        kp_end_sum_(&sum->base);
    }
}

void end_sums(kp_sums_ *base) {
    struct sums *sums = (struct sums *)base;
    if (!sums)
        return;
    end_each(sums);
    *sums->link = sums->next;
    if (sums->next)
        sums->next->link = sums->link;
    free(sums);
}

void end_unfinished_sums(void) {
    for (struct sums *sums = unfinished; sums; sums = sums->next)
        end_each(sums);
}
