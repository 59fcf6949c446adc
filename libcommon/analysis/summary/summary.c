/* The stage of tl-summarize: hands each record to the folds that are about it. */
#include "analysis/summary/fold.h"

/* Results are written in this order. */
/* clang-format off */
#define FOLDS(X) \
    X(stats) X(stacks) X(counters) X(timeline) X(overview) X(threads) X(links) X(programs) \
    X(devices) X(hotspots) X(stragglers) X(memory)
/* clang-format on */

#define X(name) extern const struct tl_fold tl_fold_##name;
FOLDS(X)
#undef X

static const struct tl_fold *const folds[] = {
#define X(name) &tl_fold_##name,
    FOLDS(X)
#undef X
};

struct summary {
    struct tl_stage stage;
    struct tl_summary_context context;
    void *states[TL_COUNT(folds)];
    TL_VEC(struct tl_cover) work; /* by track */
    struct tl_brief briefs[TL_BRIEFS_AT_ONCE];
    size_t brief_count;
};

static void add_briefs(struct summary *summary)
{
    for (size_t i = 0; i < TL_COUNT(folds); i++)
        if (folds[i]->briefs)
            folds[i]->briefs(summary->states[i], summary->briefs, summary->brief_count);
    summary->brief_count = 0;
}

static void add_span(struct summary *summary, const struct tl_event *span)
{
    int64_t busy_from = tl_busy_from(TL_SLOT(summary->work, span->track->id.index), span);
#pragma GCC unroll 16
    for (size_t i = 0; i < TL_COUNT(folds); i++)
        if (folds[i]->span)
            folds[i]->span(summary->states[i], span, busy_from);
    summary->briefs[summary->brief_count++] = tl_brief_of(span, busy_from);
    if (summary->brief_count == TL_BRIEFS_AT_ONCE)
        add_briefs(summary);
}

static void add_counter(struct summary *summary, const struct tl_event *counter)
{
    for (size_t i = 0; i < TL_COUNT(folds); i++)
        if (folds[i]->counter)
            folds[i]->counter(summary->states[i], counter);
}

static bool merge_result(struct summary *summary, struct tl_str type)
{
    for (size_t i = 0; i < TL_COUNT(folds); i++) {
        for (const char *const *redrawn = folds[i]->redrawn_types; redrawn && *redrawn; redrawn++)
            if (tl_str_is(type, *redrawn))
                return true;
        if (!folds[i]->result_type || !tl_str_is(type, folds[i]->result_type))
            continue;
        struct tl_fields *fields = tl_reader_fields(summary->context.reader);
        if (!fields ||
            (tl_field_json(fields, "stage").p && !tl_field_is(fields, "stage", TL_SUMMARY_STAGE)))
            return false;
        if (folds[i]->merge)
            folds[i]->merge(summary->states[i], fields);
        return true;
    }
    return false;
}

static bool push(struct tl_stage *stage, const struct tl_record *record)
{
    struct summary *summary = (struct summary *)stage;
    const struct tl_event *event = NULL;
    for (size_t i = 0; record->kind >= TL_DECLARATION && i < TL_COUNT(folds); i++)
        if (folds[i]->notice)
            folds[i]->notice(summary->states[i], record);
    if (record->kind != TL_SPAN && record->kind != TL_COUNTER)
        return record->kind == TL_OTHER_RECORD && merge_result(summary, record->type);
    if ((event = tl_read_event(summary->context.reader)))
        (record->kind == TL_SPAN ? add_span : add_counter)(summary, event);
    return true;
}

static void snapshot(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    struct summary *summary = (struct summary *)stage;
    (void) final;
    add_briefs(summary);
    for (size_t i = 0; i < TL_COUNT(folds); i++)
        folds[i]->write(summary->states[i], out);
}

static void release(struct tl_stage *stage)
{
    struct summary *summary = (struct summary *)stage;
    for (size_t i = 0; i < TL_COUNT(folds); i++) {
        if (folds[i]->free)
            folds[i]->free(summary->states[i]);
        free(summary->states[i]);
    }
    free(summary->work.at);
    free(summary);
}

struct tl_stage *tl_summary_new(struct tl_reader *reader, const struct tl_stage_options *options)
{
    struct summary *summary = tl_alloc(sizeof *summary);
    summary->stage = (struct tl_stage){push, snapshot, release};
    summary->context = (struct tl_summary_context){
        .reader = reader, .catalog = &reader->catalog, .options = options};
    for (size_t i = 0; i < TL_COUNT(folds); i++) {
        summary->states[i] = tl_alloc(folds[i]->size);
        if (folds[i]->start)
            folds[i]->start(summary->states[i], &summary->context);
    }
    return &summary->stage;
}
