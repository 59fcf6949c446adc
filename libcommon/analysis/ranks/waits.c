/* How long a rank was blocked in each call.
 *
 * A call on the host is posted early and ends when the program's wait for it returns, so only its
 * tail is waiting: the time since the rank was last seen to do something else. No moment is charged
 * to two calls. */
#include "analysis/ranks/state.h"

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

/* The last pass to run before `ts`, or NULL. `near` is an earlier answer. */
static struct tl_pass *pass_before(struct tl_rank *rank, int64_t ts, const struct tl_pass *near)
{
    size_t begun =
        tl_passes_begun(rank, ts - 1, true, near ? (size_t)(near - rank->passes.at) + 1 : 0);
    return begun ? &rank->passes.at[begun - 1] : NULL;
}

/* Data parallelism overlaps collectives with backward passes. One inside a forward pass is
 * something that the model waits for, and then those inside backward passes are taken to be too. */
static bool collectives_block(struct tl_rank *rank)
{
    const struct tl_pass *pass = NULL;
    TL_EACH (call, rank->calls) {
        if (!call->is_p2p && (pass = pass_before(rank, call->end.ts + 1, pass)) &&
            !pass->backward && !pass->is_overlapped && end_of(call) <= pass->ran_ts + pass->ran_dur)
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
    struct tl_pass *pass = NULL;
    int64_t latest = INT64_MIN;
    TL_EACH (call, rank->calls) {
        int64_t end = end_of(call);
        for (; posted < posts.n && posts.at[posted] < end; posted++)
            latest = TL_MAX(latest, posts.at[posted]);
        pass = pass_before(rank, end, pass);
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
    struct tl_rank *rank;
    struct tl_merge *merge;
    const struct tl_sorted *next;
    int64_t busy_until;
};

static void pass_work(struct sweep *sweep)
{
    const uint64_t *word = sweep->next->key.word;
    int64_t ts = tl_sort_number(word[0]), end = TL_MAX(ts + (int64_t)word[1], sweep->busy_until);
    struct tl_rank_step *step = tl_rank_find_step(sweep->rank, tl_sort_number(word[2]));
    if (step)
        step->busy += end - TL_MAX(ts, sweep->busy_until);
    sweep->busy_until = end;
    sweep->next = tl_merge_next(sweep->merge);
}

/* How much of a stretch has no work. Stretches come in order, and do not overlap. */
static int64_t idle_between(struct sweep *sweep, int64_t from, int64_t to)
{
    int64_t idle = 0, ts;
    for (; sweep->next && (ts = tl_sort_number(sweep->next->key.word[0])) < to; pass_work(sweep))
        idle += TL_MAX(ts - TL_MAX(from, sweep->busy_until), 0);
    return idle + TL_MAX(to - TL_MAX(from, sweep->busy_until), 0);
}

/* The host runs ahead of a device, so only the device's own work says what a call overlapped. */
static void charge_idle_time(struct tl_rank *rank)
{
    struct sweep sweep = {rank, tl_merge_new(&rank->device_work), .busy_until = -TL_LATEST};
    sweep.next = tl_merge_next(sweep.merge);
    int64_t latest = INT64_MIN;
    TL_EACH (call, rank->calls) {
        int64_t from = TL_MAX(latest, call->end.ts);
        latest = TL_MAX(from, end_of(call));
        if (call->wait == TL_NONE)
            call->wait = idle_between(&sweep, from, latest);
    }
    while (sweep.next)
        pass_work(&sweep);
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
        const struct tl_rank_step *step = tl_rank_find_step(rank, first->end.step);
        __int128 left = step ? step->overlap : 0;
        for (struct tl_call *call = first; call < after && left > 0 && total > 0; call++) {
            int64_t share = (int64_t)(TL_MIN(left, total) * call->wait / total);
            total -= call->wait;
            left -= share;
            call->wait -= share;
        }
    }
}

bool tl_waits_charge(struct tl_rank *rank)
{
    bool async = false;
    TL_EACH (call, rank->calls)
        async |= call->end.track->kind == TL_TRACK_DEVICE;
    async &= !rank->passes.n || !(rank->passes.at->on_device || rank->passes.at->is_followed);
    TL_SORT(rank->calls, by_start);
    (async ? charge_idle_time : charge_tails)(rank);
    if (rank->calls.n)
        deduct_overlap(rank);
    return async;
}
