/* The stage of tl-arrange-stats: folds `arrange` events for each node and source. */
#include "analysis/arrangements/arrangement.h"
#include "analysis/stages.h"
#include "base/json_write.h"
#include "base/map.h"
#include "stream/nodes.h"

struct arrangements {
    struct tl_stage stage;
    struct tl_reader *reader;
    struct tl_map by_node_and_source;
    TL_VEC(struct tl_arrangement *) each;
    size_t series_limit;
};

static struct tl_arrangement *find(struct arrangements *all, const struct tl_node *node,
                                   const struct tl_source *source)
{
    uint64_t key = tl_map_key(node->id.index, source->id.index);
    struct tl_arrangement *arrangement = tl_map_get(&all->by_node_and_source, key);
    if (TL_UNLIKELY(!arrangement)) {
        arrangement = *TL_APPEND(all->each) = tl_alloc(sizeof *arrangement);
        tl_arrangement_init(arrangement, node, source);
        tl_map_put(&all->by_node_and_source, key, arrangement);
        all->series_limit = tl_series_limit(all->each.n);
    }
    return arrangement;
}

static void raise_to(int64_t *peak, int64_t value)
{
    *peak = TL_MAX(*peak, value);
}

static void pass_time(struct tl_arrangement *arrangement, int64_t ts, int64_t size)
{
    if (arrangement->first == TL_NONE)
        arrangement->first = arrangement->last = ts;
    if (ts > arrangement->last) {
        arrangement->size_by_time += (__int128)arrangement->final_size * (ts - arrangement->last);
        arrangement->last = ts;
        arrangement->lifespan = ts - arrangement->first;
    }
    arrangement->final_size = size;
}

static void add_merge(struct tl_arrangement *arrangement, const struct tl_fields *event,
                      int64_t length)
{
    int64_t took = tl_field_int(event, "took", TL_NONE), index = tl_field_int(event, "level", 0);
    arrangement->merges++;
    if (took >= 0)
        tl_distribution_add(&arrangement->merge_times, took);
    if (index < 0 || index >= TL_SPINE_LEVELS)
        return;
    struct tl_spine_level *level = TL_SLOT(arrangement->levels, index);
    level->merges++;
    level->records += length;
    level->time += TL_MAX(took, 0);
}

/* Returns whether the event changes what the arrangement holds. */
static bool add_figures(struct tl_arrangement *arrangement, const struct tl_fields *event,
                        int64_t ts, int64_t size)
{
    struct tl_str kind = tl_field_json(event, "event");
    if (tl_str_is(kind, "\"batcher\"")) {
        arrangement->batcher_events++;
        raise_to(&arrangement->max_batcher_records, tl_field_int(event, "records", 0));
        raise_to(&arrangement->max_batcher_bytes, tl_field_int(event, "bytes", 0));
        raise_to(&arrangement->max_batcher_capacity, tl_field_int(event, "capacity", 0));
        return false;
    }
    int64_t length = tl_field_int(event, "length", TL_NONE);
    if (tl_str_is(kind, "\"batch\"")) {
        arrangement->batches++;
        raise_to(&arrangement->last_batch, ts);
        tl_distribution_add(&arrangement->batch_lengths, TL_MAX(length, 0));
    } else if (tl_str_is(kind, "\"merge\"") && length != TL_NONE) {
        add_merge(arrangement, event, length);
    } else if (tl_str_is(kind, "\"drop\"")) {
        if (!arrangement->drops++)
            arrangement->size_before_drop = size + TL_MAX(length, 0);
        arrangement->dropped_records += TL_MAX(length, 0);
        return true;
    } else {
        arrangement->merges_begun += tl_str_is(kind, "\"merge\"");
        arrangement->shortfalls += tl_str_is(kind, "\"shortfall\"");
        arrangement->shortfall_total += TL_MAX(length, 0);
        arrangement->final_shares = tl_field_int(event, "shares", arrangement->final_shares);
        raise_to(&arrangement->max_shares, arrangement->final_shares);
        return false;
    }
    if (arrangement->min_size == TL_NONE || size < arrangement->min_size)
        arrangement->min_size = size;
    raise_to(&arrangement->max_size, size);
    return true;
}

static void add_event(struct arrangements *all)
{
    const struct tl_event *event = NULL;
    const struct tl_fields *fields;
    if (!(event = tl_read_event(all->reader)) || !(fields = tl_reader_fields(all->reader)))
        return;
    int64_t size = tl_field_int(fields, "size", TL_NONE);
    if (!event->node || size == TL_NONE) {
        tl_reader_reject(all->reader, "an arrange should have \"node\" and \"size\"");
        return;
    }
    struct tl_arrangement *arrangement = find(all, event->node, event->track->source);
    pass_time(arrangement, event->ts, size);
    if (add_figures(arrangement, fields, event->ts, size))
        tl_series_add(&arrangement->sizes, all->series_limit, event->ts, (double)size);
}

/* Totals and findings are dropped, since they are drawn afresh from what each source had. */
static bool merge_result(struct arrangements *all, struct tl_str type)
{
    bool is_arrangement = tl_str_is(type, "arrangement"), is_series = tl_str_is(type, "series");
    if (!is_arrangement && !is_series && !tl_str_is(type, "finding"))
        return false;
    struct tl_fields *fields = tl_reader_fields(all->reader);
    if (!fields || !(is_arrangement || tl_field_is(fields, "stage", TL_ARRANGE_STAGE)))
        return false;
    const struct tl_node *node = tl_field_node(&all->reader->catalog, fields, "node");
    const struct tl_source *source = tl_field_source(&all->reader->catalog, fields, "source");
    if (node && source && is_arrangement) {
        tl_arrangement_read(find(all, node, source), fields);
    } else if (node && source && is_series) {
        struct tl_arrangement *arrangement = find(all, node, source);
        tl_series_read(&arrangement->sizes, all->series_limit, fields);
    }
    return true;
}

static bool push(struct tl_stage *stage, const struct tl_record *record)
{
    struct arrangements *all = (struct arrangements *)stage;
    if (record->kind != TL_ARRANGE)
        return record->kind == TL_OTHER_RECORD && merge_result(all, record->type);
    add_event(all);
    return true;
}

static int by_node_and_source(const void *a, const void *b)
{
    const struct tl_arrangement *x = *(void *const *)a, *y = *(void *const *)b;
    return x->node != y->node ? tl_node_compare(x->node, y->node)
                              : tl_str_compare(x->source->id.text, y->source->id.text);
}

static void write_source(struct tl_buf *out, struct tl_arrangement *arrangement, size_t limit)
{
    if (arrangement->size_by_time && arrangement->lifespan > 0)
        arrangement->mean_size = (int64_t)((arrangement->size_by_time + arrangement->lifespan / 2) /
                                           arrangement->lifespan);
    tl_record_open(out, "arrangement");
    tl_arrangement_put(out, arrangement);
    tl_record_close(out);
    if (!arrangement->sizes.count)
        return;
    tl_record_open(out, "series");
    tl_put_word(out, "stage", TL_ARRANGE_STAGE);
    tl_put_text(out, "node", arrangement->node->id.text);
    tl_put_text(out, "source", arrangement->source->id.text);
    tl_series_put(out, &arrangement->sizes, limit);
    tl_record_close(out);
}

/* Writes the `count` sources of one node, then their total. */
static struct tl_growth write_node(struct tl_buf *out, struct tl_arrangement **each, size_t count,
                                   size_t limit)
{
    struct tl_growth growth = {0};
    struct tl_arrangement total;
    const struct tl_arrangement *largest = each[0];
    tl_arrangement_init(&total, largest->node, NULL);
    for (size_t i = 0; i < count; i++) {
        write_source(out, each[i], limit);
        tl_arrangement_combine(&total, each[i]);
        tl_growth_add(&growth, each[i]);
        largest = each[i]->max_size > largest->max_size ? each[i] : largest;
    }
    tl_record_open(out, "arrangement");
    tl_arrangement_put(out, &total);
    tl_put_int(out, "sources", (int64_t)count);
    tl_put_text(out, "largest", largest->source->id.text);
    tl_put_int(out, "source_max", largest->max_size);
    tl_record_close(out);
    tl_arrangement_free(&total);
    return growth;
}

static void snapshot(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    struct arrangements *all = (struct arrangements *)stage;
    struct tl_growth worst = {0};
    const struct tl_node *worst_node = NULL;
    int64_t growing = 0;
    (void) final;
    TL_SORT(all->each, by_node_and_source);
    for (size_t first = 0, end = 1; first < all->each.n; first = end++) {
        const struct tl_node *node = all->each.at[first]->node;
        while (end < all->each.n && all->each.at[end]->node == node)
            end++;
        struct tl_growth growth =
            write_node(out, all->each.at + first, end - first, all->series_limit);
        if (tl_growth_is_steady(&growth) && (!growing++ || growth.held > worst.held)) {
            worst = growth;
            worst_node = node;
        }
    }
    if (worst_node)
        tl_growth_write(out, &worst, worst_node, growing - 1);
}

static void release(struct tl_stage *stage)
{
    struct arrangements *all = (struct arrangements *)stage;
    TL_EACH (arrangement, all->each) {
        tl_arrangement_free(*arrangement);
        free(*arrangement);
    }
    free(all->each.at);
    tl_map_free(&all->by_node_and_source);
    free(all);
}

struct tl_stage *tl_arrangements_new(struct tl_reader *reader,
                                     const struct tl_stage_options *options)
{
    struct arrangements *all = tl_alloc(sizeof *all);
    (void)options;
    all->stage = (struct tl_stage){push, snapshot, release};
    all->reader = reader;
    return &all->stage;
}
