#include "stream/events.h"

#include <math.h>

#include "base/json_scan.h"
#include "base/json_write.h"
#include "stream/excerpt.h"

/* In the order that tl-decode writes them. */
/* clang-format off */
#define MEMBERS(X) \
    X(track) X(ts) X(dur) X(self) X(depth) X(name) X(node) X(frame) X(cat) X(step) X(cpu_dur) \
    X(activity) X(class) X(launched) X(launch_dur) X(open) X(id) X(pid) X(tid) X(sleeping) \
    X(blocked) X(preempted) X(wakeup) X(args) X(value) X(role) X(key)
/* clang-format on */

enum member {
#define X(key) MEMBER_##key,
    MEMBERS(X)
#undef X
};

static const struct tl_str member_keys[] = {
#define X(key) {#key, sizeof #key - 1},
    MEMBERS(X)
#undef X
};

struct parse {
    struct tl_reader *reader;
    struct tl_event *event;
    const char *end;
    struct tl_str name; /* resolved last, when the frame can vouch for it */
    bool has_role;
};

TL_INLINE const char *read_json(const char *p, const char *end, struct tl_str *json)
{
    const char *after = *p == '"' ? tl_json_skip_string(p, end) : tl_json_skip(p, end, NULL);
    if (after)
        *json = tl_str_between(p, after);
    return after;
}

TL_INLINE const char *read_member(struct parse *parse, enum member member, const char *p)
{
    struct tl_event *event = parse->event;
    struct tl_catalog *catalog = &parse->reader->catalog;
    struct tl_buf *scratch = &parse->reader->scratch;
    const char *end = parse->end;
    struct tl_str text;
    switch (member) {
    case MEMBER_ts:
        return tl_json_int(p, end, &event->ts);
    case MEMBER_dur:
        return tl_json_int(p, end, &event->dur);
    case MEMBER_self:
        return tl_json_int(p, end, &event->self);
    case MEMBER_depth:
        return tl_json_int(p, end, &event->depth);
    case MEMBER_step:
        return tl_json_int(p, end, &event->step);
    case MEMBER_cpu_dur:
        return tl_json_int(p, end, &event->cpu_dur);
    case MEMBER_launched:
        return tl_json_int(p, end, &event->launched);
    case MEMBER_launch_dur:
        return tl_json_int(p, end, &event->launch_dur);
    case MEMBER_sleeping:
        return tl_json_int(p, end, &event->sleeping);
    case MEMBER_blocked:
        return tl_json_int(p, end, &event->blocked);
    case MEMBER_preempted:
        return tl_json_int(p, end, &event->preempted);
    case MEMBER_wakeup:
        return tl_json_int(p, end, &event->wakeup);
    case MEMBER_value:
        return tl_json_real(p, end, &event->value);
    case MEMBER_cat:
        return read_json(p, end, &event->cat_json);
    case MEMBER_id:
        return read_json(p, end, &event->id_json);
    case MEMBER_pid:
        return read_json(p, end, &event->pid_json);
    case MEMBER_tid:
        return read_json(p, end, &event->tid_json);
    case MEMBER_key:
        return read_json(p, end, &event->key_json);
    case MEMBER_args:
        return read_json(p, end, &event->args_json);
    case MEMBER_open:
        event->open = *p == 't';
        return tl_json_skip(p, end, NULL);
    default:
        break;
    }
    const char *after = tl_json_string(p, end, scratch, &text);
    if (TL_UNLIKELY(!after))
        return NULL;
    switch (member) {
    case MEMBER_track:
        event->track = tl_catalog_track(catalog, text);
        break;
    case MEMBER_frame:
        event->frame = tl_catalog_frame(catalog, text);
        break;
    case MEMBER_node:
        event->node = tl_catalog_node(catalog, text);
        break;
    case MEMBER_name:
        parse->name = TL_LIKELY(text.p == p + 1) ? text : tl_catalog_name(catalog, text)->text;
        break;
    case MEMBER_activity:
        event->activity = TL_WORD_VALUE(text, tl_activity_words);
        break;
    case MEMBER_class:
        event->work_class = TL_WORD_VALUE(text, tl_class_words);
        break;
    default:
        event->role = TL_WORD_VALUE(text, tl_role_words);
        parse->has_role = tl_str_is(text, tl_role_words[event->role]);
        break;
    }
    return after;
}

static int find_member(struct tl_str key)
{
    for (size_t i = 0; i < TL_COUNT(member_keys); i++)
        if (key.n == member_keys[i].n && *key.p == *member_keys[i].p &&
            tl_str_eq(key, member_keys[i]))
            return (int)i;
    return -1;
}

/* Members in any order and spacing, from the brace or comma at `p`. Returns what was expected. */
static const char *read_remaining(struct parse *parse, const char *p)
{
    const char *end = parse->end;
    for (p = tl_json_space(p, end); p < end - 1; p = tl_json_space(p, end)) {
        struct tl_str key;
        if ((*p != ',' && p != parse->reader->record.line.p) ||
            !(p = tl_json_key(tl_json_space(p + 1, end), end, &key)))
            return "a record should be one JSON object";
        int member = *p == 'n' ? -1 : find_member(key);
        p = member < 0 ? tl_json_skip(p, end, NULL) : read_member(parse, (enum member)member, p);
        if (!p && member < 0)
            return "a record should be one JSON object";
        if (!p) {
            struct tl_buf *message = &parse->reader->scratch;
            message->n = 0;
            tl_buf_printf(message, "\"%s\" should be a valid %s", member_keys[member].p,
                          member == MEMBER_args ? "object" : "value of its type");
            return tl_buf_text(message).p;
        }
    }
    return p == end - 1 ? NULL : "a record should be one JSON object";
}

/* Reads a member if it comes next exactly as we write it. Anything else is for read_remaining. */
TL_INLINE const char *try_member(struct parse *parse, enum member member, struct tl_str lead,
                                 const char *p)
{
    const char *after =
        memcmp(p, lead.p, lead.n) == 0 ? read_member(parse, member, p + lead.n) : NULL;
    return after ? after : p;
}

#define TRY(key) (p = try_member(parse, MEMBER_##key, TL_STR(",\"" #key "\":"), p))

TL_INLINE const char *skip_joined(struct parse *parse, const char *p)
{
    struct tl_track *track = parse->event->track;
    if (memcmp(p, ",\"source", 8) != 0 || !track || !track->declared)
        return p;
    struct tl_str joined = tl_track_joined(&parse->reader->catalog, track);
    return (size_t)(parse->end - p) > joined.n && memcmp(p, joined.p, joined.n) == 0 ? p + joined.n
                                                                                     : p;
}

TL_INLINE const char *read_span_in_order(struct parse *parse, const char *p)
{
    TRY(dur);
    TRY(self);
    TRY(depth);
    TRY(name);
    TRY(node);
    TRY(frame);
    TRY(cat);
    TRY(step);
    TRY(cpu_dur);
    if (*p == ',' && memcmp(p, ",\"args\":", 8) != 0) {
        TRY(activity);
        TRY(class);
        TRY(launched);
        TRY(launch_dur);
        TRY(open);
        TRY(id);
        TRY(pid);
        TRY(tid);
        TRY(sleeping);
        TRY(blocked);
        TRY(preempted);
        TRY(wakeup);
    }
    /* Arguments are most of the bytes and come last, so they are not walked. */
    if (memcmp(p, ",\"args\":{", 9) == 0 && parse->end[-2] == '}' && parse->event->frame) {
        parse->event->args_json = tl_str_between(p + 8, parse->end - 1);
        return parse->end - 1;
    }
    return p;
}

TL_INLINE const char *read_in_order(struct parse *parse, enum tl_record_kind kind, const char *p)
{
    TRY(track);
    p = skip_joined(parse, p);
    TRY(ts);
    if (kind == TL_SPAN)
        return read_span_in_order(parse, p);
    TRY(value);
    TRY(dur);
    TRY(name);
    TRY(node);
    TRY(role);
    TRY(key);
    TRY(cat);
    TRY(step);
    if (kind == TL_ENDPOINT && parse->event->key_json.p && parse->has_role &&
        (*p == ',' || p == parse->end - 1)) {
        parse->event->rest = tl_str_between(p, parse->end - 1);
        return parse->end - 1;
    }
    return p;
}

TL_INLINE const char *find_missing(const struct parse *parse, enum tl_record_kind kind)
{
    const struct tl_event *event = parse->event;
    if (TL_UNLIKELY(!event->track || event->ts == TL_NONE))
        return "an event should have \"track\" and \"ts\"";
    if (TL_UNLIKELY(event->ts < -TL_LATEST || event->ts > TL_LATEST || event->dur > TL_LATEST))
        return "a time should be within 146 years of its origin";
    if (TL_UNLIKELY(event->dur < 0 && (kind == TL_SPAN || event->dur != TL_NONE)))
        return "\"dur\" should be a number that is not negative";
    if (TL_UNLIKELY(kind == TL_COUNTER && isnan(event->value)))
        return "a counter should have a \"value\"";
    if (TL_UNLIKELY(kind == TL_ENDPOINT && (!parse->has_role || !event->key_json.p)))
        return "an endpoint should have \"role\" and \"key\"";
    return NULL;
}

bool tl_read_event(struct tl_reader *reader, struct tl_event *event)
{
    static const struct tl_event blank = {.ts = TL_NONE,
                                          .dur = TL_NONE,
                                          .step = TL_NONE,
                                          .self = TL_NONE,
                                          .cpu_dur = TL_NONE,
                                          .launched = TL_NONE,
                                          .launch_dur = TL_NONE,
                                          .sleeping = TL_NONE,
                                          .blocked = TL_NONE,
                                          .preempted = TL_NONE,
                                          .wakeup = TL_NONE,
                                          .value = NAN};
    const struct tl_record *record = &reader->record;
    struct parse parse = {reader, event, record->line.p + record->line.n, TL_NO_STR, false};
    *event = blank;
    const char *p = read_in_order(&parse, record->kind, record->members);
    const char *expected = NULL;
    if (p != parse.end - 1) {
        struct parse escaping = parse; /* so that `parse` itself can stay in registers */
        expected = read_remaining(&escaping, p);
        parse = escaping;
    }
    if (TL_UNLIKELY(expected || (expected = find_missing(&parse, record->kind)))) {
        tl_reader_reject(reader, expected);
        return false;
    }

    const struct tl_key *usual = event->frame ? event->frame->name : NULL;
    if (usual && parse.name.p && tl_str_eq(usual->text, parse.name))
        event->name = usual;
    else if (!event->node && (parse.name.p || record->kind == TL_SPAN))
        event->name = tl_catalog_name(&reader->catalog, parse.name);
    if (event->self == TL_NONE)
        event->self = event->dur;
    if (TL_UNLIKELY(!event->track->declared || (event->node && !event->node->declared) ||
                    (event->frame && !event->frame->declared)) &&
        !tl_imply_declarations(reader, event))
        return false;
    event->track->has_events = true;
    if (event->track->kind == TL_TRACK_CPU)
        event->pid = tl_catalog_name(&reader->catalog, event->pid_json);
    return true;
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
