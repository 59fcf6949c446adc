/* A worker's operators and channels, which Timely names by address, as nodes and edges; and the
 * progress traffic on them. */
#pragma once

#include "order/graph.h"
#include "timely/frame.h"

/* Zero but for `graph.recorder` is empty. */
struct tl_timely_dataflows {
    struct tl_graph graph;
    struct tl_table places; /* by address */
    /* Timely logs a dataflow from the inside out, so its parts wait for the dataflow itself. */
    TL_VEC(struct tl_timely_place *) waiting_operators;
    TL_VEC(struct tl_timely_channel) channels;
    size_t connected;
    struct tl_table scope_traffic, port_traffic;
    struct tl_buf scratch;
};

void tl_timely_add_operator(struct tl_timely_dataflows *dataflows,
                            const struct tl_timely_layout *layout,
                            const struct tl_timely_event *event);
void tl_timely_add_channel(struct tl_timely_dataflows *dataflows,
                           const struct tl_timely_layout *layout,
                           const struct tl_timely_event *event);
void tl_timely_add_progress(struct tl_timely_dataflows *dataflows,
                            const struct tl_timely_layout *layout,
                            const struct tl_timely_event *event);
/* Declares what is left, writes the progress counts and frees everything. */
void tl_timely_dataflows_close(struct tl_timely_dataflows *dataflows);
