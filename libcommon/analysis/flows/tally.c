#include "analysis/flows/tally.h"

#include "analysis/stages.h"

enum { BATCH_BYTES = 256 << 10, FETCHED_AHEAD = 8 };

/* The second thread reads nothing of the catalog but what can no longer change: ids, and the
 * source of a track that has had events. */
struct entry {
    union {
        struct tl_flow flow;
        struct tl_unpaired unpaired;
    };
    enum { SHOWN, COUNTED, UNPAIRED } kind;
};

static void take_flow(struct tl_tallied *all, const struct tl_flow *flow)
{
    const struct tl_source *from = flow->from.track->source, *to = flow->to.track->source;
    if (from == to) {
        tl_traffic_add(&all->traffic, flow, 0);
        return;
    }
    tl_clocks_bound(&all->clocks, from, to, tl_flow_raw_latency(flow));
    tl_sorter_add(&all->crossing, (struct tl_sort_key){{all->crossing_count++}},
                  tl_flow_pack(tl_sorter_room(&all->crossing, TL_PACKED_FLOW), flow));
}

static void take_entries(void *context, struct tl_buf *batch)
{
    struct tl_tallied *all = context;
    const struct entry *end = (const struct entry *)(batch->p + batch->n);
    for (const struct entry *entry = (const struct entry *)batch->p; entry < end; entry++) {
        __builtin_prefetch(entry + FETCHED_AHEAD);
        __builtin_prefetch(&entry[FETCHED_AHEAD].kind);
        if (entry->kind == SHOWN)
            tl_flows_keep(&all->flows, &entry->flow);
        if (entry->kind == UNPAIRED)
            tl_traffic_unpaired(&all->traffic, &entry->unpaired);
        else
            take_flow(all, &entry->flow);
    }
}

struct tl_tally tl_tally_new(struct tl_catalog *catalog, int64_t detail)
{
    struct tl_tallied *all = tl_alloc(sizeof *all);
    all->flows = (struct tl_flows){
        .catalog = catalog, .keeps_all = detail == TL_DETAIL_ALL, .longest.budget = detail};
    all->traffic.catalog = catalog;
    /* Keeping every flow is slower than finding it, and catches up while the next source is read.
     */
    return (struct tl_tally){catalog,
                             {take_entries, all, .most_waiting = all->flows.keeps_all ? 32 : 4}};
}

TL_INLINE struct entry *new_entry(struct tl_tally *tally)
{
    struct tl_buf *batch = &tally->entries.batch;
    if (TL_UNLIKELY(batch->n >= BATCH_BYTES))
        tl_conveyor_send(&tally->entries);
    struct entry *entry = (struct entry *)tl_conveyor_room(
        &tally->entries, batch->n ? sizeof *entry : BATCH_BYTES + sizeof *entry);
    batch->n += sizeof *entry;
    return entry;
}

void tl_tally_pair(struct tl_tally *tally, const struct tl_end *send, const struct tl_end *recv,
                   bool shown)
{
    struct entry *entry = new_entry(tally);
    entry->kind = shown ? SHOWN : COUNTED;
    tl_flow_between(tally->catalog, send, recv, &entry->flow);
}

void tl_tally_unpaired(struct tl_tally *tally, const struct tl_end *end, int change)
{
    *new_entry(tally) =
        (struct entry){.unpaired = tl_unpaired_of(tally->catalog, end, change), .kind = UNPAIRED};
}

struct tl_tallied *tl_tally_wait(struct tl_tally *tally)
{
    tl_conveyor_finish(&tally->entries);
    return tally->entries.context;
}

struct tl_tallied *tl_tally_correct(struct tl_tally *tally)
{
    struct tl_tallied *all = tl_tally_wait(tally);
    tl_clocks_solve(&all->clocks);
    tl_traffic_correct(&all->traffic, &all->clocks);
    struct tl_merge *merge = tl_merge_new(&all->crossing);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct tl_flow flow = tl_flow_unpack(tally->catalog, sorted->payload.p);
        tl_traffic_add(
            &all->traffic, &flow,
            tl_clocks_correction(&all->clocks, flow.from.track->source, flow.to.track->source));
    }
    tl_merge_free(merge);
    return all;
}

void tl_tally_free(struct tl_tally *tally)
{
    struct tl_tallied *all = tl_tally_wait(tally);
    tl_flows_free(&all->flows);
    tl_traffic_free(&all->traffic);
    tl_clocks_free(&all->clocks);
    tl_sorter_free(&all->crossing);
    free(all);
}
