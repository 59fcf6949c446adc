#include "order/graph.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "base/utf8.h"

/* Each path repeats its ancestors' names, so these bound what a small input can ask for. */
enum { LONGEST_STEP = 200, LONGEST_PATH = 4096 };

static void queue_node(struct tl_graph *graph, struct tl_graph_node *node)
{
    if (!node->queued)
        *TL_APPEND(graph->queued_nodes) = node;
    node->queued = true;
}

static void queue_edge(struct tl_graph *graph, struct tl_graph_edge *edge)
{
    if (!edge->queued)
        *TL_APPEND(graph->queued_edges) = edge;
    edge->queued = true;
}

static uint64_t stream_id(struct tl_graph *graph, const char *type, uint64_t id)
{
    return graph->is_private ? tl_recorder_own_id(graph->recorder, type, id)
                             : tl_recorder_run_id(graph->recorder, type, id);
}

struct tl_str tl_graph_keep(struct tl_graph *graph, struct tl_str text)
{
    return tl_arena_copy(&graph->arena, text);
}

struct tl_graph_node *tl_graph_node(struct tl_graph *graph, uint64_t id)
{
    struct tl_graph_node *node = tl_map_get(&graph->node_ids, id);
    if (TL_LIKELY(node))
        return node;
    node = *TL_APPEND(graph->nodes) = tl_arena_alloc(&graph->arena, sizeof *node);
    *node = (struct tl_graph_node){
        .id = id,
        .label = tl_recorder_node(graph->recorder, stream_id(graph, "node", id)),
        .created = TL_NONE,
        .dropped = TL_NONE};
    tl_map_put(&graph->node_ids, id, node);
    queue_node(graph, node);
    return node;
}

struct tl_graph_edge *tl_graph_edge(struct tl_graph *graph, uint64_t id)
{
    struct tl_graph_edge *edge = tl_map_get(&graph->edge_ids, id);
    if (TL_LIKELY(edge))
        return edge;
    struct tl_buf member = {0};
    tl_put_id(&member, "edge", stream_id(graph, "edge", id));
    edge = *TL_APPEND(graph->edges) = tl_arena_alloc(&graph->arena, sizeof *edge);
    *edge = (struct tl_graph_edge){.id = id,
                                   .member = tl_graph_keep(graph, tl_buf_text(&member)),
                                   .from_port = TL_NONE,
                                   .to_port = TL_NONE};
    tl_buf_free(&member);
    tl_map_put(&graph->edge_ids, id, edge);
    queue_edge(graph, edge);
    return edge;
}

void tl_graph_describe(struct tl_graph *graph, struct tl_graph_node *node)
{
    node->described = true;
    node->written = false;
    queue_node(graph, node);
}

void tl_graph_connect(struct tl_graph *graph, struct tl_graph_edge *edge)
{
    edge->connected = true;
    queue_edge(graph, edge);
}

void tl_graph_drop(struct tl_graph *graph, struct tl_graph_node *node, int64_t ts)
{
    node->dropped = ts;
    queue_node(graph, node);
}

void tl_graph_arrange(struct tl_graph *graph, struct tl_graph_node *node)
{
    node->arranged = true;
    queue_node(graph, node);
}

/* Until the path is fixed, `path` holds just its last step. */
static void name_step(struct tl_graph *graph, struct tl_graph_node *node, struct tl_buf *text)
{
    struct namesakes {
        struct tl_key parent_and_name;
        int64_t count;
    };
    struct tl_str name = tl_utf8_prefix(node->name->key.text, LONGEST_STEP);
    text->n = 0;
    tl_buf_printf(text, "%" PRIx64 "/", node->parent ? node->parent->label->hash : 0);
    size_t start = text->n;
    tl_buf_add(text, name);
    struct namesakes *namesakes =
        tl_table_get(&graph->namesakes, tl_buf_text(text), sizeof *namesakes, NULL);
    if (++namesakes->count > 1)
        tl_buf_printf(text, "#%" PRId64, namesakes->count);
    node->path = tl_graph_keep(graph, tl_str_after(tl_buf_text(text), start));
}

static void fix_path(struct tl_graph *graph, struct tl_graph_node *node, struct tl_buf *text)
{
    const struct tl_graph_node *parent = node->parent;
    if (!node->path.p || !parent)
        return;
    if (!parent->path.p || !parent->written || parent->path.n > LONGEST_PATH) {
        node->path = TL_NO_STR;
        return;
    }
    text->n = 0;
    tl_buf_add(text, parent->path);
    tl_buf_putc(text, '/');
    tl_buf_add(text, node->path);
    node->path = tl_graph_keep(graph, tl_buf_text(text));
}

static void put_time(struct tl_graph *graph, struct tl_buf *out, const char *key, int64_t ts)
{
    if (ts != TL_NONE)
        tl_put_int(out, key, tl_recorder_time(graph->recorder, ts));
}

static void put_node(struct tl_buf *out, const char *key, const struct tl_graph_node *node)
{
    if (node)
        tl_put_json(out, key, node->label->json);
}

static void write_node(struct tl_graph *graph, struct tl_graph_node *node, struct tl_buf *text)
{
    struct tl_buf *out = tl_recorder_open(graph->recorder, "node");
    put_node(out, "node", node);
    if (!node->written) {
        fix_path(graph, node, text);
        put_node(out, "parent", node->parent);
        tl_put_word(out, "kind", node->kind);
        tl_put_json(out, "name", node->name ? node->name->json : TL_NO_STR);
        tl_put_wide(out, "id", node->id);
        tl_buf_add(out, node->members);
        tl_put_text(out, "path", node->path);
        put_time(graph, out, "created", node->created);
    }
    if (node->arranged)
        tl_put_bool(out, "arranged", true);
    put_time(graph, out, "dropped", node->dropped);
    tl_record_close(out);
    node->written = true;
    node->queued = node->visited = false;
}

static void write_edge(struct tl_graph *graph, struct tl_graph_edge *edge)
{
    struct tl_buf *out = tl_recorder_open(graph->recorder, "edge");
    tl_buf_add(out, edge->member);
    put_node(out, "from", edge->from);
    put_node(out, "to", edge->to);
    tl_put_int(out, "from_port", edge->from_port);
    tl_put_int(out, "to_port", edge->to_port);
    tl_put_wide(out, "id", edge->id);
    tl_buf_add(out, edge->members);
    tl_record_close(out);
    edge->queued = false;
}

static int by_id(const void *a, const void *b)
{
    return TL_ORDER((*(struct tl_graph_node *const *)a)->id,
                    (*(struct tl_graph_node *const *)b)->id);
}

void tl_graph_declare(struct tl_graph *graph)
{
    struct tl_buf text = {0};
    TL_VEC(struct tl_graph_node *) lineage = {0};
    TL_SORT(graph->queued_nodes, by_id);
    TL_EACH (node, graph->queued_nodes)
        if (!(*node)->written && (*node)->name && !(*node)->orphan)
            name_step(graph, *node, &text);
    TL_EACH (queued, graph->queued_nodes) {
        /* `visited` ends the climb in a trace whose parents form a cycle. */
        for (struct tl_graph_node *node = *queued; node && node->queued && !node->visited;
             node = node->parent) {
            node->visited = true;
            *TL_APPEND(lineage) = node;
        }
        while (lineage.n)
            write_node(graph, lineage.at[--lineage.n], &text);
    }
    TL_EACH (edge, graph->queued_edges)
        write_edge(graph, *edge);
    graph->queued_nodes.n = graph->queued_edges.n = 0;
    free(lineage.at);
    tl_buf_free(&text);
}

void tl_graph_free(struct tl_graph *graph)
{
    free(graph->nodes.at);
    free(graph->edges.at);
    free(graph->queued_nodes.at);
    free(graph->queued_edges.at);
    tl_map_free(&graph->node_ids);
    tl_map_free(&graph->edge_ids);
    tl_table_free(&graph->namesakes);
    tl_arena_free(&graph->arena);
}
