/* The last step of a translated event: conversion to the trace's clock. */
#include "perfetto/decoder.h"

struct waiting {
    struct perfetto_time time;
    struct perfetto_output output;
};

TL_INLINE void deliver(struct tl_feed *feed, struct perfetto_output *output, int64_t ts)
{
    if (output->action == PERFETTO_SAMPLE) {
        tl_feed_counter(feed, output->sample.track, ts, output->sample.value);
    } else if (output->action == PERFETTO_ENDPOINT) {
        output->endpoint.ts = ts;
        tl_feed_endpoint(feed, &output->endpoint);
    } else {
        output->span.ts = ts;
        (output->action == PERFETTO_BEGIN     ? tl_feed_begin
         : output->action == PERFETTO_FINISH  ? tl_feed_end
         : output->action == PERFETTO_INSTANT ? tl_feed_instant
                                              : tl_feed_span)(feed, &output->span);
    }
}

static void hold(struct perfetto_decoder *decoder, const struct perfetto_output *output,
                 struct perfetto_time time)
{
    const struct tl_span_event none = {0};
    const struct tl_span_event *span = output->action < PERFETTO_SAMPLE ? &output->span : &none;
    const struct tl_str links = {(const char *)span->links, span->link_count * sizeof *span->links};
    char *out = tl_sorter_room(&decoder->waiting,
                               sizeof(struct waiting) + links.n + span->members.n + span->args.n);
    out = mempcpy(out, &(struct waiting){time, *output}, sizeof(struct waiting));
    out = tl_copy(tl_copy(tl_copy(out, links), span->members), span->args);
    tl_sorter_add(&decoder->waiting, (struct tl_sort_key){{decoder->waiting_count++}}, out);
}

void perfetto_emit(struct perfetto_decoder *decoder, struct perfetto_output *output,
                   struct perfetto_time time)
{
    if (TL_UNLIKELY(time.ns == TL_NONE))
        PERFETTO_PROBLEM(decoder, "no_time", "an event without a timestamp was skipped");
    else if (!time.clock || perfetto_clocks_convert(&decoder->clocks, time.clock, &time.ns))
        deliver(decoder->feed, output, time.ns);
    else
        hold(decoder, output, time);
}

void perfetto_emit_sample(struct perfetto_decoder *decoder, uint32_t track, double value,
                          struct perfetto_time time)
{
    perfetto_emit(
        decoder,
        &(struct perfetto_output){PERFETTO_SAMPLE, .sample = {.track = track, .value = value}},
        time);
}

void perfetto_hold_sample(struct perfetto_decoder *decoder, struct perfetto_track *track,
                          double value, double sum, struct perfetto_time time)
{
    struct perfetto_output output = {PERFETTO_SAMPLE, .sample = {0, value, sum, track}};
    if (time.ns == TL_NONE)
        perfetto_emit(decoder, &output, time); /* which counts it */
    else
        hold(decoder, &output, time);
}

/* False if it stays unknown what the sample means, or it is too late to be a span's CPU time. */
static bool scale_early(struct perfetto_decoder *decoder, struct perfetto_output *output)
{
    struct perfetto_track *track = output->sample.early;
    if (!track->declared || track->counts == COUNTS_THREAD_TIME) {
        tl_recorder_problem(decoder->recorder, "undeclared_counter", NULL,
                            "a counter's sample was skipped for lack of its track descriptor");
        return false;
    }
    if (!track->samples)
        perfetto_place_samples(decoder, track);
    output->sample.track = track->samples;
    output->sample.value = perfetto_scaled(track, output->sample.value, output->sample.sum);
    return true;
}

void perfetto_emit_waiting(struct perfetto_decoder *decoder)
{
    struct tl_merge *merge = tl_merge_new(&decoder->waiting);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct waiting waiting;
        memcpy(&waiting, sorted->payload.p, sizeof waiting);
        struct tl_span_event *span = &waiting.output.span;
        if (waiting.output.action < PERFETTO_SAMPLE) {
            const char *links = sorted->payload.p + sizeof waiting;
            TL_RESERVE(decoder->links, span->link_count + 1);
            span->links = memcpy(decoder->links.at, links, span->link_count * sizeof *span->links);
            span->members.p = links + span->link_count * sizeof *span->links;
            span->args.p = span->members.p + span->members.n;
        } else if (waiting.output.action == PERFETTO_SAMPLE && waiting.output.sample.early &&
                   !scale_early(decoder, &waiting.output)) {
            continue;
        }
        /* A trace with no snapshot at all is taken to be on one clock. */
        if (perfetto_clocks_convert(&decoder->clocks, waiting.time.clock, &waiting.time.ns) ||
            !decoder->clocks.has_snapshot)
            deliver(decoder->feed, &waiting.output, waiting.time.ns);
        else
            tl_recorder_problem(
                decoder->recorder, "unknown_clock", NULL,
                "an event was skipped because no snapshot ties its clock to the trace's");
    }
    tl_merge_free(merge);
}
