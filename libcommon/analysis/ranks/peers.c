/* Messages whose peer was not recorded. In a linear pipeline, activations go to the next stage and
 * gradients to the one before, so the pass beside a call gives its peer.
 *
 * The guesses between two ranks stand or fall together: in each direction the k-th send and the
 * k-th receive must be in one step, and no receive may end before its send starts. */
#include "analysis/ranks/state.h"

struct guess {
    struct tl_call *call;
    const struct tl_rank *low, *high; /* the two ranks; NULL if there is no guess */
    bool upward;                      /* from `low` to `high` */
};

/* With several stages on a rank, the ranks form a ring and receives are posted early. */
static bool has_one_stage(const struct tl_rank *rank)
{
    const struct tl_pass *previous = NULL;
    TL_EACH (pass, rank->passes) {
        if (pass->backward)
            continue;
        if (previous && pass->step == previous->step && pass->microbatch <= previous->microbatch)
            return false;
        previous = pass;
    }
    return true;
}

/* A send follows the last pass begun before it; a receive feeds the first to end after it. */
static int64_t guess_peer(const struct tl_ranks *ranks, const struct tl_rank *rank,
                          const struct tl_call *call)
{
    bool sends = call->end.role == TL_SEND;
    size_t low = 0;
    for (size_t high = rank->passes.n; low < high;) {
        size_t middle = (low + high) / 2;
        const struct tl_pass *pass = &rank->passes.at[middle];
        if (pass->ts + (sends ? 0 : pass->dur) <= (pass->on_device ? call->end.ts : call->called))
            low = middle + 1;
        else
            high = middle;
    }
    if (sends ? low == 0 : low == rank->passes.n)
        return TL_NONE;
    return tl_layout_neighbour(ranks, rank,
                               rank->passes.at[low - sends].backward == sends ? -1 : 1);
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
                                {x->call->called, y->call->called}};
    for (size_t i = 0; i < TL_COUNT(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return TL_ORDER(pairs[i][0], pairs[i][1]);
    return tl_str_compare(x->call->end.key_json, y->call->end.key_json);
}

/* `guesses` are one direction's sends, then its receives. */
static bool holds(const struct guess *guesses, size_t count)
{
    for (size_t k = 0; k < count / 2; k++) {
        const struct tl_end *send = &guesses[k].call->end,
                            *recv = &guesses[count / 2 + k].call->end;
        if (send->role != TL_SEND || recv->role != TL_RECV || send->step != recv->step ||
            (__int128)send->track->source->origin + send->ts >
                (__int128)recv->track->source->origin + recv->ts + recv->dur)
            return false;
    }
    return count % 2 == 0;
}

static void give_keys(const struct guess *guesses, size_t count)
{
    for (size_t k = 0; k < count / 2; k++) {
        struct tl_call *send = guesses[k].call, *recv = guesses[count / 2 + k].call;
        if (send->peer == TL_NONE || recv->peer == TL_NONE) /* the decoder's keys respect tags */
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
    TL_EACH (entry, ranks->sorted) {
        const struct tl_rank *rank = *entry;
        bool is_linear = has_one_stage(rank);
        TL_EACH (call, rank->guesses) {
            const struct key *key = tl_table_find(&keys, call->end.key_json);
            int64_t peer = call->peer;
            if (peer == TL_NONE && is_linear && !(key && key->uses > 1))
                peer = guess_peer(ranks, rank, call);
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
