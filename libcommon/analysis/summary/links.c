/* `link`: each channel followed through scope boundaries, from one operator to another. And
 * `ports`: how many inputs and outputs of each node are connected. Both come from declarations
 * alone, so earlier results are just dropped. */
#include "analysis/summary/fold.h"
#include "base/json_write.h"
#include "stream/nodes.h"

/* No real chain is near this long; a cycle of boundaries would be endless. */
enum { MOST_LEGS = 1024 };

enum side { INPUT, OUTPUT };

struct port {
    struct tl_key node_number_and_side;
    const struct tl_edge *feeder;
};

struct port_counts {
    int64_t of[2];
};

static struct port *port_of(struct tl_table *ports, const struct tl_node *node, int64_t number,
                            enum side side, bool *is_new)
{
    const int64_t key[] = {node->id.index, number, side};
    return tl_table_get(ports, (struct tl_str){(const char *)key, sizeof key}, sizeof(struct port),
                        is_new);
}

static void connect_ports(struct tl_table *ports, struct port_counts *counts,
                          const struct tl_edge *edge)
{
    bool is_new;
    enum side side = tl_edge_ends_inside(edge) ? OUTPUT : INPUT;
    struct port *port = port_of(ports, edge->to, edge->to_port, side, &is_new);
    port->feeder = port->feeder ? port->feeder : edge;
    counts[edge->to->id.index].of[side] += is_new;
    side = tl_edge_starts_inside(edge) ? INPUT : OUTPUT;
    port_of(ports, edge->from, edge->from_port, side, &is_new);
    counts[edge->from->id.index].of[side] += is_new;
}

/* A port has one feeder and may have many readers, so a link is traced back from its last leg. */
static void write_link(struct tl_buf *out, struct tl_table *ports, const struct tl_edge *last)
{
    const struct tl_edge *legs[MOST_LEGS], *first = last;
    size_t count = 0;
    for (legs[count++] = first; tl_node_is_scope(first->from); legs[count++] = first) {
        enum side side = tl_edge_starts_inside(first) ? INPUT : OUTPUT;
        first = port_of(ports, first->from, first->from_port, side, NULL)->feeder;
        if (!first || count == MOST_LEGS)
            return;
    }
    tl_record_open(out, "link");
    tl_put_text(out, "edge", last->id.text);
    tl_put_text(out, "from", first->from->id.text);
    tl_put_text(out, "to", last->to->id.text);
    tl_put_int(out, "from_port", first->from_port);
    tl_put_int(out, "to_port", last->to_port);
    tl_put_bool(out, "crossing", count > 1);
    tl_put_open(out, "edges", '[');
    while (count)
        tl_put_text(out, NULL, legs[--count]->id.text);
    tl_put_close(out, ']');
    tl_record_close(out);
}

static void write_ports(struct tl_buf *out, const struct tl_catalog *catalog,
                        const struct port_counts *counts)
{
    const struct tl_node **nodes = tl_nodes_in_order(catalog);
    for (const struct tl_node **node = nodes; *node; node++) {
        tl_record_open(out, "ports");
        tl_put_text(out, "node", (*node)->id.text);
        tl_put_int(out, "inputs", counts[(*node)->id.index].of[INPUT]);
        tl_put_int(out, "outputs", counts[(*node)->id.index].of[OUTPUT]);
        tl_record_close(out);
    }
    free(nodes);
}

static void write_links(void *state, struct tl_buf *out)
{
    const struct tl_catalog *catalog = *(struct tl_catalog **)state;
    if (!catalog->edges.all.n)
        return;
    const struct tl_edge **edges = tl_edges_in_order(catalog);
    struct port_counts *counts = tl_alloc(catalog->nodes.all.n * sizeof *counts);
    struct tl_table ports = {0};
    for (const struct tl_edge **edge = edges; *edge; edge++)
        if ((*edge)->from && (*edge)->to)
            connect_ports(&ports, counts, *edge);
    for (const struct tl_edge **edge = edges; *edge; edge++)
        if ((*edge)->from && (*edge)->to && !tl_node_is_scope((*edge)->to))
            write_link(out, &ports, *edge);
    write_ports(out, catalog, counts);
    tl_table_free(&ports);
    free(counts);
    free(edges);
}

static void start(void *state, struct tl_summary_context *context)
{
    *(struct tl_catalog **)state = context->catalog;
}

const struct tl_fold tl_fold_links = {.size = sizeof(struct tl_catalog *),
                                      .start = start,
                                      .redrawn_types = (const char *const[]){"link", "ports", NULL},
                                      .write = write_links};
