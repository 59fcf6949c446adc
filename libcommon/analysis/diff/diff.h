/* Compares runs of a program: one or several on each side. */
#pragma once

#include "analysis/stages.h"
#include "base/distribution.h"
#include "base/ranked.h"
#include "stream/results.h"

#define TL_DIFF_STAGE "diff"

enum tl_side { TL_BASE, TL_NEW, TL_SIDES };

enum tl_diff_metric {
    TL_DIFF_SELF,
    TL_DIFF_TOTAL,
    TL_DIFF_COUNT,
    TL_DIFF_MEAN,
    TL_DIFF_P50,
    TL_DIFF_P90,
    TL_DIFF_P99,
    TL_DIFF_MAX,
    TL_DIFF_OPEN,
    TL_DIFF_PEAK,
    TL_DIFF_METRICS
};
extern const char *const tl_diff_metric_words[TL_DIFF_METRICS];

TL_INLINE bool tl_diff_is_time(enum tl_diff_metric metric)
{
    return metric != TL_DIFF_COUNT && metric < TL_DIFF_OPEN;
}

struct tl_diff_run {
    enum tl_side side;
    char *path;
    struct tl_reader reader;
    struct tl_results results;
    int64_t steps, work;
    double scale; /* 1, or one over its steps */
};

/* What one run has of one subject. */
struct tl_diff_figures {
    struct tl_distribution durations;
    int64_t self, total, open;
    double peak;
};

/* Something that is compared: a name, a node, a peak size or a call path. */
struct tl_diff_subject {
    struct tl_key key;
    const char *by;
    struct tl_str kind, name, unit;
    struct tl_str node;   /* its id in the run whose summary is written */
    struct tl_str parent; /* the key of a call path's parent */
    bool seen[TL_SIDES];

    /* Medians over the runs of each side; NAN where a side has none. */
    double medians[TL_SIDES][TL_DIFF_METRICS];
    bool is_judged, is_regression, is_improvement;
    struct tl_diff_figures runs[];
};

struct tl_diff {
    /* Set by the caller. */
    enum tl_diff_metric metric;
    double threshold, min_change;
    struct tl_words names;
    TL_VEC(struct tl_diff_run) runs;

    size_t run_counts[TL_SIDES];
    struct tl_diff_run *shown; /* the new run of median work */
    bool per_step, only_async;
    struct tl_table subjects, paths;
    size_t matched, regressions;
    double *values; /* room for one figure of every run */
};

/* Reads every run, finishing its stages. */
void tl_diff_load(struct tl_diff *diff, const struct tl_stage_options *options);
/* Finds the subjects, and each run's figures for them. */
void tl_diff_match(struct tl_diff *diff);
void tl_diff_match_paths(struct tl_diff *diff);
/* Takes medians, and decides which changes are real. */
void tl_diff_judge(struct tl_diff *diff);
/* Writes the shown run's summary, then the comparison. Names each regression on stderr if `gating`.
 */
void tl_diff_write(struct tl_diff *diff, struct tl_buf *out, bool gating);
/* Ends the stream, closes `out`, frees the comparison and returns 1 if any input was partial. */
int tl_diff_close(struct tl_diff *diff, struct tl_buf *out);

/* For the files above. */
TL_INLINE size_t tl_diff_subject_size(const struct tl_diff *diff)
{
    return sizeof(struct tl_diff_subject) + diff->runs.n * sizeof(struct tl_diff_figures);
}

/* For tl_ranked_sort, to put the largest first. `amount` is not negative. */
TL_INLINE uint64_t tl_diff_rank(double amount)
{
    uint64_t bits;
    memcpy(&bits, &amount, sizeof bits);
    return ~bits;
}

/* `name` with the digits after each '#', or with `every_number` all digits, as N. It replaces the
 * contents of `out`. */
struct tl_str tl_diff_fold(struct tl_buf *out, struct tl_str name, bool every_number);
/* The larger of the two sides' median totals, or 0. */
double tl_diff_weight(const struct tl_diff *diff, struct tl_diff_subject *subject);
/* The change in `metric`, a side without the subject counting as 0. */
double tl_diff_change(const struct tl_diff_subject *subject, enum tl_diff_metric metric);
