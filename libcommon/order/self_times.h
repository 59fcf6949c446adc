/* A span is written before its children, but its self time depends on them. So the outline is
 * nested once beforehand, and the results are kept in the order that the spans will be written. */
#pragma once

#include "base/spill.h"
#include "order/nesting.h"

#define TL_SELF_TIMES_PER_BLOCK (32U << 10)

struct tl_self_times {
    struct tl_nesting nesting;
    TL_VEC(struct tl_block) blocks;
    TL_VEC(int64_t) current; /* the block being filled, and later the one being read */
    size_t next_block, next;
    /* Results that came after their block was stored, as keys: the span's number, then the time. */
    struct tl_sorter late;
    struct tl_merge *late_merge;
    const struct tl_sorted *next_late;
};

/* Consumes `outline`. Returns the latest time, up to `limit`, that no span runs across. */
int64_t tl_self_times_compute(struct tl_self_times *times, struct tl_sorter *outline,
                              int64_t limit);
void tl_self_times_load(struct tl_self_times *times);
void tl_self_times_free(struct tl_self_times *times);

/* The time in the children of the next span that has a length. */
TL_INLINE int64_t tl_self_times_next(struct tl_self_times *times)
{
    if (TL_UNLIKELY(times->next == times->current.n))
        tl_self_times_load(times);
    return times->current.at[times->next++];
}
