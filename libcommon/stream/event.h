/* The high-volume records. Absent numbers are TL_NONE. Members called *_json are the value's JSON
 * text, borrowed until the next read. */
#pragma once

#include "stream/catalog.h"

enum tl_record_kind {
    TL_SPAN,
    TL_ENDPOINT,
    TL_COUNTER,
    TL_ARRANGE,
    TL_DECLARATION, /* source, track, node, frame or edge; already in the catalog */
    TL_OTHER_RECORD,
};

/* How our own lines of each kind of event begin. */
#define TL_TYPE_FIRST "{\"type\":\""
extern const struct tl_str tl_event_openings[TL_DECLARATION];

struct tl_event {
    struct tl_track *track; /* declared, and has a source */
    int64_t ts, dur, step;
    const struct tl_key *name; /* NULL if there is only a node */
    struct tl_node *node;
    struct tl_frame *frame; /* may be NULL */

    /* endpoint */
    enum tl_role role;
    const struct tl_key *cat; /* `cat_json`, interned; may be NULL */
    struct tl_str key_json;
    /* Its other members, not checked, each after a comma. Absent if another tool has laid the line
     * out: use tl_reader_fields then. */
    struct tl_str rest;

    /* counter */
    double value;

    struct tl_str cat_json;

    /* span */
    int64_t self, depth, cpu_dur, launched, launch_dur;
    enum tl_activity activity;
    enum tl_class work_class;
    bool open;
    struct tl_str id_json, pid_json, tid_json;
    const struct tl_key *pid;                     /* on a CPU: `pid_json`, interned */
    int64_t sleeping, blocked, preempted, wakeup; /* before a turn on a CPU */
    /* Not checked, and may run on past the object: read it with tl_json_copy or tl_json_skip. */
    struct tl_str args_json;
};
