/* `flow` records: all, or the most telling within a budget; by source, in order of sending. */
#pragma once

#include "analysis/flows/clocks.h"
#include "analysis/flows/ends.h"
#include "analysis/longest.h"
#include "base/sorter.h"

struct tl_flow_side {
    const struct tl_track *track;
    const struct tl_key *name; /* may be NULL */
    int64_t ts, dur;
};

struct tl_flow {
    struct tl_flow_side from, to;
    const struct tl_key *cat_json; /* may be NULL */
    struct tl_message message;
    int64_t step;
};

/* From the send's start to the receive's end, before clocks are corrected. */
TL_INLINE int64_t tl_flow_raw_latency(const struct tl_flow *flow)
{
    return flow->to.track->source->origin - flow->from.track->source->origin + flow->to.ts +
           flow->to.dur - flow->from.ts;
}

/* Zero but for the first two and `longest.budget` is empty. */
struct tl_flows {
    struct tl_catalog *catalog;
    bool keeps_all;
    struct tl_longest longest;
    struct tl_sorter in_order;
    size_t count;                               /* of those */
    TL_VEC(struct tl_flow_label) tracks, names; /* by index */
    struct tl_arena texts;
    struct tl_table edges;
};

/* All but what the ends' other members say, which tl_flow_read_members adds. */
void tl_flow_between(struct tl_catalog *catalog, const struct tl_end *send,
                     const struct tl_end *recv, struct tl_flow *flow);
void tl_flow_read_members(struct tl_flows *flows, struct tl_str sent, struct tl_str received,
                          struct tl_flow *flow);
/* Parses the reader's current `flow` record. False after rejecting it. */
bool tl_flow_read(struct tl_flows *flows, struct tl_reader *reader, struct tl_flow *flow);

/* For sorters. Packing takes at most TL_PACKED_FLOW bytes. */
#define TL_PACKED_FLOW 104
char *tl_flow_pack(char *out, const struct tl_flow *flow);
void tl_flow_unpack(const struct tl_flows *flows, const char *payload, struct tl_flow *flow);

void tl_flows_keep(struct tl_flows *flows, const struct tl_flow *flow);
/* Unless `final`, the flows are kept for another time. */
void tl_flows_write(struct tl_flows *flows, const struct tl_clocks *clocks, struct tl_buf *out,
                    bool final);
void tl_flows_free(struct tl_flows *flows);
