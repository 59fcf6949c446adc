/* A hash table from 64-bit keys to pointers that are not null. It owns neither. */
#pragma once

#include "base/hash.h"

struct tl_map_entry {
    uint64_t key;
    void *value;
};

/* Zero is empty. To walk it, skip the null values among `size` entries; their order differs from
 * run to run, so sort before writing. */
struct tl_map {
    struct tl_map_entry *entries;
    size_t size, count;
};

TL_INLINE uint64_t tl_map_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

TL_INLINE size_t tl_map_home(const struct tl_map *map, uint64_t key)
{
    return tl_scramble(key) & (map->size - 1);
}

TL_INLINE struct tl_map_entry *tl_map_probe(const struct tl_map *map, uint64_t key)
{
    size_t at = tl_map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->size - 1);
    return &map->entries[at];
}

TL_INLINE void *tl_map_get(const struct tl_map *map, uint64_t key)
{
    return map->count ? tl_map_probe(map, key)->value : NULL;
}

void tl_map_put(struct tl_map *map, uint64_t key, void *value);
void tl_map_remove(struct tl_map *map, uint64_t key);
void tl_map_free(struct tl_map *map);
