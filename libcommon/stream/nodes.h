/* The graph that a catalog's nodes and edges form. */
#pragma once

#include "stream/catalog.h"

/* In the order that the producer numbered them, whatever order they were declared in. */
int tl_node_compare(const struct tl_node *a, const struct tl_node *b);
int tl_edge_compare(const struct tl_edge *a, const struct tl_edge *b);
/* Each list ends with NULL. The caller frees it. */
const struct tl_node **tl_nodes_in_order(const struct tl_catalog *catalog);
const struct tl_edge **tl_edges_in_order(const struct tl_catalog *catalog);

/* Whether it is of a kind that holds other nodes. */
bool tl_node_is_scope(const struct tl_node *node);
const struct tl_node *tl_node_root(const struct tl_node *node);

/* An edge at a scope's boundary names the scope, from whichever side. These tell the inner side:
 * the edge continues one of the scope's inputs, or feeds one of its outputs. */
bool tl_edge_starts_inside(const struct tl_edge *edge);
bool tl_edge_ends_inside(const struct tl_edge *edge);
