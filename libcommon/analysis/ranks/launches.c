/* When a pass that was timed on the host ran on its device. The host runs ahead, so its own times
 * do not line up with the messages, nor say what the device overlapped.
 *
 * A pass is the work that its threads launched on the main stream, the busiest one. */
#include "analysis/ranks/state.h"
#include "base/rows.h"

struct share {
    int64_t ts, end, busy;
};

struct stream {
    uint64_t key; /* the index of its track */
    const struct tl_track *track;
    int64_t busy;
    bool has_calls;
    TL_VEC(struct share) by_pass;
};

struct following {
    struct tl_rank *rank;
    TL_ROWS(struct stream) streams;
    struct tl_map calls; /* those on a device, by track and time */
    bool has_followed;
    /* Of the latest launch, as the next is nearly always like it. */
    const struct tl_track *thread;
    struct stream *stream;
    size_t begun;
};

static uint64_t place_of(const struct tl_end *end)
{
    return end->track->id.index * 0x9E3779B97F4A7C15U + (uint64_t)end->ts;
}

static struct stream *stream_of(struct following *following, const struct tl_track *track)
{
    if (!following->stream || following->stream->track != track) {
        following->stream = TL_ROW(following->streams, track->id.index);
        following->stream->track = track;
    }
    return following->stream;
}

static bool is_call(struct following *following, const struct tl_end *work)
{
    return stream_of(following, work->track)->has_calls &&
           tl_map_get(&following->calls, place_of(work));
}

/* Ascend also launches tasks that wait for a call, or are part of one. They have an activity. */
TL_INLINE bool is_device_work(struct following *following, const struct tl_end *work)
{
    return work->track->kind == TL_TRACK_DEVICE &&
           !(work->members.n && tl_str_find(work->members, "\"activity\":")) &&
           !is_call(following, work);
}

/* Waits go by the device's work unless they can go by passes that were followed there. */
static void keep_work(struct following *following, const struct tl_end *work)
{
    struct tl_sorter *all = &following->rank->device_work;
    if (following->calls.count && !following->has_followed && work->role == TL_RECV)
        tl_sorter_add(all,
                      (struct tl_sort_key){
                          {tl_sort_word(work->ts), (uint64_t)work->dur, tl_sort_word(work->step)}},
                      tl_sorter_room(all, 0));
}

static void on_lone(void *context, const struct tl_end *end)
{
    if (is_device_work(context, end))
        keep_work(context, end);
}

static void on_launch(void *context, const struct tl_end *launch, const struct tl_end *work)
{
    struct following *following = context;
    const struct tl_rank *rank = following->rank;
    if (!is_device_work(following, work))
        return;
    keep_work(following, work);
    if (launch->track != following->thread &&
        !tl_map_get(&rank->pass_threads, launch->track->id.index))
        return;
    following->thread = launch->track;
    size_t begun = following->begun = tl_passes_begun(rank, launch->ts, false, following->begun);
    const struct tl_pass *pass = begun ? &rank->passes.at[begun - 1] : NULL;
    if (!pass || pass->on_device || launch->ts > pass->ts + pass->dur)
        return;
    struct stream *stream = stream_of(following, work->track);
    struct share *share = TL_SLOT(stream->by_pass, begun - 1);
    int64_t end = work->ts + work->dur;
    *share = share->busy ? (struct share){TL_MIN(share->ts, work->ts), TL_MAX(share->end, end),
                                          share->busy + work->dur}
                         : (struct share){work->ts, end, work->dur};
    stream->busy += work->dur;
    following->has_followed |= work->dur > 0;
}

/* A pass that launched nothing takes no time there. */
static void place_passes(struct tl_rank *rank, struct stream *stream)
{
    int64_t free_from = rank->passes.at->ts;
    TL_EACH (pass, rank->passes) {
        const struct share *share = TL_SLOT(stream->by_pass, pass - rank->passes.at);
        pass->ran_ts = TL_MAX(free_from, share->busy ? share->ts : pass->ts);
        pass->ran_dur = share->busy ? TL_MAX(share->end - pass->ran_ts, 0) : 0;
        pass->busy = TL_MIN(TL_MAX(share->busy, 0), pass->ran_dur);
        pass->is_followed = true;
        free_from = pass->ran_ts + pass->ran_dur;
    }
}

void tl_launches_settle(struct tl_ranks *ranks, struct tl_rank *rank)
{
    struct following following = {.rank = rank};
    TL_EACH (call, rank->calls) {
        if (call->end.track->kind != TL_TRACK_DEVICE)
            continue;
        tl_map_put(&following.calls, place_of(&call->end), call);
        stream_of(&following, call->end.track)->has_calls = true;
    }
    tl_match_within_source(ranks, &rank->other_ends,
                           (struct tl_onlooker){on_launch, on_lone, &following});
    struct stream *busiest = NULL;
    TL_EACH (stream, following.streams)
        if (!busiest || stream->busy > busiest->busy ||
            (stream->busy == busiest->busy &&
             tl_str_compare(stream->track->id.text, busiest->track->id.text) < 0))
            busiest = stream;
    if (busiest && busiest->busy > 0)
        place_passes(rank, busiest);
    TL_EACH (stream, following.streams)
        free(stream->by_pass.at);
    TL_ROWS_FREE(following.streams);
    tl_map_free(&following.calls);
}
