/* `stack`: work by call path and track, for flame graphs. */
#include "analysis/summary/fold.h"
#include "base/json_write.h"
#include "base/map.h"
#include "base/ranked.h"

struct stack {
    const struct tl_track *track;
    const struct tl_frame *frame;
    int64_t count, total, self;
};

struct stacks {
    struct tl_catalog *catalog;
    struct tl_map by_track_and_frame;
    TL_VEC(struct tl_ranked) all;
    struct tl_arena arena;
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct stacks *)state)->catalog = context->catalog;
}

TL_INLINE void add(struct stacks *stacks, struct stack more)
{
    uint64_t key = tl_map_key(more.track->id.index, more.frame->id.index);
    struct stack *stack = tl_map_get(&stacks->by_track_and_frame, key);
    if (TL_UNLIKELY(!stack)) {
        stack = TL_APPEND(stacks->all)->item = tl_arena_alloc(&stacks->arena, sizeof *stack);
        *stack = (struct stack){.track = more.track, .frame = more.frame};
        tl_map_put(&stacks->by_track_and_frame, key, stack);
    }
    stack->count += more.count;
    stack->total += more.total;
    stack->self += more.self;
}

static void on_span(void *state, const struct tl_event *span, int64_t busy_from)
{
    (void)busy_from;
    if (span->frame && !span->activity && !span->open && tl_track_does_work(span->track->kind))
        add(state, (struct stack){span->track, span->frame, 1, span->dur, span->self});
}

static void merge(void *state, struct tl_fields *result)
{
    struct stacks *stacks = state;
    struct stack stack = {tl_field_track(stacks->catalog, result, "track"),
                          tl_field_frame(stacks->catalog, result, "frame"),
                          tl_field_int(result, "count", 0), tl_field_int(result, "total", 0),
                          tl_field_int(result, "self", 0)};
    if (stack.track && stack.frame)
        add(stacks, stack);
}

static void write_stacks(void *state, struct tl_buf *out)
{
    struct stacks *stacks = state;
    uint32_t *tracks = tl_table_ranks(&stacks->catalog->tracks),
             *frames = tl_table_ranks(&stacks->catalog->frames);
    TL_EACH (entry, stacks->all) {
        const struct stack *stack = entry->item;
        entry->rank = tl_map_key(tracks[stack->track->id.index], frames[stack->frame->id.index]);
    }
    free(tracks);
    free(frames);
    tl_ranked_sort(stacks->all.at, stacks->all.n);
    TL_EACH (entry, stacks->all) {
        const struct stack *stack = entry->item;
        tl_record_open(out, "stack");
        tl_put_text(out, "track", stack->track->id.text);
        tl_put_text(out, "frame", stack->frame->id.text);
        tl_put_int(out, "count", stack->count);
        tl_put_int(out, "total", stack->total);
        tl_put_int(out, "self", stack->self);
        tl_record_close(out);
    }
}

static void release(void *state)
{
    struct stacks *stacks = state;
    tl_map_free(&stacks->by_track_and_frame);
    free(stacks->all.at);
    tl_arena_free(&stacks->arena);
}

const struct tl_fold tl_fold_stacks = {.size = sizeof(struct stacks),
                                       .start = start,
                                       .span = on_span,
                                       .result_type = "stack",
                                       .merge = merge,
                                       .write = write_stacks,
                                       .free = release};
