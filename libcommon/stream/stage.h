/* A stage folds the records it is about into results, and leaves the others to be passed on. */
#pragma once

#include "base/options.h"
#include "stream/events.h"

/* The first member of each stage's own struct. */
struct tl_stage {
    /* Looks at the reader's current record, and returns whether it consumed it. */
    bool (*push)(struct tl_stage *stage, const struct tl_record *record);
    /* Writes the results so far, and leaves the stage usable. `final` allows it not to. */
    void (*snapshot)(struct tl_stage *stage, struct tl_buf *out, bool final);
    void (*free)(struct tl_stage *stage);
};

/* Gives the stage one record and writes to `out` what it leaves; with `only`, not the events. */
TL_INLINE void tl_stage_step(struct tl_stage *stage, struct tl_reader *reader,
                             const struct tl_record *record, struct tl_buf *out, bool only)
{
    bool consumed = stage->push(stage, record);
    tl_reader_write_implied(reader, out);
    if (!consumed && !record->rejected && !(only && record->kind < TL_DECLARATION))
        tl_buf_line(out, record->line);
}

/* Takes the final snapshot and hands over its records one by one, borrowed for the call. */
typedef void tl_result_taker(void *context, struct tl_str type, struct tl_str line,
                             struct tl_fields *fields);
void tl_stage_finish(struct tl_stage *stage, tl_result_taker *take, void *context);

/* The input and output of a tool that reads records. */
struct tl_pipe {
    struct tl_reader reader;
    struct tl_buf out;
};

/* Parses the command line, and opens the files that it names. */
void tl_pipe_open(struct tl_pipe *pipe, struct tl_command *command, int argc, char **argv);
/* Runs `stage` over the input, frees it, closes the pipe and returns the exit status. */
int tl_pipe_run(struct tl_pipe *pipe, struct tl_stage *stage, bool only);
