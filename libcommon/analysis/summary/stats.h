/* The groups behind `stat` records, for the folds that draw conclusions from them. */
#pragma once

#include "analysis/summary/fold.h"
#include "base/distribution.h"
#include "base/ranked.h"
#include "base/rows.h"

/* What sets a group apart from the others of its grouping. */
struct tl_group_key {
    enum tl_grouping by;
    const struct tl_key *subject; /* as in tl_stat */
    const struct tl_source *source;
    enum tl_track_kind kind;
};

/* The subject's index is its upper half. */
TL_INLINE uint64_t tl_group_number(struct tl_group_key key)
{
    return tl_map_key(key.subject->index,
                      (key.source ? key.source->id.index : key.kind) << 3 | key.by);
}

struct tl_stat {
    uint64_t key; /* its tl_group_number */
    union {
        const struct tl_key *subject;
        const struct tl_key *name;
        const struct tl_node *node;
        const struct tl_track *track;
        const struct tl_key *pid;     /* its JSON, which is empty if it is not known */
        const struct tl_key *members; /* by fields: `by` and those fields, as they are written */
    };
    struct tl_distribution durations;
    uint8_t by;         /* enum tl_grouping */
    uint8_t kind;       /* of track, by name */
    uint8_t activities; /* a bit for each that has been seen */
    bool has_cpu;
    int64_t inclusive, self, cpu, open, busy, idle, derived;
    const struct tl_source *source; /* by node and source, and by process */
};

/* Self time that is neither idle nor derived: what rankings use. */
TL_INLINE int64_t tl_group_work(const struct tl_stat *stat)
{
    return stat->self - stat->idle - stat->derived;
}

/* Settles a tie between two groups of one grouping, whatever order they came in. */
bool tl_stat_sorts_first(const struct tl_stat *a, const struct tl_stat *b);

/* How a group's time divides among sources: inclusive time, or for a node its self time. */
struct tl_spread {
    int64_t sources, min, max;
    const struct tl_source *slowest;
};

/* One group's spans on one track. */
struct tl_stat_cell {
    uint64_t key;   /* the track's index, and a label */
    uint32_t group; /* 1 + its index */
    uint32_t also;  /* 1 + the index of another cell that the same spans are in, or 0 */
    struct tl_cover cover;
    int64_t share; /* of the group's spread */
};

struct tl_stats {
    struct tl_summary_context *context;
    TL_ROWS(struct tl_stat) groups;
    TL_ROWS(struct tl_stat_cell) cells;
    TL_VEC(uint32_t) track_cells;    /* by track: 1 + an index */
    TL_VEC(struct tl_spread) merged; /* by group, from earlier results */
    struct tl_table field_keys;
    struct tl_buf key, value;
    struct tl_words groupings; /* from --by, without repeats */
    struct tl_fields args;
};

/* These find or add a group. It may move when another is added. */
struct tl_stat *tl_stats_group(struct tl_stats *stats, struct tl_group_key key);
/* `pid_json` may be absent. */
struct tl_stat *tl_stats_process(struct tl_stats *stats, const struct tl_source *source,
                                 struct tl_str pid_json);
/* The group that the reader's current span is in under a --by. */
struct tl_stat *tl_stats_group_of(struct tl_stats *stats, const char *by,
                                  const struct tl_event *span);
/* The group that a `stat` record is for, or NULL if it does not say. */
struct tl_stat *tl_stats_group_of_result(struct tl_stats *stats, struct tl_fields *result);

bool tl_stats_is_default(const char *by);
/* Puts `by` and the fields that it stands for. */
void tl_stat_put_key(struct tl_buf *out, const struct tl_stat *stat);

/* The `count` groups to write, in order; the caller frees it. Writes `other_names` for the rest. */
struct tl_ranked *tl_stats_choose(const struct tl_stats *stats, struct tl_buf *out, size_t *count);

void tl_stats_merge(void *stats, struct tl_fields *result);
void tl_stats_write(void *stats, struct tl_buf *out);
