#include "stream/nodes.h"

/* Shorter first, which puts decimal numbers in order. */
static int compare_ids(struct tl_str a, struct tl_str b)
{
    return a.n != b.n ? TL_ORDER(a.n, b.n) : tl_str_compare(a, b);
}

int tl_node_compare(const struct tl_node *a, const struct tl_node *b)
{
    int order = compare_ids(a->producer_id, b->producer_id);
    return order ? order : compare_ids(a->id.text, b->id.text);
}

int tl_edge_compare(const struct tl_edge *a, const struct tl_edge *b)
{
    int order = compare_ids(a->producer_id, b->producer_id);
    return order ? order : compare_ids(a->id.text, b->id.text);
}

static int by_node(const void *a, const void *b)
{
    return tl_node_compare(*(void *const *)a, *(void *const *)b);
}

static int by_edge(const void *a, const void *b)
{
    return tl_edge_compare(*(void *const *)a, *(void *const *)b);
}

static void *in_order(const struct tl_table *table, int (*compare)(const void *, const void *))
{
    void **list = tl_alloc((table->all.n + 1) * sizeof *list);
    for (size_t i = 0; i < table->all.n; i++)
        list[i] = table->all.at[i];
    qsort(list, table->all.n, sizeof *list, compare);
    return list;
}

const struct tl_node **tl_nodes_in_order(const struct tl_catalog *catalog)
{
    return in_order(&catalog->nodes, by_node);
}

const struct tl_edge **tl_edges_in_order(const struct tl_catalog *catalog)
{
    return in_order(&catalog->edges, by_edge);
}

bool tl_node_is_scope(const struct tl_node *node)
{
    static const char *const kinds[] = {"dataflow", "scope", "network"};
    return tl_str_index(node->kind, kinds, TL_COUNT(kinds)) >= 0;
}

const struct tl_node *tl_node_root(const struct tl_node *node)
{
    while (node->parent)
        node = node->parent;
    return node;
}

static bool is_within(const struct tl_node *node, const struct tl_node *scope)
{
    return node && scope && (node->parent == scope || (node == scope && tl_node_is_scope(scope)));
}

bool tl_edge_starts_inside(const struct tl_edge *edge)
{
    return is_within(edge->to, edge->from);
}

bool tl_edge_ends_inside(const struct tl_edge *edge)
{
    return is_within(edge->from, edge->to);
}
