/* `timeline`: the longest spans of each track, and the density of all of them. */
#pragma once

#include "analysis/buckets.h"
#include "analysis/longest.h"
#include "analysis/summary/fold.h"

enum { TL_DENSITY_STARTS, TL_DENSITY_BUSY, TL_DENSITY_STACKED, TL_DENSITY_COLUMNS };

struct tl_timeline_row {
    const struct tl_track *track;
    uint64_t track_hash;
    int64_t count, first, last;
    struct tl_buckets density;
    size_t *limit; /* of buckets, shared with the rows of its sort */
};

/* What a tl_kept holds. */
struct tl_timeline_span {
    int64_t ts, self, depth;
    uint32_t track; /* its index */
    /* Its label: the index of its node or else its name, and 1 + that of its category's JSON. */
    uint32_t subject, cat;
    uint8_t is_node, activity, work_class;
    char members[]; /* the other fields, not yet checked */
};

struct tl_timeline {
    struct tl_summary_context *context;
    int64_t detail;
    struct tl_longest longest;
    TL_VEC(struct tl_timeline_row *) by_track;
    /* Async lanes can be legion, so they share a budget apart from the other tracks. */
    size_t rows[2], limits[2];
    struct tl_buf members;
};

struct tl_timeline_row *tl_timeline_row(struct tl_timeline *timeline, const struct tl_track *track);
void tl_timeline_set_detail(struct tl_timeline *timeline, int64_t detail);
void tl_timeline_count(struct tl_timeline_row *row, const struct tl_brief *span);
void tl_timeline_offer(struct tl_timeline *timeline, struct tl_timeline_row *row,
                       const struct tl_event *span, struct tl_str members);

void tl_timeline_merge(void *timeline, struct tl_fields *result);
void tl_timeline_write(void *timeline, struct tl_buf *out);
