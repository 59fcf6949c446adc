#include "analysis/ranks/state.h"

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
        (*rank)->gradient_ends.catalog = (*rank)->other_ends.catalog = ranks->catalog;
        (*rank)->pipeline = (*rank)->stage = TL_NONE;
    }
    return *rank;
}

/* Where the step is, or would be. Steps are nearly always numbered without gaps. */
static size_t place_of_step(const struct tl_rank *rank, int64_t step)
{
    uint64_t usual = rank->steps.n ? (uint64_t)step - (uint64_t)rank->steps.at->step : 0;
    if (TL_LIKELY(usual < rank->steps.n && rank->steps.at[usual].step == step))
        return usual;
    return TL_COUNT_WHILE(i, rank->steps.n, rank->steps.at[i].step < step);
}

struct tl_rank_step *tl_rank_find_step(const struct tl_rank *rank, int64_t step)
{
    size_t at = place_of_step(rank, step);
    return at < rank->steps.n && rank->steps.at[at].step == step ? &rank->steps.at[at] : NULL;
}

struct tl_rank_step *tl_rank_step(struct tl_rank *rank, int64_t step)
{
    struct tl_rank_step *known = tl_rank_find_step(rank, step);
    if (known)
        return known;
    size_t low = place_of_step(rank, step);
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

struct watched {
    struct tl_ranks *ranks;
    struct tl_onlooker onlooker;
};

static void on_pair(void *context, const struct tl_end *send, const struct tl_end *recv)
{
    const struct watched *watched = context;
    watched->onlooker.pair(watched->onlooker.context, send, recv);
    watched->ranks->matcher->pair(watched->ranks->matcher->context, send, recv);
}

static void on_leave(void *context, const struct tl_end *end)
{
    const struct watched *watched = context;
    if (watched->onlooker.leave)
        watched->onlooker.leave(watched->onlooker.context, end);
    tl_ends_add(watched->ranks->ends, end);
}

void tl_match_within_source(struct tl_ranks *ranks, struct tl_ends *ends,
                            struct tl_onlooker onlooker)
{
    tl_match_ends(
        ends, &(struct tl_matcher){NULL, on_pair, on_leave, &(struct watched){ranks, onlooker}});
}

static void pass_call_on(struct tl_ranks *ranks, struct tl_rank *rank, const struct tl_call *call)
{
    struct tl_calls *held = NULL;
    rank->has_batched |= call->is_batched;
    if (call->end.role != TL_COLLECTIVE)
        held = call->inferred || call->peer == TL_NONE ? &rank->guesses : NULL;
    else if (call->is_p2p)
        held = &rank->batches;
    else if (call->host && !call->group)
        held = &rank->ungrouped;
    if (held == &rank->ungrouped && !tl_str_is(call->host->text, "\"\""))
        rank->host = call->host;
    if (held)
        *TL_APPEND(*held) = tl_call_copy(&ranks->texts, *call);
    else if (call->end.role == TL_COLLECTIVE)
        tl_collective_arrive(ranks, call);
    else
        tl_call_release(ranks, call, true);
}

bool tl_ranks_take_end(struct tl_ranks *ranks, const struct tl_end *end)
{
    bool is_call = end->cat_json == ranks->p2p || end->role == TL_COLLECTIVE,
         is_gradient = end->cat_json == ranks->fwdbwd;
    if (TL_LIKELY(!is_call && !is_gradient && !ranks->groups.all.n) || (!is_call && end->counted) ||
        end->dur > TL_LATEST / 2 || end->ts > TL_LATEST / 2 || end->ts < -TL_LATEST / 2)
        return false;
    if (TL_UNLIKELY(!ranks->latest || ranks->latest->source != end->track->source))
        ranks->latest = tl_rank_of(ranks, end->track->source);
    struct tl_rank *rank = ranks->latest;
    if (!is_call && !is_gradient && !rank->has_groups)
        return false;
    rank->is_fresh |= !end->counted;
    if (!is_call) {
        tl_ends_add(is_gradient ? &rank->gradient_ends : &rank->other_ends, end);
        return true;
    }
    struct tl_call call = tl_call_read(ranks, end);
    if (end->counted)
        pass_call_on(ranks, rank, &call);
    else
        *TL_APPEND(rank->calls) = tl_call_copy(&rank->call_texts, call);
    return true;
}

static void release_fresh(struct tl_rank *rank)
{
    struct tl_catalog *catalog = rank->gradient_ends.catalog;
    tl_ends_free(&rank->gradient_ends);
    tl_ends_free(&rank->other_ends);
    tl_sorter_free(&rank->device_work);
    tl_map_free(&rank->pass_threads);
    free(rank->calls.at);
    tl_arena_free(&rank->call_texts);
    rank->gradient_ends = rank->other_ends = (struct tl_ends){.catalog = catalog};
    rank->pass_threads = (struct tl_map){0};
    rank->calls = (struct tl_calls){0};
    rank->call_texts = (struct tl_arena){0};
    rank->is_fresh = false;
}

static void settle(struct tl_ranks *ranks, struct tl_rank *rank)
{
    if (!rank->is_fresh)
        return;
    tl_passes_settle(ranks, rank);
    tl_launches_settle(ranks, rank);
    tl_batches_split(rank);
    tl_rank_stats_settle(rank);
    TL_EACH (call, rank->calls)
        pass_call_on(ranks, rank, call);
    release_fresh(rank);
}

/* Steps are passed on, for whoever else counts them. */
static bool read_mark(struct tl_ranks *ranks, struct tl_rank *rank, struct tl_fields *mark)
{
    if (tl_field_is(mark, "kind", "forward") || tl_field_is(mark, "kind", "backward") ||
        tl_field_is(mark, "kind", "overlapped")) {
        tl_pass_read(ranks, rank, mark, true);
        rank->is_fresh = true;
        return true;
    }
    if (tl_field_is(mark, "kind", "step") && tl_field_int(mark, "step", TL_NONE) != TL_NONE) {
        struct tl_rank_step *step = tl_rank_step(rank, tl_field_int(mark, "step", TL_NONE));
        step->is_marked = true;
        step->overlap = tl_field_time(mark, "overlap", 0);
        step->busy = tl_field_time(mark, "compute", step->busy);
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
    rank->is_damaged |= type == END && !tl_field_true(fields, "complete");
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
    tl_batches_pair(ranks);
    tl_ungrouped_match(ranks);
}

/* A recorded peer was charged when the source ended, unless it shares a batch with others. */
static bool charge_peer(struct tl_ranks *ranks, const struct tl_end *end,
                        const struct tl_end *other)
{
    struct tl_rank *rank = tl_rank_of(ranks, end->track->source);
    if (rank->guesses.n || rank->batches.n || rank->has_batched) {
        struct tl_call call = tl_call_read(ranks, end);
        if (call.is_batched && call.wait != TL_NONE)
            *TL_APPEND(rank->batch_waits) = (struct tl_batch_wait){end->step, end->ts, call.wait,
                                                                   other->ts, other->track->source};
        else if ((call.inferred || call.peer == TL_NONE) && call.wait != TL_NONE)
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
    TL_EACH (rank, ranks->sorted)
        tl_batches_charge(*rank, clocks);
    tl_layout_pipelines(ranks);
    tl_stragglers_write(ranks, out);
    tl_rank_records_write(ranks, out);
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
        tl_map_free(&rank->stages);
        free(rank->batches.at);
        free(rank->batch_waits.at);
        free(rank->ungrouped.at);
        free(rank->groups.at);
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
