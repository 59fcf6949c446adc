#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/diag.h"

enum {
    SMALLEST_BLOCK = 1 << 11,
    SMALL_ARRAY = 16 << 10,
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = 32 << 20,
    HINTED_HEAP = 32 << 20,
    ALIGNMENT = 16,
    CACHE_LINE = 64
};

struct tl_arena_block {
    struct tl_arena_block *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

static void *checked(void *memory)
{
    if (!memory)
        tl_die(TL_EXIT_FAILED, "out of memory");
    return memory;
}

/* Large tables are read at random, which small pages make slow. The hint covers every page of the
 * allocation, because realloc cannot remap one whose pages differ. */
static void *with_huge_pages(char *memory, size_t size)
{
    if (size >= 2 * HUGE_PAGE) {
        size_t before = (uintptr_t)memory % (size_t)getpagesize();
        madvise(memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

/* The first megabyte is left alone, for the smallest runs. */
void tl_heap_use_huge_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TOP_PAD, HINTED_HEAP);
    mallopt(M_ARENA_MAX, 1);
    char *volatile first = malloc(HUGE_PAGE / 2);
    char *from = first + HUGE_PAGE / 2;
    madvise(from - (uintptr_t)from % (size_t)getpagesize(), HINTED_HEAP, MADV_HUGEPAGE);
    free(first);
}

void *tl_alloc(size_t size)
{
    return with_huge_pages(checked(calloc(1, size ? size : 1)), size);
}

void *tl_alloc_aligned(size_t size)
{
    return checked(aligned_alloc(CACHE_LINE, (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE));
}

void *tl_realloc(void *old, size_t size)
{
    return with_huge_pages(checked(realloc(old, size ? size : 1)), size);
}

char *tl_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *tl_grow(void *items, size_t *cap, size_t wanted, size_t item_size)
{
    /* A large array is remapped, not copied, so it can grow by little. */
    size_t size = *cap * item_size, part = size < SMALL_ARRAY ? 1 : size < HUGE_PAGE ? 2 : 8;
    size_t grown = TL_MAX(wanted, *cap + *cap / part + 2);
    char *bytes =
        with_huge_pages(checked(reallocarray(items, grown, item_size)), grown * item_size);
    memset(bytes + *cap * item_size, 0, (grown - *cap) * item_size);
    *cap = grown;
    return bytes;
}

void tl_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *))
{
    size_t in_order = 1;
    while (in_order < count && compare((char *)items + (in_order - 1) * item_size,
                                       (char *)items + in_order * item_size) <= 0)
        in_order++;
    if (in_order < count)
        qsort(items, count, item_size, compare);
}

int tl_by_real(const void *a, const void *b)
{
    return TL_ORDER(*(const double *)a, *(const double *)b);
}

void *tl_arena_alloc(struct tl_arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size >= arena->left) {
        size_t usual = TL_MIN(arena->total / 2 + SMALLEST_BLOCK, LARGEST_BLOCK);
        size_t room = TL_MAX(size, usual);
        struct tl_arena_block *block = tl_alloc(sizeof *block + room + TL_PAD);
        block->previous = arena->blocks;
        *arena = (struct tl_arena){block, block->bytes, room, arena->total + room};
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

struct tl_str tl_arena_copy(struct tl_arena *arena, struct tl_str text)
{
    if (!text.p)
        return text;
    return (struct tl_str){memcpy(tl_arena_alloc(arena, text.n + 1), text.p, text.n), text.n};
}

void tl_arena_free(struct tl_arena *arena)
{
    for (struct tl_arena_block *block = arena->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (struct tl_arena){0};
}
