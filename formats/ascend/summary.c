/* Ascend ranks that come without their timelines, which are large and often left behind.
 *
 * A step summary is already a `device_stat`. Communication operators become spans and calls, and
 * since the summary gives only a step's length, the step is taken to end with its last operator.
 * Without operators, the summary is also the `rank_stat`. */
#include "ascend/summary.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "base/map.h"

struct step {
    int64_t rank, number, ns[ASCEND_COLUMNS];
    const struct ascend_row *row;
};

struct stage {
    struct tl_key list;
    TL_VEC(int64_t) ranks;
};

struct cluster {
    struct tl_decoding *decoding;
    struct ascend_summary summary;
    TL_VEC(struct step) steps;
    struct tl_table stages; /* in order */
    struct tl_map places;   /* by rank: a size_t, its place in its stage */
};

/* "(0, 1, 2, 3)". The ranks that were found in no stage share a row with "()". */
static void add_stage(struct cluster *cluster, struct tl_str list)
{
    if (list.n <= strlen("()"))
        return;
    bool is_new;
    struct stage *stage = tl_table_get(&cluster->stages, list, sizeof *stage, &is_new);
    while (is_new && list.n) {
        int64_t rank = rank_take_number(&list);
        if (rank == TL_NONE) {
            list = tl_str_after(list, 1);
            continue;
        }
        size_t *place = tl_arena_alloc(&cluster->summary.texts, sizeof *place);
        *place = stage->ranks.n;
        tl_map_put(&cluster->places, (uint64_t)rank, place);
        *TL_APPEND(stage->ranks) = rank;
    }
}

static void add_row(struct cluster *cluster, const struct ascend_row *row)
{
    if (!row->is_cut && tl_str_is(row->cells[ASCEND_TYPE], "stage")) {
        add_stage(cluster, row->cells[ASCEND_INDEX]);
        return;
    }
    struct step step = {ascend_number(row->cells[ASCEND_INDEX], 0),
                        ascend_number(row->cells[ASCEND_STEP], 0), .row = row};
    bool is_valid = !row->is_cut && (step.rank != TL_NONE || !row->cells[ASCEND_TYPE].p);
    for (int column = ASCEND_COMPUTING; column < ASCEND_COLUMNS; column++) {
        step.ns[column] = ascend_number(row->cells[column], ASCEND_US);
        is_valid &= column == ASCEND_PREPARING || (uint64_t)step.ns[column] < TL_LATEST >> 20;
    }
    if (is_valid)
        *TL_APPEND(cluster->steps) = step;
    else
        tl_job_fail(&cluster->decoding->job, row->file, "bad_row",
                    "%s:%" PRIu64 ": expected a step's times in microseconds", row->file,
                    row->line);
}

/* Their rows come in the order in which the ranks' folders were listed. */
static int by_first_rank(const void *a, const void *b)
{
    const struct stage *x = *(void *const *)a, *y = *(void *const *)b;
    int order = TL_ORDER(x->ranks.n ? *x->ranks.at : 0, y->ranks.n ? *y->ranks.at : 0);
    return order ? order : tl_str_compare(x->list.text, y->list.text);
}

static int by_rank_and_step(const void *a, const void *b)
{
    const struct step *x = a, *y = b;
    return x->rank != y->rank       ? TL_ORDER(x->rank, y->rank)
           : x->number != y->number ? TL_ORDER(x->number, y->number)
                                    : TL_ORDER(x->row, y->row);
}

static void drop_repeated_steps(struct cluster *cluster)
{
    size_t kept = 0;
    TL_EACH (step, cluster->steps) {
        const struct step *before = kept ? &cluster->steps.at[kept - 1] : NULL;
        if (before && before->rank == step->rank && before->number == step->number)
            tl_job_fail(&cluster->decoding->job, step->row->file, "duplicate_source",
                        "%s:%" PRIu64 ": this step comes twice, and is left out; %s has it too",
                        step->row->file, step->row->line, before->row->file);
        else
            cluster->steps.at[kept++] = *step;
    }
    cluster->steps.n = kept;
}

/* The ranks that have the same place in each stage. */
static void add_pipeline(const struct cluster *cluster, struct rank *rank)
{
    const size_t *place = tl_map_get(&cluster->places, (uint64_t)rank->number);
    if (!place || cluster->stages.all.n < 2)
        return;
    TL_EACH (stage, cluster->stages.all)
        if (((struct stage *)*stage)->ranks.n != ((struct stage *)*cluster->stages.all.at)->ranks.n)
            return;
    struct tl_buf members = {0};
    TL_EACH (stage, cluster->stages.all)
        tl_buf_printf(&members, "%c%" PRId64, members.n ? ',' : '[',
                      ((struct stage *)*stage)->ranks.at[*place]);
    tl_buf_putc(&members, ']');
    char *name = tl_format("pipeline%zu", *place);
    rank_group(rank, tl_str_of(name), TL_STR("pp"), tl_buf_text(&members));
    free(name);
    tl_buf_free(&members);
}

static int64_t length_of(const struct step *step)
{
    const int64_t *ns = step->ns;
    return ns[ASCEND_COMPUTING] + ns[ASCEND_COMMUNICATION] - ns[ASCEND_OVERLAPPED] +
           ns[ASCEND_FREE];
}

static void write_device_stat(struct tl_recorder *recorder, const struct step *step)
{
    struct tl_buf *out = tl_recorder_open(recorder, "device_stat");
    tl_put_int(out, "step", step->number);
    tl_put_int(out, "compute", step->ns[ASCEND_COMPUTING]);
    tl_put_int(out, "comm", step->ns[ASCEND_COMMUNICATION]);
    tl_put_int(out, "overlap", step->ns[ASCEND_OVERLAPPED]);
    tl_put_int(out, "non_compute", step->ns[ASCEND_COMMUNICATION] - step->ns[ASCEND_OVERLAPPED]);
    tl_put_int(out, "idle", step->ns[ASCEND_FREE]);
    tl_put_int(out, "preparing", step->ns[ASCEND_PREPARING]);
    tl_record_close(out);
}

static void write_rank_stat(struct tl_recorder *recorder, const struct step *step)
{
    struct tl_buf *out = tl_recorder_open(recorder, "rank_stat");
    tl_put_int(out, "step", step->number);
    tl_put_int(out, "dur", length_of(step));
    tl_put_int(out, "wait",
               TL_MAX(step->ns[ASCEND_COMMUNICATION] - step->ns[ASCEND_OVERLAPPED],
                      step->ns[ASCEND_BUBBLE]));
    tl_put_int(out, "p2p_wait", step->ns[ASCEND_BUBBLE] ? step->ns[ASCEND_BUBBLE] : TL_NONE);
    tl_put_int(out, "bubble", step->ns[ASCEND_BUBBLE]);
    tl_put_bool(out, "async", true);
    tl_put_int(out, "busy", step->ns[ASCEND_COMPUTING]);
    tl_record_close(out);
}

static void add_operator(struct rank *rank, const struct ascend_operator *op)
{
    struct tl_feed *feed = tl_recorder_feed(rank->recorder);
    struct rank_call call =
        RANK_CALL(.ts = op->ts, .dur = op->dur, .name = tl_feed_label(feed, op->name));
    ascend_describe_call(rank, &call, TL_NO_STR, (struct ascend_ends){0}, TL_NO_STR);
    call.key += call.key ? (uint64_t)op->step : 0; /* its steps may be from several recordings */
    call.track = ascend_group_track(feed, tl_feed_label(feed, call.group->name.text));
    tl_feed_span(feed, &(struct tl_span_event){
                           .track = call.track, .ts = call.ts, .dur = call.dur, .name = call.name});
    *TL_APPEND(rank->calls) = call;
}

/* False if the step has no operators. */
static bool place_step(const struct cluster *cluster, struct rank *rank, const struct step *step)
{
    int64_t start = INT64_MAX, end = INT64_MIN;
    TL_EACH (op, cluster->summary.operators) {
        if (op->step != step->number || op->file != step->row->file)
            continue;
        add_operator(rank, op);
        if (op->ts != TL_NONE && op->dur >= 0) {
            start = TL_MIN(start, op->ts);
            end = TL_MAX(end, op->ts + op->dur);
        }
    }
    if (start > end)
        return false;
    start = TL_MIN(start, end - length_of(step));
    tl_feed_touch(tl_recorder_feed(rank->recorder), start);
    struct tl_buf members = {0};
    tl_put_int(&members, "compute", step->ns[ASCEND_COMPUTING]);
    tl_put_int(&members, "overlap", step->ns[ASCEND_OVERLAPPED]);
    rank_mark_numbered_step(rank->recorder, step->number, start, end - start,
                            tl_buf_text(&members));
    tl_buf_free(&members);
    return true;
}

static void write_rank(const struct cluster *cluster, const struct step *steps, size_t count)
{
    const char *path = steps->row->file;
    struct tl_recorder *recorder = tl_recorder_new(&cluster->decoding->job, "ascend-summary",
                                                   strcmp(path, "-") == 0 ? "stdin" : path);
    struct rank rank = RANK(recorder);
    rank_set_number(&rank, steps->rank);
    ascend_read_side_files(&rank, path);
    add_pipeline(cluster, &rank);
    struct step whole = {.number = TL_NONE, .ns[ASCEND_PREPARING] = TL_NONE};
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->number != TL_NONE)
            write_device_stat(recorder, step);
        if (!place_step(cluster, &rank, step))
            write_rank_stat(recorder, step);
        for (int column = ASCEND_COMPUTING; column < ASCEND_PREPARING; column++)
            whole.ns[column] += step->ns[column];
    }
    write_device_stat(recorder, &whole);
    if (steps == cluster->steps.at)
        tl_recorder_problem(recorder, "no_timeline", NULL,
                            "only the profiler's summaries are here; passes and kernels need "
                            "trace_view.json or ascend_pytorch_profiler_N.db");
    rank_close(&rank);
    tl_recorder_close(recorder);
}

static void decode(struct tl_decoding *decoding)
{
    struct cluster cluster = {.decoding = decoding};
    TL_EACH (file, decoding->files) {
        size_t before = cluster.summary.rows.n;
        ascend_read_summary(decoding, file, &cluster.summary);
        if (cluster.summary.rows.n == before)
            tl_job_fail(&decoding->job, file->path, "no_events",
                        "%s:0: expected a step summary with at least one step", file->path);
    }
    TL_EACH (row, cluster.summary.rows)
        add_row(&cluster, row);
    TL_SORT(cluster.stages.all, by_first_rank);
    TL_SORT(cluster.steps, by_rank_and_step);
    drop_repeated_steps(&cluster);
    for (size_t first = 0, i = 1; i <= cluster.steps.n; i++) {
        if (i == cluster.steps.n || cluster.steps.at[i].rank != cluster.steps.at[first].rank) {
            write_rank(&cluster, cluster.steps.at + first, i - first);
            first = i;
        }
    }
    TL_EACH (stage, cluster.stages.all)
        free(((struct stage *)*stage)->ranks.at);
    tl_table_free(&cluster.stages);
    tl_map_free(&cluster.places);
    free(cluster.steps.at);
    free(cluster.summary.rows.at);
    free(cluster.summary.operators.at);
    tl_arena_free(&cluster.summary.texts);
}

const struct tl_format tl_format_ascend_summary = {.name = "ascend-summary",
                                                   .sniff = ascend_is_summary,
                                                   .decode = decode,
                                                   .place = ascend_place,
                                                   .explain = ascend_explain,
                                                   .is_side_file = ascend_is_side_file};
