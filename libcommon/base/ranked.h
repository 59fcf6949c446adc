/* Sorts pointers by a number kept beside each, for arrays too large to compare through them. */
#pragma once

#include "base/str.h"

struct tl_ranked {
    uint64_t rank;
    void *item;
};

/* Lowest rank first; equal ranks keep their order. */
void tl_ranked_sort(struct tl_ranked *items, size_t count);
/* Among sorted items, how many rank below `rank`. */
size_t tl_ranked_find(const struct tl_ranked *items, size_t count, uint64_t rank);
