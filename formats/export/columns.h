/* Spans and counters as rows, with their tracks' fields joined on, for SQL and CSV. */
#pragma once

#include "stream/events.h"

/* The names are those that tl-join-names gives. */
/* clang-format off */
#define TL_FIELDS_OF_EVENTS(X)                                                                     \
    X(track) X(source) X(origin) X(kind) X(pid) X(tid) X(process) X(thread) X(cpu) X(lane)         \
    X(track_name) X(ts) X(dur) X(self) X(depth) X(name) X(node) X(path) X(frame) X(cat) X(step)    \
    X(cpu_dur) X(activity) X(class) X(launched) X(launch_dur) X(open) X(id) X(sleeping)            \
    X(blocked) X(preempted) X(wakeup) X(args) X(unit) X(value)
/* clang-format on */

enum tl_event_field {
#define X(name) TL_FIELD_##name,
    TL_FIELDS_OF_EVENTS(X)
#undef X
        TL_EVENT_FIELDS
};
extern const char *const tl_event_field_names[TL_EVENT_FIELDS];

struct tl_datum {
    enum { TL_DATUM_NULL, TL_DATUM_INTEGER, TL_DATUM_REAL, TL_DATUM_TEXT, TL_DATUM_JSON } form;
    union {
        int64_t integer;
        double real;
        struct tl_str text;
    };
};

/* Text that had to be decoded is kept in `arena`; the rest borrows from the record. True and false
 * become 1 and 0. */
struct tl_datum tl_datum_of_json(struct tl_str json, struct tl_arena *arena);
struct tl_datum tl_event_datum(struct tl_catalog *catalog, const struct tl_event *event,
                               enum tl_event_field field, struct tl_arena *arena);
/* Exactly the object of a span's arguments, or absent if it has no valid one. */
struct tl_str tl_event_args(const struct tl_event *event);
