#include "timely/dataflows.h"

#include <inttypes.h>

#include "base/json_write.h"

/* An address: its key is the parts as 64-bit numbers. */
struct tl_timely_place {
    struct tl_key address;
    struct tl_graph_node *node; /* NULL until an operator is logged there */
    bool has_inside;
};

struct tl_timely_channel {
    struct tl_graph_edge *edge;
    struct tl_timely_place *scope;
    int64_t from_index, from_port, to_index, to_port;
};

enum { MESSAGES, CAPABILITIES };

/* A progress log names a scope by its address or by its id. */
struct scope_name {
    uint64_t place_number, id;
};

struct scope_traffic {
    struct tl_key name;
    int64_t channel, sends, receives, updates[2], changes[2];
};

struct port_name {
    struct scope_name scope;
    int64_t index, port, list;
};

struct port_traffic {
    struct tl_key name;
    int64_t added, removed;
};

#define BYTES_OF(value) ((struct tl_str){(const char *)&(value), sizeof(value)})

static struct tl_timely_place *place_at(struct tl_timely_dataflows *dataflows,
                                        struct tl_str address)
{
    return tl_table_get(&dataflows->places, address, sizeof(struct tl_timely_place), NULL);
}

static struct tl_timely_place *place_of(struct tl_timely_dataflows *dataflows,
                                        const struct tl_timely_layout *layout,
                                        struct tl_timely_list address)
{
    int64_t parts[TL_TIMELY_DEEPEST];
    for (size_t i = 0; i < address.n; i++)
        parts[i] = tl_timely_address_part(layout, address, i);
    return place_at(dataflows, (struct tl_str){(const char *)parts, address.n * sizeof *parts});
}

/* NULL for a dataflow. */
static struct tl_timely_place *scope_around(struct tl_timely_dataflows *dataflows,
                                            const struct tl_timely_place *place)
{
    struct tl_str address = place->address.text;
    address.n -= sizeof(int64_t);
    return address.n ? place_at(dataflows, address) : NULL;
}

/* Index 0 is the scope's own boundary. */
static struct tl_graph_node *node_inside(struct tl_timely_dataflows *dataflows,
                                         const struct tl_timely_place *scope, int64_t index)
{
    if (!index)
        return scope->node;
    dataflows->scratch.n = 0;
    tl_buf_add(&dataflows->scratch, scope->address.text);
    tl_buf_add(&dataflows->scratch, BYTES_OF(index));
    return place_at(dataflows, tl_buf_text(&dataflows->scratch))->node;
}

static void describe_operator(struct tl_timely_dataflows *dataflows, struct tl_timely_place *place)
{
    const struct tl_timely_place *scope = scope_around(dataflows, place);
    struct tl_graph_node *node = place->node;
    node->kind = !scope ? "dataflow" : place->has_inside ? "scope" : "operator";
    node->parent = scope ? scope->node : NULL;
    node->orphan = scope && !scope->node;
    struct tl_buf *text = &dataflows->scratch;
    text->n = 0;
    tl_put_open(text, "addr", '[');
    for (size_t at = 0; at < place->address.text.n; at += sizeof(int64_t))
        tl_put_int(text, NULL, (int64_t)tl_load64(place->address.text.p + at));
    tl_put_close(text, ']');
    node->members = tl_graph_keep(&dataflows->graph, tl_buf_text(text));
    tl_graph_describe(&dataflows->graph, node);
}

static void describe_waiting(struct tl_timely_dataflows *dataflows)
{
    TL_EACH (place, dataflows->waiting_operators)
        describe_operator(dataflows, *place);
    dataflows->waiting_operators.n = 0;
    while (dataflows->connected < dataflows->channels.n) {
        const struct tl_timely_channel *channel = &dataflows->channels.at[dataflows->connected++];
        struct tl_graph_edge *edge = channel->edge;
        edge->from = node_inside(dataflows, channel->scope, channel->from_index);
        edge->to = node_inside(dataflows, channel->scope, channel->to_index);
        edge->from_port = channel->from_port;
        edge->to_port = channel->to_port;
        tl_graph_connect(&dataflows->graph, edge);
    }
}

void tl_timely_add_operator(struct tl_timely_dataflows *dataflows,
                            const struct tl_timely_layout *layout,
                            const struct tl_timely_event *event)
{
    struct tl_recorder *recorder = dataflows->graph.recorder;
    struct tl_timely_place *place = place_of(dataflows, layout, event->address);
    struct tl_graph_node *node = tl_graph_node(&dataflows->graph, (uint64_t)event->value[0]);
    if (place->node || node->created != TL_NONE) {
        tl_recorder_problem(recorder, "repeated_operator", NULL,
                            "operator %" PRIu64 " has the id or address of another, which is kept",
                            node->id);
        return;
    }
    place->node = node;
    node->created = event->ts;
    node->name = tl_feed_label(tl_recorder_feed(recorder), event->text);
    node->orphan = true;
    *TL_APPEND(dataflows->waiting_operators) = place;
    struct tl_timely_place *scope = scope_around(dataflows, place);
    if (scope)
        scope->has_inside = true;
    else
        describe_waiting(dataflows);
}

void tl_timely_add_channel(struct tl_timely_dataflows *dataflows,
                           const struct tl_timely_layout *layout,
                           const struct tl_timely_event *event)
{
    const int64_t *value = event->value;
    struct tl_graph_edge *edge = tl_graph_edge(&dataflows->graph, (uint64_t)value[0]);
    struct tl_timely_place *scope = place_of(dataflows, layout, event->address);
    scope->has_inside = true;
    *TL_APPEND(dataflows->channels) =
        (struct tl_timely_channel){edge, scope, value[1], value[2], value[3], value[4]};
    if (event->text.n) {
        dataflows->scratch.n = 0;
        tl_put_text(&dataflows->scratch, "data_type", event->text);
        edge->members = tl_graph_keep(&dataflows->graph, tl_buf_text(&dataflows->scratch));
    }
}

void tl_timely_add_progress(struct tl_timely_dataflows *dataflows,
                            const struct tl_timely_layout *layout,
                            const struct tl_timely_event *event)
{
    struct scope_name scope = {0, (uint64_t)event->value[3]};
    if (event->address.n)
        scope.place_number = place_of(dataflows, layout, event->address)->address.index + 1;
    struct scope_traffic *traffic =
        tl_table_get(&dataflows->scope_traffic, BYTES_OF(scope), sizeof *traffic, NULL);
    traffic->channel = event->value[1];
    ++*(event->flag ? &traffic->sends : &traffic->receives);
    for (int list = MESSAGES; list <= CAPABILITIES; list++) {
        for (size_t i = 0; i < event->updates[list].n; i++) {
            struct tl_timely_update update = tl_timely_update_at(layout, event->updates[list], i);
            int64_t size = update.change < 0 ? -update.change : update.change;
            traffic->updates[list]++;
            traffic->changes[list] += size;
            if (!event->flag) /* every worker hears each update, so only its sender counts it */
                continue;
            const struct port_name name = {scope, update.index, update.port, list};
            struct port_traffic *port =
                tl_table_get(&dataflows->port_traffic, BYTES_OF(name), sizeof *port, NULL);
            *(update.change < 0 ? &port->removed : &port->added) += size;
        }
    }
}

static struct port_traffic traffic_at(const struct tl_timely_dataflows *dataflows,
                                      const struct tl_timely_place *scope, struct port_name name)
{
    name.scope = (struct scope_name){scope->address.index + 1, 0};
    const struct port_traffic *port = tl_table_find(&dataflows->port_traffic, BYTES_OF(name));
    if (!port && scope->node) {
        name.scope = (struct scope_name){0, scope->node->id};
        port = tl_table_find(&dataflows->port_traffic, BYTES_OF(name));
    }
    return port ? *port : (struct port_traffic){0};
}

/* Timely counts messages at the port they go to, and capabilities at the port they allow. */
static void write_edge_progress(struct tl_timely_dataflows *dataflows)
{
    TL_EACH (channel, dataflows->channels) {
        struct port_traffic messages =
            traffic_at(dataflows, channel->scope,
                       (struct port_name){{0}, channel->to_index, channel->to_port, MESSAGES});
        struct port_traffic capabilities = traffic_at(
            dataflows, channel->scope,
            (struct port_name){{0}, channel->from_index, channel->from_port, CAPABILITIES});
        if (!messages.name.text.p && !capabilities.name.text.p)
            continue;
        struct tl_buf *out = tl_recorder_open(dataflows->graph.recorder, "edge_progress");
        tl_buf_add(out, channel->edge->member);
        tl_put_exact(out, "produced", messages.added);
        tl_put_exact(out, "consumed", messages.removed);
        tl_put_exact(out, "acquired", capabilities.added);
        tl_put_exact(out, "released", capabilities.removed);
        tl_record_close(out);
    }
}

static void write_scope_progress(struct tl_timely_dataflows *dataflows)
{
    TL_EACH (entry, dataflows->scope_traffic.all) {
        const struct scope_traffic *traffic = *entry;
        struct scope_name name;
        memcpy(&name, traffic->name.text.p, sizeof name);
        const struct tl_graph_node *scope =
            name.place_number
                ? ((struct tl_timely_place *)dataflows->places.all.at[name.place_number - 1])->node
                : tl_map_get(&dataflows->graph.node_ids, name.id);
        struct tl_buf *out = tl_recorder_open(dataflows->graph.recorder, "progress");
        tl_put_json(out, "node", scope ? scope->label->json : TL_NO_STR);
        tl_put_int(out, "channel", traffic->channel);
        tl_put_int(out, "sends", traffic->sends);
        tl_put_int(out, "receives", traffic->receives);
        tl_put_int(out, "message_updates", traffic->updates[MESSAGES]);
        tl_put_exact(out, "message_changes", traffic->changes[MESSAGES]);
        tl_put_int(out, "capability_updates", traffic->updates[CAPABILITIES]);
        tl_put_exact(out, "capability_changes", traffic->changes[CAPABILITIES]);
        tl_record_close(out);
    }
}

static void count_undeclared(const struct tl_graph *graph)
{
    TL_EACH (node, graph->nodes)
        if (!(*node)->described)
            tl_recorder_problem(graph->recorder, "undeclared_operator", NULL,
                                "operator %" PRIu64 " is used but never declared", (*node)->id);
    TL_EACH (edge, graph->edges)
        if (!(*edge)->connected)
            tl_recorder_problem(graph->recorder, "undeclared_channel", NULL,
                                "channel %" PRIu64 " is used but never declared", (*edge)->id);
}

void tl_timely_dataflows_close(struct tl_timely_dataflows *dataflows)
{
    describe_waiting(dataflows);
    tl_graph_declare(&dataflows->graph);
    count_undeclared(&dataflows->graph);
    write_scope_progress(dataflows);
    write_edge_progress(dataflows);
    tl_graph_free(&dataflows->graph);
    tl_table_free(&dataflows->places);
    tl_table_free(&dataflows->scope_traffic);
    tl_table_free(&dataflows->port_traffic);
    free(dataflows->waiting_operators.at);
    free(dataflows->channels.at);
    tl_buf_free(&dataflows->scratch);
}
