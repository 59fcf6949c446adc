/* xxHash, for the ids in records and for tables. */
#pragma once

#include "base/str.h"

#define TL_ID_LENGTH 11

/* The same on every run and machine. Chain calls through `seed` to hash several parts. */
uint64_t tl_hash(uint64_t seed, struct tl_str text);
uint64_t tl_hash_number(uint64_t seed, uint64_t number);

/* Differs from run to run, so that no input can be chosen to collide in a table. */
extern uint64_t tl_table_seed;

/* For placing a number in a table. */
TL_INLINE size_t tl_scramble(uint64_t key)
{
    unsigned __int128 product = (unsigned __int128)(key ^ tl_table_seed) * 0x9E3779B97F4A7C15U;
    return (size_t)(((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xD6E8FEB86659FD93U >> 32);
}

/* A second probe is a mispredicted branch, so tables that fit the cache are kept sparse. */
TL_INLINE bool tl_table_is_crowded(size_t count, size_t slots)
{
    return count * (slots < 1U << 16 ? 8 : 2) >= slots;
}

/* Writes the TL_ID_LENGTH characters that stand for `hash` in a record. */
TL_INLINE char *tl_id_write(char *out, uint64_t hash)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.";
#pragma GCC unroll 11
    for (int i = 0; i < TL_ID_LENGTH; i++)
        out[i] = alphabet[hash >> (6 * (TL_ID_LENGTH - 1 - i)) & 63];
    return out + TL_ID_LENGTH;
}
