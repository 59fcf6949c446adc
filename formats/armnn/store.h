/* Entities or events by GUID, in memory that does not grow with the number of inferences.
 *
 * GUIDs come from a counter, so the newest sit in a ring indexed by their low bits. One that is
 * pushed out of it moves to a table, unless it is spent: nothing will refer to it again. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"
#include "order/feed.h"

#define ARMNN_RING (1U << 15)

/* The labels that mean something. They are known by text: their GUIDs depend on the C++ library. */
enum armnn_word {
    ARMNN_OTHER,
    ARMNN_NAME,
    ARMNN_TYPE,
    ARMNN_BACKEND,
    ARMNN_PROCESS,
    ARMNN_CHILD_LINK,
    ARMNN_CONNECTION_LINK,
    ARMNN_EXECUTION_LINK,
    ARMNN_LAYER,
    ARMNN_NETWORK,
    ARMNN_WORKLOAD,
    ARMNN_START,
    ARMNN_END,
    ARMNN_WORDS
};

struct armnn_item {
    uint64_t guid;
    bool exists, spent, has_type, started;
    enum armnn_word type;
    int64_t ts; /* an event's time, or when an entity's life started */
    uint64_t thread;
    /* A layer's or network's own node, or that of the one that a workload or execution is of. */
    struct tl_graph_node *node;
    const struct tl_label *name, *backend, *process;
    uint32_t claims; /* child links from this layer, or to this workload */
    uint32_t runs;   /* of a workload */
    bool temporary;  /* a workload made for one inference */
};

/* Zero is empty. Adding an item may move the others. */
struct armnn_store {
    struct armnn_item *ring;
    struct tl_map older;
    bool keeps_spent;
};

TL_INLINE struct armnn_item *armnn_store_find(const struct armnn_store *store, uint64_t guid)
{
    struct armnn_item *item = store->ring ? &store->ring[guid % ARMNN_RING] : NULL;
    return item && item->exists && item->guid == guid ? item : tl_map_get(&store->older, guid);
}

/* NULL if there is one already. */
struct armnn_item *armnn_store_add(struct armnn_store *store, uint64_t guid);
/* Every item by GUID, followed by NULL. The caller frees the list. */
struct armnn_item **armnn_store_list(const struct armnn_store *store);
void armnn_store_free(struct armnn_store *store);
