/* How a decoder hands events to its recorder. Each thread uses a feed of its own. */
#pragma once

#include "base/table.h"
#include "stream/vocabulary.h"

struct tl_feed;
struct tl_recorder;

/* Interned text, or a node. It lasts as long as the recorder; NULL means absent. */
struct tl_label {
    struct tl_key key;
    uint64_t hash;      /* the same in every run */
    struct tl_str json; /* quoted and escaped */
    bool is_node;
};

/* A pid, tid or other optional number. Zero is absent. */
struct tl_ident {
    enum { TL_ABSENT, TL_NUMERIC, TL_TEXTUAL } form;
    union {
        int64_t number;
        const struct tl_label *text;
    };
};

#define TL_NUMBER(value) ((struct tl_ident){.form = TL_NUMERIC, .number = (value)})
#define TL_NO_IDENT ((struct tl_ident){.form = TL_ABSENT})

struct tl_track_spec {
    /* These identify the track. An async "track" is a pool: the spans of each scope get the first
     * of its lanes that is free. Any other gains lanes only for spans that cross. */
    enum tl_track_kind kind;
    struct tl_ident pid, tid, cpu;
    const struct tl_label *name;
    uint64_t variant; /* tells apart tracks that agree in all of the above */

    const char *unit;                        /* outlives the recorder */
    double limit;                            /* 0 for none */
    const struct tl_label *process, *thread; /* in place of the owners' names */
    enum tl_activity activity;               /* for spans that have none of their own */
    enum tl_class work_class;                /* for work that has none of its own */
};

/* An endpoint bound to the span that carries it. Its key belongs to this source alone. */
struct tl_link {
    uint64_t key;
    uint64_t role; /* enum tl_role */
};

struct tl_span_event {
    uint32_t track;
    int64_t ts, dur;
    const struct tl_label *name, *cat;
    uint64_t scope; /* on an async track, what spans nest and pair by; never 0 there */
    enum tl_activity activity;
    enum tl_class work_class;
    bool has_cpu;
    int64_t cpu; /* thread CPU time: the duration of a whole span, the clock of a begin or end */
    uint64_t launch; /* not 0: the span takes `launched` and its step from that tl_feed_launch */
    struct tl_str members; /* more for the record, as tl_put_* leaves them in an empty buffer */
    struct tl_str args;    /* a valid JSON object on one line */
    const struct tl_link *links;
    size_t link_count;
};

enum tl_binding {
    TL_BIND_ENCLOSING, /* to the innermost span of the track at `ts`; with none, as TL_BIND_NONE */
    TL_BIND_NEXT,      /* to the track's first span at or after `ts` */
    TL_BIND_NONE,      /* it has its own `ts`, `dur` and `name` */
};

struct tl_endpoint_event {
    uint32_t track;
    int64_t ts, dur;
    const struct tl_label *name, *cat;
    enum tl_role role;
    enum tl_binding binding;
    uint64_t key;
    bool crosses_sources; /* the key means the same in every source of the run */
    bool numbered;        /* the key is a channel's: its k-th send meets its k-th receive */
    bool has_launch;      /* on a device: it has `launched`, and the step of that time */
    int64_t launched;
    struct tl_str members;
};

const struct tl_label *tl_feed_label(struct tl_feed *feed, struct tl_str text);
/* Finds or makes the track. It is declared when first used. */
uint32_t tl_feed_track(struct tl_feed *feed, const struct tl_track_spec *spec);

void tl_feed_span(struct tl_feed *feed, const struct tl_span_event *span);
void tl_feed_instant(struct tl_feed *feed, const struct tl_span_event *instant);
void tl_feed_begin(struct tl_feed *feed, const struct tl_span_event *begin);
/* Ends the innermost open span of its track or scope that has its `name` and `cat`, where given.
 * Its members, arguments and links are added to that span. */
void tl_feed_end(struct tl_feed *feed, const struct tl_span_event *end);
/* A begin that no end can match. */
void tl_feed_unfinished(struct tl_feed *feed, const struct tl_span_event *begin);
/* A value that is not finite is counted as a problem. */
void tl_feed_counter(struct tl_feed *feed, uint32_t track, int64_t ts, double value);
void tl_feed_endpoint(struct tl_feed *feed, const struct tl_endpoint_event *endpoint);
/* An `arrange` record, whose `size` is the running sum of the node's `growth`. */
void tl_feed_arrange(struct tl_feed *feed, uint32_t track, const struct tl_label *node, int64_t ts,
                     int64_t growth, struct tl_str members);
/* The host call that started the device spans whose `launch` is `id`. */
void tl_feed_launch(struct tl_feed *feed, uint64_t id, int64_t ts, int64_t dur);
/* Widens the source's `first` and `last` to a time at which no event was added. */
void tl_feed_touch(struct tl_feed *feed, int64_t ts);

/* A further feed, for another thread. Its events count once they are submitted. */
struct tl_feed *tl_feed_new(struct tl_recorder *recorder);
/* Events at equal times keep the order in which they were added. With several feeds, that order is
 * given by the position of each in the input. */
void tl_feed_seek(struct tl_feed *feed, uint64_t position);
/* Does the costly part of submitting, which needs no turn. */
void tl_feed_seal(struct tl_feed *feed);
/* One thread at a time. */
void tl_feed_submit(struct tl_feed *feed);
void tl_feed_discard(struct tl_feed *feed);
void tl_feed_free(struct tl_feed *feed);
