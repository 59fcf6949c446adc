#include "stream/scout.h"

#include "base/threads.h"

enum {
    BLOCKS = 8,
    BLOCK_BYTES = 128 << 10,
    MOST_EVENTS = BLOCK_BYTES / 64 /* the reader splits any more itself */
};

/* One thread has all of a block at a time, so nothing in it needs a lock. */
struct block {
    struct tl_input text;
    TL_VEC(struct tl_stretch) stretches;
    size_t stretches_taken;
    struct tl_parse *parses;
    struct tl_event_parser parser;
};

struct tl_scout {
    struct tl_input *source;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    unsigned kinds;
    size_t read, released; /* blocks */
    bool is_reading, has_stopped, is_prepared[BLOCKS];
    struct block blocks[BLOCKS]; /* a ring */
    struct block *current;
};

static void prepare(struct block *block, unsigned kinds)
{
    struct tl_str rest = tl_buf_text(&block->text.window);
    block->text.skipped = block->stretches.n = block->stretches_taken = 0;
    if (!block->parses)
        block->parses = tl_stretch_parses(MOST_EVENTS + TL_STRETCH_EVENTS);
    for (size_t events = 0; rest.n && events < MOST_EVENTS;) {
        struct tl_stretch *stretch = TL_APPEND(block->stretches);
        size_t size = tl_stretch_split(stretch, rest);
        if (size) {
            stretch->parses = block->parses + events;
            tl_stretch_prepare(stretch, 0, kinds, &block->parser);
            events += stretch->count;
        } else {
            block->stretches.n--;
            size = (size_t)((const char *)memchr(rest.p, '\n', rest.n) + 1 - rest.p);
        }
        rest = tl_str_after(rest, size);
    }
}

/* Reads and prepares a block, or else waits for a change. The lock is let go meanwhile. */
static void advance(struct tl_scout *scout, bool may_read)
{
    if (!may_read || scout->is_reading || scout->has_stopped ||
        scout->read - scout->released == BLOCKS) {
        pthread_cond_wait(&scout->moved, &scout->lock);
        return;
    }
    size_t at = scout->read % BLOCKS;
    unsigned kinds = scout->kinds;
    scout->is_reading = true;
    pthread_mutex_unlock(&scout->lock);
    bool has_lines =
        tl_input_take_lines(scout->source, BLOCK_BYTES, &scout->blocks[at].text.window);
    pthread_mutex_lock(&scout->lock);
    scout->is_reading = false;
    scout->has_stopped |= !has_lines;
    scout->read += has_lines;
    pthread_mutex_unlock(&scout->lock);
    pthread_cond_signal(&scout->moved);
    if (has_lines)
        prepare(&scout->blocks[at], kinds);
    pthread_mutex_lock(&scout->lock);
    scout->is_prepared[at] = has_lines;
    pthread_cond_signal(&scout->moved);
}

static void *run(void *context)
{
    struct tl_scout *scout = context;
    pthread_mutex_lock(&scout->lock);
    while (!scout->has_stopped)
        advance(scout, true);
    pthread_mutex_unlock(&scout->lock);
    return NULL;
}

struct tl_scout *tl_scout_start(struct tl_input *source, struct tl_recents *recents, unsigned kinds)
{
    if (tl_processor_count() < 2)
        return NULL;
    struct tl_scout *scout = tl_alloc(sizeof *scout);
    scout->source = source;
    scout->kinds = kinds;
    pthread_mutex_init(&scout->lock, NULL);
    pthread_cond_init(&scout->moved, NULL);
    for (size_t i = 0; i < BLOCKS; i++)
        scout->blocks[i] = (struct block){.text.ended = true, .parser.recents = recents};
    if (tl_thread_start(&scout->thread, run, scout))
        return scout;
    free(scout);
    return NULL;
}

struct tl_input *tl_scout_text(struct tl_scout *scout, unsigned kinds, bool may_help)
{
    if (TL_LIKELY(scout->current && tl_input_peek(&scout->current->text, 0).n))
        return &scout->current->text;
    pthread_mutex_lock(&scout->lock);
    scout->kinds = kinds;
    if (scout->current)
        scout->is_prepared[scout->released++ % BLOCKS] = false;
    /* Waking a thread is slow, so it is woken for several blocks. */
    if (scout->read - scout->released <= BLOCKS / 2)
        pthread_cond_signal(&scout->moved);
    size_t at = scout->released % BLOCKS;
    while (!scout->is_prepared[at] && !(scout->has_stopped && scout->released == scout->read))
        advance(scout, may_help);
    scout->current = scout->is_prepared[at] ? &scout->blocks[at] : NULL;
    pthread_mutex_unlock(&scout->lock);
    return scout->current ? &scout->current->text : NULL;
}

struct tl_stretch *tl_scout_stretch(struct tl_scout *scout)
{
    struct block *block = scout->current;
    const char *next = tl_input_peek(&block->text, 0).p;
    while (block->stretches_taken < block->stretches.n) {
        struct tl_stretch *stretch = &block->stretches.at[block->stretches_taken];
        if (stretch->lines[0].p > next)
            break;
        block->stretches_taken++;
        if (stretch->lines[0].p == next) { /* else it was inside a record of many lines */
            for (size_t at = 0; at < sizeof *stretch; at += 64)
                __builtin_prefetch((char *)(stretch + 1) + at);
            struct tl_str last = stretch->lines[stretch->count - 1];
            tl_input_skip(&block->text, (size_t)(last.p + last.n + 1 - next));
            return stretch;
        }
    }
    return NULL;
}

void tl_scout_free(struct tl_scout *scout)
{
    if (!scout)
        return;
    pthread_mutex_lock(&scout->lock);
    scout->has_stopped = true;
    pthread_mutex_unlock(&scout->lock);
    pthread_cond_signal(&scout->moved);
    pthread_join(scout->thread, NULL);
    for (struct block *block = scout->blocks; block < scout->blocks + BLOCKS; block++) {
        tl_buf_free(&block->text.window);
        free(block->stretches.at);
        free(block->parses);
        tl_buf_free(&block->parser.scratch);
    }
    free(scout);
}
