/* The fixed words of the records. tl-records(5) says what each means. */
#pragma once

#include "base/str.h"

#define TL_RECORDS_VERSION 1

/* No time or duration is larger, so their sums and differences fit. */
#define TL_LATEST ((INT64_C(1) << 62) - 1)

enum tl_track_kind {
    TL_TRACK_UNKNOWN, /* in an excerpt that kept neither declarations nor joined fields */
    TL_TRACK_THREAD,
    TL_TRACK_ASYNC,
    TL_TRACK_PROCESS,
    TL_TRACK_CPU,
    TL_TRACK_DEVICE,
    TL_TRACK_COUNTER,
    TL_TRACK_KINDS
};
enum tl_activity { TL_WORK, TL_IDLE, TL_DERIVED, TL_ACTIVITIES };
enum tl_class { TL_NO_CLASS, TL_COMPUTE, TL_COMM, TL_MEMORY, TL_OTHER, TL_CLASSES };
/* A relay continues the chain of its key, or starts it. */
enum tl_role { TL_SEND, TL_RECV, TL_RELAY, TL_COLLECTIVE, TL_ROLES };

/* The groupings of `stat` that need no --by, in the order that they are written: each one's `by`,
 * then its key fields. */
#define TL_USUAL_GROUPINGS(X)                                                                      \
    X(TL_BY_NAME, "name", "name,kind")                                                             \
    X(TL_BY_NODE, "node", "node")                                                                  \
    X(TL_BY_NODE_SOURCE, "node,source", "node,source")                                             \
    X(TL_BY_PROCESS, "process", "source,pid")                                                      \
    X(TL_BY_TRACK, "track", "track")

#define TL_GROUPING(constant, by, fields) constant,
enum tl_grouping { TL_USUAL_GROUPINGS(TL_GROUPING) TL_BY_FIELDS };
#undef TL_GROUPING

/* Whether a track's spans are time spent by something: async ones only pass the time, and a CPU's
 * repeat its threads'. */
TL_INLINE bool tl_track_does_work(enum tl_track_kind kind)
{
    return kind == TL_TRACK_THREAD || kind == TL_TRACK_DEVICE || kind == TL_TRACK_UNKNOWN;
}

/* NULL where the field is left out. They are here so that comparing with them needs no call. */
static const char *const tl_track_kind_words[TL_TRACK_KINDS] = {
    "unknown", "thread", "async", "process", "cpu", "device", "counter"};
static const char *const tl_activity_words[TL_ACTIVITIES] = {NULL, "idle", "derived"};
static const char *const tl_class_words[TL_CLASSES] = {NULL, "compute", "comm", "memory", "other"};
static const char *const tl_role_words[TL_ROLES] = {"send", "recv", "relay", "collective"};

/* The enum value of `word`, or 0 if it is none of `words`. */
#define TL_WORD_VALUE(word, words) tl_word_value(word, words, TL_COUNT(words))
TL_INLINE int tl_word_value(struct tl_str word, const char *const *words, size_t count)
{
    int index = tl_str_index(word, words, count);
    return TL_MAX(index, 0);
}
