/* Who each thread id stood for at each time, worked out from scattered statements. */
#pragma once

#include "kernel/kernel.h"

enum kernel_state { KERNEL_UNKNOWN, KERNEL_RUNNING, KERNEL_PREEMPTED, KERNEL_ASLEEP, KERNEL_STUCK };

/* What a thread did between two turns on a CPU. Times are TL_NONE where they were not seen. */
struct kernel_pause {
    enum kernel_state state;
    int64_t since, woken;
    uint32_t waker;
    bool on_io;
    const struct tl_label *blocked_in;
};

struct kernel_task {
    uint32_t tid, pid;
    int64_t from, until;        /* `until` counts if it is `freed` */
    struct kernel_task *later;  /* the next to have this tid */
    struct kernel_task *parent; /* whose process it was born in */
    const struct tl_label *name;
    enum kernel_trust name_trust, pid_trust;
    bool freed, has_acted;

    uint32_t track; /* 0 until it is declared */
    struct tl_str members;
    struct kernel_pause pause;
    bool is_calling; /* its last binder event was a call that awaits a reply */
};

struct kernel_tasks {
    struct tl_recorder *recorder;
    const struct tl_map *foreign_threads; /* see kernel_settings */
    struct tl_map by_tid;
    struct tl_map tracks; /* by pid and tid, the numbers of those that other events made */
    TL_VEC(struct kernel_task *) all;
    struct tl_arena arena;
};

/* Consumes `facts`, and names the recorder's threads and processes. */
void kernel_tasks_resolve(struct kernel_tasks *tasks, struct tl_sorter *facts);
struct kernel_task *kernel_task_find(struct kernel_tasks *tasks, uint32_t tid, int64_t ts);
/* Declares the thread's track, which gives the stream its list of threads. */
void kernel_task_declare(struct kernel_tasks *tasks, struct kernel_task *task);
void kernel_tasks_free(struct kernel_tasks *tasks);

/* `ts` never goes back from one call to the next. */
TL_INLINE struct kernel_task *kernel_task_at(struct kernel_tasks *tasks, uint32_t tid, int64_t ts)
{
    struct kernel_task *task = tl_map_get(&tasks->by_tid, tid);
    return TL_LIKELY(task && !task->later) ? task : kernel_task_find(tasks, tid, ts);
}

TL_INLINE struct tl_ident kernel_ident(uint32_t id)
{
    return id == KERNEL_NO_ID ? TL_NO_IDENT : TL_NUMBER(id);
}
