#include "stream/events.h"

#include "base/json_write.h"
#include "base/recent.h"
#include "stream/event_syntax.h"
#include "stream/excerpt.h"

struct tl_event_memory {
    struct tl_parse parses[TL_READ_AHEAD];
    struct tl_recent tracks, frames, nodes, names;
};

TL_INLINE const struct tl_key *recall_name(struct tl_reader *reader, struct tl_str text)
{
    return TL_RECALL(&reader->ahead.memory->names, text, tl_catalog_name(&reader->catalog, text));
}

/* In short loops, each of which can wait for several cache misses at once. */
static void look_up(struct tl_reader *reader, enum tl_record_kind kind, struct tl_parse **parses,
                    size_t count)
{
    struct tl_catalog *catalog = &reader->catalog;
    struct tl_event_memory *recent = reader->ahead.memory;
    for (size_t i = 0; i < count; i++) {
        struct tl_parse *parse = parses[i];
        parse->event.track =
            TL_RECALL(&recent->tracks, parse->track, tl_catalog_track(catalog, parse->track));
        if (parse->event.track->kind == TL_TRACK_CPU)
            parse->event.pid = recall_name(reader, parse->event.pid_json);
        if (parse->node.p)
            parse->event.node =
                TL_RECALL(&recent->nodes, parse->node, tl_catalog_node(catalog, parse->node));
    }
    for (size_t i = 0; i < count; i++) {
        struct tl_parse *parse = parses[i];
        if (parse->frame.p) {
            parse->event.frame =
                TL_RECALL(&recent->frames, parse->frame, tl_catalog_frame(catalog, parse->frame));
            __builtin_prefetch(parse->event.frame->name);
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct tl_event *event = &parses[i]->event;
        struct tl_str name = parses[i]->name;
        const struct tl_key *usual = event->frame ? event->frame->name : NULL;
        if (usual && name.p && tl_str_eq(usual->text, name))
            event->name = usual;
        else if (!event->node && (name.p || kind == TL_SPAN))
            event->name = recall_name(reader, name);
    }
    for (size_t i = 0; kind == TL_ENDPOINT && i < count; i++) {
        struct tl_event *event = &parses[i]->event;
        if (event->cat_json.p)
            event->cat = recall_name(reader, event->cat_json);
    }
}

/* Parses the events of the current one's kind, from it to the last of those read ahead. */
static void parse_ahead(struct tl_reader *reader, enum tl_record_kind kind)
{
    struct tl_ahead *ahead = &reader->ahead;
    struct tl_parse *valid[TL_READ_AHEAD];
    size_t count = 0;
    for (size_t i = ahead->taken - 1; i < ahead->count; i++) {
        struct tl_parse *parse = &ahead->memory->parses[i];
        if (ahead->kinds[i] != kind ||
            tl_parse_event(reader, kind, ahead->lines[i],
                           ahead->lines[i].p + tl_event_openings[kind].n, parse))
            continue;
        valid[count++] = parse;
        tl_table_fetch(&reader->catalog.frames, parse->frame);
        tl_table_fetch(&reader->catalog.tracks, parse->track);
    }
    look_up(reader, kind, valid, count);
    ahead->parsed_kinds |= 1U << kind;
}

static bool parse_current(struct tl_reader *reader, struct tl_parse *parse)
{
    const struct tl_record *record = &reader->record;
    const char *expected =
        tl_parse_event(reader, record->kind, record->line, record->members, parse);
    if (expected)
        tl_reader_reject(reader, expected);
    else
        look_up(reader, record->kind, &parse, 1);
    return !expected;
}

const struct tl_event *tl_read_event(struct tl_reader *reader)
{
    struct tl_ahead *ahead = &reader->ahead;
    if (TL_UNLIKELY(!ahead->memory))
        ahead->memory = tl_alloc(sizeof *ahead->memory);
    if (TL_UNLIKELY(ahead->count && !(ahead->parsed_kinds >> reader->record.kind & 1)))
        parse_ahead(reader, reader->record.kind);
    struct tl_parse *parse = &ahead->memory->parses[ahead->count ? ahead->taken - 1 : 0];
    if (TL_UNLIKELY(!ahead->count || !parse->is_valid) && !parse_current(reader, parse))
        return NULL;

    struct tl_event *event = &parse->event;
    if (TL_UNLIKELY(!event->track->declared || (event->node && !event->node->declared) ||
                    (event->frame && !event->frame->declared)) &&
        !tl_imply_declarations(reader, event))
        return NULL;
    event->track->has_events = true;
    if (event->track->kind == TL_TRACK_CPU && !event->pid) /* it has only just been implied */
        event->pid = tl_catalog_name(&reader->catalog, event->pid_json);
    return event;
}

const struct tl_key *tl_event_name(struct tl_catalog *catalog, const struct tl_event *event)
{
    if (event->name)
        return event->name;
    return tl_catalog_name(catalog, event->node ? event->node->name : TL_NO_STR);
}

struct tl_str tl_track_joined(struct tl_catalog *catalog, struct tl_track *track)
{
    if (TL_LIKELY(track->joined.p))
        return track->joined;
    struct tl_buf text = {0};
    tl_put_text(&text, "source", track->source->id.text);
    tl_put_wide(&text, "origin", track->source->origin);
    tl_put_word(&text, "kind", tl_track_kind_words[track->kind]);
    tl_put_json(&text, "pid", track->pid);
    tl_put_json(&text, "tid", track->tid);
    tl_put_text(&text, "process", track->process);
    tl_put_text(&text, "thread", track->thread);
    tl_put_int(&text, "cpu", track->cpu);
    tl_put_int(&text, "lane", track->lane ? track->lane : TL_NONE);
    tl_put_text(&text, track->kind == TL_TRACK_COUNTER ? "name" : "track_name", track->name);
    tl_put_text(&text, "unit", track->unit);
    track->joined = tl_arena_copy(&catalog->texts, tl_buf_text(&text));
    tl_buf_free(&text);
    return track->joined;
}
