/* The graph of nodes and links, in Graphviz's language. */
#pragma once

#include "dot/palette.h"
#include "stream/results.h"

enum tl_metric { TL_METRIC_TIME, TL_METRIC_SIZE, TL_METRIC_BATCHES, TL_METRIC_COUNT, TL_METRICS };
extern const char *const tl_metric_words[TL_METRICS];

struct tl_dot_options {
    enum tl_metric metric;
    enum tl_palette palette;
    const char *scope; /* a path, name, id or address; NULL for everything */
    int64_t depth;     /* levels of scopes to open */
};

/* Returns 0, or -1 if `scope` does not name exactly one scope. */
int tl_dot_write(const struct tl_dot_options *options, const struct tl_results *results,
                 struct tl_buf *out, struct tl_error *error);
