/* `series`: each counter track over time. */
#include "analysis/summary/counters.h"

#include "base/json_write.h"

static void start(void *state, struct tl_summary_context *context)
{
    context->counters = state;
    context->counters->catalog = context->catalog;
}

static size_t limit_of(const struct tl_counters *counters, const struct tl_track *track)
{
    /* A track that is declared again can gain a CPU, and so a share that nothing has set. */
    size_t limit = counters->shares[track->cpu != TL_NONE].limit;
    return limit ? limit : tl_series_limit(1);
}

static struct tl_series *series_of(struct tl_counters *counters, const struct tl_track *track)
{
    struct tl_series **series = TL_SLOT(counters->by_track, track->id.index);
    if (TL_UNLIKELY(!*series)) {
        *series = tl_alloc(sizeof **series);
        bool of_cpu = track->cpu != TL_NONE;
        counters->shares[of_cpu].limit = tl_series_limit(++counters->shares[of_cpu].count);
    }
    return *series;
}

static void on_counter(void *state, const struct tl_event *counter)
{
    struct tl_counters *counters = state;
    struct tl_series *series = series_of(counters, counter->track);
    tl_series_add(series, limit_of(counters, counter->track), counter->ts, counter->value);
}

static void merge(void *state, struct tl_fields *result)
{
    struct tl_counters *counters = state;
    const struct tl_track *track = tl_field_track(counters->catalog, result, "track");
    struct tl_series *series = track ? series_of(counters, track) : NULL;
    if (series)
        tl_series_read(series, limit_of(counters, track), result);
}

struct tl_series *tl_counters_series(const struct tl_counters *counters,
                                     const struct tl_track *track)
{
    return track->id.index < counters->by_track.n ? counters->by_track.at[track->id.index] : NULL;
}

static void write_series(void *state, struct tl_buf *out)
{
    struct tl_counters *counters = state;
    if (!counters->by_track.n)
        return;
    void **tracks = tl_table_sorted(&counters->catalog->tracks);
    for (size_t i = 0; i < counters->catalog->tracks.all.n; i++) {
        const struct tl_track *track = tracks[i];
        struct tl_series *series = tl_counters_series(counters, track);
        if (!series)
            continue;
        tl_record_open(out, "series");
        tl_put_word(out, "stage", TL_SUMMARY_STAGE);
        tl_put_text(out, "track", track->id.text);
        tl_series_put(out, series, limit_of(counters, track));
        tl_record_close(out);
    }
    free(tracks);
}

static void release(void *state)
{
    struct tl_counters *counters = state;
    TL_EACH (series, counters->by_track) {
        if (*series)
            tl_series_free(*series);
        free(*series);
    }
    free(counters->by_track.at);
}

const struct tl_fold tl_fold_counters = {.size = sizeof(struct tl_counters),
                                         .start = start,
                                         .counter = on_counter,
                                         .result_type = "series",
                                         .merge = merge,
                                         .write = write_series,
                                         .free = release};
