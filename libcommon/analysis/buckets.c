#include "analysis/buckets.h"

#include "base/json_write.h"
#include "stream/vocabulary.h"

size_t tl_share_of(size_t budget, size_t sharers, size_t least, size_t most)
{
    size_t share = most;
    while (share > least && share * sharers > budget)
        share /= 2;
    return share;
}

int tl_width_shift(int64_t width)
{
    /* Rounded, because jq 1.6 may not keep every digit of a large power of two. */
    return width > 1 ? TL_MIN(63 - __builtin_clzll((uint64_t)width + (uint64_t)width / 2), 62) : 0;
}

/* `low` and `high` are bucket numbers at `shift`, and take in every bucket there is. */
static void reshape(struct tl_buckets *new, const struct tl_buckets *old, size_t limit, int shift,
                    int64_t low, int64_t high)
{
    for (; (uint64_t)(high - low) >= limit; shift++) {
        low >>= 1;
        high >>= 1;
    }
    uint32_t count = (uint32_t)(high - low + 1);
    *new = (struct tl_buckets){.first = low,
                               .count = count,
                               .cap = (uint32_t)TL_MIN(2 * (size_t)count, limit),
                               .shift = (uint8_t)shift,
                               .columns = old->columns};
    new->cells = tl_alloc((size_t) new->cap *new->columns * sizeof *new->cells);
    for (uint32_t i = 0; i < old->count; i++) {
        int64_t *joined =
            new->cells + (((old->first + i) >> (shift - old->shift)) - low) * new->columns;
        for (int column = 0; column < new->columns; column++)
            joined[column] += old->cells[i * old->columns + column];
    }
}

static void cover(struct tl_buckets *buckets, size_t limit, int shift, int64_t from, int64_t last)
{
    int64_t low = from >> shift, high = last >> shift;
    if (buckets->count) {
        low = TL_MIN(low, buckets->first >> (shift - buckets->shift));
        high = TL_MAX(high, (buckets->first + buckets->count - 1) >> (shift - buckets->shift));
    }
    if (shift == buckets->shift && low == buckets->first && (uint64_t)(high - low) < buckets->cap) {
        buckets->count = (uint32_t)(high - low + 1);
        return;
    }
    struct tl_buckets old = *buckets;
    reshape(buckets, &old, limit, shift, low, high);
    free(old.cells);
}

void tl_buckets_cover(struct tl_buckets *buckets, size_t limit, int64_t from, int64_t last)
{
    cover(buckets, limit, buckets->shift, from, last);
}

void tl_buckets_spread(struct tl_buckets *buckets, size_t limit, int column, int64_t from,
                       int64_t to)
{
    tl_buckets_cover(buckets, limit, from, to - 1);
    int64_t width = INT64_C(1) << buckets->shift;
    for (int64_t *cell = tl_buckets_at(buckets, limit, from) + column; from < to;
         cell += buckets->columns) {
        int64_t part = TL_MIN(width - (from & (width - 1)), to - from);
        *cell += part;
        from += part;
    }
}

void tl_buckets_put(struct tl_buf *out, const struct tl_buckets *buckets, size_t limit,
                    const char *const *names)
{
    if (!buckets->count)
        return;
    struct tl_buckets shown;
    reshape(&shown, buckets, limit, buckets->shift, buckets->first,
            buckets->first + buckets->count - 1);
    int64_t width = INT64_C(1) << shown.shift;
    tl_put_int(out, "start", shown.first * width);
    tl_put_int(out, "width", width);
    for (int column = 0; column < shown.columns; column++) {
        tl_put_open(out, names[column], '[');
        for (uint32_t i = 0; i < shown.count; i++)
            tl_put_int(out, NULL, shown.cells[i * shown.columns + column]);
        tl_put_close(out, ']');
    }
    tl_buckets_free(&shown);
}

void tl_buckets_read(struct tl_buckets *buckets, size_t limit, const struct tl_fields *fields,
                     const char *const *names)
{
    int64_t start = tl_field_int(fields, "start", TL_NONE),
            width = tl_field_int(fields, "width", 0);
    if (start < -TL_LATEST || width <= 0)
        return;
    int shift = tl_width_shift(width);
    width = INT64_C(1) << shift;
    cover(buckets, limit, TL_MAX(shift, buckets->shift), start, start);
    for (int column = 0; column < buckets->columns; column++) {
        struct tl_str array = tl_field_json(fields, names[column]);
        for (int64_t ts = start, value; (value = tl_next_int(&array, -1)) >= 0; ts += width) {
            tl_buckets_at(buckets, limit, ts)[column] += value;
            if (ts > INT64_MAX - width)
                break;
        }
    }
}

void tl_buckets_free(struct tl_buckets *buckets)
{
    free(buckets->cells);
    *buckets = (struct tl_buckets){.columns = buckets->columns};
}
