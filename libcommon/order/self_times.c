#include "order/self_times.h"

static void keep_result(struct tl_nesting *nesting, const struct tl_level *level)
{
    struct tl_self_times *times = (struct tl_self_times *)nesting;
    size_t block = level->number / TL_SELF_TIMES_PER_BLOCK;
    size_t index = level->number % TL_SELF_TIMES_PER_BLOCK;
    if (block == times->blocks.n)
        times->current.at[index] = level->in_children;
    else
        tl_sorter_add(&times->late,
                      (struct tl_sort_key){{level->number, (uint64_t)level->in_children}},
                      tl_sorter_room(&times->late, 0));
}

static void store_block(struct tl_self_times *times)
{
    *TL_APPEND(times->blocks) = tl_block_store(
        (struct tl_str){(const char *)times->current.at, times->current.n * sizeof(int64_t)});
    times->current.n = 0;
}

int64_t tl_self_times_compute(struct tl_self_times *times, struct tl_sorter *outline, int64_t limit)
{
    *times = (struct tl_self_times){.nesting.on_leave = keep_result};
    struct tl_merge *merge = tl_merge_new(outline);
    int64_t quiet = INT64_MIN, horizon = INT64_MIN;
    uint64_t count = 0;
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct tl_item span;
        span.name = 0;
        tl_timed_read_outline(&span, sorted);
        if (span.ts >= horizon && horizon <= limit)
            quiet = TL_MIN(span.ts, limit);
        horizon = TL_MAX(horizon, span.ts + span.dur);

        if (times->current.n == TL_SELF_TIMES_PER_BLOCK)
            store_block(times);
        *TL_APPEND(times->current) = 0;
        struct tl_lane *lane = tl_nesting_place(&times->nesting, &span);
        struct tl_level *level = &lane->stack.at[lane->stack.n - 1];
        level->number = count++;
        /* An open span's length is a guess, so a finished parent keeps that time. */
        if (lane->stack.n > 1 && !(span.flags & ~level[-1].flags & TL_OPEN))
            level[-1].in_children += span.dur;
    }
    tl_merge_free(merge);
    tl_nesting_free(&times->nesting);
    if (times->current.n)
        store_block(times);
    times->late_merge = tl_merge_new(&times->late);
    times->next_late = tl_merge_next(times->late_merge);
    return horizon <= limit ? limit : quiet;
}

void tl_self_times_load(struct tl_self_times *times)
{
    struct tl_block *block = &times->blocks.at[times->next_block++];
    times->current.n = block->size / sizeof(int64_t);
    times->next = 0;
    tl_block_take(block, 0, times->current.at, block->size);
    tl_block_free(block);
    for (const struct tl_sorted *late;
         (late = times->next_late) &&
         late->key.word[0] / TL_SELF_TIMES_PER_BLOCK < times->next_block;
         times->next_late = tl_merge_next(times->late_merge))
        times->current.at[late->key.word[0] % TL_SELF_TIMES_PER_BLOCK] = (int64_t)late->key.word[1];
}

void tl_self_times_free(struct tl_self_times *times)
{
    TL_EACH (block, times->blocks)
        tl_block_free(block);
    tl_merge_free(times->late_merge);
    tl_sorter_free(&times->late);
    free(times->blocks.at);
    free(times->current.at);
}
