/* Remembers entries of a table that were used lately, and finds them from a glance at their text:
 * a few instructions, where hashing and probing take a hundred. One thread may remember while
 * others look. */
#pragma once

#include <stdatomic.h>

#include "base/table.h"

enum { TL_RECENT_BITS = 11 };

/* Zero is empty. */
struct tl_recent {
    struct tl_recent_slot {
        _Atomic uint64_t glance;
        const struct tl_key *_Atomic key;
    } slots[1 << TL_RECENT_BITS];
};

/* Mixes the length with the first, middle and last bytes. */
TL_INLINE uint64_t tl_glance(struct tl_str text)
{
    TL_ASSUME(text.p || !text.n);
    uint64_t mixed = text.n;
    if (TL_LIKELY(text.n >= 8))
        mixed += tl_load64(text.p) * 0x9E3779B97F4A7C15U ^
                 tl_load64(text.p + text.n / 2 - 4) * 0xC2B2AE3D27D4EB4FU ^
                 tl_load64(text.p + text.n - 8);
    else if (text.n >= 4)
        mixed += (uint64_t)tl_load32(text.p) << 32 | tl_load32(text.p + text.n - 4);
    else if (text.n)
        mixed += (uint64_t)(uint8_t)text.p[0] << 8 | (uint64_t)(uint8_t)text.p[text.n / 2] << 16 |
                 (uint64_t)(uint8_t)text.p[text.n - 1] << 24;
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
}

TL_INLINE struct tl_recent_slot *tl_recent_slot(struct tl_recent *recent, uint64_t glance)
{
    return &recent->slots[glance >> (64 - TL_RECENT_BITS)];
}

/* The entry for `wanted`, or NULL if it has been forgotten. */
TL_INLINE void *tl_remembered(struct tl_recent *recent, struct tl_str wanted)
{
    uint64_t glance = tl_glance(wanted);
    struct tl_recent_slot *slot = tl_recent_slot(recent, glance);
    const struct tl_key *key = atomic_load_explicit(&slot->key, memory_order_acquire);
    if (TL_UNLIKELY(atomic_load_explicit(&slot->glance, memory_order_relaxed) != glance || !key))
        return NULL;
    /* A glance takes in all of a short text. The slot's may be another key's by now. */
    bool is_same = wanted.n < 8 ? key->text.n == wanted.n && tl_glance(key->text) == glance
                                : tl_str_eq(key->text, wanted);
    return TL_LIKELY(is_same) ? (void *)key : NULL;
}

TL_INLINE void *tl_remember(struct tl_recent *recent, struct tl_str text, const void *entry)
{
    uint64_t glance = tl_glance(text);
    struct tl_recent_slot *slot = tl_recent_slot(recent, glance);
    atomic_store_explicit(&slot->glance, glance, memory_order_relaxed);
    atomic_store_explicit(&slot->key, entry, memory_order_release);
    return (void *)entry;
}

/* The entry for `wanted`, which the expression `look_up` gives if it has been forgotten. */
#define TL_RECALL(recent, wanted, look_up)                                                         \
    ((__typeof__(look_up))(tl_remembered(recent, wanted) ?: tl_remember(recent, wanted, look_up)))
