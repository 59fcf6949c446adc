/* `stack`: work by call path and track, for flame graphs. */
#include "analysis/summary/fold.h"
#include "base/json_write.h"
#include "base/parallel.h"
#include "base/ranked.h"
#include "base/rows.h"

struct stack {
    uint64_t key; /* the indexes of its track and frame */
    int64_t count, total, self;
};

struct stacks {
    struct tl_catalog *catalog;
    TL_ROWS(struct stack) all;
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct stacks *)state)->catalog = context->catalog;
}

TL_INLINE uint64_t key_of(const struct tl_track *track, const struct tl_frame *frame)
{
    return tl_map_key(track->id.index, frame->id.index);
}

TL_INLINE void add(struct stacks *stacks, struct stack more)
{
    struct stack *stack = TL_ROW(stacks->all, more.key);
    stack->count += more.count;
    stack->total += more.total;
    stack->self += more.self;
}

static void on_briefs(void *state, const struct tl_brief *spans, size_t count)
{
    struct stacks *stacks = state;
    struct stack work[TL_BRIEFS_AT_ONCE];
    size_t used = 0;
    for (const struct tl_brief *span = spans; span < spans + count; span++) {
        if (span->frame && !span->activity && !span->open &&
            tl_track_does_work(span->track->kind)) {
            work[used] = (struct stack){key_of(span->track, span->frame), 1, span->dur, span->self};
            TL_ROW_FETCH(stacks->all, work[used].key);
            used++;
        }
    }
    for (size_t i = 0; i < used; i++)
        add(stacks, work[i]);
}

static void merge(void *state, struct tl_fields *result)
{
    struct stacks *stacks = state;
    const struct tl_track *track = tl_field_track(stacks->catalog, result, "track");
    const struct tl_frame *frame = tl_field_frame(stacks->catalog, result, "frame");
    if (track && frame)
        add(stacks,
            (struct stack){key_of(track, frame), tl_field_int(result, "count", 0),
                           tl_field_int(result, "total", 0), tl_field_int(result, "self", 0)});
}

/* By the ids of track and frame. The caller frees it. */
static struct tl_ranked *sort_stacks(const struct stacks *stacks)
{
    struct tl_ranked *order = tl_alloc(stacks->all.n * sizeof *order), *next = order;
    uint32_t *tracks = tl_table_ranks(&stacks->catalog->tracks),
             *frames = tl_table_ranks(&stacks->catalog->frames);
    TL_EACH (stack, stacks->all)
        *next++ = (struct tl_ranked){
            tl_map_key(tracks[stack->key >> 32], frames[(uint32_t)stack->key]), stack};
    free(tracks);
    free(frames);
    tl_ranked_sort(order, stacks->all.n);
    return order;
}

static void write_stack(struct tl_buf *out, const struct stack *stack, const struct tl_key *track,
                        const struct tl_key *frame)
{
    tl_record_open(out, "stack");
    tl_put_text(out, "track", track->text);
    tl_put_text(out, "frame", frame->text);
    tl_put_int(out, "count", stack->count);
    tl_put_int(out, "total", stack->total);
    tl_put_int(out, "self", stack->self);
    tl_record_close(out);
}

struct writing {
    const struct tl_catalog *catalog;
    struct tl_ranked *order;
};

static void write_part(void *context, size_t from, size_t to, struct tl_buf *lines)
{
    const struct writing *writing = context;
    void **tracks = writing->catalog->tracks.all.at, **frames = writing->catalog->frames.all.at;
    for (size_t i = from; i < to; i++)
        tl_key_fetch(frames[(uint32_t)((struct stack *)writing->order[i].item)->key]);
    for (size_t i = from; i < to; i++) {
        const struct stack *stack = writing->order[i].item;
        write_stack(lines, stack, tracks[stack->key >> 32], frames[(uint32_t)stack->key]);
    }
}

static void write_stacks(void *state, struct tl_buf *out)
{
    const struct stacks *stacks = state;
    struct writing writing = {stacks->catalog, sort_stacks(stacks)};
    tl_write_in_parallel(out, stacks->all.n, write_part, &writing);
    free(writing.order);
}

static void release(void *state)
{
    TL_ROWS_FREE(((struct stacks *)state)->all);
}

const struct tl_fold tl_fold_stacks = {.size = sizeof(struct stacks),
                                       .start = start,
                                       .briefs = on_briefs,
                                       .result_type = "stack",
                                       .merge = merge,
                                       .write = write_stacks,
                                       .free = release};
