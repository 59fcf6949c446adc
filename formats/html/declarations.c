/* The declarations that the rest of the data refers to, and counts of the whole input. */
#include "html/data.h"
#include "stream/labels.h"
#include "stream/memory_kind.h"

#define MOST_SOURCES 5000
#define LONGEST_ID 64
#define LONGEST_ATTRIBUTES 4096

static void put_id(struct tl_buf *out, const char *key, struct tl_str json)
{
    if (json.n <= LONGEST_ID)
        tl_put_json(out, key, json);
}

static void put_edge(struct tl_html_data *data, const struct tl_key *id)
{
    const struct tl_edge *edge = (const struct tl_edge *)id;
    struct tl_buf *out = &data->json;
    tl_put_int(out, "from", tl_html_number(data, TL_HTML_NODE, edge->from));
    tl_put_int(out, "to", tl_html_number(data, TL_HTML_NODE, edge->to));
    tl_put_int(out, "from_port", edge->from_port);
    tl_put_int(out, "to_port", edge->to_port);
}

static void put_node(struct tl_html_data *data, const struct tl_key *id)
{
    const struct tl_node *node = (const struct tl_node *)id;
    struct tl_buf *out = &data->json;
    tl_put_int(out, "parent", tl_html_number(data, TL_HTML_NODE, node->parent));
    tl_html_put_text(data, out, "kind", node->kind);
    tl_html_put_text(data, out, "name", node->name.p ? node->name : tl_node_label(node));
    tl_html_put_text(data, out, "path", tl_node_label(node));
    tl_html_put_text(data, out, "producer_id", node->producer_id);
    if (node->attributes.n <= tl_html_budget(data, LONGEST_ATTRIBUTES))
        tl_put_json(out, "attributes", node->attributes);
}

static void put_track(struct tl_html_data *data, const struct tl_key *id)
{
    const struct tl_track *track = (const struct tl_track *)id;
    struct tl_buf *out = &data->json, label = {0};
    tl_track_label(&label, data->results->catalog, track);
    tl_html_put_text(data, out, "label", tl_buf_text(&label));
    tl_buf_free(&label);
    tl_put_int(out, "source", tl_html_number(data, TL_HTML_SOURCE, track->source));
    tl_put_word(out, "kind", tl_track_kind_words[track->kind]);
    put_id(out, "pid", track->pid);
    put_id(out, "tid", track->tid);
    tl_html_put_text(data, out, "process", track->process);
    tl_html_put_text(data, out, "thread", track->thread);
    tl_html_put_text(data, out, "name", track->name);
    tl_html_put_text(data, out, "unit", track->unit);
    tl_put_int(out, "cpu", track->cpu);
    tl_put_int(out, "lane", track->lane);
    tl_put_real(out, "limit", track->limit);
    tl_put_word(out, "memory", tl_memory_kind_words[tl_memory_kind_of(track)]);
}

static void put_source(struct tl_html_data *data, const struct tl_key *id)
{
    const struct tl_source *source = (const struct tl_source *)id;
    struct tl_buf *out = &data->json;
    tl_html_put_text(data, out, "label", tl_source_label(data->results->catalog, source));
    tl_html_put_text(data, out, "run", source->run);
    tl_html_put_text(data, out, "format", source->format);
    tl_html_put_text(data, out, "file", source->file);
    tl_put_wide(out, "origin", source->origin == TL_NONE ? 0 : source->origin);
    tl_put_int(out, "rank", source->rank);
    tl_put_int(out, "first", source->first);
    tl_put_int(out, "last", source->last);
}

static void put_list(struct tl_html_data *data, const char *key, enum tl_html_entity entity,
                     void (*put)(struct tl_html_data *data, const struct tl_key *id))
{
    tl_put_open(&data->json, key, '[');
    /* The list may grow meanwhile: a node refers to its parent. */
    for (size_t i = 0; i < data->numbering[entity].entries.n; i++) {
        const struct tl_key *id = data->numbering[entity].entries.at[i];
        tl_put_open(&data->json, NULL, '{');
        tl_html_put_text(data, &data->json, "id", id->text);
        put(data, id);
        tl_put_close(&data->json, '}');
    }
    tl_put_close(&data->json, ']');
}

static void put_counts(struct tl_html_data *data)
{
    const struct tl_catalog *catalog = data->results->catalog;
    struct tl_buf *out = &data->json;
    int64_t tracks[TL_TRACK_KINDS] = {0};
    TL_EACH (entry, catalog->tracks.all) {
        const struct tl_track *track = *entry;
        tracks[track->kind] += track->lane <= 0;
    }
    tl_put_open(out, "counts", '{');
    tl_put_int(out, "sources", (int64_t)catalog->sources.all.n);
    tl_put_int(out, "spans", data->span_count);
    tl_put_int(out, "folded", data->folded_count);
    for (size_t kind = 0; kind < TL_TRACK_KINDS; kind++)
        if (tl_track_kind_words[kind])
            tl_put_int(out, tl_track_kind_words[kind], tracks[kind]);
    tl_put_close(out, '}');
}

void tl_html_put_declarations(struct tl_html_data *data)
{
    const struct tl_table *sources = &data->results->catalog->sources;
    void **sorted = tl_table_sorted(sources);
    for (size_t i = 0; i < TL_MIN(sources->all.n, tl_html_budget(data, MOST_SOURCES)); i++)
        tl_html_number(data, TL_HTML_SOURCE, sorted[i]);
    free(sorted);
    put_list(data, "edges", TL_HTML_EDGE, put_edge);
    put_list(data, "nodes", TL_HTML_NODE, put_node);
    put_list(data, "tracks", TL_HTML_TRACK, put_track);
    put_list(data, "sources", TL_HTML_SOURCE, put_source);
    put_counts(data);
}
