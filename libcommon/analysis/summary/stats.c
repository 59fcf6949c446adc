/* Adds each span to its groups. */
#include "analysis/summary/stats.h"

static void start(void *state, struct tl_summary_context *context)
{
    struct tl_stats *stats = state;
    stats->context = context;
    context->stats = stats;
    TL_EACH (by, context->options->by) {
        bool is_new = !tl_stats_is_default(*by);
        TL_EACH (earlier, stats->groupings)
            is_new &= strcmp(*earlier, *by) != 0;
        if (is_new)
            *TL_APPEND(stats->groupings) = *by;
    }
}

static struct tl_stat_cell *new_cell(struct tl_stats *stats, struct tl_stat *stat,
                                     const struct tl_event *span, struct tl_stat_cell *also)
{
    struct tl_stat_cell *cell = tl_arena_alloc(&stats->arena, sizeof *cell);
    *cell = (struct tl_stat_cell){.stat = stat, .source = span->track->source, .also = also};
    *TL_APPEND(stats->cells) =
        (struct tl_ranked){tl_map_key(stat->key.index, cell->source->id.index), cell};
    return cell;
}

/* For groups that several labels of one track can be in. */
static struct tl_stat_cell *shared_cell(struct tl_stats *stats, const char *by,
                                        const struct tl_event *span)
{
    struct tl_stat *stat = tl_stats_group_of(stats, by, span);
    uint64_t key = tl_map_key(span->track->id.index, stat->key.index);
    struct tl_stat_cell *cell = tl_map_get(&stats->by_group, key);
    if (!cell)
        tl_map_put(&stats->by_group, key, cell = new_cell(stats, stat, span, NULL));
    return cell;
}

static struct tl_stat_cell *make_cells(struct tl_stats *stats, const struct tl_event *span)
{
    if (span->track->kind == TL_TRACK_CPU)
        return shared_cell(stats, "process", span);
    if (!span->node)
        return new_cell(stats, tl_stats_group_of(stats, "name", span), span, NULL);
    struct tl_stat_cell *cell = shared_cell(stats, "name", span);
    cell = new_cell(stats, tl_stats_group_of(stats, "node", span), span, cell);
    return new_cell(stats, tl_stats_group_of(stats, "node,source", span), span, cell);
}

/* A small number for what sets a span's usual groups apart on its track. */
TL_INLINE uint32_t label_of(const struct tl_event *span)
{
    if (span->track->kind == TL_TRACK_CPU)
        return span->pid->index;
    return span->node ? 2 * span->node->id.index + 1 : 2 * span->name->index;
}

TL_INLINE void add(struct tl_stat_cell *cell, const struct tl_event *span)
{
    struct tl_stat *stat = cell->stat;
    stat->activities |= 1 << span->activity;
    if (TL_UNLIKELY(span->open)) {
        stat->open++;
        return;
    }
    tl_distribution_add(&stat->durations, span->dur);
    if (span->cpu_dur != TL_NONE) {
        stat->has_cpu = true;
        stat->cpu += span->cpu_dur;
    }
    if (!span->dur)
        return;
    int64_t end = span->ts + span->dur, fresh = end - tl_cover_add(&cell->cover, span->ts, end);
    cell->inclusive += fresh;
    stat->inclusive += fresh;
    cell->self += span->self;
    stat->self += span->self;
    if (TL_UNLIKELY(span->activity))
        *(span->activity == TL_IDLE ? &stat->idle : &stat->derived) += span->self;
}

static void on_span(void *state, const struct tl_event *span, int64_t busy_from)
{
    struct tl_stats *stats = state;
    uint64_t key = tl_map_key(span->track->id.index, label_of(span));
    struct tl_stat_cell *cell = tl_map_get(&stats->by_label, key);
    if (TL_UNLIKELY(!cell))
        tl_map_put(&stats->by_label, key, cell = make_cells(stats, span));
    for (; cell; cell = cell->also)
        add(cell, span);

    struct tl_stat_cell **of_track = TL_SLOT(stats->by_track, span->track->id.index);
    if (TL_UNLIKELY(!*of_track))
        *of_track = new_cell(stats, tl_stats_group_of(stats, "track", span), span, NULL);
    add(*of_track, span);
    (*of_track)->stat->busy += span->ts + span->dur - busy_from;

    TL_EACH (by, stats->groupings)
        add(shared_cell(stats, *by, span), span);
}

static void release(void *state)
{
    struct tl_stats *stats = state;
    TL_EACH (stat, stats->groups.all)
        tl_distribution_free(&((struct tl_stat *)*stat)->durations);
    tl_table_free(&stats->groups);
    tl_map_free(&stats->by_label);
    tl_map_free(&stats->by_group);
    free(stats->by_track.at);
    free(stats->cells.at);
    free(stats->groupings.at);
    tl_arena_free(&stats->arena);
    tl_buf_free(&stats->key);
    tl_buf_free(&stats->value);
    tl_fields_free(&stats->args);
}

const struct tl_fold tl_fold_stats = {.size = sizeof(struct tl_stats),
                                      .start = start,
                                      .span = on_span,
                                      .result_type = "stat",
                                      .merge = tl_stats_merge,
                                      .write = tl_stats_write,
                                      .free = release};
