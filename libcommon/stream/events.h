/* The high-volume records, parsed without building anything. Absent numbers are TL_NONE. Members
 * called *_json are the value's JSON text, borrowed until the next read. */
#pragma once

#include "stream/reader.h"

struct tl_event {
    struct tl_track *track; /* declared, and has a source */
    int64_t ts, dur, step;
    const struct tl_key *name; /* NULL if there is only a node */
    struct tl_node *node;
    struct tl_str cat_json;

    /* span */
    int64_t self, depth, cpu_dur, launched, launch_dur;
    struct tl_frame *frame; /* may be NULL */
    enum tl_activity activity;
    enum tl_class work_class;
    bool open;
    struct tl_str id_json, pid_json, tid_json;
    const struct tl_key *pid;                     /* on a CPU: `pid_json`, interned */
    int64_t sleeping, blocked, preempted, wakeup; /* before a turn on a CPU */
    /* Not checked, and may run on past the object: read it with tl_json_copy or tl_json_skip. */
    struct tl_str args_json;

    /* counter */
    double value;

    /* endpoint */
    enum tl_role role;
    const struct tl_key *cat; /* `cat_json`, interned; may be NULL */
    struct tl_str key_json;
    /* Its other members, not checked, each after a comma. Absent if another tool has laid the line
     * out: use tl_reader_fields then. */
    struct tl_str rest;
};

/* The current span, counter, endpoint or arrange record, borrowed until the next read. NULL after
 * rejecting it. */
const struct tl_event *tl_read_event(struct tl_reader *reader);

/* A span's name, which for a node's span is the node's. */
const struct tl_key *tl_event_name(struct tl_catalog *catalog, const struct tl_event *event);

/* The members that tl-join-names gives every event of `track`, starting with a comma. */
struct tl_str tl_track_joined(struct tl_catalog *catalog, struct tl_track *track);
