/* The counter directory and the periodic samples. */
#include "armnn/capture.h"

enum { COUNTER_BYTES = 32, DELTA_CLASS = 0 };

struct counter {
    struct tl_track_spec spec;
    uint32_t track; /* 0 until its first sample */
    double multiplier;
};

struct directory {
    struct tl_str body;
    size_t records_left; /* offsets may repeat, but only so many records fit in the packet */
    bool failed;
};

static uint64_t word_at(struct directory *directory, uint64_t offset)
{
    struct tl_cursor in = tl_cursor_at(directory->body, offset);
    uint64_t word = tl_take_little(&in, 4);
    directory->failed |= in.failed;
    return word;
}

static struct tl_str string_at(struct directory *directory, uint64_t offset)
{
    struct tl_cursor in = tl_cursor_at(directory->body, offset);
    struct tl_str text = armnn_take_string(&in);
    directory->failed |= in.failed;
    return text;
}

/* A delta counter's samples are changes, which must not pass for its level. */
static const char *unit_of(struct armnn_capture *capture, struct tl_str units, bool is_delta)
{
    char *unit = tl_format("%.*s%s", TL_STR_ARG(units),
                           !is_delta ? ""
                           : units.n ? " per sample"
                                     : "per sample");
    const char *kept = *unit ? tl_feed_label(capture->feed, tl_str_of(unit))->key.text.p : NULL;
    free(unit);
    return kept;
}

static void read_counter(struct armnn_capture *capture, struct directory *directory, uint64_t at)
{
    uint64_t uids = word_at(directory, at), first = uids & 0xFFFF, last = TL_MAX(uids >> 16, first);
    uint64_t multiplier = word_at(directory, at + 12) | word_at(directory, at + 16) << 32;
    bool is_delta = word_at(directory, at + 8) >> 16 == DELTA_CLASS;
    uint64_t units_at = word_at(directory, at + 28);
    struct tl_str name = string_at(directory, at + word_at(directory, at + 20));
    struct tl_str units = units_at ? string_at(directory, at + units_at) : TL_STR("");
    directory->failed |= !directory->records_left--;
    if (directory->failed || tl_map_get(&capture->counters, first))
        return;
    const struct tl_track_spec spec = {.kind = TL_TRACK_COUNTER,
                                       .pid = capture->pid,
                                       .name = tl_feed_label(capture->feed, name),
                                       .variant = first,
                                       .unit = unit_of(capture, units, is_delta)};
    for (uint64_t uid = first; uid <= last && !tl_map_get(&capture->counters, uid); uid++) {
        struct counter *counter = tl_arena_alloc(&capture->arena, sizeof *counter);
        *counter = (struct counter){.spec = spec, .multiplier = tl_double_of(multiplier)};
        if (last > first)
            counter->spec.cpu = TL_NUMBER((int64_t)(uid - first));
        tl_map_put(&capture->counters, uid, counter);
    }
}

/* A table is a count and an offset from `base`; its entries are offsets from the table itself. */
static uint64_t table_entry(struct directory *directory, uint64_t base, uint64_t header,
                            uint64_t index)
{
    uint64_t table = base + word_at(directory, header + 4);
    return table + word_at(directory, table + 4 * index);
}

void armnn_read_counter_directory(struct armnn_capture *capture, struct tl_str body)
{
    enum { CATEGORIES_AT = 16 };
    struct directory directory = {body, body.n / COUNTER_BYTES, false};
    uint64_t categories = word_at(&directory, CATEGORIES_AT) >> 16;
    for (uint64_t i = 0; i < categories && !directory.failed; i++) {
        uint64_t category = table_entry(&directory, 0, CATEGORIES_AT, i);
        uint64_t count = word_at(&directory, category) >> 16;
        for (uint64_t j = 0; j < count && !directory.failed; j++)
            read_counter(capture, &directory, table_entry(&directory, category, category, j));
    }
    if (directory.failed)
        tl_recorder_damage(capture->recorder, "bad_counter_directory", &capture->place,
                           "the counter directory's records should lie inside it");
}

void armnn_read_counter_sample(struct armnn_capture *capture, struct tl_str body)
{
    struct tl_cursor in = {body, false};
    int64_t ts = (int64_t)tl_take_little(&in, 8);
    while (in.rest.n) {
        uint64_t uid = tl_take_little(&in, 2), value = tl_take_little(&in, 4);
        struct counter *counter = tl_map_get(&capture->counters, uid);
        if (in.failed)
            break;
        if (!counter) {
            tl_recorder_problem(capture->recorder, "unknown_counter", &capture->place,
                                "a sample of counter %u was skipped: it is not in the directory",
                                (unsigned)uid);
            continue;
        }
        if (!counter->track)
            counter->track = tl_feed_track(capture->feed, &counter->spec);
        tl_feed_counter(capture->feed, counter->track, ts, (double)value * counter->multiplier);
    }
    if (in.failed)
        tl_recorder_damage(capture->recorder, "bad_counter_sample", &capture->place,
                           "a counter sample should be a time and whole values");
}
