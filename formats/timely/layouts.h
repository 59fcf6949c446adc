/* Where each release of Timely, Differential and ddshow-sink puts each field of its log events.
 * No log says which it is. frame.c is the one walker over all of them. */
#pragma once

#include "base/str.h"

/* The comments give `value[0]`, `value[1]`, ... of each, then what `flag` means. */
enum tl_timely_kind {
    TL_TIMELY_OPERATES, /* id; address and text */
    TL_TIMELY_CHANNELS, /* id, from index, from port, to index, to port; the scope's address */
    TL_TIMELY_PUSH_PROGRESS,
    TL_TIMELY_MESSAGES,    /* channel, sender, receiver, sequence number, records; sent */
    TL_TIMELY_SCHEDULE,    /* id; stopped */
    TL_TIMELY_SHUTDOWN,    /* id */
    TL_TIMELY_APPLICATION, /* id; started */
    TL_TIMELY_GUARDED_MESSAGE,
    TL_TIMELY_GUARDED_PROGRESS,
    TL_TIMELY_COMM_CHANNELS,
    TL_TIMELY_INPUT,
    TL_TIMELY_PARK, /* woke up */
    TL_TIMELY_TEXT,
    TL_TIMELY_BATCH,     /* operator, length */
    TL_TIMELY_MERGE,     /* operator, level, two lengths, merged length; finished */
    TL_TIMELY_DROP,      /* operator, length */
    TL_TIMELY_SHORTFALL, /* operator, level, shortfall */
    TL_TIMELY_SHARE,     /* operator, change */
    TL_TIMELY_BATCHER,   /* operator, changes of records, bytes, capacity, allocations */
    TL_TIMELY_PROGRESS,  /* sender, channel, sequence number, scope (or its address); sent */
    TL_TIMELY_KINDS
};

enum tl_timely_field_type {
    TL_FIELD_END,
    TL_FIELD_COUNT,         /* a usize that a double holds */
    TL_FIELD_COUNT_IF_FLAG, /* the inside of an Option */
    TL_FIELD_CHANGE,        /* an isize */
    TL_FIELD_OPAQUE,        /* a usize of the program's choosing */
    TL_FIELD_FLAG,          /* 0 or 1, `detail` bytes wide */
    TL_FIELD_FLAG_IF_EQUAL, /* a u32, compared with `detail` */
    TL_FIELD_TIMEOUT,       /* bincode's Option<Duration> unless the flag is set; not kept */
    TL_FIELD_ADDRESS,
    TL_FIELD_TEXT,
    TL_FIELD_UPDATES,
};

/* Bincode's fields follow one another, so only the others have an `offset`. That of a vector or
 * string is where its length is (abomonation) or where it starts (rkyv). */
struct tl_timely_field {
    uint8_t type, slot;
    int16_t offset;
    uint32_t detail;
};

struct tl_timely_shape {
    enum tl_timely_kind kind;
    struct tl_timely_field fields[8];
};

enum tl_timely_encoding { TL_BINCODE, TL_ABOMONATION, TL_RKYV };
enum tl_timely_stream { TL_WORKER_LOG, TL_ARRANGEMENT_LOG, TL_PROGRESS_LOG };

/* The fixed part of an abomonation or rkyv frame. */
struct tl_timely_head {
    uint8_t size, marker_at, marker_width;
    uint64_t progress_marker; /* anything else is a frame of records, or just 1 if `tagged` */
    bool tagged;
    uint8_t changes_at, time_at, records_at;
};

struct tl_timely_layout {
    const char *names; /* each variant that it serves, followed by a space */
    enum tl_timely_stream stream;
    enum tl_timely_encoding encoding;
    bool has_worker;
    bool has_length;                   /* bincode: a frame starts with its length */
    bool has_stamp;                    /* bincode: a frame has a vector of times in place of one */
    const struct tl_timely_head *head; /* the others */
    uint8_t record_size, tag_at, fields_at;
    uint8_t tag_width;
    uint64_t first_tag; /* Rust hides tags in spare values; those below this one all mean 1 */
    const struct tl_timely_shape *const *shapes; /* by tag */
    size_t shape_count;
    struct {
        uint8_t size, index_at, port_at, change_at;
    } update;
};

#define TL_TIMELY_NANOSECONDS 1000000000U

/* Newest first, which settles ties. There are at most 64. */
extern const struct tl_timely_layout tl_timely_layouts[];
extern const size_t tl_timely_layout_count;
extern const char *const tl_timely_variants[];
extern const char *const tl_timely_kind_names[TL_TIMELY_KINDS];

TL_INLINE size_t tl_timely_word_size(const struct tl_timely_layout *layout)
{
    return layout->encoding == TL_RKYV ? 4 : 8;
}
