/* TrackEvent, and the JSON-style legacy events that it can carry. */
#include "base/json_fields.h"
#include "base/json_write.h"
#include "perfetto/decoder.h"

enum { NS_PER_US = 1000, MOST_CATEGORIES = 16 };

struct event {
    struct perfetto_time time;
    uint64_t type;
    struct perfetto_track *track; /* NULL for none, and for an explicit 0 */
    bool names_track, has_value;
    double value;
    struct tl_str legacy;
    size_t category_count;
    struct perfetto_output output;
    struct perfetto_extras values, uuids, real_values, real_uuids;
};

static void add_category(struct perfetto_decoder *decoder, struct event *event,
                         const struct tl_label *category)
{
    const struct tl_label **joined = &event->output.span.cat;
    if (!category || event->category_count++ >= MOST_CATEGORIES)
        return;
    if (*joined) {
        decoder->text.n = 0;
        tl_buf_add(&decoder->text, (*joined)->key.text);
        tl_buf_putc(&decoder->text, ',');
        tl_buf_add(&decoder->text, category->key.text);
        category = tl_feed_label(decoder->feed, tl_buf_text(&decoder->text));
    }
    *joined = category;
}

static void add_links(struct perfetto_decoder *decoder, const struct pb *at, enum pb_type type,
                      enum tl_role role)
{
    struct tl_str packed = at->bytes;
    if (at->type != PB_BYTES)
        *TL_APPEND(decoder->links) = (struct tl_link){at->value, role};
    for (uint64_t id; pb_next_packed(&packed, type, &id);)
        *TL_APPEND(decoder->links) = (struct tl_link){id, role};
}

static void add_interned_location(struct perfetto_decoder *decoder, uint64_t iid)
{
    const struct tl_str *members = tl_map_get(&decoder->sequence->locations, iid);
    if (members)
        tl_buf_add(&decoder->args, tl_str_after(*members, decoder->args.n == 1));
}

static void read_old_time(struct perfetto_decoder *decoder, struct event *event,
                          const struct pb *at)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    int64_t ns = (int64_t)at->value * NS_PER_US;
    if (at->field == EVENT_DELTA_US || at->field == EVENT_ABSOLUTE_US) {
        event->time.clock = perfetto_clock(&decoder->clocks, 0, PERFETTO_MONOTONIC);
        event->time.ns = at->field == EVENT_ABSOLUTE_US ? ns
                         : sequence->has_old_time       ? sequence->old_time += ns
                                                        : TL_NONE;
    } else {
        event->output.span.has_cpu = true;
        event->output.span.cpu =
            at->field == EVENT_CPU_DELTA_US ? sequence->old_cpu_time += ns : ns;
    }
}

static void read_rare_field(struct perfetto_decoder *decoder, struct event *event, struct pb at)
{
    switch (at.field) {
    case EVENT_CATEGORY_IIDS:
        for (uint64_t iid; pb_next_packed(&at.bytes, PB_VARINT, &iid);)
            add_category(decoder, event, tl_map_get(&decoder->sequence->categories, iid));
        break;
    case EVENT_CATEGORY:
        add_category(decoder, event, at.bytes.n ? tl_feed_label(decoder->feed, at.bytes) : NULL);
        break;
    case EVENT_NAME:
        event->output.span.name = at.bytes.n ? tl_feed_label(decoder->feed, at.bytes) : NULL;
        break;
    case EVENT_VALUE:
    case EVENT_REAL_VALUE:
        event->has_value = true;
        event->value = at.field == EVENT_VALUE ? (double)(int64_t)at.value : pb_double(at.value);
        break;
    case EVENT_EXTRA_TRACKS:
        pb_collect(&at, PB_VARINT, event->uuids.at, &event->uuids.n, PERFETTO_MOST_EXTRAS);
        break;
    case EVENT_EXTRA_REAL_TRACKS:
        pb_collect(&at, PB_VARINT, event->real_uuids.at, &event->real_uuids.n,
                   PERFETTO_MOST_EXTRAS);
        break;
    case EVENT_EXTRA_REAL_VALUES:
        pb_collect(&at, PB_FIXED64, event->real_values.at, &event->real_values.n,
                   PERFETTO_MOST_EXTRAS);
        break;
    case EVENT_FLOWS:
    case EVENT_ENDING_FLOWS:
        add_links(decoder, &at, PB_FIXED64, at.field == EVENT_FLOWS ? TL_RELAY : TL_RECV);
        break;
    case EVENT_OLD_FLOWS:
    case EVENT_OLD_ENDING_FLOWS:
        add_links(decoder, &at, PB_VARINT, at.field == EVENT_OLD_FLOWS ? TL_RELAY : TL_RECV);
        break;
    case EVENT_TASK:
        PB_EACH (task, at.bytes, &decoder->malformed)
            if (task.field == TASK_POSTED_FROM)
                add_interned_location(decoder, task.value);
        break;
    case EVENT_LOCATION_IID:
        add_interned_location(decoder, at.value);
        break;
    case EVENT_LOCATION:
        perfetto_put_location(&decoder->args, at.bytes, &decoder->malformed);
        break;
    case EVENT_LEGACY:
        event->legacy = at.bytes;
        break;
    case EVENT_DELTA_US:
    case EVENT_ABSOLUTE_US:
    case EVENT_CPU_DELTA_US:
    case EVENT_CPU_ABSOLUTE_US:
        read_old_time(decoder, event, &at);
        break;
    default:
        break;
    }
}

TL_INLINE void read_fields(struct perfetto_decoder *decoder, struct event *event,
                           struct tl_str message)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    PB_EACH (at, message, &decoder->malformed) {
        if (at.field == EVENT_TYPE) {
            event->type = at.value;
        } else if (at.field == EVENT_EXTRA_VALUES) {
            pb_collect(&at, PB_VARINT, event->values.at, &event->values.n, PERFETTO_MOST_EXTRAS);
        } else if (at.field == EVENT_NAME_IID) {
            event->output.span.name = tl_map_get(&sequence->names, at.value);
        } else if (at.field == EVENT_CATEGORY_IIDS && at.type == PB_VARINT) {
            add_category(decoder, event, tl_map_get(&sequence->categories, at.value));
        } else if (at.field == EVENT_ANNOTATION) {
            perfetto_put_annotation(decoder, at.bytes);
        } else if (at.field == EVENT_TRACK) {
            event->names_track = true;
            event->track = at.value ? perfetto_track(decoder, at.value) : NULL;
        } else {
            read_rare_field(decoder, event, at);
        }
    }
}

static void choose_counter(struct perfetto_decoder *decoder, uint64_t uuid)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    double *sum = tl_map_get(&sequence->sums, uuid);
    if (!sum)
        tl_map_put(&sequence->sums, uuid, sum = tl_arena_alloc(&sequence->arena, sizeof *sum));
    sequence->recent_counter = perfetto_track(decoder, uuid);
    sequence->recent_sum = sum;
}

/* Leaves the counter as the sequence's recent one, which is nearly always what comes next. */
TL_INLINE double scaled(struct perfetto_decoder *decoder, uint64_t uuid, double value)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    if (TL_UNLIKELY(!sequence->recent_counter || sequence->recent_counter->uuid != uuid))
        choose_counter(decoder, uuid);
    value *= (double)sequence->recent_counter->multiplier;
    return sequence->recent_counter->is_incremental ? *sequence->recent_sum += value : value;
}

static void emit_sample(struct perfetto_decoder *decoder, struct perfetto_track *track,
                        double value, struct perfetto_time time)
{
    if (!track->samples)
        perfetto_place_samples(decoder, track);
    perfetto_emit_sample(decoder, track->samples, value, time);
}

/* A thread's CPU clock gives its spans `cpu_dur`, and is no counter of its own. */
TL_INLINE void read_extras(struct perfetto_decoder *decoder, struct event *event,
                           const struct perfetto_extras *values,
                           const struct perfetto_extras *uuids, bool are_real)
{
    for (size_t i = 0; i < values->n && i < uuids->n; i++) {
        double value = scaled(decoder, uuids->at[i],
                              are_real ? pb_double(values->at[i]) : (double)(int64_t)values->at[i]);
        struct perfetto_track *track = decoder->sequence->recent_counter;
        if (track->counts != COUNTS_THREAD_TIME) {
            emit_sample(decoder, track, value, event->time);
        } else if (value >= 0 && value < (double)TL_LATEST) {
            event->output.span.has_cpu = true;
            event->output.span.cpu = (int64_t)value;
        }
    }
}

/* Who an event belongs to, and whether that is only known from its sequence or its overrides. */
struct owner {
    struct tl_ident pid, tid;
    bool is_implied;
};

static struct owner find_owner(const struct perfetto_decoder *decoder, const struct event *event,
                               const struct pb_flat *legacy)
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

TL_INLINE void use_track(struct perfetto_decoder *decoder, struct perfetto_track *track,
                         struct tl_span_event *span)
{
    if (TL_UNLIKELY(!track->spans))
        perfetto_place_spans(decoder, track, span->name);
    span->track = track->spans;
    span->scope = track->scope;
    span->has_cpu &= !track->scope; /* the two ends may be on different threads */
}

static void place(struct perfetto_decoder *decoder, struct event *event, const struct owner *owner)
{
    if (owner->is_implied)
        event->output.span.track = owner_track(decoder, owner->pid, owner->tid);
    else
        use_track(decoder, event->track ? event->track : perfetto_track(decoder, 0),
                  &event->output.span);
}

TL_INLINE void emit_span(struct perfetto_decoder *decoder, struct event *event,
                         enum perfetto_action action)
{
    struct tl_span_event *span = &event->output.span;
    event->output.action = action;
    span->has_cpu &= action != PERFETTO_INSTANT;
    span->links = decoder->links.at;
    span->link_count = decoder->links.n;
    perfetto_emit(decoder, &event->output, event->time);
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

static void on_async(struct perfetto_decoder *decoder, struct event *event,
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
    emit_span(decoder, event,
              is_end                         ? PERFETTO_FINISH
              : phase == 'b' || phase == 'S' ? PERFETTO_BEGIN
                                             : PERFETTO_INSTANT);
}

static void on_flow(struct perfetto_decoder *decoder, struct event *event,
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
static void on_old_counter(struct perfetto_decoder *decoder, const struct event *event,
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

static void on_stacked(struct perfetto_decoder *decoder, struct event *event,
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
        emit_span(decoder, event,
                  phase == 'B'   ? PERFETTO_BEGIN
                  : phase == 'E' ? PERFETTO_FINISH
                  : phase == 'X' ? PERFETTO_WHOLE
                                 : PERFETTO_INSTANT);
}

static void on_legacy(struct perfetto_decoder *decoder, struct event *event)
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

void perfetto_track_event(struct perfetto_decoder *decoder, struct tl_str message,
                          struct perfetto_time time)
{
    const struct perfetto_sequence *sequence = decoder->sequence;
    struct event event; /* its arrays are too large to clear for every event */
    memset(&event, 0, offsetof(struct event, values));
    event.values.n = event.uuids.n = event.real_values.n = event.real_uuids.n = 0;
    event.time = time;
    event.track = sequence->track;
    decoder->links.n = decoder->args.n = 0;
    tl_buf_putc(&decoder->args, '{');
    read_fields(decoder, &event, message);
    tl_put_close(&decoder->args, '}');
    event.output.span.args = (struct tl_str){decoder->args.p, decoder->args.n};
    read_extras(decoder, &event, &event.values, event.uuids.n ? &event.uuids : &sequence->counters,
                false);
    read_extras(decoder, &event, &event.real_values,
                event.real_uuids.n ? &event.real_uuids : &sequence->real_counters, true);

    if (TL_LIKELY(event.track && !event.legacy.n && event.type >= TYPE_BEGIN &&
                  event.type <= TYPE_INSTANT)) {
        use_track(decoder, event.track, &event.output.span);
        emit_span(decoder, &event,
                  (enum perfetto_action)(PERFETTO_BEGIN + event.type - TYPE_BEGIN));
    } else if (event.type != TYPE_COUNTER) {
        on_legacy(decoder, &event);
    } else if (event.track && event.has_value) {
        emit_sample(decoder, event.track, scaled(decoder, event.track->uuid, event.value),
                    event.time);
    } else {
        PERFETTO_PROBLEM(decoder, "empty_counter",
                         "a counter event without a track or value was skipped");
    }
}
