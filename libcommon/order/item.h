/* The one form that every event takes inside the ordering layer, and its packing for the sorter. */
#pragma once

#include "base/pack.h"
#include "base/sorter.h"

enum tl_item_kind {
    TL_ITEM_SPAN,
    TL_ITEM_ENDPOINT,
    TL_ITEM_COUNTER,
    TL_ITEM_ARRANGE,
    TL_ITEM_BEGIN,
    TL_ITEM_END,
    TL_ITEM_LAUNCH,
};

/* The commonest flags have the lowest bits, which pack smallest. */
enum {
    TL_ITEM_KIND = 7,
    TL_HAS_WORD = 1 << 3,
    TL_HAS_CPU = 1 << 4,
    TL_HAS_ARGS = 1 << 5,
    TL_LEAF = 1 << 6, /* can have no children */
    TL_HAS_MEMBERS = 1 << 7,
    TL_ROLE_SHIFT = 8,
    TL_BINDING_SHIFT = 10,
    TL_ACTIVITY_SHIFT = 12,
    TL_OPEN = 1 << 14,
    TL_HAS_DUR = 1 << 15, /* `dur` is not `rank` */
    TL_CLASS_SHIFT = 16,
    TL_HAS_LINKS = 1 << 19,
    TL_HAS_LAUNCH = 1 << 20,
    TL_CROSSES_SOURCES = 1 << 21,
    TL_NUMBERED = 1 << 22,
};

/* Among items of one time, the larger rank comes first. A span's is its duration. */
#define TL_RANK_FIRST INT64_MAX
#define TL_RANK_LAST 0

struct tl_item {
    uint32_t flags;
    uint32_t track, name, cat; /* 1 + an index, or 0 */
    int64_t ts, dur, rank;
    uint64_t order;
    uint64_t word; /* a span's scope, an endpoint's key, a counter's value, an arrange's growth */
    int64_t cpu, launched, launch_dur;
    struct tl_str members, args, links;
};

TL_INLINE enum tl_item_kind tl_item_kind(const struct tl_item *item)
{
    return (enum tl_item_kind)(item->flags & TL_ITEM_KIND);
}

TL_INLINE size_t tl_item_size(const struct tl_item *item)
{
    return TL_PACKED_FOUR + 8 * TL_PACKED_ONE + item->members.n + item->args.n + item->links.n;
}

/* Packs all but `ts`, `rank` and `order`, which travel in the sort key. `rank` is what it will be
 * unpacked with. */
TL_INLINE char *tl_item_pack(char *out, const struct tl_item *item, int64_t rank)
{
    uint32_t flags =
        item->flags & ~(TL_HAS_WORD | TL_HAS_DUR | TL_HAS_MEMBERS | TL_HAS_ARGS | TL_HAS_LINKS);
    flags |= (item->word ? TL_HAS_WORD : 0) | (item->dur != rank ? TL_HAS_DUR : 0) |
             (item->members.n ? TL_HAS_MEMBERS : 0) | (item->args.n ? TL_HAS_ARGS : 0) |
             (item->links.n ? TL_HAS_LINKS : 0);
    out = tl_pack4(out, (uint64_t[]){flags, item->track, item->name, item->cat});
    if (flags & TL_HAS_WORD)
        out = tl_pack(out, item->word);
    if (flags & TL_HAS_CPU)
        out = tl_pack(out, (uint64_t)item->cpu);
    if (flags & TL_HAS_DUR)
        out = tl_pack(out, (uint64_t)item->dur);
    if (flags & TL_HAS_LAUNCH)
        out = tl_pack(tl_pack(out, (uint64_t)item->launched), (uint64_t)item->launch_dur);
    if (flags & TL_HAS_MEMBERS)
        out = tl_pack_text(out, item->members);
    if (flags & TL_HAS_LINKS)
        out = tl_pack_text(out, item->links);
    return flags & TL_HAS_ARGS ? tl_pack_text(out, item->args) : out;
}

/* The caller has set `ts`, `rank` and `order`. */
TL_INLINE void tl_item_unpack(struct tl_item *item, const char *p)
{
    uint64_t head[4];
    p = tl_unpack4(p, head);
    uint32_t flags = item->flags = (uint32_t)head[0];
    item->track = (uint32_t)head[1];
    item->name = (uint32_t)head[2];
    item->cat = (uint32_t)head[3];
    item->word = flags & TL_HAS_WORD ? tl_unpack(&p) : 0;
    item->cpu = flags & TL_HAS_CPU ? (int64_t)tl_unpack(&p) : 0;
    item->dur = flags & TL_HAS_DUR ? (int64_t)tl_unpack(&p) : item->rank;
    item->launched = flags & TL_HAS_LAUNCH ? (int64_t)tl_unpack(&p) : 0;
    item->launch_dur = flags & TL_HAS_LAUNCH ? (int64_t)tl_unpack(&p) : 0;
    item->members = flags & TL_HAS_MEMBERS ? tl_unpack_text(&p) : TL_NO_STR;
    item->links = flags & TL_HAS_LINKS ? tl_unpack_text(&p) : TL_NO_STR;
    item->args = flags & TL_HAS_ARGS ? tl_unpack_text(&p) : TL_NO_STR;
}

/* Items in the order they are written: by time, longest first, then as they were added. */
struct tl_timed {
    struct tl_sorter items;
    /* Just the place of each span that has a length: enough to work out self times beforehand. */
    struct tl_sorter outline;
};

TL_INLINE void tl_timed_add(struct tl_timed *timed, const struct tl_item *item)
{
    /* Spans precede the endpoints that bind to them, even spans of no length. */
    bool is_span = tl_item_kind(item) == TL_ITEM_SPAN;
    uint64_t rank = (uint64_t)item->rank + (is_span || item->rank);
    struct tl_sort_key key = {{tl_sort_word(item->ts), ~rank, item->order}};
    tl_sorter_add(
        &timed->items, key,
        tl_item_pack(tl_sorter_room(&timed->items, tl_item_size(item)), item, item->rank));
    if (is_span && item->dur) {
        char *out = tl_sorter_room(&timed->outline, 2 * (size_t)TL_PACKED_ONE);
        out = tl_pack(out, (uint64_t)item->track << 1 | !!(item->flags & TL_OPEN));
        tl_sorter_add(&timed->outline, key, item->word ? tl_pack(out, item->word) : out);
    }
}

TL_INLINE void tl_timed_read_key(struct tl_item *item, const struct tl_sorted *sorted)
{
    uint64_t rank = ~sorted->key.word[1];
    item->ts = tl_sort_number(sorted->key.word[0]);
    item->rank = (int64_t)(rank - (rank != 0));
    item->order = sorted->key.word[2];
}

TL_INLINE void tl_timed_read_outline(struct tl_item *item, const struct tl_sorted *sorted)
{
    const char *p = sorted->payload.p;
    uint64_t track = tl_unpack(&p);
    tl_timed_read_key(item, sorted);
    item->dur = item->rank;
    item->track = (uint32_t)(track >> 1);
    item->flags = track & 1 ? TL_OPEN : 0;
    item->word = p < sorted->payload.p + sorted->payload.n ? tl_unpack(&p) : 0;
}
