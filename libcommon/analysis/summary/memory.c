/* Findings for a counter of bytes that nears its limit or keeps rising. They are drawn from its
 * `series` alone, so merged summaries give the same. */
#include <math.h>

#include "analysis/finding.h"
#include "analysis/summary/counters.h"
#include "base/units.h"
#include "stream/labels.h"
#include "stream/memory_kind.h"

enum { QUARTERS = 4, FEWEST_SAMPLES = 12, LEAST_BYTES = 32 << 20, MOST_FINDINGS = 3 };
#define NEAR_LIMIT 0.9
#define LEAST_RISE 0.05 /* of the last floor, in every quarter */

struct suspect {
    const struct tl_track *track;
    double rank, floors[QUARTERS];
};

struct suspects {
    struct suspect *at;
    size_t n, cap;
};

static void start(void *state, struct tl_summary_context *context)
{
    *(struct tl_summary_context **)state = context;
}

/* Memory that is taken and given back in turn keeps its floor; a leak raises it. */
static bool keeps_rising(const struct tl_series *series, double floors[QUARTERS])
{
    double first = (double)series->points.at[0].ts;
    double length = (double)series->points.at[series->points.n - 1].ts - first;
    if (series->count < FEWEST_SAMPLES || length <= 0)
        return false;
    for (int quarter = 0; quarter < QUARTERS; quarter++)
        floors[quarter] = NAN;
    TL_EACH (point, series->points) {
        int quarter =
            (int)fmin(fmax(QUARTERS * ((double)point->ts - first) / length, 0), QUARTERS - 1);
        floors[quarter] = fmin(floors[quarter], point->low);
    }
    for (int quarter = 1; quarter < QUARTERS; quarter++)
        if (!(floors[quarter] - floors[quarter - 1] >= LEAST_RISE * floors[QUARTERS - 1]))
            return false;
    return floors[QUARTERS - 1] - floors[0] >= LEAST_BYTES;
}

static int by_rank(const void *a, const void *b)
{
    const struct suspect *x = a, *y = b;
    return x->rank != y->rank ? TL_ORDER(y->rank, x->rank)
                              : tl_str_compare(x->track->id.text, y->track->id.text);
}

static void describe_limit(struct tl_buf *text, const struct suspect *suspect)
{
    double limit = suspect->track->limit;
    tl_buf_printf(text, "reached %s, %s of its limit of %s",
                  tl_show_bytes(suspect->rank * limit).text, tl_show_percent(suspect->rank, 1).text,
                  tl_show_bytes(limit).text);
}

static void describe_rise(struct tl_buf *text, const struct suspect *suspect)
{
    const double *floors = suspect->floors;
    tl_buf_printf(text, "keeps rising: at least %s, %s, %s and %s in the four quarters of the run",
                  tl_show_bytes(floors[0]).text, tl_show_bytes(floors[1]).text,
                  tl_show_bytes(floors[2]).text, tl_show_bytes(floors[3]).text);
    if (suspect->track->limit > 0)
        tl_buf_printf(text, ", against a limit of %s", tl_show_bytes(suspect->track->limit).text);
}

static void report(const struct tl_catalog *catalog, struct suspects *suspects, const char *kind,
                   void (*describe)(struct tl_buf *, const struct suspect *), struct tl_buf *out)
{
    struct tl_buf label = {0}, text = {0};
    TL_SORT(*suspects, by_rank);
    for (size_t i = 0; i < TL_MIN(suspects->n, MOST_FINDINGS); i++) {
        const struct tl_track *track = suspects->at[i].track;
        const struct tl_finding finding = {TL_SUMMARY_STAGE, kind,           TL_WEIGHT_WARNING,
                                           track->source,    .track = track, .name = track->name};
        label.n = text.n = 0;
        tl_track_label(&label, catalog, track);
        describe(&text, &suspects->at[i]);
        if (i == MOST_FINDINGS - 1 && suspects->n > MOST_FINDINGS)
            tl_buf_printf(&text, "; the same goes for %zu more", suspects->n - MOST_FINDINGS);
        tl_finding_write(
            out, &finding, "Memory of %s %s.%s", tl_quoted(tl_buf_text(&label)).text,
            tl_buf_text(&text).p,
            tl_str_is(track->name, "jvm") ? " That is heap reserved; less may be in use." : "");
    }
    tl_buf_free(&label);
    tl_buf_free(&text);
    free(suspects->at);
}

static void write_findings(void *state, struct tl_buf *out)
{
    const struct tl_summary_context *context = *(struct tl_summary_context **)state;
    struct suspects full = {0}, rising = {0};
    TL_EACH (entry, context->catalog->tracks.all) {
        struct suspect suspect = {.track = *entry};
        const struct tl_series *series = tl_counters_series(context->counters, suspect.track);
        if (!series || !series->points.n || tl_memory_kind_of(suspect.track) != TL_MEMORY_USED)
            continue;
        suspect.rank = tl_series_whole(series).high / suspect.track->limit;
        if (suspect.track->limit > 0 && suspect.rank >= NEAR_LIMIT)
            *TL_APPEND(full) = suspect;
        if (!keeps_rising(series, suspect.floors))
            continue;
        suspect.rank = suspect.floors[QUARTERS - 1] - suspect.floors[0];
        *TL_APPEND(rising) = suspect;
    }
    report(context->catalog, &full, "memory_limit", describe_limit, out);
    report(context->catalog, &rising, "growth", describe_rise, out);
}

const struct tl_fold tl_fold_memory = {
    .size = sizeof(struct tl_summary_context *), .start = start, .write = write_findings};
