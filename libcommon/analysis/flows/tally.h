/* What is kept of the pairs that are found: their statistics, the clocks, and the flows. It is
 * worked out on a second thread, while the first reads and matches. */
#pragma once

#include "analysis/flows/traffic.h"
#include "base/conveyor.h"

struct tl_tallied {
    struct tl_flows flows;
    struct tl_traffic traffic;
    struct tl_clocks clocks;
    struct tl_sorter crossing; /* flows whose latency waits for the clocks */
    uint64_t crossing_count;
};

struct tl_tally {
    struct tl_catalog *catalog;
    struct tl_conveyor entries;
};

/* `detail` is how many flows to keep, or TL_DETAIL_ALL. */
struct tl_tally tl_tally_new(struct tl_catalog *catalog, int64_t detail);
/* A pair that is not `shown` counts in the statistics alone. */
void tl_tally_pair(struct tl_tally *tally, const struct tl_end *send, const struct tl_end *recv,
                   bool shown);
/* Counts an unpaired end; with `change` -1, takes back an earlier count of it. */
void tl_tally_unpaired(struct tl_tally *tally, const struct tl_end *end, int change);
/* Everything so far, which is the caller's to use until more is tallied. */
struct tl_tallied *tl_tally_wait(struct tl_tally *tally);
/* The same, with the clocks solved and every latency corrected by them. */
struct tl_tallied *tl_tally_correct(struct tl_tally *tally);
void tl_tally_free(struct tl_tally *tally);
