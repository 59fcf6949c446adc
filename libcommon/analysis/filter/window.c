#include "analysis/filter/window.h"

#include "base/json_write.h"
#include "base/pack.h"

struct run {
    struct tl_key name;
    int64_t start; /* on the clock that origins count from */
};

struct tl_window_source {
    struct run *run;
    TL_VEC(uint32_t) counters; /* its tracks that have carried a sample */
};

static struct tl_window_source *state_of(struct tl_window *window, const struct tl_source *source)
{
    struct tl_window_source *state = TL_SLOT(window->sources, source->id.index);
    if (TL_UNLIKELY(!state->run)) {
        bool is_new;
        state->run = tl_table_get(&window->runs, source->run, sizeof *state->run, &is_new);
        state->run->start = is_new ? INT64_MAX : state->run->start;
    }
    return state;
}

/* A time from the start of the run, on the source's own clock. */
static int64_t own_time(struct tl_window *window, const struct tl_source *source,
                        int64_t since_start)
{
    int64_t time;
    return __builtin_add_overflow(state_of(window, source)->run->start - source->origin,
                                  since_start, &time)
               ? INT64_MAX
               : time;
}

static bool is_after(struct tl_window *window, const struct tl_timed_line *record)
{
    return window->criteria->to != TL_NONE &&
           record->ts >= own_time(window, record->source, window->criteria->to);
}

static bool is_before(struct tl_window *window, const struct tl_timed_line *record)
{
    return window->criteria->from != TL_NONE &&
           record->ts + TL_MAX(record->dur, 1) <=
               own_time(window, record->source, window->criteria->from);
}

/* Writes a counter's last earlier sample again, at the window's start. */
static void carry_in(struct tl_window *window, uint32_t track, int64_t ts)
{
    struct tl_buf *carried = TL_SLOT(window->carried, track);
    struct tl_fields fields = {0};
    tl_fields_parse(&fields, tl_buf_text(carried));
    struct tl_str old = tl_field_json(&fields, "ts");
    if (old.p) {
        tl_buf_add(window->out, tl_str_between(carried->p, old.p));
        tl_buf_commit(window->out, tl_write_int(tl_buf_room(window->out, TL_LONGEST_NUMBER), ts));
        tl_buf_line(window->out, tl_str_between(old.p + old.n, carried->p + carried->n));
    }
    carried->n = 0;
    tl_fields_free(&fields);
}

static void carry_in_all(struct tl_window *window, const struct tl_source *source)
{
    struct tl_window_source *state = state_of(window, source);
    int64_t start = own_time(window, source, TL_MAX(window->criteria->from, 0));
    if (source->last == TL_NONE || start <= source->last)
        TL_EACH (track, state->counters)
            carry_in(window, *track, start);
    state->counters.n = 0;
}

static void on_sample(struct tl_window *window, const struct tl_timed_line *sample, bool before)
{
    uint32_t track = sample->counter->id.index;
    struct tl_buf *carried = TL_SLOT(window->carried, track);
    if (before) {
        struct tl_window_source *state = state_of(window, sample->source);
        if (!carried->n)
            *TL_APPEND(state->counters) = track;
        carried->n = 0;
        tl_buf_add(carried, sample->line);
    } else if (carried->n) {
        int64_t start = own_time(window, sample->source, window->criteria->from);
        carried->n = sample->ts > start ? carried->n : 0;
        carry_in(window, track, start);
    }
}

static void decide(struct tl_window *window, const struct tl_timed_line *record)
{
    if (record->ends_source) {
        carry_in_all(window, record->source);
    } else if (record->source) {
        bool before = is_before(window, record), inside = !before && !is_after(window, record);
        if (record->counter && (before || inside) && !window->criteria->invert)
            on_sample(window, record, before);
        if (inside == window->criteria->invert)
            return;
    }
    tl_buf_line(window->out, record->line);
}

void tl_window_note_time(struct tl_window *window, const struct tl_source *source, int64_t ts)
{
    struct run *run = state_of(window, source)->run;
    if (ts != TL_NONE)
        run->start = TL_MIN(run->start, source->origin + ts);
}

void tl_window_add(struct tl_window *window, const struct tl_timed_line *record)
{
    if (window->reader->live) {
        decide(window, record);
        return;
    }
    if (record->source && !record->ends_source && !window->criteria->invert &&
        is_after(window, record))
        return;
    char *out = tl_sorter_room(&window->waiting, TL_PACKED_FOUR + record->line.n);
    out = tl_pack4(
        out,
        (uint64_t[]){record->source ? 2 * (record->source->id.index + 1) + record->ends_source : 0,
                     record->counter ? record->counter->id.index + 1 : 0, (uint64_t)record->ts,
                     (uint64_t)record->dur});
    tl_sorter_add(&window->waiting, (struct tl_sort_key){{window->count++}},
                  tl_copy(out, record->line));
}

void tl_window_finish(struct tl_window *window)
{
    const struct tl_catalog *catalog = &window->reader->catalog;
    struct tl_merge *merge = tl_merge_new(&window->waiting);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        uint64_t head[4];
        const char *line = tl_unpack4(sorted->payload.p, head);
        decide(window, &(struct tl_timed_line){
                           .line = tl_str_between(line, sorted->payload.p + sorted->payload.n),
                           .source = head[0] ? catalog->sources.all.at[head[0] / 2 - 1] : NULL,
                           .counter = head[1] ? catalog->tracks.all.at[head[1] - 1] : NULL,
                           .ts = (int64_t)head[2],
                           .dur = (int64_t)head[3],
                           .ends_source = head[0] & 1});
    }
    tl_merge_free(merge);
    TL_EACH (source, catalog->sources.all)
        carry_in_all(window, *source);
}

void tl_window_free(struct tl_window *window)
{
    TL_EACH (source, window->sources)
        free(source->counters.at);
    TL_EACH (carried, window->carried)
        tl_buf_free(carried);
    free(window->sources.at);
    free(window->carried.at);
    tl_table_free(&window->runs);
    tl_sorter_free(&window->waiting);
}
