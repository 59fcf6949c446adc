#include "analysis/ranks/state.h"
#include "base/json_write.h"

struct tl_ranks *tl_ranks_new(struct tl_reader *reader, const struct tl_stage_options *options,
                              struct tl_ends *ends, const struct tl_matcher *matcher)
{
    struct tl_ranks *ranks = tl_alloc(sizeof *ranks);
    *ranks = (struct tl_ranks){.reader = reader,
                               .catalog = &reader->catalog,
                               .options = options,
                               .ends = ends,
                               .matcher = matcher,
                               .p2p = tl_catalog_name(&reader->catalog, TL_STR("\"p2p\"")),
                               .fwdbwd = tl_catalog_name(&reader->catalog, TL_STR("\"fwdbwd\""))};
    return ranks;
}

struct tl_rank *tl_rank_of(struct tl_ranks *ranks, const struct tl_source *source)
{
    struct tl_rank **rank = TL_SLOT(ranks->by_source, source->id.index);
    if (!*rank) {
        *rank = tl_alloc(sizeof **rank);
        (*rank)->source = source;
        (*rank)->gradient_ends.catalog = ranks->catalog;
        (*rank)->pipeline = (*rank)->stage = TL_NONE;
    }
    return *rank;
}

struct tl_rank_step *tl_rank_step(struct tl_rank *rank, int64_t step)
{
    size_t low = 0;
    for (size_t high = rank->steps.n; low < high;) {
        size_t middle = (low + high) / 2;
        if (rank->steps.at[middle].step == step)
            return &rank->steps.at[middle];
        if (rank->steps.at[middle].step < step)
            low = middle + 1;
        else
            high = middle;
    }
    (void)TL_APPEND(rank->steps);
    struct tl_rank_step *added = &rank->steps.at[low];
    memmove(added + 1, added, (rank->steps.n - 1 - low) * sizeof *added);
    *added = (struct tl_rank_step){.step = step, .ts = TL_NONE};
    return added;
}

bool tl_step_is_chosen(const struct tl_ranks *ranks, int64_t step)
{
    return ranks->options->step == TL_NONE || ranks->options->step == step;
}

static struct tl_call read_call(struct tl_ranks *ranks, const struct tl_end *end)
{
    struct tl_call call = {.end = *end,
                           .called = end->ts,
                           .peer = TL_NONE,
                           .wait = TL_NONE,
                           .is_p2p = end->cat_json == ranks->p2p};
    struct tl_str members = end->members;
    for (struct tl_field member; tl_next_member(&members, &member);) {
        if (tl_str_is(member.key, "peer"))
            call.peer = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "wait"))
            call.wait = TL_MIN(TL_MAX(tl_value_int(member.value, 0), 0), end->dur);
        else if (tl_str_is(member.key, "launched"))
            call.called = tl_value_int(member.value, end->ts);
        else if (tl_str_is(member.key, "inferred"))
            call.inferred = *member.value.p == 't';
        else if (tl_str_is(member.key, "group") && *member.value.p == '"')
            call.group = tl_table_get(&ranks->groups,
                                      (struct tl_str){member.value.p + 1, member.value.n - 2},
                                      sizeof *call.group, NULL);
    }
    return call;
}

static struct tl_call copy_call(struct tl_arena *texts, struct tl_call call)
{
    call.end.key_json = tl_arena_copy(texts, call.end.key_json);
    call.end.members = tl_arena_copy(texts, call.end.members);
    return call;
}

void tl_call_release(struct tl_ranks *ranks, const struct tl_call *call, bool may_pair)
{
    struct tl_end end = call->end;
    ranks->members.n = 0;
    if (!tl_str_find(end.members, "\"wait\":"))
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

static void pass_call_on(struct tl_ranks *ranks, struct tl_rank *rank, const struct tl_call *call)
{
    if (call->end.role == TL_COLLECTIVE)
        tl_collective_arrive(ranks, call);
    else if (call->inferred || call->peer == TL_NONE)
        *TL_APPEND(rank->guesses) = copy_call(&ranks->texts, *call);
    else
        tl_call_release(ranks, call, true);
}

bool tl_ranks_take_end(struct tl_ranks *ranks, const struct tl_end *end)
{
    bool is_gradient = end->cat_json == ranks->fwdbwd && !end->counted;
    if (TL_LIKELY(!is_gradient && end->cat_json != ranks->p2p && end->role != TL_COLLECTIVE) ||
        end->dur > TL_LATEST / 2 || end->ts > TL_LATEST / 2 || end->ts < -TL_LATEST / 2)
        return false;
    struct tl_rank *rank = tl_rank_of(ranks, end->track->source);
    rank->is_fresh |= !end->counted;
    if (is_gradient) {
        tl_ends_add(&rank->gradient_ends, end);
        return true;
    }
    struct tl_call call = read_call(ranks, end);
    if (end->counted)
        pass_call_on(ranks, rank, &call);
    else
        *TL_APPEND(rank->calls) = copy_call(&rank->call_texts, call);
    return true;
}

static void release_fresh(struct tl_rank *rank)
{
    tl_ends_free(&rank->gradient_ends);
    free(rank->gradients.at);
    free(rank->calls.at);
    tl_arena_free(&rank->call_texts);
    *rank = (struct tl_rank){.source = rank->source,
                             .steps = rank->steps,
                             .passes = rank->passes,
                             .gradient_ends.catalog = rank->gradient_ends.catalog,
                             .guesses = rank->guesses,
                             .pipeline = TL_NONE,
                             .stage = TL_NONE};
}

static void settle(struct tl_ranks *ranks, struct tl_rank *rank)
{
    if (!rank->is_fresh)
        return;
    tl_passes_settle(ranks, rank);
    tl_waits_settle(rank);
    TL_EACH (call, rank->calls)
        pass_call_on(ranks, rank, call);
    release_fresh(rank);
}

/* Steps are passed on, for whoever else counts them. */
static bool read_mark(struct tl_ranks *ranks, struct tl_rank *rank, struct tl_fields *mark)
{
    if (tl_field_is(mark, "kind", "forward") || tl_field_is(mark, "kind", "backward")) {
        tl_pass_read(ranks, rank, mark, true);
        rank->is_fresh = true;
        return true;
    }
    if (tl_field_is(mark, "kind", "step") && tl_field_int(mark, "step", TL_NONE) != TL_NONE) {
        struct tl_rank_step *step = tl_rank_step(rank, tl_field_int(mark, "step", TL_NONE));
        step->is_marked = true;
        step->ts = tl_field_time(mark, "ts", 0);
        step->dur = TL_MAX(tl_field_time(mark, "dur", 0), 0);
    }
    return false;
}

bool tl_ranks_take_record(struct tl_ranks *ranks, const struct tl_record *record)
{
    enum { GROUP, COLLECTIVE, END, MARK, PASS, RANK_STAT };
    static const char *const types[] = {"group", "collective", "end", "mark", "pass", "rank_stat"};
    int type = tl_str_index(record->type, types, TL_COUNT(types));
    struct tl_fields *fields = type < 0 ? NULL : tl_reader_fields(ranks->reader);
    if (fields && type <= COLLECTIVE) {
        (type == GROUP ? tl_group_read : tl_collective_read)(ranks, fields);
        return type == COLLECTIVE;
    }
    const struct tl_source *source =
        fields ? tl_field_source(ranks->catalog, fields, "source") : NULL;
    if (!source)
        return false;
    struct tl_rank *rank = tl_rank_of(ranks, source);
    if (type == MARK)
        return read_mark(ranks, rank, fields);
    if (type == END)
        settle(ranks, rank);
    else if (type == PASS)
        tl_pass_read(ranks, rank, fields, false);
    else
        tl_rank_stat_read(rank, fields);
    return type != END;
}

void tl_ranks_release_ends(struct tl_ranks *ranks)
{
    for (size_t i = 0; i < ranks->by_source.n; i++) {
        if (ranks->by_source.at[i]) {
            settle(ranks, ranks->by_source.at[i]);
            tl_passes_sort(ranks->by_source.at[i]);
        }
    }
    tl_layout_sort(ranks);
    tl_peers_infer(ranks);
}

/* A recorded peer was charged when the source ended. */
static bool charge_peer(struct tl_ranks *ranks, const struct tl_end *end,
                        const struct tl_end *other)
{
    struct tl_rank *rank = tl_rank_of(ranks, end->track->source);
    if (rank->guesses.n) {
        struct tl_call call = read_call(ranks, end);
        if ((call.inferred || call.peer == TL_NONE) && call.wait != TL_NONE)
            tl_wait_for_peer(tl_rank_step(rank, end->step), other->track->source->rank, call.wait);
    }
    return rank->is_chosen || !ranks->sorted.n;
}

bool tl_ranks_on_pair(struct tl_ranks *ranks, const struct tl_end *send, const struct tl_end *recv)
{
    if (TL_LIKELY(send->cat_json != ranks->p2p))
        return true;
    bool has_sender = charge_peer(ranks, send, recv), has_receiver = charge_peer(ranks, recv, send);
    return has_sender && has_receiver && tl_step_is_chosen(ranks, send->step);
}

void tl_ranks_write(struct tl_ranks *ranks, const struct tl_clocks *clocks, struct tl_buf *out)
{
    tl_layout_pipelines(ranks);
    tl_stragglers_write(ranks, out);
    TL_EACH (rank, ranks->sorted) {
        if ((*rank)->is_chosen) {
            tl_rank_stats_write(ranks, *rank, out);
            tl_passes_write(ranks, *rank, out);
        }
    }
    tl_collectives_write(ranks, clocks, out);
}

void tl_ranks_free(struct tl_ranks *ranks)
{
    TL_EACH (entry, ranks->by_source) {
        struct tl_rank *rank = *entry;
        if (!rank)
            continue;
        release_fresh(rank);
        TL_EACH (step, rank->steps) {
            free(step->by_peer.at);
            free(step->calls.at);
        }
        free(rank->steps.at);
        free(rank->passes.at);
        free(rank->guesses.at);
        free(rank);
    }
    TL_EACH (group, ranks->groups.all)
        free(((struct tl_group *)*group)->ranks.at);
    tl_collectives_free(ranks);
    tl_table_free(&ranks->groups);
    tl_arena_free(&ranks->texts);
    tl_buf_free(&ranks->members);
    free(ranks->by_source.at);
    free(ranks->sorted.at);
    free(ranks);
}
