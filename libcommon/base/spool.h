/* A queue of bytes between two threads, of any length: past the memory budget it goes to disk. */
#pragma once

#include <pthread.h>

#include "base/alloc.h"
#include "base/input.h"
#include "base/spill.h"

struct tl_spool {
    pthread_mutex_t lock;
    TL_VEC(struct tl_block) blocks;
    size_t first, taken; /* the oldest block, and how much of it has been read */
    struct tl_buf newest;
};

#define TL_SPOOL ((struct tl_spool){.lock = PTHREAD_MUTEX_INITIALIZER})

void tl_spool_write(struct tl_spool *spool, struct tl_str bytes);

/* An input that borrows the spool. It ends whenever the spool runs dry; clear `ended` to go on. */
struct tl_input *tl_spool_input(struct tl_spool *spool, const char *name);
void tl_spool_free(struct tl_spool *spool);
