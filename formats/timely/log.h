/* One log, from a file or a connection, as a sequence of events. */
#pragma once

#include "base/input.h"
#include "timely/frame.h"

struct tl_timely_log {
    struct tl_input *input; /* borrowed */
    bool live;              /* an input that has ended has only run dry for now */
    bool quiet;             /* live, and nothing has come for a while */
    bool stopped;           /* by the user, so stopping short is no damage */
    int64_t worker;         /* TL_NONE if unknown */
    const struct tl_timely_layout *layout;
    struct tl_timely_position position;
    bool ended;

    /* The first thing wrong with it, and how many there were. */
    const char *fault, *expected;
    uint64_t fault_at;
    int64_t fault_count; /* those not yet reported */

    uint64_t layouts, agreed_until; /* those still possible, which read the same up to there */
    bool greeted, has_records;
    struct tl_timely_frame frame;
    size_t next, taken, wanted;
};

/* `variant` may be NULL. `worker` is what the file's name says, which the content overrules. */
void tl_timely_log_open(struct tl_timely_log *log, struct tl_input *input, const char *variant,
                        int64_t worker);
void tl_timely_log_close(struct tl_timely_log *log);

/* Reads far enough to know the layout and, if anything tells it, the worker. No event is taken.
 * False if a live log must wait for more. */
bool tl_timely_log_identify(struct tl_timely_log *log);

/* Whether a live log has been read as far as it can be, and that is not to the end of a frame. */
bool tl_timely_log_is_midway(const struct tl_timely_log *log);

const struct tl_timely_event *tl_timely_log_refill(struct tl_timely_log *log);

/* The next event, borrowed until the one after is asked for; step `next` to take it. NULL if the
 * log has ended or must wait for more. */
TL_INLINE const struct tl_timely_event *tl_timely_log_peek(struct tl_timely_log *log)
{
    return log->next < log->frame.events.n ? &log->frame.events.at[log->next]
                                           : tl_timely_log_refill(log);
}
