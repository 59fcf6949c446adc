/* Batches of sends and receives whose contents were not recorded: calls of `cat` p2p whose role is
 * collective.
 *
 * In a linear pipeline, the first batch after a pass sends its result on, and the last one before a
 * pass brings its input. Those become a send and a receive, whose peers are then inferred and
 * checked like any others. */
#include "analysis/ranks/state.h"
#include "base/json_write.h"

static bool is_batch(const struct tl_call *call)
{
    return call->is_p2p && call->end.role == TL_COLLECTIVE;
}

/* A batch between two passes of its step. Either may be NULL. */
struct between {
    size_t call, begun;
    int64_t ts;
    const struct tl_pass *previous, *next;
};

static struct between locate(const struct tl_rank *rank, const struct tl_call *call)
{
    bool ran = rank->passes.at->on_device || rank->passes.at->is_followed;
    struct between at = {.call = (size_t)(call - rank->calls.at),
                         .ts = ran ? call->end.ts : call->called};
    at.begun = tl_passes_begun(rank, at.ts, ran);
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

static struct tl_call part_of(struct tl_rank *rank, struct tl_call call, enum tl_role role)
{
    struct tl_buf members = {0};
    tl_put_bool(&members, "batched", true);
    tl_buf_add(&members, call.end.members);
    call.end.members = tl_arena_copy(&rank->call_texts, tl_buf_text(&members));
    call.end.key_json = tl_key_json(
        &rank->call_texts, tl_hash(tl_hash(role, rank->source->id.text), call.end.key_json));
    call.end.role = role;
    call.is_batched = true;
    tl_buf_free(&members);
    return call;
}

static void split(struct tl_rank *rank, size_t index, bool sends, bool receives)
{
    const struct tl_call batch = rank->calls.at[index];
    if (sends || receives)
        rank->calls.at[index] = part_of(rank, batch, sends ? TL_SEND : TL_RECV);
    if (sends && receives)
        *TL_APPEND(rank->calls) = part_of(rank, batch, TL_RECV);
}

void tl_batches_split(struct tl_rank *rank)
{
    if (!rank->passes.n || !tl_passes_have_one_stage(rank))
        return;
    TL_VEC(struct between) batches = {0};
    TL_EACH (call, rank->calls)
        if (is_batch(call))
            *TL_APPEND(batches) = locate(rank, call);
    TL_SORT(batches, by_time);
    /* The first stage starts with no batch, and the last has none after a forward pass. */
    bool has_earlier_stage = false, has_later_stage = false;
    TL_EACH (at, batches) {
        has_earlier_stage |= !at->previous && at->next;
        has_later_stage |= at->previous && !at->previous->backward;
    }
    TL_EACH (at, batches) {
        bool is_first = at == batches.at || at[-1].begun != at->begun,
             is_last = at + 1 == batches.at + batches.n || at[1].begun != at->begun;
        split(rank, at->call,
              is_first && at->previous &&
                  (at->previous->backward ? has_earlier_stage : has_later_stage),
              is_last && at->next && (at->next->backward ? has_later_stage : has_earlier_stage));
    }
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
