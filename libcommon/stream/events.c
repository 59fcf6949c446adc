#include "stream/events.h"

#include "base/json_write.h"
#include "stream/excerpt.h"

/* NULL after rejecting the record. */
static struct tl_event *parse_current(struct tl_reader *reader)
{
    struct tl_stretch *stretch = reader->stretch;
    const struct tl_record *record = &reader->record;
    size_t at = reader->taken ? reader->taken - 1 : 0;
    if (reader->taken && !(reader->prepared_kinds >> record->kind & 1)) {
        reader->wanted_kinds |= reader->prepared_kinds |= 1U << record->kind;
        tl_stretch_prepare(stretch, at, 1U << record->kind, &reader->parser);
    }
    struct tl_parse *parse = &stretch->parses[at];
    if (TL_LIKELY(stretch->ready >> at & 1))
        return &parse->event;
    const char *expected =
        tl_parse_event(&reader->parser, record->kind, record->line, record->members, parse);
    if (expected) {
        tl_reader_reject(reader, expected);
        return NULL;
    }
    tl_look_up_event(&reader->parser, record->kind, parse);
    return &parse->event;
}

const struct tl_event *tl_read_event_slowly(struct tl_reader *reader)
{
    struct tl_event *event = parse_current(reader);
    if (!event || (TL_UNLIKELY(!event->track->declared || (event->node && !event->node->declared) ||
                               (event->frame && !event->frame->declared)) &&
                   !tl_imply_declarations(reader, event)))
        return NULL;
    if (!event->track->has_events) /* the scout reads the id beside it */
        event->track->has_events = true;
    if (event->track->kind != TL_TRACK_CPU)
        event->pid = NULL;
    else if (!event->pid)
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
