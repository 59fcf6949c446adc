/* What a counter of bytes says about memory, so that findings and charts can tell use from the
 * far larger figures that accompany it. */
#pragma once

#include "stream/catalog.h"

enum tl_memory_kind {
    TL_NOT_MEMORY,
    TL_MEMORY_USED,
    TL_MEMORY_SPARE,     /* free, or given back on demand, or the sum of it all */
    TL_MEMORY_PEAK,      /* a mark that can only rise */
    TL_MEMORY_ADDRESSES, /* mapped or promised, with nothing behind it */
    TL_MEMORY_KINDS
};
extern const char *const tl_memory_kind_words[TL_MEMORY_KINDS];

enum tl_memory_kind tl_memory_kind_of(const struct tl_track *track);
