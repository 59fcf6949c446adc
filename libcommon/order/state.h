/* What the files of the ordering layer share. Decoders see only recorder.h and feed.h. */
#pragma once

#include "base/map.h"
#include "base/recent.h"
#include "order/item.h"
#include "order/recorder.h"

/* Events and what was noticed while adding them: a feed's until it submits, then the recorder's. */
struct tl_intake {
    struct tl_timed timed;
    struct tl_sorter unpaired; /* by track or scope, then time; see pairing.h */
    int64_t first, last;       /* first > last while there is no event */
    int64_t bad_times, bad_values;
};

struct tl_feed {
    struct tl_recorder *recorder;
    struct tl_intake intake;
    uint64_t order;
    struct tl_buf json;
    /* Recently used entries of the recorder's tables, which spare taking its lock. */
    struct tl_recent labels;
    const struct tl_key *tracks[1 << 12];
};

struct tl_track_entry {
    struct tl_key key;
    struct tl_track_spec spec;
};

struct tl_mark {
    const char *kind;
    int64_t step, ts, dur;
    struct tl_str members;
};

/* See running.h. `due` and `latest_seen` are on this machine's clock, the others on the trace's. */
struct tl_running {
    int64_t earliest, latest, latest_seen, due;
    bool is_shown;
};

struct tl_bounds {
    int64_t first, last;
};

struct tl_recorder {
    struct tl_job *job;
    const char *format;
    char *file, *name;
    int64_t rank, shift;
    uint64_t run_hash;

    pthread_mutex_t lock; /* guards `labels` and `tracks` against the feeds */
    struct tl_table labels, tracks, owners, problems;
    struct tl_arena texts;
    struct tl_feed *feed; /* its intake is the recorder's */
    struct tl_buf records;
    TL_VEC(struct tl_mark) marks, steps;
    size_t steps_sorted, recent_step; /* where the last search of the steps ended */
    TL_VEC(uint32_t) to_declare;

    bool in_order;
    struct tl_pairing *pairing;
    struct tl_writer *writer; /* NULL until the source is declared */
    int64_t written_until;
    uint64_t offered; /* the feed's `order` when events were last written */
    struct tl_running running;

    char *source; /* run/name, once fixed */
    uint64_t source_hash;
    bool has_origin, duplicate, damaged;
    int64_t origin;

    /* For a source in several files: see parts.c. */
    size_t part;
    bool has_earlier_part, has_later_part, has_whole;
    struct tl_bounds whole; /* shifted */
};

/* Fixes the source's name. */
const char *tl_recorder_source(struct tl_recorder *recorder);

TL_INLINE bool tl_recorder_has_events(const struct tl_recorder *recorder)
{
    return recorder->feed->intake.first <= recorder->feed->intake.last;
}

TL_INLINE const struct tl_label *tl_label_at(const struct tl_recorder *recorder, uint32_t number)
{
    return recorder->labels.all.at[number - 1];
}

TL_INLINE struct tl_track_spec *tl_spec_at(const struct tl_recorder *recorder, uint32_t track)
{
    return &((struct tl_track_entry *)recorder->tracks.all.at[track - 1])->spec;
}

/* What identifies a track, the same in every run. */
struct tl_track_identity {
    uint64_t kind_and_forms, pid, tid, cpu, name, variant;
};
struct tl_track_identity tl_track_identity(const struct tl_track_spec *spec);

/* Writes the problems counted since the last call. */
void tl_problems_write(struct tl_recorder *recorder, struct tl_buf *out);
/* Writes the marks added since the last call. */
void tl_marks_write(struct tl_recorder *recorder, struct tl_buf *out);
