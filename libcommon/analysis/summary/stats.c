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

/* The low bits of a cell's label say what the rest is the index of. */
enum { OF_NAME, OF_NODE, OF_GROUP, LABEL_BITS = 2 };

TL_INLINE uint64_t cell_key(const struct tl_track *track, size_t index, int of)
{
    return tl_map_key(track->id.index, (uint32_t)index << LABEL_BITS | (uint32_t)of);
}

TL_INLINE uint64_t key_of(const struct tl_brief *span)
{
    return span->node && span->track->kind != TL_TRACK_CPU
               ? cell_key(span->track, span->node->id.index, OF_NODE)
               : cell_key(span->track, span->name->index, OF_NAME);
}

/* Returns 1 + the cell's index. */
static uint32_t join(struct tl_stats *stats, uint64_t key, const struct tl_stat *stat,
                     uint32_t also)
{
    struct tl_stat_cell *cell = TL_ROW(stats->cells, key);
    cell->group = (uint32_t)(stat - stats->groups.at) + 1;
    cell->also = also;
    return (uint32_t)(cell - stats->cells.at) + 1;
}

static uint32_t join_group(struct tl_stats *stats, const struct tl_track *track,
                           const struct tl_stat *stat, uint32_t also)
{
    return join(stats, cell_key(track, (size_t)(stat - stats->groups.at), OF_GROUP), stat, also);
}

static uint32_t join_name(struct tl_stats *stats, const struct tl_track *track,
                          const struct tl_key *name)
{
    return join(stats, cell_key(track, name->index, OF_NAME),
                tl_stats_group(stats, (struct tl_group_key){TL_BY_NAME, name, .kind = track->kind}),
                0);
}

/* Gives a new cell its groups. */
static void start_cell(struct tl_stats *stats, const struct tl_brief *span)
{
    const struct tl_track *track = span->track;
    if (track->kind == TL_TRACK_CPU) {
        join(stats, key_of(span),
             tl_stats_process(stats, track->source,
                              span->name->text.n ? span->name->text : track->pid),
             0);
        return;
    }
    uint32_t cell = join_name(
        stats, track,
        span->name ? span->name : tl_catalog_name(stats->context->catalog, span->node->name));
    if (!span->node)
        return;
    const struct tl_key *node = &span->node->id;
    cell = join_group(stats, track,
                      tl_stats_group(stats, (struct tl_group_key){TL_BY_NODE_SOURCE, node,
                                                                  .source = track->source}),
                      cell);
    join(stats, key_of(span),
         tl_stats_group(stats, (struct tl_group_key){TL_BY_NODE, .subject = node}), cell);
}

TL_INLINE struct tl_stat *add(struct tl_stats *stats, struct tl_stat_cell *cell,
                              const struct tl_brief *span)
{
    struct tl_stat *stat = &stats->groups.at[cell->group - 1];
    stat->activities |= 1 << span->activity;
    if (TL_UNLIKELY(span->open)) {
        stat->open++;
        return stat;
    }
    tl_distribution_add(&stat->durations, span->dur);
    stat->has_cpu |= span->cpu_dur != TL_NONE;
    stat->cpu += span->cpu_dur & -(int64_t)(span->cpu_dur != TL_NONE);
    int64_t end = span->ts + span->dur, fresh = end - tl_cover_add(&cell->cover, span->ts, end);
    cell->share += stat->by == TL_BY_NODE ? span->self : fresh;
    stat->inclusive += fresh;
    stat->self += span->self;
    if (TL_UNLIKELY(span->activity))
        *(span->activity == TL_IDLE ? &stat->idle : &stat->derived) += span->self;
    return stat;
}

TL_INLINE const struct tl_stat *group_of(const struct tl_stats *stats, uint32_t cell)
{
    return &stats->groups.at[stats->cells.at[cell - 1].group - 1];
}

TL_INLINE void fetch_group(const struct tl_stats *stats, uint32_t cell)
{
    const struct tl_stat *stat = group_of(stats, cell);
    __builtin_prefetch(&stat->durations);
    __builtin_prefetch(&stat->inclusive);
}

static void on_briefs(void *state, const struct tl_brief *spans, size_t count)
{
    struct tl_stats *stats = state;
    uint64_t keys[TL_BRIEFS_AT_ONCE];
    uint32_t cells[TL_BRIEFS_AT_ONCE], track_cells[TL_BRIEFS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_of(&spans[i]);
        TL_ROW_FETCH(stats->cells, keys[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct tl_stat_cell *cell = TL_ROW(stats->cells, keys[i]);
        cells[i] = (uint32_t)(cell - stats->cells.at) + 1;
        if (TL_UNLIKELY(!cell->group) && spans[i].name)
            TL_ROW_FETCH(stats->groups,
                         tl_group_number((struct tl_group_key){TL_BY_NAME, spans[i].name,
                                                               .kind = spans[i].track->kind}));
    }
    for (size_t i = 0; i < count; i++) {
        if (TL_UNLIKELY(!stats->cells.at[cells[i] - 1].group))
            start_cell(stats, &spans[i]);
        fetch_group(stats, cells[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct tl_track *track = spans[i].track;
        uint32_t *cell = TL_SLOT(stats->track_cells, track->id.index);
        if (TL_UNLIKELY(!*cell))
            *cell = join_group(
                stats, track,
                tl_stats_group(stats, (struct tl_group_key){TL_BY_TRACK, .subject = &track->id}),
                0);
        fetch_group(stats, track_cells[i] = *cell);
    }
    for (size_t i = 0; i < count; i++) {
        tl_sketch_fetch(&group_of(stats, cells[i])->durations.sketch, spans[i].dur);
        tl_sketch_fetch(&group_of(stats, track_cells[i])->durations.sketch, spans[i].dur);
    }
    for (size_t i = 0; i < count; i++) {
        const struct tl_brief *span = &spans[i];
        for (uint32_t cell = cells[i]; cell; cell = stats->cells.at[cell - 1].also)
            add(stats, &stats->cells.at[cell - 1], span);
        add(stats, &stats->cells.at[track_cells[i] - 1], span)->busy +=
            span->ts + span->dur - span->busy_from;
    }
}

static void on_span(void *state, const struct tl_event *span, int64_t busy_from)
{
    struct tl_stats *stats = state;
    TL_EACH (by, stats->groupings) {
        const struct tl_brief brief = tl_brief_of(span, busy_from);
        uint32_t cell = join_group(stats, span->track, tl_stats_group_of(stats, *by, span), 0);
        add(stats, &stats->cells.at[cell - 1], &brief);
    }
}

static void release(void *state)
{
    struct tl_stats *stats = state;
    TL_EACH (stat, stats->groups)
        tl_distribution_free(&stat->durations);
    TL_ROWS_FREE(stats->groups);
    TL_ROWS_FREE(stats->cells);
    free(stats->track_cells.at);
    free(stats->merged.at);
    free(stats->groupings.at);
    tl_table_free(&stats->field_keys);
    tl_buf_free(&stats->key);
    tl_buf_free(&stats->value);
    tl_fields_free(&stats->args);
}

const struct tl_fold tl_fold_stats = {.size = sizeof(struct tl_stats),
                                      .start = start,
                                      .span = on_span,
                                      .briefs = on_briefs,
                                      .result_type = "stat",
                                      .merge = tl_stats_merge,
                                      .write = tl_stats_write,
                                      .free = release};
