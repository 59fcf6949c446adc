#include "perfetto/clocks.h"

#include "perfetto/fields.h"
#include "perfetto/wire.h"

enum { FIRST_PRIVATE = 64, LAST_PRIVATE = 127, MOST_READINGS = 16, MOST_SEARCHED = 64 };

struct reading {
    int64_t from, to;
};

/* Moments at which two clocks were both read. */
struct perfetto_bridge {
    struct perfetto_clock *to;
    TL_VEC(struct reading) readings;
};

struct perfetto_clock *perfetto_clock(struct perfetto_clocks *clocks, uint32_t sequence,
                                      uint32_t id)
{
    bool is_private = id >= FIRST_PRIVATE && id <= LAST_PRIVATE;
    uint64_t key = tl_map_key(is_private ? sequence : 0, id);
    struct perfetto_clock *clock = tl_map_get(&clocks->by_id, key);
    if (!clock) {
        clock = tl_alloc(sizeof *clock);
        *clock = (struct perfetto_clock){
            .number = (uint32_t)clocks->by_id.count, .multiplier = 1, .is_private = is_private};
        tl_map_put(&clocks->by_id, key, clock);
    }
    return clock;
}

static void join(struct perfetto_clocks *clocks, struct perfetto_clock *from,
                 struct perfetto_clock *to, struct reading reading)
{
    if (from == to || (to->is_private && !from->is_private))
        return;
    struct perfetto_bridge *bridge =
        tl_map_get(&clocks->bridges, tl_map_key(from->number, to->number));
    if (!bridge) {
        bridge = *TL_APPEND(from->bridges) = tl_alloc(sizeof *bridge);
        bridge->to = to;
        tl_map_put(&clocks->bridges, tl_map_key(from->number, to->number), bridge);
        clocks->version++;
    }
    /* Snapshots come nearly in order. One that does not is moved back a bounded distance. */
    TL_RESERVE(bridge->readings, bridge->readings.n + 1);
    struct reading *all = bridge->readings.at;
    size_t at = bridge->readings.n++;
    for (int moves = 0; at > 0 && all[at - 1].from > reading.from && moves < MOST_SEARCHED;
         moves++, at--)
        all[at] = all[at - 1];
    all[at] = reading;
}

void perfetto_clocks_snapshot(struct perfetto_clocks *clocks, uint32_t sequence,
                              struct tl_str snapshot, bool *malformed)
{
    struct perfetto_clock *read[MOST_READINGS];
    size_t count = 0;
    PB_EACH (at, snapshot, malformed) {
        if (at.field == SNAPSHOT_PRIMARY && at.value && !clocks->is_fixed) {
            clocks->primary = perfetto_clock(clocks, sequence, (uint32_t)at.value);
            clocks->is_fixed = true; /* or traces joined by cat would change clock halfway */
            clocks->version++;
        } else if (at.field == SNAPSHOT_CLOCK && count < MOST_READINGS) {
            struct pb_flat reading;
            pb_flatten(&reading, at.bytes, malformed);
            struct perfetto_clock *clock = read[count++] =
                perfetto_clock(clocks, sequence, (uint32_t)pb_number(&reading, READING_CLOCK));
            clock->multiplier = TL_MAX((int64_t)pb_number(&reading, READING_MULTIPLIER), 1);
            clock->is_incremental = pb_number(&reading, READING_INCREMENTAL);
            clock->latest = (int64_t)pb_number(&reading, READING_TIME) * clock->multiplier;
        }
    }
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++)
            join(clocks, read[from], read[to],
                 (struct reading){read[from]->latest, read[to]->latest});
    clocks->has_snapshot = true;
}

/* Breadth first, so the path is a shortest one. */
static struct perfetto_bridge *find_step(const struct perfetto_clocks *clocks,
                                         const struct perfetto_clock *start)
{
    struct {
        const struct perfetto_clock *clock;
        struct perfetto_bridge *first_step;
    } queue[MOST_SEARCHED] = {{start, NULL}};
    for (size_t next = 0, count = 1; next < count; next++) {
        const struct perfetto_clock *clock = queue[next].clock;
        struct perfetto_bridge *direct =
            tl_map_get(&clocks->bridges, tl_map_key(clock->number, clocks->primary->number));
        if (direct)
            return next ? queue[next].first_step : direct;
        for (size_t i = 0; i < clock->bridges.n && count < MOST_SEARCHED; i++) {
            struct perfetto_bridge *bridge = clock->bridges.at[i];
            size_t seen = 0;
            while (seen < count && queue[seen].clock != bridge->to)
                seen++;
            if (seen == count) {
                queue[count].clock = bridge->to;
                queue[count++].first_step = next ? queue[next].first_step : bridge;
            }
        }
    }
    return NULL;
}

static int64_t cross(const struct perfetto_bridge *bridge, int64_t ns)
{
    const struct reading *all = bridge->readings.at;
    size_t at = bridge->readings.n - 1;
    if (TL_UNLIKELY(all[at].from > ns))
        at = TL_COUNT_WHILE(i, at, all[i + 1].from <= ns);
    return ns - all[at].from + all[at].to;
}

bool perfetto_clocks_convert(struct perfetto_clocks *clocks, struct perfetto_clock *clock,
                             int64_t *ns)
{
    if (TL_UNLIKELY(!clocks->primary))
        clocks->primary = perfetto_clock(clocks, 0, PERFETTO_BOOT_TIME);
    int64_t converted = *ns;
    for (int steps = 0; clock && clock != clocks->primary; clock = clock->step->to) {
        if (TL_UNLIKELY(clock->version != clocks->version)) {
            clock->step = find_step(clocks, clock);
            clock->version = clocks->version;
        }
        if (!clock->step || ++steps > MOST_SEARCHED)
            return false;
        converted = cross(clock->step, converted);
    }
    clocks->is_fixed = true; /* what follows must be on the same clock */
    *ns = converted;
    return true;
}

void perfetto_clocks_free(struct perfetto_clocks *clocks)
{
    for (size_t i = 0; i < clocks->by_id.size; i++) {
        struct perfetto_clock *clock = clocks->by_id.entries[i].value;
        if (!clock)
            continue;
        TL_EACH (bridge, clock->bridges) {
            free((*bridge)->readings.at);
            free(*bridge);
        }
        free(clock->bridges.at);
        free(clock);
    }
    tl_map_free(&clocks->by_id);
    tl_map_free(&clocks->bridges);
}
