/* Reads fields off binary data. Reading past the end gives zeros and sets `failed` for good, so a
 * whole message needs just one check. */
#pragma once

#include "base/str.h"

struct tl_cursor {
    struct tl_str rest;
    bool failed;
};

TL_INLINE void tl_cursor_fail(struct tl_cursor *cursor)
{
    cursor->rest.n = 0;
    cursor->failed = true;
}

/* A cursor on `bytes` from `offset` on. */
TL_INLINE struct tl_cursor tl_cursor_at(struct tl_str bytes, uint64_t offset)
{
    return offset <= bytes.n ? (struct tl_cursor){tl_str_after(bytes, offset), false}
                             : (struct tl_cursor){{bytes.p, 0}, true};
}

TL_INLINE struct tl_str tl_take_bytes(struct tl_cursor *cursor, uint64_t count)
{
    if (TL_UNLIKELY(count > cursor->rest.n)) {
        tl_cursor_fail(cursor);
        return cursor->rest;
    }
    struct tl_str taken = {cursor->rest.p, count};
    cursor->rest = tl_str_after(cursor->rest, count);
    return taken;
}

/* An unsigned little-endian integer of 1 to 8 bytes. */
TL_INLINE uint64_t tl_take_little(struct tl_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    struct tl_str bytes = tl_take_bytes(cursor, size);
    if (TL_LIKELY(bytes.n))
        memcpy(&value, bytes.p, size);
    return value;
}

TL_INLINE uint64_t tl_take_big(struct tl_cursor *cursor, size_t size)
{
    return __builtin_bswap64(tl_take_little(cursor, size)) >> (64 - 8 * size);
}

TL_INLINE double tl_double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TL_INLINE double tl_float_of(uint64_t bits)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}
