/* Which groups are written, and in what order. */
#include "analysis/summary/stats.h"
#include "base/json_write.h"
#include "base/sorter.h"

enum { VARIANT_BITS = 29, VARIANT_MASK = (1 << VARIANT_BITS) - 1 };

/* By grouping, subject, and source or kind. The caller frees it. */
static struct tl_ranked *sort_groups(const struct tl_stats *stats)
{
    const struct tl_catalog *catalog = stats->context->catalog;
    uint32_t *names = tl_table_ranks(&catalog->names), *nodes = tl_table_ranks(&catalog->nodes),
             *tracks = tl_table_ranks(&catalog->tracks),
             *fields = tl_table_ranks(&stats->field_keys),
             *sources = tl_table_ranks(&catalog->sources);
    const uint32_t *subjects[] = {
        [TL_BY_NAME] = names,    [TL_BY_NODE] = nodes,   [TL_BY_NODE_SOURCE] = nodes,
        [TL_BY_PROCESS] = names, [TL_BY_TRACK] = tracks, [TL_BY_FIELDS] = fields};
    struct tl_ranked *order = tl_alloc(stats->groups.n * sizeof *order), *next = order;
    TL_EACH (stat, stats->groups) {
        uint64_t subject = subjects[stat->by][stat->key >> 32];
        uint32_t variant = stat->source ? sources[stat->source->id.index] : stat->kind;
        *next++ = (struct tl_ranked){
            (uint64_t)stat->by << (32 + VARIANT_BITS) | subject << VARIANT_BITS | variant, stat};
    }
    free(names);
    free(nodes);
    free(tracks);
    free(fields);
    free(sources);
    tl_ranked_sort(order, stats->groups.n);
    return order;
}

struct others {
    int64_t names, work;
};

/* Takes the names with least work out of `order`, leaving NULL. Ties go by that order. */
static void leave_out_names(struct tl_ranked *order, size_t count, size_t most,
                            struct others *others)
{
    struct tl_ranked *by_work = tl_alloc(count * sizeof *by_work), *end = by_work;
    for (struct tl_ranked *entry = order; entry < order + count; entry++) {
        const struct tl_stat *stat = entry->item;
        if (stat->by == TL_BY_NAME && stat->activities & 1 << TL_WORK)
            *end++ = (struct tl_ranked){~tl_sort_word(tl_group_work(stat)), entry};
    }
    tl_ranked_sort(by_work, (size_t)(end - by_work));
    size_t kept[TL_TRACK_KINDS] = {0};
    for (const struct tl_ranked *next = by_work; next < end; next++) {
        struct tl_ranked *entry = next->item;
        uint64_t kind = entry->rank & VARIANT_MASK;
        if (kept[kind]++ >= most) {
            others[kind].names++;
            others[kind].work += tl_sort_number(~next->rank);
            entry->item = NULL;
        }
    }
    free(by_work);
}

struct tl_ranked *tl_stats_choose(const struct tl_stats *stats, struct tl_buf *out, size_t *count)
{
    struct tl_ranked *order = sort_groups(stats);
    struct others others[TL_TRACK_KINDS] = {0};
    size_t most = stats->context->options->most_names;
    if (most && stats->groups.n > most)
        leave_out_names(order, stats->groups.n, most, others);
    for (int kind = 0; kind < TL_TRACK_KINDS; kind++) {
        if (!others[kind].names)
            continue;
        tl_record_open(out, "other_names");
        tl_put_word(out, "kind", tl_track_kind_words[kind]);
        tl_put_int(out, "names", others[kind].names);
        tl_put_int(out, "self", others[kind].work);
        tl_record_close(out);
    }
    *count = 0;
    for (size_t i = 0; i < stats->groups.n; i++)
        if (order[i].item)
            order[(*count)++] = order[i];
    return order;
}
