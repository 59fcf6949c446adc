/* Chrome's phases as spans, counters and endpoints. */
#pragma once

#include "base/json_fields.h"
#include "chrome/event.h"
#include "order/recorder.h"

/* One for each thread. Only the translator that is `in_turn` may touch the recorder, and it sees
 * its events in file order. */
struct chrome_translator {
    struct chrome_parser parser;
    struct tl_recorder *recorder;
    bool in_turn;
    struct tl_fields args;
    struct tl_buf text;
    struct {
        struct tl_ident pid, tid;
        uint32_t track;
    } recent_thread;
};

enum chrome_verdict {
    CHROME_DONE,
    CHROME_NEEDS_TURN, /* nothing was done: give the event to the translator that is in turn */
    CHROME_NO_PHASE,
    CHROME_NO_TIME,
    CHROME_NO_ID,
    CHROME_MISTYPED,
    CHROME_NEGATIVE_DURATION,
    CHROME_BAD_COUNTER,
    CHROME_UNREAD_PHASE,
};

enum chrome_verdict chrome_translate(struct chrome_translator *translator,
                                     const struct chrome_event *event);
void chrome_translator_free(struct chrome_translator *translator);

/* The track of the event's pid and tid. */
uint32_t chrome_thread_track(struct chrome_translator *translator,
                             const struct chrome_event *event);
/* The event's arguments, until the next call. */
struct tl_fields *chrome_args(struct chrome_translator *translator,
                              const struct chrome_event *event);
