/* Reads a sorter's runs back as one ordered sequence. */
#include "base/pack.h"
#include "base/sort_run.h"

/* Runs on disk are read in pieces that shrink as more of them are open at once. */
enum { LARGEST_PIECE = 128 << 10, SMALLEST_PIECE = 4 << 10, PIECE_BUDGET = 4 << 20 };

struct cursor {
    struct tl_sorted item;
    const char *next, *end;
    struct tl_sort_run *run;
    size_t loaded; /* bytes of the run that have been through `piece` */
    struct tl_buf piece;
};

/* The leading key word is kept beside the pointer, because it settles nearly every comparison. */
struct place {
    uint64_t leading;
    struct cursor *cursor;
};

struct tl_merge {
    TL_VEC(struct tl_sort_run) runs; /* by first key */
    size_t opened;
    TL_VEC(struct place) heap;
};

static int by_first_key(const void *a, const void *b)
{
    const struct tl_sort_run *x = a, *y = b;
    int order = tl_sort_compare(&x->first, &y->first);
    return order ? order : TL_ORDER(x->arrival, y->arrival);
}

struct tl_merge *tl_merge_new(struct tl_sorter *sorter)
{
    struct tl_merge *merge = tl_alloc(sizeof *merge);
    tl_sorter_seal(sorter);
    TL_EACH (run, sorter->runs) {
        run->arrival = merge->runs.n;
        *TL_APPEND(merge->runs) = *run;
    }
    sorter->runs.n = 0;
    TL_SORT(merge->runs, by_first_key);
    return merge;
}

static void load_more(const struct tl_merge *merge, struct cursor *cursor, size_t wanted)
{
    size_t held = (size_t)(cursor->end - cursor->next);
    size_t left = cursor->run->block.size - cursor->loaded;
    if (!left)
        return;
    size_t piece =
        TL_MIN(TL_MAX(PIECE_BUDGET / (merge->heap.n + 1), SMALLEST_PIECE), LARGEST_PIECE);
    size_t count = TL_MIN(TL_MAX(wanted, piece), left);
    if (held)
        memmove(cursor->piece.p, cursor->next, held);
    cursor->piece.n = held;
    tl_block_take(&cursor->run->block, cursor->loaded, tl_buf_room(&cursor->piece, count), count);
    cursor->loaded += count;
    cursor->next = cursor->piece.p;
    cursor->end = cursor->next + held + count;
}

TL_INLINE bool advance(const struct tl_merge *merge, struct cursor *cursor)
{
    if (TL_UNLIKELY(cursor->end - cursor->next < TL_PACKED_FOUR)) {
        load_more(merge, cursor, TL_PACKED_FOUR);
        if (cursor->next == cursor->end)
            return false;
    }
    uint64_t head[4];
    cursor->next = tl_unpack4(cursor->next, head);
    if (TL_UNLIKELY((size_t)(cursor->end - cursor->next) < head[3]))
        load_more(merge, cursor, head[3]);
    cursor->item.key.word[0] += head[0];
    cursor->item.key.word[1] += tl_unzigzag(head[1]);
    cursor->item.key.word[2] += tl_unzigzag(head[2]);
    cursor->item.payload = (struct tl_str){cursor->next, head[3]};
    cursor->next += head[3];
    return true;
}

TL_INLINE bool precedes(struct place a, struct place b)
{
    if (TL_LIKELY(a.leading != b.leading))
        return a.leading < b.leading;
    int order = tl_sort_compare(&a.cursor->item.key, &b.cursor->item.key);
    return order ? order < 0 : a.cursor->run->arrival < b.cursor->run->arrival;
}

static void open_run(struct tl_merge *merge, struct tl_sort_run *run)
{
    struct cursor *cursor = tl_alloc(sizeof *cursor);
    cursor->run = run;
    cursor->item.key = run->first;
    if (run->block.memory) {
        cursor->loaded = run->block.size;
        cursor->next = run->block.memory;
        cursor->end = cursor->next + run->block.size;
    }
    advance(merge, cursor);
    struct place place = {run->first.word[0], cursor};
    *TL_APPEND(merge->heap) = place;
    size_t at = merge->heap.n - 1;
    for (; at > 0 && precedes(place, merge->heap.at[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap.at[at] = merge->heap.at[(at - 1) / 2];
    merge->heap.at[at] = place;
}

static void close_cursor(struct cursor *cursor)
{
    tl_block_free(&cursor->run->block);
    tl_buf_free(&cursor->piece);
    free(cursor);
}

TL_INLINE void replace_top(struct tl_merge *merge)
{
    struct place *heap = merge->heap.at;
    struct place moving = heap[0];
    if (TL_LIKELY(advance(merge, moving.cursor))) {
        moving.leading = moving.cursor->item.key.word[0];
    } else {
        close_cursor(moving.cursor);
        moving = heap[--merge->heap.n];
    }
    size_t at = 0;
    for (size_t child = 1, count = merge->heap.n; child < count; child = 2 * at + 1) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], moving))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

const struct tl_sorted *tl_merge_next(struct tl_merge *merge)
{
    if (merge->heap.n)
        replace_top(merge);
    while (merge->opened < merge->runs.n) {
        struct tl_sort_run *run = &merge->runs.at[merge->opened];
        if (merge->heap.n && tl_sort_compare(&run->first, &merge->heap.at[0].cursor->item.key) > 0)
            break;
        open_run(merge, run);
        merge->opened++;
    }
    return merge->heap.n ? &merge->heap.at[0].cursor->item : NULL;
}

void tl_merge_free(struct tl_merge *merge)
{
    TL_EACH (place, merge->heap)
        close_cursor(place->cursor);
    TL_EACH (run, merge->runs)
        tl_block_free(&run->block);
    free(merge->heap.at);
    free(merge->runs.at);
    free(merge);
}
