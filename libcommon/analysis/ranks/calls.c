/* A rank's part in a message or collective: read from an end, and handed on as one. */
#include "analysis/ranks/state.h"
#include "base/json_write.h"

struct tl_call tl_call_read(struct tl_ranks *ranks, const struct tl_end *end)
{
    struct tl_call call = {.end = *end,
                           .called = end->ts,
                           .peer = TL_NONE,
                           .place = TL_NONE,
                           .peer_stage = TL_NONE,
                           .wait = TL_NONE,
                           .is_p2p = end->cat_json == ranks->p2p};
    struct tl_str members = end->members;
    for (struct tl_field member; tl_next_member(&members, &member);) {
        if (tl_str_is(member.key, "peer"))
            call.peer = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "place"))
            call.place = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "peer_stage"))
            call.peer_stage = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "tag"))
            call.tag = tl_value_int(member.value, 0);
        else if (tl_str_is(member.key, "wait"))
            call.wait = TL_MIN(TL_MAX(tl_value_int(member.value, 0), 0), end->dur);
        else if (tl_str_is(member.key, "launched"))
            call.called = tl_value_int(member.value, end->ts);
        else if (tl_str_is(member.key, "inferred"))
            call.inferred = *member.value.p == 't';
        else if (tl_str_is(member.key, "batched"))
            call.is_batched = *member.value.p == 't';
        else if (tl_str_is(member.key, "rooted"))
            call.is_rooted = *member.value.p == 't';
        else if (tl_str_is(member.key, "host"))
            call.host = tl_catalog_name(ranks->catalog, member.value);
        else if (tl_str_is(member.key, "group") && *member.value.p == '"')
            call.group = tl_table_get(&ranks->groups, tl_value_unquoted(member.value),
                                      sizeof *call.group, NULL);
    }
    call.came_with_wait = call.wait != TL_NONE;
    return call;
}

struct tl_call tl_call_copy(struct tl_arena *texts, struct tl_call call)
{
    call.end.key_json = tl_arena_copy(texts, call.end.key_json);
    call.end.members = tl_arena_copy(texts, call.end.members);
    return call;
}

void tl_call_retry(struct tl_ranks *ranks, struct tl_call *call)
{
    if (call->end.counted)
        ranks->matcher->retry(ranks->matcher->context, &call->end);
    call->end.counted = false;
}

void tl_call_release(struct tl_ranks *ranks, const struct tl_call *call, bool may_pair)
{
    struct tl_end end = call->end;
    ranks->members.n = 0;
    if (!call->came_with_wait)
        tl_put_int(&ranks->members, "wait", call->wait);
    if (may_pair && call->inferred && !tl_str_find(end.members, "\"inferred\":"))
        tl_put_bool(&ranks->members, "inferred", true);
    tl_buf_add(&ranks->members, end.members);
    end.members = tl_buf_text(&ranks->members);
    if (may_pair) {
        tl_ends_add(ranks->ends, &end);
        return;
    }
    if (end.counted)
        ranks->matcher->retry(ranks->matcher->context, &end);
    ranks->matcher->leave(ranks->matcher->context, &end);
}

struct tl_str tl_key_json(struct tl_arena *texts, uint64_t hash)
{
    char json[TL_ID_LENGTH + 2];
    json[0] = *tl_id_write(json + 1, hash) = '"';
    return tl_arena_copy(texts, (struct tl_str){json, sizeof json});
}
