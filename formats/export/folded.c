/* Folded stacks for flamegraph.pl and speedscope: "process;thread;outer;inner SELF_NS". */
#include "base/json_write.h"
#include "base/map.h"
#include "base/utf8.h"
#include "export/export.h"
#include "stream/labels.h"

struct stack {
    const struct tl_track *track;
    const struct tl_frame *frame;
    const struct tl_key *name; /* for a span that has no frame */
    int64_t self;
};

struct folded {
    struct tl_map by_place;
    TL_VEC(struct stack *) stacks;
    struct tl_arena arena;
};

struct line {
    struct tl_key path;
    int64_t self;
};

static void add(struct folded *folded, struct stack more)
{
    uint64_t key = tl_map_key(more.track->id.index,
                              more.frame ? 2 * more.frame->id.index : 2 * more.name->index + 1);
    struct stack *stack = tl_map_get(&folded->by_place, key);
    if (stack) {
        stack->self += more.self;
        return;
    }
    stack = *TL_APPEND(folded->stacks) = tl_arena_alloc(&folded->arena, sizeof *stack);
    *stack = more;
    tl_map_put(&folded->by_place, key, stack);
}

static void on_span(struct tl_export *export, const struct tl_event *span)
{
    if (!span->activity && !span->open && tl_track_does_work(span->track->kind))
        add(export->state, (struct stack){span->track, span->frame,
                                          tl_event_name(export->catalog, span), span->self});
}

static void on_result(struct tl_export *export, struct tl_str type, struct tl_fields *fields)
{
    if (!tl_str_is(type, "stack"))
        return;
    struct stack stack = {tl_field_track(export->catalog, fields, "track"),
                          tl_field_frame(export->catalog, fields, "frame"), NULL,
                          tl_field_int(fields, "self", 0)};
    if (stack.track && stack.frame)
        add(export->state, stack);
}

/* The format has no escapes, so a name's own semicolons become commas. */
static void add_name(struct tl_buf *path, struct tl_str name)
{
    name = name.n ? name : TL_STR("(unnamed)");
    if (path->n)
        tl_buf_putc(path, ';');
    char *p = tl_buf_room(path, TL_PRINTABLE_GROWTH * name.n),
         *end = p + tl_utf8_printable(p, name);
    for (; p < end; p++)
        if (*p == ';')
            *p = ',';
    tl_buf_commit(path, end);
}

/* Threads of one name share a root, as a pool's workers should. */
static void write_path(struct tl_buf *path, const struct tl_catalog *catalog,
                       const struct stack *stack)
{
    const struct tl_track *track = stack->track;
    TL_VEC(const struct tl_frame *) frames = {0};
    if (catalog->sources.all.n > 1 && track->source)
        add_name(path, tl_source_label(catalog, track->source));
    if (track->process.n)
        add_name(path, track->process);
    if (track->thread.n)
        add_name(path, track->thread);
    for (const struct tl_frame *frame = stack->frame; frame; frame = frame->parent)
        *TL_APPEND(frames) = frame;
    while (frames.n) {
        const struct tl_frame *frame = frames.at[--frames.n];
        add_name(path, frame->name   ? frame->name->text
                       : frame->node ? frame->node->name
                                     : TL_NO_STR);
    }
    if (!stack->frame)
        add_name(path, stack->name->text);
    free((void *)frames.at);
}

static void finish(struct tl_export *export)
{
    struct folded *folded = export->state;
    struct tl_table lines = {0};
    struct tl_buf path = {0};
    TL_EACH (stack, folded->stacks) {
        if ((*stack)->self <= 0)
            continue;
        path.n = 0;
        write_path(&path, export->catalog, *stack);
        struct line *line = tl_table_get(&lines, tl_buf_text(&path), sizeof *line, NULL);
        line->self += (*stack)->self;
    }
    void **sorted = tl_table_sorted(&lines);
    for (size_t i = 0; i < lines.all.n; i++) {
        const struct line *line = sorted[i];
        char self[1 + TL_LONGEST_NUMBER] = " ";
        tl_buf_add(export->out, line->path.text);
        tl_buf_line(export->out, tl_str_between(self, tl_write_int(self + 1, line->self)));
    }
    free(sorted);
    tl_buf_free(&path);
    tl_table_free(&lines);
    tl_map_free(&folded->by_place);
    tl_arena_free(&folded->arena);
    free(folded->stacks.at);
}

const struct tl_exporter tl_exporter_folded = {.name = "folded",
                                               .size = sizeof(struct folded),
                                               .span = on_span,
                                               .result = on_result,
                                               .finish = finish};
