/* A source in several files, as a profiler leaves it that records a few steps now and then. Each
 * file has a recorder, with its own ids and base time; they are written one after the other. */
#include "order/state.h"

/* The steps of a part, or without any, all of it. */
struct extent {
    int64_t start, end, first_step, last_step;
};

static struct tl_bounds bounds_of(const struct tl_recorder *part)
{
    return (struct tl_bounds){part->feed->intake.first + part->shift,
                              part->feed->intake.last + part->shift};
}

static struct extent extent_of(const struct tl_recorder *part)
{
    if (!tl_recorder_has_events(part))
        return (struct extent){INT64_MAX, INT64_MAX, TL_NONE, TL_NONE};
    if (!part->steps.n)
        return (struct extent){bounds_of(part).first, bounds_of(part).last, TL_NONE, TL_NONE};
    struct extent extent = {INT64_MAX, INT64_MIN, INT64_MAX, TL_NONE};
    TL_EACH (step, part->steps)
        extent = (struct extent){TL_MIN(extent.start, step->ts + part->shift),
                                 TL_MAX(extent.end, step->ts + step->dur + part->shift),
                                 TL_MIN(extent.first_step, step->step),
                                 TL_MAX(extent.last_step, step->step)};
    return extent;
}

uint64_t tl_recorder_window(const struct tl_recorder *recorder)
{
    int64_t step = extent_of(recorder).first_step;
    return step == TL_NONE ? ~(uint64_t)recorder->part : (uint64_t)step;
}

static int by_source_and_time(const void *a, const void *b)
{
    const struct tl_recorder *x = *(struct tl_recorder *const *)a,
                             *y = *(struct tl_recorder *const *)b;
    int64_t x_start = extent_of(x).start, y_start = extent_of(y).start;
    int order = strcmp(x->source, y->source);
    return order                ? order
           : x_start != y_start ? TL_ORDER(x_start, y_start)
                                : TL_ORDER(x->part, y->part);
}

/* True also if `later` names no thread. */
static bool shares_a_thread(const struct tl_recorder *earlier, const struct tl_recorder *later)
{
    bool has_thread = false;
    TL_EACH (entry, later->tracks.all) {
        const struct tl_track_entry *track = *entry;
        if (track->spec.kind != TL_TRACK_THREAD || track->spec.pid.form != TL_NUMERIC ||
            track->spec.pid.number <= 0)
            continue;
        if (tl_table_find(&earlier->tracks, track->key.text))
            return true;
        has_thread = true;
    }
    return !has_thread;
}

/* Why `later` cannot go on from `earlier`, or NULL. */
static const char *find_clash(const struct tl_recorder *earlier, const struct tl_recorder *later)
{
    struct extent before = extent_of(earlier), after = extent_of(later);
    if (!tl_recorder_has_events(later))
        return NULL;
    if (after.start < before.end || after.start == before.start)
        return "covers the same time as";
    if ((after.first_step != TL_NONE && after.first_step <= before.last_step) ||
        !shares_a_thread(earlier, later))
        return "is from another run than";
    return NULL;
}

/* Of two runs in one folder, the later is kept. */
static void refuse_clashes(struct tl_recorder **parts, size_t count)
{
    const struct tl_recorder *later = NULL;
    while (count-- > 0) {
        struct tl_recorder *part = parts[count];
        const char *clash =
            later && strcmp(part->source, later->source) == 0 ? find_clash(part, later) : NULL;
        if ((part->duplicate = clash != NULL))
            tl_job_fail(part->job, part->file, "duplicate_source",
                        "%s: source %s comes twice: this file %s %s, and is left out; decode it "
                        "apart, with --run",
                        part->file, part->source, clash, later->file);
        else
            later = part;
    }
}

/* `first` declares the source, and the last part ends it. */
static void go_on(struct tl_recorder *first, struct tl_recorder *earlier, struct tl_recorder *later)
{
    tl_recorder_time(first, 0);
    later->origin = first->origin;
    later->damaged |= earlier->damaged || earlier->feed->intake.bad_times;
    later->has_origin = later->has_earlier_part = earlier->has_later_part = true;
    if (!tl_recorder_has_events(first))
        return;
    struct tl_bounds whole = first->has_whole ? first->whole : bounds_of(first);
    if (tl_recorder_has_events(later)) {
        struct tl_bounds next = bounds_of(later);
        int64_t stopped = TL_MIN(whole.last, extent_of(later).start);
        tl_recorder_mark(later, "gap", TL_NONE, stopped - later->shift,
                         TL_MAX(next.first, stopped) - stopped, TL_NO_STR);
        whole = (struct tl_bounds){TL_MIN(whole.first, next.first), TL_MAX(whole.last, next.last)};
    }
    first->whole = later->whole = whole;
    first->has_whole = later->has_whole = true;
}

void tl_recorder_close_parts(struct tl_recorder **parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tl_recorder_source(parts[i]);
    if (count > 1)
        qsort(parts, count, sizeof(struct tl_recorder *), by_source_and_time);
    refuse_clashes(parts, count);
    struct tl_recorder *first = NULL, *earlier = NULL;
    for (size_t i = 0; i < count; i++) {
        if (parts[i]->duplicate)
            continue;
        if (first && strcmp(first->source, parts[i]->source) == 0)
            go_on(first, earlier, parts[i]);
        else
            first = parts[i];
        earlier = parts[i];
    }
    for (size_t i = 0; i < count; i++)
        tl_recorder_close(parts[i]);
}
