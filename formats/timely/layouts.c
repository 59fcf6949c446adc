#include "timely/layouts.h"

const char *const tl_timely_variants[] = {"A1", "A2", "A3", "R1", "R2", "B1",
                                          "B2", "B3", "B4", "B5", "B6", NULL};

const char *const tl_timely_kind_names[] = {
    "Operates", "Channels",       "PushProgress",   "Messages",        "Schedule",
    "Shutdown", "Application",    "GuardedMessage", "GuardedProgress", "CommChannels",
    "Input",    "Park",           "Text",           "Batch",           "Merge",
    "Drop",     "MergeShortfall", "TraceShare",     "Batcher",         "Progress"};

// clang-format off
#define COUNT(slot, at)     {TL_FIELD_COUNT, slot, at, 0}
#define IF_FLAG(slot, at)   {TL_FIELD_COUNT_IF_FLAG, slot, at, 0}
#define CHANGE(slot, at)    {TL_FIELD_CHANGE, slot, at, 0}
#define OPAQUE(at)          {TL_FIELD_OPAQUE, 0, at, 0}
#define FLAG(width, at)     {TL_FIELD_FLAG, 0, at, width}
#define EQUALS(value, at)   {TL_FIELD_FLAG_IF_EQUAL, 0, at, value}
#define TIMEOUT             {TL_FIELD_TIMEOUT, 0, 0, 0}
#define ADDRESS(at)         {TL_FIELD_ADDRESS, 0, at, 0}
#define TEXT(at)            {TL_FIELD_TEXT, 0, at, 0}
#define UPDATES(slot, at)   {TL_FIELD_UPDATES, slot, at, 0}
#define FOUR(slot, at, step) \
    COUNT(slot, at), COUNT((slot) + 1, (at) + (step)), COUNT((slot) + 2, (at) + 2 * (step)), \
    COUNT((slot) + 3, (at) + 3 * (step))
#define SHAPE(kind, ...) (&(const struct tl_timely_shape){TL_TIMELY_##kind, {__VA_ARGS__}})
#define SHAPES(name) static const struct tl_timely_shape *const name[]

/* Differential's events: fields in order, `step` apart from `at`, but for Merge. */
#define ARRANGEMENT_EVENTS(at, step, ...) \
    SHAPE(BATCH, COUNT(0, at), COUNT(1, (at) + (step))), \
    SHAPE(MERGE, __VA_ARGS__), \
    SHAPE(DROP, COUNT(0, at), COUNT(1, (at) + (step))), \
    SHAPE(SHORTFALL, COUNT(0, at), COUNT(1, (at) + (step)), COUNT(2, (at) + 2 * (step))), \
    SHAPE(SHARE, COUNT(0, at), CHANGE(1, (at) + (step)))

/* Bincode: timely 0.13 and later. */

#define B_COMMON(...) \
    SHAPE(OPERATES, COUNT(0, 0), ADDRESS(0), TEXT(0)), \
    SHAPE(CHANNELS, COUNT(0, 0), ADDRESS(0), FOUR(1, 0, 0), __VA_ARGS__), \
    SHAPE(PUSH_PROGRESS, COUNT(0, 0)), \
    SHAPE(MESSAGES, FLAG(1, 0), FOUR(0, 0, 0), COUNT(4, 0)), \
    SHAPE(SCHEDULE, COUNT(0, 0), FLAG(4, 0)), \
    SHAPE(SHUTDOWN, COUNT(0, 0))
#define B_APPLICATION SHAPE(APPLICATION, OPAQUE(0), FLAG(1, 0))
#define B_GUARDS      SHAPE(GUARDED_MESSAGE, FLAG(1, 0)), SHAPE(GUARDED_PROGRESS, FLAG(1, 0))
#define B_COMM        SHAPE(COMM_CHANNELS, COUNT(0, 0), FLAG(4, 0))
#define B_INPUT       SHAPE(INPUT, FLAG(4, 0))
#define B_PARK_TEXT   SHAPE(PARK, FLAG(4, 0), TIMEOUT), SHAPE(TEXT, TEXT(0))

SHAPES(b1) = {B_COMMON(), B_APPLICATION, B_GUARDS, B_COMM, B_INPUT, B_PARK_TEXT};
SHAPES(b3) = {B_COMMON(TEXT(0)), B_APPLICATION, B_GUARDS, B_COMM, B_INPUT, B_PARK_TEXT};
SHAPES(b4) = {B_COMMON(TEXT(0)), B_APPLICATION, B_COMM, B_INPUT, B_PARK_TEXT};
SHAPES(b5) = {B_COMMON(TEXT(0)), B_COMM, B_PARK_TEXT};
SHAPES(b_arrange) = {
    ARRANGEMENT_EVENTS(0, 0, FOUR(0, 0, 0), FLAG(1, 0), IF_FLAG(4, 0)),
    SHAPE(BATCHER, COUNT(0, 0), CHANGE(1, 0), CHANGE(2, 0), CHANGE(3, 0), CHANGE(4, 0))};
/* Timely cannot serialize its progress event. This is its fields as a tuple. */
SHAPES(b_progress) = {SHAPE(PROGRESS, FLAG(1, 0), FOUR(0, 0, 0), UPDATES(0, 0), UPDATES(1, 0))};

/* Abomonation: the memory of timely 0.12, whose field order is up to the compiler. */

#define A_EVENTS(operates, channels, flag_at, park) \
    operates, channels, \
    SHAPE(PUSH_PROGRESS, COUNT(0, 8)), \
    SHAPE(MESSAGES, FOUR(0, 8, 8), COUNT(4, 40), FLAG(1, 48)), \
    SHAPE(SCHEDULE, COUNT(0, 8), FLAG(1, 16)), \
    SHAPE(SHUTDOWN, COUNT(0, 8)), \
    SHAPE(APPLICATION, OPAQUE(8), FLAG(1, 16)), \
    SHAPE(GUARDED_MESSAGE, FLAG(1, flag_at)), \
    SHAPE(GUARDED_PROGRESS, FLAG(1, flag_at)), \
    SHAPE(COMM_CHANNELS, COUNT(0, 8), FLAG(1, 16)), \
    SHAPE(INPUT, FLAG(1, flag_at)), \
    park, SHAPE(TEXT, TEXT(24))
#define A1_OPERATES SHAPE(OPERATES, COUNT(0, 8), ADDRESS(32), TEXT(56))
#define A2_PARK     SHAPE(PARK, EQUALS(TL_TIMELY_NANOSECONDS + 1, 16))

SHAPES(a1) = {A_EVENTS(A1_OPERATES, SHAPE(CHANNELS, COUNT(0, 8), ADDRESS(32), FOUR(1, 40, 8)),
                       1, SHAPE(PARK, EQUALS(2, 8)))};
SHAPES(a2) = {A_EVENTS(A1_OPERATES, SHAPE(CHANNELS, COUNT(0, 40), ADDRESS(64), FOUR(1, 8, 8)),
                       1, A2_PARK)};
SHAPES(a3) = {A_EVENTS(SHAPE(OPERATES, COUNT(0, 56), ADDRESS(24), TEXT(48)),
                       SHAPE(CHANNELS, COUNT(0, 24), ADDRESS(16), FOUR(1, 32, 8)), 8, A2_PARK)};
SHAPES(a1_arrange) = {ARRANGEMENT_EVENTS(8, 8, FOUR(0, 8, 8), FLAG(8, 40), IF_FLAG(4, 48))};
SHAPES(a2_arrange) = {ARRANGEMENT_EVENTS(8, 8, FOUR(0, 16, 8), FLAG(8, 0), IF_FLAG(4, 8))};

#define TOP_BIT (UINT64_C(1) << 63)
static const struct tl_timely_head
    a1_head = {48, 0, 8, 0, true, .changes_at = 24, .time_at = 8, .records_at = 40},
    a2_head = {40, 8, 4, TL_TIMELY_NANOSECONDS, false, .changes_at = 32, .time_at = 0, .records_at = 32},
    a3_head = {40, 0, 8, TOP_BIT, false, .changes_at = 24, .time_at = 24, .records_at = 16},
    r_head  = {32, 0, 1, 0, true, .changes_at = 4, .time_at = 8, .records_at = 24};

/* rkyv 0.7, as ddshow-sink 0.2 writes it. This too depends on the compiler. */

#define R_EVENTS(operates, channels, messages) \
    operates, channels, \
    SHAPE(PUSH_PROGRESS, COUNT(0, 0)), \
    messages, \
    SHAPE(SCHEDULE, COUNT(0, 0), FLAG(1, 4)), \
    SHAPE(SHUTDOWN, COUNT(0, 0)), \
    SHAPE(APPLICATION, OPAQUE(0), FLAG(1, 4)), \
    SHAPE(GUARDED_MESSAGE, FLAG(1, -3)), \
    SHAPE(GUARDED_PROGRESS, FLAG(1, -3)), \
    SHAPE(COMM_CHANNELS, COUNT(0, 0), FLAG(1, 4)), \
    SHAPE(INPUT, FLAG(1, -3)), \
    SHAPE(PARK, FLAG(1, 4)), \
    SHAPE(TEXT, TEXT(0))
#define R_PROGRESS(flag_at, capabilities_at) \
    SHAPE(PROGRESS, COUNT(0, 0), COUNT(1, 4), COUNT(2, 8), ADDRESS(12), UPDATES(0, 20), \
          UPDATES(1, capabilities_at), FLAG(1, flag_at))

SHAPES(r1) = {R_EVENTS(SHAPE(OPERATES, COUNT(0, 0), ADDRESS(4), TEXT(12)),
                       SHAPE(CHANNELS, COUNT(0, 0), ADDRESS(4), FOUR(1, 12, 4)),
                       SHAPE(MESSAGES, FOUR(0, 0, 4), FLAG(1, 16), COUNT(4, 20)))};
SHAPES(r2) = {R_EVENTS(SHAPE(OPERATES, COUNT(0, 16), ADDRESS(0), TEXT(8)),
                       SHAPE(CHANNELS, COUNT(0, 24), ADDRESS(0), FOUR(1, 8, 4)),
                       SHAPE(MESSAGES, FOUR(0, 0, 4), FLAG(1, 20), COUNT(4, 16)))};
SHAPES(r1_arrange) = {ARRANGEMENT_EVENTS(0, 4, FOUR(0, 0, 4), FLAG(1, 16), IF_FLAG(4, 20))};
SHAPES(r2_arrange) = {ARRANGEMENT_EVENTS(0, 4, FOUR(0, 8, 4), FLAG(1, 0), IF_FLAG(4, 4))};
SHAPES(r1_progress) = {R_PROGRESS(28, 32)};
SHAPES(r2_progress) = {R_PROGRESS(36, 28)};

#define OF(list) .shapes = (list), .shape_count = TL_COUNT(list)
#define BINCODE(list) TL_BINCODE, OF(list), .tag_width = 4
#define B_PROGRESS(time_size) \
    TL_PROGRESS_LOG, TL_BINCODE, OF(b_progress), .has_length = true, \
    .update = {24 + (time_size), 0, 8, 16 + (time_size)}
#define ABOMONATION(list, frame, size) \
    TL_ABOMONATION, true, OF(list), .head = &(frame), .record_size = (size), .tag_at = 24, \
    .fields_at = 24
#define RKYV(list, size, tag, fields) \
    TL_RKYV, true, OF(list), .head = &r_head, .record_size = (size), .tag_at = (tag), \
    .fields_at = (fields)

const struct tl_timely_layout tl_timely_layouts[] = {
    {"B6 ",    TL_WORKER_LOG,      BINCODE(b5), .has_length = true, .has_stamp = true},
    {"B6 ",    TL_ARRANGEMENT_LOG, BINCODE(b_arrange), .has_length = true, .has_stamp = true},
    {"B5 ",    TL_WORKER_LOG,      BINCODE(b5), .has_length = true},
    {"B4 ",    TL_WORKER_LOG,      BINCODE(b4), .has_length = true},
    {"B4 B5 ", TL_ARRANGEMENT_LOG, BINCODE(b_arrange), .has_length = true},
    {"B3 ",    TL_WORKER_LOG,      BINCODE(b3)},
    {"B2 ",    TL_WORKER_LOG,      BINCODE(b1)},
    {"B2 B3 ", TL_ARRANGEMENT_LOG, BINCODE(b_arrange)},
    {"B1 ",    TL_WORKER_LOG,      BINCODE(b1), .has_worker = true},
    {"B1 ",    TL_ARRANGEMENT_LOG, BINCODE(b_arrange), .has_worker = true},
    {"A3 ",    TL_WORKER_LOG,      ABOMONATION(a3, a3_head, 88), .tag_width = 8, .first_tag = TOP_BIT},
    {"A3 ",    TL_ARRANGEMENT_LOG, ABOMONATION(a2_arrange, a3_head, 72), .tag_width = 8, .first_tag = 2},
    {"A2 ",    TL_WORKER_LOG,      ABOMONATION(a2, a2_head, 96), .tag_width = 1},
    {"A2 ",    TL_ARRANGEMENT_LOG, ABOMONATION(a2_arrange, a2_head, 72), .tag_width = 8, .first_tag = 2},
    {"A1 ",    TL_WORKER_LOG,      ABOMONATION(a1, a1_head, 96), .tag_width = 1},
    {"A1 ",    TL_ARRANGEMENT_LOG, ABOMONATION(a1_arrange, a1_head, 80), .tag_width = 8},
    {"R2 ",    TL_WORKER_LOG,      RKYV(r2, 64, 24, 28), .tag_width = 1},
    {"R2 ",    TL_ARRANGEMENT_LOG, RKYV(r2_arrange, 48, 20, 24), .tag_width = 1},
    {"R1 ",    TL_WORKER_LOG,      RKYV(r1, 64, 24, 28), .tag_width = 1},
    {"R1 ",    TL_ARRANGEMENT_LOG, RKYV(r1_arrange, 48, 20, 24), .tag_width = 1},
    {"R2 ",    TL_PROGRESS_LOG,    RKYV(r2_progress, 64, 0, 20), .update = {32, 24, 28, 16}},
    {"R1 ",    TL_PROGRESS_LOG,    RKYV(r1_progress, 64, 0, 20), .update = {32, 0, 4, 24}},
    {"B6 ",    B_PROGRESS(8), .has_stamp = true},
    {"B6 ",    B_PROGRESS(16), .has_stamp = true},
    {"B4 B5 ", B_PROGRESS(8)},
    {"B4 B5 ", B_PROGRESS(16)},
};
// clang-format on

const size_t tl_timely_layout_count = TL_COUNT(tl_timely_layouts);
