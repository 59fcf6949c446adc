/* Chrome's phases as spans, counters and endpoints. */
#pragma once

#include "base/json_fields.h"
#include "base/sorter.h"
#include "chrome/event.h"
#include "order/recorder.h"

/* What an event's `cat` says of its producer. */
enum chrome_category {
    CHROME_PLAIN = 1,
    CHROME_UNCATEGORIZED,
    CHROME_HOST_WORK,
    CHROME_RUNTIME,
    CHROME_KERNEL,
    CHROME_COPY,
    CHROME_DEVICE_WAIT,
    CHROME_DEVICE_ANNOTATION,
    CHROME_RECORDING,
    CHROME_MEMORY,
    CHROME_LAUNCH_FLOW,
};

/* See chrome_hold. */
struct chrome_held {
    uint32_t track, caller; /* for a kernel, the thread that launched it, or 0 */
    bool is_kernel;
    int64_t ts, dur, called;
    uint64_t launch, order;
    const struct tl_label *name;
    struct tl_str args;
};

/* One for each thread. Only the translator that is `in_turn` may touch the recorder, and it sees
 * its events in file order. */
struct chrome_translator {
    struct chrome_parser parser;
    struct tl_recorder *recorder;
    bool in_turn;
    uint64_t position; /* of the event in the input */
    struct tl_fields args;
    struct tl_buf text;
    struct {
        struct tl_ident pid, tid;
        uint32_t track;
    } recent_thread;
    struct tl_sorter steps, states; /* what needs its neighbours in time */

    /* For producers.h. */
    TL_VEC(uint8_t) categories, names; /* by label */
    TL_VEC(struct chrome_held) held;
    struct tl_arena held_args;
    struct tl_sorter notes;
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
                                     const struct chrome_event *event, uint64_t position);
/* Moves what `other` has kept for the end to the translator that is in turn. */
void chrome_translator_adopt(struct chrome_translator *translator, struct chrome_translator *other);
void chrome_translator_discard(struct chrome_translator *translator);
void chrome_translator_free(struct chrome_translator *translator);

/* steps.c and states.c. Each is finished once, after every event, in turn. */
void chrome_keep_step(struct chrome_translator *translator, char phase,
                      const struct tl_span_event *span);
void chrome_finish_steps(struct chrome_translator *translator);
void chrome_keep_state(struct chrome_translator *translator, const struct chrome_event *event,
                       struct tl_ident pid, struct tl_ident tid);
void chrome_finish_states(struct chrome_translator *translator);

TL_INLINE uint64_t chrome_ident_hash(struct tl_ident ident)
{
    return ident.form == TL_TEXTUAL ? ident.text->hash : (uint64_t)ident.number;
}
