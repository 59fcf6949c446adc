/* The nodes and edges of one source. A decoder fills them in as it learns of them, in any order,
 * and has them declared before the events that use them are written. */
#pragma once

#include "base/map.h"
#include "order/recorder.h"

struct tl_graph_node {
    uint64_t id;                  /* the producer's; the same on every source of the run */
    const struct tl_label *label; /* for events */

    /* For the decoder to set, followed by tl_graph_describe. */
    const char *kind;
    const struct tl_label *name;
    struct tl_graph_node *parent;
    bool orphan;           /* it has a parent that is not known, and so no path */
    struct tl_str members; /* more for the record, such as `addr`; see tl_graph_keep */
    int64_t created;       /* on the trace's clock, or TL_NONE */

    int64_t dropped;
    struct tl_str path;
    bool arranged, queued, described, visited, written;
};

struct tl_graph_edge {
    uint64_t id;
    struct tl_str member; /* `,"edge":"..."`, for endpoints */

    /* For the decoder to set, followed by tl_graph_connect. Ports may be TL_NONE. */
    struct tl_graph_node *from, *to;
    int64_t from_port, to_port;
    struct tl_str members;

    bool queued, connected;
};

/* Zero but for `recorder` is empty. */
struct tl_graph {
    struct tl_recorder *recorder;
    bool is_private; /* its ids mean nothing in the run's other sources */
    TL_VEC(struct tl_graph_node *) nodes, queued_nodes;
    TL_VEC(struct tl_graph_edge *) edges, queued_edges;
    struct tl_map node_ids, edge_ids;
    struct tl_table namesakes;
    struct tl_arena arena;
};

/* Each finds or makes its entry. One that is never described is declared with just its id. */
struct tl_graph_node *tl_graph_node(struct tl_graph *graph, uint64_t id);
struct tl_graph_edge *tl_graph_edge(struct tl_graph *graph, uint64_t id);

/* A node's path is fixed when it is next declared, so describe its ancestors by then. Siblings of
 * one name are numbered by id among those declared together. */
void tl_graph_describe(struct tl_graph *graph, struct tl_graph_node *node);
void tl_graph_connect(struct tl_graph *graph, struct tl_graph_edge *edge);
void tl_graph_drop(struct tl_graph *graph, struct tl_graph_node *node, int64_t ts);
/* Says that the node owns an arrangement. */
void tl_graph_arrange(struct tl_graph *graph, struct tl_graph_node *node);
/* A copy that lasts as long as the graph. */
struct tl_str tl_graph_keep(struct tl_graph *graph, struct tl_str text);

/* Writes what is new, parents first. Call it before advancing or closing the recorder, and after
 * the earliest event has been added. */
void tl_graph_declare(struct tl_graph *graph);
void tl_graph_free(struct tl_graph *graph);
