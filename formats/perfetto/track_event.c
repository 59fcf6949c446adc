/* TrackEvent: its fields, its counters, and the plain spans. */
#include "base/json_write.h"
#include "perfetto/event.h"

enum { MOST_CATEGORIES = 16 };

static void add_category(struct perfetto_decoder *decoder, struct perfetto_event *event,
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

static void read_old_time(struct perfetto_decoder *decoder, struct perfetto_event *event,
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

static void read_counter_field(struct perfetto_event *event, struct pb at)
{
    switch (at.field) {
    case EVENT_VALUE:
    case EVENT_REAL_VALUE:
        event->has_value = true;
        event->value = at.field == EVENT_VALUE ? (double)(int64_t)at.value : tl_double_of(at.value);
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
    default:
        break;
    }
}

static void read_rare_field(struct perfetto_decoder *decoder, struct perfetto_event *event,
                            struct pb at)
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
        read_counter_field(event, at);
    }
}

TL_INLINE void read_fields(struct perfetto_decoder *decoder, struct perfetto_event *event,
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
    return perfetto_scaled(sequence->recent_counter, value, *sequence->recent_sum += value);
}

static void emit_sample(struct perfetto_decoder *decoder, struct perfetto_track *track,
                        double value, struct perfetto_time time)
{
    if (TL_UNLIKELY(!track->declared)) { /* so `value` is not scaled yet */
        perfetto_hold_sample(decoder, track, value, *decoder->sequence->recent_sum, time);
        return;
    }
    if (!track->samples)
        perfetto_place_samples(decoder, track);
    perfetto_emit_sample(decoder, track->samples, value, time);
}

/* A thread's CPU clock gives its spans `cpu_dur`, and is no counter of its own. */
TL_INLINE void read_extras(struct perfetto_decoder *decoder, struct perfetto_event *event,
                           const struct perfetto_extras *values,
                           const struct perfetto_extras *uuids, bool are_real)
{
    for (size_t i = 0; i < values->n && i < uuids->n; i++) {
        double value =
            scaled(decoder, uuids->at[i],
                   are_real ? tl_double_of(values->at[i]) : (double)(int64_t)values->at[i]);
        struct perfetto_track *track = decoder->sequence->recent_counter;
        if (track->counts != COUNTS_THREAD_TIME) {
            emit_sample(decoder, track, value, event->time);
        } else if (value >= 0 && value < (double)TL_LATEST) {
            event->output.span.has_cpu = true;
            event->output.span.cpu = (int64_t)value;
        }
    }
}

void perfetto_track_event(struct perfetto_decoder *decoder, struct tl_str message,
                          struct perfetto_time time)
{
    const struct perfetto_sequence *sequence = decoder->sequence;
    struct perfetto_event event; /* its arrays are too large to clear for every event */
    memset(&event, 0, offsetof(struct perfetto_event, values));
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
        perfetto_use_track(decoder, event.track, &event.output.span);
        perfetto_emit_span(decoder, &event,
                           (enum perfetto_action)(PERFETTO_BEGIN + event.type - TYPE_BEGIN));
    } else if (event.type != TYPE_COUNTER) {
        perfetto_legacy_event(decoder, &event);
    } else if (event.track && event.has_value) {
        emit_sample(decoder, event.track, scaled(decoder, event.track->uuid, event.value),
                    event.time);
    } else {
        PERFETTO_PROBLEM(decoder, "empty_counter",
                         "a counter event without a track or value was skipped");
    }
}
