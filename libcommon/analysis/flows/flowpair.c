/* The stage of tl-flowpair. */
#include "analysis/flows/match.h"
#include "analysis/flows/traffic.h"
#include "analysis/ranks/ranks.h"

enum { FLOWS_IN_A_REPORT = 20000, MOST_CARRIED = 1 << 18 };

struct flowpair {
    struct tl_stage stage;
    struct tl_reader *reader;
    bool for_report;
    struct tl_ends ends;
    struct tl_matcher matcher;
    struct tl_ranks *ranks;
    struct tl_flows flows;
    struct tl_traffic traffic;
    struct tl_clocks clocks;
    struct tl_sorter crossing; /* flows whose latency waits for the clocks */
    uint64_t crossing_count;

    /* During a snapshot. */
    struct tl_buf *out;
    bool final;
    size_t carried;
};

static bool push(struct tl_stage *stage, const struct tl_record *record)
{
    struct flowpair *flowpair = (struct flowpair *)stage;
    struct tl_fields *fields;
    struct tl_flow flow;
    if (record->kind == TL_ENDPOINT) {
        struct tl_end end;
        if (tl_end_read(&flowpair->ends, flowpair->reader, &end) &&
            !tl_ranks_take_end(flowpair->ranks, &end))
            tl_ends_add(&flowpair->ends, &end);
    } else if (record->kind != TL_OTHER_RECORD) {
        return false;
    } else if (tl_str_is(record->type, "flow")) {
        if (tl_flow_read(flowpair->reader, &flow))
            tl_flows_keep(&flowpair->flows, &flow);
    } else if (tl_str_is(record->type, "flow_stat")) {
        if ((fields = tl_reader_fields(flowpair->reader)))
            tl_traffic_merge(&flowpair->traffic, fields, &flowpair->clocks);
    } else if (tl_str_is(record->type, "finding")) { /* like clocks, drawn afresh */
        return (fields = tl_reader_fields(flowpair->reader)) &&
               tl_field_is(fields, "stage", TL_FLOWPAIR_STAGE);
    } else {
        return tl_str_is(record->type, "clock") || tl_ranks_take_record(flowpair->ranks, record);
    }
    return true;
}

static void on_pair(void *context, const struct tl_end *send, const struct tl_end *recv)
{
    struct flowpair *flowpair = context;
    struct tl_flow flow;
    tl_flow_between(&flowpair->reader->catalog, send, recv, &flow);
    if (tl_ranks_on_pair(flowpair->ranks, send, recv))
        tl_flows_keep(&flowpair->flows, &flow);
    if (send->track->source == recv->track->source) {
        tl_traffic_add(&flowpair->traffic, &flow, 0);
        return;
    }
    tl_clocks_bound(&flowpair->clocks, send->track->source, recv->track->source,
                    tl_flow_raw_latency(&flow));
    tl_sorter_add(&flowpair->crossing, (struct tl_sort_key){{flowpair->crossing_count++}},
                  tl_flow_pack(tl_sorter_room(&flowpair->crossing, TL_PACKED_FLOW), &flow));
}

static void on_retry(void *context, const struct tl_end *end)
{
    tl_traffic_unpaired(&((struct flowpair *)context)->traffic, end, -1);
}

static void on_leave(void *context, const struct tl_end *end)
{
    struct flowpair *flowpair = context;
    tl_traffic_unpaired(&flowpair->traffic, end, 1);
    if (!flowpair->for_report)
        tl_end_write(flowpair->out, end);
    /* An end gets a second chance, and more only while few are waiting: a live run may never end.
     */
    if (!flowpair->final && (!end->counted || flowpair->carried++ < MOST_CARRIED)) {
        struct tl_end again = *end;
        again.counted = true;
        tl_ends_add(&flowpair->ends, &again);
    }
}

static void add_crossing_flows(struct flowpair *flowpair)
{
    struct tl_merge *merge = tl_merge_new(&flowpair->crossing);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct tl_flow flow = tl_flow_unpack(&flowpair->reader->catalog, sorted->payload.p);
        tl_traffic_add(&flowpair->traffic, &flow,
                       tl_clocks_correction(&flowpair->clocks, flow.from.track->source,
                                            flow.to.track->source));
    }
    tl_merge_free(merge);
}

static void snapshot(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    struct flowpair *flowpair = (struct flowpair *)stage;
    flowpair->out = out;
    flowpair->final = final;
    flowpair->carried = 0;
    if (final)
        tl_ranks_release_ends(flowpair->ranks);
    tl_match_ends(&flowpair->ends, &flowpair->matcher);
    tl_clocks_solve(&flowpair->clocks);
    tl_traffic_correct(&flowpair->traffic, &flowpair->clocks);
    add_crossing_flows(flowpair);
    tl_clocks_write(&flowpair->clocks, &flowpair->reader->catalog, TL_FLOWPAIR_STAGE, out);
    if (final)
        tl_ranks_write(flowpair->ranks, &flowpair->clocks, out);
    tl_traffic_write(&flowpair->traffic, out);
    tl_flows_write(&flowpair->flows, &flowpair->clocks, out, final);
}

static void release(struct tl_stage *stage)
{
    struct flowpair *flowpair = (struct flowpair *)stage;
    tl_ranks_free(flowpair->ranks);
    tl_ends_free(&flowpair->ends);
    tl_flows_free(&flowpair->flows);
    tl_traffic_free(&flowpair->traffic);
    tl_clocks_free(&flowpair->clocks);
    tl_sorter_free(&flowpair->crossing);
    free(flowpair);
}

struct tl_stage *tl_flowpair_new(struct tl_reader *reader, const struct tl_stage_options *options)
{
    int64_t detail = options->detail;
    if (detail == TL_DETAIL_DEFAULT)
        detail = options->for_report ? FLOWS_IN_A_REPORT : TL_DETAIL_ALL;
    struct tl_catalog *catalog = &reader->catalog;
    struct flowpair *flowpair = tl_alloc(sizeof *flowpair);
    *flowpair = (struct flowpair){.stage = {push, snapshot, release},
                                  .reader = reader,
                                  .for_report = options->for_report,
                                  .ends.catalog = catalog,
                                  .matcher = {on_retry, on_pair, on_leave, flowpair},
                                  .flows = {.catalog = catalog,
                                            .keeps_all = detail == TL_DETAIL_ALL,
                                            .longest.budget = detail},
                                  .traffic.catalog = catalog};
    flowpair->ranks = tl_ranks_new(reader, options, &flowpair->ends, &flowpair->matcher);
    return &flowpair->stage;
}
