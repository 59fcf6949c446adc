#include "base/hash.h"

#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tl_table_seed;

__attribute__((constructor)) static void choose_table_seed(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes an address as a number */
    tl_table_seed = XXH3_64bits((const void *)getauxval(AT_RANDOM), 16);
}

__attribute__((flatten)) uint64_t tl_hash(uint64_t seed, struct tl_str text)
{
    return XXH3_64bits_withSeed(text.p ? text.p : "", text.n, seed);
}

__attribute__((flatten)) uint64_t tl_hash_number(uint64_t seed, uint64_t number)
{
    /* XXH3 folds a seed into short input by XOR, so related seeds and numbers would collide. */
    const uint64_t both[] = {seed, number};
    return XXH3_64bits(both, sizeof both);
}
