/* Count, total, extremes, spread and percentiles of quantities that are not negative. Every part
 * is an integer, so merging is exact and its order does not matter. */
#pragma once

#include "base/json_fields.h"
#include "base/sketch.h"

/* Zero is empty. */
struct tl_distribution {
    int64_t count, total, min, max;
    unsigned __int128 squares;
    struct tl_sketch sketch;
};

TL_INLINE void tl_distribution_add(struct tl_distribution *all, int64_t value)
{
    all->min = all->count++ ? TL_MIN(all->min, value) : value;
    all->max = TL_MAX(all->max, value);
    all->total += value;
    all->squares += (unsigned __int128)((__int128)value * value);
    tl_sketch_add(&all->sketch, value);
}

void tl_distribution_merge(struct tl_distribution *all, struct tl_distribution *other);
/* Adds `amount` to every value. The percentiles lose some of their precision. */
void tl_distribution_shift(struct tl_distribution *all, int64_t amount);
/* By nearest rank; `percent` is from 1 to 100. */
int64_t tl_distribution_percentile(struct tl_distribution *all, int percent);

/* Puts the members count, total, min, max, mean, stddev, p50, p90, p99, squares and sketch. */
void tl_distribution_put(struct tl_buf *out, struct tl_distribution *all);
/* Merges in what tl_distribution_put wrote. */
void tl_distribution_read(struct tl_distribution *all, struct tl_fields *fields);
void tl_distribution_free(struct tl_distribution *all);
