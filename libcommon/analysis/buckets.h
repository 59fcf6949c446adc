/* Sums over time, in the narrowest power-of-two buckets of which `limit` cover everything added.
 * Buckets only ever join in pairs, so the result does not depend on the order of adding. */
#pragma once

#include "base/json_fields.h"

/* Zero but for `columns` is empty. */
struct tl_buckets {
    int64_t first; /* the first bucket's start, shifted */
    uint32_t count, cap;
    uint8_t shift, columns;
    int64_t *cells;
};

/* A power of two from `least` to `most`: each of `sharers` gets at most its part of `budget`. */
size_t tl_share_of(size_t budget, size_t sharers, size_t least, size_t most);
/* The exponent of a `width` read from a record. */
int tl_width_shift(int64_t width);

/* Covers the times `from` to `last`, both included. `limit` is at least 4. */
void tl_buckets_cover(struct tl_buckets *buckets, size_t limit, int64_t from, int64_t last);
void tl_buckets_spread(struct tl_buckets *buckets, size_t limit, int column, int64_t from,
                       int64_t to);

/* Starts fetching the last bucket, where additions mostly fall. */
TL_INLINE void tl_buckets_fetch(const struct tl_buckets *buckets)
{
    if (buckets->count)
        __builtin_prefetch(buckets->cells + (size_t)(buckets->count - 1) * buckets->columns);
}

/* The columns of the bucket that holds `ts`. */
TL_INLINE int64_t *tl_buckets_at(struct tl_buckets *buckets, size_t limit, int64_t ts)
{
    if (TL_UNLIKELY((uint64_t)((ts >> buckets->shift) - buckets->first) >= buckets->count))
        tl_buckets_cover(buckets, limit, ts, ts);
    return buckets->cells + ((ts >> buckets->shift) - buckets->first) * buckets->columns;
}

/* Adds to each bucket its overlap with [from, to). */
TL_INLINE void tl_buckets_add(struct tl_buckets *buckets, size_t limit, int column, int64_t from,
                              int64_t to)
{
    if (from >= to)
        return;
    if (TL_LIKELY(from >> buckets->shift == (to - 1) >> buckets->shift))
        tl_buckets_at(buckets, limit, from)[column] += to - from;
    else
        tl_buckets_spread(buckets, limit, column, from, to);
}

/* Puts `start`, `width` and an array for each column, in at most `limit` buckets. */
void tl_buckets_put(struct tl_buf *out, const struct tl_buckets *buckets, size_t limit,
                    const char *const *names);
/* Adds what tl_buckets_put wrote. */
void tl_buckets_read(struct tl_buckets *buckets, size_t limit, const struct tl_fields *fields,
                     const char *const *names);
void tl_buckets_free(struct tl_buckets *buckets);
