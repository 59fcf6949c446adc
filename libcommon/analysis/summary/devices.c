/* `device_stat`: where the time of each source's devices goes, in all and step by step.
 *
 * A source is summarized whole, so an earlier result is kept as it is. */
#include "analysis/finding.h"
#include "analysis/summary/fold.h"
#include "base/json_write.h"
#include "base/pack.h"
#include "base/sorter.h"
#include "base/units.h"

/* The cut-offs are HolisticTraceAnalysis's. */
enum { SHORT_GAP_NS = 30000, LONG_LAUNCH_NS = 50000, LONG_DELAY_NS = 100000, TOP_KERNELS = 10 };
enum { HOST_WAIT, KERNEL_WAIT, OTHER_WAIT, CAUSES };
static const char *const cause_keys[CAUSES] = {"idle_host", "idle_kernel", "idle_other"};

struct work {
    int64_t ts, dur, step, launched, launch_dur;
    uint32_t track, name;
    uint64_t work_class;
};

/* Of intervals that come in order of their starts. */
struct covered {
    int64_t length, end;
    bool any;
};

/* The work of a source, one of its steps or one of its streams. */
struct tally {
    struct tl_key key;
    int64_t step, count, first, idle[CAUSES], unrecorded;
    struct covered all, compute, comm, memory, compute_or_comm;
    int64_t launches, delay, longest_delay, long_delays, long_launches, short_kernels;
};

struct kernel {
    struct tl_key key;
    const struct tl_key *name;
    uint64_t work_class;
    int64_t count, total, min, max;
};

struct result {
    struct tl_key source_and_step;
    struct tl_str line;
    int64_t step_start;
};

struct devices {
    struct tl_summary_context *context;
    struct tl_sorter work;          /* by source and time */
    const struct tl_source *latest; /* to add work */
    bool is_mixed;                  /* with that of an earlier source */
    struct tl_table results;
    struct tl_buf text;
    /* The source in hand. */
    struct tally whole;
    int64_t paused; /* when its latest gap between recordings began */
    struct tl_table steps, streams, kernels;
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct devices *)state)->context = context;
}

static void keep_work(struct devices *devices, const struct tl_source *source,
                      const struct work *work)
{
    struct tl_sorter *sorter = &devices->work;
    devices->is_mixed |= devices->latest && devices->latest != source;
    devices->latest = source;
    char *out = tl_sorter_room(sorter, 2 * (size_t)TL_PACKED_FOUR);
    out = tl_pack4(out, (uint64_t[]){(uint64_t)work->dur, (uint64_t)work->launch_dur, work->track,
                                     work->name});
    out = tl_pack(tl_pack(out, tl_from_optional(work->step)), work->work_class);
    /* The launch settles ties, so that the order of the tracks does not. */
    tl_sorter_add(sorter,
                  (struct tl_sort_key){
                      {source->id.index, tl_sort_word(work->ts), tl_sort_word(work->launched)}},
                  out);
}

static struct work unpack_work(const struct tl_sorted *sorted)
{
    uint64_t head[4];
    const char *p = tl_unpack4(sorted->payload.p, head);
    int64_t step = tl_to_optional(tl_unpack(&p));
    return (struct work){tl_sort_number(sorted->key.word[1]),
                         (int64_t)head[0],
                         step,
                         tl_sort_number(sorted->key.word[2]),
                         (int64_t)head[1],
                         (uint32_t)head[2],
                         (uint32_t)head[3],
                         tl_unpack(&p)};
}

static void on_span(void *state, const struct tl_event *span, int64_t busy_from)
{
    struct devices *devices = state;
    (void)busy_from;
    if (TL_LIKELY(!span->work_class) || span->activity || span->open)
        return;
    bool has_launch = span->launched >= -TL_LATEST && span->launched <= TL_LATEST / 2 &&
                      span->launch_dur <= TL_LATEST / 2;
    keep_work(devices, span->track->source,
              &(struct work){span->ts, span->dur, span->step, has_launch ? span->launched : TL_NONE,
                             TL_MAX(span->launch_dur, 0), span->track->id.index,
                             tl_event_name(devices->context->catalog, span)->index,
                             span->work_class});
}

static struct result *result_of(struct devices *devices, const struct tl_source *source,
                                int64_t step)
{
    uint64_t in_order = __builtin_bswap64(tl_sort_word(step));
    struct tl_buf key = {0};
    tl_buf_add(&key, source->id.text);
    tl_buf_putc(&key, '\0');
    tl_buf_add(&key, (struct tl_str){(const char *)&in_order, sizeof in_order});
    bool is_new;
    struct result *result =
        tl_table_get(&devices->results, tl_buf_text(&key), sizeof *result, &is_new);
    if (is_new)
        result->step_start = TL_NONE;
    tl_buf_free(&key);
    return result;
}

static void merge(void *state, struct tl_fields *fields)
{
    struct devices *devices = state;
    const struct tl_source *source = tl_field_source(devices->context->catalog, fields, "source");
    if (source)
        result_of(devices, source, tl_field_int(fields, "step", TL_NONE))->line =
            tl_arena_copy(&devices->results.arena, devices->context->reader->record.line);
}

static void cover(struct covered *covered, const struct work *work)
{
    int64_t from = covered->any ? TL_MAX(covered->end, work->ts) : work->ts;
    int64_t end = TL_MAX(from, work->ts + work->dur);
    *covered = (struct covered){covered->length + (end - from), end, true};
}

static void count_launch(struct tally *tally, const struct work *work)
{
    int64_t delay = TL_MAX(work->ts - work->launched - work->launch_dur, 0);
    tally->launches++;
    tally->delay += delay;
    tally->longest_delay = TL_MAX(tally->longest_delay, delay);
    tally->long_delays += delay > LONG_DELAY_NS;
    tally->long_launches += work->launch_dur > LONG_LAUNCH_NS;
    tally->short_kernels += work->launch_dur <= LONG_LAUNCH_NS && work->dur < work->launch_dur;
}

static void add_work(struct tally *tally, const struct work *work, int64_t paused)
{
    int64_t gap = tally->count++ ? work->ts - tally->all.end : 0;
    if (tally->count == 1)
        tally->first = work->ts;
    if (gap > 0 && tally->all.end <= paused)
        tally->unrecorded += gap;
    else if (gap > 0)
        tally->idle[work->launched > tally->all.end ? HOST_WAIT
                    : gap < SHORT_GAP_NS            ? KERNEL_WAIT
                                                    : OTHER_WAIT] += gap;
    cover(&tally->all, work);
    if (work->work_class == TL_MEMORY)
        cover(&tally->memory, work);
    if (work->work_class == TL_COMPUTE || work->work_class == TL_COMM) {
        cover(work->work_class == TL_COMPUTE ? &tally->compute : &tally->comm, work);
        cover(&tally->compute_or_comm, work);
    }
    if (work->launched != TL_NONE)
        count_launch(tally, work);
}

static void add_to_source(struct devices *devices, const struct work *work)
{
    const struct tl_catalog *catalog = devices->context->catalog;
    const struct tl_key *track = catalog->tracks.all.at[work->track];
    if (!work->work_class) {
        devices->paused = work->ts;
        return;
    }
    add_work(&devices->whole, work, devices->paused);
    add_work(tl_table_get(&devices->streams, track->text, sizeof(struct tally), NULL), work,
             devices->paused);
    if (work->step != TL_NONE) {
        struct tally *step = tl_table_get(
            &devices->steps, (struct tl_str){(const char *)&work->step, sizeof work->step},
            sizeof *step, NULL);
        step->step = work->step;
        add_work(step, work, devices->paused);
    }
    struct kernel *kernel = tl_table_get(
        &devices->kernels, (struct tl_str){(const char *)&work->name, sizeof work->name},
        sizeof *kernel, NULL);
    kernel->name = catalog->names.all.at[work->name];
    kernel->work_class = work->work_class;
    kernel->min = kernel->count++ ? TL_MIN(kernel->min, work->dur) : work->dur;
    kernel->max = TL_MAX(kernel->max, work->dur);
    kernel->total += work->dur;
}

static void put_causes(struct tl_buf *out, const struct tally *tally)
{
    for (int cause = 0; cause < CAUSES; cause++)
        tl_put_int(out, cause_keys[cause], tally->idle[cause]);
}

static void put_streams(struct tl_buf *out, const struct tl_table *streams)
{
    void **sorted = tl_table_sorted(streams);
    tl_put_open(out, "streams", '[');
    for (size_t i = 0; i < streams->all.n; i++) {
        const struct tally *stream = sorted[i];
        tl_put_open(out, NULL, '{');
        tl_put_text(out, "track", stream->key.text);
        tl_put_int(out, "busy", stream->all.length);
        put_causes(out, stream);
        tl_put_close(out, '}');
    }
    tl_put_close(out, ']');
    free(sorted);
}

static int by_total(const void *a, const void *b)
{
    const struct kernel *x = *(void *const *)a, *y = *(void *const *)b;
    return x->total != y->total ? TL_ORDER(y->total, x->total)
                                : tl_str_compare(x->name->text, y->name->text);
}

static void put_kernels(struct tl_buf *out, struct tl_table *kernels)
{
    TL_SORT(kernels->all, by_total);
    tl_put_open(out, "kernels", '[');
    for (size_t i = 0; i < TL_MIN(kernels->all.n, TOP_KERNELS); i++) {
        const struct kernel *kernel = kernels->all.at[i];
        tl_put_open(out, NULL, '{');
        tl_put_text(out, "name", kernel->name->text);
        tl_put_word(out, "class", tl_class_words[kernel->work_class]);
        tl_put_int(out, "count", kernel->count);
        tl_put_int(out, "total", kernel->total);
        tl_put_int(out, "min", kernel->min);
        tl_put_int(out, "max", kernel->max);
        tl_put_close(out, '}');
    }
    tl_put_close(out, ']');
}

static void keep_result(struct devices *devices, const struct tl_source *source,
                        const struct tally *tally, int64_t step)
{
    struct result *result = result_of(devices, source, step);
    struct tl_buf *out = &devices->text;
    out->n = 0;
    tl_record_open(out, "device_stat");
    tl_put_text(out, "source", source->id.text);
    tl_put_int(out, "step", step);
    tl_put_int(out, "count", tally->count);
    tl_put_int(out, "first", tally->first);
    tl_put_int(out, "last", tally->all.end);
    tl_put_int(out, "compute", tally->compute.length);
    tl_put_int(out, "comm", tally->comm.length);
    tl_put_int(out, "memory", tally->memory.length);
    tl_put_int(out, "overlap",
               tally->compute.length + tally->comm.length - tally->compute_or_comm.length);
    tl_put_int(out, "non_compute", tally->all.length - tally->compute.length);
    tl_put_int(out, "idle", tally->all.end - tally->first - tally->all.length - tally->unrecorded);
    put_causes(out, tally);
    if (result->step_start >= -TL_LATEST)
        tl_put_int(out, "preparing", tally->first - result->step_start);
    tl_put_int(out, "launches", tally->launches);
    tl_put_exact(out, "launch_delay", tally->delay);
    tl_put_int(out, "max_launch_delay", tally->longest_delay);
    tl_put_int(out, "long_delays", tally->long_delays);
    tl_put_int(out, "long_launches", tally->long_launches);
    tl_put_int(out, "short_kernels", tally->short_kernels);
    if (step == TL_NONE) {
        put_streams(out, &devices->streams);
        put_kernels(out, &devices->kernels);
    }
    tl_put_close(out, '}');
    result->line = tl_arena_copy(&devices->results.arena, tl_buf_text(out));
}

static void finish_source(struct devices *devices, const struct tl_source *source)
{
    devices->paused = TL_NONE;
    if (!devices->whole.count)
        return;
    keep_result(devices, source, &devices->whole, TL_NONE);
    TL_EACH (step, devices->steps.all)
        keep_result(devices, source, *step, ((struct tally *)*step)->step);
    tl_table_free(&devices->steps);
    tl_table_free(&devices->streams);
    tl_table_free(&devices->kernels);
    devices->steps = devices->streams = devices->kernels = (struct tl_table){0};
    devices->whole = (struct tally){0};
}

static void tally_work(struct devices *devices)
{
    struct tl_merge *merge = tl_merge_new(&devices->work);
    const struct tl_source *source = devices->latest = NULL;
    devices->is_mixed = false;
    devices->paused = TL_NONE;
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        const struct tl_source *next =
            devices->context->catalog->sources.all.at[sorted->key.word[0]];
        if (source && next != source)
            finish_source(devices, source);
        source = next;
        struct work work = unpack_work(sorted);
        add_to_source(devices, &work);
        if (!source->ended)
            keep_work(devices, source, &work); /* for a later snapshot */
    }
    if (source)
        finish_source(devices, source);
    tl_merge_free(merge);
}

static void notice(void *state, const struct tl_record *record)
{
    struct devices *devices = state;
    bool is_mark = tl_str_is(record->type, "mark");
    struct tl_fields *fields = is_mark || tl_str_is(record->type, "end")
                                   ? tl_reader_fields(devices->context->reader)
                                   : NULL;
    const struct tl_source *source =
        fields ? tl_field_source(devices->context->catalog, fields, "source") : NULL;
    if (!source)
        return;
    if (!is_mark && source == devices->latest && !devices->is_mixed)
        tally_work(devices); /* so that only one source's work is held at a time */
    if (is_mark && tl_field_is(fields, "kind", "gap")) /* sorted among the work, with no class */
        keep_work(devices, source, &(struct work){.ts = tl_field_int(fields, "ts", 0)});
    if (is_mark && tl_field_is(fields, "kind", "step") && tl_field_json(fields, "step").p)
        result_of(devices, source, tl_field_int(fields, "step", TL_NONE))->step_start =
            tl_field_int(fields, "ts", TL_NONE);
}

struct totals {
    double length, idle, idle_host, exposed;
};

static void add_total(struct totals *totals, const struct tl_fields *stat)
{
    if (tl_field_json(stat, "step").p)
        return;
    totals->length += tl_field_real(stat, "compute", 0) + tl_field_real(stat, "non_compute", 0) +
                      tl_field_real(stat, "idle", 0);
    totals->idle += tl_field_real(stat, "idle", 0);
    totals->idle_host += tl_field_real(stat, "idle_host", 0);
    totals->exposed += tl_field_real(stat, "comm", 0) - tl_field_real(stat, "overlap", 0);
}

static void write_findings(struct tl_buf *out, const struct totals *totals)
{
    struct tl_finding finding = {.stage = TL_SUMMARY_STAGE, .weight = TL_WEIGHT_WARNING - 5};
    finding.kind = "device_idle";
    char *cause = tl_format("; %s of that is spent waiting for the host to launch work",
                            tl_show_percent(totals->idle_host, totals->idle).text);
    if (totals->idle > totals->length / 4)
        tl_finding_write(out, &finding, "Devices are idle for %s of their time (%s)%s.",
                         tl_show_percent(totals->idle, totals->length).text,
                         tl_show_time(totals->idle).text, totals->idle_host > 0 ? cause : "");
    free(cause);
    finding.kind = "exposed_communication";
    if (totals->exposed > totals->length / 5)
        tl_finding_write(
            out, &finding,
            "Communication that no computation hides takes %s of the devices' time (%s).",
            tl_show_percent(totals->exposed, totals->length).text,
            tl_show_time(totals->exposed).text);
}

static void write_results(void *state, struct tl_buf *out)
{
    struct devices *devices = state;
    struct tl_fields fields = {0};
    struct totals totals = {0};
    tally_work(devices);
    void **results = tl_table_sorted(&devices->results);
    for (size_t i = 0; i < devices->results.all.n; i++) {
        const struct result *result = results[i];
        if (result->line.p && tl_fields_parse(&fields, result->line)) {
            tl_buf_line(out, result->line);
            add_total(&totals, &fields);
        }
    }
    write_findings(out, &totals);
    tl_fields_free(&fields);
    free(results);
}

static void release(void *state)
{
    struct devices *devices = state;
    tl_sorter_free(&devices->work);
    tl_table_free(&devices->results);
    tl_buf_free(&devices->text);
}

const struct tl_fold tl_fold_devices = {.size = sizeof(struct devices),
                                        .start = start,
                                        .span = on_span,
                                        .notice = notice,
                                        .result_type = "device_stat",
                                        .merge = merge,
                                        .write = write_results,
                                        .free = release};
