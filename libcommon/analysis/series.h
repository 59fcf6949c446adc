/* A value over time, in a bounded number of points that keep every peak. Samples share a point
 * when they fall in one power-of-two bucket, the narrowest that leaves few enough. */
#pragma once

#include "base/json_fields.h"

struct tl_point {
    int64_t ts, last_ts;
    double low, high, value;
};

/* Zero is empty. */
struct tl_series {
    int64_t count;
    int shift;
    TL_VEC(struct tl_point) points;
};

/* How many points each of `series_count` series may have. */
size_t tl_series_limit(size_t series_count);
void tl_series_add(struct tl_series *series, size_t limit, int64_t ts, double value);
/* The extremes and last value of a series that is not empty, as one point. */
struct tl_point tl_series_whole(const struct tl_series *series);
/* Puts count, min, max, last, width and the arrays ts, low, high and value. */
void tl_series_put(struct tl_buf *out, struct tl_series *series, size_t limit);
/* Merges in what tl_series_put wrote. */
void tl_series_read(struct tl_series *series, size_t limit, const struct tl_fields *fields);
void tl_series_free(struct tl_series *series);
