/* Allocation that ends the process when memory runs out: growable arrays and arenas. */
#pragma once

#include <stdlib.h>

#include "base/str.h"

__attribute__((returns_nonnull)) void *tl_alloc(size_t size); /* zeroed; release with free */
__attribute__((returns_nonnull)) void *
tl_alloc_aligned(size_t size); /* to a cache line; not zeroed */
__attribute__((returns_nonnull)) void *tl_realloc(void *old, size_t size);
__attribute__((returns_nonnull)) char *tl_format(const char *format, ...) TL_PRINTF(1); /* owned */

/* Trades a few megabytes for speed, in a tool of few threads that fills many middling buffers:
 * faulting in a small page costs as much as parsing several kilobytes. Call it first. */
void tl_heap_use_huge_pages(void);

/* A growable array. Zero is empty; release with free(vec.at). */
#define TL_VEC(type)                                                                               \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t n, cap;                                                                             \
    }

/* Makes room for `wanted` items; new room is zeroed. */
__attribute__((returns_nonnull)) void *tl_grow(void *items, size_t *cap, size_t wanted,
                                               size_t item_size);

#define TL_RESERVE(vec, wanted)                                                                    \
    ((void)(TL_UNLIKELY((wanted) > (vec).cap || !(vec).at) &&                                      \
            ((vec).at = tl_grow((vec).at, &(vec).cap, wanted, sizeof *(vec).at))))
/* A pointer to a new last item, which the caller fills in. */
#define TL_APPEND(vec) (TL_RESERVE(vec, (vec).n + 1), &(vec).at[(vec).n++])
/* A pointer to item `index`, the array being extended with zeros to hold it. */
#define TL_SLOT(vec, index)                                                                        \
    ((void)(TL_UNLIKELY((size_t)(index) >= (vec).n) &&                                             \
            (TL_RESERVE(vec, (size_t)(index) + 1), (vec).n = (size_t)(index) + 1)),                \
     &(vec).at[index])
#define TL_EACH(item, vec)                                                                         \
    for (__typeof__((vec).at + 0)(item) = (vec).at; (item) && (item) < (vec).at + (vec).n; (item)++)
/* As qsort, but quick for what is in order already, as much of a trace is. */
void tl_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));
int tl_by_real(const void *a, const void *b);
#define TL_SORT(vec, compare) tl_sort((vec).at, (vec).n, sizeof *(vec).at, compare)
/* A binary search: how many of the indexes below `count` pass `test`, an expression in `index`.
 * Those that do must come first. */
#define TL_COUNT_WHILE(index, count, test)                                                         \
    ({                                                                                             \
        size_t passed_ = 0;                                                                        \
        for (size_t failed_ = (count); passed_ < failed_;) {                                       \
            const size_t index = (passed_ + failed_) / 2;                                          \
            if (test)                                                                              \
                passed_ = (index) + 1;                                                             \
            else                                                                                   \
                failed_ = (index);                                                                 \
        }                                                                                          \
        passed_;                                                                                   \
    })

/* Many small allocations with one lifetime. Zero is empty. */
struct tl_arena {
    struct tl_arena_block *blocks;
    char *next;
    size_t left, total;
};

__attribute__((returns_nonnull)) void *tl_arena_alloc(struct tl_arena *arena, size_t size);
/* A padded, NUL-terminated copy. Absent stays absent. */
struct tl_str tl_arena_copy(struct tl_arena *arena, struct tl_str text);
void tl_arena_free(struct tl_arena *arena);
