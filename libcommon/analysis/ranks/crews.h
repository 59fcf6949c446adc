/* Finds which group each of gloo's threads serves, from when its calls ran. */
#pragma once

#include "analysis/ranks/state.h"

struct tl_ungrouped {
    struct tl_call *call;
    const struct tl_rank *rank;
    const struct tl_group *group; /* its crew's */
    uint32_t crew;
    int64_t thread;
    int64_t reach; /* the latest end so far among the rank's calls of this key */
};

/* Sets each one's `group` where only one is possible. They need only a `call` and a `rank`. */
void tl_crews_find_groups(struct tl_ranks *ranks, struct tl_ungrouped *entries, size_t count);
/* For qsort; then by time. */
int tl_by_rank_and_key(const void *a, const void *b);
