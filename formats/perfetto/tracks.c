/* Track descriptors. A thread's or process's own track is the stream's track of that kind; any
 * other is one scope of an async track, which it shares with siblings of its name. */
#include "perfetto/decoder.h"
#include "perfetto/names.h"

enum { DEEPEST_TRACK = 100 };

struct perfetto_track *perfetto_track(struct perfetto_decoder *decoder, uint64_t uuid)
{
    struct perfetto_track *track = tl_map_get(&decoder->tracks, uuid);
    if (TL_UNLIKELY(!track)) {
        track = tl_arena_alloc(&decoder->arena, sizeof *track);
        *track = (struct perfetto_track){.uuid = uuid, .multiplier = 1, .declared = !uuid};
        tl_map_put(&decoder->tracks, uuid, track);
    }
    return track;
}

static void name_owner(struct perfetto_decoder *decoder, struct tl_ident pid, struct tl_ident tid,
                       struct tl_str name, bool is_stand_in)
{
    struct tl_owner *owner = tl_recorder_owner(decoder->recorder, pid, tid);
    if (name.n && !(is_stand_in && owner->name))
        owner->name = tl_feed_label(decoder->feed, name);
}

struct tl_ident perfetto_describe_process(struct perfetto_decoder *decoder, struct tl_str process)
{
    struct pb_flat flat;
    pb_flatten(&flat, process, &decoder->malformed);
    struct tl_ident pid = perfetto_own_pid(decoder, pb_number(&flat, PROCESS_PID));
    name_owner(decoder, pid, TL_NO_IDENT, pb_text(&flat, PROCESS_NAME), false);
    name_owner(decoder, pid, TL_NO_IDENT, pb_first(process, PROCESS_COMMAND, &decoder->malformed),
               true);
    if (pb_has(&flat, PROCESS_SORT_INDEX))
        tl_recorder_owner(decoder->recorder, pid, TL_NO_IDENT)->sort_index =
            TL_NUMBER((int64_t)pb_number(&flat, PROCESS_SORT_INDEX));
    return pid;
}

void perfetto_describe_thread(struct perfetto_decoder *decoder, struct tl_str thread)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    struct pb_flat flat;
    pb_flatten(&flat, thread, &decoder->malformed);
    sequence->pid = perfetto_own_pid(decoder, pb_number(&flat, THREAD_PID));
    sequence->tid = TL_NUMBER((int64_t)pb_number(&flat, THREAD_TID));
    sequence->has_old_time = sequence->is_valid;
    sequence->old_time = (int64_t)pb_number(&flat, THREAD_REFERENCE_US) * NS_PER_US;
    sequence->old_cpu_time = (int64_t)pb_number(&flat, THREAD_REFERENCE_CPU_US) * NS_PER_US;
    name_owner(decoder, sequence->pid, sequence->tid, pb_text(&flat, THREAD_NAME), false);
    if (pb_has(&flat, THREAD_SORT_INDEX))
        tl_recorder_owner(decoder->recorder, sequence->pid, sequence->tid)->sort_index =
            TL_NUMBER((int64_t)pb_number(&flat, THREAD_SORT_INDEX));
}

static void describe_counter(struct perfetto_decoder *decoder, struct perfetto_track *track,
                             struct tl_str counter)
{
    static const char *const units[] = {NULL, "ns", "count", "bytes"};
    struct pb_flat flat;
    pb_flatten(&flat, counter, &decoder->malformed);
    uint64_t unit = pb_number(&flat, COUNTER_UNIT);
    struct tl_str unit_name = pb_text(&flat, COUNTER_UNIT_NAME);
    track->counts = pb_number(&flat, COUNTER_TYPE);
    track->multiplier = TL_MAX((int64_t)pb_number(&flat, COUNTER_MULTIPLIER), 1);
    track->is_incremental = pb_number(&flat, COUNTER_INCREMENTAL);
    track->unit = unit && unit < TL_COUNT(units) ? units[unit]
                  : unit_name.n ? tl_feed_label(decoder->feed, unit_name)->key.text.p
                                : NULL;
    if (!track->name &&
        (track->counts == COUNTS_THREAD_TIME || track->counts == COUNTS_INSTRUCTIONS))
        track->name = tl_feed_label(decoder->feed, track->counts == COUNTS_THREAD_TIME
                                                       ? TL_STR("thread_time")
                                                       : TL_STR("thread_instruction_count"));
}

static void describe_thread_track(struct perfetto_decoder *decoder, struct perfetto_track *track,
                                  const struct pb_flat *flat)
{
    struct pb_flat chrome;
    pb_flatten(&chrome, pb_text(flat, TRACK_CHROME_THREAD), &decoder->malformed);
    perfetto_describe_thread(decoder, pb_text(flat, TRACK_THREAD));
    track->is_thread = true;
    track->pid = decoder->sequence->pid;
    track->tid = decoder->sequence->tid;
    name_owner(decoder, track->pid, track->tid, track->name ? track->name->key.text : TL_NO_STR,
               true);
    name_owner(decoder, track->pid, track->tid,
               perfetto_chrome_thread(pb_number(&chrome, CHROME_TYPE)), true);
    track->has_own_stack |= pb_number(flat, TRACK_OWN_STACK) != 0;
    track->is_sandboxed |= pb_number(&chrome, CHROME_SANDBOXED_TID) != 0;

    /* A second uuid means that the ids were used again, and the new thread gets its own stack. */
    uint64_t ids = tl_hash_number((uint64_t)track->pid.number, (uint64_t)track->tid.number);
    const struct perfetto_track *first = tl_map_get(&decoder->threads, ids);
    track->stands_alone = first && first != track;
    if (first)
        return;
    tl_map_put(&decoder->threads, ids, track);
    tl_recorder_declare(decoder->recorder, tl_feed_track(decoder->feed, &(struct tl_track_spec){
                                                                            .kind = TL_TRACK_THREAD,
                                                                            .pid = track->pid,
                                                                            .tid = track->tid}));
}

void perfetto_describe_track(struct perfetto_decoder *decoder, struct tl_str descriptor)
{
    static const unsigned name_fields[] = {TRACK_ATRACE_NAME, TRACK_STATIC_NAME, TRACK_NAME};
    struct pb_flat flat;
    pb_flatten(&flat, descriptor, &decoder->malformed);
    struct perfetto_track *track = perfetto_track(decoder, pb_number(&flat, TRACK_UUID));
    track->declared = true;
    track->stands_alone = pb_number(&flat, TRACK_MERGING) == MERGING_NEVER;
    if (pb_number(&flat, TRACK_PARENT))
        track->parent = perfetto_track(decoder, pb_number(&flat, TRACK_PARENT));
    for (size_t i = 0; i < TL_COUNT(name_fields); i++)
        if (pb_text(&flat, name_fields[i]).n)
            track->name = tl_feed_label(decoder->feed, pb_text(&flat, name_fields[i]));
    if (pb_has(&flat, TRACK_PROCESS)) {
        struct pb_flat chrome;
        pb_flatten(&chrome, pb_text(&flat, TRACK_CHROME_PROCESS), &decoder->malformed);
        track->is_process = true;
        track->pid = perfetto_describe_process(decoder, pb_text(&flat, TRACK_PROCESS));
        name_owner(decoder, track->pid, TL_NO_IDENT,
                   perfetto_chrome_process(pb_number(&chrome, CHROME_TYPE)), true);
    }
    if (pb_has(&flat, TRACK_THREAD))
        describe_thread_track(decoder, track, &flat);
    if (pb_has(&flat, TRACK_COUNTER))
        describe_counter(decoder, track, pb_text(&flat, TRACK_COUNTER));
}

/* The first among `track` and its ancestors that is an owner or still undeclared. */
static const struct perfetto_track *climb(const struct perfetto_track *track)
{
    for (int depth = 0; track && depth < DEEPEST_TRACK; depth++, track = track->parent)
        if (track->is_thread || track->is_process || !track->declared)
            return track;
    return NULL;
}

const struct perfetto_track *perfetto_track_owner(const struct perfetto_track *track)
{
    track = climb(track);
    return track && track->declared ? track : NULL;
}

static struct tl_track_spec spec_of(const struct perfetto_track *track, enum tl_track_kind kind)
{
    const struct perfetto_track *owner = perfetto_track_owner(track);
    struct tl_track_spec spec = {.kind = kind, .name = track->name, .unit = track->unit};
    if (owner) {
        spec.pid = owner->pid;
        spec.tid = owner->tid;
    }
    if (owner == track && kind != TL_TRACK_COUNTER) {
        spec.kind = track->is_thread ? TL_TRACK_THREAD : TL_TRACK_PROCESS;
        spec.name = NULL;
    }
    return spec;
}

static uint32_t make_track(struct perfetto_decoder *decoder, struct perfetto_track *track,
                           struct tl_track_spec *spec)
{
    const struct perfetto_track *top = climb(track);
    if (top && !top->declared && !track->used_early) {
        track->used_early = true;
        *TL_APPEND(decoder->used_early) = track;
    }
    if (track->used_early || track->stands_alone || spec->kind == TL_TRACK_COUNTER)
        spec->variant = tl_hash_number(0, track->uuid);
    else if (track != top && track->parent && track->parent != top && track->parent->name)
        spec->variant = track->parent->name->hash;
    return tl_feed_track(decoder->feed, spec);
}

void perfetto_place_spans(struct perfetto_decoder *decoder, struct perfetto_track *track,
                          const struct tl_label *first_name)
{
    /* An undeclared track may yet turn out to be a thread, whose spans have no scope. */
    struct tl_track_spec spec =
        spec_of(track, track->declared && track->uuid ? TL_TRACK_ASYNC : TL_TRACK_PROCESS);
    if (spec.kind == TL_TRACK_ASYNC) {
        spec.name = spec.name ? spec.name : first_name;
        track->scope = tl_hash_number(0, track->uuid) | 1;
    }
    track->spans = make_track(decoder, track, &spec);
}

void perfetto_place_samples(struct perfetto_decoder *decoder, struct perfetto_track *track)
{
    struct tl_track_spec spec = spec_of(track, TL_TRACK_COUNTER);
    track->samples = make_track(decoder, track, &spec);
}

static void settle(struct perfetto_decoder *decoder, const struct perfetto_track *track,
                   uint32_t number)
{
    if (!number)
        return;
    struct tl_track_spec *spec = tl_recorder_track(decoder->recorder, number);
    struct tl_track_spec known = spec_of(track, spec->kind);
    known.name = known.name || known.kind != spec->kind ? known.name : spec->name;
    known.variant = spec->variant;
    *spec = known;
}

void perfetto_settle_tracks(struct perfetto_decoder *decoder)
{
    TL_EACH (track, decoder->used_early) {
        settle(decoder, *track, (*track)->spans);
        settle(decoder, *track, (*track)->samples);
    }
}
