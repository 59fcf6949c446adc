/* Differential's events as `arrange` records. It logs changes; these carry the running values, so
 * that each record is right whichever others a filter leaves. */
#pragma once

#include "order/graph.h"
#include "timely/frame.h"

/* Zero is empty. */
struct tl_timely_arrangements {
    struct tl_map by_operator;
    struct tl_arena arena;
    struct tl_buf members;
};

void tl_timely_add_arrange(struct tl_timely_arrangements *arrangements, struct tl_graph *graph,
                           uint32_t track, const struct tl_timely_event *event);
void tl_timely_arrangements_free(struct tl_timely_arrangements *arrangements);
