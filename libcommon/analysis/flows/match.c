#include "analysis/flows/match.h"

#include "base/sorter.h"

/* A key that is reused more often than this is matched in parts, each ending on a receive. */
enum { LARGEST_GROUP = 1 << 16 };

struct member {
    size_t offset; /* of its payload */
    struct tl_end end;
    bool paired;
};

struct group {
    const struct tl_ends *ends;
    const struct tl_matcher *matcher;
    TL_VEC(struct member) members;
    struct tl_buf payloads;
    struct tl_sorter by_key; /* the ends that are not simply a send and its receive */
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

static void match_group(struct group *group)
{
    struct member *sender = NULL;
    size_t senders = 0;
    TL_EACH (member, group->members) {
        tl_end_unpack(group->ends, group->payloads.p + member->offset, &member->end);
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
    TL_EACH (member, group->members) {
        member->end.ambiguous |= senders > 1;
        if (!member->paired)
            group->matcher->leave(group->matcher->context, &member->end);
    }
    group->members.n = group->payloads.n = 0;
}

static bool may_split_after(const struct group *group, const char *payload)
{
    struct tl_end end;
    tl_end_unpack(group->ends, payload, &end);
    return end.role == TL_RECV || group->members.n >= 2 * LARGEST_GROUP;
}

static void sort_later(struct group *group, const struct tl_coupled *item)
{
    struct tl_str payload = {item->payload, item->size - sizeof *item};
    tl_sorter_add(&group->by_key, (struct tl_sort_key){{item->key}},
                  tl_copy_padded(tl_sorter_room(&group->by_key, payload.n), payload));
}

static bool is_untried(const struct tl_end *end)
{
    return !end->counted && !end->ambiguous;
}

static void take(void *context, const struct tl_coupled *item, const struct tl_coupled *other)
{
    struct group *group = context;
    struct tl_end ends[2];
    if (other) {
        tl_end_unpack(group->ends, item->payload, &ends[0]);
        tl_end_unpack(group->ends, other->payload, &ends[1]);
        bool is_reversed = ends[0].role == TL_RECV;
        const struct tl_end *send = &ends[is_reversed], *recv = &ends[!is_reversed];
        if (sends(send) && (recv->role == TL_RECV || recv->role == TL_RELAY) && is_untried(send) &&
            is_untried(recv)) {
            group->matcher->pair(group->matcher->context, send, recv);
            return;
        }
    }
    sort_later(group, item);
    if (other)
        sort_later(group, other);
}

void tl_match_ends(struct tl_ends *ends, const struct tl_matcher *matcher)
{
    struct group group = {.ends = ends, .matcher = matcher};
    tl_couples_drain(&ends->by_key, take, &group);
    struct tl_merge *merge = tl_merge_new(&group.by_key);
    tl_sorter_free(&group.by_key);
    uint64_t key = 0;
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        if (sorted->key.word[0] != key)
            match_group(&group);
        key = sorted->key.word[0];
        TL_APPEND(group.members)->offset = group.payloads.n;
        tl_buf_commit(
            &group.payloads,
            tl_copy_padded(tl_buf_room(&group.payloads, sorted->payload.n), sorted->payload));
        if (group.members.n >= LARGEST_GROUP && may_split_after(&group, sorted->payload.p))
            match_group(&group);
    }
    match_group(&group);
    tl_merge_free(merge);
    free(group.members.at);
    tl_buf_free(&group.payloads);
}
