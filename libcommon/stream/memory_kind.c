#include "stream/memory_kind.h"

const char *const tl_memory_kind_words[] = {NULL, "used", "spare", "peak", "addresses"};

enum tl_memory_kind tl_memory_kind_of(const struct tl_track *track)
{
    static const struct {
        const char *part_of_name;
        enum tl_memory_kind kind;
    } others[] = {{"virt", TL_MEMORY_ADDRESSES},    {"locked", TL_MEMORY_ADDRESSES},
                  {"Vmalloc", TL_MEMORY_ADDRESSES}, {"Commit", TL_MEMORY_ADDRESSES},
                  {"watermark", TL_MEMORY_PEAK},    {"Free", TL_MEMORY_SPARE},
                  {"Available", TL_MEMORY_SPARE},   {"Cached", TL_MEMORY_SPARE},
                  {"Total", TL_MEMORY_SPARE}};
    if (!tl_str_is(track->unit, "bytes"))
        return TL_NOT_MEMORY;
    for (size_t i = 0; i < TL_COUNT(others); i++)
        if (tl_str_find(track->name, others[i].part_of_name))
            return others[i].kind;
    return TL_MEMORY_USED;
}
