#include "analysis/filter/filter.h"

#include <inttypes.h>

#include "analysis/filter/window.h"
#include "base/json_write.h"

struct filter {
    struct tl_stage stage;
    struct tl_reader *reader;
    struct tl_criteria *criteria;
    struct tl_buf *out;
    bool has_window, looks_inside, is_labelled;
    struct tl_window window;
};

/* What the reader has to say waits its turn like any other line. */
static void hold_implied(struct filter *filter)
{
    struct tl_buf *implied = &filter->reader->implied;
    if (implied->n)
        tl_window_add(&filter->window,
                      &(struct tl_timed_line){.line = {implied->p, implied->n - 1}});
    implied->n = 0;
}

static void keep(struct filter *filter, const struct tl_timed_line *record)
{
    if (filter->has_window) {
        hold_implied(filter);
        tl_window_add(&filter->window, record);
    } else {
        tl_reader_write_implied(filter->reader, filter->out);
        tl_buf_line(filter->out, record->line);
    }
}

/* `record` has its time filled in, if it has one. */
static void judge(struct filter *filter, struct tl_timed_line *record, bool wanted)
{
    if (filter->has_window && record->source)
        tl_window_note_time(&filter->window, record->source, record->ts);
    if (!wanted)
        record->source = NULL; /* inverted, it is kept wherever it lies */
    if (filter->criteria->invert ? !wanted || (filter->has_window && record->source) : wanted)
        keep(filter, record);
}

static void on_event(struct filter *filter, const struct tl_record *record)
{
    struct tl_timed_line line = {.line = record->line};
    bool wanted = tl_criteria_want_type(filter->criteria, record->type);
    const struct tl_event *event = NULL;
    if (filter->has_window || (wanted && filter->looks_inside)) {
        if (!(event = tl_read_event(filter->reader)))
            return;
        wanted =
            wanted && (!filter->looks_inside ||
                       tl_criteria_want_event(filter->criteria, &filter->reader->catalog, event));
        line = (struct tl_timed_line){
            record->line, event->track->source,  record->kind == TL_COUNTER ? event->track : NULL,
            event->ts,    TL_MAX(event->dur, 0), false};
    }
    judge(filter, &line, wanted);
}

static void on_other(struct filter *filter, const struct tl_record *record)
{
    static const char *const context[] = {"stream", "end", "problem", "info", "group", "filter"};
    static const char *const results[] = {
        "stat", "stack",     "series", "timeline",  "overview",   "device_stat", "arrangement",
        "flow", "flow_stat", "pass",   "rank_stat", "collective", "delta"};
    struct tl_catalog *catalog = &filter->reader->catalog;
    struct tl_fields *fields = tl_reader_fields(filter->reader);
    struct tl_timed_line line = {.line = record->line};
    if (!fields)
        return;
    const struct tl_source *source = tl_field_source(catalog, fields, "source");
    if (record->kind == TL_DECLARATION ||
        tl_str_index(record->type, context, TL_COUNT(context)) >= 0) {
        if (source && filter->has_window)
            tl_window_note_time(&filter->window, source, source->first);
        if ((line.ends_source = source && tl_str_is(record->type, "end")))
            line.source = source;
        keep(filter, &line);
        return;
    }
    if (filter->has_window && tl_str_index(record->type, results, TL_COUNT(results)) >= 0)
        tl_die(TL_EXIT_FAILED,
               "%s:%" PRIu64
               ": a summary cannot be cut by time; put tl-filter before the other stages",
               filter->reader->input->name, filter->reader->line_number);
    if ((line.ts = tl_field_int(fields, "ts", TL_NONE)) != TL_NONE) {
        line.source = source;
        line.dur = TL_MAX(tl_field_int(fields, "dur", 0), 0);
    }
    judge(filter, &line,
          tl_criteria_want_type(filter->criteria, record->type) &&
              tl_criteria_want_fields(filter->criteria, catalog, fields,
                                      tl_str_is(record->type, "mark")));
}

static void label(struct filter *filter)
{
    struct tl_buf command = {0}, line = {0};
    tl_criteria_describe(filter->criteria, &command);
    tl_record_open(&line, "filter");
    tl_put_text(&line, "command", tl_buf_text(&command));
    if (!filter->criteria->invert) {
        tl_put_int(&line, "from", filter->criteria->from);
        tl_put_int(&line, "to", filter->criteria->to);
    }
    tl_put_close(&line, '}');
    keep(filter, &(struct tl_timed_line){.line = tl_buf_text(&line)});
    filter->is_labelled = true;
    tl_buf_free(&command);
    tl_buf_free(&line);
}

static bool push(struct tl_stage *stage, const struct tl_record *record)
{
    struct filter *filter = (struct filter *)stage;
    (record->kind < TL_DECLARATION ? on_event : on_other)(filter, record);
    if (filter->has_window)
        hold_implied(filter);
    if (TL_UNLIKELY(!filter->is_labelled))
        label(filter);
    return true;
}

static void snapshot(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    struct filter *filter = (struct filter *)stage;
    (void)out;
    if (final && filter->has_window)
        tl_window_finish(&filter->window);
}

static void release(struct tl_stage *stage)
{
    tl_window_free(&((struct filter *)stage)->window);
    free(stage);
}

struct tl_stage *tl_filter_new(struct tl_reader *reader, struct tl_criteria *criteria,
                               struct tl_buf *out)
{
    struct filter *filter = tl_alloc(sizeof *filter);
    *filter = (struct filter){.stage = {push, snapshot, release},
                              .reader = reader,
                              .criteria = criteria,
                              .out = out,
                              .has_window = criteria->from != TL_NONE || criteria->to != TL_NONE,
                              .looks_inside = tl_criteria_look_inside(criteria),
                              .window = {.reader = reader, .criteria = criteria, .out = out}};
    return &filter->stage;
}
