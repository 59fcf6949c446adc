/* One frame of a log, read by a given layout. A frame holds either records or changes to the
 * capabilities of the log's writer. */
#pragma once

#include "base/alloc.h"
#include "timely/layouts.h"

#define TL_TIMELY_LONGEST_FRAME (64U << 20)
#define TL_TIMELY_DEEPEST 256

/* `n` items at `p`, in the bytes that were read. */
struct tl_timely_list {
    const char *p;
    size_t n;
};

struct tl_timely_event {
    int64_t ts, worker; /* `worker` is TL_NONE if the layout has none */
    int64_t value[5];
    enum tl_timely_kind kind;
    bool flag;
    struct tl_str text;
    struct tl_timely_list address;
    struct tl_timely_list updates[2]; /* of messages, and of capabilities */
};

struct tl_timely_update {
    int64_t index, port, change;
};

enum tl_timely_outcome { TL_FRAME_WHOLE, TL_FRAME_SHORT, TL_FRAME_BROKEN };

/* What carries over from one frame to the next. */
struct tl_timely_position {
    uint64_t offset;      /* from the first frame */
    int64_t latest;       /* record */
    int64_t frontier;     /* the writer's promise that no record is earlier */
    int64_t capabilities; /* changes so far; they come to -1 when the writer closes the log */
};

struct tl_timely_frame {
    TL_VEC(struct tl_timely_event) events; /* those before the fault, if it is not whole */
    size_t size;                           /* 0 if unknown */
    const char *expected;                  /* why it is broken */
    size_t fault_at;
};

/* Reads the frame at the start of `bytes` into `frame`, whose events borrow from them. Moves
 * `position` but for its offset. */
enum tl_timely_outcome tl_timely_read_frame(const struct tl_timely_layout *layout,
                                            struct tl_str bytes,
                                            struct tl_timely_position *position,
                                            struct tl_timely_frame *frame);

int64_t tl_timely_address_part(const struct tl_timely_layout *layout, struct tl_timely_list address,
                               size_t index);
struct tl_timely_update tl_timely_update_at(const struct tl_timely_layout *layout,
                                            struct tl_timely_list updates, size_t index);
