/* Percentiles within 1%, from counts in logarithmic bins. Sketches merge exactly. */
#pragma once

#include "base/buf.h"

/* Zero is empty. A sketch starts as a plain list of bins, which keeps a million rare names small,
 * and turns into an array of counts once that is worth its size. */
struct tl_sketch {
    union {
        uint16_t few[4]; /* the list, while it fits */
        uint16_t *listed;
        uint64_t *counts; /* of the bins from `first` on */
    };
    uint16_t listed_count, first, width;
    bool is_sorted; /* the list */
};

/* Values below 128 have a bin each; above that, 64 bins divide each doubling. */
TL_INLINE unsigned tl_sketch_bin(int64_t value)
{
    uint64_t size = value > 0 ? (uint64_t)value : 0;
    unsigned shift = 57 - (unsigned)__builtin_clzll(size | 64);
    return (shift << 6) + (unsigned)(size >> shift);
}

void tl_sketch_add_bin(struct tl_sketch *sketch, unsigned bin, uint64_t count);

TL_INLINE void tl_sketch_add(struct tl_sketch *sketch, int64_t value)
{
    unsigned bin = tl_sketch_bin(value);
    if (TL_LIKELY(bin - sketch->first < sketch->width))
        sketch->counts[bin - sketch->first]++;
    else
        tl_sketch_add_bin(sketch, bin, 1);
}

/* Starts fetching where `value` will be added. */
TL_INLINE void tl_sketch_fetch(const struct tl_sketch *sketch, int64_t value)
{
    unsigned at = tl_sketch_bin(value) - sketch->first;
    if (at < sketch->width)
        __builtin_prefetch(sketch->counts + at);
}

void tl_sketch_merge(struct tl_sketch *sketch, struct tl_sketch *other);
void tl_sketch_shift(struct tl_sketch *sketch, int64_t amount);
/* The `rank`th smallest value, counted from 1. */
int64_t tl_sketch_value(struct tl_sketch *sketch, uint64_t rank);
/* As a JSON array: for each bin in use, its distance from the one before, then its count. */
void tl_sketch_put(struct tl_buf *out, const char *key, struct tl_sketch *sketch);
void tl_sketch_read(struct tl_sketch *sketch, struct tl_str array);
void tl_sketch_free(struct tl_sketch *sketch);
