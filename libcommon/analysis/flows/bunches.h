/* Brings together the items of a key that come close together, as the ends of launches and most
 * messages do. That spares sorting them, and keeps them in order of time.
 *
 * Items gather in batches. A second thread searches each, together with the latest items that are
 * still alone. A Bloom filter tells which keys may come again elsewhere. Its size is bounded: when
 * it fills up, fewer bunches are known to be whole, but never a wrong one. */
#pragma once

#include "base/conveyor.h"

/* A batch is a run of these, each followed by its payload. */
struct tl_bunched {
    uint64_t key;
    uint32_t size;      /* with the payload, and a multiple of 8 */
    uint32_t next : 31; /* how many bytes on the key's next item is, or 0 */
    uint32_t follows : 1;
    char payload[];
};

/* Zero is empty. */
struct tl_bunches {
    struct tl_conveyor items;
    size_t limit; /* of the batch, for now */
};

void tl_bunches_make_room(struct tl_bunches *bunches);

/* Padded room for a payload of up to `most` bytes. Write it, then call tl_bunches_add. */
TL_INLINE char *tl_bunches_room(struct tl_bunches *bunches, size_t most)
{
    if (TL_UNLIKELY(bunches->items.batch.n >= bunches->limit))
        tl_bunches_make_room(bunches);
    return tl_conveyor_room(&bunches->items, 2 * sizeof(struct tl_bunched) + most) +
           sizeof(struct tl_bunched);
}

/* `key` is a hash. */
TL_INLINE void tl_bunches_add(struct tl_bunches *bunches, uint64_t key, const char *payload_end)
{
    struct tl_buf *batch = &bunches->items.batch;
    struct tl_bunched *item = (struct tl_bunched *)(batch->p + batch->n);
    *item = (struct tl_bunched){key, (uint32_t)(payload_end - (char *)item + 7) & ~7U, 0, 0};
    batch->n += item->size;
}

/* NULL after the last of its bunch. */
TL_INLINE const struct tl_bunched *tl_bunched_next(const struct tl_bunched *item)
{
    return item->next ? (const struct tl_bunched *)((const char *)item + item->next) : NULL;
}

/* A bunch `is_whole` if its key has no other items. Payloads are padded. */
typedef void tl_bunch_taker(void *context, const struct tl_bunched *first, bool is_whole);
/* Takes every item out. Those of one key keep their order. */
void tl_bunches_drain(struct tl_bunches *bunches, tl_bunch_taker *take, void *context);
void tl_bunches_free(struct tl_bunches *bunches);
