/* Finds a log's layout by reading it with each and dropping those that break a rule. */
#pragma once

#include "timely/frame.h"

/* A set of layouts has a bit for each index in tl_timely_layouts. `variant` NULL gives all. */
uint64_t tl_timely_layouts_named(const char *variant);

struct tl_timely_verdict {
    uint64_t best;  /* the layouts that read furthest; never empty */
    size_t reach;   /* the bytes in the whole frames that they read */
    size_t events;  /* in those frames and the part of one after them */
    bool broken;    /* they stopped at a fault */
    bool doubtful;  /* more bytes could change what these mean */
    int64_t worker; /* that wrote the log, if a record or a message tells; else TL_NONE */
};

struct tl_timely_verdict tl_timely_detect(uint64_t layouts, struct tl_str bytes,
                                          struct tl_timely_position position);

/* The length of the line "worker N" that may precede the first frame, or 0. */
size_t tl_timely_greeting(struct tl_str bytes, int64_t *worker);
