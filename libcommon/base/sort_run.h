/* The packed run that sorter.c writes and merge.c reads. Each item is its key, as differences from
 * the one before, and its payload's size, in one tl_pack4; then the payload. */
#pragma once

#include "base/sorter.h"
#include "base/spill.h"

struct tl_sort_run {
    struct tl_sort_key first;
    struct tl_block block;
    size_t arrival;
};
