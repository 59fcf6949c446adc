/* Seeded choices, and a check that says where it failed. */
#pragma once

#include <stdio.h>

#include "base/diag.h"
#include "base/hash.h"

static inline uint64_t random_bits(void)
{
    static uint64_t count;
    return tl_hash_number(1, count++);
}

static inline size_t below(size_t limit)
{
    return (size_t)(random_bits() % limit);
}

#define CHOOSE(array) ((array)[below(TL_COUNT(array))])
#define CHECK(condition, text)                                                                     \
    ((condition) ? (void)0                                                                         \
                 : tl_die(1, "line %d: %s, for %.*s", __LINE__, #condition, TL_STR_ARG(text)))
