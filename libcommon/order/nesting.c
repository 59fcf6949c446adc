#include "order/nesting.h"

/* A crossing span looks for a parent on this many lanes. Beyond them it takes a free one, so that
 * thousands of spans that all cross do not cost quadratic time. */
enum { SEARCHED_LANES = 32 };

struct tl_queued_lane {
    int64_t key;
    struct tl_lane *lane;
};

static void enqueue(struct tl_lane_queue *queue, int64_t key, struct tl_lane *lane)
{
    TL_RESERVE(*queue, queue->n + 1);
    size_t at = queue->n++;
    for (; at > 0 && key < queue->at[(at - 1) / 2].key; at = (at - 1) / 2)
        queue->at[at] = queue->at[(at - 1) / 2];
    queue->at[at] = (struct tl_queued_lane){key, lane};
}

static struct tl_lane *dequeue(struct tl_lane_queue *queue)
{
    struct tl_lane *smallest = queue->at[0].lane;
    struct tl_queued_lane moving = queue->at[--queue->n];
    size_t at = 0;
    for (size_t child = 1; child < queue->n; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->n && queue->at[child + 1].key < queue->at[child].key;
        if (moving.key <= queue->at[child].key)
            break;
        queue->at[at] = queue->at[child];
    }
    queue->at[at] = moving;
    return smallest;
}

static struct tl_lane *add_lane(struct tl_nesting *nesting, uint32_t number)
{
    struct tl_track_lanes *track = TL_SLOT(nesting->tracks, number);
    struct tl_lane *lane = tl_alloc(sizeof *lane);
    lane->track = number;
    lane->number = (uint32_t)track->lanes.n;
    *TL_APPEND(track->lanes) = lane;
    return lane;
}

struct tl_lane *tl_nesting_main_lane(struct tl_nesting *nesting, uint32_t number)
{
    const struct tl_track_lanes *track = TL_SLOT(nesting->tracks, number);
    return track->lanes.n ? track->lanes.at[0] : add_lane(nesting, number);
}

static void empty_lane(struct tl_nesting *nesting, struct tl_lane *lane)
{
    tl_lane_fits(nesting, lane, INT64_MAX, 0);
}

static struct tl_lane *take_free_lane(struct tl_nesting *nesting, const struct tl_item *span)
{
    struct tl_track_lanes *track = &nesting->tracks.at[span->track];
    while (track->busy.n && track->busy.at[0].key <= span->ts) {
        struct tl_lane *freed = dequeue(&track->busy);
        if (freed->scope && tl_map_get(&nesting->scopes, freed->scope) == freed)
            tl_map_remove(&nesting->scopes, freed->scope);
        enqueue(&track->idle, freed->number, freed);
    }
    struct tl_lane *lane = track->idle.n ? dequeue(&track->idle) : add_lane(nesting, span->track);
    empty_lane(nesting, lane);
    enqueue(&track->busy, span->ts + span->dur, lane);
    if ((lane->scope = span->word))
        tl_map_put(&nesting->scopes, lane->scope, lane);
    return lane;
}

struct tl_lane *tl_nesting_find_lane(struct tl_nesting *nesting, const struct tl_item *span)
{
    if (span->word) {
        struct tl_lane *lane = tl_map_get(&nesting->scopes, span->word);
        if (lane && tl_lane_fits(nesting, lane, span->ts, span->dur) && lane->stack.n)
            return lane;
        return take_free_lane(nesting, span);
    }
    const struct tl_track_lanes *track = &nesting->tracks.at[span->track];
    for (size_t i = 0; i < SEARCHED_LANES; i++) {
        if (i == track->lanes.n)
            return add_lane(nesting, span->track);
        if (tl_lane_fits(nesting, track->lanes.at[i], span->ts, span->dur))
            return track->lanes.at[i];
    }
    return take_free_lane(nesting, span);
}

static const struct tl_level *innermost(struct tl_lane *lane, int64_t ts)
{
    while (lane->stack.n && lane->stack.at[lane->stack.n - 1].end < ts)
        lane->stack.n--;
    return lane->stack.n ? &lane->stack.at[lane->stack.n - 1] : NULL;
}

const struct tl_level *tl_nesting_enclosing(struct tl_nesting *nesting, uint32_t number, int64_t ts,
                                            struct tl_lane **lane)
{
    *lane = tl_nesting_main_lane(nesting, number);
    const struct tl_track_lanes *track = &nesting->tracks.at[number];
    const struct tl_level *best = innermost(*lane, ts);
    for (size_t i = 1; i < TL_MIN(track->lanes.n, SEARCHED_LANES); i++) {
        const struct tl_level *level = innermost(track->lanes.at[i], ts);
        if (level && (!best || level->ts > best->ts)) {
            best = level;
            *lane = track->lanes.at[i];
        }
    }
    return best;
}

void tl_nesting_free(struct tl_nesting *nesting)
{
    TL_EACH (track, nesting->tracks) {
        TL_EACH (lane, track->lanes) {
            empty_lane(nesting, *lane);
            free((*lane)->stack.at);
            free(*lane);
        }
        free(track->lanes.at);
        free(track->busy.at);
        free(track->idle.at);
    }
    free(nesting->tracks.at);
    tl_map_free(&nesting->scopes);
}
