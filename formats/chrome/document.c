#include "chrome/document.h"

#include "base/input.h"
#include "base/json_repair.h"

enum { LONGEST_KEY = 64 << 10, LARGEST_PROPERTY = 16 << 20 };

void chrome_document_open(struct chrome_document *document, struct tl_recorder *recorder)
{
    *document = (struct chrome_document){
        .translator = {.parser.feed = tl_recorder_feed(recorder),
                       .recorder = recorder,
                       .in_turn = true},
        .line = 1,
        .ftrace = {.batch.feed = tl_recorder_feed(recorder), .is_beside_others = true}};
}

/* Finding the line takes time, so it is done only for the first problem of each kind. */
static void report(struct chrome_document *document, const char *at, bool is_damage,
                   const char *what, const char *format, const char *detail)
{
    struct tl_recorder *recorder = document->translator.recorder;
    if (tl_recorder_repeat(recorder, what, 1))
        return;
    struct tl_str before = tl_str_between(document->text, at);
    struct tl_place place = {.line = document->line + tl_count_byte(before, '\n'),
                             .offset = document->offset + before.n};
    (is_damage ? tl_recorder_damage : tl_recorder_problem)(recorder, what, &place, format, detail);
}

static void translate(struct chrome_document *document, const char *at,
                      const struct chrome_event *event)
{
    static const struct {
        const char *what, *message;
    } skipped[] = {
        [CHROME_NO_PHASE] = {"no_phase", "an event without \"ph\" was skipped"},
        [CHROME_NO_TIME] = {"no_time", "an event without \"ts\" was skipped"},
        [CHROME_NO_ID] = {"no_id", "an async or flow event without an id was skipped"},
        [CHROME_NEGATIVE_DURATION] = {"negative_duration",
                                      "an event with a negative \"dur\" was skipped"},
        [CHROME_BAD_COUNTER] = {"empty_counter", "a counter event without values was skipped"},
        [CHROME_UNREAD_PHASE] = {"unread_phase",
                                 "samples, objects, contexts, memory dumps and clock syncs are not "
                                 "read; the first has phase %s"},
    };
    enum chrome_verdict verdict = chrome_translate(
        &document->translator, event, document->offset + (size_t)(at - document->text));
    document->had_events = true;
    if (verdict == CHROME_MISTYPED)
        report(document, at, true, "mistyped_event", "\"%s\" should be a number", event->mistyped);
    else if (verdict != CHROME_DONE)
        report(document, at, false, skipped[verdict].what, skipped[verdict].message,
               (char[]){event->phase, '\0'});
}

static const char *lose_place(struct chrome_document *document, const char *at,
                              const char *expected)
{
    report(document, at, true, "malformed_json", "%s", expected);
    document->state = CHROME_LOST;
    return at + 1;
}

/* The read_* functions return where they got to, or NULL if they need more text. */
static const char *read_event(struct chrome_document *document, const char *p, const char *end,
                              bool final)
{
    struct chrome_parser *parser = &document->translator.parser;
    struct chrome_event event;
    const char *after = chrome_parse_event(parser, p, end, &event), *stop = end;
    if (!after) {
        document->repaired.n = 0;
        /* Unfinished strict JSON is waited for; a repair would only misread it. */
        bool is_unfinished = !tl_json_skip(p, end, &stop) && stop == end;
        after = is_unfinished ? NULL : tl_json_repair(p, end, &document->repaired, &stop);
        struct tl_str repaired = tl_buf_text(&document->repaired);
        if (after && !chrome_parse_event(parser, repaired.p, repaired.p + repaired.n, &event))
            after = NULL, stop = p;
        if (after)
            report(document, p, false, "repaired_json", "%s",
                   "an event that is not valid JSON was repaired");
    }
    if (after && !event.phase && tl_str_find(tl_str_between(p, after), "\"traceEvents\"")) {
        report(document, p, true, "nested_trace", "%s",
               "expected an event, not a whole trace; join traces with cat");
        return after;
    }
    if (after) {
        if (event.phase || *tl_json_space(p + 1, after) != '}') /* writers pad arrays with {} */
            translate(document, p, &event);
        return after;
    }
    struct tl_str before = tl_str_between(p, stop);
    if (stop < end && (*stop == '[' || *stop == '{') &&
        tl_count_byte(before, '[') + tl_count_byte(before, '{') >= TL_JSON_DEEPEST)
        lose_place(document, stop,
                   "a value should be nested at most 2,048 deep; this event is lost");
    else if (stop < end)
        lose_place(document, stop, "expected valid JSON; this event is lost");
    else if (final)
        lose_place(document, p, "the input ends inside this event");
    else if ((size_t)(end - p) > CHROME_LARGEST_EVENT)
        lose_place(document, p, "an event should be smaller than 64 MiB");
    return document->state == CHROME_LOST ? p + 1 : NULL;
}

static const char *read_in_events(struct chrome_document *document, const char *p, const char *end,
                                  bool final)
{
    if (*p == '{')
        return read_event(document, p, end, final);
    if (*p != ']')
        return lose_place(document, p, "expected an event");
    document->state = document->form == CHROME_OBJECT ? CHROME_AT_MEMBER : CHROME_OUTSIDE;
    return p + 1;
}

const char *chrome_find_event(struct chrome_parser *parser, const char *p, const char *end,
                              const char **unsure)
{
    for (; (p = memchr(p, '{', (size_t)(end - p))); p++) {
        struct chrome_event event;
        const char *stop = p;
        if (chrome_parse_event(parser, p, end, &event)) {
            if (event.phase && (event.ts != TL_NONE || event.name))
                return p;
        } else if (unsure && !tl_json_skip(p, end, &stop) && stop == end) {
            *unsure = p;
            break;
        }
    }
    return NULL;
}

/* Damage in the last event hides the end of the array, and what follows can change every time. */
static const char *find_member(const char *p, const char *end)
{
    enum { LONGEST_WANTED = 64 };
    for (struct tl_str key; (p = memchr(p, '"', (size_t)(end - p))); p++)
        if (tl_json_key(p, p + TL_MIN(end - p, LONGEST_WANTED), &key) &&
            (chrome_wants_property(key) || tl_str_is(key, "systemTraceEvents")))
            return p;
    return NULL;
}

static const char *read_while_lost(struct chrome_document *document, const char *p, const char *end,
                                   bool final)
{
    const char *unsure = end;
    bool may_wait = !final && (size_t)(end - p) <= CHROME_LARGEST_EVENT;
    const char *found =
        chrome_find_event(&document->translator.parser, p, end, may_wait ? &unsure : NULL);
    if (found)
        document->state = CHROME_AT_EVENT;
    else if (document->form == CHROME_OBJECT && (found = find_member(p, unsure)))
        document->state = CHROME_AT_MEMBER;
    return found ? found : unsure == p ? NULL : unsure;
}

static const char *read_outside(struct chrome_document *document, const char *p, const char *end)
{
    struct chrome_event event;
    if (tl_str_starts(tl_str_between(p, end), TL_BYTE_ORDER_MARK)) /* files joined by cat */
        return p + strlen(TL_BYTE_ORDER_MARK);
    if (*p != '[' && *p != '{')
        return lose_place(document, p,
                          document->had_events ? "expected the end of the input"
                                               : "expected a JSON array or object");
    if (*p == '{' && chrome_parse_event(&document->translator.parser, p, end, &event) &&
        event.phase) {
        document->form = CHROME_BARE_EVENTS;
        document->state = CHROME_AT_EVENT;
        return p;
    }
    document->form = *p == '[' ? CHROME_ARRAY : CHROME_OBJECT;
    document->state = *p == '[' ? CHROME_AT_EVENT : CHROME_AT_MEMBER;
    document->had_events |= *p == '[';
    return p + 1;
}

/* Whether a member holds data of a kind that is not read. `inside` follows its first byte. */
static bool is_unread(struct tl_str key, char opener, char inside)
{
    static const char *const keys[] = {"samples", "stackFrames", "powerTraceAsString",
                                       "systemTraceEvents"};
    return tl_str_index(key, keys, TL_COUNT(keys)) >= 0 &&
           ((opener == '[' && inside != ']') || (opener == '{' && inside != '}') ||
            (opener == '"' && inside != '"'));
}

static const char *read_member(struct chrome_document *document, const char *p, const char *end,
                               bool final)
{
    if (*p == '}') {
        document->state = CHROME_OUTSIDE;
        return p + 1;
    }
    struct tl_str key;
    const char *value = tl_json_key(p, end, &key);
    bool may_wait = *p == '"' && !final && end - p < LONGEST_KEY;
    if (!value || value == end)
        return may_wait ? NULL : lose_place(document, p, "expected a key and its value");
    if (tl_str_is(key, "traceEvents") && *value == '[') {
        document->state = CHROME_AT_EVENT;
        document->had_events = true;
        return value + 1;
    }
    if (tl_str_is(key, "systemTraceEvents") && *value == '"') {
        document->state = CHROME_IN_FTRACE;
        document->had_events = true;
        return value + 1;
    }
    const char *inside = tl_json_space(value + 1, end);
    if (inside == end && may_wait)
        return NULL;
    document->value.key.n = document->value.text.n = 0;
    tl_buf_add(&document->value.key, key);
    document->value.wanted = chrome_wants_property(key);
    document->state = CHROME_IN_VALUE;
    if (is_unread(key, *value, *inside))
        report(document, p, false, "unread_section", "\"%s\" is not read",
               tl_buf_text(&document->value.key).p);
    return value;
}

static void keep_property(struct chrome_document *document)
{
    tl_buf_putc(&document->value.text, '}'); /* so that a bare number is seen to end */
    struct tl_str text = tl_buf_text(&document->value.text);
    const char *stop;
    document->repaired.n = 0;
    if (tl_json_repair(text.p, text.p + text.n, &document->repaired, &stop))
        *TL_APPEND(document->properties) = (struct chrome_property){
            tl_arena_copy(&document->arena, tl_buf_text(&document->value.key)),
            tl_arena_copy(&document->arena, tl_buf_text(&document->repaired))};
}

/* Follows only strings and brackets, so a value of any size needs no memory. */
static const char *read_value(struct chrome_document *document, const char *start, const char *end)
{
    __typeof__(document->value) *value = &document->value;
    const char *p = start;
    for (; p < end; p++) {
        if (value->escaped) {
            value->escaped = false;
        } else if (value->in_string) {
            p = tl_json_plain_run(p, end);
            if (p >= end)
                break;
            value->escaped = *p == '\\';
            value->in_string = *p != '"';
        } else if (value->depth == 0 && (*p == ',' || *p == '}' || *p == ']')) {
            document->state = CHROME_AT_MEMBER;
            break;
        } else {
            value->in_string = *p == '"';
            value->depth += (*p == '{' || *p == '[') - (*p == '}' || *p == ']');
        }
    }
    p = TL_MIN(p, end);
    value->wanted &= value->text.n < LARGEST_PROPERTY;
    if (value->wanted)
        tl_buf_add(&value->text, tl_str_between(start, p));
    if (value->wanted && document->state == CHROME_AT_MEMBER)
        keep_property(document);
    return p;
}

static const char *read_ftrace(struct chrome_document *document, const char *start, const char *end)
{
    const char *p = start;
    while ((p = tl_json_plain_run(p, end)) < end && *p != '"' && (*p != '\\' || p + 1 < end))
        p += *p == '\\' ? 2 : 1;
    p = TL_MIN(p, end);
    struct tl_str before = tl_str_between(document->text, start);
    struct tl_place place = {.line = document->line + tl_count_byte(before, '\n'),
                             .offset = document->offset + before.n};
    ftrace_text_push_quoted(&document->ftrace, tl_str_between(start, p), place);
    if (p == end || *p != '"')
        return p > start ? p : NULL;
    ftrace_text_push_quoted(&document->ftrace, TL_NO_STR, place);
    document->state = CHROME_AT_MEMBER;
    return p + 1;
}

static const char *read_step(struct chrome_document *document, const char *p, const char *end,
                             bool final)
{
    if (document->state == CHROME_IN_VALUE)
        return read_value(document, p, end);
    if (document->state == CHROME_IN_FTRACE)
        return read_ftrace(document, p, end);
    if (document->state == CHROME_LOST)
        return read_while_lost(document, p, end, final);
    const char *next = chrome_skip_separators(p, end);
    if (next > p)
        return next;
    if (document->state == CHROME_AT_EVENT)
        return read_in_events(document, p, end, final);
    if (document->state == CHROME_AT_MEMBER)
        return read_member(document, p, end, final);
    return read_outside(document, p, end);
}

static void read_pending(struct chrome_document *document, bool final)
{
    struct tl_buf *pending = &document->pending;
    const char *p = document->text = tl_buf_text(pending).p, *end = p + pending->n;
    for (const char *next; p < end && (next = read_step(document, p, end, final));)
        p = next;
    struct tl_str used = tl_str_between(document->text, p);
    document->offset += used.n;
    document->line += tl_count_byte(used, '\n');
    pending->n -= used.n;
    memmove(pending->p, p, pending->n);
    /* A huge event is not parsed again for every piece of it. */
    document->retry_size = pending->n > LONGEST_KEY ? pending->n + pending->n / 2 : 0;
}

void chrome_document_push(struct chrome_document *document, struct tl_str text)
{
    tl_buf_add(&document->pending, text);
    if (document->pending.n >= document->retry_size)
        read_pending(document, false);
}

bool chrome_document_at_event(const struct chrome_document *document)
{
    return document->state == CHROME_AT_EVENT && !document->pending.n;
}

void chrome_document_pass(struct chrome_document *document, struct tl_str text, uint64_t lines,
                          const uint32_t *left, size_t left_count)
{
    document->text = text.p;
    for (size_t i = 0; i < left_count; i++)
        read_event(document, text.p + left[i], text.p + text.n, true);
    document->offset += text.n;
    document->line += lines;
}

void chrome_document_close(struct chrome_document *document, const char *path, const char *failure)
{
    if (failure) {
        document->text = tl_buf_text(&document->pending).p;
        report(document, document->text + document->pending.n, true, "unreadable", "%s", failure);
    }
    read_pending(document, true);
    const char *end = document->text;
    bool is_closed = document->state == CHROME_OUTSIDE || document->state == CHROME_LOST;
    if (!is_closed && document->form == CHROME_OBJECT)
        report(document, end, true, "cut_short", "%s",
               "the input ends before the trace's closing }");
    else if (!is_closed && document->form == CHROME_ARRAY)
        report(document, end, false, "unclosed_array", "%s",
               "the array of events has no closing ]");
    else if (!document->had_events)
        report(document, end, true, "no_events", "%s",
               "expected \"traceEvents\" or an array of events");

    chrome_finish_steps(&document->translator);
    chrome_finish_states(&document->translator);
    ftrace_text_finish(&document->ftrace, document->translator.recorder);
    chrome_finish_producers(&document->translator, path, document->properties.at,
                            document->properties.n);
    chrome_translator_free(&document->translator);
    tl_buf_free(&document->pending);
    tl_buf_free(&document->value.key);
    tl_buf_free(&document->value.text);
    tl_buf_free(&document->repaired);
    tl_arena_free(&document->arena);
    free(document->properties.at);
}
