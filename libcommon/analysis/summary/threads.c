/* `thread_stat`: each thread's time by state, from the pause that every span on a CPU tells of. */
#include "analysis/finding.h"
#include "analysis/summary/fold.h"
#include "base/distribution.h"
#include "base/json_write.h"
#include "base/map.h"
#include "base/units.h"

enum { SHORTEST_NOTABLE_WAIT_NS = 10000000, NOTABLE_RUNNING_PER_WAIT = 4 };

struct thread {
    struct tl_key key; /* its key fields, as members */
    const struct tl_source *source;
    struct tl_str pid, tid, name;
    int64_t turns, running, preempted, sleeping, blocked;
    struct tl_distribution wakeups;
};

struct turn {
    struct thread *thread;
    int64_t running, preempted, sleeping, blocked, wakeup; /* negative where there is none */
};

struct threads {
    /* Thousands of threads fit no cache, and the misses of several additions overlap. */
    struct turn turns[TL_BRIEFS_AT_ONCE];
    size_t turn_count;
    struct tl_catalog *catalog;
    struct tl_table all;
    struct tl_map by_hash;
    struct tl_buf key;
    struct tl_fields nested;
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct threads *)state)->catalog = context->catalog;
}

static struct thread *find_thread(struct threads *threads, const struct tl_source *source,
                                  struct tl_str pid, struct tl_str tid, struct tl_str name)
{
    threads->key.n = 0;
    tl_put_text(&threads->key, "source", source->id.text);
    tl_put_json(&threads->key, "pid", pid);
    tl_put_json(&threads->key, "tid", tid);
    tl_put_text(&threads->key, "thread", name.n ? name : TL_NO_STR);
    bool is_new;
    struct thread *thread =
        tl_table_get(&threads->all, tl_buf_text(&threads->key), sizeof *thread, &is_new);
    if (is_new) {
        thread->source = source;
        thread->pid = tl_arena_copy(&threads->all.arena, pid);
        thread->tid = tl_arena_copy(&threads->all.arena, tid);
        thread->name = tl_arena_copy(&threads->all.arena, name);
    }
    return thread;
}

static void add_turns(struct threads *threads)
{
    const struct turn *end = threads->turns + threads->turn_count;
    for (const struct turn *turn = threads->turns; turn < end; turn++) {
        struct thread *thread = turn->thread;
        thread->turns += turn->running >= 0;
        thread->running += TL_MAX(turn->running, 0);
        thread->preempted += TL_MAX(turn->preempted, 0);
        thread->sleeping += TL_MAX(turn->sleeping, 0);
        thread->blocked += TL_MAX(turn->blocked, 0);
        tl_sketch_fetch(&thread->wakeups.sketch, turn->wakeup);
    }
    for (const struct turn *turn = threads->turns; turn < end; turn++)
        if (turn->wakeup >= 0)
            tl_distribution_add(&turn->thread->wakeups, turn->wakeup);
    threads->turn_count = 0;
}

static void on_span(void *state, const struct tl_event *span, int64_t busy_from)
{
    (void)busy_from;
    if (span->track->kind != TL_TRACK_CPU || !span->tid_json.n || !span->name)
        return;
    struct threads *threads = state;
    const struct tl_source *source = span->track->source;
    uint64_t hash = tl_hash(
        tl_hash(tl_map_key(source->id.index, span->name->index), span->pid_json), span->tid_json);
    struct thread *thread = tl_map_get(&threads->by_hash, hash);
    if (TL_UNLIKELY(!thread)) {
        thread = find_thread(threads, source, span->pid_json, span->tid_json, span->name->text);
        tl_map_put(&threads->by_hash, hash, thread);
    }
    threads->turns[threads->turn_count++] =
        (struct turn){thread,          span->open ? TL_NONE : span->dur,
                      span->preempted, span->sleeping,
                      span->blocked,   span->wakeup};
    if (threads->turn_count == TL_BRIEFS_AT_ONCE)
        add_turns(threads);
}

static void merge(void *state, struct tl_fields *result)
{
    struct threads *threads = state;
    const struct tl_source *source = tl_field_source(threads->catalog, result, "source");
    if (!source)
        return;
    struct thread *thread =
        find_thread(threads, source, tl_field_json(result, "pid"), tl_field_json(result, "tid"),
                    tl_field_text(result, "thread"));
    thread->turns += tl_field_int(result, "turns", 0);
    thread->running += tl_field_int(result, "running", 0);
    thread->preempted += tl_field_int(result, "preempted", 0);
    thread->sleeping += tl_field_int(result, "sleeping", 0);
    thread->blocked += tl_field_int(result, "blocked", 0);
    if (tl_fields_parse(&threads->nested, tl_field_json(result, "wakeup")))
        tl_distribution_read(&thread->wakeups, &threads->nested);
}

static int64_t runnable(const struct thread *thread)
{
    return thread->preempted + thread->wakeups.total;
}

static void write_thread(struct threads *threads, struct thread *thread, struct tl_buf *out)
{
    tl_record_open(out, "thread_stat");
    tl_buf_add(out, thread->key.text);
    if (thread->pid.n)
        tl_put_text(out, "process",
                    tl_catalog_process_name(threads->catalog, thread->source, thread->pid));
    tl_put_int(out, "turns", thread->turns);
    tl_put_int(out, "running", thread->running);
    tl_put_int(out, "runnable", runnable(thread));
    tl_put_int(out, "preempted", thread->preempted);
    tl_put_int(out, "sleeping", thread->sleeping);
    tl_put_int(out, "blocked", thread->blocked);
    tl_put_open(out, "wakeup", '{');
    tl_distribution_put(out, &thread->wakeups);
    tl_put_close(out, '}');
    tl_record_close(out);
}

static void write_starvation(const struct thread *thread, struct tl_buf *out)
{
    const struct tl_finding finding = {TL_SUMMARY_STAGE, "cpu_wait", TL_WEIGHT_HOTSPOT,
                                       thread->source, .name = thread->name};
    tl_finding_write(
        out, &finding, "Thread %s (%.*s) waited longest for a CPU: %s, against %s of running.",
        tl_quoted(thread->name).text, TL_STR_ARG(thread->tid),
        tl_show_time((double)runnable(thread)).text, tl_show_time((double)thread->running).text);
}

static void write_threads(void *state, struct tl_buf *out)
{
    struct threads *threads = state;
    add_turns(threads);
    void **sorted = tl_table_sorted(&threads->all);
    const struct thread *starved = NULL;
    for (size_t i = 0; i < threads->all.all.n; i++) {
        struct thread *thread = sorted[i];
        write_thread(threads, thread, out);
        if (runnable(thread) > (starved ? runnable(starved) : SHORTEST_NOTABLE_WAIT_NS))
            starved = thread;
    }
    if (starved && runnable(starved) > starved->running / NOTABLE_RUNNING_PER_WAIT)
        write_starvation(starved, out);
    free(sorted);
}

static void release(void *state)
{
    struct threads *threads = state;
    TL_EACH (thread, threads->all.all)
        tl_distribution_free(&((struct thread *)*thread)->wakeups);
    tl_table_free(&threads->all);
    tl_map_free(&threads->by_hash);
    tl_buf_free(&threads->key);
    tl_fields_free(&threads->nested);
}

const struct tl_fold tl_fold_threads = {.size = sizeof(struct threads),
                                        .start = start,
                                        .span = on_span,
                                        .result_type = "thread_stat",
                                        .merge = merge,
                                        .write = write_threads,
                                        .free = release};
