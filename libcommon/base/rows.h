/* A dense array of rows, each found by the 64-bit key that is its first member. It takes less than
 * half the memory of a tl_map of allocations, but rows move when one is added. */
#pragma once

#include "base/alloc.h"
#include "base/hash.h"

struct tl_row_index {
    uint32_t *slots; /* 1 + a position, or 0 */
    size_t size;
};

/* Zero is empty; release with TL_ROWS_FREE. It is a TL_VEC, in order of arrival. */
#define TL_ROWS(type)                                                                              \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t n, cap;                                                                             \
        struct tl_row_index index;                                                                 \
    }

void tl_row_index_grow(struct tl_row_index *index, const void *rows, size_t count, size_t row_size);

TL_INLINE uint32_t *tl_row_probe(const struct tl_row_index *index, const void *rows,
                                 size_t row_size, uint64_t key)
{
    for (size_t at = tl_scramble(key);; at++) {
        uint32_t *slot = &index->slots[at & (index->size - 1)];
        if (!*slot || tl_load64((const char *)rows + (*slot - 1) * row_size) == key)
            return slot;
    }
}

/* The row for `wanted`, made of zeros and the key if there is none. */
#define TL_ROW(rows, wanted)                                                                       \
    __extension__({                                                                                \
        uint64_t key_ = (wanted);                                                                  \
        if (TL_UNLIKELY(tl_table_is_crowded((rows).n, (rows).index.size)))                         \
            tl_row_index_grow(&(rows).index, (rows).at, (rows).n, sizeof *(rows).at);              \
        uint32_t *slot_ = tl_row_probe(&(rows).index, (rows).at, sizeof *(rows).at, key_);         \
        if (TL_UNLIKELY(!*slot_)) {                                                                \
            TL_APPEND(rows)->key = key_;                                                           \
            *slot_ = (uint32_t)(rows).n;                                                           \
        }                                                                                          \
        &(rows).at[*slot_ - 1];                                                                    \
    })

/* Starts fetching a row that will be wanted. The cache misses of several such calls overlap. */
#define TL_ROW_FETCH(rows, wanted)                                                                 \
    ((rows).n                                                                                      \
         ? __builtin_prefetch(                                                                     \
               (rows).at + (rows).index.slots[tl_scramble(wanted) & ((rows).index.size - 1)] - 1)  \
         : (void)0)

#define TL_ROWS_FREE(rows) (free((rows).at), free((rows).index.slots))
