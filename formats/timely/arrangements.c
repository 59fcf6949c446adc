#include "timely/arrangements.h"

#include "base/json_write.h"

enum { LEVELS = 64, BATCHER_FIGURES = 4 };

struct arrangement {
    const struct tl_label *node;
    int64_t shares, batcher[BATCHER_FIGURES];
    uint64_t merging; /* a bit for each level of the spine, which runs one merge at a time */
    int64_t merge_starts[LEVELS];
};

static int64_t put_merge(struct tl_buf *out, struct arrangement *arrangement,
                         const struct tl_timely_event *event)
{
    int64_t level = event->value[1], merged = event->value[4];
    uint64_t bit = level < LEVELS ? UINT64_C(1) << level : 0;
    tl_put_int(out, "level", level);
    tl_put_int(out, "length1", event->value[2]);
    tl_put_int(out, "length2", event->value[3]);
    if (!event->flag) {
        arrangement->merging |= bit;
        if (bit)
            arrangement->merge_starts[level] = event->ts;
        return 0;
    }
    tl_put_int(out, "length", merged);
    if (arrangement->merging & bit)
        tl_put_int(out, "took", event->ts - arrangement->merge_starts[level]);
    arrangement->merging &= ~bit;
    return merged - event->value[2] - event->value[3];
}

/* Returns what the event adds to the arrangement's size. */
static int64_t put_figures(struct tl_buf *out, struct arrangement *arrangement,
                           const struct tl_timely_event *event)
{
    const int64_t *value = event->value;
    switch (event->kind) {
    case TL_TIMELY_BATCH:
        tl_put_json(out, "event", TL_STR("\"batch\""));
        tl_put_int(out, "length", value[1]);
        return value[1];
    case TL_TIMELY_MERGE:
        tl_put_json(out, "event", TL_STR("\"merge\""));
        return put_merge(out, arrangement, event);
    case TL_TIMELY_DROP:
        tl_put_json(out, "event", TL_STR("\"drop\""));
        tl_put_int(out, "length", value[1]);
        return -value[1];
    case TL_TIMELY_SHORTFALL:
        tl_put_json(out, "event", TL_STR("\"shortfall\""));
        tl_put_int(out, "level", value[1]);
        tl_put_int(out, "length", value[2]);
        return 0;
    case TL_TIMELY_SHARE:
        tl_put_json(out, "event", TL_STR("\"share\""));
        tl_put_int(out, "shares", arrangement->shares += value[1]);
        return 0;
    default:
        tl_put_json(out, "event", TL_STR("\"batcher\""));
        tl_put_int(out, "records", arrangement->batcher[0] += value[1]);
        tl_put_int(out, "bytes", arrangement->batcher[1] += value[2]);
        tl_put_int(out, "capacity", arrangement->batcher[2] += value[3]);
        tl_put_int(out, "allocations", arrangement->batcher[3] += value[4]);
        return 0;
    }
}

void tl_timely_add_arrange(struct tl_timely_arrangements *arrangements, struct tl_graph *graph,
                           uint32_t track, const struct tl_timely_event *event)
{
    uint64_t id = (uint64_t)event->value[0];
    struct arrangement *arrangement = tl_map_get(&arrangements->by_operator, id);
    if (TL_UNLIKELY(!arrangement)) {
        struct tl_graph_node *node = tl_graph_node(graph, id);
        tl_graph_arrange(graph, node);
        arrangement = tl_arena_alloc(&arrangements->arena, sizeof *arrangement);
        arrangement->node = node->label;
        tl_map_put(&arrangements->by_operator, id, arrangement);
    }
    arrangements->members.n = 0;
    int64_t growth = put_figures(&arrangements->members, arrangement, event);
    tl_feed_arrange(tl_recorder_feed(graph->recorder), track, arrangement->node, event->ts, growth,
                    tl_buf_text(&arrangements->members));
}

void tl_timely_arrangements_free(struct tl_timely_arrangements *arrangements)
{
    tl_map_free(&arrangements->by_operator);
    tl_arena_free(&arrangements->arena);
    tl_buf_free(&arrangements->members);
}
