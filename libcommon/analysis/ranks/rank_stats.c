/* `rank_stat`: the waits of each step, and what they leave of its passes. */
#include "analysis/ranks/state.h"

/* A collective is listed in `calls` if its wait is this part of the step. */
enum { VISIBLE_PART = 1000 };

void tl_wait_for_peer(struct tl_rank_step *step, int64_t peer, int64_t wait)
{
    if (peer == TL_NONE)
        return;
    size_t at = 0;
    while (at < step->by_peer.n && step->by_peer.at[at].peer != peer)
        at++;
    struct tl_peer_wait *known = TL_SLOT(step->by_peer, at);
    *known = (struct tl_peer_wait){peer, known->wait + wait};
}

/* NULL for what lies outside a source's steps. Without steps, there is one that covers it all. */
static struct tl_rank_step *step_of(struct tl_rank *rank, int64_t number, int64_t ts, int64_t dur)
{
    if (number == TL_NONE && rank->steps.n && rank->steps.at[rank->steps.n - 1].step != TL_NONE)
        return NULL;
    struct tl_rank_step *step = tl_rank_step(rank, number);
    step->is_result = true;
    if (!step->is_marked) {
        int64_t end = step->ts == TL_NONE ? ts + dur : TL_MAX(step->ts + step->dur, ts + dur);
        step->ts = step->ts == TL_NONE ? ts : TL_MIN(step->ts, ts);
        step->dur = end - step->ts;
    }
    return step;
}

static void add_call(struct tl_rank_step *step, const struct tl_call *call)
{
    step->wait += call->wait;
    step->p2p_wait += call->is_p2p ? call->wait : 0;
    step->has_p2p |= call->is_p2p;
    if (!call->inferred)
        tl_wait_for_peer(step, call->peer, call->is_batched ? 0 : call->wait);
    if (!call->is_p2p && call->wait <= step->dur / VISIBLE_PART)
        return;
    enum { SEND, RECEIVE, BATCH, COLLECTIVE };
    const int64_t values[] = {!call->is_p2p               ? COLLECTIVE
                              : call->is_batched          ? BATCH
                              : call->end.role == TL_SEND ? SEND
                              : call->end.role == TL_RECV ? RECEIVE
                                                          : BATCH,
                              call->end.ts, call->end.dur, call->wait};
    for (size_t i = 0; i < TL_COUNT(values); i++)
        *TL_APPEND(step->calls) = values[i];
}

void tl_rank_stats_settle(struct tl_rank *rank)
{
    bool async = tl_waits_charge(rank);
    struct tl_rank_step *step;
    TL_EACH (pass, rank->passes)
        if ((step = step_of(rank, pass->step, pass->ran_ts, pass->ran_dur)))
            *(pass->is_overlapped ? &step->overlapped
              : pass->backward    ? &step->backward
                                  : &step->forward) += pass->ran_dur - pass->wait;
    TL_EACH (call, rank->calls)
        if ((step = step_of(rank, call->end.step, call->end.ts, call->end.dur)))
            add_call(step, call);
    TL_EACH (each, rank->steps)
        each->async = async;
}

int64_t tl_step_in_passes(const struct tl_rank_step *step)
{
    return step->forward + step->backward + step->overlapped;
}

int64_t tl_step_bubble(const struct tl_rank_step *step)
{
    if (!step->has_p2p || step->async || !tl_step_in_passes(step))
        return step->p2p_wait;
    return TL_MAX(step->dur - tl_step_in_passes(step), 0);
}

void tl_rank_stat_read(struct tl_rank *rank, struct tl_fields *fields)
{
    struct tl_rank_step *step = tl_rank_step(rank, tl_field_int(fields, "step", TL_NONE));
    step->is_result = true;
    step->ts = tl_field_time(fields, "ts", 0);
    step->dur = tl_field_time(fields, "dur", 0);
    step->forward = tl_field_time(fields, "forward", 0);
    step->backward = tl_field_time(fields, "backward", 0);
    step->overlapped = tl_field_time(fields, "overlapped", 0);
    step->wait = tl_field_time(fields, "wait", 0);
    step->p2p_wait = tl_field_time(fields, "p2p_wait", 0);
    step->has_p2p = tl_field_json(fields, "p2p_wait").p != NULL;
    step->async = tl_field_true(fields, "async");
    step->busy = tl_field_time(fields, "busy", 0);
    struct tl_str peers = tl_field_json(fields, "peers"),
                  waits = tl_field_json(fields, "peer_waits"),
                  calls = tl_field_json(fields, "calls");
    for (int64_t peer; (peer = tl_next_int(&peers, TL_NONE)) != TL_NONE;)
        tl_wait_for_peer(step, peer, tl_next_int(&waits, 0));
    for (int64_t value; (value = tl_next_int(&calls, TL_NONE)) != TL_NONE;)
        *TL_APPEND(step->calls) = value;
}
