/* Adds up one source's device work, which comes in order of time. */
#pragma once

#include "stream/catalog.h"

enum { TL_IDLE_CAUSES = 3 };

/* With no class, it stands for the start of a gap between recordings. */
struct tl_device_work {
    int64_t ts, dur, step, launched, launch_dur;
    uint32_t track, name;
    uint64_t work_class;
};

/* Of intervals that come in order of their starts. */
struct tl_covered {
    int64_t length, end;
    bool any;
};

/* The work of a source, one of its steps or one of its streams. */
struct tl_device_tally {
    struct tl_key key;
    int64_t step, count, first, idle[TL_IDLE_CAUSES], unrecorded;
    struct tl_covered all, compute, comm, memory, compute_or_comm;
    int64_t launches, delay, longest_delay, long_delays, long_launches, short_kernels;
};

struct tl_device_tallies {
    struct tl_device_tally whole;
    int64_t paused; /* when the latest gap between recordings began */
    struct tl_table steps, streams, kernels;
};

#define TL_NO_DEVICE_TALLIES ((struct tl_device_tallies){.whole.step = TL_NONE, .paused = TL_NONE})

void tl_device_tallies_add(struct tl_device_tallies *all, const struct tl_catalog *catalog,
                           const struct tl_device_work *work);
/* Puts the figures of the whole or of a step. `step_start` may be TL_NONE. */
void tl_device_tally_put(struct tl_buf *out, struct tl_device_tallies *all,
                         const struct tl_device_tally *tally, int64_t step_start);
/* Leaves TL_NO_DEVICE_TALLIES. */
void tl_device_tallies_clear(struct tl_device_tallies *all);
