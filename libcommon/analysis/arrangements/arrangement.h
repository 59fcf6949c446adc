/* What is known of one arrangement on one source, or on all of them. */
#pragma once

#include "analysis/series.h"
#include "base/distribution.h"
#include "stream/catalog.h"

#define TL_ARRANGE_STAGE "arrange-stats"
#define TL_SPINE_LEVELS 64

/* Each figure, and how those of several sources combine. Sources hold different records at once,
 * so their sizes add up. */
/* clang-format off */
#define TL_ARRANGEMENT_FIGURES(X) \
    X(batches, SUM) X(merges, SUM) X(merges_begun, SUM) X(min_size, SUM) X(max_size, SUM) \
    X(mean_size, SUM) X(final_size, SUM) X(size_before_drop, SUM) X(drops, SUM) \
    X(dropped_records, SUM) X(shortfalls, SUM) X(shortfall_total, SUM) X(max_shares, MAX) \
    X(final_shares, MAX) X(batcher_events, SUM) X(max_batcher_records, SUM) \
    X(max_batcher_bytes, SUM) X(max_batcher_capacity, SUM) X(first, MIN) X(last_batch, MAX) \
    X(last, MAX) X(lifespan, MAX)
/* clang-format on */

struct tl_spine_level {
    int64_t merges, records, time;
};

struct tl_arrangement {
    const struct tl_node *node;
    const struct tl_source *source; /* NULL for all */
#define X(name, rule) int64_t name; /* TL_NONE until known */
    TL_ARRANGEMENT_FIGURES(X)
#undef X
    struct tl_distribution batch_lengths, merge_times;
    TL_VEC(struct tl_spine_level) levels;
    struct tl_series sizes;
    __int128 size_by_time; /* the integral behind `mean_size` */
};

void tl_arrangement_init(struct tl_arrangement *arrangement, const struct tl_node *node,
                         const struct tl_source *source);
/* Adds all but the series. */
void tl_arrangement_combine(struct tl_arrangement *all, struct tl_arrangement *other);
/* Puts the members of an `arrangement` record. */
void tl_arrangement_put(struct tl_buf *out, struct tl_arrangement *arrangement);
/* Adds what tl_arrangement_put wrote. */
void tl_arrangement_read(struct tl_arrangement *arrangement, const struct tl_fields *fields);
void tl_arrangement_free(struct tl_arrangement *arrangement);

/* The quarters of an arrangement's life, for telling whether it keeps growing. Zero is empty. */
struct tl_growth {
    int64_t peaks[4], held, batches;
};

void tl_growth_add(struct tl_growth *growth, const struct tl_arrangement *on_one_source);
bool tl_growth_is_steady(const struct tl_growth *growth);
void tl_growth_write(struct tl_buf *out, const struct tl_growth *growth, const struct tl_node *node,
                     int64_t others);
