/* A track event whose fields have been read. */
#pragma once

#include "perfetto/decoder.h"

struct perfetto_event {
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

/* For any event but a plain begin, end, instant or counter on a track of its own. */
void perfetto_legacy_event(struct perfetto_decoder *decoder, struct perfetto_event *event);

TL_INLINE void perfetto_use_track(struct perfetto_decoder *decoder, struct perfetto_track *track,
                                  struct tl_span_event *span)
{
    if (TL_UNLIKELY(!track->spans))
        perfetto_place_spans(decoder, track, span->name);
    span->track = track->spans;
    span->scope = track->scope;
    span->has_cpu &= !track->scope; /* the two ends may be on different threads */
}

TL_INLINE void perfetto_emit_span(struct perfetto_decoder *decoder, struct perfetto_event *event,
                                  enum perfetto_action action)
{
    struct tl_span_event *span = &event->output.span;
    event->output.action = action;
    span->has_cpu &= action != PERFETTO_INSTANT;
    span->links = decoder->links.at;
    span->link_count = decoder->links.n;
    perfetto_emit(decoder, &event->output, event->time);
}
