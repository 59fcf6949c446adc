/* What was sent along each edge of the graph, by all sources together. */
#pragma once

#include "stream/results.h"

struct tl_traffic {
    struct tl_key edge;
    int64_t records;
};

/* Fills `by_edge` with a struct tl_traffic for each edge that has any. */
void tl_traffic_gather(struct tl_table *by_edge, const struct tl_results *results);
