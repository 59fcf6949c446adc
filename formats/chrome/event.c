#include "chrome/event.h"

#include "base/json_fields.h"
#include "base/json_scan.h"

enum { MICROSECOND_DECIMALS = 3 };

/* Keys of up to eight bytes are compared as one word. */
#define KEY8(a, b, c, d, e, f, g, h, ...)                                                          \
    ((uint64_t)(a) | (uint64_t)(b) << 8 | (uint64_t)(c) << 16 | (uint64_t)(d) << 24 |              \
     (uint64_t)(e) << 32 | (uint64_t)(f) << 40 | (uint64_t)(g) << 48 | (uint64_t)(h) << 56)
#define KEY(...) KEY8(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0)

TL_INLINE uint64_t key_word(struct tl_str key)
{
    return key.n - 1 < 8 ? tl_load64(key.p) & (UINT64_MAX >> (64 - 8 * key.n)) : 0;
}

TL_INLINE const char *read_json(const char *p, const char *end, struct tl_str *json)
{
    const char *after = *p == '"' ? tl_json_skip_string(p, end) : tl_json_skip(p, end, NULL);
    if (after && *p != 'n')
        *json = tl_str_between(p, after);
    return after;
}

static const char *read_odd_time(const char *p, const char *end, int64_t *ns, bool *mistyped)
{
    const char *after = tl_json_skip(p, end, NULL);
    *ns = TL_NONE;
    if (after && *p != 'n' &&
        (*p != '"' || tl_json_scaled(p + 1, after - 1, MICROSECOND_DECIMALS, ns) != after - 1))
        *mistyped = true;
    return after;
}

TL_INLINE const char *read_time(struct chrome_event *event, const char *key, const char *p,
                                const char *end, int64_t *ns)
{
    const char *after = tl_json_scaled(p, end, MICROSECOND_DECIMALS, ns);
    if (TL_LIKELY(after))
        return after;
    bool mistyped = false;
    after = read_odd_time(p, end, ns, &mistyped);
    if (mistyped && key)
        event->mistyped = key;
    else if (mistyped)
        *ns = TL_NONE;
    return after;
}

/* A string, or a number that is not a plain int64. */
static const char *read_odd_ident(struct chrome_parser *parser, const char *p, const char *end,
                                  struct tl_ident *ident)
{
    struct tl_str text = TL_NO_STR;
    const char *after =
        *p == '"' ? tl_json_string(p, end, &parser->scratch, &text) : read_json(p, end, &text);
    if (after && text.p)
        *ident = (struct tl_ident){.form = TL_TEXTUAL, .text = tl_feed_label(parser->feed, text)};
    return after;
}

TL_INLINE const char *read_ident(struct chrome_parser *parser, const char *p, const char *end,
                                 struct tl_ident *ident)
{
    const char *after = tl_json_int(p, end, &ident->number);
    if (TL_UNLIKELY(!after))
        return read_odd_ident(parser, p, end, ident);
    ident->form = TL_NUMERIC;
    return after;
}

/* A name that is a number or some other value keeps its JSON text. */
TL_INLINE const char *read_text(struct chrome_parser *parser, const char *p, const char *end,
                                struct tl_str *text)
{
    *text = TL_NO_STR;
    return TL_LIKELY(*p == '"') ? tl_json_string(p, end, &parser->scratch, text)
                                : read_json(p, end, text);
}

TL_INLINE const char *read_letter(struct chrome_parser *parser, const char *p, const char *end,
                                  char *letter)
{
    struct tl_str text;
    p = read_text(parser, p, end, &text);
    *letter = p && text.n ? *text.p : '\0';
    return p;
}

static const char *read_id2(struct chrome_event *event, const char *p, const char *end)
{
    const char *after = tl_json_skip(p, end, NULL);
    struct tl_str key;
    if (after && *p == '{' && !event->id_json.p &&
        (p = tl_json_key(tl_json_space(p + 1, after), after, &key))) {
        event->local_id = tl_str_is(key, "local");
        read_json(p, after, &event->id_json);
    }
    return after;
}

TL_INLINE const char *read_args(struct chrome_parser *parser, struct chrome_event *event,
                                const char *p, const char *end)
{
    if (*p == '{' && p[1] == '}' && p + 2 <= end)
        return p + 2;
    parser->args.n = 0;
    const char *after = tl_json_copy(p, end, &parser->args);
    if (after && *p == '{')
        event->args = (struct tl_str){parser->args.p, parser->args.n};
    return after;
}

TL_INLINE const char *read_member(struct chrome_parser *parser, struct chrome_event *event,
                                  uint64_t key, const char *p, const char *end)
{
    struct tl_str text;
    char letter;
    switch (key) {
    case KEY('p', 'h'):
        return read_letter(parser, p, end, &event->phase);
    case KEY('t', 's'):
        return read_time(event, "ts", p, end, &event->ts);
    case KEY('d', 'u', 'r'):
        return read_time(event, "dur", p, end, &event->dur);
    case KEY('t', 't', 's'):
        return read_time(event, NULL, p, end, &event->tts);
    case KEY('t', 'd', 'u', 'r'):
        return read_time(event, NULL, p, end, &event->tdur);
    case KEY('p', 'i', 'd'):
        return read_ident(parser, p, end, &event->pid);
    case KEY('t', 'i', 'd'):
        return read_ident(parser, p, end, &event->tid);
    case KEY('n', 'a', 'm', 'e'):
        if ((p = read_text(parser, p, end, &text)) && text.n)
            event->name = tl_feed_label(parser->feed, text);
        return p;
    case KEY('c', 'a', 't'):
        if (!(p = read_text(parser, p, end, &text)) || !text.n)
            return p;
        if (!parser->recent_cat || !tl_str_eq(parser->recent_cat->key.text, text))
            parser->recent_cat = tl_feed_label(parser->feed, text);
        event->cat = parser->recent_cat;
        return p;
    case KEY('a', 'r', 'g', 's'):
        return read_args(parser, event, p, end);
    case KEY('i', 'd'):
        event->local_id = false;
        return read_json(p, end, &event->id_json);
    case KEY('i', 'd', '2'):
        return read_id2(event, p, end);
    case KEY('s'):
        return read_letter(parser, p, end, &event->instant_scope);
    case KEY('b', 'p'):
        p = read_letter(parser, p, end, &letter);
        event->binds_enclosing = letter == 'e';
        return p;
    case KEY('b', 'i', 'n', 'd', '_', 'i', 'd'):
        return read_json(p, end, &event->bind_id_json);
    case KEY('s', 'c', 'o', 'p', 'e'):
        return read_json(p, end, &event->scope_json);
    case KEY('f', 'l', 'o', 'w', '_', 'i', 'n'):
        event->flow_in = *p == 't';
        break;
    case KEY('f', 'l', 'o', 'w', '_', 'o', 'u', 't'):
        event->flow_out = *p == 't';
        break;
    default:
        break;
    }
    return tl_json_skip(p, end, NULL);
}

const char *chrome_parse_event(struct chrome_parser *parser, const char *p, const char *end,
                               struct chrome_event *event)
{
    static const struct chrome_event blank = {
        .ts = TL_NONE, .dur = TL_NONE, .tts = TL_NONE, .tdur = TL_NONE};
    *event = blank;
    p = tl_json_space(p + 1, end);
    if (p < end && *p == '}')
        return p + 1;
    for (;;) {
        struct tl_str key;
        if (!(p = tl_json_key(p, end, &key)) ||
            !(p = read_member(parser, event, key_word(key), p, end)))
            return NULL;
        p = tl_json_space(p, end);
        if (p >= end || *p != ',')
            return p < end && *p == '}' ? p + 1 : NULL;
        p = tl_json_space(p + 1, end);
    }
}

void chrome_parser_free(struct chrome_parser *parser)
{
    tl_buf_free(&parser->args);
    tl_buf_free(&parser->scratch);
}
