#include "stream/node_results.h"

#include "stream/nodes.h"

struct tl_node_result *tl_node_result_of(const struct tl_node_results *all,
                                         struct tl_fields *fields, const char *key)
{
    struct tl_str id = tl_field_text(fields, key);
    const struct tl_node *node = id.p ? tl_table_find(&all->catalog->nodes, id) : NULL;
    return node && node->id.index < all->count ? &all->by_index[node->id.index] : NULL;
}

static void build_tree(struct tl_node_results *all)
{
    const struct tl_node **nodes = tl_nodes_in_order(all->catalog);
    for (const struct tl_node **node = nodes; *node; node++) {
        struct tl_node_result *result = &all->by_index[(*node)->id.index];
        const struct tl_node *parent = (*node)->parent;
        result->node = *node;
        result->inputs = result->outputs = result->max_size = result->batches = TL_NONE;
        struct tl_node_result *above = parent ? &all->by_index[parent->id.index] : &all->top;
        *TL_APPEND(above->children) = result;
    }
    free(nodes);
}

void tl_node_results_gather(struct tl_node_results *all, const struct tl_results *results)
{
    size_t count = results->catalog->nodes.all.n;
    *all = (struct tl_node_results){.catalog = results->catalog,
                                    .by_index = tl_alloc(count * sizeof *all->by_index),
                                    .count = count};
    if (!count)
        return;
    build_tree(all);
    struct tl_fields fields = {0};
    struct tl_node_result *result;
    for (size_t at = 0; tl_results_next(results, "stat by node", &at, &fields);) {
        if ((result = tl_node_result_of(all, &fields, "node"))) {
            result->count = tl_field_int(&fields, "count", 0);
            result->self = tl_field_int(&fields, "self", 0);
            result->total = tl_field_int(&fields, "inclusive", 0);
        }
    }
    for (size_t at = 0; tl_results_next(results, "ports", &at, &fields);) {
        if ((result = tl_node_result_of(all, &fields, "node"))) {
            result->inputs = tl_field_int(&fields, "inputs", TL_NONE);
            result->outputs = tl_field_int(&fields, "outputs", TL_NONE);
        }
    }
    for (size_t at = 0; tl_results_next(results, "arrangement", &at, &fields);) {
        if (!tl_field_json(&fields, "source").p &&
            (result = tl_node_result_of(all, &fields, "node"))) {
            result->max_size = tl_field_int(&fields, "max_size", 0);
            result->batches = tl_field_int(&fields, "batches", 0);
        }
    }
    tl_fields_free(&fields);
}

void tl_node_results_free(struct tl_node_results *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->by_index[i].children.at);
    free(all->top.children.at);
    free(all->by_index);
}
