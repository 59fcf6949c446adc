/* What a stream has declared so far. Each entry's `id.text` is its id in the records and
 * `id.index` a small number for use in arrays. Entries never move, and one that is used before
 * being declared exists with nothing known. Text that is unknown is absent; numbers are TL_NONE. */
#pragma once

#include "base/json_fields.h"
#include "base/map.h"
#include "base/table.h"
#include "stream/vocabulary.h"

struct tl_source {
    struct tl_key id;
    bool declared, ended;
    struct tl_str run, format, file;
    int64_t origin, rank, first, last;
};

/* From its first time to its last; 0 if those are unknown. */
TL_INLINE int64_t tl_source_length(const struct tl_source *source)
{
    return source->first == TL_NONE || source->last == TL_NONE ? 0 : source->last - source->first;
}

struct tl_track {
    struct tl_key id;
    bool declared;
    bool has_events; /* from then on its kind and source stay as they are */
    enum tl_track_kind kind;
    struct tl_source *source;
    struct tl_str pid, tid; /* JSON: a number or a string */
    struct tl_str process, thread, name, unit;
    int64_t cpu, lane;
    double limit; /* NAN if there is none */

    struct tl_str joined; /* kept by tl_track_joined */
};

struct tl_node {
    struct tl_key id;
    bool declared;
    struct tl_node *parent; /* never forms a cycle */
    struct tl_str kind, name, path, producer_id;
    struct tl_str addr, attributes; /* JSON */
};

struct tl_frame {
    struct tl_key id;
    bool declared;
    struct tl_frame *parent; /* never forms a cycle */
    const struct tl_key *name;
    struct tl_node *node;
};

struct tl_edge {
    struct tl_key id;
    bool declared;
    struct tl_node *from, *to;
    int64_t from_port, to_port;
    struct tl_str producer_id;
};

/* Zero is empty. */
struct tl_catalog {
    struct tl_table sources, tracks, nodes, frames, edges, names;
    struct tl_map processes; /* a track that names it, by source and pid */
    struct tl_arena texts;
    struct tl_str first_run;
    bool several_runs;
};

struct tl_source *tl_catalog_source(struct tl_catalog *catalog, struct tl_str id);
struct tl_track *tl_catalog_track(struct tl_catalog *catalog, struct tl_str id);
struct tl_node *tl_catalog_node(struct tl_catalog *catalog, struct tl_str id);
struct tl_frame *tl_catalog_frame(struct tl_catalog *catalog, struct tl_str id);
struct tl_edge *tl_catalog_edge(struct tl_catalog *catalog, struct tl_str id);
const struct tl_key *tl_catalog_name(struct tl_catalog *catalog, struct tl_str text);
/* As any track of that pid, given as JSON, has it. */
struct tl_str tl_catalog_process_name(const struct tl_catalog *catalog,
                                      const struct tl_source *source, struct tl_str pid);

/* Each adds a record's fields to the entry that the record names. NULL if it names none. */
struct tl_source *tl_declare_source(struct tl_catalog *catalog, struct tl_fields *fields);
struct tl_track *tl_declare_track(struct tl_catalog *catalog, struct tl_fields *fields);
struct tl_node *tl_declare_node(struct tl_catalog *catalog, struct tl_fields *fields);
struct tl_frame *tl_declare_frame(struct tl_catalog *catalog, struct tl_fields *fields);
struct tl_edge *tl_declare_edge(struct tl_catalog *catalog, struct tl_fields *fields);

/* The entry that member `key` names, or NULL if there is no such member. */
struct tl_source *tl_field_source(struct tl_catalog *catalog, struct tl_fields *fields,
                                  const char *key);
struct tl_track *tl_field_track(struct tl_catalog *catalog, struct tl_fields *fields,
                                const char *key);
struct tl_node *tl_field_node(struct tl_catalog *catalog, struct tl_fields *fields,
                              const char *key);
struct tl_frame *tl_field_frame(struct tl_catalog *catalog, struct tl_fields *fields,
                                const char *key);

void tl_catalog_free(struct tl_catalog *catalog);
