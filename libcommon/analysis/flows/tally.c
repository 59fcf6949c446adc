#include "analysis/flows/tally.h"

#include "analysis/stages.h"

enum { BATCH_BYTES = 256 << 10, SPARE_BYTES = 4 << 10, FETCHED_AHEAD = 1024 };

/* The second thread reads nothing of the catalog but what can no longer change: ids, and the
 * source of a track that has had events. */
struct entry {
    union {
        struct tl_flow flow;
        struct tl_unpaired unpaired;
    };
    enum { SHOWN, COUNTED, UNPAIRED } kind;
    uint32_t size, first_size, second_size; /* of it all, and of the other members of its ends */
    char members[];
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

TL_INLINE void take_entry(struct tl_tallied *all, struct entry *entry)
{
    struct tl_str first = {entry->members, entry->first_size},
                  second = {first.p + first.n, entry->second_size};
    if (entry->kind == UNPAIRED) {
        struct tl_message message = TL_NO_MESSAGE;
        tl_message_read(&all->flows.edges, first, &message);
        entry->unpaired.route.edge = message.edge;
        tl_traffic_unpaired(&all->traffic, &entry->unpaired);
        return;
    }
    if (first.n || second.n)
        tl_flow_read_members(&all->flows, first, second, &entry->flow);
    if (entry->kind == SHOWN)
        tl_flows_keep(&all->flows, &entry->flow);
    take_flow(all, &entry->flow);
}

static void take_entries(void *context, struct tl_buf *batch)
{
    for (char *next = batch->p; next < batch->p + batch->n; next += ((struct entry *)next)->size) {
        for (int line = 0; line < 4; line++)
            __builtin_prefetch(next + FETCHED_AHEAD + 64 * line, 1);
        take_entry(context, (struct entry *)next);
    }
}

struct tl_tally tl_tally_new(struct tl_catalog *catalog, int64_t detail)
{
    struct tl_tallied *all = tl_alloc(sizeof *all);
    all->flows = (struct tl_flows){
        .catalog = catalog, .keeps_all = detail == TL_DETAIL_ALL, .longest.budget = detail};
    all->traffic.catalog = catalog;
    all->traffic.edges = &all->flows.edges;
    /* Keeping every flow is slower than finding it, and catches up while the next source is read.
     */
    return (struct tl_tally){catalog,
                             {take_entries, all, .most_waiting = all->flows.keeps_all ? 32 : 4}};
}

TL_INLINE struct entry *new_entry(struct tl_tally *tally, struct tl_str first, struct tl_str second)
{
    struct tl_buf *batch = &tally->entries.batch;
    if (TL_UNLIKELY(batch->n >= BATCH_BYTES))
        tl_conveyor_send(&tally->entries);
    size_t size = (sizeof(struct entry) + first.n + second.n + 7) & ~(size_t)7;
    struct entry *entry = (struct entry *)tl_conveyor_room(
        &tally->entries, batch->n ? size : BATCH_BYTES + SPARE_BYTES + size);
    batch->n += size;
    entry->size = (uint32_t)size;
    entry->first_size = (uint32_t)first.n;
    entry->second_size = (uint32_t)second.n;
    if (first.n || second.n)
        tl_copy_padded(tl_copy_padded(entry->members, first), second);
    return entry;
}

void tl_tally_pair(struct tl_tally *tally, const struct tl_end *send, const struct tl_end *recv,
                   bool shown)
{
    struct entry *entry = new_entry(tally, send->members, recv->members);
    entry->kind = shown ? SHOWN : COUNTED;
    tl_flow_between(tally->catalog, send, recv, &entry->flow);
}

void tl_tally_unpaired(struct tl_tally *tally, const struct tl_end *end, int change)
{
    struct entry *entry =
        new_entry(tally, end->members, tl_str_after(end->members, end->members.n));
    entry->kind = UNPAIRED;
    entry->unpaired = tl_unpaired_of(end, change);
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
        struct tl_flow flow;
        tl_flow_unpack(&all->flows, sorted->payload.p, &flow);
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
