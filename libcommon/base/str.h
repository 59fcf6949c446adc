/* Counted text. Trace text may hold NULs, so nothing here relies on a terminator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TL_INLINE static inline __attribute__((always_inline))
#define TL_LIKELY(x) __builtin_expect(!!(x), 1)
#define TL_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define TL_ASSUME(x) ((x) ? (void)0 : __builtin_unreachable())
#define TL_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TL_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison functions. */
#define TL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* An integer field that is absent. */
#define TL_NONE INT64_MIN

/* Scanners load whole vectors, so buffers, arenas, inputs and sorters keep this many readable
 * bytes after the text they hand out. */
#define TL_PAD 64

/* Borrowed bytes. A null `p` means absent, which differs from empty. */
struct tl_str {
    const char *p;
    size_t n;
};

#define TL_STR(literal) ((struct tl_str){"" literal, sizeof(literal) - 1})
#define TL_NO_STR ((struct tl_str){NULL, 0})
/* The arguments of "%.*s". */
#define TL_STR_ARG(s) (int)(s).n, ((s).p ? (s).p : "")

TL_INLINE struct tl_str tl_str_of(const char *text)
{
    return (struct tl_str){text, text ? strlen(text) : 0};
}

TL_INLINE struct tl_str tl_str_between(const char *start, const char *end)
{
    return (struct tl_str){start, (size_t)(end - start)};
}

TL_INLINE struct tl_str tl_str_after(struct tl_str s, size_t skipped)
{
    return (struct tl_str){s.p + skipped, s.n - skipped};
}

TL_INLINE uint64_t tl_load64(const void *p)
{
    uint64_t word;
    memcpy(&word, p, sizeof word);
    return word;
}

TL_INLINE uint32_t tl_load32(const void *p)
{
    uint32_t word;
    memcpy(&word, p, sizeof word);
    return word;
}

TL_INLINE bool tl_str_eq(struct tl_str a, struct tl_str b)
{
    if (a.n != b.n)
        return false;
    /* Ids and most names are this short, and a call to memcmp costs more than comparing them. */
    if (a.n >= 8 && a.n <= 16)
        return tl_load64(a.p) == tl_load64(b.p) &&
               tl_load64(a.p + a.n - 8) == tl_load64(b.p + a.n - 8);
    if (a.n >= 4 && a.n < 8)
        return tl_load32(a.p) == tl_load32(b.p) &&
               tl_load32(a.p + a.n - 4) == tl_load32(b.p + a.n - 4);
    if (a.n > 16 && a.n <= 32)
        return memcmp(a.p, b.p, 16) == 0 && memcmp(a.p + a.n - 16, b.p + a.n - 16, 16) == 0;
    return a.n == 0 || memcmp(a.p, b.p, a.n) == 0;
}

TL_INLINE bool tl_str_starts(struct tl_str s, const char *prefix)
{
    size_t n = strlen(prefix);
    return s.n >= n && (n == 0 || memcmp(s.p, prefix, n) == 0);
}

TL_INLINE bool tl_str_is(struct tl_str s, const char *text)
{
    return s.n == strlen(text) && tl_str_starts(s, text);
}

TL_INLINE bool tl_str_ends(struct tl_str s, const char *suffix)
{
    size_t n = strlen(suffix);
    return s.n >= n && tl_str_starts(tl_str_after(s, s.n - n), suffix);
}

/* Where `needle` first starts, or NULL. */
TL_INLINE const char *tl_str_find(struct tl_str s, const char *needle)
{
    return s.n ? memmem(s.p, s.n, needle, strlen(needle)) : NULL;
}

TL_INLINE int tl_str_compare(struct tl_str a, struct tl_str b)
{
    int order = a.n && b.n ? memcmp(a.p, b.p, TL_MIN(a.n, b.n)) : 0;
    return order ? order : TL_ORDER(a.n, b.n);
}

/* The position of `s` among `count` words, or -1. Null words are skipped. */
TL_INLINE int tl_str_index(struct tl_str s, const char *const *words, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        if (words[i] && tl_str_is(s, words[i]))
            return (int)i;
    return -1;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "word-at-a-time code is little-endian");
