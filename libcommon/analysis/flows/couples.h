/* Finds the keys that come just twice and close together, as those of launches and most messages
 * do. That spares sorting them, and keeps them in order of time.
 *
 * Items gather in batches, each searched on its own. A Bloom filter tells
 * which keys may be in more than one batch. Its size is bounded: when it fills up, fewer couples
 * are found, but never a wrong one. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"
#include "base/spill.h"

/* A batch is a run of these, each followed by its payload. */
struct tl_coupled {
    uint64_t key;
    uint32_t size;   /* with the payload, and a multiple of 8 */
    int32_t partner; /* how many bytes on the key's other item is, or 0 */
    char payload[];
};

/* Zero is empty. */
struct tl_couples {
    struct tl_buf batch;
    size_t count; /* in the batch */
    TL_VEC(struct tl_block)
    batches, keys; /* a batch's keys: each once, and again for each item past its second */
    size_t key_count;
};

#define TL_COUPLES_BATCH_BYTES (2000U << 10)

void tl_couples_seal(struct tl_couples *couples);

/* Padded room for a payload of up to `most` bytes. Write it, then call tl_couples_add. */
TL_INLINE char *tl_couples_room(struct tl_couples *couples, size_t most)
{
    if (TL_UNLIKELY(couples->batch.n >= TL_COUPLES_BATCH_BYTES))
        tl_couples_seal(couples);
    return tl_buf_room(&couples->batch, 2 * sizeof(struct tl_coupled) + most) +
           sizeof(struct tl_coupled);
}

/* `key` is a hash. */
TL_INLINE void tl_couples_add(struct tl_couples *couples, uint64_t key, const char *payload_end)
{
    struct tl_coupled *item = (struct tl_coupled *)(couples->batch.p + couples->batch.n);
    *item = (struct tl_coupled){key, (uint32_t)(payload_end - (char *)item + 7) & ~7U, 0};
    couples->batch.n += item->size;
    couples->count++;
}

/* Takes every item out, in the order they came. `other` is given with the first item of a couple,
 * and the second is then not handed over again. Payloads are padded. */
void tl_couples_drain(struct tl_couples *couples,
                      void (*take)(void *context, const struct tl_coupled *item,
                                   const struct tl_coupled *other),
                      void *context);
void tl_couples_free(struct tl_couples *couples);
