/* Protobuf's wire format, read from padded bytes. */
#pragma once

#include "base/cursor.h"

enum pb_type { PB_VARINT, PB_FIXED64, PB_BYTES, PB_FIXED32 = 5 };

#define PB_LONGEST_VARINT 10

/* Stands on one field of a message at a time. */
struct pb {
    const char *p, *end;
    bool *malformed; /* set, never cleared, by a message that does not parse */
    uint32_t field;
    enum pb_type type;
    uint64_t value;      /* 0 for bytes */
    struct tl_str bytes; /* absent for numbers */
};

/* The caller checks the position returned against the end. */
TL_INLINE const char *pb_varint(const char *p, uint64_t *value)
{
    if (TL_LIKELY((signed char)*p >= 0)) {
        *value = (uint64_t)*p;
        return p + 1;
    }
    uint64_t word = tl_load64(p), stops = ~word & 0x8080808080808080U;
    uint64_t bits = word & (stops ^ (stops - 1)) & 0x7F7F7F7F7F7F7F7FU;
    bits = (bits & 0x007F007F007F007FU) | (bits & 0x7F007F007F007F00U) >> 1;
    bits = (bits & 0x00003FFF00003FFFU) | (bits & 0x3FFF00003FFF0000U) >> 2;
    *value = (bits & 0x000000000FFFFFFFU) | (bits & 0x0FFFFFFF00000000U) >> 4;
    if (TL_LIKELY(stops))
        return p + 1 + __builtin_ctzll(stops) / 8;
    *value |= (uint64_t)(p[8] & 0x7F) << 56;
    if ((signed char)p[8] >= 0)
        return p + 9;
    *value |= (uint64_t)p[9] << 63;
    return p + PB_LONGEST_VARINT;
}

TL_INLINE struct pb pb_open(struct tl_str message, bool *malformed)
{
    return (struct pb){
        .p = message.p, .end = message.p ? message.p + message.n : NULL, .malformed = malformed};
}

TL_INLINE bool pb_next(struct pb *at)
{
    if (at->p == at->end)
        return false;
    uint64_t tag, size = 0;
    const char *p = pb_varint(at->p, &tag);
    at->field = (uint32_t)(tag >> 3);
    at->type = (enum pb_type)(tag & 7);
    at->bytes = TL_NO_STR;
    at->value = 0;
    if (at->type == PB_VARINT) {
        p = pb_varint(p, &at->value);
    } else if (at->type == PB_BYTES) {
        p = pb_varint(p, &size);
        at->bytes = (struct tl_str){p, size};
    } else if (at->type == PB_FIXED64) {
        at->value = tl_load64(p);
        size = 8;
    } else {
        at->value = tl_load32(p);
        size = at->type == PB_FIXED32 ? 4 : UINT64_MAX;
    }
    if (TL_UNLIKELY(p > at->end || size > (size_t)(at->end - p) || !at->field)) {
        *at->malformed = true;
        return false;
    }
    at->p = p + size;
    return true;
}

#define PB_EACH(at, message, malformed)                                                            \
    for (struct pb(at) = pb_open(message, malformed); pb_next(&(at));)

/* Takes the next number off a packed array. */
TL_INLINE bool pb_next_packed(struct tl_str *array, enum pb_type type, uint64_t *value)
{
    if (!array->n)
        return false;
    *value = tl_load64(array->p);
    size_t size = type == PB_VARINT ? (size_t)(pb_varint(array->p, value) - array->p) : 8;
    if (size > array->n)
        return false;
    *array = tl_str_after(*array, size);
    return true;
}

/* Adds the values of a repeated field, packed or not, to the `*count` of `most` in `values`. */
TL_INLINE void pb_collect(const struct pb *at, enum pb_type type, uint64_t *values, size_t *count,
                          size_t most)
{
    if (at->type != PB_BYTES && *count < most)
        values[(*count)++] = at->value;
    for (struct tl_str array = at->bytes;
         *count < most && pb_next_packed(&array, type, values + *count);)
        ++*count;
}

/* The last of each low-numbered field of a small message. */
enum { PB_FLAT_FIELDS = 20 };
struct pb_flat {
    uint32_t present;
    uint64_t value[PB_FLAT_FIELDS];
    struct tl_str bytes[PB_FLAT_FIELDS];
};

TL_INLINE void pb_flatten(struct pb_flat *flat, struct tl_str message, bool *malformed)
{
    flat->present = 0;
    PB_EACH (at, message, malformed)
        if (at.field < PB_FLAT_FIELDS) {
            flat->present |= 1U << at.field;
            flat->value[at.field] = at.value;
            flat->bytes[at.field] = at.bytes;
        }
}

TL_INLINE bool pb_has(const struct pb_flat *flat, unsigned field)
{
    return flat->present >> field & 1;
}

TL_INLINE uint64_t pb_number(const struct pb_flat *flat, unsigned field)
{
    return pb_has(flat, field) ? flat->value[field] : 0;
}

TL_INLINE struct tl_str pb_text(const struct pb_flat *flat, unsigned field)
{
    return pb_has(flat, field) ? flat->bytes[field] : TL_NO_STR;
}

/* The first `field` of `message`, or absent. */
TL_INLINE struct tl_str pb_first(struct tl_str message, uint32_t field, bool *malformed)
{
    PB_EACH (at, message, malformed)
        if (at.field == field)
            return at.bytes;
    return TL_NO_STR;
}
