#include "base/ranked.h"

#include "base/alloc.h"

enum { FEW = 40 };

static void insertion_sort(struct tl_ranked *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct tl_ranked moving = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].rank > moving.rank; at--)
            items[at] = items[at - 1];
        items[at] = moving;
    }
}

/* By the highest eight bits in which the ranks differ, and so on down. */
static void radix_sort(struct tl_ranked *items, struct tl_ranked *spare, size_t count)
{
    uint64_t differing = 0;
    bool is_in_order = true;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].rank ^ items[0].rank;
        is_in_order &= items[i].rank >= items[i - 1].rank;
    }
    if (is_in_order)
        return;
    if (count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    int shift = TL_MAX(56 - __builtin_clzll(differing), 0);
    size_t ends[257] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(items[i].rank >> shift & 255) + 1]++;
    for (size_t i = 1; i < 256; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[items[i].rank >> shift & 255]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t i = 0, start = 0; i < 256; start = ends[i++])
        if (ends[i] - start > 1)
            radix_sort(items + start, spare, ends[i] - start);
}

void tl_ranked_sort(struct tl_ranked *items, size_t count)
{
    struct tl_ranked *spare = count > FEW ? tl_realloc(NULL, count * sizeof *spare) : NULL;
    radix_sort(items, spare, count);
    free(spare);
}

size_t tl_ranked_find(const struct tl_ranked *items, size_t count, uint64_t rank)
{
    return TL_COUNT_WHILE(i, count, items[i].rank < rank);
}
