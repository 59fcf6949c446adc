/* Steps and passes, and the step that a time falls in. */
#include "base/json_write.h"
#include "order/state.h"

void tl_recorder_mark(struct tl_recorder *recorder, const char *kind, int64_t step, int64_t ts,
                      int64_t dur, struct tl_str members)
{
    struct tl_mark mark = {kind, step, ts, dur, tl_arena_copy(&recorder->owners.arena, members)};
    *TL_APPEND(recorder->marks) = mark;
    if (strcmp(kind, "step") == 0)
        *TL_APPEND(recorder->steps) = mark;
}

static int by_time(const void *a, const void *b)
{
    const struct tl_mark *x = a, *y = b;
    return x->ts != y->ts ? TL_ORDER(x->ts, y->ts) : TL_ORDER(y->dur, x->dur);
}

int64_t tl_recorder_step(struct tl_recorder *recorder, int64_t ts)
{
    if (!recorder->steps.n)
        return TL_NONE;
    if (recorder->steps_sorted < recorder->steps.n) {
        TL_SORT(recorder->steps, by_time);
        recorder->steps_sorted = recorder->steps.n;
    }
    const struct tl_mark *steps = recorder->steps.at;
    size_t low = recorder->recent_step, high = low + 1, count = recorder->steps.n;
    if (ts < steps[low].ts || (high < count && ts >= steps[high].ts))
        low = recorder->recent_step = TL_COUNT_WHILE(i, count - 1, steps[i + 1].ts <= ts);
    return ts >= steps[low].ts && ts - steps[low].ts < steps[low].dur ? steps[low].step : TL_NONE;
}

void tl_marks_write(struct tl_recorder *recorder, struct tl_buf *out)
{
    if (!recorder->marks.n)
        return;
    TL_SORT(recorder->marks, by_time);
    TL_EACH (mark, recorder->marks) {
        bool in_a_step = mark->step == TL_NONE && recorder->steps.n;
        tl_record_open(out, "mark");
        tl_put_word(out, "source", recorder->source);
        tl_put_word(out, "kind", mark->kind);
        tl_put_int(out, "step", in_a_step ? tl_recorder_step(recorder, mark->ts) : mark->step);
        tl_put_int(out, "ts", tl_recorder_time(recorder, mark->ts));
        tl_put_int(out, "dur", mark->dur);
        tl_buf_add(out, mark->members);
        tl_record_close(out);
    }
    recorder->marks.n = 0;
}
