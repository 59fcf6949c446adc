#include "stream/event_syntax.h"

#include <math.h>

#include "base/json_scan.h"
#include "stream/events.h"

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

struct parser {
    struct tl_event_parser *owner;
    struct tl_parse *parse;
    const char *line, *end;
};

TL_INLINE const char *read_json(const char *p, const char *end, struct tl_str *json)
{
    const char *after = tl_json_skip_quickly(p, end);
    if (after)
        *json = tl_str_between(p, after);
    return after;
}

/* Text with escapes is interned, since the scratch buffer is soon used again. */
TL_INLINE const char *read_text(const struct parser *parser, const char *p, struct tl_str *kept)
{
    struct tl_str text;
    struct tl_event_parser *owner = parser->owner;
    const char *after = tl_json_string(p, parser->end, &owner->scratch, &text);
    if (TL_UNLIKELY(!after || (text.p != p + 1 && !owner->catalog)))
        return NULL;
    *kept = TL_LIKELY(text.p == p + 1) ? text : tl_catalog_name(owner->catalog, text)->text;
    return after;
}

/* Where one of our own ids ends is known before it is checked, so reading on need not wait. */
TL_INLINE bool is_own_id(const char *p, const char *end)
{
    const unsigned quotes = 1 | 2 << TL_ID_LENGTH, length = TL_ID_LENGTH + 2;
    return (tl_mask_special(p) & ((1 << length) - 1)) == quotes && *p == '"' &&
           p[length - 1] == '"' && p + length < end;
}

TL_INLINE const char *read_id(const struct parser *parser, const char *p, struct tl_str *id)
{
    if (TL_UNLIKELY(!is_own_id(p, parser->end)))
        return read_text(parser, p, id);
    *id = (struct tl_str){p + 1, TL_ID_LENGTH};
    return p + TL_ID_LENGTH + 2;
}

TL_INLINE const char *read_word(const struct parser *parser, enum member member, const char *p)
{
    struct tl_parse *parse = parser->parse;
    struct tl_str text;
    if (!(p = read_text(parser, p, &text)))
        return NULL;
    if (member == MEMBER_activity) {
        parse->event.activity = TL_WORD_VALUE(text, tl_activity_words);
    } else if (member == MEMBER_class) {
        parse->event.work_class = TL_WORD_VALUE(text, tl_class_words);
    } else {
        int role = tl_str_index(text, tl_role_words, TL_ROLES);
        parse->event.role = role < 0 ? TL_ROLES : role;
    }
    return p;
}

/* A line ends in a brace, so digits cannot run past it. */
TL_INLINE const char *read_int(const char *p, const char *end, int64_t *value)
{
    uint64_t high, low;
    unsigned count = tl_digits8(p, &high);
    if (count == 8) {
        unsigned more = tl_digits8(p + 8, &low);
        high = high * tl_powers_of_ten[more] + low;
        count += more;
    }
    if (TL_UNLIKELY(!count || (p[count] != ',' && p[count] != '}')))
        return tl_json_scaled_slowly(p, end, 0, value);
    *value = (int64_t)high;
    return p + count;
}

/* Any value, but nearly always a string. */
TL_INLINE const char *read_category(const char *p, const char *end, struct tl_str *json)
{
    const char *stop = tl_json_long_plain_run(p + 1, end);
    if (TL_UNLIKELY(*p != '"' || stop >= end || *stop != '"'))
        return read_json(p, end, json);
    *json = tl_str_between(p, stop + 1);
    return stop + 1;
}

TL_INLINE const char *read_key(const char *p, const char *end, struct tl_str *json)
{
    if (TL_UNLIKELY(!is_own_id(p, end)))
        return read_json(p, end, json);
    *json = (struct tl_str){p, TL_ID_LENGTH + 2};
    return p + json->n;
}

TL_INLINE const char *read_flag(const char *p, const char *end, bool *flag)
{
    *flag = *p == 't';
    return tl_json_skip(p, end, NULL);
}

TL_INLINE const char *read_member(const struct parser *parser, enum member member, const char *p)
{
    struct tl_parse *parse = parser->parse;
    struct tl_event *event = &parse->event;
    const char *end = parser->end;
    /* clang-format off */
    switch (member) {
    case MEMBER_track:      return read_id(parser, p, &parse->track);
    case MEMBER_ts:         return read_int(p, end, &event->ts);
    case MEMBER_dur:        return read_int(p, end, &event->dur);
    case MEMBER_self:       return read_int(p, end, &event->self);
    case MEMBER_depth:      return read_int(p, end, &event->depth);
    case MEMBER_step:       return read_int(p, end, &event->step);
    case MEMBER_cpu_dur:    return read_int(p, end, &event->cpu_dur);
    case MEMBER_launched:   return read_int(p, end, &event->launched);
    case MEMBER_launch_dur: return read_int(p, end, &event->launch_dur);
    case MEMBER_sleeping:   return read_int(p, end, &event->sleeping);
    case MEMBER_blocked:    return read_int(p, end, &event->blocked);
    case MEMBER_preempted:  return read_int(p, end, &event->preempted);
    case MEMBER_wakeup:     return read_int(p, end, &event->wakeup);
    case MEMBER_name:       return read_text(parser, p, &parse->name);
    case MEMBER_node:       return read_id(parser, p, &parse->node);
    case MEMBER_frame:      return read_id(parser, p, &parse->frame);
    case MEMBER_cat:        return read_category(p, end, &event->cat_json);
    case MEMBER_open:       return read_flag(p, end, &event->open);
    case MEMBER_id:         return read_json(p, end, &event->id_json);
    case MEMBER_pid:        return read_json(p, end, &event->pid_json);
    case MEMBER_tid:        return read_json(p, end, &event->tid_json);
    case MEMBER_args:       return read_json(p, end, &event->args_json);
    case MEMBER_value:      return tl_json_real(p, end, &event->value);
    case MEMBER_key:        return read_key(p, end, &event->key_json);
    default:                return read_word(parser, member, p);
    }
    /* clang-format on */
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
static const char *read_remaining(const struct parser *parser, const char *p)
{
    const char *end = parser->end;
    for (p = tl_json_space(p, end); p < end - 1; p = tl_json_space(p, end)) {
        struct tl_str key;
        if ((*p != ',' && p != parser->line) ||
            !(p = tl_json_key(tl_json_space(p + 1, end), end, &key)))
            return "a record should be one JSON object";
        int member = *p == 'n' ? -1 : find_member(key);
        p = member < 0 ? tl_json_skip(p, end, NULL) : read_member(parser, (enum member)member, p);
        if (!p && member < 0)
            return "a record should be one JSON object";
        if (!p) {
            struct tl_buf *message = &parser->owner->scratch;
            message->n = 0;
            tl_buf_printf(message, "\"%s\" should be a valid %s", member_keys[member].p,
                          member == MEMBER_args ? "object" : "value of its type");
            return tl_buf_text(message).p;
        }
    }
    return p == end - 1 ? NULL : "a record should be one JSON object";
}

/* Reads a member if it comes next exactly as we write it. Anything else is for read_remaining. */
TL_INLINE const char *try_member(const struct parser *parser, enum member member,
                                 struct tl_str lead, const char *p)
{
    const char *after =
        memcmp(p, lead.p, lead.n) == 0 ? read_member(parser, member, p + lead.n) : NULL;
    return after ? after : p;
}

#define TRY(key) (p = try_member(parser, MEMBER_##key, TL_STR(",\"" #key "\":"), p))

TL_INLINE bool starts_joined(const char *p)
{
    return memcmp(p, ",\"source", 8) == 0;
}

TL_INLINE const char *skip_joined(const struct parser *parser, const char *p)
{
    struct tl_catalog *catalog = parser->owner->catalog;
    if (!starts_joined(p) || !catalog)
        return p;
    struct tl_track *track = tl_table_find(&catalog->tracks, parser->parse->track);
    if (!track || !track->declared)
        return p;
    struct tl_str joined = tl_track_joined(catalog, track);
    return (size_t)(parser->end - p) > joined.n && memcmp(p, joined.p, joined.n) == 0 ? p + joined.n
                                                                                      : p;
}

TL_INLINE const char *read_span_in_order(const struct parser *parser, const char *p)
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
    if (memcmp(p, ",\"args\":{", 9) == 0 && parser->end[-2] == '}' && parser->parse->frame.p) {
        parser->parse->event.args_json = tl_str_between(p + 8, parser->end - 1);
        return parser->end - 1;
    }
    return p;
}

#define SENDS ",\"role\":\"send\""
#define RECEIVES ",\"role\":\"recv\""

TL_INLINE const char *read_in_order(const struct parser *parser, enum tl_record_kind kind,
                                    const char *p)
{
    TRY(track);
    p = skip_joined(parser, p);
    TRY(ts);
    if (kind == TL_SPAN)
        return read_span_in_order(parser, p);
    TRY(value);
    TRY(dur);
    TRY(name);
    TRY(node);
    bool sends = memcmp(p, SENDS, strlen(SENDS)) == 0;
    if (TL_LIKELY(sends | (memcmp(p, RECEIVES, strlen(RECEIVES)) == 0))) {
        parser->parse->event.role = sends ? TL_SEND : TL_RECV;

        p += strlen(SENDS);
    }
    TRY(role);
    TRY(key);
    TRY(cat);
    TRY(step);
    if (kind == TL_ENDPOINT && parser->parse->event.key_json.p &&
        parser->parse->event.role != TL_ROLES && (*p == ',' || p == parser->end - 1)) {
        parser->parse->event.rest = tl_str_between(p, parser->end - 1);
        return parser->end - 1;
    }
    return p;
}

TL_INLINE const char *find_missing(const struct tl_parse *parse, enum tl_record_kind kind)
{
    const struct tl_event *event = &parse->event;
    if (TL_UNLIKELY(!parse->track.p || event->ts == TL_NONE))
        return "an event should have \"track\" and \"ts\"";
    if (TL_UNLIKELY(event->ts < -TL_LATEST || event->ts > TL_LATEST || event->dur > TL_LATEST))
        return "a time should be within 146 years of its origin";
    if (TL_UNLIKELY(event->dur < 0 && (kind == TL_SPAN || event->dur != TL_NONE)))
        return "\"dur\" should be a number that is not negative";
    if (TL_UNLIKELY(kind == TL_COUNTER && isnan(event->value)))
        return "a counter should have a \"value\"";
    if (TL_UNLIKELY(kind == TL_ENDPOINT && (event->role == TL_ROLES || !event->key_json.p)))
        return "an endpoint should have \"role\" and \"key\"";
    return NULL;
}

const char *tl_parse_event(struct tl_event_parser *owner, enum tl_record_kind kind,
                           struct tl_str line, const char *members, struct tl_parse *parse)
{
    static const struct tl_parse blank = {.event = {.ts = TL_NONE,
                                                    .dur = TL_NONE,
                                                    .step = TL_NONE,
                                                    .role = TL_ROLES,
                                                    .self = TL_NONE,
                                                    .cpu_dur = TL_NONE,
                                                    .launched = TL_NONE,
                                                    .launch_dur = TL_NONE,
                                                    .sleeping = TL_NONE,
                                                    .blocked = TL_NONE,
                                                    .preempted = TL_NONE,
                                                    .wakeup = TL_NONE,
                                                    .value = NAN}};
    const struct parser parser = {owner, parse, line.p, line.p + line.n};
    *parse = blank;
    const char *p = read_in_order(&parser, kind, members), *expected = NULL;
    if (p != parser.end - 1) {
        if (!owner->catalog && starts_joined(p))
            return "joined fields need the catalog";
        const struct parser escaping = parser; /* so that `parser` itself can stay in registers */
        expected = read_remaining(&escaping, p);
    }
    if (!expected)
        expected = find_missing(parse, kind);
    if (parse->event.self == TL_NONE)
        parse->event.self = parse->event.dur;

    return expected;
}
