/* The items that spool.c packs and play.c unpacks. The key is the track, the time, and the order of
 * arrival, with flow ends first. */
#pragma once

#include "base/pack.h"
#include "export/spool.h"

/* Added to the index of a track that is written last. */
#define EXPORT_KERNEL_TRACK (UINT64_C(1) << 32)
#define EXPORT_AFTER_LINKS (UINT64_C(1) << 62)

struct export_clock {
    bool has_events;
    int64_t first, offset;
    int64_t shift; /* to the common clock */
};

struct export_spooled_link {
    uint64_t id;
    int64_t dur, sent;
    const struct tl_source *sender;
    const struct tl_key *name; /* may be NULL */
    bool is_start;
};

/* Followed by the texts `args`, and on a CPU `pid` and `tid`. */
enum { SPOOLED_DUR, SPOOLED_NAME, SPOOLED_CAT_AND_OPEN, SPOOLED_CPU_DUR_OR_WAKEUP };

TL_INLINE bool export_is_power_counter(const struct tl_track *track)
{
    return track->kind == TL_TRACK_COUNTER && track->cpu != TL_NONE &&
           (tl_str_is(track->name, "cpu_frequency") || tl_str_is(track->name, "cpu_idle"));
}
