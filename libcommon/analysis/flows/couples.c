#include "analysis/flows/couples.h"

#include "base/hash.h"

enum { SEEN_WORDS = 1 << 19, REPEATED_WORDS = 1 << 15, FETCHED_AHEAD = 24 };

#define EACH_ITEM(item, text)                                                                      \
    for (struct tl_coupled * (item) = (struct tl_coupled *)(text).p;                               \
         (char *)(item) < (text).p + (text).n; (item) = item_at(item, (int32_t)(item)->size))

TL_INLINE struct tl_coupled *item_at(struct tl_coupled *item, int32_t distance)
{
    return (struct tl_coupled *)((char *)item + distance);
}

/* A key is three bits of one word of a filter. */
TL_INLINE uint64_t bits_of(uint64_t key)
{
    return 1ULL << (key >> 58) | 1ULL << (key >> 52 & 63) | 1ULL << (key >> 46 & 63);
}

static void mark_repeated(struct tl_couples *couples, uint64_t key)
{
    if (!couples->repeated)
        couples->repeated = tl_alloc(REPEATED_WORDS * sizeof(uint64_t));
    couples->repeated[key % REPEATED_WORDS] |= bits_of(key);
}

/* Lists the batch's keys in `keys`, each once, and returns how many there are. */
static size_t link_partners(struct tl_couples *couples, uint64_t *keys)
{
    size_t size = 16, count = 0;
    while (size < 3 * couples->count)
        size *= 2;
    uint32_t *firsts = tl_alloc(size * sizeof *firsts); /* 1 + where in the batch */
    EACH_ITEM (item, couples->batch) {
        size_t at = tl_scramble(item->key) & (size - 1);
        struct tl_coupled *first = NULL;
        while (firsts[at] &&
               (first = (struct tl_coupled *)(couples->batch.p + firsts[at] - 1))->key != item->key)
            at = (at + 1) & (size - 1);
        if (!firsts[at]) {
            firsts[at] = (uint32_t)((char *)item - couples->batch.p) + 1;
            keys[count++] = item->key;
        } else if (first->partner) {
            mark_repeated(couples, item->key);
        } else {
            first->partner = (int32_t)((char *)item - (char *)first);
            item->partner = -first->partner;
        }
    }
    free(firsts);
    return count;
}

static void mark_seen(struct tl_couples *couples, const uint64_t *keys, size_t count)
{
    if (!couples->seen)
        couples->seen = tl_alloc(SEEN_WORDS * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t *word = &couples->seen[keys[i] % SEEN_WORDS], bits = bits_of(keys[i]);
        __builtin_prefetch(&couples->seen[keys[TL_MIN(i + FETCHED_AHEAD, count - 1)] % SEEN_WORDS]);
        if ((*word & bits) == bits)
            mark_repeated(couples, keys[i]);
        *word |= bits;
    }
}

void tl_couples_seal(struct tl_couples *couples, bool is_last)
{
    uint64_t *keys = tl_realloc(NULL, couples->count * sizeof *keys);
    size_t count = link_partners(couples, keys);
    if (!is_last || couples->batches.n)
        mark_seen(couples, keys, count);
    free(keys);
    *TL_APPEND(couples->batches) = tl_block_store(tl_buf_text(&couples->batch));
    couples->batch.n = couples->count = 0;
}

TL_INLINE bool is_repeated(const struct tl_couples *couples, uint64_t key)
{
    return couples->repeated && !(~couples->repeated[key % REPEATED_WORDS] & bits_of(key));
}

void tl_couples_drain(struct tl_couples *couples,
                      void (*take)(void *context, const struct tl_coupled *item,
                                   const struct tl_coupled *other),
                      void *context)
{
    if (couples->count)
        tl_couples_seal(couples, true);
    struct tl_couples taken = *couples;
    *couples = (struct tl_couples){0};
    TL_EACH (block, taken.batches) {
        taken.batch.n = 0;
        tl_block_read(block, 0, tl_buf_room(&taken.batch, block->size), block->size);
        taken.batch.n = block->size;
        tl_block_free(block);
        EACH_ITEM (item, taken.batch) {
            if (!item->partner || is_repeated(&taken, item->key))
                take(context, item, NULL);
            else if (item->partner > 0)
                take(context, item, item_at(item, item->partner));
        }
    }
    tl_couples_free(&taken);
}

void tl_couples_free(struct tl_couples *couples)
{
    TL_EACH (block, couples->batches)
        tl_block_free(block);
    free(couples->batches.at);
    free(couples->seen);
    free(couples->repeated);
    tl_buf_free(&couples->batch);
    *couples = (struct tl_couples){0};
}
