#include "base/json_write.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

#define LARGEST_EXACT (1LL << 53)

#define DIGITS(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)
#define TEN(a, b, c)                                                                               \
    DIGITS(a, b, c, 0), DIGITS(a, b, c, 1), DIGITS(a, b, c, 2), DIGITS(a, b, c, 3),                \
        DIGITS(a, b, c, 4), DIGITS(a, b, c, 5), DIGITS(a, b, c, 6), DIGITS(a, b, c, 7),            \
        DIGITS(a, b, c, 8), DIGITS(a, b, c, 9)
#define HUNDRED(a, b)                                                                              \
    TEN(a, b, 0), TEN(a, b, 1), TEN(a, b, 2), TEN(a, b, 3), TEN(a, b, 4), TEN(a, b, 5),            \
        TEN(a, b, 6), TEN(a, b, 7), TEN(a, b, 8), TEN(a, b, 9)
#define THOUSAND(a)                                                                                \
    HUNDRED(a, 0), HUNDRED(a, 1), HUNDRED(a, 2), HUNDRED(a, 3), HUNDRED(a, 4), HUNDRED(a, 5),      \
        HUNDRED(a, 6), HUNDRED(a, 7), HUNDRED(a, 8), HUNDRED(a, 9)

const uint32_t tl_four_digits[10000] = {THOUSAND(0), THOUSAND(1), THOUSAND(2), THOUSAND(3),
                                        THOUSAND(4), THOUSAND(5), THOUSAND(6), THOUSAND(7),
                                        THOUSAND(8), THOUSAND(9)};

/* The fewest decimals that read back as `number`, which is positive and no integer. They are found
 * exactly, in units of a quarter of its last bit, at a fraction of what printf and strtod cost. */
static char *write_decimals(char *out, double number)
{
    int exponent;
    uint64_t significand = (uint64_t)(frexp(number, &exponent) * (double)LARGEST_EXACT);
    int point = 53 - exponent + 2;
    unsigned __int128 one = (unsigned __int128)1 << point, rest = significand << 2 & (one - 1);
    unsigned __int128 above = 2, below = significand == LARGEST_EXACT / 2 ? 1 : 2;
    *out++ = '.';
    for (;;) {
        rest *= 10, above *= 10, below *= 10;
        char digit = (char)('0' + (int)(rest >> point));
        rest &= one - 1;
        bool can_round_down = rest<below, can_round_up = rest + above> one;
        *out++ = (char)(digit + (can_round_up && (!can_round_down || 2 * rest > one)));
        if (can_round_down || can_round_up)
            return out;
    }
}

char *tl_write_real(char *out, double number)
{
    if (fabs(number) <= (double)LARGEST_EXACT && number == (double)(int64_t)number)
        return tl_write_int(out, (int64_t)number);
    if (fabs(number) >= 1e-9 && fabs(number) < (double)LARGEST_EXACT) {
        if (number < 0)
            *out++ = '-';
        return write_decimals(tl_write_int(out, (int64_t)fabs(number)), fabs(number));
    }
    int length = snprintf(out, TL_LONGEST_NUMBER, "%.15g", number);
    if (strtod(out, NULL) != number)
        length = snprintf(out, TL_LONGEST_NUMBER, "%.17g", number);
    return out + length;
}

static bool is_plain(char c)
{
    return (signed char)c >= ' ' && c != '"' && c != '\\';
}

/* Writes the character at `p`, which is not plain, and returns how many bytes it took. */
static size_t put_special(struct tl_buf *buf, const char *p, const char *end)
{
    static const char meanings[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    uint32_t code;
    size_t length = tl_utf8_decode(p, end, &code);
    const char *meaning = memchr(meanings, *p, sizeof meanings - 1);
    if (meaning)
        tl_buf_add(buf, (struct tl_str){(char[]){'\\', letters[meaning - meanings]}, 2});
    else if (length == 1)
        tl_buf_printf(buf, "\\u%04x", code);
    else
        tl_buf_add(buf, length ? (struct tl_str){p, length} : TL_STR("\xEF\xBF\xBD"));
    return length ? length : 1;
}

static bool are_plain(uint64_t bytes)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t borrows =
        (bytes - ' ' * ones) | ((bytes ^ '"' * ones) - ones) | ((bytes ^ '\\' * ones) - ones);
    return !((bytes | borrows) & 0x80 * ones);
}

/* Copies eight bytes at a time, the last of them overlapping, since `text` may have no padding. */
static bool copy_if_plain(char *out, struct tl_str text)
{
    bool plain = true;
    for (size_t at = 0; text.n < 8 && at < text.n; at++)
        plain &= is_plain(out[at] = text.p[at]);
    for (size_t next = 0; text.n >= 8 && next < text.n; next += 8) {
        size_t at = TL_MIN(next, text.n - 8);
        uint64_t bytes = tl_load64(text.p + at);
        memcpy(out + at, &bytes, sizeof bytes);
        plain &= are_plain(bytes);
    }
    return plain;
}

void tl_buf_string(struct tl_buf *buf, struct tl_str text)
{
    char *out = tl_buf_room(buf, text.n + 2);
    if (TL_LIKELY(copy_if_plain(out + 1, text))) {
        out[0] = out[text.n + 1] = '"';
        buf->n += text.n + 2;
        return;
    }
    tl_buf_putc(buf, '"');
    for (size_t at = 0; at < text.n;) {
        size_t start = at;
        while (at < text.n && is_plain(text.p[at]))
            at++;
        tl_buf_add(buf, (struct tl_str){text.p + start, at - start});
        if (at < text.n)
            at += put_special(buf, text.p + at, text.p + text.n);
    }
    tl_buf_putc(buf, '"');
}

void tl_put_real(struct tl_buf *buf, const char *key, double number)
{
    char digits[TL_LONGEST_NUMBER];
    tl_put_json(buf, key,
                isfinite(number) ? tl_str_between(digits, tl_write_real(digits, number))
                                 : TL_NO_STR);
}

void tl_put_bool(struct tl_buf *buf, const char *key, bool value)
{
    tl_put_json(buf, key, value ? TL_STR("true") : TL_STR("false"));
}

void tl_put_wide(struct tl_buf *buf, const char *key, __int128 number)
{
    tl_put_key(buf, key);
    char *out = tl_buf_room(buf, 2 * (size_t)TL_LONGEST_NUMBER);
    *out++ = '"';
    if (number >= -INT64_MAX && number <= INT64_MAX) {
        out = tl_write_int(out, (int64_t)number);
    } else {
        char text[40];
        char *end = text + sizeof text, *start = end;
        for (__int128 left = number; left; left /= 10)
            *--start = (char)('0' + abs((int)(left % 10)));
        out =
            tl_copy(tl_copy(out, number < 0 ? TL_STR("-") : TL_NO_STR), tl_str_between(start, end));
    }
    *out++ = '"';
    tl_buf_commit(buf, out);
}

void tl_put_exact(struct tl_buf *buf, const char *key, __int128 number)
{
    if (number >= -LARGEST_EXACT && number <= LARGEST_EXACT)
        tl_put_int(buf, key, (int64_t)number);
    else
        tl_put_wide(buf, key, number);
}

void tl_put_open(struct tl_buf *buf, const char *key, char bracket)
{
    tl_put_key(buf, key);
    tl_buf_putc(buf, bracket);
}
