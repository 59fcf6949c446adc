/* The JSON writer. Each tl_put_* call adds one member, or an array item if `key` is NULL, with the
 * comma it needs. A member whose value is absent (TL_NONE, TL_NO_STR, not finite) is left out; an
 * absent item is null. Keys are written as given.
 *
 * Members put into an empty buffer start with a comma, ready to be spliced into a record. */
#pragma once

#include "base/buf.h"
#include "base/hash.h"

#define TL_LONGEST_NUMBER 32

/* The four digits of each number below 10000, one a byte, the first in the lowest. */
extern const uint32_t tl_four_digits[10000];

TL_INLINE char *tl_write_digits(char *out, uint32_t value, bool keep_zeros)
{
    uint64_t digits = tl_four_digits[value / 10000] | (uint64_t)tl_four_digits[value % 10000] << 32;
    int zeros = keep_zeros ? 0 : __builtin_ctzll(digits | 1ULL << 56) & ~7;
    digits = (digits | 0x3030303030303030U) >> zeros;
    memcpy(out, &digits, sizeof digits);
    return out + 8 - zeros / 8;
}

/* The tl_write_* functions need TL_LONGEST_NUMBER bytes at `out` and return the end. */
TL_INLINE char *tl_write_int(char *out, int64_t number)
{
    const uint64_t eight = 100000000;
    uint64_t value = (uint64_t)number;
    if (TL_UNLIKELY(number < 0)) {
        *out++ = '-';
        value = -value;
    }
    if (value < eight)
        return tl_write_digits(out, value, false);
    uint64_t high = value / eight;
    if (TL_UNLIKELY(high >= eight))
        out = tl_write_digits(tl_write_digits(out, high / eight, false), high % eight, true);
    else
        out = tl_write_digits(out, high, false);
    return tl_write_digits(out, value % eight, true);
}

/* For the lines of which there are millions, whose room is made once. */
#define TL_WRITE_LITERAL(out, text) ((char *)memcpy(out, text, sizeof(text) - 1) + sizeof(text) - 1)
#define TL_WRITE_NUMBER(out, key, value) tl_write_int(TL_WRITE_LITERAL(out, ",\"" key "\":"), value)

/* Digits enough to read back the same finite double. */
char *tl_write_real(char *out, double number);

/* Appends a quoted string. Bytes that are not UTF-8 become U+FFFD. */
void tl_buf_string(struct tl_buf *buf, struct tl_str text);

/* Returns the place for a number. Follow with tl_buf_commit. */
TL_INLINE char *tl_start_member(struct tl_buf *buf, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    char *out = tl_buf_room(buf, length + 4 + TL_LONGEST_NUMBER);
    if (!buf->n || (out[-1] != '{' && out[-1] != '['))
        *out++ = ',';
    if (key) {
        *out++ = '"';
        out = tl_copy(tl_copy(out, (struct tl_str){key, length}), TL_STR("\":"));
    }
    return out;
}

TL_INLINE void tl_put_key(struct tl_buf *buf, const char *key)
{
    tl_buf_commit(buf, tl_start_member(buf, key));
}

/* `json` is already valid JSON on one line. */
TL_INLINE void tl_put_json(struct tl_buf *buf, const char *key, struct tl_str json)
{
    if (!json.n && key)
        return;
    tl_put_key(buf, key);
    tl_buf_add(buf, json.n ? json : TL_STR("null"));
}

TL_INLINE void tl_put_int(struct tl_buf *buf, const char *key, int64_t number)
{
    if (number == TL_NONE) {
        tl_put_json(buf, key, TL_NO_STR);
        return;
    }
    tl_buf_commit(buf, tl_write_int(tl_start_member(buf, key), number));
}

TL_INLINE void tl_put_id(struct tl_buf *buf, const char *key, uint64_t hash)
{
    char *out = tl_start_member(buf, key);
    *out++ = '"';
    out = tl_id_write(out, hash);
    *out++ = '"';
    tl_buf_commit(buf, out);
}

TL_INLINE void tl_put_text(struct tl_buf *buf, const char *key, struct tl_str text)
{
    if (!text.p) {
        tl_put_json(buf, key, TL_NO_STR);
        return;
    }
    tl_put_key(buf, key);
    tl_buf_string(buf, text);
}

TL_INLINE void tl_put_word(struct tl_buf *buf, const char *key, const char *text)
{
    tl_put_text(buf, key, tl_str_of(text));
}

void tl_put_real(struct tl_buf *buf, const char *key, double number);
void tl_put_bool(struct tl_buf *buf, const char *key, bool value);
/* A decimal string, for integers that may be too wide for a double. */
void tl_put_wide(struct tl_buf *buf, const char *key, __int128 number);
/* A number if a double holds it exactly, else a decimal string. */
void tl_put_exact(struct tl_buf *buf, const char *key, __int128 number);

/* Opens an object ('{') or an array ('['); tl_put_close takes the matching bracket. */
void tl_put_open(struct tl_buf *buf, const char *key, char bracket);

TL_INLINE void tl_put_close(struct tl_buf *buf, char bracket)
{
    tl_buf_putc(buf, bracket);
}

TL_INLINE void tl_record_open(struct tl_buf *buf, const char *type)
{
    tl_buf_puts(buf, "{\"type\":\"");
    tl_buf_puts(buf, type);
    tl_buf_putc(buf, '"');
}

TL_INLINE void tl_record_close(struct tl_buf *buf)
{
    tl_buf_line(buf, TL_STR("}"));
}
