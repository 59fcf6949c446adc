#include "armnn/store.h"

struct armnn_item *armnn_store_add(struct armnn_store *store, uint64_t guid)
{
    if (armnn_store_find(store, guid))
        return NULL;
    if (!store->ring)
        store->ring = tl_alloc(ARMNN_RING * sizeof *store->ring);
    struct armnn_item *item = &store->ring[guid % ARMNN_RING];
    if (item->exists && (!item->spent || store->keeps_spent))
        tl_map_put(&store->older, item->guid, memcpy(tl_alloc(sizeof *item), item, sizeof *item));
    *item = (struct armnn_item){.guid = guid, .exists = true};
    return item;
}

static int by_guid(const void *a, const void *b)
{
    return TL_ORDER((*(struct armnn_item *const *)a)->guid, (*(struct armnn_item *const *)b)->guid);
}

struct armnn_item **armnn_store_list(const struct armnn_store *store)
{
    TL_VEC(struct armnn_item *) all = {0};
    for (size_t i = 0; store->ring && i < ARMNN_RING; i++)
        if (store->ring[i].exists)
            *TL_APPEND(all) = &store->ring[i];
    for (size_t i = 0; i < store->older.size; i++)
        if (store->older.entries[i].value)
            *TL_APPEND(all) = store->older.entries[i].value;
    TL_SORT(all, by_guid);
    *TL_APPEND(all) = NULL;
    return all.at;
}

void armnn_store_free(struct armnn_store *store)
{
    for (size_t i = 0; i < store->older.size; i++)
        free(store->older.entries[i].value);
    tl_map_free(&store->older);
    free(store->ring);
}
