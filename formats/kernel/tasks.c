#include "kernel/tasks.h"

#include "base/json_write.h"

struct fact {
    enum { STATEMENT, BIRTH, RENEWAL, DEATH } kind;
    enum kernel_trust trust;
    uint32_t tid, pid; /* a birth's `pid` is the parent thread */
    const struct tl_label *name;
};

/* Events repeat the same statement millions of times; only the first and last of a run count. */
struct kernel_sighting {
    struct fact fact;
    int64_t first, last;
    bool is_recent;
};

static void add_fact(struct kernel_batch *batch, int64_t ts, const struct fact *fact)
{
    tl_sorter_add(&batch->facts, (struct tl_sort_key){{tl_sort_word(ts), batch->order++}},
                  mempcpy(tl_sorter_room(&batch->facts, sizeof *fact), fact, sizeof *fact));
}

static void end_run(struct kernel_batch *batch, const struct kernel_sighting *sighting)
{
    add_fact(batch, sighting->first, &sighting->fact);
    if (sighting->last > sighting->first)
        add_fact(batch, sighting->last, &sighting->fact);
}

void kernel_batch_seal(struct kernel_batch *batch)
{
    TL_EACH (sighting, batch->recent) {
        end_run(batch, *sighting);
        (*sighting)->is_recent = false;
    }
    batch->recent.n = 0;
}

TL_INLINE void sight(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name,
                     uint32_t pid, enum kernel_trust trust)
{
    uint64_t key = tl_map_key(trust << 1 | !name.n, tid);
    struct kernel_sighting *sighting = tl_map_get(&batch->sightings, key);
    if (TL_UNLIKELY(!sighting)) {
        sighting = tl_arena_alloc(&batch->arena, sizeof *sighting);
        tl_map_put(&batch->sightings, key, sighting);
    }
    if (TL_UNLIKELY(!sighting->is_recent)) {
        sighting->is_recent = true;
        *TL_APPEND(batch->recent) = sighting;
    } else if (name.n ? tl_str_eq(sighting->fact.name->key.text, name)
                      : sighting->fact.pid == pid) {
        sighting->first = TL_MIN(sighting->first, ts);
        sighting->last = TL_MAX(sighting->last, ts);
        return;
    } else {
        end_run(batch, sighting);
    }
    sighting->first = sighting->last = ts;
    sighting->fact =
        (struct fact){STATEMENT, trust, tid, pid, name.n ? tl_feed_label(batch->feed, name) : NULL};
}

void kernel_saw(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name,
                uint32_t pid)
{
    if (tid && name.n)
        sight(batch, ts, tid, name, KERNEL_NO_ID, KERNEL_EVENT);
    if (pid != KERNEL_NO_ID)
        kernel_claimed(batch, ts, tid, pid, KERNEL_EVENT);
}

void kernel_glimpsed(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name)
{
    if (tid && name.n)
        sight(batch, ts, tid, name, KERNEL_NO_ID, KERNEL_HINT);
}

void kernel_claimed(struct kernel_batch *batch, int64_t ts, uint32_t tid, uint32_t pid,
                    enum kernel_trust trust)
{
    if (tid && pid)
        sight(batch, ts, tid, TL_NO_STR, pid, trust);
}

void kernel_listed(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name,
                   uint32_t pid)
{
    add_fact(batch, ts,
             &(struct fact){STATEMENT, KERNEL_LISTING, tid, pid ? pid : KERNEL_NO_ID,
                            name.n ? tl_feed_label(batch->feed, name) : NULL});
}

void kernel_born(struct kernel_batch *batch, int64_t ts, uint32_t tid, uint32_t parent)
{
    add_fact(batch, ts, &(struct fact){.kind = BIRTH, .tid = tid, .pid = parent});
}

void kernel_renewed(struct kernel_batch *batch, int64_t ts, uint32_t tid)
{
    add_fact(batch, ts, &(struct fact){.kind = RENEWAL, .tid = tid});
}

void kernel_freed(struct kernel_batch *batch, int64_t ts, uint32_t tid)
{
    add_fact(batch, ts, &(struct fact){.kind = DEATH, .tid = tid});
}

static struct kernel_task *new_task(struct kernel_tasks *tasks, uint32_t tid, int64_t from)
{
    struct kernel_task *task = tl_arena_alloc(&tasks->arena, sizeof *task);
    struct kernel_task *earlier = tl_map_get(&tasks->by_tid, tid);
    *task =
        (struct kernel_task){.tid = tid, .pid = KERNEL_NO_ID, .from = from, .pause.woken = TL_NONE};
    if (earlier)
        earlier->later = task;
    tl_map_put(&tasks->by_tid, tid, task);
    return *TL_APPEND(tasks->all) = task;
}

struct kernel_task *kernel_task_find(struct kernel_tasks *tasks, uint32_t tid, int64_t ts)
{
    struct kernel_task *first = tl_map_get(&tasks->by_tid, tid), *task = first;
    if (!task)
        return new_task(tasks, tid, ts);
    while (task->later && task->later->from <= ts)
        task = task->later;
    if (task != first)
        tl_map_put(&tasks->by_tid, tid, task);
    return task;
}

static struct kernel_task *living_task(struct kernel_tasks *tasks, uint32_t tid, int64_t ts)
{
    struct kernel_task *task = tl_map_get(&tasks->by_tid, tid);
    if (task && !task->freed)
        return task;
    /* The next user's first statements may lie hidden in a run of equal ones. */
    return new_task(tasks, tid, task && task->until < ts ? task->until + 1 : ts);
}

static void on_birth(struct kernel_tasks *tasks, int64_t ts, const struct fact *fact)
{
    struct kernel_task *parent =
        fact->pid == KERNEL_NO_ID ? NULL : living_task(tasks, fact->pid, ts);
    struct kernel_task *task = new_task(tasks, fact->tid, ts);
    task->parent = parent;
    task->pid = parent ? parent->pid : fact->tid;
    task->pid_trust = parent ? parent->pid_trust : KERNEL_EVENT;
}

/* A thread that has only been listed is the new one: a dump of processes has no time. */
static void on_renewal(struct kernel_tasks *tasks, int64_t ts, const struct fact *fact)
{
    const struct kernel_task *earlier = tl_map_get(&tasks->by_tid, fact->tid);
    if (earlier && earlier->has_acted)
        new_task(tasks, fact->tid, ts);
}

static void on_death(struct kernel_tasks *tasks, int64_t ts, const struct fact *fact)
{
    struct kernel_task *task = living_task(tasks, fact->tid, ts);
    task->freed = true;
    task->until = ts;
}

static void on_statement(struct kernel_tasks *tasks, int64_t ts, const struct fact *fact)
{
    struct kernel_task *task = living_task(tasks, fact->tid, ts);
    /* The kernel's own word on a process is as good as a listing's. */
    enum kernel_trust trust = TL_MIN(fact->trust, KERNEL_EVENT);
    if (fact->pid != KERNEL_NO_ID &&
        (task->pid == KERNEL_NO_ID || (trust >= task->pid_trust && trust > KERNEL_HINT))) {
        /* A thread never moves, so two equally good claims mean that the id was used again. */
        if (task->pid != KERNEL_NO_ID && task->pid != fact->pid && trust == task->pid_trust)
            task = new_task(tasks, fact->tid, ts);
        task->pid = fact->pid;
        task->pid_trust = trust;
    }
    task->has_acted |= fact->trust != KERNEL_LISTING;
    if (fact->name && fact->trust >= task->name_trust) {
        task->name = fact->name;
        task->name_trust = fact->trust;
    }
}

static void adopt_pid(struct kernel_task *task, uint32_t pid)
{
    if (task && task->pid == KERNEL_NO_ID)
        task->pid = pid;
}

/* Takes processes and tracks from the threads that other events declared. */
static void meet_declared(struct kernel_tasks *tasks)
{
    struct tl_map ambiguous = {0};
    for (uint32_t track = tl_recorder_track_count(tasks->recorder); track > 0; track--) {
        const struct tl_track_spec *spec = tl_recorder_track(tasks->recorder, track);
        if (spec->kind != TL_TRACK_THREAD || spec->pid.form != TL_NUMERIC ||
            spec->tid.form != TL_NUMERIC)
            continue;
        struct kernel_task *task = tl_map_get(&tasks->by_tid, (uint64_t)spec->tid.number);
        uint32_t pid = (uint32_t)spec->pid.number;
        uint64_t ids = tl_map_key(pid, (uint32_t)spec->tid.number);
        if (!task || pid != spec->pid.number ||
            (tasks->foreign_threads && tl_map_get(tasks->foreign_threads, ids)))
            continue;
        if (!spec->variant && !spec->name) /* its ids may have changed since it was made */
            tl_map_put(&tasks->tracks, ids,
                       memcpy(tl_arena_alloc(&tasks->arena, sizeof track), &track, sizeof track));
        if (task->pid == KERNEL_NO_ID || tl_map_get(&ambiguous, task->tid)) {
            task->pid = TL_MIN(task->pid, pid);
            tl_map_put(&ambiguous, task->tid, task);
        }
    }
    tl_map_free(&ambiguous);
}

/* From declared threads, from relatives, and from main threads' ids. */
static void infer_processes(struct kernel_tasks *tasks)
{
    meet_declared(tasks);
    for (size_t i = tasks->all.n; i-- > 0;)
        adopt_pid(tasks->all.at[i]->parent, tasks->all.at[i]->pid);
    TL_EACH (task, tasks->all)
        if ((*task)->pid != KERNEL_NO_ID)
            adopt_pid(tl_map_get(&tasks->by_tid, (*task)->pid), (*task)->pid);
    TL_EACH (task, tasks->all)
        if ((*task)->parent)
            adopt_pid(*task, (*task)->parent->pid);
}

/* Latest first, so that a track shared by several users of an id has the last one's name. */
static void name_owners(struct kernel_tasks *tasks)
{
    for (size_t i = tasks->all.n; i-- > 0;) {
        struct kernel_task *task = tasks->all.at[i];
        struct tl_ident pid = kernel_ident(task->pid);
        struct tl_owner *thread = tl_recorder_owner(tasks->recorder, pid, TL_NUMBER(task->tid));
        if (!thread->name)
            thread->name = task->name;
        else if (!task->later)
            task->name = thread->name;
        if (task->tid != task->pid)
            continue;
        struct tl_owner *process = tl_recorder_owner(tasks->recorder, pid, TL_NO_IDENT);
        process->name = process->name ? process->name : task->name;
        if (!task->name)
            task->name = thread->name = process->name;
    }
}

void kernel_tasks_resolve(struct kernel_tasks *tasks, struct tl_sorter *facts)
{
    struct tl_merge *merge = tl_merge_new(facts);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        int64_t ts = tl_sort_number(sorted->key.word[0]);
        struct fact fact;
        memcpy(&fact, sorted->payload.p, sizeof fact);
        if (fact.kind == STATEMENT)
            on_statement(tasks, ts, &fact);
        else if (fact.kind == BIRTH)
            on_birth(tasks, ts, &fact);
        else if (fact.kind == RENEWAL)
            on_renewal(tasks, ts, &fact);
        else
            on_death(tasks, ts, &fact);
    }
    tl_merge_free(merge);
    if (tasks->all.n)
        infer_processes(tasks);
    name_owners(tasks);
    for (size_t i = tasks->all.n; i-- > 0;)
        tl_map_put(&tasks->by_tid, tasks->all.at[i]->tid, tasks->all.at[i]);
}

void kernel_task_declare(struct kernel_tasks *tasks, struct kernel_task *task)
{
    const struct tl_track_spec spec = {
        .kind = TL_TRACK_THREAD, .pid = kernel_ident(task->pid), .tid = TL_NUMBER(task->tid)};
    const uint32_t *made = tl_map_get(&tasks->tracks, tl_map_key(task->pid, task->tid));
    task->track = made ? *made : tl_feed_track(tl_recorder_feed(tasks->recorder), &spec);
    tl_recorder_declare(tasks->recorder, task->track);
    struct tl_buf members = {0};
    tl_put_int(&members, "pid", spec.pid.form ? spec.pid.number : TL_NONE);
    tl_put_int(&members, "tid", task->tid);
    task->members = tl_arena_copy(&tasks->arena, tl_buf_text(&members));
    tl_buf_free(&members);
}

void kernel_tasks_free(struct kernel_tasks *tasks)
{
    tl_map_free(&tasks->by_tid);
    tl_map_free(&tasks->tracks);
    tl_arena_free(&tasks->arena);
    free(tasks->all.at);
}
