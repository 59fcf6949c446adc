/* The stage of tl-flowpair. */
#include "analysis/flows/match.h"
#include "analysis/flows/tally.h"
#include "analysis/ranks/ranks.h"

enum { FLOWS_IN_A_REPORT = 20000, MOST_CARRIED = 1 << 18 };

struct flowpair {
    struct tl_stage stage;
    struct tl_reader *reader;
    bool for_report;
    struct tl_ends ends;
    struct tl_matcher matcher;
    struct tl_ranks *ranks;
    struct tl_tally tally;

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
        struct tl_flows *flows = &tl_tally_wait(&flowpair->tally)->flows;
        if (tl_flow_read(flows, flowpair->reader, &flow))
            tl_flows_keep(flows, &flow);
    } else if (tl_str_is(record->type, "flow_stat")) {
        struct tl_tallied *all = tl_tally_wait(&flowpair->tally);
        if ((fields = tl_reader_fields(flowpair->reader)))
            tl_traffic_merge(&all->traffic, fields, &all->clocks);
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
    tl_tally_pair(&flowpair->tally, send, recv, tl_ranks_on_pair(flowpair->ranks, send, recv));
}

static void on_retry(void *context, const struct tl_end *end)
{
    tl_tally_unpaired(&((struct flowpair *)context)->tally, end, -1);
}

static void on_leave(void *context, const struct tl_end *end)
{
    struct flowpair *flowpair = context;
    tl_tally_unpaired(&flowpair->tally, end, 1);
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

static void snapshot(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    struct flowpair *flowpair = (struct flowpair *)stage;
    flowpair->out = out;
    flowpair->final = final;
    flowpair->carried = 0;
    if (final)
        tl_ranks_release_ends(flowpair->ranks);
    tl_match_ends(&flowpair->ends, &flowpair->matcher);
    struct tl_tallied *all = tl_tally_correct(&flowpair->tally);
    tl_clocks_write(&all->clocks, &flowpair->reader->catalog, TL_FLOWPAIR_STAGE, out);
    if (final)
        tl_ranks_write(flowpair->ranks, &all->clocks, out);
    tl_traffic_write(&all->traffic, out);
    tl_flows_write(&all->flows, &all->clocks, out, final);
}

static void release(struct tl_stage *stage)
{
    struct flowpair *flowpair = (struct flowpair *)stage;
    tl_ranks_free(flowpair->ranks);
    tl_ends_free(&flowpair->ends);
    tl_tally_free(&flowpair->tally);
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
                                  .tally = tl_tally_new(catalog, detail)};
    flowpair->ranks = tl_ranks_new(reader, options, &flowpair->ends, &flowpair->matcher);
    return &flowpair->stage;
}
