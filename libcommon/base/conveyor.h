/* Carries batches of bytes, in order, to a function that runs on a thread of its own. The thread
 * starts with the first full batch, so small inputs never have one. */
#pragma once

#include "base/buf.h"

/* Zero but for the first three is empty. `context` is the thread's until tl_conveyor_finish. */
struct tl_conveyor {
    void (*take)(void *context, struct tl_buf *batch);
    void *context;
    size_t most_waiting; /* batches; sending waits beyond that */
    struct tl_buf batch; /* the one being filled */
    struct tl_belt *belt;
};

/* As tl_buf_room for the batch. The memory ahead is fetched, as the other thread had it last. */
TL_INLINE char *tl_conveyor_room(struct tl_conveyor *conveyor, size_t more)
{
    char *room = tl_buf_room(&conveyor->batch, more);
    for (int line = 0; line < 4; line++)
        __builtin_prefetch(room + 1024 + 64 * line, 1);
    return room;
}

/* Hands the batch over, and leaves an empty one. */
void tl_conveyor_send(struct tl_conveyor *conveyor);
/* Returns when everything has been taken, the last batch too. It may be used again. */
void tl_conveyor_finish(struct tl_conveyor *conveyor);
