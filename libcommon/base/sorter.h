/* Sorts any number of keyed byte strings within the memory budget of spill.h.
 *
 * Items gather in a small batch, which is sorted while it is still in the processor's cache and
 * kept as a packed run. Reading merges the runs, opening each only when its first key is due, so
 * input that is nearly in order costs little more than a copy. Equal keys keep their order. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

/* Compared word by word, unsigned. */
struct tl_sort_key {
    uint64_t word[3];
};

struct tl_sort_entry {
    struct tl_sort_key key;
    uint32_t offset, size;
};

/* Zero is empty. One thread uses a sorter at a time: give each its own and tl_sorter_adopt them. */
struct tl_sorter {
    TL_VEC(struct tl_sort_entry) batch;
    struct tl_buf payloads;
    TL_VEC(struct tl_sort_run) runs;
};

#define TL_BATCH_ITEMS (32U << 10)
#define TL_BATCH_BYTES (2U << 20)

/* Maps signed numbers to key words in the same order, and back. */
TL_INLINE uint64_t tl_sort_word(int64_t number)
{
    return (uint64_t)number ^ (1ULL << 63);
}

TL_INLINE int64_t tl_sort_number(uint64_t word)
{
    return (int64_t)(word ^ (1ULL << 63));
}

TL_INLINE int tl_sort_compare(const struct tl_sort_key *a, const struct tl_sort_key *b)
{
    if (a->word[0] != b->word[0])
        return a->word[0] < b->word[0] ? -1 : 1;
    if (a->word[1] != b->word[1])
        return a->word[1] < b->word[1] ? -1 : 1;
    return TL_ORDER(a->word[2], b->word[2]);
}

/* Sorts the batch into a run. Happens by itself as the batch fills. */
void tl_sorter_seal(struct tl_sorter *sorter);

/* Whether the batch has reached a `part`th of its size. */
TL_INLINE bool tl_sorter_is_full(const struct tl_sorter *sorter, size_t part)
{
    return sorter->batch.n >= TL_BATCH_ITEMS / part || sorter->payloads.n >= TL_BATCH_BYTES / part;
}

/* Padded room for a payload of up to `most` bytes. Write it, then call tl_sorter_add. */
TL_INLINE char *tl_sorter_room(struct tl_sorter *sorter, size_t most)
{
    if (TL_UNLIKELY(tl_sorter_is_full(sorter, 1)))
        tl_sorter_seal(sorter);
    return tl_buf_room(&sorter->payloads, most);
}

TL_INLINE void tl_sorter_add(struct tl_sorter *sorter, struct tl_sort_key key,
                             const char *payload_end)
{
    size_t offset = sorter->payloads.n;
    tl_buf_commit(&sorter->payloads, payload_end);
    *TL_APPEND(sorter->batch) =
        (struct tl_sort_entry){key, (uint32_t)offset, (uint32_t)(sorter->payloads.n - offset)};
}

/* Moves every item of `from` to `sorter`. */
void tl_sorter_adopt(struct tl_sorter *sorter, struct tl_sorter *from);
/* Drops every item. */
void tl_sorter_clear(struct tl_sorter *sorter);
void tl_sorter_free(struct tl_sorter *sorter);

struct tl_sorted {
    struct tl_sort_key key;
    struct tl_str payload; /* padded */
};

/* Takes every item out of `sorter`, which can be filled again meanwhile. */
struct tl_merge *tl_merge_new(struct tl_sorter *sorter);
/* The next item in key order, borrowed until the next call, or NULL. */
const struct tl_sorted *tl_merge_next(struct tl_merge *merge);
void tl_merge_free(struct tl_merge *merge);
