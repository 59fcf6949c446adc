#include "analysis/series.h"

#include <math.h>

#include "analysis/buckets.h"
#include "base/json_write.h"

enum { POINT_BUDGET = 32 << 10, FEWEST_POINTS = 8, MOST_POINTS = 2048, WIDEST_SHIFT = 62 };

size_t tl_series_limit(size_t series_count)
{
    return tl_share_of(POINT_BUDGET, series_count, FEWEST_POINTS, MOST_POINTS);
}

static void absorb(struct tl_point *point, const struct tl_point *other)
{
    point->ts = TL_MIN(point->ts, other->ts);
    point->low = TL_MIN(point->low, other->low);
    point->high = TL_MAX(point->high, other->high);
    if (other->last_ts >= point->last_ts) {
        point->last_ts = other->last_ts;
        point->value = other->value;
    }
}

static void coarsen(struct tl_series *series, int shift)
{
    struct tl_point *points = series->points.at;
    size_t kept = 0;
    for (size_t i = 0; i < series->points.n; i++) {
        if (kept && points[kept - 1].ts >> shift == points[i].ts >> shift)
            absorb(&points[kept - 1], &points[i]);
        else
            points[kept++] = points[i];
    }
    series->points.n = kept;
    series->shift = shift;
}

static void fit(struct tl_series *series, size_t limit)
{
    while (series->points.n > limit && series->shift < WIDEST_SHIFT)
        coarsen(series, series->shift + 1);
}

static void add_point(struct tl_series *series, size_t limit, struct tl_point point)
{
    int64_t bucket = point.ts >> series->shift;
    size_t at = series->points.n;
    while (at > 0 && series->points.at[at - 1].ts >> series->shift > bucket)
        at--;
    if (at > 0 && series->points.at[at - 1].ts >> series->shift == bucket) {
        absorb(&series->points.at[at - 1], &point);
        return;
    }
    TL_RESERVE(series->points, series->points.n + 1);
    struct tl_point *slot = &series->points.at[at];
    memmove(slot + 1, slot, (series->points.n++ - at) * sizeof *slot);
    *slot = point;
    fit(series, limit);
}

void tl_series_add(struct tl_series *series, size_t limit, int64_t ts, double value)
{
    series->count++;
    add_point(series, limit, (struct tl_point){ts, ts, value, value, value});
}

struct tl_point tl_series_whole(const struct tl_series *series)
{
    struct tl_point whole = series->points.at[0];
    TL_EACH (point, series->points)
        absorb(&whole, point);
    return whole;
}

static void put_column(struct tl_buf *out, const char *key, const struct tl_series *series,
                       size_t offset)
{
    tl_put_open(out, key, '[');
    TL_EACH (point, series->points)
        tl_put_real(out, NULL, *(const double *)((const char *)point + offset));
    tl_put_close(out, ']');
}

void tl_series_put(struct tl_buf *out, struct tl_series *series, size_t limit)
{
    tl_put_int(out, "count", series->count);
    if (!series->points.n)
        return;
    fit(series, limit);
    struct tl_point whole = tl_series_whole(series);
    tl_put_real(out, "min", whole.low);
    tl_put_real(out, "max", whole.high);
    tl_put_real(out, "last", whole.value);
    tl_put_int(out, "width", INT64_C(1) << series->shift);
    tl_put_open(out, "ts", '[');
    TL_EACH (point, series->points)
        tl_put_int(out, NULL, point->ts);
    tl_put_close(out, ']');
    put_column(out, "low", series, offsetof(struct tl_point, low));
    put_column(out, "high", series, offsetof(struct tl_point, high));
    put_column(out, "value", series, offsetof(struct tl_point, value));
}

static double next_real(struct tl_str *array)
{
    struct tl_str item;
    return tl_next_item(array, &item) ? tl_value_real(item, NAN) : NAN;
}

void tl_series_read(struct tl_series *series, size_t limit, const struct tl_fields *fields)
{
    struct tl_str times = tl_field_json(fields, "ts"), lows = tl_field_json(fields, "low");
    struct tl_str highs = tl_field_json(fields, "high"), values = tl_field_json(fields, "value");
    int shift = tl_width_shift(tl_field_int(fields, "width", 1));
    series->count += tl_field_int(fields, "count", 0);
    coarsen(series, TL_MAX(series->shift, shift));
    for (;;) {
        int64_t ts = tl_next_int(&times, TL_NONE);
        struct tl_point point = {ts, ts, next_real(&lows), next_real(&highs), next_real(&values)};
        if (ts == TL_NONE || isnan(point.low) || isnan(point.high) || isnan(point.value))
            return;
        add_point(series, limit, point);
    }
}

void tl_series_free(struct tl_series *series)
{
    free(series->points.at);
    *series = (struct tl_series){0};
}
