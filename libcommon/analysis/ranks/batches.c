/* Batches of sends and receives whose contents were not recorded: calls of `cat` p2p whose role is
 * collective.
 *
 * The first batch after a pass sends its result on, and the last one before a pass brings its
 * input. Those become a send and a receive, whose peers are then inferred and checked like any
 * others. With several stages on each rank, the ranks are taken to form a ring. */
#include "analysis/ranks/state.h"
#include "base/json_write.h"

static bool is_batch(const struct tl_call *call)
{
    return call->is_p2p && call->end.role == TL_COLLECTIVE;
}

/* A batch between two passes of its step. Either may be NULL. */
struct between {
    struct tl_call batch;
    size_t call, begun, parts;
    int64_t ts;
    const struct tl_pass *previous, *next;
};

struct batches {
    struct between *at;
    size_t n, cap;
};

static struct between locate(const struct tl_rank *rank, const struct tl_call *call, size_t guess)
{
    bool ran = rank->passes.at->on_device || rank->passes.at->is_followed;
    struct between at = {.batch = *call,
                         .call = (size_t)(call - rank->calls.at),
                         .ts = ran ? call->end.ts : call->called};
    at.begun = tl_passes_begun(rank, at.ts, ran, guess);
    const struct tl_pass *next = rank->passes.at + at.begun;
    at.previous = at.begun && next[-1].step == call->end.step ? next - 1 : NULL;
    at.next = at.begun < rank->passes.n && next->step == call->end.step ? next : NULL;
    return at;
}

static int by_time(const void *a, const void *b)
{
    const struct between *x = a, *y = b;
    return x->ts != y->ts ? TL_ORDER(x->ts, y->ts) : TL_ORDER(x->call, y->call);
}

/* The first part takes the batch's place among the calls. */
static void add_part(struct tl_rank *rank, struct between *at, struct tl_call part,
                     enum tl_role role)
{
    struct tl_buf members = {0};
    tl_put_bool(&members, "batched", true);
    tl_put_int(&members, "place", part.place);
    tl_put_int(&members, "tag", part.tag ? part.tag : TL_NONE);
    tl_buf_add(&members, part.end.members);
    part.end.members = tl_arena_copy(&rank->call_texts, tl_buf_text(&members));
    part.end.key_json = tl_key_json(
        &rank->call_texts, tl_hash(tl_hash(at->parts, rank->source->id.text), part.end.key_json));
    part.end.role = role;
    part.is_batched = true;
    *(at->parts++ ? TL_APPEND(rank->calls) : &rank->calls.at[at->call]) = part;
    tl_buf_free(&members);
}

static void split_in_line(struct tl_rank *rank, struct batches batches)
{
    /* The first stage starts with no batch, and the last has none after a forward pass. */
    bool has_earlier_stage = false, has_later_stage = false;
    TL_EACH (at, batches) {
        has_earlier_stage |= !at->previous && at->next;
        has_later_stage |= at->previous && !at->previous->backward;
    }
    TL_EACH (at, batches) {
        bool is_first = at == batches.at || at[-1].begun != at->begun,
             is_last = at + 1 == batches.at + batches.n || at[1].begun != at->begun;
        if (is_first && at->previous &&
            (at->previous->backward ? has_earlier_stage : has_later_stage))
            add_part(rank, at, at->batch, TL_SEND);
        if (is_last && at->next && (at->next->backward ? has_later_stage : has_earlier_stage))
            add_part(rank, at, at->batch, TL_RECV);
    }
}

/* Where a pass comes among those of its step, kind and microbatch: one for each of the rank's
 * stages. */
struct turn {
    size_t pass;
    int64_t step, microbatch;
    bool backward, is_first, is_last;
};

static int compare_rounds(const struct turn *x, const struct turn *y)
{
    return x->step != y->step           ? TL_ORDER(x->step, y->step)
           : x->backward != y->backward ? TL_ORDER(x->backward, y->backward)
                                        : TL_ORDER(x->microbatch, y->microbatch);
}

static int by_round(const void *a, const void *b)
{
    int order = compare_rounds(a, b);
    return order ? order : TL_ORDER(((const struct turn *)a)->pass, ((const struct turn *)b)->pass);
}

/* Fills in a turn for each pass. False unless every microbatch has equally many, and several. */
static bool find_turns(const struct tl_rank *rank, struct turn *turns)
{
    size_t count = rank->passes.n, stages = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tl_pass *pass = &rank->passes.at[i];
        if (pass->is_overlapped)
            return false;
        turns[i] = (struct turn){i, pass->step, pass->microbatch, .backward = pass->backward};
    }
    qsort(turns, count, sizeof *turns, by_round);
    for (size_t first = 0, i = 1; i <= count; i++) {
        if (i < count && !compare_rounds(&turns[first], &turns[i]))
            continue;
        if (stages && stages != i - first)
            return false;
        stages = i - first;
        turns[first].is_first = turns[i - 1].is_last = true;
        first = i;
    }
    return stages > 1;
}

/* Activations go round one way and gradients the other, but neither beyond the model's ends. The
 * tag keeps the two apart in a ring of two. */
static void add_ring_part(struct tl_rank *rank, struct between *at, const struct turn *turn,
                          enum tl_role role)
{
    struct tl_call batch = at->batch;
    int64_t own = batch.group ? tl_group_place(batch.group, rank) : TL_NONE;
    if (own == TL_NONE || batch.end.step != turn->step)
        return;
    int64_t size = (int64_t)batch.group->ranks.n,
            place = own + ((role == TL_SEND) == turn->backward ? -1 : 1);
    if ((place < 0 || place == size) && (role == TL_SEND ? turn->is_last : turn->is_first))
        return;
    batch.place = (place + size) % size;
    batch.tag = turn->backward;
    add_part(rank, at, batch, role);
}

static void split_in_ring(struct tl_rank *rank, struct batches batches)
{
    struct turn *turns = tl_alloc(rank->passes.n * sizeof *turns);
    size_t count = find_turns(rank, turns) ? rank->passes.n : 0;
    for (const struct turn *turn = turns; turn < turns + count; turn++) {
        size_t before = TL_COUNT_WHILE(i, batches.n, batches.at[i].begun <= turn->pass);
        if (before)
            add_ring_part(rank, &batches.at[before - 1], turn, TL_RECV);
        if (before < batches.n)
            add_ring_part(rank, &batches.at[before], turn, TL_SEND);
    }
    free(turns);
}

void tl_batches_split(struct tl_rank *rank)
{
    struct batches batches = {0};
    TL_EACH (call, rank->calls) {
        if (rank->passes.n && is_batch(call)) {
            size_t guess = batches.n ? batches.at[batches.n - 1].begun : 0;
            *TL_APPEND(batches) = locate(rank, call, guess);
        }
    }
    TL_SORT(batches, by_time);
    if (batches.n)
        (tl_passes_have_one_stage(rank) ? split_in_line : split_in_ring)(rank, batches);
    free(batches.at);
}

static void release_as(struct tl_ranks *ranks, struct tl_call call, enum tl_role role)
{
    tl_call_retry(ranks, &call);
    call.end.role = role;
    call.inferred = true;
    tl_call_release(ranks, &call, true);
}

/* Both sides end together, so the shorter one came last. Its arrow goes to the one that waited. */
static void pair(struct tl_ranks *ranks, const struct tl_call *one, const struct tl_call *other)
{
    bool came_last = one->end.dur <= other->end.dur;
    release_as(ranks, came_last ? *one : *other, TL_SEND);
    release_as(ranks, came_last ? *other : *one, TL_RECV);
}

void tl_batches_pair(struct tl_ranks *ranks)
{
    struct waiting {
        struct tl_key key;
        const struct tl_call *call;
    };
    struct tl_table by_key = {0};
    TL_EACH (rank, ranks->sorted) {
        TL_EACH (call, (*rank)->batches) {
            struct waiting *waiting =
                tl_table_get(&by_key, call->end.key_json, sizeof *waiting, NULL);
            if (waiting->call)
                pair(ranks, waiting->call, call);
            waiting->call = waiting->call ? NULL : call;
        }
    }
    TL_EACH (entry, by_key.all)
        if (((struct waiting *)*entry)->call)
            tl_call_release(ranks, ((struct waiting *)*entry)->call, false);
    tl_table_free(&by_key);
}

static int by_batch(const void *a, const void *b)
{
    const struct tl_batch_wait *x = a, *y = b;
    return x->ts != y->ts ? TL_ORDER(x->ts, y->ts) : TL_ORDER(x->peer->rank, y->peer->rank);
}

static __int128 peer_start(const struct tl_rank *rank, const struct tl_batch_wait *part,
                           const struct tl_clocks *clocks)
{
    return (__int128)part->peer->origin + part->peer_ts +
           tl_clocks_correction(clocks, rank->source, part->peer);
}

void tl_batches_charge(struct tl_rank *rank, const struct tl_clocks *clocks)
{
    TL_SORT(rank->batch_waits, by_batch);
    const struct tl_batch_wait *last = NULL, *end = rank->batch_waits.at + rank->batch_waits.n;
    int64_t wait = 0;
    TL_EACH (part, rank->batch_waits) {
        tl_wait_for_peer(tl_rank_step(rank, part->step), part->peer->rank, 0);
        wait += part->wait;
        if (!last || peer_start(rank, part, clocks) > peer_start(rank, last, clocks))
            last = part;
        if (part + 1 == end || part[1].ts != part->ts) {
            tl_wait_for_peer(tl_rank_step(rank, last->step), last->peer->rank, wait);
            last = NULL;
            wait = 0;
        }
    }
    rank->batch_waits.n = 0;
}
