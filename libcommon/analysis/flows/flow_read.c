/* Reads a `flow` record back. A renderer reads millions, so each member is looked for first where
 * it was written. */
#include "analysis/flows/flow.h"

struct cursor {
    struct tl_catalog *catalog;
    struct tl_fields *fields;
    size_t next;
};

TL_INLINE struct tl_str take(struct cursor *cursor, const char *key)
{
    const struct tl_field *members = cursor->fields->members.at;
    if (cursor->next < cursor->fields->members.n && tl_str_is(members[cursor->next].key, key))
        return members[cursor->next++].value;
    return cursor->next == cursor->fields->members.n ? TL_NO_STR
                                                     : tl_field_json(cursor->fields, key);
}

TL_INLINE struct tl_str take_text(struct cursor *cursor, const char *key)
{
    return tl_value_text(cursor->fields, take(cursor, key));
}

TL_INLINE bool take_side(struct cursor *cursor, struct tl_flow_side *side, const char *source_key,
                         const char *track_key, const char *ts_key, const char *dur_key,
                         const char *name_key)
{
    struct tl_str source = take_text(cursor, source_key), id = take_text(cursor, track_key);
    side->ts = tl_value_int(take(cursor, ts_key), TL_NONE);
    side->dur = tl_value_int(take(cursor, dur_key), 0);
    struct tl_str name = take_text(cursor, name_key);
    if (!source.p || !id.p || side->ts == TL_NONE || (uint64_t)side->dur > TL_LATEST)
        return false;
    struct tl_track *track = tl_catalog_track(cursor->catalog, id);
    if (!track->source)
        track->source = tl_catalog_source(cursor->catalog, source);
    side->track = track;
    side->name = name.p ? tl_catalog_name(cursor->catalog, name) : NULL;
    return true;
}

bool tl_flow_read(struct tl_flows *flows, struct tl_reader *reader, struct tl_flow *flow)
{
    struct cursor cursor = {&reader->catalog, tl_reader_fields(reader), 0};
    if (!cursor.fields)
        return false;
    take(&cursor, "type");
    if (!take_side(&cursor, &flow->from, "from_source", "from_track", "from_ts", "from_dur",
                   "from_name") ||
        !take_side(&cursor, &flow->to, "to_source", "to_track", "to_ts", "to_dur", "to_name")) {
        tl_reader_reject(reader, "a flow should have the source, track and ts of both its ends");
        return false;
    }
    struct tl_str cat = take(&cursor, "cat");
    flow->cat_json = cat.p ? tl_catalog_name(cursor.catalog, cat) : NULL;
    take(&cursor, "latency");
    flow->step = tl_value_int(take(&cursor, "step"), TL_NONE);
    flow->message.edge = tl_intern_edge(&flows->edges, take_text(&cursor, "edge"));
    flow->message.records = tl_value_int(take(&cursor, "records"), TL_NONE);
    flow->message.bytes = tl_value_int(take(&cursor, "bytes"), TL_NONE);
    flow->message.wait = tl_value_int(take(&cursor, "wait"), TL_NONE);
    flow->message.inferred = tl_str_is(take(&cursor, "inferred"), "true");
    return true;
}
