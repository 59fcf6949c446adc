/* Work shared between threads, with results taken in a fixed order. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The processors that this process may run on. */
int tl_processor_count(void);

/* False if the system refuses another thread. */
bool tl_thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/* Calls `work` on up to `count` threads, this one among them, and waits for them all. Fewer run
 * if the system refuses more, so `work` should take tasks until none is left. */
void tl_run_threads(int count, void (*work)(void *context), void *context);

/* Lets the holders of tickets 0, 1, 2, ... through one at a time. */
struct tl_turnstile {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    _Atomic size_t serving;
};

#define TL_TURNSTILE                                                                               \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0                                     \
    }

/* Returns at once to the ticket being served, however often it asks. */
void tl_turn_wait(struct tl_turnstile *turnstile, size_t ticket);
void tl_turn_pass(struct tl_turnstile *turnstile);
void tl_turn_pass_to(struct tl_turnstile *turnstile, size_t ticket);
