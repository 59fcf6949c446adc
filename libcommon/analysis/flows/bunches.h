/* Brings together the items of a key that come close together, as the ends of launches and most
 * messages do. That spares sorting them, and keeps them in order of time.
 *
 * Items stay where they were written, in batches, and are linked if they lie within a few batches.
 * A Bloom filter tells which keys may come again elsewhere. Its size is bounded: when it fills up,
 * fewer bunches are known to be whole, but never a wrong one. */
#pragma once

#include "base/buf.h"

enum { TL_BUNCH_BATCH_BYTES = 128 << 10, TL_LINKED_BATCHES = 16 };

/* A batch is a run of these, each followed by its payload. */
struct tl_bunched {
    uint64_t key;
    uint32_t size; /* with the payload, and a multiple of 8 */
    uint32_t next; /* 1 + the place of the bunch's next item in a ring of batches, or 0 */
    char payload[];
};

/* Zero is empty. */
struct tl_bunches {
    struct tl_buf batch; /* the one being filled */
    struct tl_shelf *shelf;
};

void tl_bunches_make_room(struct tl_bunches *bunches, size_t more);

/* Padded room for a payload of up to `most` bytes. Write it, then call tl_bunches_add. */
TL_INLINE char *tl_bunches_room(struct tl_bunches *bunches, size_t most)
{
    struct tl_buf *batch = &bunches->batch;
    size_t more = 2 * sizeof(struct tl_bunched) + most;
    if (TL_UNLIKELY(batch->n >= TL_BUNCH_BATCH_BYTES || batch->cap - batch->n < more + TL_PAD))
        tl_bunches_make_room(bunches, more);
    char *room = batch->p + batch->n;
    __builtin_prefetch(room + 1024, 1);
    __builtin_prefetch(room + 1024 + 64, 1);
    return room + sizeof(struct tl_bunched);
}

/* `key` is a hash. */
TL_INLINE void tl_bunches_add(struct tl_bunches *bunches, uint64_t key, const char *payload_end)
{
    struct tl_buf *batch = &bunches->batch;
    struct tl_bunched *item = (struct tl_bunched *)(batch->p + batch->n);
    *item = (struct tl_bunched){key, (uint32_t)(payload_end - (char *)item + 7) & ~7U, 0};
    batch->n += item->size;
}

/* Where the bytes of each batch of the ring are. */
struct tl_batch_ring {
    char *batches[TL_LINKED_BATCHES];
};

TL_INLINE struct tl_bunched *tl_bunched_at(const struct tl_batch_ring *ring, uint32_t place)
{
    return (struct tl_bunched *)(ring->batches[place / TL_BUNCH_BATCH_BYTES] +
                                 place % TL_BUNCH_BATCH_BYTES);
}

/* NULL after the last of its bunch. */
TL_INLINE const struct tl_bunched *tl_bunched_next(const struct tl_batch_ring *ring,
                                                   const struct tl_bunched *item)
{
    return item->next ? tl_bunched_at(ring, item->next - 1) : NULL;
}

/* A bunch `is_whole` if its key has no other items. Payloads are padded. */
typedef void tl_bunch_taker(void *context, const struct tl_batch_ring *ring,
                            const struct tl_bunched *first, bool is_whole);
/* Takes every item out. Those of one key keep their order. */
void tl_bunches_drain(struct tl_bunches *bunches, tl_bunch_taker *take, void *context);
void tl_bunches_free(struct tl_bunches *bunches);
