#include "base/spool.h"

enum { BLOCK_BYTES = 64 << 10 };

static void seal(struct tl_spool *spool)
{
    *TL_APPEND(spool->blocks) = tl_block_store(tl_buf_text(&spool->newest));
    spool->newest.n = 0;
}

void tl_spool_write(struct tl_spool *spool, struct tl_str bytes)
{
    pthread_mutex_lock(&spool->lock);
    tl_buf_add(&spool->newest, bytes);
    if (spool->newest.n >= BLOCK_BYTES)
        seal(spool);
    pthread_mutex_unlock(&spool->lock);
}

/* Returns how many bytes it took, which is 0 only if there are none for now. */
static size_t take(struct tl_spool *spool, char *out, size_t room)
{
    size_t count = 0;
    pthread_mutex_lock(&spool->lock);
    if (!spool->blocks.n && spool->newest.n)
        seal(spool);
    if (spool->blocks.n) {
        struct tl_block *block = &spool->blocks.at[spool->first];
        count = TL_MIN(room, block->size - spool->taken);
        tl_block_take(block, spool->taken, out, count);
        if ((spool->taken += count) == block->size) {
            tl_block_free(block);
            spool->taken = 0;
            if (++spool->first == spool->blocks.n)
                spool->first = spool->blocks.n = 0;
        }
    }
    pthread_mutex_unlock(&spool->lock);
    return count;
}

static ptrdiff_t produce(struct tl_input *input, char *out, size_t room)
{
    return (ptrdiff_t)take(input->state, out, room);
}

struct tl_input *tl_spool_input(struct tl_spool *spool, const char *name)
{
    struct tl_input *input = tl_input_from_memory(name, TL_NO_STR);
    input->produce = produce;
    input->state = spool;
    return input;
}

void tl_spool_free(struct tl_spool *spool)
{
    TL_EACH (block, spool->blocks)
        tl_block_free(block);
    free(spool->blocks.at);
    tl_buf_free(&spool->newest);
    pthread_mutex_destroy(&spool->lock);
}
