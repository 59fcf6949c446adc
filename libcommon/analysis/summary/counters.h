/* The series behind `series` records, for the folds that draw conclusions from them. */
#pragma once

#include "analysis/series.h"
#include "analysis/summary/fold.h"

struct tl_counters {
    struct tl_catalog *catalog;
    TL_VEC(struct tl_series *) by_track;
    /* Those of CPUs have a budget of their own, or thousands of process counters would blur them.
     */
    struct {
        size_t count, limit;
    } shares[2];
};

/* NULL if the track has no samples. */
struct tl_series *tl_counters_series(const struct tl_counters *counters,
                                     const struct tl_track *track);
