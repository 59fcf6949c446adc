#include "base/sketch.h"

#include "base/json_fields.h"
#include "base/json_write.h"

enum { SHORTEST_ALLOCATED = 8, FEW = 16, LONGEST_LIST = 1024, BINS = 58 << 6, MARGIN = 32 };

static uint16_t *list_of(struct tl_sketch *sketch)
{
    return sketch->listed_count > TL_COUNT(sketch->few) ? sketch->listed : sketch->few;
}

static void list_bin(struct tl_sketch *sketch, unsigned bin)
{
    unsigned used = sketch->listed_count++;
    if (used == TL_COUNT(sketch->few))
        sketch->listed = memcpy(tl_realloc(NULL, SHORTEST_ALLOCATED * sizeof(uint16_t)),
                                sketch->few, sizeof sketch->few);
    else if (used >= SHORTEST_ALLOCATED && (used & (used - 1)) == 0)
        sketch->listed = tl_realloc(sketch->listed, sizeof(uint16_t) * 2 * used);
    list_of(sketch)[used] = (uint16_t)bin;
    sketch->is_sorted = false;
}

static void widen(struct tl_sketch *sketch, unsigned bin)
{
    unsigned first = bin > MARGIN ? bin - MARGIN : 0, end = bin + MARGIN;
    if (sketch->width) {
        first = TL_MIN(first, sketch->first);
        end = TL_MAX(end, (unsigned)sketch->first + sketch->width);
    }
    uint64_t *counts = tl_alloc((end - first) * sizeof *counts);
    if (sketch->width)
        memcpy(counts + (sketch->first - first), sketch->counts, sketch->width * sizeof *counts);
    free(sketch->counts);
    sketch->counts = counts;
    sketch->listed_count = 0;
    sketch->first = (uint16_t)first;
    sketch->width = (uint16_t)(end - first);
}

static void count_bin(struct tl_sketch *sketch, unsigned bin, uint64_t count)
{
    if (bin - sketch->first >= sketch->width)
        widen(sketch, bin);
    sketch->counts[bin - sketch->first] += count;
}

void tl_sketch_add_bin(struct tl_sketch *sketch, unsigned bin, uint64_t count)
{
    if (!sketch->width && count <= (uint64_t)(LONGEST_LIST - sketch->listed_count)) {
        while (count--)
            list_bin(sketch, bin);
        return;
    }
    if (!sketch->width) {
        struct tl_sketch list = *sketch;
        *sketch = (struct tl_sketch){0};
        for (unsigned i = 0; i < list.listed_count; i++)
            count_bin(sketch, list_of(&list)[i], 1);
        tl_sketch_free(&list);
    }
    count_bin(sketch, bin, count);
}

struct walk {
    unsigned at, bin;
    uint64_t count;
};

static void insertion_sort(uint16_t *list, unsigned count)
{
    for (unsigned i = 1; i < count; i++) {
        for (unsigned at = i; at > 0; at--) { /* to the start, which spares a branch */
            uint16_t before = list[at - 1], after = list[at];
            list[at - 1] = TL_MIN(before, after);
            list[at] = TL_MAX(before, after);
        }
    }
}

/* By the low and then the high six bits. */
static void radix_sort(uint16_t *list, unsigned count)
{
    _Static_assert(BINS <= 1 << 12, "two digits cover every bin");
    uint16_t spare[LONGEST_LIST], lows[65] = {0}, highs[65] = {0};
    for (unsigned i = 0; i < count; i++) {
        lows[(list[i] & 63) + 1]++;
        highs[(list[i] >> 6) + 1]++;
    }
    for (unsigned digit = 1; digit < 64; digit++) {
        lows[digit] += lows[digit - 1];
        highs[digit] += highs[digit - 1];
    }
    for (unsigned i = 0; i < count; i++)
        spare[lows[list[i] & 63]++] = list[i];
    for (unsigned i = 0; i < count; i++)
        list[highs[spare[i] >> 6]++] = spare[i];
}

static void sort_list(struct tl_sketch *sketch)
{
    if (!sketch->is_sorted)
        (sketch->listed_count <= FEW ? insertion_sort : radix_sort)(list_of(sketch),
                                                                    sketch->listed_count);
    sketch->is_sorted = true;
}

/* Steps to the next bin in use, smallest first. */
TL_INLINE bool next_bin(struct tl_sketch *sketch, struct walk *walk)
{
    if (walk->at == 0)
        sort_list(sketch);
    for (; walk->at < sketch->width; walk->at++) {
        if ((walk->count = sketch->counts[walk->at])) {
            walk->bin = sketch->first + walk->at++;
            return true;
        }
    }
    if (walk->at >= sketch->listed_count)
        return false;
    const uint16_t *list = list_of(sketch);
    walk->bin = list[walk->at];
    for (walk->count = 0; walk->at < sketch->listed_count && list[walk->at] == walk->bin;
         walk->at++)
        walk->count++;
    return true;
}

void tl_sketch_merge(struct tl_sketch *sketch, struct tl_sketch *other)
{
    for (struct walk walk = {0}; next_bin(other, &walk);)
        tl_sketch_add_bin(sketch, walk.bin, walk.count);
}

static int64_t middle_of(unsigned bin)
{
    if (bin < 128)
        return bin;
    unsigned shift = (bin >> 6) - 1;
    return (int64_t)(((uint64_t)(bin - (shift << 6)) << shift) + (1ULL << (shift - 1)));
}

void tl_sketch_shift(struct tl_sketch *sketch, int64_t amount)
{
    struct tl_sketch shifted = {0};
    for (struct walk walk = {0}; next_bin(sketch, &walk);)
        tl_sketch_add_bin(&shifted, tl_sketch_bin(middle_of(walk.bin) + amount), walk.count);
    tl_sketch_free(sketch);
    *sketch = shifted;
}

int64_t tl_sketch_value(struct tl_sketch *sketch, uint64_t rank)
{
    if (rank - 1 < sketch->listed_count) {
        sort_list(sketch);
        return middle_of(list_of(sketch)[rank - 1]);
    }
    struct walk walk = {0};
    for (uint64_t seen = 0; seen < rank && next_bin(sketch, &walk);)
        seen += walk.count;
    return middle_of(walk.bin);
}

void tl_sketch_put(struct tl_buf *out, const char *key, struct tl_sketch *sketch)
{
    unsigned before = 0;
    tl_put_open(out, key, '[');
    for (struct walk walk = {0}; next_bin(sketch, &walk); before = walk.bin) {
        char *gap = tl_write_digits(tl_start_member(out, NULL), walk.bin - before, false);
        *gap++ = ',';
        tl_buf_commit(out, tl_write_int(gap, (int64_t)walk.count));
    }
    tl_put_close(out, ']');
}

void tl_sketch_read(struct tl_sketch *sketch, struct tl_str array)
{
    for (int64_t bin = 0;;) {
        int64_t gap = tl_next_int(&array, -1), count = tl_next_int(&array, -1);
        if (gap < 0 || count < 0 || gap >= BINS - bin)
            return;
        bin += gap;
        tl_sketch_add_bin(sketch, (unsigned)bin, (uint64_t)count);
    }
}

void tl_sketch_free(struct tl_sketch *sketch)
{
    if (sketch->width || sketch->listed_count > TL_COUNT(sketch->few))
        free(sketch->counts);
    *sketch = (struct tl_sketch){0};
}
