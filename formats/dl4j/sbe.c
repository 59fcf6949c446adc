/* Records in Simple Binary Encoding. They have no length and their ids come last, so every group
 * is walked, wanted or not. */
#include "base/cursor.h"
#include "dl4j/record.h"

/* Block length, template, schema and version, as one little-endian word. */
#define STATIC_HEADER UINT64_C(0x000100010028)
#define UPDATE_HEADER UINT64_C(0x000100020020)

enum { JVM, JVM_MAX, OFF_HEAP, OFF_HEAP_MAX, DEVICE, DEVICE_MAX };

struct group {
    uint64_t block_bytes, left;
    struct tl_cursor block; /* the fixed part of the current entry */
};

TL_INLINE struct group open_group(struct tl_cursor *in)
{
    uint64_t header = tl_take_little(in, 4);
    return (struct group){.block_bytes = header & 0xFFFF, .left = header >> 16};
}

TL_INLINE bool next_entry(struct tl_cursor *in, struct group *group)
{
    if (!group->left-- || in->failed)
        return false;
    group->block = (struct tl_cursor){tl_take_bytes(in, group->block_bytes), false};
    return !in->failed;
}

TL_INLINE void skip_flat_group(struct tl_cursor *in)
{
    struct group group = open_group(in);
    tl_take_bytes(in, group.block_bytes * group.left);
}

TL_INLINE struct tl_str take_string(struct tl_cursor *in)
{
    return tl_take_bytes(in, tl_take_little(in, 4));
}

TL_INLINE int64_t take_long(struct tl_cursor *in)
{
    return (int64_t)tl_take_little(in, 8);
}

TL_INLINE int64_t take_int(struct tl_cursor *in)
{
    return (int32_t)tl_take_little(in, 4);
}

static void skip_names(struct tl_cursor *in)
{
    for (struct group names = open_group(in); next_entry(in, &names);)
        take_string(in);
}

static void take_ids(struct tl_cursor *in, struct dl4j_record *record)
{
    record->session = take_string(in);
    take_string(in);
    record->worker = take_string(in);
}

static void read_static(struct tl_cursor *in, struct dl4j_record *record)
{
    enum { UNUSED = DL4J_TEXTS, HARDWARE_ID };
    static const uint8_t texts[] = {DL4J_ARCH, DL4J_OS,      DL4J_JVM_NAME,    DL4J_JVM_VERSION,
                                    UNUSED,    DL4J_BACKEND, DL4J_DATA_TYPE,   DL4J_HOST,
                                    UNUSED,    HARDWARE_ID,  DL4J_MODEL_CLASS, UNUSED};
    record->time_ms = take_long(in);
    uint64_t present = tl_take_little(in, 1);
    record->has_software = present & 1;
    record->has_hardware = present & 2;
    record->has_model = present & 4;
    record->processors = (int64_t)tl_take_little(in, 2);
    tl_take_bytes(in, 1);
    record->jvm.max = take_long(in);
    record->off_heap.max = take_long(in);
    record->layers = take_int(in);
    record->parameters = take_long(in);
    for (struct group devices = open_group(in); next_entry(in, &devices);) {
        const struct dl4j_device device = {{.max = take_long(&devices.block)}, take_string(in)};
        if (record->device_count < DL4J_MOST_DEVICES)
            record->devices[record->device_count++] = device;
    }
    for (struct group environment = open_group(in); next_entry(in, &environment);) {
        struct tl_str key = take_string(in), value = take_string(in);
        if (record->environment_count < DL4J_MOST_PAIRS)
            record->environment[record->environment_count++] = (struct dl4j_setting){key, value};
    }
    skip_names(in);
    take_ids(in, record);
    for (size_t i = 0; i < TL_COUNT(texts); i++) {
        struct tl_str text = take_string(in);
        if (texts[i] == HARDWARE_ID)
            record->hardware_id = text;
        else if (texts[i] != UNUSED)
            record->texts[texts[i]] = text;
    }
}

static void read_memory(struct tl_cursor *in, struct dl4j_record *record)
{
    int64_t *const host[] = {&record->jvm.current, &record->jvm.max, &record->off_heap.current,
                             &record->off_heap.max};
    size_t maxima = 0;
    for (struct group memory = open_group(in); next_entry(in, &memory);) {
        uint64_t kind = tl_take_little(&memory.block, 1);
        int64_t bytes = take_long(&memory.block);
        if (memory.block.failed)
            tl_cursor_fail(in);
        else if (kind < DEVICE)
            *host[kind] = bytes;
        else if (kind == DEVICE && record->device_count < DL4J_MOST_DEVICES)
            record->devices[record->device_count++] = (struct dl4j_device){.memory.current = bytes};
        else if (kind == DEVICE_MAX && maxima < record->device_count)
            record->devices[maxima++].memory.max = bytes;
        record->has_memory = true;
    }
}

static void read_update(struct tl_cursor *in, struct dl4j_record *record)
{
    record->time_ms = take_long(in);
    take_int(in);
    record->has_iteration = true;
    record->iteration = take_int(in);
    record->has_score = take_int(in) & 1;
    take_int(in);
    record->score = tl_double_of(tl_take_little(in, 8));
    read_memory(in, record);
    for (struct group rates = open_group(in); next_entry(in, &rates);) {
        tl_take_bytes(&rates.block, 16);
        record->minibatches = take_long(&rates.block);
        record->examples_per_s = tl_float_of(tl_take_little(&rates.block, 4));
        record->minibatches_per_s = tl_float_of(tl_take_little(&rates.block, 4));
        record->has_rates = !rates.block.failed;
    }
    for (struct group collectors = open_group(in); next_entry(in, &collectors);) {
        int64_t count = take_int(&collectors.block), ms = take_int(&collectors.block);
        struct tl_str name = take_string(in);
        if (record->collector_count < DL4J_MOST_PAIRS)
            record->collectors[record->collector_count++] =
                (struct dl4j_collector){name, count, ms};
    }
    skip_names(in);
    skip_names(in);
    for (struct group parameters = open_group(in); next_entry(in, &parameters);) {
        record->has_parameter_statistics = true;
        skip_flat_group(in);
        for (struct group histograms = open_group(in); next_entry(in, &histograms);)
            skip_flat_group(in);
    }
    for (struct group metadata = open_group(in); next_entry(in, &metadata);)
        skip_flat_group(in);
    take_ids(in, record);
    take_string(in);
}

enum dl4j_kind dl4j_read_sbe(struct tl_str bytes, struct dl4j_record *record)
{
    struct tl_cursor in = {bytes, false};
    uint64_t header = tl_take_little(&in, 8);
    if (header != STATIC_HEADER && header != UPDATE_HEADER)
        return DL4J_OTHER;
    dl4j_record_clear(record);
    (header == STATIC_HEADER ? read_static : read_update)(&in, record);
    return in.failed ? DL4J_MALFORMED : header == STATIC_HEADER ? DL4J_STATIC : DL4J_UPDATE;
}
