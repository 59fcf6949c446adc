/* Byte searches sixteen at a time. -DTL_PORTABLE selects the plain C that other processors use.
 * Each function reads TL_LANES bytes at `p` and gives one bit for each byte that matches. */
#pragma once

#include "base/str.h"

#define TL_LANES 16

#if defined(__SSE2__) && !defined(TL_PORTABLE)
#include <emmintrin.h>

TL_INLINE unsigned tl_mask_equal(const char *p, char byte)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)p);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
}

/* Bytes that cannot simply be copied inside a JSON string: quote, backslash, control, non-ASCII. */
TL_INLINE unsigned tl_mask_special(const char *p)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)p);
    /* With bit 1 flipped, a quote joins the controls below '!', and a space leaves them. */
    __m128i above = _mm_cmpgt_epi8(_mm_xor_si128(bytes, _mm_set1_epi8(2)), _mm_set1_epi8(' '));
    __m128i plain = _mm_andnot_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')), above);
    return (unsigned)_mm_movemask_epi8(plain) ^ 0xFFFF;
}

TL_INLINE unsigned tl_mask_same(const char *p, const char *other)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)p),
                                                      _mm_loadu_si128((const __m128i *)other)));
}

TL_INLINE size_t tl_count_byte(struct tl_str text, char byte)
{
    size_t count = 0, at = 0;
    while (text.n - at >= TL_LANES) {
        __m128i tally = _mm_setzero_si128();
        size_t rounds = TL_MIN((text.n - at) / TL_LANES, UINT8_MAX);
#pragma GCC unroll 4
        for (size_t i = 0; i < rounds; i++, at += TL_LANES) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)(text.p + at));
            tally = _mm_sub_epi8(tally, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
        }
        __m128i halves = _mm_sad_epu8(tally, _mm_setzero_si128());
        count += (size_t)_mm_extract_epi16(halves, 0) + (size_t)_mm_extract_epi16(halves, 4);
    }
    for (; at < text.n; at++)
        count += text.p[at] == byte;
    return count;
}
#else
TL_INLINE unsigned tl_mask_equal(const char *p, char byte)
{
    unsigned mask = 0;
    for (int i = 0; i < TL_LANES; i++)
        mask |= (unsigned)(p[i] == byte) << i;
    return mask;
}

TL_INLINE unsigned tl_mask_special(const char *p)
{
    unsigned mask = 0;
    for (int i = 0; i < TL_LANES; i++)
        mask |= (unsigned)(p[i] == '"' || p[i] == '\\' || (signed char)p[i] < ' ') << i;
    return mask;
}

TL_INLINE unsigned tl_mask_same(const char *p, const char *other)
{
    unsigned mask = 0;
    for (int i = 0; i < TL_LANES; i++)
        mask |= (unsigned)(p[i] == other[i]) << i;
    return mask;
}

TL_INLINE size_t tl_count_byte(struct tl_str text, char byte)
{
    size_t count = 0;
    for (size_t at = 0; at < text.n; at++)
        count += text.p[at] == byte;
    return count;
}
#endif

/* How many leading bytes of two runs of 32 are the same. */
TL_INLINE unsigned tl_common_prefix32(const char *p, const char *other)
{
    uint64_t same = tl_mask_same(p, other) | (uint64_t)tl_mask_same(p + TL_LANES, other + TL_LANES)
                                                 << TL_LANES;
    return (unsigned)__builtin_ctzll(~same);
}
