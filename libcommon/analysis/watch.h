/* --every: a report drawn again and again from a stream that is still arriving. */
#pragma once

#include "analysis/stages.h"
#include "stream/results.h"

struct tl_watch {
    int64_t period_ns;
    /* Gets each provisional report. The results are indexed, and borrowed for the call. */
    void (*show)(void *context, struct tl_results *results);
    void *context;
};

/* As tl_finish_stages, showing the results whenever there is news and a period has passed. */
void tl_watch_stages(struct tl_reader *reader, const struct tl_stage_options *options,
                     const struct tl_watch *watch, struct tl_results *results);
