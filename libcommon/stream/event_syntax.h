/* Parses the line of a high-volume record, building nothing. */
#pragma once

#include "base/recent.h"
#include "stream/event.h"

/* An event, with what it names still as text. */
struct tl_parse {
    struct tl_str track, frame, node, name;
    _Alignas(64) struct tl_event event;
};

/* Entries of the catalog that events have named lately. Zero is empty. */
struct tl_recents {
    struct tl_recent tracks, frames, nodes, names;
};

/* Without a catalog, any thread may parse, but a line with escapes or joined fields fails. */
struct tl_event_parser {
    struct tl_catalog *catalog;
    struct tl_recents *recents;
    struct tl_buf scratch;
};

/* Returns what was expected, or NULL. `members` is as in tl_record. */
const char *tl_parse_event(struct tl_event_parser *owner, enum tl_record_kind kind,
                           struct tl_str line, const char *members, struct tl_parse *parse);
