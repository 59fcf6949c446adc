#include "base/distribution.h"

#include <math.h>

#include "base/json_scan.h"
#include "base/json_write.h"

static void merge_sums(struct tl_distribution *all, const struct tl_distribution *other)
{
    if (other->count <= 0)
        return;
    all->min = all->count ? TL_MIN(all->min, other->min) : other->min;
    all->max = TL_MAX(all->max, other->max);
    all->count += other->count;
    all->total += other->total;
    all->squares += other->squares;
}

void tl_distribution_merge(struct tl_distribution *all, struct tl_distribution *other)
{
    merge_sums(all, other);
    tl_sketch_merge(&all->sketch, &other->sketch);
}

void tl_distribution_shift(struct tl_distribution *all, int64_t amount)
{
    if (!amount || all->count <= 0)
        return;
    all->squares += (unsigned __int128)((__int128)amount *
                                        (2 * (__int128)all->total + (__int128)amount * all->count));
    all->total += amount * all->count;
    all->min += amount;
    all->max += amount;
    tl_sketch_shift(&all->sketch, amount);
}

int64_t tl_distribution_percentile(struct tl_distribution *all, int percent)
{
    int64_t rank = (int64_t)(((__int128)all->count * percent + 99) / 100);
    if (rank <= 1 || rank >= all->count)
        return rank <= 1 ? all->min : all->max;
    int64_t estimate = tl_sketch_value(&all->sketch, (uint64_t)rank);
    return TL_MIN(TL_MAX(estimate, all->min), all->max);
}

/* Of a sample. The large terms cancel as integers, so nothing is lost when the spread is small. */
static double standard_deviation(const struct tl_distribution *all)
{
    if (all->count < 2)
        return 0;
    __int128 whole = all->total / all->count, rest = all->total % all->count;
    unsigned __int128 explained =
        (unsigned __int128)(whole * whole * all->count + 2 * whole * rest);
    if (all->squares <= explained)
        return 0;
    double deviations =
        (double)(all->squares - explained) - (double)rest * (double)rest / (double)all->count;
    return sqrt(TL_MAX(deviations, 0) / (double)(all->count - 1));
}

void tl_distribution_put(struct tl_buf *out, struct tl_distribution *all)
{
    tl_put_int(out, "count", all->count);
    tl_put_int(out, "total", all->total);
    if (all->count <= 0)
        return;
    tl_put_int(out, "min", all->min);
    tl_put_int(out, "max", all->max);
    tl_put_int(out, "mean", (all->total + all->count / 2) / all->count);
    tl_put_real(out, "stddev", round(standard_deviation(all)));
    tl_put_int(out, "p50", tl_distribution_percentile(all, 50));
    tl_put_int(out, "p90", tl_distribution_percentile(all, 90));
    tl_put_int(out, "p99", tl_distribution_percentile(all, 99));
    tl_put_wide(out, "squares", (__int128)all->squares);
    tl_sketch_put(out, "sketch", &all->sketch);
}

void tl_distribution_read(struct tl_distribution *all, struct tl_fields *fields)
{
    struct tl_distribution other = {.count = tl_field_int(fields, "count", 0),
                                    .total = tl_field_int(fields, "total", 0),
                                    .min = tl_field_int(fields, "min", 0),
                                    .max = tl_field_int(fields, "max", 0)};
    struct tl_str digits = tl_field_text(fields, "squares");
    for (size_t i = 0; i < digits.n && tl_is_digit(digits.p[i]); i++)
        other.squares = other.squares * 10 + (unsigned)(digits.p[i] - '0');
    merge_sums(all, &other);
    tl_sketch_read(&all->sketch, tl_field_json(fields, "sketch"));
}

void tl_distribution_free(struct tl_distribution *all)
{
    tl_sketch_free(&all->sketch);
    *all = (struct tl_distribution){0};
}
