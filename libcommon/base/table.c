#include "base/table.h"

#include "base/hash.h"

TL_INLINE struct tl_key **probe(const struct tl_table *table, struct tl_str key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct tl_key **slot = &table->slots[at & (table->size - 1)];
        if (!*slot || ((*slot)->hash == hash && tl_str_eq((*slot)->text, key)))
            return slot;
    }
}

void *tl_table_find(const struct tl_table *table, struct tl_str key)
{
    return table->size ? *probe(table, key, (uint32_t)tl_hash(tl_table_seed, key)) : NULL;
}

static void grow(struct tl_table *table)
{
    free(table->slots);
    table->size = table->size ? table->size * 2 : 16;
    table->slots = tl_alloc(table->size * sizeof(struct tl_key *));
    TL_EACH (entry, table->all) {
        struct tl_key *key = *entry;
        *probe(table, key->text, key->hash) = key;
    }
}

void *tl_table_get(struct tl_table *table, struct tl_str key, size_t entry_size, bool *is_new)
{
    if (tl_table_is_crowded(table->all.n, table->size))
        grow(table);
    uint32_t hash = (uint32_t)tl_hash(tl_table_seed, key);
    struct tl_key **slot = probe(table, key, hash);
    if (is_new)
        *is_new = !*slot;
    if (TL_UNLIKELY(!*slot)) {
        char *entry = tl_arena_alloc(&table->arena, entry_size + key.n + 1);
        if (key.n)
            memcpy(entry + entry_size, key.p, key.n);
        *slot = (struct tl_key *)entry;
        **slot = (struct tl_key){{entry + entry_size, key.n}, (uint32_t)table->all.n, hash};
        *TL_APPEND(table->all) = entry;
    }
    return *slot;
}

static int by_key(const void *a, const void *b)
{
    return tl_str_compare((*(struct tl_key *const *)a)->text, (*(struct tl_key *const *)b)->text);
}

void **tl_table_sorted(const struct tl_table *table)
{
    void **entries = tl_alloc(table->all.n * sizeof *entries);
    for (size_t i = 0; i < table->all.n; i++)
        entries[i] = table->all.at[i];
    qsort(entries, table->all.n, sizeof *entries, by_key);
    return entries;
}

void tl_table_free(struct tl_table *table)
{
    free(table->all.at);
    free(table->slots);
    tl_arena_free(&table->arena);
    *table = (struct tl_table){0};
}
