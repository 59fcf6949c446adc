/* Keeps the longest of any number of items within a budget, in the order they came.
 *
 * Items are ranked by a total order, and one is kept if those before it cost less than the budget.
 * So choosing from each part of the input, and then from those choices, changes nothing. */
#pragma once

#include "base/buf.h"

struct tl_standing {
    int64_t length;
    uint64_t lot; /* settles ties evenly over the input: a hash of what identifies the item */
};

struct tl_kept {
    struct tl_standing standing;
    uint32_t size; /* of `bytes` */
    uint32_t cost;
    _Alignas(8) char bytes[];
};

/* Zero but for the budget is empty. */
struct tl_longest {
    int64_t budget, cost;
    struct tl_buf kept; /* one after another: see TL_EACH_KEPT */
    size_t count;
    bool has_bar;
    struct tl_standing bar; /* the best item dropped so far */
};

TL_INLINE size_t tl_kept_size(size_t bytes)
{
    return sizeof(struct tl_kept) + (bytes + 7) / 8 * 8;
}

#define TL_EACH_KEPT(item, longest)                                                                \
    for (struct tl_kept * (item) = (struct tl_kept *)(longest).kept.p;                             \
         (item) && (char *)(item) < (longest).kept.p + (longest).kept.n;                           \
         (item) = (struct tl_kept *)((char *)(item) + tl_kept_size((item)->size)))

/* A quick test, to spare preparing an item that has no chance. */
TL_INLINE bool tl_longest_may_keep(const struct tl_longest *longest, int64_t length)
{
    return !longest->has_bar || length >= longest->bar.length;
}

/* Room for the item's `size` bytes, until the next call, or NULL if it is not kept. */
void *tl_longest_offer(struct tl_longest *longest, struct tl_standing standing, uint32_t cost,
                       size_t size);
/* Leaves in `kept` just what is within the budget. */
void tl_longest_settle(struct tl_longest *longest);
void tl_longest_free(struct tl_longest *longest);
