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
    /* With masks, since a branch here is mispredicted for one span in three. */
    int64_t inside = -(int64_t)((start >= cover->start) & (start < cover->end));
    int64_t covered = start + ((cover->end - start) & inside);
    cover->start = start + ((cover->start - start) & inside);
    cover->end = TL_MAX(covered, end);
    return TL_MIN(covered, end);
}

/* The time from which `span` makes its track busy; its end if it adds nothing. */
TL_INLINE int64_t tl_busy_from(struct tl_cover *work, const struct tl_event *span)
{
    int64_t end = span->ts + span->dur;
    return !span->activity && !span->open ? tl_cover_add(work, span->ts, end) : end;
}

/* What the usual statistics need of a span. It borrows nothing, so it can wait for a batch. */
struct tl_brief {
    const struct tl_track *track;
    const struct tl_frame *frame; /* may be NULL */
    const struct tl_node *node;
    const struct tl_key *name; /* on a CPU, the `pid` */
    int64_t ts, dur, self, cpu_dur, busy_from;
    uint8_t activity;
    bool open;
};

enum { TL_BRIEFS_AT_ONCE = 128 };

TL_INLINE struct tl_brief tl_brief_of(const struct tl_event *span, int64_t busy_from)
{
    return (struct tl_brief){span->track, span->frame,
                             span->node,  span->pid ? span->pid : span->name,
                             span->ts,    span->dur,
                             span->self,  span->cpu_dur,
                             busy_from,   (uint8_t)span->activity,
                             span->open};
}

/* Any function but `write` may be NULL. A fold's state is `size` zeros to begin with. */
struct tl_fold {
    size_t size;
    void (*start)(void *state, struct tl_summary_context *context);
    /* `busy_from` is as tl_busy_from gives it. */
    void (*span)(void *state, const struct tl_event *span, int64_t busy_from);
    /* The same spans a little later, many at once. Where there are many names or tracks, each span
     * costs several cache misses, and in a loop over a batch they overlap. */
    void (*briefs)(void *state, const struct tl_brief *spans, size_t count);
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
