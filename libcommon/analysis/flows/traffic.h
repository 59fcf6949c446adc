/* `flow_stat`: the flows of each edge or name between two sources, and the ends left unpaired. */
#pragma once

#include "analysis/flows/flow.h"
#include "base/distribution.h"

/* An unpaired send has no `to`, and an unpaired receive no `from`. */
struct tl_route {
    const struct tl_key *edge;
    const struct tl_key *name, *cat_json; /* unless there is an edge */
    const struct tl_source *from, *to;
};

/* A change in the count of unpaired ends. */
struct tl_unpaired {
    struct tl_route route;
    bool ambiguous;
    int change;
};

/* All but its edge, which is among the end's other members. */
struct tl_unpaired tl_unpaired_of(const struct tl_end *end, int change);

/* Zero but for the first two is empty. */
struct tl_traffic {
    struct tl_catalog *catalog;
    struct tl_table *edges;
    struct tl_table rows, call_names;
    void *recent[1024]; /* rows, which are then found without hashing a whole route */
};

/* `correction` is the clocks' for this flow's sources. */
void tl_traffic_add(struct tl_traffic *traffic, const struct tl_flow *flow, int64_t correction);
void tl_traffic_unpaired(struct tl_traffic *traffic, const struct tl_unpaired *unpaired);
/* Merges an earlier `flow_stat`, which also bounds the clocks. */
void tl_traffic_merge(struct tl_traffic *traffic, struct tl_fields *result,
                      struct tl_clocks *clocks);
/* Brings the latencies added so far in line with newly solved clocks. */
void tl_traffic_correct(struct tl_traffic *traffic, const struct tl_clocks *clocks);
void tl_traffic_write(struct tl_traffic *traffic, struct tl_buf *out);
void tl_traffic_free(struct tl_traffic *traffic);
