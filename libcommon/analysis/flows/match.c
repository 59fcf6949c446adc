#include "analysis/flows/match.h"

#include "base/sorter.h"

/* A key that is reused more often than this is matched in parts, each ending on a receive. */
enum { LARGEST_GROUP = 1 << 16 };

struct member {
    struct tl_str payload; /* in a sorted group, only its size until the group is whole */
    struct tl_end end;
    bool paired;
};

struct group {
    const struct tl_ends *ends;
    const struct tl_matcher *matcher;
    TL_VEC(struct member) members;
    struct tl_buf payloads;
    struct tl_sorter by_key; /* the ends whose bunch is not whole */
    struct tl_sorter left;   /* handed over last, in an order that no bunching changes */
    uint64_t left_count;
};

static bool sends(const struct tl_end *end)
{
    return end->role == TL_SEND || end->role == TL_RELAY;
}

static void pair(struct group *group, struct member *send, struct member *recv)
{
    send->paired = recv->paired = true;
    group->matcher->pair(group->matcher->context, &send->end, &recv->end);
}

static void match_in_order(struct group *group)
{
    struct member *sender = NULL;
    size_t in_flight = 0;
    bool was_sent = false; /* the chain began with a send, so no receive finishes it */
    TL_EACH (member, group->members) {
        enum tl_role role = member->end.role;
        if (member->end.ambiguous || role == TL_COLLECTIVE)
            continue;
        /* A chain of relays needs no receive to finish it. */
        if (role == TL_SEND && sender && sender->end.role == TL_RELAY)
            in_flight = 0;
        if (role == TL_RELAY && !in_flight && sender && was_sent)
            in_flight = 1;
        if (role == TL_SEND || (role == TL_RELAY && !in_flight)) {
            was_sent = role == TL_SEND;
            sender = in_flight++ ? NULL : member;
            continue;
        }
        if (sender)
            pair(group, sender, member);
        if (role == TL_RELAY)
            sender = sender ? member : NULL;
        else
            in_flight -= in_flight > 0;
    }
}

static void set_aside(struct tl_sorter *sorter, struct tl_sort_key key, struct tl_str payload)
{
    tl_sorter_add(sorter, key, tl_copy_padded(tl_sorter_room(sorter, payload.n), payload));
}

static void match_group(struct group *group, uint64_t key)
{
    struct member *sender = NULL;
    size_t senders = 0;
    TL_EACH (member, group->members) {
        tl_end_unpack(group->ends, member->payload.p, &member->end);
        member->paired = false;
        if (member->end.counted)
            group->matcher->retry(group->matcher->context, &member->end);
        if (sends(&member->end)) {
            sender = member;
            senders++;
        }
    }
    if (senders > 1) {
        match_in_order(group);
    } else if (sender && !sender->end.ambiguous) {
        TL_EACH (member, group->members)
            if (member->end.role == TL_RECV && !member->end.ambiguous)
                pair(group, sender, member);
    }
    TL_EACH (member, group->members)
        if (!member->paired)
            set_aside(&group->left, (struct tl_sort_key){{key, group->left_count++, senders > 1}},
                      member->payload);
    group->members.n = 0;
}

static void match_copied(struct group *group, uint64_t key)
{
    const char *next = group->payloads.p;
    TL_EACH (member, group->members) {
        member->payload.p = next;
        next += member->payload.n;
    }
    match_group(group, key);
    group->payloads.n = 0;
}

static bool may_split_after(const struct group *group, const char *payload)
{
    struct tl_end end;
    tl_end_unpack(group->ends, payload, &end);
    return end.role == TL_RECV || group->members.n >= 2 * LARGEST_GROUP;
}

static void take_bunch(void *context, const struct tl_batch_ring *ring,
                       const struct tl_bunched *item, bool is_whole)
{
    struct group *group = context;
    uint64_t key = item->key;
    for (; item; item = tl_bunched_next(ring, item)) {
        struct tl_str payload = {item->payload, item->size - sizeof *item};
        if (is_whole)
            TL_APPEND(group->members)->payload = payload;
        else
            set_aside(&group->by_key, (struct tl_sort_key){{key}}, payload);
    }
    match_group(group, key);
}

static void match_sorted(struct group *group)
{
    struct tl_merge *merge = tl_merge_new(&group->by_key);
    tl_sorter_free(&group->by_key);
    uint64_t key = 0;
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        if (sorted->key.word[0] != key)
            match_copied(group, key);
        key = sorted->key.word[0];
        TL_APPEND(group->members)->payload.n = sorted->payload.n;
        tl_buf_commit(
            &group->payloads,
            tl_copy_padded(tl_buf_room(&group->payloads, sorted->payload.n), sorted->payload));
        if (group->members.n >= LARGEST_GROUP && may_split_after(group, sorted->payload.p))
            match_copied(group, key);
    }
    match_copied(group, key);
    tl_merge_free(merge);
}

static void leave_the_rest(struct group *group)
{
    struct tl_merge *merge = tl_merge_new(&group->left);
    tl_sorter_free(&group->left);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct tl_end end;
        tl_end_unpack(group->ends, sorted->payload.p, &end);
        end.ambiguous |= sorted->key.word[2];
        group->matcher->leave(group->matcher->context, &end);
    }
    tl_merge_free(merge);
}

void tl_match_ends(struct tl_ends *ends, const struct tl_matcher *matcher)
{
    struct group group = {.ends = ends, .matcher = matcher};
    tl_bunches_drain(&ends->by_key, take_bunch, &group);
    match_sorted(&group);
    leave_the_rest(&group);
    free(group.members.at);
    tl_buf_free(&group.payloads);
}
