/* Whatever can be checked is, because breaking a rule is what rules a layout out. */
#include "timely/frame.h"

#include "base/utf8.h"

enum { MOST_RECORDS = 1 << 20, MOST_CHANGES = 64, FIXED_CHANGE_SIZE = 24, RKYV_ALIGNMENT = 16 };
#define LARGEST_COUNT (INT64_C(1) << 53)

struct walk {
    const struct tl_timely_layout *layout;
    struct tl_timely_position *position;
    struct tl_timely_frame *frame;
    const char *start, *end;
    const char *next;   /* bincode's next field; what abomonation's next vector holds */
    const char *record; /* where the current one starts */
    enum tl_timely_outcome outcome;
    bool ends_with_frame; /* so running past `end` is a fault, not a wait for more */
};

static void fail(struct walk *walk, const char *expected)
{
    if (walk->outcome != TL_FRAME_WHOLE)
        return;
    walk->outcome = TL_FRAME_BROKEN;
    walk->frame->expected = expected;
    walk->frame->fault_at = (size_t)(walk->record - walk->start);
}

/* NULL if they are not there. */
TL_INLINE const char *take_items(struct walk *walk, uint64_t count, size_t size)
{
    const char *items = walk->next;
    if (TL_LIKELY(count <= TL_TIMELY_LONGEST_FRAME &&
                  count * size <= (size_t)(walk->end - items))) {
        walk->next += count * size;
        return items;
    }
    if (walk->ends_with_frame)
        fail(walk, "a record should end within its frame");
    else if (count > TL_TIMELY_LONGEST_FRAME ||
             count * size + (size_t)(items - walk->start) > TL_TIMELY_LONGEST_FRAME)
        fail(walk, "a frame should be at most 64 MiB long");
    else if (walk->outcome == TL_FRAME_WHOLE)
        walk->outcome = TL_FRAME_SHORT;
    return NULL;
}

/* Zeros if they are not there, so that only the end of a record needs checking. */
TL_INLINE const char *take(struct walk *walk, size_t size)
{
    static const char zeros[64];
    const char *bytes = take_items(walk, 1, size);
    return TL_LIKELY(bytes) ? bytes : zeros;
}

TL_INLINE uint64_t load(const char *p, size_t width)
{
    return width == 8 ? tl_load64(p) : width == 4 ? tl_load32(p) : width ? (uint8_t)*p : 0;
}

TL_INLINE int64_t as_count(struct walk *walk, uint64_t number)
{
    if (TL_UNLIKELY(number > LARGEST_COUNT))
        fail(walk, "an id or a count should be at most 2^53");
    return (int64_t)number;
}

TL_INLINE bool as_flag(struct walk *walk, uint64_t number)
{
    if (TL_UNLIKELY(number > 1))
        fail(walk, "a flag should be 0 or 1");
    return number;
}

TL_INLINE int64_t as_time(struct walk *walk, const char *p)
{
    uint64_t seconds = tl_load64(p), nanoseconds = tl_load32(p + 8);
    if (TL_UNLIKELY(seconds > INT32_MAX || nanoseconds >= TL_TIMELY_NANOSECONDS))
        fail(walk, "a time should be seconds and nanoseconds since the worker started");
    return (int64_t)(seconds * TL_TIMELY_NANOSECONDS + nanoseconds);
}

static struct tl_timely_list follow_pointer(struct walk *walk, const char *from, uint32_t distance,
                                            size_t count, size_t size)
{
    ptrdiff_t at = from - walk->start + (int32_t)distance;
    if (at >= 0 && (size_t)at + count * size <= (size_t)(walk->end - walk->start))
        return (struct tl_timely_list){walk->start + at, count};
    fail(walk, "a pointer should stay within its frame");
    return (struct tl_timely_list){0};
}

/* `at` is where a fixed layout has the vector. */
static struct tl_timely_list read_list(struct walk *walk, const char *at, size_t size, size_t most)
{
    enum tl_timely_encoding encoding = walk->layout->encoding;
    uint64_t count = encoding == TL_RKYV ? tl_load32(at + 4)
                                         : tl_load64(encoding == TL_BINCODE ? take(walk, 8) : at);
    if (count > most) {
        fail(walk, most == TL_TIMELY_DEEPEST ? "scopes should be nested at most 256 deep"
                                             : "a vector should have a believable length");
        return (struct tl_timely_list){0};
    }
    if (encoding == TL_RKYV)
        return follow_pointer(walk, at, tl_load32(at), count, size);
    const char *items = take_items(walk, count, size);
    return (struct tl_timely_list){items, items ? count : 0};
}

static struct tl_str read_text(struct walk *walk, const char *at)
{
    struct tl_timely_list bytes;
    if (walk->layout->encoding != TL_RKYV)
        bytes = read_list(walk, at, 1, TL_TIMELY_LONGEST_FRAME);
    else if ((uint8_t)at[7] < 8)
        bytes = (struct tl_timely_list){at, (size_t)at[7]};
    else
        bytes = follow_pointer(walk, at, tl_load32(at + 4), tl_load32(at), 1);
    uint32_t code;
    for (size_t i = 0, length = 1; i < bytes.n && length; i += length)
        if (!(length = tl_utf8_decode(bytes.p + i, bytes.p + bytes.n, &code)))
            fail(walk, "text should be UTF-8");
    return (struct tl_str){bytes.p, bytes.n};
}

int64_t tl_timely_address_part(const struct tl_timely_layout *layout, struct tl_timely_list address,
                               size_t index)
{
    size_t word = tl_timely_word_size(layout);
    return (int64_t)load(address.p + index * word, word);
}

struct tl_timely_update tl_timely_update_at(const struct tl_timely_layout *layout,
                                            struct tl_timely_list updates, size_t index)
{
    const char *p = updates.p + index * layout->update.size;
    size_t word = tl_timely_word_size(layout);
    return (struct tl_timely_update){(int64_t)load(p + layout->update.index_at, word),
                                     (int64_t)load(p + layout->update.port_at, word),
                                     (int64_t)tl_load64(p + layout->update.change_at)};
}

static struct tl_timely_list read_address(struct walk *walk, const char *at)
{
    struct tl_timely_list address =
        read_list(walk, at, tl_timely_word_size(walk->layout), TL_TIMELY_DEEPEST);
    if (!address.n)
        fail(walk, "an address should not be empty");
    for (size_t i = 0; i < address.n; i++)
        as_count(walk, (uint64_t)tl_timely_address_part(walk->layout, address, i));
    return address;
}

TL_INLINE void read_field(struct walk *walk, const struct tl_timely_field *field, bool packed,
                          struct tl_timely_event *event)
{
    const char *at = walk->record + (packed ? 0 : walk->layout->fields_at + field->offset);
    size_t word = packed ? 8 : tl_timely_word_size(walk->layout);
    int64_t *value = &event->value[field->slot];
    switch (field->type) {
    case TL_FIELD_COUNT_IF_FLAG:
        if (!event->flag)
            break;
        /* fallthrough */
    case TL_FIELD_COUNT:
        *value = as_count(walk, load(packed ? take(walk, word) : at, word));
        break;
    case TL_FIELD_CHANGE:
        at = packed ? take(walk, word) : at;
        *value = word == 8 ? (int64_t)tl_load64(at) : (int32_t)tl_load32(at);
        as_count(walk, (uint64_t)(*value < 0 ? -*value : *value));
        break;
    case TL_FIELD_OPAQUE:
        *value = (int64_t)load(packed ? take(walk, word) : at, word);
        break;
    case TL_FIELD_FLAG:
        event->flag = as_flag(walk, load(packed ? take(walk, field->detail) : at, field->detail));
        break;
    case TL_FIELD_FLAG_IF_EQUAL:
        event->flag = tl_load32(at) == field->detail;
        break;
    case TL_FIELD_TIMEOUT:
        if (!event->flag && as_flag(walk, load(take(walk, 1), 1)))
            take(walk, 12);
        break;
    case TL_FIELD_ADDRESS:
        event->address = read_address(walk, at);
        break;
    case TL_FIELD_TEXT:
        event->text = read_text(walk, at);
        break;
    default:
        event->updates[field->slot] = read_list(walk, at, walk->layout->update.size, MOST_RECORDS);
        break;
    }
}

TL_INLINE void read_record(struct walk *walk, int64_t earliest, bool packed)
{
    const struct tl_timely_layout *layout = walk->layout;
    const char *record = walk->record;
    struct tl_timely_event *event = TL_APPEND(walk->frame->events);
    memset(event->value, 0, sizeof event->value);
    event->flag = false;
    event->text.n = event->address.n = 0;
    event->ts = as_time(walk, packed ? take(walk, 12) : record);
    if (TL_UNLIKELY(event->ts < TL_MAX(earliest, walk->position->latest)))
        fail(walk, "a record should be no earlier than the one before it");
    event->worker = TL_NONE;
    if (layout->has_worker)
        event->worker =
            as_count(walk, load(packed ? take(walk, 8) : record + 16, tl_timely_word_size(layout)));

    uint64_t tag =
        load(packed ? take(walk, layout->tag_width) : record + layout->tag_at, layout->tag_width);
    tag = tag >= layout->first_tag ? tag - layout->first_tag : 1;
    if (TL_UNLIKELY(tag >= layout->shape_count)) {
        fail(walk, "an event should be of a known kind");
    } else {
        event->kind = layout->shapes[tag]->kind;
        for (const struct tl_timely_field *field = layout->shapes[tag]->fields; field->type;
             field++)
            read_field(walk, field, packed, event);
    }
    if (TL_UNLIKELY(walk->outcome != TL_FRAME_WHOLE))
        walk->frame->events.n--;
    else
        walk->position->latest = event->ts;
}

static void read_changes(struct walk *walk, const char *at, size_t size)
{
    struct tl_timely_list changes = read_list(walk, at, size, MOST_CHANGES);
    if (!changes.n)
        fail(walk, "a frame should hold records or progress");
    for (size_t i = 0; i < changes.n; i++) {
        int64_t ts = as_time(walk, changes.p + i * size);
        int64_t change = (int64_t)tl_load64(changes.p + (i + 1) * size - 8);
        if (change != 1 && change != -1)
            fail(walk, "progress should take or give up one capability");
        if (walk->outcome == TL_FRAME_WHOLE) {
            walk->position->capabilities += change;
            walk->position->frontier = TL_MAX(walk->position->frontier, ts);
        }
    }
}

/* For a frame that starts with its length. */
static void limit_to(struct walk *walk, uint64_t length)
{
    if (length > TL_TIMELY_LONGEST_FRAME)
        fail(walk, "a frame should be at most 64 MiB long");
    if (walk->outcome != TL_FRAME_WHOLE)
        return;
    walk->frame->size = (size_t)(walk->next - walk->start) + length;
    if ((walk->ends_with_frame = length <= (size_t)(walk->end - walk->next)))
        walk->end = walk->next + length;
}

static void read_bincode(struct walk *walk)
{
    if (walk->layout->has_length)
        limit_to(walk, tl_load64(take(walk, 8)));
    if (!as_flag(walk, tl_load32(take(walk, 4)))) {
        read_changes(walk, NULL, 12 + 8);
    } else {
        if (walk->layout->has_stamp && tl_load64(take(walk, 8)) != 1)
            fail(walk, "a frame should be stamped with one time");
        int64_t earliest = as_time(walk, take(walk, 12));
        uint64_t count = tl_load64(take(walk, 8));
        if (count > MOST_RECORDS)
            fail(walk, "a vector should have a believable length");
        for (; count && walk->outcome == TL_FRAME_WHOLE; count--) {
            walk->record = walk->next;
            read_record(walk, earliest, true);
        }
    }
    if (walk->layout->has_length && walk->next != walk->start + walk->frame->size)
        fail(walk, "a frame should be as long as it says");
}

/* Abomonation's records are readable up to the first that owns something past the cut. */
static struct tl_timely_list find_records(struct walk *walk, const char *at, bool *cut)
{
    size_t size = walk->layout->record_size;
    const char *first = walk->next;
    bool was_whole = walk->outcome == TL_FRAME_WHOLE;
    struct tl_timely_list records = read_list(walk, at, size, MOST_RECORDS);
    if (!(*cut = was_whole && walk->outcome == TL_FRAME_SHORT))
        return records;
    walk->outcome = TL_FRAME_WHOLE;
    walk->next = walk->end;
    return (struct tl_timely_list){first, (size_t)(walk->end - first) / size};
}

static void read_fixed(struct walk *walk, const char *bytes)
{
    const struct tl_timely_head *head = walk->layout->head;
    uint64_t marker = load(bytes + head->marker_at, head->marker_width);
    if (marker == head->progress_marker) {
        read_changes(walk, bytes + head->changes_at, FIXED_CHANGE_SIZE);
        return;
    }
    if (head->tagged)
        as_flag(walk, marker);
    int64_t earliest = as_time(walk, bytes + head->time_at);
    bool cut;
    struct tl_timely_list records = find_records(walk, bytes + head->records_at, &cut);
    /* Or records that are too small could be read from the front of larger ones. */
    if (walk->layout->encoding == TL_RKYV && records.n &&
        bytes - (records.p + records.n * walk->layout->record_size) >= RKYV_ALIGNMENT)
        fail(walk, "a frame's records should end where its root starts");
    for (size_t i = 0; i < records.n && walk->outcome == TL_FRAME_WHOLE; i++) {
        walk->record = records.p + i * walk->layout->record_size;
        read_record(walk, earliest, false);
    }
    if (cut && walk->outcome == TL_FRAME_WHOLE)
        walk->outcome = TL_FRAME_SHORT;
}

/* The root value comes last, so nothing can be had from part of a frame. */
static void read_rkyv(struct walk *walk)
{
    size_t root_size = walk->layout->head->size;
    take(walk, -walk->position->offset % RKYV_ALIGNMENT);
    const char *length = take(walk, 16);
    if (tl_load64(length + 8) || tl_load64(length) < root_size)
        fail(walk, "a frame should start with its length");
    limit_to(walk, tl_load64(length));
    if (walk->outcome == TL_FRAME_WHOLE && take_items(walk, tl_load64(length), 1))
        read_fixed(walk, walk->end - root_size);
}

enum tl_timely_outcome tl_timely_read_frame(const struct tl_timely_layout *layout,
                                            struct tl_str bytes,
                                            struct tl_timely_position *position,
                                            struct tl_timely_frame *frame)
{
    struct walk walk = {.layout = layout,
                        .position = position,
                        .frame = frame,
                        .start = bytes.p,
                        .end = bytes.p + bytes.n,
                        .next = bytes.p,
                        .record = bytes.p};
    frame->events.n = frame->size = 0;
    if (layout->encoding == TL_BINCODE)
        read_bincode(&walk);
    else if (layout->encoding == TL_RKYV)
        read_rkyv(&walk);
    else
        read_fixed(&walk, take(&walk, layout->head->size));
    if (walk.outcome == TL_FRAME_WHOLE)
        frame->size = (size_t)(walk.next - walk.start);
    return walk.outcome;
}
