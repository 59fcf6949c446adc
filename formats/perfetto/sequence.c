/* Interned data and defaults, which hold until their writer clears them. */
#include "base/json_write.h"
#include "perfetto/decoder.h"

struct perfetto_sequence *perfetto_sequence(struct perfetto_decoder *decoder, uint32_t id)
{
    struct perfetto_sequence *sequence = tl_map_get(&decoder->sequences, id);
    if (!sequence) {
        sequence = tl_arena_alloc(&decoder->arena, sizeof *sequence);
        sequence->id = id;
        tl_map_put(&decoder->sequences, id, sequence);
    }
    return sequence;
}

void perfetto_sequence_clear(struct perfetto_sequence *sequence)
{
    struct tl_map *maps[] = {&sequence->categories, &sequence->names,   &sequence->symbols,
                             &sequence->keys,       &sequence->strings, &sequence->locations,
                             &sequence->sums};
    for (size_t i = 0; i < TL_COUNT(maps); i++)
        tl_map_free(maps[i]);
    tl_arena_free(&sequence->arena);
    *sequence = (struct perfetto_sequence){
        .id = sequence->id, .is_valid = true, .pid = sequence->pid, .tid = sequence->tid};
}

static void read_event_defaults(struct perfetto_decoder *decoder, struct tl_str defaults)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    PB_EACH (at, defaults, &decoder->malformed) {
        struct perfetto_extras *uuids =
            at.field == EVENT_EXTRA_TRACKS ? &sequence->counters : &sequence->real_counters;
        if (at.field == EVENT_TRACK)
            sequence->track = at.value ? perfetto_track(decoder, at.value) : NULL;
        else if (at.field == EVENT_EXTRA_TRACKS || at.field == EVENT_EXTRA_REAL_TRACKS)
            pb_collect(&at, PB_VARINT, uuids->at, &uuids->n, PERFETTO_MOST_EXTRAS);
    }
}

void perfetto_read_defaults(struct perfetto_decoder *decoder, struct tl_str defaults)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    sequence->clock = NULL;
    sequence->track = NULL;
    sequence->counters.n = sequence->real_counters.n = 0;
    PB_EACH (at, defaults, &decoder->malformed) {
        if (at.field == DEFAULTS_CLOCK && at.value)
            sequence->clock = perfetto_clock(&decoder->clocks, sequence->id, (uint32_t)at.value);
        else if (at.field == DEFAULTS_TRACK_EVENT)
            read_event_defaults(decoder, at.bytes);
    }
}

static void intern_json(struct perfetto_decoder *decoder, struct tl_map *map, uint64_t iid)
{
    struct tl_str *json = tl_arena_alloc(&decoder->sequence->arena, sizeof *json);
    *json = tl_arena_copy(&decoder->sequence->arena, tl_buf_text(&decoder->text));
    tl_map_put(map, iid, json);
}

void perfetto_read_interned(struct perfetto_decoder *decoder, struct tl_str data)
{
    struct perfetto_sequence *sequence = decoder->sequence;
    PB_EACH (at, data, &decoder->malformed) {
        struct tl_map *labels = at.field == INTERNED_NAMES            ? &sequence->names
                                : at.field == INTERNED_CATEGORIES     ? &sequence->categories
                                : at.field == INTERNED_KERNEL_SYMBOLS ? &sequence->symbols
                                                                      : NULL;
        struct tl_map *texts = at.field == INTERNED_ANNOTATION_NAMES ? &sequence->keys
                               : at.field == INTERNED_STRINGS        ? &sequence->strings
                               : at.field == INTERNED_LOCATIONS      ? &sequence->locations
                                                                     : NULL;
        if (!labels && !texts)
            continue;
        struct pb_flat entry;
        pb_flatten(&entry, at.bytes, &decoder->malformed);
        uint64_t iid = pb_number(&entry, ENTRY_IID);
        struct tl_str text = pb_text(&entry, ENTRY_TEXT);
        decoder->text.n = 0;
        if (labels && text.n)
            tl_map_put(labels, iid, (void *)tl_feed_label(decoder->feed, text));
        else if (at.field == INTERNED_LOCATIONS)
            perfetto_put_location(&decoder->text, at.bytes, &decoder->malformed);
        else if (texts)
            tl_buf_string(&decoder->text, text.p ? text : TL_STR(""));
        if (decoder->text.n)
            intern_json(decoder, texts, iid);
    }
}
