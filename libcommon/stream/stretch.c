#include "stream/stretch.h"

#define OPENING(type)                                                                              \
    {                                                                                              \
        TL_TYPE_FIRST type "\"", sizeof TL_TYPE_FIRST type                                         \
    }

const struct tl_str tl_event_openings[] = {[TL_SPAN] = OPENING("span"),
                                           [TL_ENDPOINT] = OPENING("endpoint"),
                                           [TL_COUNTER] = OPENING("counter"),
                                           [TL_ARRANGE] = OPENING("arrange")};

TL_INLINE enum tl_record_kind kind_by_opening(const char *line)
{
#pragma GCC unroll 4
    for (int kind = 0; kind < TL_DECLARATION; kind++)
        if (memcmp(line, tl_event_openings[kind].p, tl_event_openings[kind].n) == 0)
            return kind;
    return TL_OTHER_RECORD;
}

size_t tl_stretch_split(struct tl_stretch *stretch, struct tl_str text)
{
    struct tl_str rest = text;
    size_t count = 0;
    for (; count < TL_STRETCH_EVENTS; count++) {
        enum tl_record_kind kind = kind_by_opening(rest.p);
        const char *newline = kind < TL_DECLARATION ? memchr(rest.p, '\n', rest.n) : NULL;
        if (!newline || newline[-1] != '}' ||
            tl_ends_like_a_stream_record(tl_str_between(rest.p, newline)))
            break;
        stretch->kinds[count] = (uint8_t)kind;
        stretch->lines[count] = tl_str_between(rest.p, newline);
        rest = tl_str_between(newline + 1, rest.p + rest.n);
    }
    stretch->count = count;
    stretch->parsed = stretch->named = stretch->ready = 0;
    return text.n - rest.n;
}

#define EACH_BIT(i, bits)                                                                          \
    for (uint64_t left_ = (bits), i; left_ && (i = (uint64_t)__builtin_ctzll(left_), true);        \
         left_ &= left_ - 1)

/* Sets a member of event `i`, unless it is set. Without a catalog the event may be `missed`. */
#define FIND(member, recent, text, catalog_function)                                               \
    ((void)(catalog                                                                                \
                ? (member) || ((member) = TL_RECALL(&recents->recent, text,                        \
                                                    catalog_function(catalog, text)))              \
                : ((member) = tl_remembered(&recents->recent, text)) || (missed |= 1ULL << i)))

/* Each returns the events that it missed. Short loops can wait for several cache misses at once. */
TL_INLINE uint64_t find_places(struct tl_catalog *catalog, struct tl_recents *recents,
                               struct tl_parse *parses, uint64_t wanted)
{
    uint64_t missed = 0;
    EACH_BIT (i, wanted) {
        struct tl_parse *parse = &parses[i];
        FIND(parse->event.track, tracks, parse->track, tl_catalog_track);
        if (parse->node.p)
            FIND(parse->event.node, nodes, parse->node, tl_catalog_node);
        if (parse->frame.p)
            FIND(parse->event.frame, frames, parse->frame, tl_catalog_frame);
        if (catalog && parse->event.frame)
            __builtin_prefetch(parse->event.frame->name);
    }
    return missed;
}

TL_INLINE uint64_t find_names(struct tl_catalog *catalog, struct tl_recents *recents,
                              const uint8_t *kinds, struct tl_parse *parses, uint64_t wanted)
{
    uint64_t missed = 0;
    EACH_BIT (i, wanted) {
        struct tl_event *event = &parses[i].event;
        struct tl_str name = parses[i].name;
        const struct tl_key *usual = catalog && event->frame ? event->frame->name : NULL;
        if (usual && name.p && tl_str_eq(usual->text, name))
            event->name = usual;
        else if (!parses[i].node.p && (name.p || kinds[i] == TL_SPAN))
            FIND(event->name, names, name, tl_catalog_name);
        if (kinds[i] == TL_SPAN && event->pid_json.p)
            FIND(event->pid, names, event->pid_json, tl_catalog_name);
        if (kinds[i] == TL_ENDPOINT && event->cat_json.p)
            FIND(event->cat, names, event->cat_json, tl_catalog_name);
    }
    return missed;
}

TL_INLINE void look_up(struct tl_catalog *catalog, struct tl_recents *recents,
                       struct tl_stretch *stretch, uint64_t wanted)
{
    uint64_t unplaced = find_places(catalog, recents, stretch->parses, wanted);
    stretch->named |= wanted & ~find_names(catalog, recents, stretch->kinds, stretch->parses,
                                           wanted & ~stretch->named);
    stretch->ready |= wanted & stretch->named & ~unplaced;
}

TL_INLINE void fetch_parse(struct tl_parse *parse, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch((char *)parse + at, 1);
}

void tl_stretch_prepare(struct tl_stretch *stretch, size_t first, unsigned kinds,
                        struct tl_event_parser *parser)
{
    struct tl_catalog *catalog = parser->catalog;
    uint64_t wanted = 0;
    EACH_BIT (i, stretch->parsed & ~stretch->ready) { /* what the scout missed is in its cache */
        fetch_parse(&stretch->parses[i], stretch->kinds[i] == TL_SPAN
                                             ? sizeof(struct tl_parse)
                                             : offsetof(struct tl_parse, event.self));
        __builtin_prefetch(stretch->lines[i].p + 32);
    }
    EACH_BIT (i, ((1ULL << stretch->count) - (1ULL << first)) & ~stretch->ready) {
        enum tl_record_kind kind = stretch->kinds[i];
        struct tl_parse *parse = &stretch->parses[i];
        struct tl_str line = stretch->lines[i];
        if (!catalog) /* the reader had these last */
            fetch_parse(parse + TL_FETCHED_PARSES, sizeof *parse);
        if (!(kinds >> kind & 1) ||
            (!(stretch->parsed >> i & 1) &&
             tl_parse_event(parser, kind, line, line.p + tl_event_openings[kind].n, parse)))
            continue;
        wanted |= 1ULL << i;
        if (catalog) {
            tl_table_fetch(&catalog->frames, parse->frame);
            tl_table_fetch(&catalog->tracks, parse->track);
        }
    }
    stretch->parsed |= wanted;
    if (catalog)
        look_up(catalog, parser->recents, stretch, wanted);
    else
        look_up(NULL, parser->recents, stretch, wanted);
}

void tl_look_up_event(struct tl_event_parser *parser, enum tl_record_kind kind,
                      struct tl_parse *parse)
{
    find_places(parser->catalog, parser->recents, parse, 1);
    find_names(parser->catalog, parser->recents, &(uint8_t){kind}, parse, 1);
}
