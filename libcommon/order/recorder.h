/* One source on its way from a decoder to the stream.
 *
 * A decoder translates: it hands events to a feed (feed.h) in any order, with times on the trace's
 * own clock. Closing the recorder sorts them, pairs begins with ends, nests them and writes them in
 * time order. These functions are for one thread at a time; only feeds work in parallel. */
#pragma once

#include "order/feed.h"
#include "order/job.h"

/* Where in an input something went wrong. `line` is 0 for binary input. */
struct tl_place {
    const char *file; /* NULL for the recorder's own */
    uint64_t line, offset;
};

/* `job` and `format` are borrowed until the recorder is closed. */
struct tl_recorder *tl_recorder_new(struct tl_job *job, const char *format, const char *file);
/* Writes whatever is left, the problems and `end`, and frees the recorder. */
void tl_recorder_close(struct tl_recorder *recorder);
/* Closes the recorders of a job's parts, none of which has written yet, as one source. A part that
 * the next does not go on from, being a copy or another run, is reported and left out. */
void tl_recorder_close_parts(struct tl_recorder **parts, size_t count);
/* The same for the parts of different sources that recorded the same steps, once those are marked.
 */
uint64_t tl_recorder_window(const struct tl_recorder *recorder);

/* The recorder's own feed. */
struct tl_feed *tl_recorder_feed(struct tl_recorder *recorder);

/* Replaces the default name, the file's stem, with one such as "rank3". --name still wins. `rank`
 * may be TL_NONE. Call it before anything is written: see tl_recorder_open and _advance. */
void tl_recorder_name(struct tl_recorder *recorder, const char *name, int64_t rank);
/* Adds `ns` to every time. Call it before any event is written. */
void tl_recorder_shift(struct tl_recorder *recorder, int64_t ns);
/* A time as the stream gives it, for members that the decoder writes. It fixes the origin, so the
 * earliest event must have been added. */
int64_t tl_recorder_time(struct tl_recorder *recorder, int64_t ts);

/* An id for a node, edge or group that is the same in every source of the run. */
uint64_t tl_recorder_run_id(const struct tl_recorder *recorder, const char *type, uint64_t number);
/* One that no other source has. It fixes the source's name. */
uint64_t tl_recorder_own_id(struct tl_recorder *recorder, const char *type, uint64_t number);
/* What a span has in place of a name. The decoder declares the node itself. */
const struct tl_label *tl_recorder_node(struct tl_recorder *recorder, uint64_t id);

/* For what is learnt late: a track's fields can be changed until its first event is written. */
struct tl_track_spec *tl_recorder_track(struct tl_recorder *recorder, uint32_t track);
/* Has the track declared before the next events are written, even if it gets none. */
void tl_recorder_declare(struct tl_recorder *recorder, uint32_t track);
/* Tracks are numbered from 1 to this. */
uint32_t tl_recorder_track_count(const struct tl_recorder *recorder);

/* What is known of a process (`tid` absent) or a thread. Its tracks are declared with it. */
struct tl_owner {
    const struct tl_label *name;
    struct tl_ident sort_index;
};
struct tl_owner *tl_recorder_owner(struct tl_recorder *recorder, struct tl_ident pid,
                                   struct tl_ident tid);

/* Starts a low-volume record with its `type` and `source`. Add members and tl_record_close it. It
 * is written before the events still to come. */
struct tl_buf *tl_recorder_open(struct tl_recorder *recorder, const char *type);
/* `value` is valid JSON on one line. */
void tl_recorder_info(struct tl_recorder *recorder, const char *section, struct tl_str key,
                      struct tl_str value);

/* A mark of kind "step" gives its number to the events that start inside it; another kind with
 * `step` TL_NONE gets one the same way. `members` is as in tl_span_event. */
void tl_recorder_mark(struct tl_recorder *recorder, const char *kind, int64_t step, int64_t ts,
                      int64_t dur, struct tl_str members);

/* The step that holds `ts`, among those marked so far, or TL_NONE. */
int64_t tl_recorder_step(struct tl_recorder *recorder, int64_t ts);

/* Counts something skipped or repaired under the stable name `what`, a string constant. The first
 * message and place are kept. `place` may be NULL. */
void tl_recorder_problem(struct tl_recorder *recorder, const char *what,
                         const struct tl_place *place, const char *format, ...) TL_PRINTF(4);
/* The same for input that breaks its format: the source is incomplete, and the status 1. */
void tl_recorder_damage(struct tl_recorder *recorder, const char *what,
                        const struct tl_place *place, const char *format, ...) TL_PRINTF(4);
/* Makes the source incomplete, for damage that another source of its input reports. */
void tl_recorder_incomplete(struct tl_recorder *recorder);
/* Adds `count` to a problem already met and returns true, or returns false for a new one. */
bool tl_recorder_repeat(struct tl_recorder *recorder, const char *what, int64_t count);

/* Promises that each track's begins and ends will be added in time order, so that they can be
 * paired as they come. Only the recorder's own feed may then be used. */
void tl_recorder_in_order(struct tl_recorder *recorder);
/* For such a source: no event before `watermark` is still to come. Writes those up to the latest
 * moment before it when no span was running. The caller flushes the job's output if it should. */
void tl_recorder_advance(struct tl_recorder *recorder, int64_t watermark);
