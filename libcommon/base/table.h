/* A hash table from bytes to structs that it owns and never moves. Interning is its plainest use.
 */
#pragma once

#include "base/alloc.h"

/* The first member of every struct kept in a table. */
struct tl_key {
    struct tl_str text; /* padded and NUL-terminated */
    uint32_t index;     /* in order of arrival */
};

/* Starts fetching an entry that will be wanted, and its text if that is short. */
TL_INLINE void tl_key_fetch(const struct tl_key *key)
{
    __builtin_prefetch(key);
    __builtin_prefetch((const char *)key - 32);
}

/* Zero is empty. `all` lists the entries by index. */
struct tl_table {
    TL_VEC(void *) all;
    struct tl_table_slot *slots;
    size_t size;
    struct tl_arena arena;
};

/* A number for an entry that may be absent: 0 for NULL. */
TL_INLINE uint32_t tl_key_number(const struct tl_key *key)
{
    return key ? key->index + 1 : 0;
}

TL_INLINE void *tl_table_numbered(const struct tl_table *table, uint64_t number)
{
    return number ? table->all.at[number - 1] : NULL;
}

void *tl_table_find(const struct tl_table *table, struct tl_str key);
void tl_table_fetch_slot(const struct tl_table *table, struct tl_str key);

/* Starts fetching the place of a key that will be wanted. */
TL_INLINE void tl_table_fetch(const struct tl_table *table, struct tl_str key)
{
    enum { ALWAYS_CACHED = 1 << 15 };
    if (table->all.n > ALWAYS_CACHED && key.p)
        tl_table_fetch_slot(table, key);
}

/* The entry for `key`, made of `entry_size` zeros if there is none. `is_new` may be NULL. */
__attribute__((returns_nonnull)) void *tl_table_get(struct tl_table *table, struct tl_str key,
                                                    size_t entry_size, bool *is_new);
/* The entries ordered by key, for output that does not depend on arrival. The caller frees it. */
void **tl_table_sorted(const struct tl_table *table);
/* Each entry's place in that order, by its index. The caller frees it. */
uint32_t *tl_table_ranks(const struct tl_table *table);
void tl_table_free(struct tl_table *table);
