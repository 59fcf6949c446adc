/* The summary is a list of folds, each making one kind of result from spans and counters. */
#pragma once

#include "analysis/stages.h"

#define TL_SUMMARY_STAGE "summarize"

/* What folds share. */
struct tl_summary_context {
    struct tl_reader *reader;
    struct tl_catalog *catalog;
    const struct tl_stage_options *options;
    /* For the folds that draw conclusions, which are written after these. */
    struct tl_stats *stats;
    struct tl_counters *counters;
};

/* The stretch of a track that the latest outermost span of some group covers. */
struct tl_cover {
    int64_t start, end;
};

/* Returns the time from which [start, end) is not covered already, and covers it. */
TL_INLINE int64_t tl_cover_add(struct tl_cover *cover, int64_t start, int64_t end)
{
    if (start < cover->start || start >= cover->end) {
        *cover = (struct tl_cover){start, end};
        return start;
    }
    int64_t fresh = TL_MIN(cover->end, end);
    cover->end = TL_MAX(cover->end, end);
    return fresh;
}

/* The time from which `span` makes its track busy; its end if it adds nothing. */
TL_INLINE int64_t tl_busy_from(struct tl_cover *work, const struct tl_event *span)
{
    int64_t end = span->ts + span->dur;
    return span->dur && !span->activity && !span->open ? tl_cover_add(work, span->ts, end) : end;
}

/* Any function but `write` may be NULL. A fold's state is `size` zeros to begin with. */
struct tl_fold {
    size_t size;
    void (*start)(void *state, struct tl_summary_context *context);
    /* `busy_from` is as tl_busy_from gives it. */
    void (*span)(void *state, const struct tl_event *span, int64_t busy_from);
    void (*counter)(void *state, const struct tl_event *counter);
    /* Looks at a record that is no event, and leaves it to be passed on. */
    void (*notice)(void *state, const struct tl_record *record);
    /* Its results that are drawn afresh each time, so earlier ones are dropped. Ends with NULL. */
    const char *const *redrawn_types;
    /* Merges an earlier result of this type. One that names a `stage` comes only if it is ours. */
    const char *result_type;
    void (*merge)(void *state, struct tl_fields *result);
    void (*write)(void *state, struct tl_buf *out);
    void (*free)(void *state);
};
