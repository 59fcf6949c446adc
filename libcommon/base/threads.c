#include "base/threads.h"

#include <sched.h>

#include "base/alloc.h"

enum { STACK_BYTES = 2 << 20 };

struct task {
    void (*work)(void *context);
    void *context;
};

int tl_processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

bool tl_thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static void *run_task(void *argument)
{
    const struct task *task = argument;
    task->work(task->context);
    return NULL;
}

void tl_run_threads(int count, void (*work)(void *context), void *context)
{
    struct task task = {work, context};
    pthread_t *threads = tl_alloc((size_t)count * sizeof *threads);
    int started = 0;
    while (started < count - 1 && tl_thread_start(&threads[started], run_task, &task))
        started++;
    work(context);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

void tl_turn_wait(struct tl_turnstile *turnstile, size_t ticket)
{
    if (turnstile->serving == ticket)
        return;
    pthread_mutex_lock(&turnstile->lock);
    while (turnstile->serving != ticket)
        pthread_cond_wait(&turnstile->moved, &turnstile->lock);
    pthread_mutex_unlock(&turnstile->lock);
}

void tl_turn_pass(struct tl_turnstile *turnstile)
{
    tl_turn_pass_to(turnstile, turnstile->serving + 1);
}

void tl_turn_pass_to(struct tl_turnstile *turnstile, size_t ticket)
{
    pthread_mutex_lock(&turnstile->lock);
    turnstile->serving = ticket;
    pthread_cond_broadcast(&turnstile->moved);
    pthread_mutex_unlock(&turnstile->lock);
}
