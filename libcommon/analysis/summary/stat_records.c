/* Writes `stat` records, and reads them back. */
#include <math.h>

#include "analysis/summary/stats.h"
#include "base/json_write.h"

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
    widen(&stat->merged,
          (struct tl_spread){tl_field_int(result, "sources", 0),
                             tl_field_int(result, "source_min", 0),
                             tl_field_int(result, "source_max", 0),
                             tl_field_source(stats->context->catalog, result, "slowest")});
}

struct tl_spread *tl_stats_spreads(struct tl_stats *stats)
{
    struct tl_spread *spreads = tl_alloc(stats->groups.all.n * sizeof *spreads);
    for (size_t i = 0; i < stats->groups.all.n; i++)
        spreads[i] = ((struct tl_stat *)stats->groups.all.at[i])->merged;
    tl_ranked_sort(stats->cells.at, stats->cells.n);
    int64_t sum = 0;
    TL_EACH (entry, stats->cells) {
        const struct tl_stat_cell *cell = entry->item;
        sum += cell->stat->by == TL_BY_NODE ? cell->self : cell->inclusive;
        if (entry + 1 < stats->cells.at + stats->cells.n && entry[1].rank == entry->rank)
            continue;
        widen(&spreads[cell->stat->key.index], (struct tl_spread){1, sum, sum, cell->source});
        sum = 0;
    }
    return spreads;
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
    tl_buf_add(out, stat->key.text);
    if (stat->by == TL_BY_NODE || stat->by == TL_BY_NODE_SOURCE) {
        tl_put_text(out, "name", stat->node->name);
        tl_put_text(out, "path", stat->node->path);
    } else if (stat->by == TL_BY_PROCESS && stat->pid) {
        tl_put_text(out, "process",
                    tl_catalog_process_name(catalog, stat->source, stat->pid->text));
    }
    if (!(stat->activities & 1 << TL_WORK) && !tl_str_find(stat->key.text, ",\"activity\":"))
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

void tl_stats_write(void *state, struct tl_buf *out)
{
    struct tl_stats *stats = state;
    struct tl_spread *spreads = tl_stats_spreads(stats);
    void **sorted = tl_table_sorted(&stats->groups);
    for (size_t i = 0; i < stats->groups.all.n; i++) {
        struct tl_stat *stat = sorted[i];
        write_stat(out, stats->context->catalog, stat, &spreads[stat->key.index]);
    }
    free(sorted);
    free(spreads);
}
