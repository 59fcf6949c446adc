/* Parses the line of a high-volume record, building nothing. */
#pragma once

#include "stream/events.h"

/* An event, with what it names still as text. */
struct tl_parse {
    struct tl_event event;
    struct tl_str track, frame, node, name;
    bool has_role, is_valid;
};

/* Returns what was expected, or NULL. `members` is as in tl_record. */
const char *tl_parse_event(struct tl_reader *reader, enum tl_record_kind kind, struct tl_str line,
                           const char *members, struct tl_parse *parse);
