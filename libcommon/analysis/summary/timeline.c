#include "analysis/summary/timeline.h"

#include "base/json_write.h"

/* Without --detail the budget is in bytes, so that large arguments cannot swell a report. */
enum { DEFAULT_BYTES = 3200000, BYTES_PER_SPAN = 32, LARGEST_ARGS = 64 << 10 };
enum {
    BUCKET_BUDGET = 128 << 10,
    ASYNC_BUCKET_BUDGET = 16 << 10,
    FEWEST_BUCKETS = 4,
    MOST_BUCKETS = 1024
};

void tl_timeline_set_detail(struct tl_timeline *timeline, int64_t detail)
{
    timeline->detail = detail;
    timeline->longest.budget = detail == TL_DETAIL_DEFAULT ? DEFAULT_BYTES : detail;
    timeline->longest.has_bar = false;
    timeline->longest.cost = (int64_t)timeline->longest.count;
    TL_EACH_KEPT (kept, timeline->longest)
        kept->cost = 1;
}

static void start(void *state, struct tl_summary_context *context)
{
    ((struct tl_timeline *)state)->context = context;
    tl_timeline_set_detail(state, context->options->detail);
}

struct tl_timeline_row *tl_timeline_row(struct tl_timeline *timeline, const struct tl_track *track)
{
    struct tl_timeline_row **row = TL_SLOT(timeline->by_track, track->id.index);
    if (TL_UNLIKELY(!*row)) {
        bool is_async = track->kind == TL_TRACK_ASYNC;
        timeline->limits[is_async] =
            tl_share_of(is_async ? ASYNC_BUCKET_BUDGET : BUCKET_BUDGET, ++timeline->rows[is_async],
                        FEWEST_BUCKETS, MOST_BUCKETS);
        *row = tl_alloc(sizeof **row);
        **row = (struct tl_timeline_row){.track = track,
                                         .track_hash = tl_hash(0, track->id.text),
                                         .first = INT64_MAX,
                                         .last = INT64_MIN,
                                         .density.columns = TL_DENSITY_COLUMNS,
                                         .limit = &timeline->limits[is_async]};
    }
    return *row;
}

void tl_timeline_count(struct tl_timeline_row *row, const struct tl_brief *span)
{
    int64_t end = span->ts + span->dur, busy_from = span->busy_from;
    row->count++;
    row->first = TL_MIN(row->first, span->ts);
    row->last = TL_MAX(row->last, end);
    int64_t *bucket = tl_buckets_at(&row->density, *row->limit, span->ts);
    bucket[TL_DENSITY_STARTS]++;
    if (TL_UNLIKELY(span->open))
        return;
    if (TL_LIKELY(span->ts >> row->density.shift == end >> row->density.shift)) {
        bucket[TL_DENSITY_STACKED] += span->dur;
        bucket[TL_DENSITY_BUSY] += end - busy_from;
    } else {
        tl_buckets_add(&row->density, *row->limit, TL_DENSITY_STACKED, span->ts, end);
        tl_buckets_add(&row->density, *row->limit, TL_DENSITY_BUSY, busy_from, end);
    }
}

/* A child as long as its parent has its lot too, and being later, is dropped first. */
static struct tl_standing standing_of(const struct tl_timeline_row *row,
                                      const struct tl_event *span)
{
    return (struct tl_standing){span->dur, tl_hash_number(row->track_hash, (uint64_t)span->ts)};
}

void tl_timeline_offer(struct tl_timeline *timeline, struct tl_timeline_row *row,
                       const struct tl_event *span, struct tl_str members)
{
    size_t cost = timeline->detail == TL_DETAIL_DEFAULT ? BYTES_PER_SPAN + members.n : 1;
    struct tl_timeline_span *kept =
        tl_longest_offer(&timeline->longest, standing_of(row, span), (uint32_t)cost,
                         offsetof(struct tl_timeline_span, members) + members.n);
    if (!kept)
        return;
    kept->track = row->track->id.index;
    kept->ts = span->ts;
    kept->self = span->self;
    kept->depth = span->depth;
    kept->is_node = span->node != NULL;
    kept->subject = span->node ? span->node->id.index : span->name->index;
    kept->cat = span->cat_json.p
                    ? tl_catalog_name(timeline->context->catalog, span->cat_json)->index + 1
                    : 0;
    kept->activity = (uint8_t)span->activity;
    kept->work_class = (uint8_t)span->work_class;
    tl_copy(kept->members, members);
}

static struct tl_str other_members(struct tl_timeline *timeline, const struct tl_event *span)
{
    struct tl_buf *members = &timeline->members;
    members->n = 0;
    tl_put_int(members, "step", span->step);
    tl_put_int(members, "cpu_dur", span->cpu_dur);
    tl_put_int(members, "launched", span->launched);
    tl_put_json(members, "id", span->id_json);
    if (span->track->kind == TL_TRACK_CPU) {
        tl_put_json(members, "pid", span->pid_json);
        tl_put_json(members, "tid", span->tid_json);
    }
    if (span->open)
        tl_put_bool(members, "open", true);
    if (timeline->detail == TL_DETAIL_DEFAULT && span->args_json.n > LARGEST_ARGS)
        tl_put_int(members, "args_omitted", (int64_t)span->args_json.n);
    else
        tl_put_json(members, "args", span->args_json);
    return tl_buf_text(members);
}

static void on_span(void *state, const struct tl_event *span, int64_t busy_from)
{
    struct tl_timeline *timeline = state;
    (void)busy_from;
    if (tl_longest_may_keep(&timeline->longest, span->dur))
        tl_timeline_offer(timeline, tl_timeline_row(timeline, span->track), span,
                          other_members(timeline, span));
}

static void on_briefs(void *state, const struct tl_brief *spans, size_t count)
{
    struct tl_timeline_row *rows[TL_BRIEFS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        rows[i] = tl_timeline_row(state, spans[i].track);
        tl_buckets_fetch(&rows[i]->density);
    }
    for (size_t i = 0; i < count; i++)
        tl_timeline_count(rows[i], &spans[i]);
}

static void release(void *state)
{
    struct tl_timeline *timeline = state;
    TL_EACH (row, timeline->by_track) {
        if (*row)
            tl_buckets_free(&(*row)->density);
        free(*row);
    }
    free(timeline->by_track.at);
    tl_longest_free(&timeline->longest);
    tl_buf_free(&timeline->members);
}

const struct tl_fold tl_fold_timeline = {.size = sizeof(struct tl_timeline),
                                         .start = start,
                                         .span = on_span,
                                         .briefs = on_briefs,
                                         .result_type = "timeline",
                                         .merge = tl_timeline_merge,
                                         .write = tl_timeline_write,
                                         .free = release};
