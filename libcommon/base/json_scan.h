/* The pull scanner for strict JSON. Each function takes the position of a token and the end of
 * padded text (see TL_PAD), and returns the position after the token, or NULL if it is malformed
 * or runs past the end. */
#pragma once

#include "base/buf.h"
#include "base/simd.h"

#define TL_JSON_DEEPEST 2048

TL_INLINE bool tl_json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

TL_INLINE bool tl_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Never fails, and never passes `end`. */
TL_INLINE const char *tl_json_space(const char *p, const char *end)
{
    if (TL_LIKELY((unsigned char)*p > ' ' || p >= end))
        return p;
    if (*p == ' ' && (unsigned char)p[1] > ' ')
        return p + 1;
    while (p < end && tl_json_is_space(*p))
        p += 1 + __builtin_ctz(~tl_mask_equal(p + 1, ' '));
    return p < end ? p : end;
}

/* The first special byte (see tl_mask_special), or a position at or past `end`. */
TL_INLINE const char *tl_json_plain_run(const char *p, const char *end)
{
    unsigned mask;
    while (!(mask = tl_mask_special(p)))
        if ((p += TL_LANES) >= end)
            return p;
    return p + __builtin_ctz(mask);
}

/* The same for text such as names, whose length varies too much for a loop to be predicted. */
TL_INLINE const char *tl_json_long_plain_run(const char *p, const char *end)
{
    uint64_t mask = 0;
#pragma GCC unroll 3
    for (int at = 0; at < 3 * TL_LANES; at += TL_LANES)
        mask |= (uint64_t)tl_mask_special(p + at) << at;
    return TL_LIKELY(mask) ? p + __builtin_ctzll(mask) : tl_json_plain_run(p, end);
}

/* Checks the rest of a string. `stop`, unless NULL, gets the position of a failure. */
const char *tl_json_string_rest(const char *p, const char *end, const char **stop);

/* `p` is at the opening quote. */
TL_INLINE const char *tl_json_skip_string(const char *p, const char *end)
{
    p = tl_json_plain_run(p + 1, end);
    return TL_LIKELY(p < end && *p == '"') ? p + 1 : tl_json_string_rest(p, end, NULL);
}

const char *tl_json_unescape(const char *p, const char *end, struct tl_buf *scratch,
                             struct tl_str *text);

/* Decodes a string. `text` borrows from the input, or from `scratch` if there were escapes. */
TL_INLINE const char *tl_json_string(const char *p, const char *end, struct tl_buf *scratch,
                                     struct tl_str *text)
{
    if (TL_UNLIKELY(*p != '"'))
        return NULL;
    const char *stop = tl_json_long_plain_run(p + 1, end);
    if (TL_UNLIKELY(stop >= end || *stop != '"')) {
        struct tl_str decoded = TL_NO_STR; /* so that `text` can stay in registers */
        stop = tl_json_unescape(p, end, scratch, &decoded);
        *text = decoded;
        return stop;
    }
    *text = tl_str_between(p + 1, stop);
    return stop + 1;
}

/* Reads up to eight digits at once and returns how many there were. */
TL_INLINE unsigned tl_digits8(const char *p, uint64_t *value)
{
    uint64_t word = tl_load64(p) ^ 0x3030303030303030U;
    uint64_t others = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    *value = (word * 10000 + (word >> 32)) & 0xFFFFFFFFU;
    return count;
}

extern const uint64_t tl_powers_of_ten[20];

const char *tl_json_scaled_slowly(const char *p, const char *end, int decimals, int64_t *value);

/* A number times 10^decimals (at most 3 on the quick path), taken from its digits and rounded
 * half away from zero. Fails if the result does not fit. */
TL_INLINE const char *tl_json_scaled(const char *p, const char *end, int decimals, int64_t *value)
{
    uint64_t whole, more;
    unsigned count = tl_digits8(p, &whole);
    const char *after = p + count;
    if (count == 8) {
        count = tl_digits8(after, &more);
        whole = whole * tl_powers_of_ten[count] + more;
        after += count;
    }
    bool usual = after > p && decimals <= 3 && (decimals == 0 || whole < INT64_MAX / 1000 - 1);
    whole *= tl_powers_of_ten[decimals];
    if (decimals > 0 && *after == '.') {
        count = tl_digits8(after + 1, &more);
        usual &= count > 0 && count <= (unsigned)decimals;
        whole += more * tl_powers_of_ten[usual ? (unsigned)decimals - count : 0];
        after += 1 + count;
    }
    if (TL_UNLIKELY(!usual || after > end || tl_is_digit(*after) || *after == '.' ||
                    (*after | 0x20) == 'e'))
        return tl_json_scaled_slowly(p, end, decimals, value);
    *value = (int64_t)whole;
    return after;
}

/* Accepts integers as jq rewrites them, such as 1e+16 and 5.0. */
TL_INLINE const char *tl_json_int(const char *p, const char *end, int64_t *value)
{
    return tl_json_scaled(p, end, 0, value);
}

/* Fails if the number is not finite. */
const char *tl_json_real(const char *p, const char *end, double *value);

/* Checks any value. `stop`, unless NULL, gets the position of a failure: `end` if the value is
 * merely unfinished. */
const char *tl_json_skip(const char *p, const char *end, const char **stop);

/* The same, for a value that is nearly always a string or a short whole number. */
TL_INLINE const char *tl_json_skip_quickly(const char *p, const char *end)
{
    if (*p == '"')
        return tl_json_skip_string(p, end);
    const char *after = p + tl_digits8(p, &(uint64_t){0});
    bool is_short = after > p && (after == end || (after < end && *after == ',')) &&
                    (*p != '0' || after == p + 1);
    return TL_LIKELY(is_short) ? after : tl_json_skip(p, end, NULL);
}

/* As tl_json_skip, also appending the value to `out` without its spacing. Integers that a double
 * cannot hold become strings. */
const char *tl_json_copy(const char *p, const char *end, struct tl_buf *out);

/* Passes a member's key and colon. `key` is as written, without its quotes. */
TL_INLINE const char *tl_json_key(const char *p, const char *end, struct tl_str *key)
{
    const char *after = *p == '"' ? tl_json_skip_string(p, end) : NULL;
    if (TL_UNLIKELY(!after))
        return NULL;
    *key = tl_str_between(p + 1, after - 1);
    if (TL_UNLIKELY(*after != ':'))
        after = tl_json_space(after, end);
    return after < end && *after == ':' ? tl_json_space(after + 1, end) : NULL;
}
