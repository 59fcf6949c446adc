#include "stream/catalog.h"

#include <math.h>

#include "base/json_write.h"

struct tl_source *tl_catalog_source(struct tl_catalog *catalog, struct tl_str id)
{
    bool is_new;
    struct tl_source *source = tl_table_get(&catalog->sources, id, sizeof *source, &is_new);
    if (is_new)
        source->rank = source->first = source->last = TL_NONE;
    return source;
}

struct tl_track *tl_catalog_track(struct tl_catalog *catalog, struct tl_str id)
{
    bool is_new;
    struct tl_track *track = tl_table_get(&catalog->tracks, id, sizeof *track, &is_new);
    if (TL_UNLIKELY(is_new)) {
        track->cpu = TL_NONE;
        track->limit = NAN;
    }
    return track;
}

struct tl_node *tl_catalog_node(struct tl_catalog *catalog, struct tl_str id)
{
    return tl_table_get(&catalog->nodes, id, sizeof(struct tl_node), NULL);
}

struct tl_frame *tl_catalog_frame(struct tl_catalog *catalog, struct tl_str id)
{
    return tl_table_get(&catalog->frames, id, sizeof(struct tl_frame), NULL);
}

struct tl_edge *tl_catalog_edge(struct tl_catalog *catalog, struct tl_str id)
{
    bool is_new;
    struct tl_edge *edge = tl_table_get(&catalog->edges, id, sizeof *edge, &is_new);
    if (is_new)
        edge->from_port = edge->to_port = TL_NONE;
    return edge;
}

const struct tl_key *tl_catalog_name(struct tl_catalog *catalog, struct tl_str text)
{
    return tl_table_get(&catalog->names, text, sizeof(struct tl_key), NULL);
}

static uint64_t process_key(const struct tl_source *source, struct tl_str pid)
{
    return tl_hash(tl_hash_number(tl_table_seed, source->id.index), pid);
}

struct tl_str tl_catalog_process_name(const struct tl_catalog *catalog,
                                      const struct tl_source *source, struct tl_str pid)
{
    const struct tl_track *track = tl_map_get(&catalog->processes, process_key(source, pid));
    return track ? track->process : TL_NO_STR;
}

struct tl_source *tl_field_source(struct tl_catalog *catalog, struct tl_fields *fields,
                                  const char *key)
{
    struct tl_str id = tl_field_text(fields, key);
    return id.p ? tl_catalog_source(catalog, id) : NULL;
}

struct tl_track *tl_field_track(struct tl_catalog *catalog, struct tl_fields *fields,
                                const char *key)
{
    struct tl_str id = tl_field_text(fields, key);
    struct tl_track *track = id.p ? tl_catalog_track(catalog, id) : NULL;
    if (track && !track->source)
        track->source = tl_catalog_source(catalog, TL_STR("excerpt"));
    return track;
}

struct tl_node *tl_field_node(struct tl_catalog *catalog, struct tl_fields *fields, const char *key)
{
    struct tl_str id = tl_field_text(fields, key);
    return id.p ? tl_catalog_node(catalog, id) : NULL;
}

struct tl_frame *tl_field_frame(struct tl_catalog *catalog, struct tl_fields *fields,
                                const char *key)
{
    struct tl_str id = tl_field_text(fields, key);
    return id.p ? tl_catalog_frame(catalog, id) : NULL;
}

static void keep(struct tl_catalog *catalog, struct tl_str *kept, struct tl_str text)
{
    if (text.p && !(kept->p && tl_str_eq(*kept, text)))
        *kept = tl_arena_copy(&catalog->texts, text);
}

/* One spelling for each number, so that pids can be compared as text. */
static void keep_identifier(struct tl_catalog *catalog, struct tl_str *kept, struct tl_str json)
{
    char digits[TL_LONGEST_NUMBER];
    int64_t number = json.n && *json.p != '"' ? tl_value_int(json, TL_NONE) : TL_NONE;
    keep(catalog, kept,
         number == TL_NONE ? json : tl_str_between(digits, tl_write_int(digits, number)));
}

struct tl_source *tl_declare_source(struct tl_catalog *catalog, struct tl_fields *fields)
{
    struct tl_source *source = tl_field_source(catalog, fields, "source");
    if (!source)
        return NULL;
    source->declared = true;
    keep(catalog, &source->run, tl_field_text(fields, "run"));
    keep(catalog, &source->format, tl_field_text(fields, "format"));
    keep(catalog, &source->file, tl_field_text(fields, "file"));
    source->origin = tl_field_int(fields, "origin", source->origin);
    source->rank = tl_field_int(fields, "rank", source->rank);
    source->first = tl_field_int(fields, "first", source->first);
    source->last = tl_field_int(fields, "last", source->last);
    if (!catalog->first_run.p)
        catalog->first_run = source->run;
    catalog->several_runs |= source->run.p && !tl_str_eq(source->run, catalog->first_run);
    return source;
}

struct tl_track *tl_declare_track(struct tl_catalog *catalog, struct tl_fields *fields)
{
    struct tl_str id = tl_field_text(fields, "track"), kind = tl_field_text(fields, "kind");
    if (!id.p)
        return NULL;
    struct tl_track *track = tl_catalog_track(catalog, id);
    struct tl_source *source = tl_field_source(catalog, fields, "source");
    if (!track->source || (source && !track->has_events))
        track->source = source ? source : tl_catalog_source(catalog, TL_STR("excerpt"));
    track->declared = true;
    track->joined = TL_NO_STR;
    if (kind.p && !track->has_events)
        track->kind = TL_WORD_VALUE(kind, tl_track_kind_words);
    keep_identifier(catalog, &track->pid, tl_field_json(fields, "pid"));
    keep_identifier(catalog, &track->tid, tl_field_json(fields, "tid"));
    keep(catalog, &track->process, tl_field_text(fields, "process"));
    keep(catalog, &track->thread, tl_field_text(fields, "thread"));
    keep(catalog, &track->name, tl_field_text(fields, "name"));
    keep(catalog, &track->unit, tl_field_text(fields, "unit"));
    track->cpu = tl_field_int(fields, "cpu", track->cpu);
    track->lane = tl_field_int(fields, "lane", track->lane);
    track->limit = tl_field_real(fields, "limit", track->limit);
    if (track->pid.p && track->process.p)
        tl_map_put(&catalog->processes, process_key(track->source, track->pid), track);
    return track;
}

struct tl_node *tl_declare_node(struct tl_catalog *catalog, struct tl_fields *fields)
{
    struct tl_node *node = tl_field_node(catalog, fields, "node");
    if (!node)
        return NULL;
    struct tl_node *parent = tl_field_node(catalog, fields, "parent");
    if (parent && parent != node->parent) {
        const struct tl_node *above = parent;
        while (above && above != node)
            above = above->parent;
        if (!above)
            node->parent = parent;
    }
    node->declared = true;
    keep(catalog, &node->kind, tl_field_text(fields, "kind"));
    keep(catalog, &node->name, tl_field_text(fields, "name"));
    keep(catalog, &node->path, tl_field_text(fields, "path"));
    keep(catalog, &node->producer_id, tl_field_text(fields, "id"));
    keep(catalog, &node->addr, tl_field_json(fields, "addr"));
    keep(catalog, &node->attributes, tl_field_json(fields, "attributes"));
    return node;
}

struct tl_frame *tl_declare_frame(struct tl_catalog *catalog, struct tl_fields *fields)
{
    struct tl_str name = tl_field_text(fields, "name");
    tl_table_fetch(&catalog->names, name);
    struct tl_frame *frame = tl_field_frame(catalog, fields, "frame");
    if (!frame)
        return NULL;
    /* A parent that was declared before its child cannot also be its descendant. */
    struct tl_frame *parent = tl_field_frame(catalog, fields, "parent");
    if (!frame->declared && parent && parent->declared)
        frame->parent = parent;
    frame->declared = true;
    struct tl_node *node = tl_field_node(catalog, fields, "node");
    if (node)
        frame->node = node;
    else if (name.p)
        frame->name = tl_catalog_name(catalog, name);
    return frame;
}

struct tl_edge *tl_declare_edge(struct tl_catalog *catalog, struct tl_fields *fields)
{
    struct tl_str id = tl_field_text(fields, "edge");
    if (!id.p)
        return NULL;
    struct tl_edge *edge = tl_catalog_edge(catalog, id);
    struct tl_node *from = tl_field_node(catalog, fields, "from");
    struct tl_node *to = tl_field_node(catalog, fields, "to");
    edge->declared = true;
    edge->from = from ? from : edge->from;
    edge->to = to ? to : edge->to;
    edge->from_port = tl_field_int(fields, "from_port", edge->from_port);
    edge->to_port = tl_field_int(fields, "to_port", edge->to_port);
    keep(catalog, &edge->producer_id, tl_field_text(fields, "id"));
    return edge;
}

void tl_catalog_free(struct tl_catalog *catalog)
{
    struct tl_table *tables[] = {&catalog->sources, &catalog->tracks, &catalog->nodes,
                                 &catalog->frames,  &catalog->edges,  &catalog->names};
    for (size_t i = 0; i < TL_COUNT(tables); i++)
        tl_table_free(tables[i]);
    tl_map_free(&catalog->processes);
    tl_arena_free(&catalog->texts);
}
