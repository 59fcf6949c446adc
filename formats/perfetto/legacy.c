/* Track events with a phase of Chrome's JSON, or with a thread that only their sequence tells. */
#include "base/json_fields.h"
#include "base/json_write.h"
#include "perfetto/event.h"

/* Who an event belongs to, and whether that is only known from its sequence or its overrides. */
struct owner {
    struct tl_ident pid, tid;
    bool is_implied;
};

static struct owner find_owner(const struct perfetto_decoder *decoder,
                               const struct perfetto_event *event, const struct pb_flat *legacy)
{
    const struct perfetto_sequence *sequence = decoder->sequence;
    if (event->track) {
        const struct perfetto_track *owner = perfetto_track_owner(event->track);
        return owner ? (struct owner){owner->pid, owner->tid, false} : (struct owner){0};
    }
    struct owner owner = {sequence->pid, sequence->tid, true};
    if (pb_has(legacy, LEGACY_PID))
        owner =
            (struct owner){TL_NUMBER((int64_t)pb_number(legacy, LEGACY_PID)), TL_NO_IDENT, true};
    else if (!sequence->tid.form ||
             (event->names_track && event->type && !pb_has(legacy, LEGACY_TID)))
        return (struct owner){0};
    if (pb_has(legacy, LEGACY_TID))
        owner.tid = TL_NUMBER((int64_t)pb_number(legacy, LEGACY_TID));
    return owner;
}

static uint32_t owner_track(struct perfetto_decoder *decoder, struct tl_ident pid,
                            struct tl_ident tid)
{
    return tl_feed_track(decoder->feed, &(struct tl_track_spec){.kind = tid.form ? TL_TRACK_THREAD
                                                                                 : TL_TRACK_PROCESS,
                                                                .pid = pid,
                                                                .tid = tid});
}

static void place(struct perfetto_decoder *decoder, struct perfetto_event *event,
                  const struct owner *owner)
{
    if (owner->is_implied)
        event->output.span.track = owner_track(decoder, owner->pid, owner->tid);
    else
        perfetto_use_track(decoder, event->track ? event->track : perfetto_track(decoder, 0),
                           &event->output.span);
}

static uint64_t hash_of(const struct tl_label *label)
{
    return label ? label->hash : 0;
}

/* False if the event has no id. */
static bool read_id(struct perfetto_decoder *decoder, const struct pb_flat *legacy, uint64_t *id)
{
    static const unsigned fields[] = {LEGACY_ID, LEGACY_GLOBAL_ID, LEGACY_LOCAL_ID};
    for (size_t i = 0; i < TL_COUNT(fields); i++)
        if (pb_has(legacy, fields[i])) {
            *id = pb_number(legacy, fields[i]);
            return true;
        }
    PERFETTO_PROBLEM(decoder, "no_id", "an async or flow event without an id was skipped");
    return false;
}

static void on_async(struct perfetto_decoder *decoder, struct perfetto_event *event,
                     const struct pb_flat *legacy, const struct owner *owner, char phase)
{
    struct tl_span_event *span = &event->output.span;
    bool is_end = phase == 'e' || phase == 'F';
    uint64_t id, space = hash_of(strchr("ben", phase) ? span->cat : span->name);
    if (!read_id(decoder, legacy, &id))
        return;
    if (pb_text(legacy, LEGACY_ID_SCOPE).p)
        space = tl_hash(hash_of(span->cat), pb_text(legacy, LEGACY_ID_SCOPE));
    if (pb_has(legacy, LEGACY_LOCAL_ID))
        space = tl_hash_number(space, (uint64_t)owner->pid.number);
    span->scope = space + id + !(space + id);
    span->has_cpu = false;
    span->track = tl_feed_track(
        decoder->feed,
        &(struct tl_track_spec){.kind = TL_TRACK_ASYNC, .pid = owner->pid, .name = span->cat});
    decoder->members.n = 0;
    if (!is_end)
        tl_put_exact(&decoder->members, "id", id);
    span->members = tl_buf_text(&decoder->members);
    perfetto_emit_span(decoder, event,
                       is_end                         ? PERFETTO_FINISH
                       : phase == 'b' || phase == 'S' ? PERFETTO_BEGIN
                                                      : PERFETTO_INSTANT);
}

static void on_flow(struct perfetto_decoder *decoder, struct perfetto_event *event,
                    const struct pb_flat *legacy, const struct owner *owner, char phase)
{
    const struct tl_span_event *span = &event->output.span;
    uint64_t id, space = tl_hash_number(hash_of(span->cat), hash_of(span->name));
    if (!read_id(decoder, legacy, &id))
        return;
    if (pb_has(legacy, LEGACY_LOCAL_ID))
        space = tl_hash_number(space, (uint64_t)owner->pid.number);
    bool binds_next = phase == 'f' && !pb_number(legacy, LEGACY_BINDS_ENCLOSING);
    struct perfetto_output output = {
        PERFETTO_ENDPOINT, .endpoint = {.track = span->track,
                                        .name = span->name,
                                        .cat = span->cat,
                                        .role = phase == 's'   ? TL_SEND
                                                : phase == 't' ? TL_RELAY
                                                               : TL_RECV,
                                        .binding = binds_next ? TL_BIND_NEXT : TL_BIND_ENCLOSING,
                                        .key = space + id}};
    perfetto_emit(decoder, &output, event->time);
}

static void on_metadata(struct perfetto_decoder *decoder, const struct tl_span_event *span,
                        const struct owner *owner)
{
    struct tl_str what = span->name ? span->name->key.text : TL_NO_STR;
    bool of_thread = tl_str_is(what, "thread_name") && owner->tid.form;
    struct tl_fields args = {0};
    tl_fields_parse(&args, tl_buf_text(&decoder->args));
    struct tl_str name = tl_field_text(&args, "name");
    if (name.n && owner->pid.form && (of_thread || tl_str_is(what, "process_name")))
        tl_recorder_owner(decoder->recorder, owner->pid, of_thread ? owner->tid : TL_NO_IDENT)
            ->name = tl_feed_label(decoder->feed, name);
    tl_fields_free(&args);
}

/* Perfetto drops these, but they say the same as JSON's C events. */
static void on_old_counter(struct perfetto_decoder *decoder, const struct perfetto_event *event,
                           const struct owner *owner)
{
    const struct tl_label *name = event->output.span.name;
    struct tl_fields args = {0};
    tl_fields_parse(&args, tl_buf_text(&decoder->args));
    TL_EACH (member, args.members) {
        decoder->text.n = 0;
        tl_buf_printf(&decoder->text, "%s %.*s", name ? name->key.text.p : "",
                      TL_STR_ARG(member->key));
        const struct tl_track_spec spec = {
            .kind = TL_TRACK_COUNTER,
            .pid = owner->pid,
            .name = tl_feed_label(decoder->feed, tl_buf_text(&decoder->text))};
        perfetto_emit_sample(decoder, tl_feed_track(decoder->feed, &spec),
                             tl_value_real(member->value, __builtin_nan("")), event->time);
    }
    tl_fields_free(&args);
}

static void on_stacked(struct perfetto_decoder *decoder, struct perfetto_event *event,
                       const struct pb_flat *legacy, const struct owner *owner, char phase)
{
    struct tl_span_event *span = &event->output.span;
    uint64_t scope = phase == 'i' || phase == 'I' ? pb_number(legacy, LEGACY_INSTANT_SCOPE) : 0;
    if (scope == SCOPE_GLOBAL || scope == SCOPE_PROCESS)
        span->track =
            owner_track(decoder, scope == SCOPE_GLOBAL ? TL_NO_IDENT : owner->pid, TL_NO_IDENT);
    else
        place(decoder, event, owner);
    if (phase == 'X') {
        span->dur = (int64_t)pb_number(legacy, LEGACY_DURATION_US) * NS_PER_US;
        span->cpu = (int64_t)pb_number(legacy, LEGACY_CPU_DURATION_US) * NS_PER_US;
        span->has_cpu = pb_has(legacy, LEGACY_CPU_DURATION_US) && span->cpu >= 0;
    }
    if (span->dur < 0)
        PERFETTO_PROBLEM(decoder, "negative_duration",
                         "an event with a negative duration was skipped");
    else
        perfetto_emit_span(decoder, event,
                           phase == 'B'   ? PERFETTO_BEGIN
                           : phase == 'E' ? PERFETTO_FINISH
                           : phase == 'X' ? PERFETTO_WHOLE
                                          : PERFETTO_INSTANT);
}

void perfetto_legacy_event(struct perfetto_decoder *decoder, struct perfetto_event *event)
{
    struct pb_flat legacy;
    pb_flatten(&legacy, event->legacy, &decoder->malformed);
    const struct owner owner = find_owner(decoder, event, &legacy);
    uint64_t direction = pb_number(&legacy, LEGACY_FLOW_DIRECTION);
    char phase = (char)pb_number(&legacy, LEGACY_PHASE);
    if (!phase)
        phase = "?BEi"[event->type <= TYPE_INSTANT ? event->type : 0];
    if (!event->output.span.name)
        event->output.span.name =
            tl_map_get(&decoder->sequence->names, pb_number(&legacy, LEGACY_NAME_IID));
    if (direction && pb_has(&legacy, LEGACY_BIND_ID))
        *TL_APPEND(decoder->links) = (struct tl_link){pb_number(&legacy, LEGACY_BIND_ID),
                                                      direction == FLOW_IN    ? TL_RECV
                                                      : direction == FLOW_OUT ? TL_SEND
                                                                              : TL_RELAY};
    if (strchr("BEXiIR", phase)) {
        on_stacked(decoder, event, &legacy, &owner, phase);
    } else if (strchr("benSTpF", phase)) {
        on_async(decoder, event, &legacy, &owner, phase);
    } else if (strchr("stf", phase)) {
        place(decoder, event, &owner);
        on_flow(decoder, event, &legacy, &owner, phase);
    } else if (phase == 'M') {
        on_metadata(decoder, &event->output.span, &owner);
    } else if (phase == 'C') {
        on_old_counter(decoder, event, &owner);
    } else {
        PERFETTO_PROBLEM(decoder, "unread_phase",
                         "samples, object snapshots, memory dumps and state events are not read");
    }
}
