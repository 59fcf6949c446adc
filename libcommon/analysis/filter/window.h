/* Keeps the records that overlap a window counted from the start of their run.
 *
 * A later source can move that start earlier, so what may fall inside waits until the input ends.
 * What lies after the window never can, and goes at once. A live stream does not wait. */
#pragma once

#include "analysis/filter/criteria.h"
#include "base/sorter.h"

/* A record's place in time. Without a `source` it is simply kept. */
struct tl_timed_line {
    struct tl_str line;
    const struct tl_source *source;
    const struct tl_track *counter; /* if it is a counter's sample */
    int64_t ts, dur;
    bool ends_source;
};

/* Zero but for the first three is empty. */
struct tl_window {
    struct tl_reader *reader;
    const struct tl_criteria *criteria;
    struct tl_buf *out;
    struct tl_sorter waiting;
    uint64_t count;
    struct tl_table runs;
    TL_VEC(struct tl_window_source) sources;
    TL_VEC(struct tl_buf) carried; /* by track: its last sample before the window */
};

/* Something happened at `ts`, which may be TL_NONE, so the run starts no later. */
void tl_window_note_time(struct tl_window *window, const struct tl_source *source, int64_t ts);
void tl_window_add(struct tl_window *window, const struct tl_timed_line *record);
/* Writes what has waited. */
void tl_window_finish(struct tl_window *window);
void tl_window_free(struct tl_window *window);
