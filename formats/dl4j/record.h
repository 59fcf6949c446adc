/* A record of DL4J's StatsListener, whichever way it was encoded. Texts borrow from the encoding.
 */
#pragma once

#include "base/alloc.h"

#define DL4J_MOST_DEVICES 256
#define DL4J_MOST_PAIRS 64

enum dl4j_kind { DL4J_MALFORMED, DL4J_TOO_INTRICATE, DL4J_OTHER, DL4J_STATIC, DL4J_UPDATE };

enum dl4j_text {
    DL4J_OS,
    DL4J_ARCH,
    DL4J_HOST,
    DL4J_JVM_NAME,
    DL4J_JVM_VERSION,
    DL4J_BACKEND,
    DL4J_DATA_TYPE,
    DL4J_MODEL_CLASS,
    DL4J_TEXTS
};

struct dl4j_memory {
    int64_t current, max; /* `current` is TL_NONE if it is unknown */
};

struct dl4j_record {
    struct tl_str session, worker;
    int64_t time_ms;
    struct dl4j_memory jvm, off_heap;
    size_t device_count, environment_count, collector_count;

    /* static */
    bool has_software, has_hardware, has_model;
    struct tl_str texts[DL4J_TEXTS];
    struct tl_str hardware_id; /* a MAC address, found only so that it can be blanked */
    int64_t processors, layers, parameters;

    /* update */
    bool has_iteration, has_score, has_memory, has_rates;
    bool has_parameter_statistics; /* which are not read */
    int64_t iteration, minibatches;
    double score, examples_per_s, minibatches_per_s;

    /* Only the entries counted above are set. */
    struct dl4j_device {
        struct dl4j_memory memory;
        struct tl_str name;
    } devices[DL4J_MOST_DEVICES];
    struct dl4j_setting {
        struct tl_str key, value;
    } environment[DL4J_MOST_PAIRS];
    struct dl4j_collector {
        struct tl_str name;
        int64_t count, ms;
    } collectors[DL4J_MOST_PAIRS];
};

TL_INLINE void dl4j_record_clear(struct dl4j_record *record)
{
    memset(record, 0, offsetof(struct dl4j_record, devices));
}

/* Each is DL4J_OTHER for bytes that are not of its encoding. */
enum dl4j_kind dl4j_read_sbe(struct tl_str bytes, struct dl4j_record *record);
enum dl4j_kind dl4j_read_java(struct tl_str bytes, struct dl4j_record *record);

TL_INLINE enum dl4j_kind dl4j_read(struct tl_str bytes, struct dl4j_record *record)
{
    return tl_str_starts(bytes, "\xAC\xED") ? dl4j_read_java(bytes, record)
                                            : dl4j_read_sbe(bytes, record);
}
