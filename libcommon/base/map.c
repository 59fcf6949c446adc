#include "base/map.h"

#include "base/alloc.h"

static void grow(struct tl_map *map)
{
    struct tl_map old = *map;
    map->size = old.size ? old.size * 2 : 16;
    map->entries = tl_alloc(map->size * sizeof *map->entries);
    for (size_t i = 0; i < old.size; i++)
        if (old.entries[i].value)
            *tl_map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void tl_map_put(struct tl_map *map, uint64_t key, void *value)
{
    if (tl_table_is_crowded(map->count, map->size))
        grow(map);
    struct tl_map_entry *entry = tl_map_probe(map, key);
    map->count += !entry->value;
    *entry = (struct tl_map_entry){key, value};
}

void tl_map_remove(struct tl_map *map, uint64_t key)
{
    if (!tl_map_get(map, key))
        return;
    size_t mask = map->size - 1;
    size_t hole = (size_t)(tl_map_probe(map, key) - map->entries);
    /* Later entries that probed past the hole move back into it. */
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - tl_map_home(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
}

void tl_map_free(struct tl_map *map)
{
    free(map->entries);
    *map = (struct tl_map){0};
}
