#include "base/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/buf.h"
#include "base/hash.h"
#include "base/ranked.h"

/* With the hash at hand, neither a miss nor growing has to visit an entry. */
struct tl_table_slot {
    uint32_t hash;
    uint32_t number; /* 1 + an index, or 0 */
};

TL_INLINE uint32_t hash_of(struct tl_str key)
{
    return (uint32_t)XXH3_64bits_withSeed(key.p ? key.p : "", key.n, tl_table_seed);
}

TL_INLINE struct tl_table_slot *probe(const struct tl_table *table, struct tl_str key,
                                      uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct tl_table_slot *slot = &table->slots[at & (table->size - 1)];
        if (!slot->number ||
            (slot->hash == hash &&
             tl_str_eq(((struct tl_key *)table->all.at[slot->number - 1])->text, key)))
            return slot;
    }
}

void *tl_table_find(const struct tl_table *table, struct tl_str key)
{
    uint32_t number = table->size ? probe(table, key, hash_of(key))->number : 0;
    return number ? table->all.at[number - 1] : NULL;
}

void tl_table_fetch_slot(const struct tl_table *table, struct tl_str key)
{
    __builtin_prefetch(&table->slots[hash_of(key) & (table->size - 1)]);
}

static void grow(struct tl_table *table)
{
    size_t size = table->size ? table->size * 2 : 16;
    struct tl_table_slot *slots = tl_alloc(size * sizeof *slots);
    for (size_t i = 0; i < table->size; i++) {
        size_t at = table->slots[i].hash;
        while (table->slots[i].number && slots[at & (size - 1)].number)
            at++;
        if (table->slots[i].number)
            slots[at & (size - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->size = size;
}

/* The key's text lies just before its entry, where one cache line often holds both. */
static __attribute__((noinline)) void *add(struct tl_table *table, struct tl_str key, uint32_t hash,
                                           size_t entry_size)
{
    if (tl_table_is_crowded(table->all.n, table->size))
        grow(table);
    size_t alignment = entry_size % 16 ? 8 : 16, before = (key.n + alignment) & ~(alignment - 1);
    char *text = tl_arena_alloc(&table->arena, before + entry_size);
    struct tl_key *entry = (struct tl_key *)(text + before);
    tl_copy(text, key);
    *entry = (struct tl_key){{text, key.n}, (uint32_t)table->all.n};
    *probe(table, key, hash) = (struct tl_table_slot){hash, entry->index + 1};
    return *TL_APPEND(table->all) = entry;
}

__attribute__((flatten)) void *tl_table_get(struct tl_table *table, struct tl_str key,
                                            size_t entry_size, bool *is_new)
{
    uint32_t hash = hash_of(key), number = table->size ? probe(table, key, hash)->number : 0;
    if (is_new)
        *is_new = !number;
    return TL_LIKELY(number) ? table->all.at[number - 1] : add(table, key, hash, entry_size);
}

enum { STEP = 7, DEEPEST_STEP = 64 };

/* STEP bytes of a key from `depth` on, and then how many of them there are. */
static uint64_t key_part(const struct tl_key *key, size_t depth)
{
    size_t count = TL_MIN(key->text.n - depth, STEP);
    uint64_t bytes = __builtin_bswap64(tl_load64(key->text.p + depth));
    return (bytes & ~(UINT64_MAX >> (8 * count))) | count;
}

static int by_key(const void *a, const void *b)
{
    const struct tl_key *x = ((const struct tl_ranked *)a)->item,
                        *y = ((const struct tl_ranked *)b)->item;
    return tl_str_compare(x->text, y->text);
}

/* A few bytes at a time, so that comparing does not chase a pointer to every key. */
static void sort_keys(struct tl_ranked *keys, size_t count, size_t depth)
{
    if (depth > STEP * DEEPEST_STEP) {
        qsort(keys, count, sizeof *keys, by_key);
        return;
    }
    for (size_t i = 0; i < count; i++)
        keys[i].rank = key_part(keys[i].item, depth);
    tl_ranked_sort(keys, count);
    for (size_t start = 0, end = 1; end <= count; end++) {
        if (end < count && keys[end].rank == keys[start].rank)
            continue;
        if (end - start > 1)
            sort_keys(keys + start, end - start, depth + STEP);
        start = end;
    }
}

void **tl_table_sorted(const struct tl_table *table)
{
    size_t count = table->all.n;
    struct tl_ranked *keys = tl_alloc(count * sizeof *keys);
    void **entries = tl_alloc(count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        keys[i].item = table->all.at[i];
    sort_keys(keys, count, 0);
    for (size_t i = 0; i < count; i++)
        entries[i] = keys[i].item;
    free(keys);
    return entries;
}

uint32_t *tl_table_ranks(const struct tl_table *table)
{
    void **sorted = tl_table_sorted(table);
    uint32_t *ranks = tl_alloc(table->all.n * sizeof *ranks);
    for (size_t i = 0; i < table->all.n; i++)
        ranks[((struct tl_key *)sorted[i])->index] = (uint32_t)i;
    free(sorted);
    return ranks;
}

void tl_table_free(struct tl_table *table)
{
    free(table->all.at);
    free(table->slots);
    tl_arena_free(&table->arena);
    *table = (struct tl_table){0};
}
