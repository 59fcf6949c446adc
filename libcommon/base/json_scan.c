#include "base/json_scan.h"

#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"

#define LARGEST_EXACT "9007199254740992"

const uint64_t tl_powers_of_ten[20] = {1U,
                                       10U,
                                       100U,
                                       1000U,
                                       10000U,
                                       100000U,
                                       1000000U,
                                       10000000U,
                                       100000000U,
                                       1000000000U,
                                       10000000000U,
                                       100000000000U,
                                       1000000000000U,
                                       10000000000000U,
                                       100000000000000U,
                                       1000000000000000U,
                                       10000000000000000U,
                                       100000000000000000U,
                                       1000000000000000000U,
                                       10000000000000000000U};

static const char *failed(const char *at, const char *end, const char **stop)
{
    if (stop)
        *stop = at < end ? at : end;
    return NULL;
}

static int hex_digit(char c)
{
    if (tl_is_digit(c))
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* The length of the escape at `p`, or 0. Half a surrogate pair is returned as it is. */
static size_t read_escape(const char *p, const char *end, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (end - p < 2)
        return 0;
    const char *letter = memchr(letters, p[1], sizeof letters - 1);
    if (letter) {
        *code = (uint32_t)meanings[letter - letters];
        return 2;
    }
    if (p[1] != 'u' || end - p < 6)
        return 0;
    *code = 0;
    for (int i = 2; i < 6; i++) {
        int digit = hex_digit(p[i]);
        if (digit < 0)
            return 0;
        *code = *code << 4 | (uint32_t)digit;
    }
    return 6;
}

const char *tl_json_string_rest(const char *p, const char *end, const char **stop)
{
    while (p < end && *p != '"') {
        uint32_t code;
        size_t length = *p == '\\' ? read_escape(p, end, &code) : tl_utf8_decode(p, end, &code);
        if ((unsigned char)*p < ' ')
            return failed(p, end, stop);
        if (!length) /* near the end, the rest of the character may be still to come */
            return failed(end - p < 6 && !memchr(p, '"', (size_t)(end - p)) ? end : p, end, stop);
        p = tl_json_plain_run(p + length, end);
    }
    return p < end ? p + 1 : failed(end, end, stop);
}

static bool is_surrogate(uint32_t code, uint32_t first)
{
    return code >= first && code < first + 0x400;
}

const char *tl_json_unescape(const char *p, const char *end, struct tl_buf *scratch,
                             struct tl_str *text)
{
    const char *after = tl_json_skip_string(p, end);
    if (!after)
        return NULL;
    *text = tl_str_between(++p, after - 1);
    if (!memchr(text->p, '\\', text->n))
        return after;
    scratch->n = 0;
    char *out = tl_buf_room(scratch, text->n);
    while (p < after - 1) {
        if (*p != '\\') {
            *out++ = *p++;
            continue;
        }
        uint32_t code = 0, low = 0;
        p += read_escape(p, end, &code);
        if (is_surrogate(code, 0xD800) && *p == '\\' && read_escape(p, end, &low) &&
            is_surrogate(low, 0xDC00)) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
            p += 6;
        } else if (is_surrogate(code, 0xD800) || is_surrogate(code, 0xDC00)) {
            code = TL_REPLACEMENT;
        }
        out += tl_utf8_encode(out, code);
    }
    tl_buf_commit(scratch, out);
    *text = tl_buf_text(scratch);
    return after;
}

TL_INLINE const char *skip_digits(const char *p, const char *end)
{
    for (;; p += 8) {
        uint64_t unused;
        unsigned count = tl_digits8(p, &unused);
        if (count < 8 || p + 8 >= end)
            return p + count < end ? p + count : end;
    }
}

TL_INLINE const char *skip_number(const char *p, const char *end, const char **stop)
{
    const char *digits = p + (*p == '-');
    p = skip_digits(digits, end);
    if (TL_UNLIKELY(p <= digits || (*digits == '0' && p > digits + 1)))
        return failed(digits, end, stop);
    if (p < end && *p == '.') {
        digits = p + 1;
        if ((p = skip_digits(digits, end)) <= digits)
            return failed(digits, end, stop);
    }
    if (TL_UNLIKELY(p < end && (*p | 0x20) == 'e')) {
        digits = p + 1 + (p + 1 < end && (p[1] == '+' || p[1] == '-'));
        if ((p = skip_digits(digits, end)) <= digits)
            return failed(digits, end, stop);
    }
    return p;
}

const char *tl_json_scaled_slowly(const char *p, const char *end, int decimals, int64_t *value)
{
    const char *after = skip_number(p, end, NULL);
    if (!after)
        return NULL;
    bool negative = *p == '-';
    p += negative;
    const char *point = skip_digits(p, after);
    const char *last = point < after && *point == '.' ? skip_digits(point + 1, after) : point;
    long exponent = 0;
    for (const char *digit = last; digit < after; digit++)
        if (tl_is_digit(*digit) && exponent < 100000)
            exponent = exponent * 10 + (*digit - '0');
    if (last < after && last[1] == '-')
        exponent = -exponent;

    unsigned __int128 sum = 0;
    long wanted = (point - p) + exponent + decimals; /* digits before the scaled point */
    for (; wanted >= 0 && sum <= INT64_MAX && (p < last || sum); wanted--) {
        p += p == point && p < last;
        unsigned digit = p < last ? (unsigned)(*p++ - '0') : 0;
        sum = wanted ? sum * 10 + digit : sum + (digit >= 5);
    }
    if (sum > INT64_MAX)
        return NULL;
    *value = negative ? -(int64_t)sum : (int64_t)sum;
    return after;
}

const char *tl_json_real(const char *p, const char *end, double *value)
{
    const char *after = skip_number(p, end, NULL);
    if (!after)
        return NULL;
    int64_t whole;
    if (after - p < 16 && skip_digits(p, after) == after && tl_json_int(p, after, &whole)) {
        *value = (double)whole;
        return after;
    }
    char text[400]; /* no tool changes LC_NUMERIC, so strtod reads a full stop */
    size_t length = (size_t)(after - p);
    if (length >= sizeof text)
        return NULL;
    *tl_copy(text, (struct tl_str){p, length}) = '\0';
    *value = strtod(text, NULL);
    return isfinite(*value) ? after : NULL;
}

static const char *skip_word(const char *p, const char *end, const char **stop)
{
    const char *word = *p == 't' ? "true" : *p == 'f' ? "false" : "null";
    for (; *word; word++, p++)
        if (p >= end || *p != *word)
            return failed(p, end, stop);
    return p;
}

static bool too_wide_for_double(struct tl_str number)
{
    struct tl_str digits = tl_str_after(number, *number.p == '-');
    struct tl_str largest = TL_STR(LARGEST_EXACT);
    if (skip_digits(digits.p, digits.p + digits.n) != digits.p + digits.n)
        return false;
    return digits.n == largest.n ? tl_str_compare(digits, largest) > 0 : digits.n > largest.n;
}

/* The text since the last gap is copied in one piece when the next gap is met. */
struct copier {
    struct tl_buf *out; /* NULL when only checking */
    const char *pending;
};

TL_INLINE void copy_until(struct copier *copier, const char *gap, const char *resume)
{
    if (copier->out) {
        struct tl_str text = tl_str_between(copier->pending, gap);
        tl_buf_commit(copier->out, tl_copy_padded(tl_buf_room(copier->out, text.n), text));
        copier->pending = resume;
    }
}

TL_INLINE const char *drop_space(struct copier *copier, const char *p, const char *end)
{
    if (TL_LIKELY((unsigned char)*p > ' '))
        return p;
    const char *after = tl_json_space(p, end);
    copy_until(copier, p, after);
    return after;
}

TL_INLINE const char *walk_string(const char *p, const char *end, const char **stop)
{
    p = tl_json_plain_run(p + 1, end);
    return TL_LIKELY(p < end && *p == '"') ? p + 1 : tl_json_string_rest(p, end, stop);
}

TL_INLINE const char *walk_scalar(struct copier *copier, const char *p, const char *end,
                                  const char **stop)
{
    if (*p == '"')
        return walk_string(p, end, stop);
    if (TL_UNLIKELY(*p > '9'))
        return skip_word(p, end, stop);
    const char *after = skip_number(p, end, stop);
    if (copier->out && after && TL_UNLIKELY(after - p >= 16) &&
        too_wide_for_double(tl_str_between(p, after))) {
        copy_until(copier, p, after);
        tl_buf_printf(copier->out, "\"%.*s\"", (int)(after - p), p);
    }
    return after;
}

TL_INLINE const char *walk_key(struct copier *copier, const char *p, const char *end,
                               const char **stop)
{
    if (TL_UNLIKELY(*p != '"'))
        return failed(p, end, stop);
    if (!(p = walk_string(p, end, stop)))
        return NULL;
    p = drop_space(copier, p, end);
    return p < end && *p == ':' ? drop_space(copier, p + 1, end) : failed(p, end, stop);
}

TL_INLINE const char *walk(const char *p, const char *end, struct tl_buf *out, const char **stop)
{
    struct copier copier = {out, p};
    char closers[TL_JSON_DEEPEST];
    char closer = 0;
    size_t depth = 0;
    for (;;) {
        if (closer == '}' && !(p = walk_key(&copier, p, end, stop)))
            return NULL;
        if (TL_UNLIKELY(p >= end))
            return failed(p, end, stop);
        if (*p == '{' || *p == '[') {
            if (TL_UNLIKELY(depth == TL_JSON_DEEPEST))
                return failed(p, end, stop);
            closers[depth++] = closer;
            closer = (char)(*p + 2);
            p = drop_space(&copier, p + 1, end);
            if (*p != closer)
                continue;
        } else if (!(p = walk_scalar(&copier, p, end, stop))) {
            return NULL;
        }
        for (;; p++, closer = closers[--depth]) {
            if (depth == 0) {
                copy_until(&copier, p, p);
                return p;
            }
            p = drop_space(&copier, p, end);
            if (TL_UNLIKELY(p >= end))
                return failed(p, end, stop);
            if (*p != closer)
                break;
        }
        if (TL_UNLIKELY(*p != ','))
            return failed(p, end, stop);
        p = drop_space(&copier, p + 1, end);
    }
}

const char *tl_json_skip(const char *p, const char *end, const char **stop)
{
    return walk(p, end, NULL, stop);
}

__attribute__((nonnull)) const char *tl_json_copy(const char *p, const char *end,
                                                  struct tl_buf *out)
{
    return walk(p, end, out, NULL);
}
