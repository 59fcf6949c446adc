/* Each node's results gathered in one place, for renderers that show the tree of nodes. */
#pragma once

#include "stream/results.h"

struct tl_node_result {
    const struct tl_node *node; /* NULL for the top level */
    /* Over all sources. The last four are TL_NONE where there is no such result. */
    int64_t count, self, total;
    int64_t inputs, outputs, max_size, batches;
    TL_VEC(struct tl_node_result *) children; /* in the producer's order */
};

struct tl_node_results {
    struct tl_catalog *catalog;
    struct tl_node_result *by_index, top;
    size_t count;
};

void tl_node_results_gather(struct tl_node_results *all, const struct tl_results *results);
/* For the node that member `key` names, or NULL. */
struct tl_node_result *tl_node_result_of(const struct tl_node_results *all,
                                         struct tl_fields *fields, const char *key);
void tl_node_results_free(struct tl_node_results *all);
