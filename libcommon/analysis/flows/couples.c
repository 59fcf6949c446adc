#include "analysis/flows/couples.h"

#include "base/hash.h"

enum { KEYS_PER_WORD = 3, MOST_WORDS = 1 << 20, FETCHED_AHEAD = 24, FETCHED_BYTES_AHEAD = 2048 };

struct filter {
    uint64_t *words;
    size_t mask;
};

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

static struct filter new_filter(size_t keys)
{
    size_t words = 1;
    while (words * KEYS_PER_WORD < keys && words < MOST_WORDS)
        words *= 2;
    return (struct filter){tl_alloc(words * sizeof(uint64_t)), words - 1};
}

TL_INLINE bool may_hold(struct filter filter, uint64_t key)
{
    return !(~filter.words[key & filter.mask] & bits_of(key));
}

/* Lists the batch's keys in `keys`, and returns how many it listed. */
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
            keys[count++] = item->key;
        } else {
            first->partner = (int32_t)((char *)item - (char *)first);
            item->partner = -first->partner;
        }
    }
    free(firsts);
    return count;
}

void tl_couples_seal(struct tl_couples *couples)
{
    uint64_t *keys = tl_realloc(NULL, couples->count * sizeof *keys);
    size_t count = link_partners(couples, keys);
    *TL_APPEND(couples->keys) =
        tl_block_store((struct tl_str){(const char *)keys, count * sizeof *keys});
    *TL_APPEND(couples->batches) = tl_block_store(tl_buf_text(&couples->batch));
    couples->key_count += count;
    couples->batch.n = couples->count = 0;
    free(keys);
}

/* The caller frees its words. */
static struct filter find_repeated_keys(struct tl_couples *couples)
{
    struct filter seen = new_filter(couples->key_count),
                  repeated = new_filter(couples->key_count / 4);
    TL_EACH (block, couples->keys) {
        const uint64_t *keys = (const uint64_t *)tl_block_bytes(block, &couples->batch).p;
        for (size_t i = 0, count = block->size / sizeof *keys; i < count; i++) {
            __builtin_prefetch(&seen.words[keys[TL_MIN(i + FETCHED_AHEAD, count - 1)] & seen.mask]);
            if (may_hold(seen, keys[i]))
                repeated.words[keys[i] & repeated.mask] |= bits_of(keys[i]);
            seen.words[keys[i] & seen.mask] |= bits_of(keys[i]);
        }
    }
    free(seen.words);
    return repeated;
}

void tl_couples_drain(struct tl_couples *couples,
                      void (*take)(void *context, const struct tl_coupled *item,
                                   const struct tl_coupled *other),
                      void *context)
{
    if (couples->count)
        tl_couples_seal(couples);
    struct tl_couples taken = *couples;
    *couples = (struct tl_couples){0};
    struct filter repeated = find_repeated_keys(&taken);
    TL_EACH (block, taken.batches) {
        struct tl_str batch = tl_block_bytes(block, &taken.batch);
        EACH_ITEM (item, batch) {
            __builtin_prefetch(item->payload + FETCHED_BYTES_AHEAD);
            if (!item->partner || may_hold(repeated, item->key))
                take(context, item, NULL);
            else if (item->partner > 0)
                take(context, item, item_at(item, item->partner));
        }
        tl_block_free(block);
    }
    free(repeated.words);
    tl_couples_free(&taken);
}

void tl_couples_free(struct tl_couples *couples)
{
    TL_EACH (block, couples->batches)
        tl_block_free(block);
    free(couples->batches.at);
    TL_EACH (block, couples->keys)
        tl_block_free(block);
    free(couples->keys.at);
    tl_buf_free(&couples->batch);
    *couples = (struct tl_couples){0};
}
