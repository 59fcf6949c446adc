/* Turns begins and ends into whole spans, and gives device spans their launch.
 *
 * Items that belong together share a lane: a track, an async scope or a launch. Sorted by lane,
 * they need only one stack at a time, however many scopes are never ended. */
#pragma once

#include "order/state.h"

TL_INLINE uint64_t tl_scope_lane(uint64_t scope)
{
    return scope | 1ULL << 63;
}

TL_INLINE uint64_t tl_launch_lane(uint64_t launch)
{
    return (launch | 1ULL << 62) & ~(1ULL << 63);
}

TL_INLINE void tl_unpaired_add(struct tl_sorter *unpaired, uint64_t lane,
                               const struct tl_item *item)
{
    tl_sorter_add(unpaired, (struct tl_sort_key){{lane, tl_sort_word(item->ts), item->order}},
                  tl_item_pack(tl_sorter_room(unpaired, tl_item_size(item)), item, 0));
}

struct tl_pairing *tl_pairing_new(struct tl_recorder *recorder);
/* For sources whose lanes are in order already. */
void tl_pairing_push(struct tl_pairing *pairing, uint64_t lane, const struct tl_item *item);
/* The earliest time at which a span is still held here, or INT64_MAX. */
int64_t tl_pairing_earliest(const struct tl_pairing *pairing);

struct tl_open_span {
    int64_t ts;
    uint32_t track, name;
    enum tl_activity activity;
};
/* Lists the open spans of the lane that has the earliest, outermost first, and returns how many. */
size_t tl_pairing_oldest(const struct tl_pairing *pairing, struct tl_open_span *spans, size_t most);

/* Pairs the recorder's unpaired items, and lets what never ended run to its last known time. */
void tl_pairing_finish(struct tl_pairing *pairing);
void tl_pairing_free(struct tl_pairing *pairing);
