/* The groups behind `stat` records, for the folds that draw conclusions from them. */
#pragma once

#include "analysis/summary/fold.h"
#include "base/distribution.h"
#include "base/map.h"
#include "base/ranked.h"

enum tl_grouping {
    TL_BY_NAME,
    TL_BY_NODE,
    TL_BY_NODE_SOURCE,
    TL_BY_TRACK,
    TL_BY_PROCESS,
    TL_BY_FIELDS
};

/* How a group's time divides among sources: inclusive time, or for a node its self time. */
struct tl_spread {
    int64_t sources, min, max;
    const struct tl_source *slowest;
};

struct tl_stat {
    struct tl_key key; /* `by` and the key fields, as members */
    struct tl_distribution durations;
    int64_t inclusive, self, cpu, open, busy, idle, derived;
    uint8_t activities; /* a bit for each that has been seen */
    bool has_cpu;

    uint8_t by;   /* enum tl_grouping */
    uint8_t kind; /* of track, by name */
    union {
        const struct tl_key *name;
        const struct tl_node *node;
        const struct tl_track *track;
        const struct tl_key *pid; /* its JSON, or NULL */
    };
    const struct tl_source *source; /* by node and source, and by process */
    struct tl_spread merged;        /* from earlier results */
};

/* Self time that is neither idle nor derived: what rankings use. */
TL_INLINE int64_t tl_stat_work(const struct tl_stat *stat)
{
    return stat->self - stat->idle - stat->derived;
}

/* One group's spans on one track. */
struct tl_stat_cell {
    struct tl_stat *stat;
    const struct tl_source *source;
    struct tl_cover cover;
    int64_t inclusive, self;
    struct tl_stat_cell *also; /* another group that the same spans are in */
};

struct tl_stats {
    struct tl_summary_context *context;
    struct tl_table groups; /* of struct tl_stat, in no useful order: see tl_table_sorted */
    struct tl_map by_label, by_group;
    TL_VEC(struct tl_stat_cell *) by_track;
    TL_VEC(struct tl_ranked) cells; /* ranked by group and source */
    struct tl_arena arena;
    struct tl_buf key, value;
    struct tl_words groupings; /* from --by, without repeats */
    struct tl_fields args;
};

/* The group that a span is in under `by`. */
struct tl_stat *tl_stats_group_of(struct tl_stats *stats, const char *by,
                                  const struct tl_event *span);
/* The group that a `stat` record is for, or NULL if it does not say. */
struct tl_stat *tl_stats_group_of_result(struct tl_stats *stats, struct tl_fields *result);
bool tl_stats_is_default(const char *by);

/* Each group's spread, by its index. The caller frees it. */
struct tl_spread *tl_stats_spreads(struct tl_stats *stats);

void tl_stats_merge(void *stats, struct tl_fields *result);
void tl_stats_write(void *stats, struct tl_buf *out);
