/* Random bytes seldom leave JSON valid, so half the mutations of text work on whole tokens and
 * lines. That is what reaches the code behind the parsers. */
#include <stdlib.h>

#include "base/buf.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static size_t below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

/* The stretch around a random place, from after one of `starts` up to one of `ends`. */
static struct tl_str between(struct tl_str text, unsigned *seed, const char *starts,
                             const char *ends)
{
    const char *from = text.p + below(seed, text.n), *end = text.p + text.n;
    while (from > text.p && !strchr(starts, from[-1]))
        from--;
    const char *to = from;
    while (to < end && !strchr(ends, *to))
        to++;
    return tl_str_between(from, to);
}

static struct tl_str some_value(struct tl_str text, unsigned *seed)
{
    struct tl_str member = between(text, seed, ",{[ \n=", ",}] \n");
    const char *colon = memchr(member.p, ':', member.n);
    return colon ? tl_str_between(colon + 1, member.p + member.n) : member;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const extremes[] = {"0",
                                           "1",
                                           "-1",
                                           "0.5",
                                           "4294967295",
                                           "2147483648",
                                           "9007199254740993",
                                           "4611686018427387903",
                                           "-4611686018427387903",
                                           "9223372036854775807",
                                           "-9223372036854775807",
                                           "1e300",
                                           "null",
                                           "true",
                                           "\"\"",
                                           "[]",
                                           "{}",
                                           "\"\\u0000<\\\"\""};
    struct tl_str text = {(const char *)data, size}, old, new;
    if (!size || memchr(data, 0, size) || below(&seed, 2))
        return LLVMFuzzerMutate(data, size, room);
    size_t kind = below(&seed, 6);
    if (kind < 4) {
        old = some_value(text, &seed);
        new = kind < 2 ? tl_str_of(extremes[below(&seed, TL_COUNT(extremes))])
                       : some_value(text, &seed);
    } else {
        old = between(text, &seed, "\n", "\n");
        new = kind == 4 ? TL_STR("") : between(text, &seed, "\n", "\n");
    }
    struct tl_buf mutated = {0};
    tl_buf_add(&mutated, tl_str_between(text.p, old.p));
    tl_buf_add(&mutated, new);
    tl_buf_add(&mutated, tl_str_between(old.p + old.n, text.p + text.n));
    size = TL_MIN(mutated.n, room);
    memcpy(data, mutated.p, size);
    tl_buf_free(&mutated);
    return size;
}
