/* The operators of HCCL, Ascend's communication library, as calls. */
#include <strings.h>

#include "base/hash.h"
#include "training/ascend.h"

void ascend_ends_add(struct ascend_ends *ends, int64_t own, int64_t other)
{
    if (own < 0 || other < 0 || own >= ASCEND_NO_RANK || other >= ASCEND_NO_RANK || own == other)
        return;
    *ends = (struct ascend_ends){own, other, true,
                                 ends->disagree ||
                                     (ends->seen && (ends->own != own || ends->other != other))};
}

/* The three digits by which an operator's name refers to the group. */
static int64_t digits_of(struct tl_str group)
{
    uint32_t high = 0, low = 0;
    for (size_t i = 0; i < group.n; i++) {
        high = high * 29 + (unsigned char)group.p[i];
        low = low * 131 + (unsigned char)group.p[i];
    }
    return (int64_t)(((uint64_t)high << 32 | low) % 1000);
}

/* Without a name, or with only a number for one, the digits have to do. */
static const struct rank_group *find_group(struct rank *rank, struct tl_str name,
                                           struct tl_str digits)
{
    struct tl_str rest = name;
    while (rank_take_number(&rest) != TL_NONE)
        continue;
    if (rest.n)
        return rank_group(rank, name, TL_NO_STR, TL_NO_STR);
    rest = digits;
    int64_t number = rank_take_number(&rest);
    TL_EACH (entry, rank->groups.all) {
        const struct rank_group *group = *entry;
        if (group->ranks.n && digits_of(group->name.text) == number)
            return group;
    }
    digits.n -= rest.n;
    return rank_group(rank, name.n ? name : digits, TL_NO_STR, TL_NO_STR);
}

static bool starts_in_any_case(struct tl_str text, const char *prefix)
{
    return text.n >= strlen(prefix) && strncasecmp(text.p, prefix, strlen(prefix)) == 0;
}

void ascend_describe_call(struct rank *rank, struct rank_call *call, struct tl_str group,
                          struct ascend_ends ends, struct tl_str connection)
{
    /* hcom_<kind>__<digits>_<counter>, or from a marker, Hccl<Kind> */
    struct tl_str name = call->name->key.text, kind = name;
    kind = tl_str_after(kind, starts_in_any_case(kind, "hcom_")  ? strlen("hcom_")
                              : starts_in_any_case(kind, "hccl") ? strlen("hccl")
                                                                 : 0);
    const char *gap = tl_str_find(name, "__");
    struct tl_str digits = gap ? tl_str_between(gap + 2, name.p + name.n) : TL_STR("");
    call->role = starts_in_any_case(kind, "send")  ? TL_SEND
                 : starts_in_any_case(kind, "rec") ? TL_RECV
                                                   : TL_COLLECTIVE;
    call->is_p2p = call->role != TL_COLLECTIVE || starts_in_any_case(kind, "batchsendrecv");
    call->is_rooted = rank_is_rooted(gap && gap >= kind.p ? tl_str_between(kind.p, gap) : kind);
    call->key_restarts = true;
    const struct rank_group *own = find_group(rank, group, digits),
                            *pipeline = rank_group_of_kind(rank, "pipeline");
    /* Two stages may have a communicator to themselves, which no side file lists. */
    call->group = call->is_p2p && !own->ranks.n && pipeline ? pipeline : own;
    uint64_t id = tl_hash_number(own->id, call->group->id);
    if (call->role == TL_COLLECTIVE) {
        /* Each rank counts its own batches, so only between two do the counts agree. */
        if (!call->is_p2p || call->group->ranks.n == 2 || rank->world_size == 2)
            *(gap ? &call->key : &call->channel) = tl_hash(id, name);
        return;
    }
    if (connection.n)
        call->key = tl_hash(id, connection);
    if (!ends.seen || ends.disagree)
        return;
    call->peer = rank_group_member(own, ends.other);
    bool sends = call->role == TL_SEND;
    const int64_t route[] = {sends ? ends.own : ends.other, sends ? ends.other : ends.own};
    call->channel = tl_hash(id, (struct tl_str){(const char *)route, sizeof route});
}

uint32_t ascend_group_track(struct tl_feed *feed, const struct tl_label *group)
{

    const struct tl_ident pid = {TL_TEXTUAL, .text = tl_feed_label(feed, TL_STR("HCCL"))};
    return tl_feed_track(
        feed, &(struct tl_track_spec){.kind = TL_TRACK_DEVICE, .pid = pid, .name = group});
}

enum tl_activity ascend_task_activity(struct tl_str type)
{
    return tl_str_find(type, "WAIT") || tl_str_find(type, "Wait") ? TL_IDLE : TL_DERIVED;
}
