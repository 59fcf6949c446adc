/* `device_stat`: where the time of each source's devices goes, in all and step by step.
 *
 * A source is summarized whole, so an earlier result is kept as it is. */
#include "analysis/finding.h"
#include "analysis/summary/device_tally.h"
#include "analysis/summary/fold.h"
#include "base/json_write.h"
#include "base/pack.h"
#include "base/sorter.h"
#include "base/units.h"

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
    struct tl_device_tallies in_hand;
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct devices *)state)->context = context;
}

static void keep_work(struct devices *devices, const struct tl_source *source,
                      const struct tl_device_work *work)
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

static struct tl_device_work unpack_work(const struct tl_sorted *sorted)
{
    uint64_t head[4];
    const char *p = tl_unpack4(sorted->payload.p, head);
    int64_t step = tl_to_optional(tl_unpack(&p));
    return (struct tl_device_work){tl_sort_number(sorted->key.word[1]),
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
              &(struct tl_device_work){
                  span->ts, span->dur, span->step, has_launch ? span->launched : TL_NONE,
                  TL_MAX(span->launch_dur, 0), span->track->id.index,
                  tl_event_name(devices->context->catalog, span)->index, span->work_class});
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

static void keep_result(struct devices *devices, const struct tl_source *source,
                        const struct tl_device_tally *tally)
{
    struct result *result = result_of(devices, source, tally->step);
    struct tl_buf *out = &devices->text;
    out->n = 0;
    tl_record_open(out, "device_stat");
    tl_put_text(out, "source", source->id.text);
    tl_device_tally_put(out, &devices->in_hand, tally, result->step_start);
    tl_put_close(out, '}');
    result->line = tl_arena_copy(&devices->results.arena, tl_buf_text(out));
}

static void finish_source(struct devices *devices, const struct tl_source *source)
{
    if (devices->in_hand.whole.count)
        keep_result(devices, source, &devices->in_hand.whole);
    TL_EACH (step, devices->in_hand.steps.all)
        keep_result(devices, source, *step);
    tl_device_tallies_clear(&devices->in_hand);
}

static void tally_work(struct devices *devices)
{
    struct tl_merge *merge = tl_merge_new(&devices->work);
    const struct tl_source *source = devices->latest = NULL;
    devices->is_mixed = false;
    devices->in_hand = TL_NO_DEVICE_TALLIES;
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        const struct tl_source *next =
            devices->context->catalog->sources.all.at[sorted->key.word[0]];
        if (source && next != source)
            finish_source(devices, source);
        source = next;
        struct tl_device_work work = unpack_work(sorted);
        tl_device_tallies_add(&devices->in_hand, devices->context->catalog, &work);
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
        keep_work(devices, source, &(struct tl_device_work){.ts = tl_field_int(fields, "ts", 0)});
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
