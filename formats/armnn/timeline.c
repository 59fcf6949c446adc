/* Timeline messages: entities and the links between them become nodes, edges and spans. A broken
 * link is dropped and counted, under one name for each error that Arm NN's TimelineModel has. */
#include <inttypes.h>

#include "armnn/capture.h"
#include "base/json_write.h"

enum { LABEL, ENTITY, EVENT_CLASS, RELATIONSHIP, EVENT };
enum { RETENTION_LINK, EXECUTION_LINK, DATA_LINK, LABEL_LINK };

/* Input and output layers get a new workload for each inference; no other layer gets this many
 * that are its alone. */
enum { MOST_LASTING_WORKLOADS = 64 };

struct label {
    const struct tl_label *text;
    enum armnn_word word;
};

struct link {
    uint64_t guid, head, tail, attribute;
};

static const char *const words[ARMNN_WORDS] = {
    NULL,           "name",  "type",    "backendId", "processId",     "child",      "connection",
    "execution_of", "layer", "network", "workload",  "start_of_life", "end_of_life"};

static void report_missing(struct armnn_capture *capture, const char *what, const char *role,
                           uint64_t missing, const struct link *link)
{
    tl_recorder_problem(capture->recorder, what, &capture->place,
                        "link %" PRIu64 " was dropped: its %s, %" PRIu64 ", is not declared",
                        link->guid, role, missing);
}

static void list(struct armnn_capture *capture, uint64_t entity, enum armnn_fact fact,
                 struct armnn_detail detail)
{
    if (TL_UNLIKELY(capture->lists_entities))
        armnn_list_fact(capture, entity, fact, detail);
}

static bool is_node(const struct armnn_item *entity)
{
    return entity->type == ARMNN_LAYER || entity->type == ARMNN_NETWORK;
}

static void set_attribute(struct armnn_capture *capture, struct armnn_item *entity,
                          enum armnn_word key, const struct label *value)
{
    const struct tl_label **slot = key == ARMNN_NAME      ? &entity->name
                                   : key == ARMNN_BACKEND ? &entity->backend
                                   : key == ARMNN_PROCESS ? &entity->process
                                                          : NULL;
    if (slot && !*slot)
        *slot = value->text;
    if (key != ARMNN_TYPE || entity->has_type)
        return;
    entity->has_type = true;
    entity->type = value->word;
    if (is_node(entity))
        entity->node = tl_graph_node(&capture->graph, entity->guid);
}

static void on_label_link(struct armnn_capture *capture, const struct link *link)
{
    struct armnn_item *entity = armnn_store_find(&capture->entities, link->head);
    const struct label *value = tl_map_get(&capture->labels, link->tail);
    const struct label *key =
        link->attribute ? tl_map_get(&capture->labels, link->attribute) : NULL;
    if (!value)
        report_missing(capture, "missing_label_value", "value", link->tail, link);
    if (!link->attribute)
        tl_recorder_problem(capture->recorder, "zero_label_attribute", &capture->place,
                            "link %" PRIu64 " was dropped: it names no attribute", link->guid);
    else if (!key)
        report_missing(capture, "missing_label_attribute", "attribute", link->attribute, link);
    if (!entity)
        report_missing(capture, "missing_labelled_entity", "entity", link->head, link);
    if (!entity || !key || !value)
        return;
    set_attribute(capture, entity, key->word, value);
    list(capture, link->head, ARMNN_ATTRIBUTE,
         (struct armnn_detail){.key = key->text, .value = value->text});
}

/* A timeline switched on after loading has every layer claim every workload, in the order of both.
 * So a workload stays with its first claimant unless it is the k-th claim of its k-th. */
static void claim(struct armnn_capture *capture, struct armnn_item *layer,
                  struct armnn_item *workload)
{
    if (workload->claims == 1)
        tl_recorder_problem(capture->recorder, "shared_workload", &capture->place,
                            "several layers claim one workload, as when the timeline is switched "
                            "on after loading; its layer was inferred from their order");
    if (!workload->claims || workload->claims == layer->claims) {
        workload->node = layer->node;
        layer->backend = workload->backend ? workload->backend : layer->backend;
    }
    workload->temporary = !workload->claims && layer->claims >= MOST_LASTING_WORKLOADS;
    workload->claims++;
    layer->claims++;
}

static void relate(struct armnn_capture *capture, enum armnn_fact fact, const struct link *link,
                   struct armnn_item *head, struct armnn_item *tail)
{
    if (fact == ARMNN_EXECUTION && !is_node(tail)) {
        tail->node = head->node;
        head->spent = head->temporary && ++head->runs == 1;
    } else if (fact == ARMNN_CHILD && head->type == ARMNN_LAYER && !is_node(tail)) {
        claim(capture, head, tail);
    } else if (fact == ARMNN_CHILD && head->type == ARMNN_NETWORK && tail->type == ARMNN_LAYER) {
        tail->node->parent = tail->node->parent ? tail->node->parent : head->node;
    } else if (fact == ARMNN_CONNECTION && is_node(head) && is_node(tail)) {
        struct tl_graph_edge *edge = tl_graph_edge(&capture->graph, link->guid);
        edge->from = head->node;
        edge->to = tail->node;
        tl_graph_connect(&capture->graph, edge);
    }
}

static void on_retention_link(struct armnn_capture *capture, const struct link *link)
{
    static const struct {
        enum armnn_fact fact;
        const char *no_head, *head, *no_tail, *tail;
    } kinds[ARMNN_WORDS] = {
        [ARMNN_CHILD_LINK] = {ARMNN_CHILD, "missing_parent", "parent", "missing_child", "child"},
        [ARMNN_CONNECTION_LINK] = {ARMNN_CONNECTION, "missing_producer", "producing layer",
                                   "missing_consumer", "consuming layer"},
        [ARMNN_EXECUTION_LINK] = {ARMNN_EXECUTION, "missing_executed_entity", "executed entity",
                                  "missing_execution", "execution"}};
    const struct label *attribute = tl_map_get(&capture->labels, link->attribute);
    __auto_type kind = &kinds[attribute ? attribute->word : ARMNN_OTHER];
    struct armnn_item *head = armnn_store_find(&capture->entities, link->head);
    struct armnn_item *tail = armnn_store_find(&capture->entities, link->tail);
    if (!kind->fact) {
        tl_recorder_problem(capture->recorder, "unknown_retention_link", &capture->place,
                            "link %" PRIu64 " was dropped: its type, %" PRIu64 ", is unknown",
                            link->guid, link->attribute);
    } else if (!head) {
        report_missing(capture, kind->no_head, kind->head, link->head, link);
    } else if (!tail) {
        report_missing(capture, kind->no_tail, kind->tail, link->tail, link);
    } else {
        relate(capture, kind->fact, link, head, tail);
        list(capture, link->head, kind->fact,
             (struct armnn_detail){.guid = link->guid, .other = link->tail});
    }
}

static struct tl_span_event span_of(struct armnn_capture *capture, const struct armnn_item *entity)
{
    const struct tl_track_spec thread = {
        .kind = TL_TRACK_THREAD, .pid = capture->pid, .tid = TL_NUMBER((int64_t)entity->thread)};
    return (struct tl_span_event){.track = tl_feed_track(capture->feed, &thread),
                                  .ts = entity->ts,
                                  .name = entity->node ? entity->node->label : entity->name};
}

static void live(struct armnn_capture *capture, struct armnn_item *entity, enum armnn_word word,
                 const struct armnn_item *event)
{
    if (is_node(entity)) {
        tl_feed_touch(capture->feed, event->ts);
        if (word == ARMNN_START)
            entity->node->created = event->ts;
        else if (word == ARMNN_END)
            tl_graph_drop(&capture->graph, entity->node, event->ts);
    } else if (word == ARMNN_START && !entity->started) {
        entity->started = true;
        entity->ts = event->ts;
        entity->thread = event->thread;
    } else if (word == ARMNN_END && entity->started && event->ts >= entity->ts) {
        struct tl_span_event span = span_of(capture, entity);
        span.dur = event->ts - span.ts;
        tl_feed_span(capture->feed, &span);
        entity->started = false;
        entity->spent = true;
    } else if (word == ARMNN_END) {
        tl_recorder_problem(capture->recorder, "unmatched_end", &capture->place,
                            "the end of entity %" PRIu64 " was skipped: no start precedes it",
                            entity->guid);
    }
}

static void on_execution_link(struct armnn_capture *capture, const struct link *link)
{
    struct armnn_item *entity = armnn_store_find(&capture->entities, link->head);
    struct armnn_item *event = armnn_store_find(&capture->events, link->tail);
    const struct label *name = tl_map_get(&capture->event_classes, link->attribute);
    if (!entity) {
        report_missing(capture, "missing_event_entity", "entity", link->head, link);
    } else if (!event) {
        report_missing(capture, "missing_event", "event", link->tail, link);
    } else if (!name) {
        report_missing(capture, "missing_event_class", "event class", link->attribute, link);
    } else {
        event->spent = true;
        live(capture, entity, name->word, event);
        list(capture, link->head, ARMNN_EVENT,
             (struct armnn_detail){link->tail, event->thread, event->ts, .value = name->text});
    }
}

static void read_relationship(struct armnn_capture *capture, struct tl_cursor *in)
{
    uint64_t kind = tl_take_little(in, 4);
    struct link link;
    struct tl_str guids = tl_take_bytes(in, sizeof link);
    if (in->failed)
        return;
    memcpy(&link, guids.p, sizeof link);
    if (kind == LABEL_LINK)
        on_label_link(capture, &link);
    else if (kind == RETENTION_LINK)
        on_retention_link(capture, &link);
    else if (kind == EXECUTION_LINK)
        on_execution_link(capture, &link);
    else if (kind != DATA_LINK)
        tl_recorder_problem(capture->recorder, "unknown_link", &capture->place,
                            "a link of kind %" PRIu64 " was skipped", kind);
}

static void read_label(struct armnn_capture *capture, struct tl_cursor *in)
{
    uint64_t guid = tl_take_little(in, 8);
    struct tl_str text = armnn_take_string(in);
    if (in->failed || tl_map_get(&capture->labels, guid))
        return;
    struct label *label = tl_arena_alloc(&capture->arena, sizeof *label);
    *label = (struct label){tl_feed_label(capture->feed, text), TL_WORD_VALUE(text, words)};
    tl_map_put(&capture->labels, guid, label);
}

static void read_event_class(struct armnn_capture *capture, struct tl_cursor *in)
{
    static struct label nameless;
    uint64_t guid = tl_take_little(in, 8), name_guid = tl_take_little(in, 8);
    struct label *name = tl_map_get(&capture->labels, name_guid);
    if (in->failed)
        return;
    if (!name)
        tl_recorder_problem(capture->recorder, "missing_class_name", &capture->place,
                            "the name of event class %" PRIu64 ", %" PRIu64 ", is not declared",
                            guid, name_guid);
    if (!tl_map_get(&capture->event_classes, guid))
        tl_map_put(&capture->event_classes, guid, name ? name : &nameless);
}

static void read_event(struct armnn_capture *capture, struct tl_cursor *in)
{
    uint64_t ts = tl_take_little(in, 8);
    uint64_t thread = capture->thread_bytes == 8 ? tl_take_little(in, 8) : tl_take_little(in, 4);
    uint64_t guid = tl_take_little(in, 8);
    if (ts > TL_LATEST)
        tl_cursor_fail(in);
    struct armnn_item *event = in->failed ? NULL : armnn_store_add(&capture->events, guid);
    if (event) {
        event->ts = (int64_t)ts;
        event->thread = thread;
    }
}

static void read_entity(struct armnn_capture *capture, struct tl_cursor *in)
{
    uint64_t guid = tl_take_little(in, 8);
    if (!in->failed && armnn_store_add(&capture->entities, guid))
        list(capture, guid, ARMNN_DECLARED, (struct armnn_detail){0});
}

void armnn_read_timeline(struct armnn_capture *capture, struct tl_str body)
{
    uint64_t end = capture->place.offset + body.n;
    struct tl_cursor in = {body, false};
    while (in.rest.n) {
        capture->place.offset = end - in.rest.n;
        uint64_t id = tl_take_little(&in, 4);
        if (id == RELATIONSHIP)
            read_relationship(capture, &in);
        else if (id == EVENT)
            read_event(capture, &in);
        else if (id == ENTITY)
            read_entity(capture, &in);
        else if (id == LABEL)
            read_label(capture, &in);
        else if (id == EVENT_CLASS)
            read_event_class(capture, &in);
        else
            tl_cursor_fail(&in);
    }
    if (in.failed)
        tl_recorder_damage(capture->recorder, "bad_message", &capture->place,
                           "expected a whole timeline message; the rest of the packet is lost");
}

static void describe(struct armnn_capture *capture, const struct armnn_item *entity)
{
    struct tl_graph_node *node = entity->node;
    node->kind = words[entity->type];
    node->name = entity->name ? entity->name : tl_feed_label(capture->feed, tl_str_of(node->kind));
    if (entity->backend || entity->process) {
        struct tl_buf members = {0};
        tl_put_open(&members, "attributes", '{');
        if (entity->backend)
            tl_put_json(&members, words[ARMNN_BACKEND], entity->backend->json);
        if (entity->process)
            tl_put_json(&members, words[ARMNN_PROCESS], entity->process->json);
        tl_put_close(&members, '}');
        node->members = tl_graph_keep(&capture->graph, tl_buf_text(&members));
        tl_buf_free(&members);
    }
    tl_graph_describe(&capture->graph, node);
}

void armnn_finish_timeline(struct armnn_capture *capture)
{
    struct armnn_item **entities = armnn_store_list(&capture->entities);
    for (struct armnn_item **entity = entities; *entity; entity++) {
        if (is_node(*entity)) {
            describe(capture, *entity);
        } else if ((*entity)->started) {
            const struct tl_span_event span = span_of(capture, *entity);
            tl_feed_unfinished(capture->feed, &span);
        }
    }
    free(entities);
    tl_graph_declare(&capture->graph);
}
