/* Messages whose peer was not recorded. In a linear pipeline, activations go to the next stage and
 * gradients to the one before, so the pass beside a call gives its peer. Other calls give
 * their peer's place or stage, but not in which group.
 *
 * The guesses between two ranks stand or fall together: in each direction the k-th send and the
 * k-th receive must be in one step, and no receive may end before its send starts. In a ring, where
 * a receive could have been posted batches earlier, the two batches must also overlap. */
#include "analysis/ranks/state.h"

struct guess {
    struct tl_call *call;
    const struct tl_rank *low, *high; /* the two ranks; NULL if there is no guess */
    bool upward;                      /* from `low` to `high` */
};

/* 1 for the next stage, -1 for the one before, or 0. A send follows the last pass begun before it;
 * a receive feeds the first to end after it. */
static int direction_of(const struct tl_rank *rank, const struct tl_call *call)
{
    if (!rank->has_one_stage || !rank->passes.n)
        return 0;
    bool ran = rank->passes.at->on_device || (rank->passes.at->is_followed && call->is_batched);
    int64_t ts = ran ? call->end.ts : call->called;
    size_t begun = tl_passes_begun(rank, ts, ran, 0);
    const struct tl_pass *pass = begun ? &rank->passes.at[begun - 1] : NULL;
    if (call->end.role == TL_SEND)
        return !pass ? 0 : pass->backward ? -1 : 1;
    if (!pass || call->is_batched ||
        (ran ? pass->ran_ts + pass->ran_dur : pass->ts + pass->dur) <= ts)
        pass = begun < rank->passes.n ? &rank->passes.at[begun] : NULL;
    return !pass ? 0 : pass->backward ? 1 : -1;
}

/* Whether the trace says where the peer is in its group, so that no pass need tell. */
static bool is_placed(const struct tl_call *call)
{
    return call->place != TL_NONE || call->peer_stage != TL_NONE;
}

static bool has_clue(const struct tl_rank *rank, const struct tl_call *call)
{
    return call->peer == TL_NONE && (is_placed(call) || direction_of(rank, call));
}

static void note_stages(struct tl_rank *rank)
{
    TL_EACH (pass, rank->passes)
        if (pass->stage != TL_NONE)
            tl_map_put(&rank->stages, (uint64_t)pass->stage, rank);
}

/* The only other member that runs `stage`; failing any, one that was not recorded, and so may. */
static int64_t member_running(const struct tl_ranks *ranks, const struct tl_group *group,
                              const struct tl_rank *rank, int64_t stage)
{
    int64_t found = TL_NONE, absent = TL_NONE;
    TL_EACH (member, group->ranks) {
        const struct tl_rank *other = tl_layout_find(ranks, rank, *member);
        if (!other) {
            absent = *member;
        } else if (tl_map_get(&other->stages, (uint64_t)stage)) {
            if (other == rank || found != TL_NONE)
                return TL_NONE;
            found = *member;
        }
    }
    return found != TL_NONE ? found : absent;
}

/* The peer of a call that has a clue, if it were made in `group`; or TL_NONE. */
static int64_t peer_in(const struct tl_ranks *ranks, const struct tl_group *group,
                       const struct tl_rank *rank, const struct tl_call *call)
{
    if (call->peer_stage != TL_NONE)
        return member_running(ranks, group, rank, call->peer_stage);
    int64_t own = tl_group_place(group, rank),
            place = call->place != TL_NONE ? call->place : own + direction_of(rank, call);
    return place != own && (uint64_t)place < group->ranks.n ? group->ranks.at[place] : TL_NONE;
}

static bool is_answered(const struct tl_ranks *ranks, const struct tl_group *group,
                        const struct tl_rank *rank, const struct tl_call *call)
{
    int64_t peer = peer_in(ranks, group, rank, call);
    const struct tl_rank *other = tl_layout_find(ranks, rank, peer);
    if (!other)
        return peer != TL_NONE;
    TL_EACH (answer, other->guesses)
        if (answer->end.role != call->end.role && has_clue(other, answer) &&
            peer_in(ranks, group, other, answer) == rank->source->rank)
            return true;
    return false;
}

/* A group cannot be the one for messages if a call would have no peer in it, or no answer. */
static void rule_out_groups(struct tl_ranks *ranks)
{
    TL_EACH (rank, ranks->sorted)
        TL_EACH (group, (*rank)->groups)
            TL_EACH (call, (*rank)->guesses)
                if (!(*group)->is_ruled_out && has_clue(*rank, call))
                    (*group)->is_ruled_out = !is_answered(ranks, *group, *rank, call);
}

static int64_t guess_peer(const struct tl_ranks *ranks, const struct tl_rank *rank,
                          const struct tl_call *call)
{
    if (!has_clue(rank, call))
        return call->peer;
    if (call->peer_stage != TL_NONE && rank->declared)
        return peer_in(ranks, rank->declared, rank, call);
    if (!is_placed(call) && (ranks->options->ranks.n || rank->declared))
        return tl_layout_neighbour(ranks, rank, direction_of(rank, call));
    if (call->group && call->group->ranks.n)
        return peer_in(ranks, call->group, rank, call);
    int64_t peer = TL_NONE;
    TL_EACH (group, rank->groups) {
        if ((*group)->is_ruled_out)
            continue;
        int64_t candidate = peer_in(ranks, *group, rank, call);
        if (peer != TL_NONE && peer != candidate)
            return TL_NONE;
        peer = candidate;
    }
    return peer != TL_NONE || is_placed(call)
               ? peer
               : tl_layout_neighbour(ranks, rank, direction_of(rank, call));
}

static int64_t number_of(const struct tl_rank *rank)
{
    return rank ? rank->order : -1;
}

static int by_channel(const void *a, const void *b)
{
    const struct guess *x = a, *y = b;
    const int64_t pairs[][2] = {{number_of(x->low), number_of(y->low)},
                                {number_of(x->high), number_of(y->high)},
                                {x->upward, y->upward},
                                {x->call->end.role, y->call->end.role},
                                {x->call->tag, y->call->tag},
                                {x->call->called, y->call->called}};
    for (size_t i = 0; i < TL_COUNT(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return TL_ORDER(pairs[i][0], pairs[i][1]);
    return tl_str_compare(x->call->end.key_json, y->call->end.key_json);
}

static bool ends_before(const struct tl_end *one, const struct tl_end *other)
{
    return (__int128)one->track->source->origin + one->ts + one->dur <
           (__int128)other->track->source->origin + other->ts;
}

/* `guesses` are one direction's sends, then its receives. */
static bool holds(const struct guess *guesses, size_t count)
{
    for (size_t k = 0; k < count / 2; k++) {
        const struct tl_end *send = &guesses[k].call->end,
                            *recv = &guesses[count / 2 + k].call->end;
        bool is_in_ring = guesses[k].call->is_batched && guesses[k].call->place != TL_NONE;
        if (send->role != TL_SEND || recv->role != TL_RECV || send->step != recv->step ||
            guesses[k].call->tag != guesses[count / 2 + k].call->tag || ends_before(recv, send) ||
            (is_in_ring && ends_before(send, recv)))
            return false;
    }
    return count % 2 == 0;
}

static void give_keys(const struct guess *guesses, size_t count)
{
    for (size_t k = 0; k < count / 2; k++) {
        struct tl_call *send = guesses[k].call, *recv = guesses[count / 2 + k].call;
        /* The decoder's keys respect groups, but it needs steps to line recordings up. */
        if (send->peer == TL_NONE || recv->peer == TL_NONE || send->end.step == TL_NONE)
            recv->end.key_json = send->end.key_json;
        send->inferred = recv->inferred = true;
    }
}

static void settle_pair(struct tl_ranks *ranks, const struct guess *guesses, size_t count)
{
    size_t down = 0;
    while (down < count && !guesses[down].upward)
        down++;
    bool accepted = guesses->low && holds(guesses, down) && holds(guesses + down, count - down);
    if (accepted) {
        give_keys(guesses, down);
        give_keys(guesses + down, count - down);
    }
    /* An end with no peer keeps its key: the producer may have paired it by other means. */
    for (size_t i = 0; i < count; i++)
        tl_call_release(ranks, guesses[i].call, accepted || !guesses[i].call->inferred);
}

struct key {
    struct tl_key json;
    size_t uses;
};

/* A call whose key is also another's needs no guess. */
static void count_keys(struct tl_ranks *ranks, struct tl_table *keys)
{
    TL_EACH (rank, ranks->sorted)
        TL_EACH (call, (*rank)->guesses)
            if (!call->inferred)
                ((struct key *)tl_table_get(keys, call->end.key_json, sizeof(struct key), NULL))
                    ->uses++;
}

void tl_peers_infer(struct tl_ranks *ranks)
{
    TL_VEC(struct guess) guesses = {0};
    struct tl_table keys = {0};
    count_keys(ranks, &keys);
    TL_EACH (rank, ranks->sorted) {
        (*rank)->has_one_stage = tl_passes_have_one_stage(*rank);
        if ((*rank)->guesses.n)
            note_stages(*rank);
    }
    rule_out_groups(ranks);
    TL_EACH (entry, ranks->sorted) {
        const struct tl_rank *rank = *entry;
        TL_EACH (call, rank->guesses) {
            const struct key *key = tl_table_find(&keys, call->end.key_json);
            int64_t peer = key && key->uses > 1 ? call->peer : guess_peer(ranks, rank, call);
            const struct tl_rank *other = tl_layout_find(ranks, rank, peer);
            struct guess *guess = TL_APPEND(guesses);
            *guess = (struct guess){.call = call};
            if (other && other != rank) {
                bool is_low = rank->order < other->order;
                *guess = (struct guess){call, is_low ? rank : other, is_low ? other : rank,
                                        is_low == (call->end.role == TL_SEND)};
            }
        }
    }
    TL_SORT(guesses, by_channel);
    for (size_t first = 0, i = 1; i <= guesses.n; i++) {
        if (i == guesses.n || guesses.at[i].low != guesses.at[first].low ||
            guesses.at[i].high != guesses.at[first].high) {
            settle_pair(ranks, guesses.at + first, i - first);
            first = i;
        }
    }
    tl_table_free(&keys);
    free(guesses.at);
}
