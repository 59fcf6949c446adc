/* The clocks of a trace, and conversion to its primary one by way of snapshots. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"

struct perfetto_clock {
    uint32_t number;
    int64_t multiplier, latest;
    bool is_incremental, is_private; /* to one sequence */
    TL_VEC(struct perfetto_bridge *) bridges;
    /* The first step towards the trace's clock, or NULL, as of `version`. */
    struct perfetto_bridge *step;
    size_t version;
};

/* Zero is empty. */
struct perfetto_clocks {
    struct tl_map by_id, bridges;
    struct perfetto_clock *primary; /* boot time unless a snapshot names another */
    size_t version;
    bool has_snapshot, is_fixed;
};

struct perfetto_clock *perfetto_clock(struct perfetto_clocks *clocks, uint32_t sequence,
                                      uint32_t id);
void perfetto_clocks_snapshot(struct perfetto_clocks *clocks, uint32_t sequence,
                              struct tl_str snapshot, bool *malformed);
/* False if no snapshot so far leads from `clock` to the trace's. NULL is the trace's own clock. */
bool perfetto_clocks_convert(struct perfetto_clocks *clocks, struct perfetto_clock *clock,
                             int64_t *ns);
void perfetto_clocks_free(struct perfetto_clocks *clocks);

/* A packet's timestamp in nanoseconds on its own clock, which this may advance. */
TL_INLINE int64_t perfetto_clock_read(struct perfetto_clock *clock, uint64_t stamp)
{
    int64_t ns = (int64_t)stamp * clock->multiplier;
    return clock->is_incremental ? clock->latest += ns : ns;
}
