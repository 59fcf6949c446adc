/* Kernel events, in time order, as spans and counters. */
#include "kernel/sched.h"

enum { EVENTS_AT_ONCE = 24 << 10, ORDER_BITS_PER_PART = 20, MOST_THREADS = 3 };

struct replay {
    pthread_mutex_t lock; /* guards all of this */
    struct tl_merge *events;
    uint64_t parts;
    int64_t last, early;
    bool is_done;
    const struct kernel_settings *settings;
    struct tl_feed *feed; /* of the thread that holds the lock */
    struct kernel_tasks tasks;
    struct kernel_sched sched;
    struct tl_map open_scopes;
    struct tl_map transactions; /* sent and not yet received, to the name of what they start */
    struct tl_map spaces;       /* address spaces, to a task that was seen in each */
    const struct tl_label *binder, *call, *reply, *one_way, *one_way_received;
};

static uint32_t thread_track(struct replay *replay, const struct kernel_event *event)
{
    struct kernel_task *task = kernel_task_at(&replay->tasks, event->tid, event->ts);
    const struct tl_map *separate = replay->settings->separate_stacks;
    if (!task->track)
        kernel_task_declare(&replay->tasks, task);
    if (!separate || !tl_map_get(separate, task->tid))
        return task->track;
    return tl_feed_track(replay->feed, &(struct tl_track_spec){.kind = TL_TRACK_THREAD,
                                                               .pid = kernel_ident(task->pid),
                                                               .tid = TL_NUMBER(task->tid),
                                                               .variant = 1});
}

static void on_thread_event(struct replay *replay, const struct kernel_event *event, int64_t ts)
{
    const struct tl_span_event span = {
        .track = thread_track(replay, event), .ts = ts, .name = event->name};
    (event->kind == KERNEL_BEGIN ? tl_feed_begin
     : event->kind == KERNEL_END ? tl_feed_end
                                 : tl_feed_instant)(replay->feed, &span);
}

static void on_async_event(struct replay *replay, const struct kernel_event *event, int64_t ts)
{
    const struct tl_span_event span = {
        .track = (uint32_t)event->a, .ts = ts, .name = event->name, .scope = event->b};
    bool is_open = tl_map_get(&replay->open_scopes, span.scope);
    if (event->kind == KERNEL_ASYNC_START && is_open)
        return;
    if (event->kind == KERNEL_ASYNC_START)
        tl_map_put(&replay->open_scopes, span.scope, replay);
    else if (is_open)
        tl_map_remove(&replay->open_scopes, span.scope);
    (event->kind == KERNEL_ASYNC_END       ? tl_feed_end
     : event->kind == KERNEL_ASYNC_INSTANT ? tl_feed_instant
                                           : tl_feed_begin)(replay->feed, &span);
}

/* A call is a span on the caller until the reply arrives or fails, and one on the server until it
 * is sent. */
static void on_binder(struct replay *replay, const struct kernel_event *event, int64_t ts)
{
    struct tl_link link = {tl_hash_number(replay->binder->hash, event->a), TL_SEND};
    struct tl_span_event span = {.track = thread_track(replay, event),
                                 .ts = ts,
                                 .cat = replay->binder,
                                 .links = &link,
                                 .link_count = 1};
    struct kernel_task *task = kernel_task_at(&replay->tasks, event->tid, event->ts);
    bool ends, was_calling = task->is_calling;
    task->is_calling = false;
    if (event->kind == KERNEL_BINDER_FAILURE) {
        if (!(ends = was_calling))
            return;
        span.name = replay->call;
    } else if (event->kind == KERNEL_BINDER_SEND) {
        bool is_call = task->is_calling = event->b == KERNEL_BINDER_CALL;
        ends = event->b == KERNEL_BINDER_REPLY;
        span.name = is_call ? replay->call : ends ? replay->reply : replay->one_way;
        tl_map_put(&replay->transactions, event->a,
                   (void *)(is_call ? replay->reply
                            : ends  ? replay->call
                                    : replay->one_way_received));
    } else {
        if (!(span.name = tl_map_get(&replay->transactions, event->a)))
            return;
        tl_map_remove(&replay->transactions, event->a);
        link.role = TL_RECV;
        ends = span.name == replay->call;
    }
    if (ends) {
        span.link_count = 0; /* the call's flow joins the two spans already */
        tl_feed_end(replay->feed, &span);
    } else if (span.name == replay->call || span.name == replay->reply) {
        tl_feed_begin(replay->feed, &span);
    } else {
        tl_feed_instant(replay->feed, &span);
    }
}

/* Reclaim and exit change the memory of a process from outside it. NULL if it is unknown. */
static const struct kernel_task *memory_owner(struct replay *replay,
                                              const struct kernel_event *event)
{
    uint64_t space = event->a >> KERNEL_SPACE_SHIFT;
    if (event->a & KERNEL_FOREIGN_MEMORY) {
        const struct kernel_task *task = tl_map_get(&replay->spaces, space);
        return task && !(task->freed && task->until < event->ts) ? task : NULL;
    }
    struct kernel_task *task = kernel_task_at(&replay->tasks, event->tid, event->ts);
    if (space)
        tl_map_put(&replay->spaces, space, task);
    return task;
}

static void on_memory(struct replay *replay, const struct kernel_event *event, int64_t ts)
{
    static const char *const members[KERNEL_MEMORY_MEMBERS] = {"mem.rss.file", "mem.rss.anon",
                                                               "mem.swap", "mem.rss.shmem"};
    const struct kernel_task *task = memory_owner(replay, event);
    if (!task) {
        tl_recorder_problem(replay->tasks.recorder, "unowned_memory", NULL,
                            "an rss_stat of an unknown process was skipped");
        return;
    }
    const struct tl_track_spec spec = {
        .kind = TL_TRACK_COUNTER,
        .pid = kernel_ident(task->pid),
        .tid = task->pid == KERNEL_NO_ID ? TL_NUMBER(task->tid) : TL_NO_IDENT,
        .name = tl_feed_label(replay->feed, tl_str_of(members[event->a % KERNEL_MEMORY_MEMBERS])),
        .unit = "bytes"};
    tl_feed_counter(replay->feed, tl_feed_track(replay->feed, &spec), ts,
                    (double)(int64_t)event->b);
}

static void on_blocked(struct replay *replay, const struct kernel_event *event)
{
    struct kernel_task *task = kernel_task_at(&replay->tasks, (uint32_t)event->a, event->ts);
    if (task->pause.state == KERNEL_STUCK) {
        task->pause.on_io = event->b;
        task->pause.blocked_in = event->name;
    }
}

static void on_event(struct replay *replay, const struct kernel_event *event, int64_t ts)
{
    double value;
    switch (event->kind) {
    case KERNEL_SWITCH:
        kernel_sched_switch(&replay->sched, event, ts);
        break;
    case KERNEL_WAKE:
        kernel_sched_wake(&replay->sched, event, ts);
        break;
    case KERNEL_COUNTER:
        memcpy(&value, &(uint64_t){__builtin_bswap64(event->b)}, sizeof value);
        tl_feed_counter(replay->feed, (uint32_t)event->a, ts, value);
        break;
    case KERNEL_BLOCKED:
        on_blocked(replay, event);
        break;
    case KERNEL_BEGIN:
    case KERNEL_END:
    case KERNEL_INSTANT:
        on_thread_event(replay, event, ts);
        break;
    case KERNEL_BINDER_SEND:
    case KERNEL_BINDER_RECEIVE:
    case KERNEL_BINDER_FAILURE:
        on_binder(replay, event, ts);
        break;
    case KERNEL_MEMORY:
        on_memory(replay, event, ts);
        break;
    default:
        on_async_event(replay, event, ts);
    }
}

TL_INLINE struct kernel_event unpack(const struct tl_sorted *sorted)
{
    uint64_t words[4];
    const char *rest = tl_unpack4(sorted->payload.p, words);
    struct kernel_event event = {.kind = words[0] & (KERNEL_HAS_NAME - 1),
                                 .ts = tl_sort_number(sorted->key.word[0]),
                                 .cpu = (uint32_t)(words[0] >> (KERNEL_KIND_BITS + 1)),
                                 .tid = (uint32_t)words[1] - 1,
                                 .a = words[2],
                                 .b = words[3]};
    if (words[0] & KERNEL_HAS_NAME)
        memcpy(&event.name, rest, sizeof(void *));
    return event;
}

static void replay_part(struct replay *replay)
{
    const struct kernel_settings *settings = replay->settings;
    /* After whatever else the source holds. */
    tl_feed_seek(replay->feed, (UINT64_C(1) << 62) + (replay->parts++ << ORDER_BITS_PER_PART));
    for (int i = 0; i < EVENTS_AT_ONCE; i++) {
        const struct tl_sorted *sorted = tl_merge_next(replay->events);
        if (!sorted) {
            if (replay->last != INT64_MIN)
                tl_feed_touch(replay->feed, replay->last);
            kernel_sched_finish(&replay->sched, replay->last);
            replay->is_done = true;
            return;
        }
        const struct kernel_event event = unpack(sorted);
        if (TL_UNLIKELY(event.ts < settings->started || event.ts < settings->complete)) {
            if (event.ts >= settings->started && event.kind == KERNEL_SWITCH)
                kernel_sched_note(&replay->sched, &event);
            replay->early++;
            continue;
        }
        int64_t ts = settings->convert ? settings->convert(settings->context, event.ts) : event.ts;
        if (TL_UNLIKELY(replay->last == INT64_MIN))
            tl_feed_touch(replay->feed, ts);
        replay->last = TL_MAX(replay->last, ts);
        on_event(replay, &event, replay->last);
    }
}

/* One thread follows the events while the others format and sort what they last gathered. */
static void replay_parts(void *context)
{
    struct replay *replay = context;
    struct tl_feed *feed = tl_feed_new(replay->tasks.recorder);
    struct kernel_turns turns = {0};
    pthread_mutex_lock(&replay->lock);
    while (!replay->is_done) {
        replay->feed = feed;
        replay->sched.ended = &turns;
        replay_part(replay);
        pthread_mutex_unlock(&replay->lock);
        kernel_feed_turns(feed, &turns);
        tl_feed_seal(feed);
        pthread_mutex_lock(&replay->lock);
    }
    tl_feed_submit(feed);
    pthread_mutex_unlock(&replay->lock);
    tl_feed_free(feed);
    free(turns.at);
}

void kernel_finish(struct kernel_batch *batch, struct tl_recorder *recorder,
                   const struct kernel_settings *settings)
{
    if (!batch->events.batch.n && !batch->events.runs.n && !batch->facts.batch.n &&
        !batch->facts.runs.n) {
        kernel_batch_free(batch);
        return;
    }
    struct tl_feed *feed = tl_recorder_feed(recorder);
    struct replay replay = {
        .settings = settings,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .last = INT64_MIN,
        .tasks = {.recorder = recorder, .foreign_threads = settings->foreign_threads},
        .sched = {.tasks = &replay.tasks, .has_parked_state = settings->has_parked_state},
        .binder = tl_feed_label(feed, TL_STR("binder")),
        .call = tl_feed_label(feed, TL_STR("binder transaction")),
        .reply = tl_feed_label(feed, TL_STR("binder reply")),
        .one_way = tl_feed_label(feed, TL_STR("binder transaction async")),
        .one_way_received = tl_feed_label(feed, TL_STR("binder async rcv"))};
    kernel_batch_seal(batch);
    kernel_tasks_resolve(&replay.tasks, &batch->facts);
    int threads = batch->events.runs.n > 1 ? TL_MIN(settings->threads, MOST_THREADS) : 1;
    replay.events = tl_merge_new(&batch->events);
    tl_run_threads(threads, replay_parts, &replay);
    tl_merge_free(replay.events);
    if (replay.early) {
        tl_recorder_problem(recorder, "early_kernel_event", NULL,
                            "a kernel event from before every CPU was being traced was dropped");
        tl_recorder_repeat(recorder, "early_kernel_event", replay.early - 1);
    }
    kernel_tasks_free(&replay.tasks);
    tl_map_free(&replay.open_scopes);
    tl_map_free(&replay.transactions);
    tl_map_free(&replay.spaces);
    kernel_batch_free(batch);
}
