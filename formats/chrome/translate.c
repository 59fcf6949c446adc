#include "chrome/translate.h"

#include <math.h>

#include "base/json_scan.h"
#include "base/json_write.h"
#include "chrome/producers.h"

TL_INLINE struct tl_ident or_zero(struct tl_ident ident)
{
    return ident.form ? ident : TL_NUMBER(0);
}

TL_INLINE bool same_ident(struct tl_ident a, struct tl_ident b)
{
    return a.form == b.form && a.number == b.number;
}

TL_INLINE uint64_t hash_of(const struct tl_label *label)
{
    return label ? label->hash : 0;
}

static uint32_t thread_track(struct chrome_translator *translator, const struct chrome_event *event)
{
    __typeof__(translator->recent_thread) *recent = &translator->recent_thread;
    if (!recent->track || !same_ident(recent->pid, event->pid) ||
        !same_ident(recent->tid, event->tid)) {
        recent->pid = event->pid;
        recent->tid = event->tid;
        recent->track = tl_feed_track(translator->parser.feed,
                                      &(struct tl_track_spec){.kind = TL_TRACK_THREAD,
                                                              .pid = or_zero(event->pid),
                                                              .tid = or_zero(event->tid)});
    }
    return recent->track;
}

/* Valid until the next call. */
static struct tl_fields *args_of(struct chrome_translator *translator,
                                 const struct chrome_event *event)
{
    tl_fields_parse(&translator->args, event->args);
    return &translator->args;
}

static bool has_fraction(struct tl_str number)
{
    return memchr(number.p, '.', number.n) && fmod(tl_value_real(number, 0), 1) != 0;
}

/* An id is a decimal number or a string of hex digits; any other text is hashed. Ids that are
 * close give values that are close, which keeps the sorter's work local. */
static uint64_t id_value(struct tl_str json)
{
    int64_t number;
    if (*json.p != '"' && tl_json_int(json.p, json.p + json.n, &number) == json.p + json.n &&
        !has_fraction(json))
        return (uint64_t)number;
    struct tl_str digits = *json.p == '"' ? (struct tl_str){json.p + 1, json.n - 2} : json;
    unsigned base = *json.p == '"' ? 16 : 10;
    if (tl_str_starts(digits, "0x"))
        digits = tl_str_after(digits, 2);
    uint64_t value = 0;
    for (size_t i = 0; i < digits.n; i++) {
        char c = digits.p[i];
        unsigned digit = tl_is_digit(c) ? (unsigned)(c - '0') : (unsigned)((c | 0x20) - 'a') + 10;
        if (digit >= base || (!tl_is_digit(c) && digit < 10) ||
            __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return tl_hash(0, json);
    }
    return value;
}

/* What sets the event's id apart from equal ids: its category, `name`, scope and process. */
static uint64_t id_space(const struct chrome_event *event, const struct tl_label *name)
{
    uint64_t space = hash_of(event->cat) + 3 * hash_of(name);
    if (event->scope_json.p)
        space = tl_hash(space, event->scope_json);
    if (event->local_id)
        space = tl_hash_number(space, chrome_ident_hash(event->pid));
    return space;
}

/* `link` is room for the span's flow end. */
TL_INLINE struct tl_span_event span_of(const struct chrome_event *event, uint32_t track,
                                       struct tl_link *link)
{
    int64_t cpu = event->phase == 'X' ? event->tdur : event->tts;
    bool is_linked = event->bind_id_json.p && (event->flow_in || event->flow_out);
    if (is_linked)
        *link = (struct tl_link){id_value(event->bind_id_json), !event->flow_in   ? TL_SEND
                                                                : event->flow_out ? TL_RELAY
                                                                                  : TL_RECV};
    return (struct tl_span_event){.track = track,
                                  .ts = event->ts,
                                  .dur = event->dur,
                                  .name = event->name,
                                  .cat = event->cat,
                                  .has_cpu = cpu >= 0,
                                  .cpu = cpu,
                                  .args = event->args,
                                  .links = link,
                                  .link_count = is_linked};
}

static enum chrome_verdict on_complete(struct chrome_translator *translator,
                                       const struct chrome_event *event)
{
    enum { UNFINISHED = -1000 }; /* how Perfetto exports a span that never ended */
    struct tl_link link;
    struct tl_span_event span = span_of(event, thread_track(translator, event), &link);
    if (TL_UNLIKELY(event->dur < 0)) {
        if (event->dur != TL_NONE && event->dur != UNFINISHED)
            return CHROME_NEGATIVE_DURATION;
        tl_feed_unfinished(translator->parser.feed, &span);
        return CHROME_DONE;
    }
    if (!chrome_refine_span(translator, event, &span))
        return CHROME_NEEDS_TURN;
    tl_feed_span(translator->parser.feed, &span);
    return CHROME_DONE;
}

static enum chrome_verdict on_begin_or_end(struct chrome_translator *translator,
                                           const struct chrome_event *event)
{
    struct tl_link link;
    struct tl_span_event span = span_of(event, thread_track(translator, event), &link);
    (event->phase == 'B' ? tl_feed_begin : tl_feed_end)(translator->parser.feed, &span);
    return CHROME_DONE;
}

static enum chrome_verdict on_instant(struct chrome_translator *translator,
                                      const struct chrome_event *event)
{
    uint32_t track;
    if (event->instant_scope == 'g' || event->instant_scope == 'p' || !event->tid.form)
        track = tl_feed_track(translator->parser.feed,
                              &(struct tl_track_spec){.kind = TL_TRACK_PROCESS,
                                                      .pid = event->instant_scope == 'g'
                                                                 ? TL_NO_IDENT
                                                                 : or_zero(event->pid)});
    else
        track = thread_track(translator, event);
    struct tl_link link;
    struct tl_span_event instant = span_of(event, track, &link);
    instant.has_cpu = false;
    tl_feed_instant(translator->parser.feed, &instant);
    if (chrome_category(translator, event) == CHROME_MEMORY)
        pytorch_count_memory(translator, event);
    return CHROME_DONE;
}

/* As async ids, 1, "1", "01" and "0x1" all differ. */
static uint64_t spelling_of(struct tl_str id_json)
{
    return *id_json.p == '"' ? 2 * id_json.n + tl_str_starts(id_json, "\"0x") : 0;
}

static enum chrome_verdict on_state(struct chrome_translator *translator,
                                    const struct chrome_event *event)
{
    if (event->dur < 0)
        return CHROME_NEGATIVE_DURATION;
    chrome_keep_state(translator, event, or_zero(event->pid), or_zero(event->tid));
    return CHROME_DONE;
}

static enum chrome_verdict on_async(struct chrome_translator *translator,
                                    const struct chrome_event *event)
{
    struct tl_feed *feed = translator->parser.feed;
    if (!event->id_json.p)
        return event->phase == 'T' && event->dur != TL_NONE ? on_state(translator, event)
                                                            : CHROME_NO_ID;
    bool is_old = !strchr("ben", event->phase);
    bool is_end = event->phase == 'e' || event->phase == 'F';
    uint32_t track = is_end
                         ? 0
                         : tl_feed_track(feed, &(struct tl_track_spec){.kind = TL_TRACK_ASYNC,
                                                                       .pid = or_zero(event->pid),
                                                                       .name = event->cat});
    struct tl_link link;
    struct tl_span_event span = span_of(event, track, &link);
    span.has_cpu = false; /* the two ends may be on different threads */
    span.scope =
        tl_hash_number(id_space(event, is_old ? event->name : NULL), spelling_of(event->id_json)) +
        id_value(event->id_json);
    span.scope += !span.scope;
    if (event->phase == 'S' || event->phase == 'F')
        chrome_keep_step(
            translator, event->phase,
            &(struct tl_span_event){.track = track, .ts = span.ts, .scope = span.scope});
    if (is_end) {
        tl_feed_end(feed, &span);
        return CHROME_DONE;
    }
    translator->text.n = 0;
    tl_put_key(&translator->text, "id");
    tl_json_copy(event->id_json.p, event->id_json.p + event->id_json.n, &translator->text);
    span.members = tl_buf_text(&translator->text);
    if (event->phase == 'T' || event->phase == 'p') {
        struct tl_str step = tl_field_text(args_of(translator, event), "step");
        span.name = step.n ? tl_feed_label(feed, step) : span.name;
        chrome_keep_step(translator, event->phase, &span);
    } else {
        (event->phase == 'n' ? tl_feed_instant : tl_feed_begin)(feed, &span);
    }
    return CHROME_DONE;
}

static enum chrome_verdict on_flow(struct chrome_translator *translator,
                                   const struct chrome_event *event)
{
    if (!event->id_json.p)
        return CHROME_NO_ID;
    if (chrome_category(translator, event) == CHROME_LAUNCH_FLOW)
        return CHROME_DONE; /* drawn from the spans' correlations instead */
    bool binds_next = event->phase == 'f' && !event->binds_enclosing;
    tl_feed_endpoint(translator->parser.feed,
                     &(struct tl_endpoint_event){
                         .track = thread_track(translator, event),
                         .ts = event->ts,
                         .name = event->name,
                         .cat = event->cat,
                         .role = event->phase == 's'   ? TL_SEND
                                 : event->phase == 't' ? TL_RELAY
                                                       : TL_RECV,
                         .binding = binds_next ? TL_BIND_NEXT : TL_BIND_ENCLOSING,
                         .key = id_space(event, event->name) + id_value(event->id_json)});
    return CHROME_DONE;
}

static enum chrome_verdict on_counter(struct chrome_translator *translator,
                                      const struct chrome_event *event)
{
    struct tl_feed *feed = translator->parser.feed;
    struct tl_fields *args = args_of(translator, event);
    struct tl_buf *name = &translator->text;
    if (!args->members.n)
        return CHROME_BAD_COUNTER;
    if (ascend_count_memory(translator, event, args))
        return CHROME_DONE;
    name->n = 0;
    if (event->name)
        tl_buf_printf(name, "%.*s ", TL_STR_ARG(event->name->key.text));
    if (event->id_json.p) {
        struct tl_str id = tl_value_text(args, event->id_json);
        tl_buf_printf(name, "id: %.*s ", TL_STR_ARG(id.p ? id : event->id_json));
    }
    size_t prefix = name->n;
    TL_EACH (member, args->members) {
        name->n = prefix;
        tl_buf_add(name,
                   tl_value_text(args, (struct tl_str){member->key.p - 1, member->key.n + 2}));
        struct tl_track_spec spec = {.kind = TL_TRACK_COUNTER,
                                     .pid = or_zero(event->pid),
                                     .name = tl_feed_label(feed, tl_buf_text(name))};
        tl_feed_counter(feed, tl_feed_track(feed, &spec), event->ts,
                        tl_value_real(member->value, NAN));
    }
    return CHROME_DONE;
}

static enum chrome_verdict on_metadata(struct chrome_translator *translator,
                                       const struct chrome_event *event)
{
    if (!translator->in_turn)
        return CHROME_NEEDS_TURN;
    struct tl_str what = event->name ? event->name->key.text : TL_NO_STR;
    bool of_thread = tl_str_starts(what, "thread_");
    if (!of_thread && !tl_str_starts(what, "process_"))
        return CHROME_DONE;
    struct tl_fields *args = args_of(translator, event);
    struct tl_owner *owner = tl_recorder_owner(translator->recorder, or_zero(event->pid),
                                               of_thread ? or_zero(event->tid) : TL_NO_IDENT);
    struct tl_str name = tl_field_text(args, "name");
    int64_t sort_index = tl_field_int(args, "sort_index", TL_NONE);
    if (tl_str_is(what, of_thread ? "thread_name" : "process_name") && name.n)
        owner->name = tl_feed_label(translator->parser.feed, name);
    else if (tl_str_ends(what, "_sort_index") && sort_index != TL_NONE)
        owner->sort_index = TL_NUMBER(sort_index);
    return CHROME_DONE;
}

enum chrome_verdict chrome_translate(struct chrome_translator *translator,
                                     const struct chrome_event *event, uint64_t position)
{
    tl_feed_seek(translator->parser.feed, translator->position = position);
    if (event->phase == 'M')
        return on_metadata(translator, event);
    if (TL_UNLIKELY(!event->phase))
        return CHROME_NO_PHASE;
    if (TL_UNLIKELY(event->mistyped))
        return CHROME_MISTYPED;
    if (TL_UNLIKELY(event->ts == TL_NONE))
        return CHROME_NO_TIME;
    switch (event->phase) {
    case 'X':
        return on_complete(translator, event);
    case 'B':
    case 'E':
        return on_begin_or_end(translator, event);
    case 'i':
    case 'I':
    case 'R':
        return on_instant(translator, event);
    case 'b':
    case 'e':
    case 'n':
    case 'S':
    case 'T':
    case 'p':
    case 'F':
        return on_async(translator, event);
    case 's':
    case 't':
    case 'f':
        return on_flow(translator, event);
    case 'C':
        return on_counter(translator, event);
    default:
        return CHROME_UNREAD_PHASE;
    }
}

void chrome_translator_adopt(struct chrome_translator *translator, struct chrome_translator *other)
{
    tl_sorter_adopt(&translator->notes, &other->notes);
    tl_sorter_adopt(&translator->steps, &other->steps);
    tl_sorter_adopt(&translator->states, &other->states);
}

void chrome_translator_discard(struct chrome_translator *translator)
{
    tl_sorter_clear(&translator->notes);
    tl_sorter_clear(&translator->steps);
    tl_sorter_clear(&translator->states);
}

void chrome_translator_free(struct chrome_translator *translator)
{
    chrome_parser_free(&translator->parser);
    tl_fields_free(&translator->args);
    tl_buf_free(&translator->text);
    free(translator->categories.at);
    free(translator->names.at);
    free(translator->held.at);
    tl_arena_free(&translator->held_args);
    tl_sorter_free(&translator->notes);
    tl_sorter_free(&translator->steps);
    tl_sorter_free(&translator->states);
}
