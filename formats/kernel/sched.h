/* A span for each turn that a thread has on a CPU. It also tells how the thread spent the time
 * since its previous turn, so thread states need no records of their own. */
#pragma once

#include "kernel/tasks.h"

struct kernel_turn {
    uint32_t track, end_state;
    struct kernel_task *task;
    int64_t since, until;
    int16_t priority;
    bool is_open;
    struct kernel_pause pause; /* that it ended */
};

struct kernel_turns {
    struct kernel_turn *at;
    size_t n, cap;
};

struct kernel_cpu {
    bool known; /* who is running */
    uint32_t tid;
    struct kernel_turn turn; /* its task is NULL unless one is under way */
};

struct kernel_sched {
    struct kernel_tasks *tasks;
    bool has_parked_state;
    TL_VEC(struct kernel_cpu) cpus;
    struct kernel_turns *ended; /* gathers the turns that end */
    int64_t mismatches;
};

/* `ts` is the event's time on the source's clock. */
void kernel_sched_switch(struct kernel_sched *sched, const struct kernel_event *event, int64_t ts);
/* For a switch that makes no span. */
void kernel_sched_note(struct kernel_sched *sched, const struct kernel_event *event);
void kernel_sched_wake(struct kernel_sched *sched, const struct kernel_event *event, int64_t ts);
/* Leaves the turns under way open until `last`, and frees `sched`. */
void kernel_sched_finish(struct kernel_sched *sched, int64_t last);
/* Empties `turns` into spans. Safe beside the functions above, on another thread. */
void kernel_feed_turns(struct tl_feed *feed, struct kernel_turns *turns);
