#include "training/rank.h"

#include <inttypes.h>
#include <strings.h>

#include "base/json_scan.h"
#include "base/json_write.h"

enum { LARGEST_RANK = 1 << 24 };

void rank_set_number(struct rank *rank, int64_t number)
{
    if (number < 0 || number > LARGEST_RANK)
        return;
    char *name = tl_format("rank%d", (int)number);
    tl_recorder_name(rank->recorder, name, rank->number = number);
    free(name);
}

static bool is_word(struct tl_str text, const char *word)
{
    return text.n == strlen(word) && strncasecmp(text.p, word, text.n) == 0;
}

/* As Megatron, DeviceMesh and torch_npu describe their groups. */
static const char *kind_of(struct tl_str description)
{
    static const char *const kinds[][9] = {
        {"pipeline", "pp", "mesh_pp", "pipeline_model_parallel_group", "pipeline_parallel_group"},
        {"data", "dp", "dp_cp", "mesh_dp", "mesh_dp_shard", "mesh_dp_replicate",
         "data_parallel_group", "data_parallel_group_with_cp"},
        {"tensor", "tp", "mesh_tp", "tensor_model_parallel_group", "tensor_parallel_group"}};
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        for (const char *const *word = kinds[i]; *word; word++)
            if (is_word(description, *word))
                return kinds[i][0];
    return NULL;
}

struct rank_group *rank_group(struct rank *rank, struct tl_str name, struct tl_str description,
                              struct tl_str ranks)
{
    bool is_new;
    struct rank_group *group = tl_table_get(&rank->groups, name, sizeof *group, &is_new);
    if (!is_new)
        return group;
    group->description = tl_arena_copy(&rank->groups.arena, description);
    group->kind = kind_of(description);
    group->own = TL_NONE;
    uint64_t hash = tl_hash(0, name);
    for (int64_t member; (member = tl_next_int(&ranks, -1)) >= 0 && member <= LARGEST_RANK;) {
        if (member == rank->number)
            group->own = (int64_t)group->ranks.n;
        *TL_APPEND(group->ranks) = member;
        hash = tl_hash_number(hash, (uint64_t)member);
    }
    group->id = tl_recorder_run_id(rank->recorder, "group", hash);
    return group;
}

struct rank_group *rank_group_by_stride(struct rank *rank, struct tl_str name,
                                        struct tl_str description, int64_t first, int64_t stride,
                                        int64_t count)
{
    enum { MOST_SPELT_OUT = 1 << 20 };
    struct rank_group *group = tl_table_find(&rank->groups, name);
    if (group)
        return group;
    struct tl_buf ranks = {0};
    if ((uint64_t)first <= LARGEST_RANK && stride > 0 && stride <= LARGEST_RANK && count > 0 &&
        count <= MOST_SPELT_OUT - rank->spelt_out) {
        rank->spelt_out += count;
        for (int64_t i = 0; i < count; i++)
            tl_buf_printf(&ranks, "%c%" PRId64, i ? ',' : '[', first + i * stride);
    }
    tl_buf_putc(&ranks, ']');
    group = rank_group(rank, name, description, tl_buf_text(&ranks));
    tl_buf_free(&ranks);
    return group;
}

const struct rank_group *rank_group_of_kind(const struct rank *rank, const char *kind)
{
    const struct rank_group *found = NULL;
    TL_EACH (entry, rank->groups.all) {
        const struct rank_group *group = *entry;
        if (!group->kind || strcmp(group->kind, kind) != 0 || group->own == TL_NONE)
            continue;
        if (found &&
            (found->ranks.n != group->ranks.n ||
             memcmp(found->ranks.at, group->ranks.at, found->ranks.n * sizeof(int64_t)) != 0))
            return NULL;
        found = found ? found : group;
    }
    return found;
}

int64_t rank_group_member(const struct rank_group *group, int64_t place)
{
    return group && (uint64_t)place < group->ranks.n ? group->ranks.at[place] : TL_NONE;
}

int64_t rank_bytes(struct tl_str type, int64_t count)
{
    static const char *const types[][13] = {
        {"bool", "byte", "char", "signed char", "unsigned char", "int8", "uint8", "float8_e4m3fn",
         "float8_e5m2"},
        {"half", "bfloat16", "short", "short int", "fp16", "bfp16", "int16", "uint16"},
        {"float", "int", "fp32", "int32", "uint32"},
        {"double", "long", "long int", "fp64", "int64", "uint64"}};
    if (tl_str_starts(type, "c10::"))
        type = tl_str_after(type, strlen("c10::"));
    for (size_t log = 0; log < TL_COUNT(types) && (uint64_t)count < 1ULL << 44; log++)
        for (const char *const *word = types[log]; *word; word++)
            if (is_word(type, *word))
                return count << log;
    return TL_NONE;
}

bool rank_is_rooted(struct tl_str operation)
{
    return is_word(operation, "broadcast") || is_word(operation, "reduce") ||
           is_word(operation, "gather") || is_word(operation, "scatter");
}

int64_t rank_take_number(struct tl_str *text)
{
    enum { MOST_DIGITS = 15 };
    int64_t number = TL_NONE;
    for (int i = 0; i < MOST_DIGITS && text->n && tl_is_digit(*text->p); i++) {
        number = TL_MAX(number, 0) * 10 + (*text->p - '0');
        *text = tl_str_after(*text, 1);
    }
    return number;
}

static bool is_interval(int64_t ts, int64_t dur)
{
    return ts >= -TL_LATEST / 2 && dur >= 0 && dur <= TL_LATEST / 2 && ts <= TL_LATEST - dur;
}

bool rank_mark_step(struct tl_recorder *recorder, struct tl_str name, int64_t ts, int64_t dur)
{
    if (!tl_str_starts(name, "ProfilerStep#"))
        return false;
    name = tl_str_after(name, strlen("ProfilerStep#"));
    int64_t step = rank_take_number(&name);
    return !name.n && rank_mark_numbered_step(recorder, step, ts, dur, TL_NO_STR);
}

bool rank_mark_numbered_step(struct tl_recorder *recorder, int64_t step, int64_t ts, int64_t dur,
                             struct tl_str members)
{
    if (step < 0 || !is_interval(ts, dur))
        return false;
    tl_recorder_mark(recorder, "step", step, ts, dur, members);
    return true;
}

void rank_add_end(struct tl_feed *feed, const struct tl_span_event *span, enum tl_role role,
                  const char *cat, uint64_t id)
{
    const struct tl_label *label = tl_feed_label(feed, tl_str_of(cat));
    tl_feed_endpoint(feed, &(struct tl_endpoint_event){.track = span->track,
                                                       .ts = span->ts,
                                                       .dur = span->dur,
                                                       .name = span->name,
                                                       .cat = label,
                                                       .role = role,
                                                       .binding = TL_BIND_NONE,
                                                       .key = label->hash + id});
}

void rank_mark_pass(struct tl_recorder *recorder, const struct rank_pass *pass)
{
    struct tl_buf members = {0};
    tl_put_int(&members, "stage", pass->stage);
    tl_put_int(&members, "microbatch", pass->microbatch);
    tl_put_int(&members, "backward_stage", pass->backward_stage);
    tl_put_int(&members, "backward_microbatch", pass->backward_microbatch);
    tl_put_text(&members, "label", pass->label);
    if (pass->on_device)
        tl_put_bool(&members, "device", true);
    const char *kind = pass->is_overlapped ? "overlapped" : pass->backward ? "backward" : "forward";
    if (is_interval(pass->ts, pass->dur))
        tl_recorder_mark(recorder, kind, pass->step, pass->ts, pass->dur, tl_buf_text(&members));
    tl_buf_free(&members);
}

static void write_group(struct rank *rank, const struct rank_group *group)
{
    struct tl_buf *out = tl_recorder_open(rank->recorder, "group");
    tl_put_id(out, "group", group->id);
    tl_put_text(out, "name", group->name.text);
    tl_put_text(out, "description", group->description);
    tl_put_word(out, "kind", group->kind);
    if (group->ranks.n) {
        tl_put_open(out, "ranks", '[');
        TL_EACH (member, group->ranks)
            tl_put_int(out, NULL, *member);
        tl_put_close(out, ']');
    }
    tl_record_close(out);
}

/* With two ranks, a message can only be for the other. */
static void infer_peer(const struct rank *rank, struct rank_call *call)
{
    if (call->role == TL_COLLECTIVE || call->peer != TL_NONE || call->place != TL_NONE ||
        call->key || call->channel)
        return;
    if (call->group && call->group->ranks.n == 2 && call->group->own != TL_NONE)
        call->peer = rank_group_member(call->group, 1 - call->group->own);
    else if (rank->world_size == 2 && (uint64_t)rank->number < 2)
        call->peer = 1 - rank->number;
    call->inferred = call->peer != TL_NONE;
}

/* What the k-th call on one rank shares with the k-th on the others; 0 if there is no telling. */
static uint64_t channel_of(const struct rank *rank, const struct rank_call *call)
{
    uint64_t group = call->group ? call->group->id : 0;
    if (call->channel)
        return call->channel;
    if (call->role == TL_COLLECTIVE)
        return group && !call->is_p2p ? tl_hash_number(group, call->name ? call->name->hash : 0)
                                      : 0;
    if (call->peer == TL_NONE || rank->number == TL_NONE)
        return 0;
    bool sends = call->role == TL_SEND;
    const int64_t parts[] = {sends ? rank->number : call->peer, sends ? call->peer : rank->number,
                             TL_MAX(call->tag, 0)};
    return tl_hash(group, (struct tl_str){(const char *)parts, sizeof parts});
}

static uint64_t next_on_channel(struct tl_table *counts, uint64_t channel, enum tl_role role)
{
    struct count {
        struct tl_key channel;
        uint64_t by_role[TL_ROLES];
    } *count = tl_table_get(counts, (struct tl_str){(const char *)&channel, sizeof channel},
                            sizeof *count, NULL);
    return tl_hash_number(channel, count->by_role[role]++);
}

static int64_t called_at(const struct rank_call *call)
{
    return call->launched == TL_NONE ? call->ts : call->launched;
}

static int by_call_time(const void *a, const void *b)
{
    const struct rank_call *x = *(struct rank_call *const *)a, *y = *(struct rank_call *const *)b;
    return called_at(x) != called_at(y) ? TL_ORDER(called_at(x), called_at(y)) : TL_ORDER(x, y);
}

/* What the calls of one message or collective share; 0 if there is no telling. */
static uint64_t key_of(const struct rank *rank, const struct rank_call *call, uint64_t window,
                       struct tl_table *counts)
{
    if (call->key)
        return call->key + (call->key_restarts ? window : 0);
    uint64_t channel = channel_of(rank, call);
    /* Counting collectives afresh in each step suits ranks that recorded different steps. */
    int64_t step =
        call->role == TL_COLLECTIVE ? tl_recorder_step(rank->recorder, called_at(call)) : TL_NONE;
    return channel
               ? next_on_channel(
                     counts, tl_hash_number(channel, step == TL_NONE ? ~window : (uint64_t)step),
                     call->role)
               : 0;
}

static struct tl_str members_of(const struct rank *rank, const struct rank_call *call,
                                struct tl_buf *out)
{
    out->n = 0;
    if (call->group)
        tl_put_id(out, "group", call->group->id);
    if (call->awaits_group)
        tl_put_text(out, "host", rank->host.p ? rank->host : TL_STR(""));
    tl_put_int(out, "peer", call->peer);
    tl_put_int(out, "place", call->place);
    tl_put_int(out, "peer_stage", call->peer_stage);
    tl_put_int(out, "tag", call->tag);
    tl_put_int(out, "bytes", call->bytes);
    if (call->is_rooted)
        tl_put_bool(out, "rooted", true);
    if (call->is_batched)
        tl_put_bool(out, "batched", true);
    if (call->inferred)
        tl_put_bool(out, "inferred", true);
    return tl_buf_text(out);
}

static void write_calls(struct rank *rank)
{
    struct tl_feed *feed = tl_recorder_feed(rank->recorder);
    uint64_t window = tl_recorder_window(rank->recorder);
    struct tl_table counts = {0};
    struct tl_buf members = {0};
    TL_VEC(struct rank_call *) in_order = {0};
    TL_EACH (call, rank->calls)
        *TL_APPEND(in_order) = call;
    TL_SORT(in_order, by_call_time);
    TL_EACH (entry, in_order) {
        struct rank_call *call = *entry;
        infer_peer(rank, call);
        uint64_t key = key_of(rank, call, window, &counts);
        call->inferred |= key && !call->key && rank->is_on_demand &&
                          tl_recorder_step(rank->recorder, called_at(call)) == TL_NONE;
        tl_feed_endpoint(
            feed,
            &(struct tl_endpoint_event){
                .track = call->track,
                .ts = call->ts,
                .dur = call->dur,
                .name = call->name,
                .cat = tl_feed_label(feed, call->is_p2p ? TL_STR("p2p") : TL_STR("collective")),
                .role = call->role,
                .binding = call->is_bound ? TL_BIND_ENCLOSING : TL_BIND_NONE,
                .key = key ? key : tl_hash_number(0, (uint64_t)(entry - in_order.at)),
                .crosses_sources = key != 0,
                .has_launch = call->launched != TL_NONE,
                .launched = call->launched,
                .members = members_of(rank, call, &members)});
    }
    free(in_order.at);
    tl_buf_free(&members);
    tl_table_free(&counts);
}

void rank_close(struct rank *rank)
{
    write_calls(rank);
    TL_EACH (entry, rank->groups.all) {
        struct rank_group *group = *entry;
        write_group(rank, group);
        free(group->ranks.at);
    }
    tl_table_free(&rank->groups);
    free(rank->calls.at);
}
