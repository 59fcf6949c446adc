/* Records as serialised Java objects. The Sbe* and Java* classes name their fields alike. */
#include "base/cursor.h"
#include "dl4j/java.h"
#include "dl4j/record.h"

struct object {
    const struct java_stream *stream;
    const struct java_item *item;
};

static const struct java_item *field(struct object object, const char *name)
{
    return java_field(object.stream, object.item, name);
}

static int64_t integer(struct object object, const char *name)
{
    const struct java_item *value = field(object, name);
    return value->type == 'I' ? (int32_t)value->bits : (int64_t)value->bits;
}

static double real(struct object object, const char *name)
{
    const struct java_item *value = field(object, name);
    return value->type == 'F' ? tl_float_of(value->bits) : tl_double_of(value->bits);
}

static struct tl_cursor longs(struct object object, const char *name)
{
    return (struct tl_cursor){field(object, name)->text, false};
}

static void read_static(struct object top, struct dl4j_record *record)
{
    static const char *const texts[DL4J_TEXTS] = {"swOsName",           "swArch",
                                                  "swHostName",         "swJvmName",
                                                  "swJvmVersion",       "swNd4jBackendClass",
                                                  "swNd4jDataTypeName", "modelClassName"};
    for (size_t i = 0; i < DL4J_TEXTS; i++)
        record->texts[i] = field(top, texts[i])->text;
    record->hardware_id = field(top, "hwHardwareUID")->text;
    record->has_software = integer(top, "hasSoftwareInfo");
    record->has_hardware = integer(top, "hasHardwareInfo");
    record->has_model = integer(top, "hasModelInfo");
    record->processors = integer(top, "hwJvmAvailableProcessors");
    record->jvm.max = integer(top, "hwJvmMaxMemory");
    record->off_heap.max = integer(top, "hwOffHeapMaxMemory");
    record->layers = integer(top, "modelNumLayers");
    record->parameters = integer(top, "modelNumParams");
    uint32_t at = field(top, "hwDeviceDescription")->first;
    for (struct tl_cursor totals = longs(top, "hwDeviceTotalMemory");
         totals.rest.n && record->device_count < DL4J_MOST_DEVICES;) {
        const struct java_item *name = java_next(top.stream, &at);
        record->devices[record->device_count++] = (struct dl4j_device){
            {.max = (int64_t)tl_take_big(&totals, 8)}, name ? name->text : TL_NO_STR};
    }
    at = field(top, "swEnvironmentInfo")->first;
    for (const struct java_item *key, *value; (key = java_next(top.stream, &at)) &&
                                              (value = java_next(top.stream, &at)) &&
                                              record->environment_count < DL4J_MOST_PAIRS;)
        record->environment[record->environment_count++] =
            (struct dl4j_setting){key->text, value->text};
}

static void read_update(struct object top, struct dl4j_record *record)
{
    record->has_iteration = true;
    record->iteration = integer(top, "iterationCount");
    record->has_score = integer(top, "scorePresent");
    record->score = real(top, "score");
    record->has_memory = integer(top, "memoryUsePresent");
    record->jvm =
        (struct dl4j_memory){integer(top, "jvmCurrentBytes"), integer(top, "jvmMaxBytes")};
    record->off_heap =
        (struct dl4j_memory){integer(top, "offHeapCurrentBytes"), integer(top, "offHeapMaxBytes")};
    struct tl_cursor used = longs(top, "deviceCurrentBytes"), maxima = longs(top, "deviceMaxBytes");
    while (used.rest.n && record->device_count < DL4J_MOST_DEVICES)
        record->devices[record->device_count++] = (struct dl4j_device){
            .memory = {(int64_t)tl_take_big(&used, 8), (int64_t)tl_take_big(&maxima, 8)}};
    record->has_rates = integer(top, "performanceStatsPresent");
    record->minibatches = integer(top, "totalMinibatches");
    record->examples_per_s = real(top, "examplesPerSecond");
    record->minibatches_per_s = real(top, "minibatchesPerSecond");
    static const char *const unread[] = {"histograms", "meanValues", "stdevValues",
                                         "meanMagnitudeValues"};
    for (size_t i = 0; i < TL_COUNT(unread); i++) {
        uint32_t entry = field(top, unread[i])->first;
        record->has_parameter_statistics |= java_next(top.stream, &entry) != NULL;
    }
    uint32_t at = field(top, "gcStats")->first;
    for (struct object gc = top;
         (gc.item = java_next(top.stream, &at)) && record->collector_count < DL4J_MOST_PAIRS;)
        record->collectors[record->collector_count++] = (struct dl4j_collector){
            field(gc, "gcName")->text, integer(gc, "deltaGCCount"), integer(gc, "deltaGCTime")};
}

enum dl4j_kind dl4j_read_java(struct tl_str bytes, struct dl4j_record *record)
{
    struct java_stream stream = {0};
    const struct object top = {&stream, java_parse(&stream, bytes)};
    enum dl4j_kind kind = stream.is_too_intricate                        ? DL4J_TOO_INTRICATE
                          : !top.item                                    ? DL4J_MALFORMED
                          : field(top, "iterationCount")->type           ? DL4J_UPDATE
                          : field(top, "hwJvmAvailableProcessors")->type ? DL4J_STATIC
                                                                         : DL4J_OTHER;
    if (kind >= DL4J_STATIC) {
        dl4j_record_clear(record);
        record->session = field(top, "sessionID")->text;
        record->worker = field(top, "workerID")->text;
        record->time_ms = integer(top, "timeStamp");
        (kind == DL4J_STATIC ? read_static : read_update)(top, record);
    }
    java_free(&stream);
    return kind;
}
