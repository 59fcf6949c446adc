#include "chrome/event.h"

#include "base/json_fields.h"
#include "base/json_scan.h"
#include "base/json_write.h"

enum { MICROSECOND_DECIMALS = 3 };

enum member {
    PH,
    TS,
    DUR,
    TTS,
    TDUR,
    PID,
    TID,
    NAME,
    CAT,
    ARGS,
    ID,
    ID2,
    S,
    BP,
    BIND_ID,
    SCOPE,
    FLOW_IN,
    FLOW_OUT,
    STACK,
    UNKNOWN,
    OPENING,
    CLOSING = OPENING
};
_Static_assert(OPENING + 1 == CHROME_MEMBERS, "a row of leads for each member and the brace");

static const char *const keys[UNKNOWN] = {
    "ph", "ts",  "dur", "tts", "tdur",    "pid",   "tid",     "name",     "cat",  "args",
    "id", "id2", "s",   "bp",  "bind_id", "scope", "flow_in", "flow_out", "stack"};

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
    event->args = TL_NO_STR; /* of two, the last wins */
    if (*p == '{' && p[1] == '}' && p + 2 <= end)
        return p + 2;
    parser->args.n = 0;
    const char *after = tl_json_copy(p, end, &parser->args);
    if (after && *p == '{')
        event->args = (struct tl_str){parser->args.p, parser->args.n};
    return after;
}

TL_INLINE const char *read_member(struct chrome_parser *parser, struct chrome_event *event,
                                  enum member member, const char *p, const char *end)
{
    struct tl_str text;
    char letter;
    switch (member) {
    case PH:
        return read_letter(parser, p, end, &event->phase);
    case TS:
        return read_time(event, "ts", p, end, &event->ts);
    case DUR:
        return read_time(event, "dur", p, end, &event->dur);
    case TTS:
        return read_time(event, NULL, p, end, &event->tts);
    case TDUR:
        return read_time(event, NULL, p, end, &event->tdur);
    case PID:
        return read_ident(parser, p, end, &event->pid);
    case TID:
        return read_ident(parser, p, end, &event->tid);
    case NAME:
        if ((p = read_text(parser, p, end, &text)) && text.n)
            event->name = tl_feed_label(parser->feed, text);
        return p;
    case CAT:
        if (!(p = read_text(parser, p, end, &text)) || !text.n)
            return p;
        if (!parser->recent_cat || !tl_str_eq(parser->recent_cat->key.text, text))
            parser->recent_cat = tl_feed_label(parser->feed, text);
        event->cat = parser->recent_cat;
        return p;
    case ARGS:
        return read_args(parser, event, p, end);
    case ID:
        event->local_id = false;
        return read_json(p, end, &event->id_json);
    case ID2:
        return read_id2(event, p, end);
    case S:
        return read_letter(parser, p, end, &event->instant_scope);
    case BP:
        p = read_letter(parser, p, end, &letter);
        event->binds_enclosing = letter == 'e';
        return p;
    case BIND_ID:
        return read_json(p, end, &event->bind_id_json);
    case SCOPE:
        return read_json(p, end, &event->scope_json);
    case STACK:
        return read_json(p, end, &event->stack_json);
    case FLOW_IN:
        event->flow_in = *p == 't' || *p == '1';
        break;
    case FLOW_OUT:
        event->flow_out = *p == 't' || *p == '1';
        break;
    default:
        break;
    }
    return tl_json_skip(p, end, NULL);
}

/* Reads the lead at `p` the long way, and remembers it. Returns its end, or NULL. */
static const char *learn_lead(struct chrome_leads *leads, bool is_first, const char *p,
                              const char *end, enum member *next)
{
    const char *after = tl_json_space(p + is_first, end);
    struct tl_str key;
    if (after < end && *after == '}') {
        *next = CLOSING;
        after++;
    } else if ((is_first || (after < end && *after == ',')) &&
               (after = tl_json_key(tl_json_space(after + !is_first, end), end, &key)) &&
               after < end) {
        int known = tl_str_index(key, keys, TL_COUNT(keys));
        *next = known < 0 ? UNKNOWN : (enum member)known;
    } else {
        return NULL;
    }
    size_t length = (size_t)(after - p);
    if (length < sizeof leads->known->text) {
        memmove(leads->known + 1, leads->known, sizeof leads->known - sizeof *leads->known);
        memcpy(leads->known->text, p, length);
        leads->known->length = (uint8_t)length;
        leads->known->next = (uint8_t)*next;
    }
    return after;
}

TL_INLINE const char *pass_lead(struct chrome_parser *parser, const char *p, const char *end,
                                enum member *member)
{
    struct chrome_leads *leads = &parser->leads[*member];
#pragma GCC unroll 4
    for (size_t i = 0; i < TL_COUNT(leads->known); i++) {
        const struct chrome_lead *lead = &leads->known[i];
        const char *after = p + lead->length;
        /* More spacing may follow this time. */
        if (tl_common_prefix32(p, lead->text) >= lead->length && after > p && after <= end &&
            ((unsigned char)*after > ' ' || lead->next == CLOSING)) {
            *member = lead->next;
            return after;
        }
    }
    enum member next = UNKNOWN;
    p = learn_lead(leads, *member == OPENING, p, end, &next);
    *member = next;
    return p;
}

static void add_stack(struct chrome_parser *parser, struct chrome_event *event)
{
    struct tl_buf *args = &parser->args;
    if (*event->stack_json.p != '[' || event->phase == 'C' ||
        tl_str_find(event->args, "\"stack\":"))
        return;
    args->n = event->args.n ? event->args.n - 1 : 0;
    if (!args->n)
        tl_buf_putc(args, '{');
    tl_put_key(args, "stack");
    tl_json_copy(event->stack_json.p, event->stack_json.p + event->stack_json.n, args);
    tl_put_close(args, '}');
    event->args = tl_buf_text(args);
}

const char *chrome_parse_event(struct chrome_parser *parser, const char *p, const char *end,
                               struct chrome_event *event)
{
    *event = (struct chrome_event){.ts = TL_NONE, .dur = TL_NONE, .tts = TL_NONE, .tdur = TL_NONE};
    for (enum member member = OPENING;
         (p = pass_lead(parser, p, end, &member)) && member != CLOSING;)
        if (!(p = read_member(parser, event, member, p, end)))
            break;
    if (TL_UNLIKELY(event->stack_json.p) && p)
        add_stack(parser, event);
    return p;
}

void chrome_parser_free(struct chrome_parser *parser)
{
    tl_buf_free(&parser->args);
    tl_buf_free(&parser->scratch);
}
