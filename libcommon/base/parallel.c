#include "base/parallel.h"

#include "base/output.h"
#include "base/threads.h"

enum { PART_ITEMS = 512, FEWEST_PARTS = 4, MOST_THREADS = 4 };

struct writing {
    struct tl_buf *out;
    size_t count;
    tl_part_writer *write;
    void *context;
    _Atomic size_t next_part;
    struct tl_turnstile turns;
};

static void write_parts(void *context)
{
    struct writing *writing = context;
    struct tl_buf lines = {0};
    for (size_t part; (part = writing->next_part++) * PART_ITEMS < writing->count; lines.n = 0) {
        writing->write(writing->context, part * PART_ITEMS,
                       TL_MIN((part + 1) * PART_ITEMS, writing->count), &lines);
        tl_turn_wait(&writing->turns, part);
        if (writing->out->output)
            tl_output_write(writing->out->output, tl_buf_text(&lines));
        else
            tl_buf_add(writing->out, tl_buf_text(&lines));
        tl_turn_pass(&writing->turns);
    }
    tl_buf_free(&lines);
}

void tl_write_in_parallel(struct tl_buf *out, size_t count, tl_part_writer *write, void *context)
{
    if (count < (size_t)FEWEST_PARTS * PART_ITEMS) {
        write(context, 0, count, out);
        return;
    }
    tl_buf_flush(out);
    struct writing writing = {out, count, write, context, .turns = TL_TURNSTILE};
    /* A function that takes the records may change what they are made from. */
    int threads = tl_output_is_function(out) ? 1 : TL_MIN(tl_processor_count(), MOST_THREADS);
    tl_run_threads(threads, write_parts, &writing);
}
