/* Clock offsets between sources, from the fact that no message arrives before it is sent. */
#pragma once

#include "base/map.h"
#include "stream/catalog.h"

struct tl_clock {
    const struct tl_source *source; /* NULL if no message joins it to another */
    int64_t offset, error;          /* `error` is TL_NONE if messages bound it on one side only */
    bool drifts;                    /* no constant offset fits every message */
};

/* Zero is empty. */
struct tl_clocks {
    struct tl_map bounds; /* by pair of sources */
    TL_VEC(struct tl_bound *) all;
    struct tl_arena arena;
    TL_VEC(struct tl_clock) by_source;
};

/* `latency` is a message's, before any correction. */
void tl_clocks_bound(struct tl_clocks *clocks, const struct tl_source *from,
                     const struct tl_source *to, int64_t latency);
void tl_clocks_solve(struct tl_clocks *clocks);
/* What to add to a latency, as last solved. */
int64_t tl_clocks_correction(const struct tl_clocks *clocks, const struct tl_source *from,
                             const struct tl_source *to);
/* Writes the `clock` records, and a finding if clocks drift. */
void tl_clocks_write(const struct tl_clocks *clocks, const struct tl_catalog *catalog,
                     const char *stage, struct tl_buf *out);
void tl_clocks_free(struct tl_clocks *clocks);
