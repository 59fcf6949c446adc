/* What the Chrome and Perfetto exporters share. Clock offsets and flows are known only once the
 * input has ended, so events wait in a sorter, and are then played track by track to a writer. */
#pragma once

#include "base/sorter.h"
#include "export/export.h"
#include "export/rows.h"

/* One end of a flow. */
struct export_link {
    uint64_t id;
    int64_t ts;
    int64_t sent; /* the flow's start */
    bool is_start;
};

/* Times are on the common clock. Text is borrowed for the call. */
struct export_span {
    int64_t ts, dur, cpu_dur;
    bool open;
    const struct tl_key *name, *cat_json; /* `cat_json` may be NULL */
    struct tl_str args;                   /* a JSON object, or empty */
    size_t depth;
    bool holds_open; /* at its end: a span inside it never ended */
    /* For a writer to fill in at the begin and find again at the end. */
    int64_t memo;
};

/* A scheduler's switch or wake-up. A NULL thread is the idle task. */
struct export_switch {
    int64_t ts;
    int32_t cpu;
    struct export_thread *prev, *next;
    int64_t prev_priority, next_priority;
    struct tl_str prev_state; /* the kernel's letters */
};

struct export_writer {
    void (*start)(struct export_writer *writer);
    /* Precedes a track's spans or samples. Kernel events come after every such track. */
    void (*track)(struct export_writer *writer, const struct tl_track *track);
    /* `links` are the flow ends that the span carries. */
    void (*begin)(struct export_writer *writer, struct export_span *span,
                  const struct export_link *links, size_t link_count);
    /* Not for open spans. These `links` are the ends that fell inside it. */
    void (*end)(struct export_writer *writer, const struct export_span *span,
                const struct export_link *links, size_t link_count);
    void (*sample)(struct export_writer *writer, int64_t ts, double value);
    void (*switch_to)(struct export_writer *writer, const struct export_switch *change);
    void (*wake)(struct export_writer *writer, const struct export_switch *wake);
    void (*power)(struct export_writer *writer, bool is_idle, int64_t ts, int32_t cpu,
                  uint32_t state);

    /* Set before `start`. */
    struct tl_buf *out;
    struct export_rows rows;
    __int128 base;      /* the absolute time of 0 on the common clock */
    struct tl_buf text; /* for any use */
};

/* The first member of an exporter's state. */
struct export_spool {
    struct tl_sorter items;
    uint64_t order, flows;
    int64_t unplaced_links;
    bool links_only_threads;            /* the format has no flows on async tracks */
    TL_VEC(struct export_clock) clocks; /* by source */
};

void export_spool_span(struct tl_export *export, const struct tl_event *span);
void export_spool_counter(struct tl_export *export, const struct tl_event *counter);
void export_spool_result(struct tl_export *export, struct tl_str type, struct tl_fields *fields);
/* Frees the spool, and the rows and text of the writer. */
void export_spool_play(struct tl_export *export, struct export_writer *writer);
/* A counter's name, made to tell it from its like on other threads and CPUs. */
struct tl_str export_counter_name(struct tl_buf *text, const struct tl_track *track);

/* A span too short for the clock can still have used CPU time, which an instant cannot hold. */
TL_INLINE bool export_is_instant(const struct export_span *span)
{
    return !span->dur && !span->open && span->cpu_dur == TL_NONE;
}

/* A device's stream is shown as a thread too. */
TL_INLINE bool export_is_thread(const struct tl_track *track)
{
    return track->kind == TL_TRACK_THREAD || track->kind == TL_TRACK_DEVICE ||
           track->kind == TL_TRACK_UNKNOWN;
}
