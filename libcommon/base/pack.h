/* Integers in as few bytes as they need, without branches. Both directions may touch eight bytes
 * past what they use, so buffers must be padded. */
#pragma once

#include "base/str.h"

#define TL_PACKED_ONE 9   /* the most that tl_pack writes */
#define TL_PACKED_FOUR 34 /* and tl_pack4 */

TL_INLINE uint64_t tl_zigzag(uint64_t signed_bits)
{
    return signed_bits << 1 ^ (uint64_t)((int64_t)signed_bits >> 63);
}

TL_INLINE uint64_t tl_unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

/* TL_NONE, often the commonest value, becomes 0. */
TL_INLINE uint64_t tl_from_optional(int64_t number)
{
    return number == TL_NONE ? 0 : tl_zigzag((uint64_t)number) + 1;
}

TL_INLINE int64_t tl_to_optional(uint64_t packed)
{
    return packed ? (int64_t)tl_unzigzag(packed - 1) : TL_NONE;
}

TL_INLINE unsigned tl_store_bytes(char *out, uint64_t value)
{
    memcpy(out, &value, sizeof value);
    /* Counting leading zeros is several times slower on AMD processors. */
    return 8 - (unsigned)__builtin_ctzll(__builtin_bswap64(value | 1)) / 8;
}

/* `count` is from 1 to 8. */
TL_INLINE uint64_t tl_load_bytes(const char *p, unsigned count)
{
    return tl_load64(p) & (UINT64_MAX >> (64 - 8 * count));
}

TL_INLINE char *tl_pack(char *out, uint64_t value)
{
    unsigned count = tl_store_bytes(out + 1, value);
    *out = (char)count;
    return out + 1 + count;
}

TL_INLINE uint64_t tl_unpack(const char **p)
{
    unsigned count = (unsigned char)**p;
    uint64_t value = tl_load_bytes(*p + 1, count);
    *p += 1 + count;
    return value;
}

/* Four integers behind two bytes that give their lengths. */
TL_INLINE char *tl_pack4(char *out, const uint64_t values[4])
{
    uint16_t lengths = 0;
    char *next = out + sizeof lengths;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        unsigned count = tl_store_bytes(next, values[i]);
        lengths |= (uint16_t)(count << (4 * i));
        next += count;
    }
    memcpy(out, &lengths, sizeof lengths);
    return next;
}

TL_INLINE const char *tl_unpack4(const char *p, uint64_t values[4])
{
    uint32_t lengths = tl_load32(p);
    p += sizeof(uint16_t);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        unsigned count = lengths >> (4 * i) & 15;
        values[i] = tl_load_bytes(p, count);
        p += count;
    }
    return p;
}

TL_INLINE char *tl_pack_text(char *out, struct tl_str text)
{
    out = tl_pack(out, text.n);
    if (text.n)
        memcpy(out, text.p, text.n);
    return out + text.n;
}

TL_INLINE struct tl_str tl_unpack_text(const char **p)
{
    size_t length = tl_unpack(p);
    *p += length;
    return (struct tl_str){*p - length, length};
}
