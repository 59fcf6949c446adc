/* A span for each turn that a thread has on a CPU. It also tells how the thread spent the time
 * since its previous turn, so thread states need no records of their own. */
#pragma once

#include "kernel/tasks.h"

struct kernel_cpu {
    uint32_t track;
    bool known; /* who is running */
    uint32_t tid;
    struct kernel_task *task; /* NULL unless a span is under way */
    int64_t since;
    int16_t priority;
    struct kernel_pause pause; /* that this turn ended */
};

struct kernel_sched {
    struct kernel_tasks *tasks;
    struct tl_feed *feed;
    bool has_parked_state;
    TL_VEC(struct kernel_cpu) cpus;
    struct tl_buf members, args;
    int64_t mismatches;
};

/* `ts` is the event's time on the source's clock. */
void kernel_sched_switch(struct kernel_sched *sched, const struct kernel_event *event, int64_t ts);
/* For a switch that makes no span. */
void kernel_sched_note(struct kernel_sched *sched, const struct kernel_event *event);
void kernel_sched_wake(struct kernel_sched *sched, const struct kernel_event *event, int64_t ts);
/* Leaves the turns under way open until `last`, and frees `sched`. */
void kernel_sched_finish(struct kernel_sched *sched, int64_t last);
