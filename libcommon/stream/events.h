/* The reader's high-volume records, parsed without building anything. */
#pragma once

#include "stream/reader.h"

const struct tl_event *tl_read_event_slowly(struct tl_reader *reader);

/* What the scout has prepared is in another core's cache. */
TL_INLINE void tl_fetch_ahead(const struct tl_parse *current, enum tl_record_kind kind)
{
    const char *event = (const char *)&current[TL_FETCHED_PARSES].event;
    __builtin_prefetch(event);
    __builtin_prefetch(event + 64);
    if (kind == TL_ENDPOINT) {
        const char *key = current[TL_FETCHED_PARSES / 2].event.key_json.p;
        __builtin_prefetch(key);
        __builtin_prefetch(key + 64);
    } else {
        __builtin_prefetch(event + 128);
        __builtin_prefetch(event + 192);
        __builtin_prefetch(event + 256);
    }
}

/* The current span, counter, endpoint or arrange record, borrowed until the next read. NULL after
 * rejecting it. */
TL_INLINE const struct tl_event *tl_read_event(struct tl_reader *reader)
{
    const struct tl_stretch *stretch = reader->stretch;
    if (TL_UNLIKELY(!(stretch->ready << 1 >> reader->taken & 1)))
        return tl_read_event_slowly(reader);
    const struct tl_parse *parse = &stretch->parses[reader->taken - 1];
    tl_fetch_ahead(parse, reader->record.kind);
    const struct tl_event *event = &parse->event;
    bool is_settled = event->track->has_events && (!event->node || event->node->declared) &&
                      (!event->frame || event->frame->declared) &&
                      (reader->record.kind != TL_SPAN ||
                       (event->track->kind == TL_TRACK_CPU) == (event->pid != NULL));
    return TL_LIKELY(is_settled) ? event : tl_read_event_slowly(reader);
}

/* A span's name, which for a node's span is the node's. */
const struct tl_key *tl_event_name(struct tl_catalog *catalog, const struct tl_event *event);

/* The members that tl-join-names gives every event of `track`, starting with a comma. */
struct tl_str tl_track_joined(struct tl_catalog *catalog, struct tl_track *track);
