/* Writes `stat` records, and reads them back. */
#include <math.h>

#include "analysis/summary/stats.h"
#include "base/json_write.h"
#include "base/parallel.h"

enum { FETCHED_AHEAD = 8 };

static void widen(struct tl_spread *spread, struct tl_spread more)
{
    if (more.sources <= 0 || !more.slowest)
        return;
    if (!spread->sources || more.max > spread->max ||
        (more.max == spread->max &&
         tl_str_compare(more.slowest->id.text, spread->slowest->id.text) < 0)) {
        spread->max = more.max;
        spread->slowest = more.slowest;
    }
    spread->min = spread->sources ? TL_MIN(spread->min, more.min) : more.min;
    spread->sources += more.sources;
}

void tl_stats_merge(void *state, struct tl_fields *result)
{
    struct tl_stats *stats = state;
    struct tl_stat *stat = tl_stats_group_of_result(stats, result);
    if (!stat) {
        tl_reader_reject(stats->context->reader, "a stat should have \"by\"");
        return;
    }
    tl_distribution_read(&stat->durations, result);
    stat->inclusive += tl_field_int(result, "inclusive", 0);
    stat->self += tl_field_int(result, "self", 0);
    stat->open += tl_field_int(result, "open", 0);
    stat->busy += tl_field_int(result, "busy", 0);
    stat->idle += tl_field_int(result, "idle", 0);
    stat->derived += tl_field_int(result, "derived", 0);
    stat->cpu += tl_field_int(result, "cpu_dur", 0);
    stat->has_cpu |= tl_field_json(result, "cpu_dur").p != NULL;
    stat->activities |= 1 << TL_WORD_VALUE(tl_field_text(result, "activity"), tl_activity_words);
    struct tl_spread spread = {tl_field_int(result, "sources", 0),
                               tl_field_int(result, "source_min", 0),
                               tl_field_int(result, "source_max", 0),
                               tl_field_source(stats->context->catalog, result, "slowest")};
    widen(TL_SLOT(stats->merged, stat - stats->groups.at), spread);
}

static void put_spread(struct tl_buf *out, const struct tl_stat *stat,
                       const struct tl_spread *spread)
{
    if (!spread->sources)
        return;
    tl_put_int(out, "sources", spread->sources);
    tl_put_int(out, "source_min", spread->min);
    tl_put_int(out, "source_max", spread->max);
    tl_put_text(out, "slowest", spread->slowest->id.text);
    if (stat->by == TL_BY_NODE && stat->self > 0)
        tl_put_real(
            out, "skew",
            round(1000 * (double)spread->max * (double)spread->sources / (double)stat->self) /
                1000);
}

static void write_stat(struct tl_buf *out, struct tl_catalog *catalog, struct tl_stat *stat,
                       const struct tl_spread *spread)
{
    tl_record_open(out, "stat");
    tl_stat_put_key(out, stat);
    if (stat->by == TL_BY_NODE || stat->by == TL_BY_NODE_SOURCE) {
        tl_put_text(out, "name", stat->node->name);
        tl_put_text(out, "path", stat->node->path);
    } else if (stat->by == TL_BY_PROCESS && stat->pid->text.n) {
        tl_put_text(out, "process",
                    tl_catalog_process_name(catalog, stat->source, stat->pid->text));
    }
    if (!(stat->activities & 1 << TL_WORK) &&
        !(stat->by == TL_BY_FIELDS && tl_str_find(stat->members->text, ",\"activity\":")))
        tl_put_word(out, "activity",
                    tl_activity_words[stat->activities & 1 << TL_DERIVED ? TL_DERIVED : TL_IDLE]);
    tl_put_int(out, "inclusive", stat->inclusive);
    tl_put_int(out, "self", stat->self);
    tl_put_int(out, "open", stat->open);
    tl_put_int(out, "cpu_dur", stat->has_cpu ? stat->cpu : TL_NONE);
    tl_put_int(out, "busy", stat->by == TL_BY_TRACK ? stat->busy : TL_NONE);
    tl_put_int(out, "idle", stat->idle || stat->by == TL_BY_TRACK ? stat->idle : TL_NONE);
    tl_put_int(out, "derived", stat->derived ? stat->derived : TL_NONE);
    if (stat->by == TL_BY_NAME || stat->by == TL_BY_NODE)
        put_spread(out, stat, spread);
    tl_distribution_put(out, &stat->durations);
    tl_record_close(out);
}

struct cell_walk {
    const struct tl_ranked *next, *end;
};

/* Those of `groups`, by their group's place there, then by source. The caller frees it. */
static struct tl_ranked *sort_cells(const struct tl_stats *stats, const struct tl_ranked *groups,
                                    size_t count, size_t *cell_count)
{
    uint32_t *places = tl_alloc(stats->groups.n * sizeof *places); /* plus one */
    for (size_t i = 0; i < count; i++)
        places[(struct tl_stat *)groups[i].item - stats->groups.at] = (uint32_t)i + 1;
    struct tl_ranked *order = tl_alloc(stats->cells.n * sizeof *order), *end = order;
    TL_EACH (cell, stats->cells) {
        const struct tl_track *track = stats->context->catalog->tracks.all.at[cell->key >> 32];
        if (places[cell->group - 1])
            *end++ = (struct tl_ranked){
                tl_map_key(places[cell->group - 1] - 1, track->source->id.index), cell};
    }
    free(places);
    *cell_count = (size_t)(end - order);
    tl_ranked_sort(order, *cell_count);
    return order;
}

static struct tl_spread spread_of(const struct tl_stats *stats, const struct tl_stat *stat,
                                  size_t place, struct cell_walk *cells)
{
    size_t index = (size_t)(stat - stats->groups.at);
    struct tl_spread spread =
        index < stats->merged.n ? stats->merged.at[index] : (struct tl_spread){0};
    while (cells->next < cells->end && cells->next->rank >> 32 == place) {
        uint64_t rank = cells->next->rank;
        int64_t sum = 0;
        for (; cells->next < cells->end && cells->next->rank == rank; cells->next++) {
            if (cells->end - cells->next > FETCHED_AHEAD)
                __builtin_prefetch(
                    &((struct tl_stat_cell *)cells->next[FETCHED_AHEAD].item)->share);
            sum += ((struct tl_stat_cell *)cells->next->item)->share;
        }
        widen(&spread, (struct tl_spread){1, sum, sum,
                                          stats->context->catalog->sources.all.at[(uint32_t)rank]});
    }
    return spread;
}

TL_INLINE void fetch_ahead(const struct tl_stats *stats, const struct tl_ranked *next, size_t left)
{
    if (left <= 2 * (size_t)FETCHED_AHEAD)
        return;
    const struct tl_stat *near = next[FETCHED_AHEAD].item,
                         *far = next[2 * (size_t)FETCHED_AHEAD].item;
    tl_key_fetch(near->subject);
    __builtin_prefetch(far);
    __builtin_prefetch(&far->by);
    __builtin_prefetch(&far->source);
    if ((size_t)(far - stats->groups.at) < stats->merged.n)
        __builtin_prefetch(&stats->merged.at[far - stats->groups.at]);
}

struct writing {
    const struct tl_stats *stats;
    struct tl_ranked *groups, *cells;
    size_t cell_count;
};

static void write_part(void *context, size_t from, size_t to, struct tl_buf *lines)
{
    const struct writing *writing = context;
    struct cell_walk cells = {writing->cells + tl_ranked_find(writing->cells, writing->cell_count,
                                                              tl_map_key((uint32_t)from, 0)),
                              writing->cells + writing->cell_count};
    for (size_t i = from; i < to; i++) {
        fetch_ahead(writing->stats, writing->groups + i, to - i);
        struct tl_spread spread = spread_of(writing->stats, writing->groups[i].item, i, &cells);
        write_stat(lines, writing->stats->context->catalog, writing->groups[i].item, &spread);
    }
}

void tl_stats_write(void *state, struct tl_buf *out)
{
    size_t count;
    struct writing writing = {.stats = state, .groups = tl_stats_choose(state, out, &count)};
    writing.cells = sort_cells(state, writing.groups, count, &writing.cell_count);
    tl_write_in_parallel(out, count, write_part, &writing);
    free(writing.groups);
    free(writing.cells);
}
