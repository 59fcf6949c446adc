/* `overview`: load over time, for each process, device and CPU. */
#include "analysis/buckets.h"
#include "analysis/summary/fold.h"
#include "base/json_write.h"
#include "base/map.h"

enum { BUCKET_BUDGET = 64 << 10, FEWEST_BUCKETS = 8, MOST_BUCKETS = 512 };

static const char *const columns[] = {"busy"};

struct row {
    struct tl_key key; /* its key fields, as members */
    const struct tl_source *source;
    const struct tl_key *pid; /* its JSON, or NULL */
    struct tl_buckets busy;
};

struct overview {
    struct tl_catalog *catalog;
    struct tl_table rows;
    TL_VEC(struct row *) by_track;
    struct tl_map by_source_and_pid;
    struct tl_buf key;
    size_t limit;
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct overview *)state)->catalog = context->catalog;
}

static struct row *find_row(struct overview *overview, const struct tl_source *source,
                            struct tl_str kind, struct tl_str pid, int64_t cpu)
{
    overview->key.n = 0;
    tl_put_text(&overview->key, "source", source->id.text);
    tl_put_text(&overview->key, "kind", kind);
    tl_put_json(&overview->key, "pid", pid);
    tl_put_int(&overview->key, "cpu", cpu);
    bool is_new;
    struct row *row =
        tl_table_get(&overview->rows, tl_buf_text(&overview->key), sizeof *row, &is_new);
    if (is_new) {
        row->source = source;
        row->pid = pid.n ? tl_catalog_name(overview->catalog, pid) : NULL;
        row->busy.columns = TL_COUNT(columns);
        overview->limit =
            tl_share_of(BUCKET_BUDGET, overview->rows.all.n, FEWEST_BUCKETS, MOST_BUCKETS);
    }
    return row;
}

static struct row *row_of_track(struct overview *overview, const struct tl_track *track)
{
    if (track->kind == TL_TRACK_CPU)
        return find_row(overview, track->source, TL_STR("cpu"), TL_NO_STR, track->cpu);
    return find_row(overview, track->source,
                    track->kind == TL_TRACK_DEVICE ? TL_STR("device") : TL_STR("thread"),
                    track->pid, TL_NONE);
}

static struct row *row_of_task(struct overview *overview, const struct tl_brief *span)
{
    const struct tl_source *source = span->track->source;
    uint64_t key = tl_map_key(source->id.index, span->name->index);
    struct row *row = tl_map_get(&overview->by_source_and_pid, key);
    if (TL_UNLIKELY(!row)) {
        row = find_row(overview, source, TL_STR("scheduled"), span->name->text, TL_NONE);
        tl_map_put(&overview->by_source_and_pid, key, row);
    }
    return row;
}

static void on_briefs(void *state, const struct tl_brief *spans, size_t count)
{
    struct overview *overview = state;
    struct load {
        struct row *row;
        const struct tl_brief *span;
    } loads[2 * TL_BRIEFS_AT_ONCE], *end = loads;
    for (const struct tl_brief *span = spans; span < spans + count; span++) {
        const struct tl_track *track = span->track;
        /* A thread's further lanes overlap its first, and a thread is not busy twice. */
        if (span->busy_from == span->ts + span->dur || track->lane ||
            !(tl_track_does_work(track->kind) || track->kind == TL_TRACK_CPU))
            continue;
        struct row **row = TL_SLOT(overview->by_track, track->id.index);
        if (TL_UNLIKELY(!*row))
            *row = row_of_track(overview, track);
        *end++ = (struct load){*row, span};
        if (track->kind == TL_TRACK_CPU)
            *end++ = (struct load){row_of_task(overview, span), span};
    }
    for (const struct load *load = loads; load < end; load++)
        tl_buckets_fetch(&load->row->busy);
    for (const struct load *load = loads; load < end; load++)
        tl_buckets_add(&load->row->busy, overview->limit, 0, load->span->busy_from,
                       load->span->ts + load->span->dur);
}

static void merge(void *state, struct tl_fields *result)
{
    struct overview *overview = state;
    const struct tl_source *source = tl_field_source(overview->catalog, result, "source");
    if (!source)
        return;
    struct row *row = find_row(overview, source, tl_field_text(result, "kind"),
                               tl_field_json(result, "pid"), tl_field_int(result, "cpu", TL_NONE));
    tl_buckets_read(&row->busy, overview->limit, result, columns);
}

static void write_rows(void *state, struct tl_buf *out)
{
    struct overview *overview = state;
    void **rows = tl_table_sorted(&overview->rows);
    for (size_t i = 0; i < overview->rows.all.n; i++) {
        const struct row *row = rows[i];
        int64_t total = 0;
        for (uint32_t bucket = 0; bucket < row->busy.count; bucket++)
            total += row->busy.cells[bucket];
        tl_record_open(out, "overview");
        tl_buf_add(out, row->key.text);
        if (row->pid)
            tl_put_text(out, "process",
                        tl_catalog_process_name(overview->catalog, row->source, row->pid->text));
        tl_put_int(out, "total", total);
        tl_buckets_put(out, &row->busy, overview->limit, columns);
        tl_record_close(out);
    }
    free(rows);
}

static void release(void *state)
{
    struct overview *overview = state;
    TL_EACH (row, overview->rows.all)
        tl_buckets_free(&((struct row *)*row)->busy);
    tl_table_free(&overview->rows);
    free(overview->by_track.at);
    tl_map_free(&overview->by_source_and_pid);
    tl_buf_free(&overview->key);
}

const struct tl_fold tl_fold_overview = {.size = sizeof(struct overview),
                                         .start = start,
                                         .briefs = on_briefs,
                                         .result_type = "overview",
                                         .merge = merge,
                                         .write = write_rows,
                                         .free = release};
