/* Replies of the UI's /train/system/data, one or several in a row, as a loop around curl leaves
 * them. They name no session or worker, and give memory as fractions of its maximum. */
#include <jansson.h>
#include <libgen.h>
#include <math.h>

#include "base/json_scan.h"
#include "dl4j/workers.h"
#include "format.h"

enum { LONGEST_INPUT = 256 << 20, HOST_SERIES = 2 };

/* Replies overlap, and each sample counts once. */
struct machine {
    struct tl_key id;
    int64_t latest_ms;
};

struct replies {
    struct dl4j_workers *workers;
    struct tl_str session;
    struct tl_table machines;
    struct tl_place place;
    struct dl4j_record record;
};

/* The labels are translated, so rows are known by position. */
static struct tl_str cell(const json_t *table, size_t row)
{
    return tl_str_of(json_string_value(json_array_get(json_array_get(table, row), 1)));
}

static int64_t number_cell(const json_t *table, size_t row)
{
    struct tl_str text = cell(table, row);
    return text.n && tl_is_digit(*text.p) ? strtoll(text.p, NULL, 10) : TL_NONE;
}

static void read_tables(struct dl4j_record *record, const json_t *hardware, const json_t *software)
{
    enum { FIRST_DEVICE_ROW = 4 };
    static const enum dl4j_text rows[] = {DL4J_OS,       DL4J_HOST,        DL4J_ARCH,
                                          DL4J_JVM_NAME, DL4J_JVM_VERSION, DL4J_BACKEND,
                                          DL4J_DATA_TYPE};
    record->has_hardware = hardware;
    record->has_software = software;
    record->jvm.max = number_cell(hardware, 0);
    record->off_heap.max = number_cell(hardware, 1);
    record->processors = number_cell(hardware, 2);
    for (size_t row = FIRST_DEVICE_ROW;
         row + 1 < json_array_size(hardware) && record->device_count < DL4J_MOST_DEVICES; row += 2)
        record->devices[record->device_count++] =
            (struct dl4j_device){{.max = number_cell(hardware, row + 1)}, cell(hardware, row)};
    for (size_t row = 0; row < TL_COUNT(rows); row++)
        record->texts[rows[row]] = cell(software, row);
}

/* Other programs save a whole number as 5.0 or 5e9. */
static int64_t whole_value(const json_t *number)
{
    double value = json_number_value(number);
    return fabs(value) < (double)TL_LATEST ? llround(value) : 0;
}

/* Only the newest sample is given in bytes. The others are fractions of the maximum, which say
 * nothing if there is none: they are then 0 or "Infinity". */
static bool read_sample(const json_t *memory, size_t series, size_t index, struct dl4j_memory *out)
{
    const json_t *values = json_array_get(json_object_get(memory, "values"), series);
    const json_t *newest = json_array_get(json_object_get(memory, "currentBytes"), series);
    const json_t *fraction = json_array_get(values, index);
    out->max = whole_value(json_array_get(json_object_get(memory, "maxBytes"), series));
    bool is_newest = newest && index + 1 == json_array_size(values);
    double bytes = (double)(float)json_number_value(fraction) * (double)out->max;
    if (!fraction || (out->max && !json_is_number(fraction)) || !(fabs(bytes) < (double)TL_LATEST))
        return false;
    out->current = is_newest ? whole_value(newest) : out->max ? llround(bytes) : TL_NONE;
    return true;
}

static void read_memory(struct replies *replies, struct machine *machine, const json_t *memory)
{
    struct dl4j_record *record = &replies->record;
    size_t series = json_array_size(json_object_get(memory, "values")), index;
    record->device_count = TL_MIN(TL_MAX(series, HOST_SERIES) - HOST_SERIES, DL4J_MOST_DEVICES);
    record->has_memory = true;
    const json_t *time;
    json_array_foreach (json_object_get(memory, "times"), index, time) {
        record->time_ms = whole_value(time);
        bool valid = json_is_number(time) && read_sample(memory, 0, index, &record->jvm) &&
                     read_sample(memory, 1, index, &record->off_heap);
        for (size_t i = 0; i < record->device_count && valid; i++)
            valid = read_sample(memory, HOST_SERIES + i, index, &record->devices[i].memory);
        if (!valid || record->time_ms > machine->latest_ms)
            dl4j_workers_add(replies->workers, valid ? DL4J_UPDATE : DL4J_MALFORMED, record,
                             &replies->place);
    }
    machine->latest_ms = TL_MAX(machine->latest_ms, record->time_ms);
}

static void read_reply(struct replies *replies, const json_t *reply)
{
    struct dl4j_record *record = &replies->record;
    const char *id;
    const json_t *memory;
    json_object_foreach (json_object_get(reply, "memory"), id, memory) {
        char *worker = tl_format("machine%s", id);
        dl4j_record_clear(record);
        record->session = replies->session;
        record->worker = tl_str_of(worker);
        read_tables(record, json_object_get(json_object_get(reply, "hardware"), id),
                    json_object_get(json_object_get(reply, "software"), id));
        dl4j_workers_add(replies->workers, DL4J_STATIC, record, &replies->place);
        read_memory(replies,
                    tl_table_get(&replies->machines, record->worker, sizeof(struct machine), NULL),
                    memory);
        free(worker);
    }
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    char *path = tl_format("%s", input->name);
    struct replies replies = {.workers = dl4j_workers_new(&decoding->job, input->name, false),
                              .session = tl_str_of(basename(path))};
    struct tl_str text = tl_input_peek(input, LONGEST_INPUT);
    const char *end = text.p + text.n, *failure = input->failed ? input->error.text : NULL;
    json_error_t error;
    for (const char *p = text.p; (p = tl_json_space(p, end)) < end; p += error.position) {
        json_t *reply = json_loadb(p, (size_t)(end - p), JSON_DISABLE_EOF_CHECK, &error);
        replies.place.offset = (uint64_t)(p - text.p) + (reply ? 0 : (uint64_t)error.position);
        if (!reply) {
            failure = "expected a whole reply in JSON";
            break;
        }
        read_reply(&replies, reply);
        json_decref(reply);
    }
    if (text.n >= LONGEST_INPUT)
        failure = "a file of replies should be under 256 MiB";
    if (failure)
        dl4j_workers_damage(replies.workers, "bad_json", &replies.place, failure);
    dl4j_workers_close(replies.workers);
    tl_table_free(&replies.machines);
    tl_input_close(input);
    free(path);
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    return *tl_json_space(head.p, head.p + head.n) == '{' && !tl_str_starts(head, "{\"type\"") &&
           tl_str_find(head, "\"memory\"") &&
           (tl_str_find(head, "\"updateTimestamp\"") || tl_str_find(head, "\"seriesNames\"") ||
            (head.n == TL_SNIFF_BYTES && tl_str_find(head, "\"times\"")));
}

const struct tl_format tl_format_dl4j_system = {
    .name = "dl4j-system", .sniff = sniff, .decode = decode};
