/* `rank_stat`: how long a rank was blocked in each call, and what that leaves of its passes.
 *
 * A call on the host is posted early and ends when the program's wait for it returns, so only its
 * tail is waiting: the time since the rank was last seen to do something else. No moment is charged
 * to two calls. */
#include "analysis/ranks/state.h"
#include "base/json_write.h"

/* A collective is listed in `calls` if its wait is this part of the step. */
enum { VISIBLE_PART = 1000 };

static int64_t end_of(const struct tl_call *call)
{
    return call->end.ts + call->end.dur;
}

/* Among calls that share a kernel, a receive is the one to be waited for. */
static int break_tie(const struct tl_call *x, const struct tl_call *y)
{
    bool x_receives = x->end.role == TL_RECV, y_receives = y->end.role == TL_RECV;
    return x_receives != y_receives ? TL_ORDER(y_receives, x_receives)
                                    : tl_str_compare(x->end.key_json, y->end.key_json);
}

static int by_start(const void *a, const void *b)
{
    const struct tl_call *x = a, *y = b;
    return x->end.ts != y->end.ts ? TL_ORDER(x->end.ts, y->end.ts) : break_tie(x, y);
}

static int by_end(const void *a, const void *b)
{
    return end_of(a) != end_of(b) ? TL_ORDER(end_of(a), end_of(b)) : break_tie(a, b);
}

/* The last pass to run before `ts`, or NULL. */
static struct tl_pass *pass_before(struct tl_rank *rank, int64_t ts)
{
    size_t begun = tl_passes_begun(rank, ts - 1, true);
    return begun ? &rank->passes.at[begun - 1] : NULL;
}

/* Data parallelism overlaps collectives with backward passes. One inside a forward pass is
 * something that the model waits for, and then those inside backward passes are taken to be too. */
static bool collectives_block(struct tl_rank *rank)
{
    TL_EACH (call, rank->calls) {
        const struct tl_pass *pass = pass_before(rank, call->end.ts + 1);
        if (!call->is_p2p && pass && !pass->backward && !pass->is_overlapped &&
            end_of(call) <= pass->ran_ts + pass->ran_dur)
            return true;
    }
    return false;
}

static bool blocks_pass(const struct tl_call *call, const struct tl_pass *pass, bool collectives)
{
    if (call->end.ts < pass->ran_ts) /* a marked pass starts by waiting for its input */
        return pass->marked && !pass->is_followed && call->end.role == TL_RECV;
    return call->is_p2p || collectives || (call->group && call->group->is_tensor);
}

static void charge_tails(struct tl_rank *rank)
{
    bool collectives = collectives_block(rank);
    TL_VEC(int64_t) posts = {0};
    TL_EACH (call, rank->calls)
        if (call->is_p2p && call->end.track->kind != TL_TRACK_DEVICE)
            *TL_APPEND(posts) = call->end.ts;
    TL_SORT(rank->calls, by_end);
    size_t posted = 0;
    int64_t latest = INT64_MIN;
    TL_EACH (call, rank->calls) {
        int64_t end = end_of(call);
        for (; posted < posts.n && posts.at[posted] < end; posted++)
            latest = TL_MAX(latest, posts.at[posted]);
        struct tl_pass *pass = pass_before(rank, end);
        bool is_inside = pass && end <= pass->ran_ts + pass->ran_dur;
        if (pass)
            latest = TL_MAX(latest, is_inside ? pass->ran_ts : pass->ran_ts + pass->ran_dur);
        bool blocks = !is_inside || blocks_pass(call, pass, collectives);
        if (call->wait == TL_NONE)
            call->wait = blocks ? end - TL_MAX(latest, call->end.ts) : 0;
        if (is_inside) {
            call->wait = TL_MIN(call->wait, TL_MAX(pass->ran_dur - pass->busy - pass->wait, 0));
            pass->wait += call->wait;
        }
        latest = blocks ? end : latest;
    }
    free(posts.at);
    TL_SORT(rank->calls, by_start);
}

/* Goes once through a device's work, in order of start. */
struct sweep {
    struct tl_merge *merge;
    const struct tl_sorted *next;
    int64_t busy_until;
};

/* How much of a stretch has no work. Stretches come in order, and do not overlap. */
static int64_t idle_between(struct sweep *sweep, int64_t from, int64_t to)
{
    int64_t idle = 0, ts;
    for (; sweep->next && (ts = tl_sort_number(sweep->next->key.word[0])) < to;
         sweep->next = tl_merge_next(sweep->merge)) {
        idle += TL_MAX(ts - TL_MAX(from, sweep->busy_until), 0);
        sweep->busy_until = TL_MAX(sweep->busy_until, ts + (int64_t)sweep->next->key.word[1]);
    }
    return idle + TL_MAX(to - TL_MAX(from, sweep->busy_until), 0);
}

/* The host runs ahead of a device, so only the device's own work says what a call overlapped. */
static void charge_idle_time(struct tl_rank *rank)
{
    struct sweep sweep = {tl_merge_new(&rank->device_work), .busy_until = -TL_LATEST};
    sweep.next = tl_merge_next(sweep.merge);
    int64_t latest = INT64_MIN;
    TL_EACH (call, rank->calls) {
        int64_t from = TL_MAX(latest, call->end.ts);
        latest = TL_MAX(from, end_of(call));
        if (call->wait == TL_NONE)
            call->wait = idle_between(&sweep, from, latest);
    }
    tl_merge_free(sweep.merge);
}

/* A summary does not say which calls were overlapped, so each gives up its share. */
static void deduct_overlap(struct tl_rank *rank)
{
    struct tl_call *first = rank->calls.at, *end = first + rank->calls.n;
    for (struct tl_call *after = first; first < end; first = after) {
        __int128 total = 0;
        for (; after < end && after->end.step == first->end.step; after++)
            total += after->wait;
        __int128 left = tl_rank_has_step(rank, first->end.step)
                            ? tl_rank_step(rank, first->end.step)->overlap
                            : 0;
        for (struct tl_call *call = first; call < after && left > 0 && total > 0; call++) {
            int64_t share = (int64_t)(TL_MIN(left, total) * call->wait / total);
            total -= call->wait;
            left -= share;
            call->wait -= share;
        }
    }
}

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

void tl_waits_settle(struct tl_rank *rank)
{
    bool async = false;
    TL_EACH (call, rank->calls)
        async |= call->end.track->kind == TL_TRACK_DEVICE;
    async &= !rank->passes.n || !(rank->passes.at->on_device || rank->passes.at->is_followed);
    TL_SORT(rank->calls, by_start);
    (async ? charge_idle_time : charge_tails)(rank);
    if (rank->calls.n)
        deduct_overlap(rank);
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
    struct tl_str peers = tl_field_json(fields, "peers"),
                  waits = tl_field_json(fields, "peer_waits"),
                  calls = tl_field_json(fields, "calls");
    for (int64_t peer; (peer = tl_next_int(&peers, TL_NONE)) != TL_NONE;)
        tl_wait_for_peer(step, peer, tl_next_int(&waits, 0));
    for (int64_t value; (value = tl_next_int(&calls, TL_NONE)) != TL_NONE;)
        *TL_APPEND(step->calls) = value;
}

static int by_peer(const void *a, const void *b)
{
    return TL_ORDER(((const struct tl_peer_wait *)a)->peer, ((const struct tl_peer_wait *)b)->peer);
}

static void put_lists(struct tl_buf *out, struct tl_rank_step *step)
{
    TL_SORT(step->by_peer, by_peer);
    for (int waits = 0; waits < 2 && step->by_peer.n; waits++) {
        tl_put_open(out, waits ? "peer_waits" : "peers", '[');
        TL_EACH (each, step->by_peer)
            tl_put_int(out, NULL, waits ? each->wait : each->peer);
        tl_put_close(out, ']');
    }
    tl_put_open(out, "calls", '[');
    TL_EACH (value, step->calls)
        tl_put_int(out, NULL, *value);
    tl_put_close(out, ']');
}

void tl_rank_stats_write(const struct tl_ranks *ranks, struct tl_rank *rank, struct tl_buf *out)
{
    TL_EACH (step, rank->steps) {
        if (!step->is_result || !tl_step_is_chosen(ranks, step->step))
            continue;
        tl_record_open(out, "rank_stat");
        tl_put_text(out, "source", rank->source->id.text);
        tl_put_int(out, "step", step->step);
        tl_put_int(out, "pipeline", rank->pipeline);
        tl_put_int(out, "stage", rank->stage);
        tl_put_int(out, "ts", step->ts);
        tl_put_int(out, "dur", step->dur);
        tl_put_int(out, "forward", step->forward);
        tl_put_int(out, "backward", step->backward);
        tl_put_int(out, "overlapped", step->overlapped ? step->overlapped : TL_NONE);
        tl_put_int(out, "wait", step->wait);
        tl_put_int(out, "p2p_wait", step->has_p2p ? step->p2p_wait : TL_NONE);
        tl_put_int(out, "bubble", tl_step_bubble(step));
        if (step->async)
            tl_put_bool(out, "async", true);
        put_lists(out, step);
        tl_record_close(out);
    }
}
