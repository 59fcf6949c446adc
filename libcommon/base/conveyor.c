#include "base/conveyor.h"

#include "base/alloc.h"
#include "base/threads.h"

struct tl_belt {
    struct tl_conveyor conveyor; /* a copy, away from the memory that the sender writes */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t sent, taken;
    bool is_stopping;
    TL_VEC(struct tl_buf) spares;
    struct tl_buf batches[]; /* a ring */
};

static void *carry(void *context)
{
    struct tl_belt *belt = context;
    pthread_mutex_lock(&belt->lock);
    while (belt->taken < belt->sent || !belt->is_stopping) {
        if (belt->taken == belt->sent) {
            pthread_cond_wait(&belt->moved, &belt->lock);
            continue;
        }
        struct tl_buf *batch = &belt->batches[belt->taken % belt->conveyor.most_waiting];
        pthread_mutex_unlock(&belt->lock);
        belt->conveyor.take(belt->conveyor.context, batch);
        pthread_mutex_lock(&belt->lock);
        *TL_APPEND(belt->spares) = *batch;
        belt->taken++;
        pthread_cond_signal(&belt->moved);
    }
    pthread_mutex_unlock(&belt->lock);
    return NULL;
}

/* NULL if there is no thread to be had. */
static struct tl_belt *start_belt(const struct tl_conveyor *conveyor)
{
    struct tl_belt *belt = tl_alloc(sizeof *belt + conveyor->most_waiting * sizeof *belt->batches);
    *belt = (struct tl_belt){*conveyor, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .moved = PTHREAD_COND_INITIALIZER};
    if (tl_processor_count() > 1 && tl_thread_start(&belt->thread, carry, belt))
        return belt;
    free(belt);
    return NULL;
}

void tl_conveyor_send(struct tl_conveyor *conveyor)
{
    struct tl_belt *belt = conveyor->belt ? conveyor->belt : start_belt(conveyor);
    if ((conveyor->belt = belt)) {
        pthread_mutex_lock(&belt->lock);
        while (belt->sent - belt->taken == conveyor->most_waiting)
            pthread_cond_wait(&belt->moved, &belt->lock);
        belt->batches[belt->sent++ % conveyor->most_waiting] = conveyor->batch;
        conveyor->batch = belt->spares.n ? belt->spares.at[--belt->spares.n] : (struct tl_buf){0};
        pthread_mutex_unlock(&belt->lock);
        pthread_cond_signal(&belt->moved);
    } else {
        conveyor->take(conveyor->context, &conveyor->batch);
    }
    conveyor->batch.n = 0;
}

void tl_conveyor_finish(struct tl_conveyor *conveyor)
{
    struct tl_belt *belt = conveyor->belt;
    if (belt) {
        pthread_mutex_lock(&belt->lock);
        belt->is_stopping = true;
        pthread_mutex_unlock(&belt->lock);
        pthread_cond_signal(&belt->moved);
        pthread_join(belt->thread, NULL);
        TL_EACH (spare, belt->spares)
            tl_buf_free(spare);
        free(belt->spares.at);
        free(belt);
        conveyor->belt = NULL;
    }
    if (conveyor->batch.n)
        conveyor->take(conveyor->context, &conveyor->batch);
    tl_buf_free(&conveyor->batch);
}
