/* One sentence that says what is slow, with the figures behind it. */
#pragma once

#include "stream/catalog.h"

/* Reports show the heaviest first. Something wrong outweighs where the time merely goes. */
enum {
    TL_WEIGHT_NOTE = 30,
    TL_WEIGHT_HOTSPOT = 50,
    TL_WEIGHT_WARNING = 70,
    TL_WEIGHT_CULPRIT = 90
};

struct tl_finding {
    const char *stage, *kind;
    int weight;
    /* The subject; any may be absent. */
    const struct tl_source *source;
    const struct tl_node *node;
    const struct tl_track *track;
    struct tl_str name;
};

void tl_finding_write(struct tl_buf *out, const struct tl_finding *finding, const char *format, ...)
    TL_PRINTF(3);

/* A name cut down to what a sentence can carry. */
struct tl_quoted {
    char text[128];
};
struct tl_quoted tl_quoted(struct tl_str name);
