/* The formats that tl-export writes. */
#pragma once

#include "stream/events.h"

struct tl_export {
    struct tl_catalog *catalog;
    struct tl_buf *out;
    void *state; /* the exporter's `size` in zeros */
};

/* Any function may be NULL. */
struct tl_exporter {
    const char *name;
    size_t size;
    bool wants_flows; /* as `flow` and `clock` results */
    void (*start)(struct tl_export *export);
    void (*span)(struct tl_export *export, const struct tl_event *span);
    void (*counter)(struct tl_export *export, const struct tl_event *counter);
    /* Any record that is no event or declaration. */
    void (*result)(struct tl_export *export, struct tl_str type, struct tl_fields *fields);
    /* Writes what is left, and frees what the state holds. */
    void (*finish)(struct tl_export *export);
};

extern const struct tl_exporter tl_exporter_chrome, tl_exporter_perfetto, tl_exporter_folded,
    tl_exporter_csv;
