/* The stage of tl-filter. */
#pragma once

#include "analysis/filter/criteria.h"
#include "stream/stage.h"

/* The stage writes what it keeps straight to `out`. `criteria` outlives it. */
struct tl_stage *tl_filter_new(struct tl_reader *reader, struct tl_criteria *criteria,
                               struct tl_buf *out);
