/* PyTorch's messages and collectives, each put together from several spans of one thread.
 *
 * gloo: c10d::send or c10d::recv_ has the peer, and the gloo: span that starts inside it the time.
 * Without shapes there is no peer, but a schedule's annotation around them may give its stage.
 * NCCL: record_param_comms, or failing that the nccl: annotation, describes the call, and the
 * kernel that the thread launches next has the time. */
#include "base/hash.h"
#include "chrome/producers.h"

struct gathering {
    struct rank *rank;
    struct tl_fields args;
    bool has_kernels, has_parameters;
    const struct chrome_held *caller, *action; /* the latest c10d:: and PP: spans */
    TL_VEC(struct rank_call) pending;          /* described, and waiting for their kernel */
    TL_VEC(struct rank_call) by_gloo;          /* messages */
};

static struct tl_str item_at(struct tl_str array, int index)
{
    struct tl_str item = TL_NO_STR;
    while (index-- >= 0)
        if (!tl_next_item(&array, &item))
            return TL_NO_STR;
    return item;
}

static int64_t first_input_bytes(struct tl_fields *args)
{
    struct tl_str dims = item_at(tl_field_json(args, "Input Dims"), 0);
    int64_t count = dims.p ? 1 : TL_NONE;
    for (int64_t size; count >= 0 && (size = tl_next_int(&dims, -1)) >= 0;)
        if (__builtin_mul_overflow(count, size, &count))
            return TL_NONE;
    return rank_bytes(tl_value_text(args, item_at(tl_field_json(args, "Input type"), 0)), count);
}

static struct rank_call call_of(const struct chrome_held *span, struct tl_str operation)
{
    enum tl_role role = tl_str_starts(operation, "send")   ? TL_SEND
                        : tl_str_starts(operation, "recv") ? TL_RECV
                                                           : TL_COLLECTIVE;
    struct rank_call call = RANK_CALL(.role = role, .is_p2p = role != TL_COLLECTIVE);
    call.track = span->track;
    call.ts = span->ts;
    call.dur = span->dur;
    call.name = span->name;
    call.is_bound = true;
    call.is_rooted = rank_is_rooted(operation);
    return call;
}

/* For a call that does not name its group: the world, unless there are others. Old files do not say
 * whether there are. */
static void assume_world(struct gathering *gathering, struct rank_call *call)
{
    struct rank *rank = gathering->rank;
    if (!rank->groups.all.n && rank->number != TL_NONE)
        rank_group(rank, TL_STR("0"), TL_NO_STR, TL_NO_STR);
    call->group = rank->groups.all.n && !rank->has_subgroups ? rank->groups.all.at[0] : NULL;
    call->inferred = !call->is_p2p && call->group && !call->group->ranks.n;
}

/* Among several groups, its own may still be found from the other ranks' calls. */
static void add_gloo_collective(struct gathering *gathering, struct rank_call call,
                                struct tl_str operation)
{
    assume_world(gathering, &call);
    /* In the others, members may bring different sizes. */
    bool is_sized = tl_str_is(operation, "all_reduce") || tl_str_is(operation, "broadcast");
    if ((call.awaits_group = gathering->rank->has_subgroups))
        call.key = tl_hash(is_sized ? (uint64_t)call.bytes : 0, operation);
    *TL_APPEND(gathering->rank->calls) = call;
}

int64_t pytorch_peer_stage(struct tl_str name)
{
    if (!tl_str_starts(name, "PP:"))
        return TL_NONE;
    name = tl_str_after(name, strlen("PP:"));
    int64_t stage = rank_take_number(&name);
    if (stage >= 0 && (tl_str_starts(name, "SEND_F") || tl_str_starts(name, "RECV_B")))
        return stage + 1;
    if (stage > 0 && (tl_str_starts(name, "RECV_F") || tl_str_starts(name, "SEND_B")))
        return stage - 1;
    return TL_NONE;
}

static bool starts_inside(const struct chrome_held *span, const struct chrome_held *outer)
{
    return outer && outer->track == span->track && span->ts - outer->ts <= outer->dur;
}

static void on_gloo(struct gathering *gathering, const struct chrome_held *span)
{
    const struct chrome_held *caller = gathering->caller;
    struct tl_fields *args = &gathering->args;
    struct tl_str operation = tl_str_after(span->name->key.text, strlen("gloo:"));
    struct rank_call call = call_of(span, operation);
    tl_fields_parse(args, span->args);
    call.bytes = first_input_bytes(args);
    if (!call.is_p2p) {
        add_gloo_collective(gathering, call, operation);
        return;
    }
    if (starts_inside(span, caller) && tl_fields_parse(args, caller->args)) {
        if (call.role == TL_SEND) { /* the bytes may have arrived before its gloo: span starts */
            call.dur += call.ts - caller->ts;
            call.ts = caller->ts;
            call.name = caller->name;
            call.is_bound = false;
        }
        call.place = tl_value_int(item_at(tl_field_json(args, "Concrete Inputs"), 2), TL_NONE);
        call.tag = tl_value_int(item_at(tl_field_json(args, "Concrete Inputs"), 3), TL_NONE);
    }
    if (call.place == TL_NONE && starts_inside(span, gathering->action))
        call.peer_stage = pytorch_peer_stage(gathering->action->name->key.text);
    *TL_APPEND(gathering->by_gloo) = call;
}

/* gloo does not record the group. It is the pipeline's if one is named and every peer fits it, or
 * the world if that is all there is. Otherwise only the other ranks' calls can tell. */
static void place_gloo_peers(struct gathering *gathering)
{
    struct rank *rank = gathering->rank;
    const struct rank_group *pipeline = rank_group_of_kind(rank, "pipeline");
    TL_EACH (call, gathering->by_gloo)
        if (pipeline && call->place != TL_NONE &&
            (call->place == pipeline->own || rank_group_member(pipeline, call->place) == TL_NONE))
            pipeline = NULL;
    TL_EACH (call, gathering->by_gloo) {
        if (pipeline || !rank->has_subgroups) {
            call->peer = pipeline ? rank_group_member(pipeline, call->place) : call->place;
            call->place = TL_NONE;
        }
        *TL_APPEND(rank->calls) = *call;
    }
}

/* The list of a large group is cut short. */
static const struct rank_group *group_of(struct rank *rank, struct tl_fields *args)
{
    struct tl_str name = tl_field_text(args, "Process Group Name"),
                  description = tl_field_text(args, "Process Group Description"),
                  ranks = tl_field_text(args, "Process Group Ranks");
    if (ranks.n > strlen("[]") && !tl_str_find(ranks, "..."))
        return rank_group(rank, name, description, ranks);
    return rank_group_by_stride(rank, name, description,
                                tl_field_int(args, "Global rank start", TL_NONE),
                                tl_field_int(args, "Global rank stride", TL_NONE),
                                tl_field_int(args, "Group size", TL_NONE));
}

/* From the arguments of record_param_comms, which newer kernels repeat. False if it is no call. */
static bool read_parameters(struct gathering *gathering, const struct chrome_held *span,
                            struct rank_call *call)
{
    static const char *const no_calls[] = {"wait", "init", "coalesced"};
    struct tl_fields *args = &gathering->args;
    tl_fields_parse(args, span->args);
    struct tl_str operation = tl_field_text(args, "Collective name");
    if (!operation.n || tl_str_index(operation, no_calls, TL_COUNT(no_calls)) >= 0)
        return false;
    *call = call_of(span, operation);
    if (tl_field_text(args, "Process Group Name").p)
        call->group = group_of(gathering->rank, args);
    else
        assume_world(gathering, call);
    call->bytes = rank_bytes(tl_field_text(args, "dtype"),
                             TL_MAX(tl_field_int(args, "In msg nelems", TL_NONE),
                                    tl_field_int(args, "Out msg nelems", TL_NONE)));
    int64_t sequence = tl_field_int(args, "Seq", -1);
    if (call->is_p2p) {
        int64_t global = tl_field_int(args, call->role == TL_SEND ? "Dst Rank" : "Src Rank", -1);
        call->peer =
            global >= 0 ? global : rank_group_member(call->group, tl_field_int(args, "Rank", -1));
    } else if (call->group && sequence >= 0) {
        call->key = tl_hash_number(tl_hash(call->group->id, operation), (uint64_t)sequence);
    } else if (call->group) {
        call->channel = tl_hash(call->group->id, operation);
    }
    return true;
}

/* "nccl:all_reduce", or with places in the group, "nccl:send 0->1" and "nccl:recv 1<-0". */
static struct rank_call read_annotation(struct gathering *gathering, const struct chrome_held *span)
{
    struct tl_str text = tl_str_after(span->name->key.text, strlen("nccl:"));
    struct rank_call call = call_of(span, text);
    assume_world(gathering, &call);
    tl_fields_parse(&gathering->args, span->args);
    call.bytes = first_input_bytes(&gathering->args);
    if (!call.is_p2p) {
        call.channel = call.group ? tl_hash(call.group->id, text) : 0;
        return call;
    }
    call.group = call.group ? call.group : rank_group_of_kind(gathering->rank, "pipeline");
    text = tl_str_after(text, TL_MIN(text.n, strlen("send ")));
    int64_t own = rank_take_number(&text);
    text = tl_str_after(text, TL_MIN(text.n, strlen("->")));
    int64_t other = rank_take_number(&text);
    if (call.group && call.group->ranks.n)
        call.peer = own == call.group->own ? rank_group_member(call.group, other) : TL_NONE;
    else if (gathering->rank->has_subgroups)
        call.place = other;
    else if ((call.inferred = own == gathering->rank->number && other != TL_NONE))
        call.peer = other;
    return call;
}

static void on_described(struct gathering *gathering, struct rank_call call)
{
    if (!gathering->has_kernels) {
        *TL_APPEND(gathering->rank->calls) = call;
        return;
    }
    /* Only messages are batched, so anything else that is still pending has lost its kernel. */
    if (gathering->pending.n && (!call.is_p2p || !gathering->pending.at->is_p2p ||
                                 gathering->pending.at->track != call.track))
        gathering->pending.n = 0;
    *TL_APPEND(gathering->pending) = call;
}

static bool receives_from_several(const struct gathering *gathering)
{
    int64_t peer = TL_NONE;
    TL_EACH (call, gathering->pending) {
        if (call->role != TL_RECV || call->peer == TL_NONE)
            continue;
        if (peer != TL_NONE && peer != call->peer)
            return true;
        peer = call->peer;
    }
    return false;
}

static void on_kernel(struct gathering *gathering, const struct chrome_held *kernel)
{
    struct rank_call own;
    if (gathering->pending.n && gathering->pending.at->track != kernel->caller)
        gathering->pending.n = 0;
    bool is_batch = gathering->pending.n > 1;
    if (!is_batch && read_parameters(gathering, kernel, &own) &&
        (!gathering->pending.n || own.peer != TL_NONE)) {
        gathering->pending.n = 0;
        *TL_APPEND(gathering->pending) = own;
    } else if (!gathering->pending.n) { /* nothing is known of it, but that it takes time */
        *TL_APPEND(gathering->pending) = call_of(kernel, TL_NO_STR);
    }
    bool has_several_peers = receives_from_several(gathering);
    TL_EACH (call, gathering->pending) {
        call->is_batched = has_several_peers;
        call->is_bound = false;
        call->track = kernel->track;
        call->ts = kernel->ts;
        call->dur = kernel->dur;
        call->name = kernel->name;
        call->launched = kernel->caller ? kernel->called : TL_NONE;
        *TL_APPEND(gathering->rank->calls) = *call;
    }
    gathering->pending.n = 0;
}

static int by_launch(const void *a, const void *b)
{
    const struct chrome_held *x = a, *y = b;
    return TL_ORDER(x->launch, y->launch);
}

/* Kernels with no launch, whose caller is 0, come last: only the host describes a large group. */
static int by_caller(const void *a, const void *b)
{
    const struct chrome_held *x = a, *y = b;
    return x->caller != y->caller         ? TL_ORDER(x->caller - 1, y->caller - 1)
           : x->called != y->called       ? TL_ORDER(x->called, y->called)
           : x->is_kernel != y->is_kernel ? TL_ORDER(x->is_kernel, y->is_kernel)
                                          : TL_ORDER(x->order, y->order);
}

/* Gives each kernel the thread and time of its launch. */
static void find_launches(struct chrome_translator *translator)
{
    TL_SORT(translator->held, by_launch);
    struct chrome_held *held = translator->held.at, *end = held + translator->held.n;
    struct tl_merge *merge = tl_merge_new(&translator->notes);
    for (const struct tl_sorted *sorted; held < end && (sorted = tl_merge_next(merge));) {
        struct chrome_note note;
        memcpy(&note, sorted->payload.p, sizeof note);
        for (; note.is_launch && held < end && held->launch <= sorted->key.word[0]; held++) {
            if (held->launch == sorted->key.word[0]) {
                held->caller = note.track;
                held->called = note.ts;
            }
        }
    }
    tl_merge_free(merge);
}

static void gather(struct gathering *gathering, const struct chrome_held *span)
{
    struct tl_str name = span->name->key.text;
    struct rank_call call;
    if (span->is_kernel) {
        on_kernel(gathering, span);
    } else if (tl_str_starts(name, "c10d::")) {
        gathering->caller = span;
    } else if (tl_str_starts(name, "PP:")) {
        gathering->action = span;
    } else if (tl_str_starts(name, "gloo:")) {
        on_gloo(gathering, span);
    } else if (tl_str_is(name, "record_param_comms")) {
        if (gathering->has_parameters && read_parameters(gathering, span, &call))
            on_described(gathering, call);
    } else if (tl_str_starts(name, "nccl:") && !tl_str_is(name, "nccl:coalesced")) {
        if (!gathering->has_parameters)
            on_described(gathering, read_annotation(gathering, span));
    }
}

void pytorch_gather_calls(struct chrome_translator *translator, struct rank *rank)
{
    struct gathering gathering = {.rank = rank};
    bool has_gloo = false, has_nccl = false;
    TL_EACH (span, translator->held) {
        struct tl_str name = span->name->key.text;
        gathering.has_kernels |= span->is_kernel;
        gathering.has_parameters |=
            !span->is_kernel && tl_str_find(span->args, "\"Collective name\":");
        has_gloo |= tl_str_starts(name, "gloo:");
        has_nccl |= span->is_kernel || tl_str_starts(name, "nccl:");
    }
    gathering.has_parameters &= has_nccl || !has_gloo; /* or gloo's calls would count twice */
    if (gathering.has_kernels)
        find_launches(translator);
    TL_SORT(translator->held, by_caller);
    TL_EACH (span, translator->held)
        gather(&gathering, span);
    place_gloo_peers(&gathering);
    tl_fields_free(&gathering.args);
    free(gathering.pending.at);
    free(gathering.by_gloo.at);
}
