/* Places spans, taken in time order, on the lanes of their tracks so that each lane nests. */
#pragma once

#include "order/state.h"

/* A span that may still gain children. */
struct tl_level {
    int64_t ts, end;
    uint32_t flags, name;
    union {
        struct { /* while self times are worked out */
            uint64_t number;
            int64_t in_children;
        };
        struct tl_path *path; /* while writing */
    };
};

/* One track of the stream. */
struct tl_lane {
    TL_VEC(struct tl_level) stack;
    uint32_t track, number;
    uint64_t scope;
    char id[TL_ID_LENGTH + 1];    /* empty until it is declared */
    uint8_t activity, work_class; /* from then on, those of its tl_track_spec */
};

struct tl_lane_queue {
    struct tl_queued_lane *at;
    size_t n, cap;
};

struct tl_track_lanes {
    TL_VEC(struct tl_lane *) lanes;
    struct tl_lane *recent;
    struct tl_lane_queue busy, idle; /* pooled lanes, by when they come free and by number */
};

/* Zero but for the callback is empty. */
struct tl_nesting {
    TL_VEC(struct tl_track_lanes) tracks;
    struct tl_map scopes;
    /* Told of each span that had children, once it can gain no more. May be NULL. */
    void (*on_leave)(struct tl_nesting *nesting, const struct tl_level *level);
};

/* Drops the spans that a span at `ts` cannot be inside, and says whether it fits the rest. */
TL_INLINE bool tl_lane_fits(struct tl_nesting *nesting, struct tl_lane *lane, int64_t ts,
                            int64_t dur)
{
    enum { DEEPEST_OF_NO_LENGTH = 512 };
    for (; lane->stack.n; lane->stack.n--) {
        const struct tl_level *top = &lane->stack.at[lane->stack.n - 1];
        if (top->end > ts)
            return ts + dur <= top->end;
        if (top->ts == ts && !dur && !(top->flags & TL_LEAF) &&
            lane->stack.n < DEEPEST_OF_NO_LENGTH)
            return true;
        if (nesting->on_leave && top->in_children)
            nesting->on_leave(nesting, top);
    }
    return true;
}

struct tl_lane *tl_nesting_find_lane(struct tl_nesting *nesting, const struct tl_item *span);
/* A track's first lane. */
struct tl_lane *tl_nesting_main_lane(struct tl_nesting *nesting, uint32_t track);

/* Pushes `span` on the lane where it belongs, and returns the lane. */
TL_INLINE struct tl_lane *tl_nesting_place(struct tl_nesting *nesting, const struct tl_item *span)
{
    struct tl_track_lanes *track = TL_SLOT(nesting->tracks, span->track);
    struct tl_lane *lane = track->recent;
    if (TL_UNLIKELY(!lane || lane->number || span->word ||
                    !tl_lane_fits(nesting, lane, span->ts, span->dur)))
        lane = track->recent = tl_nesting_find_lane(nesting, span);
    *TL_APPEND(lane->stack) = (struct tl_level){
        .ts = span->ts, .end = span->ts + span->dur, .flags = span->flags, .name = span->name};
    return lane;
}

/* The innermost span of `track` that holds `ts`, ends included, or NULL. Sets `lane` either way. */
const struct tl_level *tl_nesting_enclosing(struct tl_nesting *nesting, uint32_t track, int64_t ts,
                                            struct tl_lane **lane);
/* Leaves every span, and frees the nesting. */
void tl_nesting_free(struct tl_nesting *nesting);
