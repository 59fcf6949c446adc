/* A stretch of events, split off the input at once. Nothing is declared among them, so they can be
 * parsed together, which lets the cache misses of their lookups overlap. */
#pragma once

#include "stream/event_syntax.h"

enum { TL_STRETCH_EVENTS = 48, TL_FETCHED_PARSES = 8 /* ahead of the one in use */ };

struct tl_stretch {
    size_t count;
    uint64_t parsed;         /* a bit for each event that is valid and in `parses` */
    uint64_t named, ready;   /* and for each whose names, or all that it has, are looked up */
    struct tl_parse *parses; /* borrowed; one for each event */
    uint8_t kinds[TL_STRETCH_EVENTS];
    struct tl_str lines[TL_STRETCH_EVENTS];
};

/* Room for so many parses, and for those that are fetched beyond them. The caller frees it. */
TL_INLINE struct tl_parse *tl_stretch_parses(size_t count)
{
    return tl_alloc_aligned((count + TL_FETCHED_PARSES) * sizeof(struct tl_parse));
}

TL_INLINE bool tl_ends_like_a_stream_record(struct tl_str line)
{
    return tl_str_ends(line, "sion\":1}") || tl_str_ends(line, "ve\":true}");
}

/* Takes the plainly written events that `text` starts with, and returns their size, if any. */
size_t tl_stretch_split(struct tl_stretch *stretch, struct tl_str text);
/* Makes the valid events ready, from the `first` on, whose kind has a bit in `kinds`. If the parser
 * has no catalog, only those that name nothing but recent entries become so. */
void tl_stretch_prepare(struct tl_stretch *stretch, size_t first, unsigned kinds,
                        struct tl_event_parser *parser);
/* Finds in the catalog what a single event names. */
void tl_look_up_event(struct tl_event_parser *parser, enum tl_record_kind kind,
                      struct tl_parse *parse);
