/* The bodies of ftrace's events, as the kernel and trace-cmd print them. */
#include "ftrace/line.h"

/* Walks a body from key to key. Once one is missing, `p` is NULL and stays so. */
struct cursor {
    const char *p, *end;
};

TL_INLINE struct cursor cursor_of(const struct ftrace_line *line)
{
    return (struct cursor){line->body.p, line->body.p + line->body.n};
}

/* Moves past `key`, which ends in a mark such as '=', and returns the text before it. */
TL_INLINE struct tl_str pass(struct cursor *at, const char *key)
{
    size_t length = strlen(key);
    const char *start = at->p;
    at->p = NULL;
    if (!start || (size_t)(at->end - start) < length)
        return TL_NO_STR;
    for (const char *p = start + length - 1;
         (p = ftrace_find(p, at->end, key[length - 1])) < at->end;)
        if (memcmp(++p - length, key, length) == 0) {
            at->p = p;
            return tl_str_between(start, p - length);
        }
    return TL_NO_STR;
}

TL_INLINE int64_t number(struct cursor *at)
{
    uint64_t value = 0;
    bool is_negative = at->p && *at->p == '-';
    at->p = at->p ? ftrace_digits(at->p + is_negative, at->end, &value) : NULL;
    return (int64_t)(is_negative ? -value : value);
}

TL_INLINE int64_t number_after(struct cursor *at, const char *key)
{
    pass(at, key);
    return number(at);
}

TL_INLINE struct tl_str word(struct cursor *at)
{
    const char *start = at->p;
    return start ? tl_str_between(start, at->p = ftrace_find(start, at->end, ' ')) : TL_NO_STR;
}

TL_INLINE enum ftrace_verdict verdict_of(const struct cursor *at)
{
    return at->p ? FTRACE_DONE : FTRACE_BAD_BODY;
}

struct task {
    struct tl_str name;
    int64_t tid, priority;
};

/* trace-cmd's "NAME:TID [PRIORITY]". */
static struct task read_short_task(struct cursor *at)
{
    for (const char *start = at->p; pass(at, ":").p;) {
        struct cursor rest = *at;
        struct task task = {tl_str_between(start, at->p - 1), number(&rest), 0};
        if (!rest.p || !tl_str_starts(tl_str_between(rest.p, rest.end), " ["))
            continue;
        task.priority = number_after(&rest, "[");
        pass(&rest, "]");
        *at = rest;
        return task;
    }
    return (struct task){0};
}

TL_INLINE uint32_t state_of(struct tl_str text)
{
    uint64_t bits;
    if (tl_str_is(text, "W")) /* trace-cmd's letter for the bit that means idle from Linux 4.14 */
        return kernel_state_of_letters(TL_STR("I"));
    return text.n && ftrace_digits(text.p, text.p + text.n, &bits) ? kernel_state_of_number(bits)
                                                                   : kernel_state_of_letters(text);
}

static enum ftrace_verdict on_switch(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct cursor at = cursor_of(line);
    struct task prev, next;
    struct tl_str state;
    if (tl_str_starts(line->body, "prev_comm=")) {
        at.p += strlen("prev_comm=");
        prev.name = pass(&at, " prev_pid=");
        prev.tid = number(&at);
        pass(&at, " prev_state=");
        state = word(&at);
        pass(&at, " next_comm=");
        next.name = pass(&at, " next_pid=");
        next.tid = number(&at);
        next.priority = number_after(&at, " next_prio=");
    } else {
        prev = read_short_task(&at);
        pass(&at, " ");
        state = pass(&at, " ==> ");
        next = read_short_task(&at);
    }
    if (!at.p || (uint64_t)(prev.tid | next.tid) > INT32_MAX)
        return FTRACE_BAD_BODY;
    if (prev.tid != line->at.tid || !line->task.p || !tl_str_eq(prev.name, line->task))
        kernel_saw(batch, line->at.ts, (uint32_t)prev.tid, prev.name, KERNEL_NO_ID);
    kernel_saw(batch, line->at.ts, (uint32_t)next.tid, next.name, KERNEL_NO_ID);
    kernel_add(batch,
               &(struct kernel_event){KERNEL_SWITCH, line->at.ts, line->at.cpu, (uint32_t)prev.tid,
                                      (uint64_t)next.tid,
                                      kernel_switch_word(state_of(state), next.priority), NULL});
    return FTRACE_DONE;
}

static enum ftrace_verdict on_wake(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct cursor at = cursor_of(line);
    int64_t tid =
        tl_str_starts(line->body, "comm=") ? number_after(&at, " pid=") : read_short_task(&at).tid;
    if (at.p)
        kernel_add(batch, &(struct kernel_event){KERNEL_WAKE, line->at.ts, line->at.cpu,
                                                 line->at.tid, (uint32_t)tid, 0, NULL});
    return verdict_of(&at);
}

static enum ftrace_verdict on_blocked(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct cursor at = cursor_of(line);
    uint32_t tid = (uint32_t)number_after(&at, "pid=");
    bool on_io = number_after(&at, " iowait=");
    pass(&at, " caller=");
    if (at.p)
        kernel_add_at(batch, &line->at, KERNEL_BLOCKED, tid, on_io,
                      tl_str_between(at.p, ftrace_find(at.p, ftrace_find(at.p, at.end, ' '), '+')));
    return verdict_of(&at);
}

/* Keys are looked for from the start, because releases differ in their order. */
TL_INLINE enum ftrace_verdict on_cpu_counter(struct kernel_batch *batch,
                                             const struct ftrace_line *line,
                                             enum kernel_cpu_counter which, const char *key)
{
    struct cursor at = cursor_of(line), at_cpu = at;
    int64_t value = number_after(&at, key), cpu = number_after(&at_cpu, "cpu_id=");
    if (!at.p || !at_cpu.p)
        return FTRACE_BAD_BODY;
    kernel_cpu_counter(batch, &line->at, which, (uint64_t)cpu, (uint64_t)value);
    return FTRACE_DONE;
}

static enum ftrace_verdict on_limits(struct kernel_batch *batch, const struct ftrace_line *line)
{
    bool is_long = tl_str_find(line->body, "min_freq=");
    on_cpu_counter(batch, line, KERNEL_MIN_FREQUENCY, is_long ? "min_freq=" : "min=");
    return on_cpu_counter(batch, line, KERNEL_MAX_FREQUENCY, is_long ? "max_freq=" : "max=");
}

static enum ftrace_verdict on_named_counter(struct kernel_batch *batch,
                                            const struct ftrace_line *line,
                                            enum kernel_named_counter which, const char *name_key,
                                            const char *value_key)
{
    struct cursor at = cursor_of(line);
    if (name_key)
        pass(&at, name_key);
    struct tl_str name = word(&at);
    int64_t value = number_after(&at, value_key);
    if (at.p)
        kernel_named_counter(batch, &line->at, which, name, value);
    return verdict_of(&at);
}

static enum ftrace_verdict on_memory(struct kernel_batch *batch, const struct ftrace_line *line)
{
    static const char *const types[] = {"MM_FILEPAGES", "MM_ANONPAGES", "MM_SWAPENTS",
                                        "MM_SHMEMPAGES"};
    struct cursor at = cursor_of(line), at_space = at;
    uint32_t space = (uint32_t)number_after(&at_space, "mm_id=");
    int64_t member =
        pass(&at, tl_str_find(line->body, "type=") ? "type=" : "member=").p && *at.p == 'M'
            ? tl_str_index(word(&at), types, TL_COUNT(types))
            : number(&at);
    int64_t size = number_after(&at, " size=");
    if (at.p)
        kernel_memory(batch, &line->at, (uint64_t)member, size, space,
                      !tl_str_find(line->body, "curr=0"));
    return verdict_of(&at);
}

static enum ftrace_verdict on_work(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct cursor at = cursor_of(line);
    pass(&at, "function ");
    if (at.p)
        kernel_add_at(batch, &line->at, KERNEL_BEGIN, 0, 0, tl_str_between(at.p, at.end));
    return verdict_of(&at);
}

static enum ftrace_verdict on_binder(struct kernel_batch *batch, const struct ftrace_line *line)
{
    static const char *const lock_steps[] = {"binder_lock", "binder_locked", "binder_unlock"};
    int step = tl_str_index(line->event, lock_steps, TL_COUNT(lock_steps));
    if (step >= 0) {
        kernel_binder_lock(batch, &line->at, (enum kernel_binder_lock)step);
        return FTRACE_DONE;
    }
    struct cursor at = cursor_of(line);
    if (tl_str_is(line->event, "binder_return")) {
        if (pass(&at, "cmd=").p)
            kernel_binder_return(batch, &line->at, strtoull(at.p, NULL, 16));
        return verdict_of(&at);
    }
    uint64_t id = (uint64_t)number_after(&at, "transaction=");
    if (tl_str_is(line->event, "binder_transaction")) {
        bool is_reply = number_after(&at, " reply=");
        pass(&at, " flags=");
        if (at.p)
            kernel_binder_send(batch, &line->at, id, is_reply, strtoull(at.p, NULL, 16));
    } else if (!tl_str_is(line->event, "binder_transaction_received")) {
        return FTRACE_UNREAD;
    } else if (at.p) {
        kernel_add_at(batch, &line->at, KERNEL_BINDER_RECEIVE, id, 0, TL_NO_STR);
    }
    return verdict_of(&at);
}

static enum ftrace_verdict on_interrupt(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct tl_str event = line->event;
    struct cursor at = cursor_of(line);
    if (tl_str_is(event, "irq_handler_entry")) {
        if (pass(&at, " name=").p)
            kernel_irq_entry(batch, &line->at, tl_str_between(at.p, at.end));
    } else if (tl_str_is(event, "softirq_entry")) {
        int64_t vector = number_after(&at, "vec=");
        if (at.p)
            kernel_softirq_entry(batch, &line->at, (uint64_t)vector);
    } else if (tl_str_is(event, "local_timer_entry")) {
        kernel_irq_entry(batch, &line->at, TL_STR(KERNEL_LOCAL_TIMER));
    } else if (tl_str_is(event, "irq_handler_exit") || tl_str_is(event, "local_timer_exit") ||
               tl_str_is(event, "softirq_exit")) {
        kernel_interrupt_exit(batch, &line->at, *event.p == 's');
    } else {
        return FTRACE_UNREAD;
    }
    return verdict_of(&at);
}

static enum ftrace_verdict on_birth_or_death(struct kernel_batch *batch,
                                             const struct ftrace_line *line, bool is_birth)
{
    struct cursor at = cursor_of(line);
    uint32_t tid = (uint32_t)(is_birth ? number_after(&at, "pid=") : number_after(&at, " pid="));
    if (at.p)
        (is_birth ? kernel_renewed : kernel_freed)(batch, line->at.ts, tid);
    return verdict_of(&at);
}

static enum ftrace_verdict on_marker(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct cursor at = cursor_of(line);
    /* trace-cmd first prints where the marker was written from. */
    if (tl_str_starts(line->body, "tracing_mark_write:") || tl_str_starts(line->body, "0x"))
        at.p = pass(&at, ":").p ? ftrace_spaces(at.p, at.end) : at.end;
    return kernel_marker(batch, &line->at, tl_str_between(at.p, at.end)) ? FTRACE_DONE
                                                                         : FTRACE_FREE_TEXT;
}

static enum ftrace_verdict on_rare_event(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct tl_str event = line->event;
    if (tl_str_is(event, "sched_blocked_reason"))
        return on_blocked(batch, line);
    if (tl_str_is(event, "task_newtask") || tl_str_is(event, "sched_process_free"))
        return on_birth_or_death(batch, line, *event.p == 't');
    if (tl_str_is(event, "cpu_frequency_limits"))
        return on_limits(batch, line);
    if (tl_str_is(event, "clock_set_rate"))
        return on_named_counter(batch, line, KERNEL_CLOCK_RATE, NULL, " state=");
    if (tl_str_is(event, "clock_enable") || tl_str_is(event, "clock_disable"))
        return on_named_counter(batch, line, KERNEL_CLOCK_STATE, NULL, " state=");
    if (tl_str_is(event, "thermal_temperature"))
        return on_named_counter(batch, line, KERNEL_TEMPERATURE, "thermal_zone=", " temp=");
    if (tl_str_is(event, "cdev_update"))
        return on_named_counter(batch, line, KERNEL_COOLING, "type=", " target=");
    if (tl_str_is(event, "rss_stat") || tl_str_is(event, "rss_stat_throttled"))
        return on_memory(batch, line);
    if (tl_str_is(event, "workqueue_execute_start"))
        return on_work(batch, line);
    if (tl_str_starts(event, "binder_"))
        return on_binder(batch, line);
    if (!tl_str_is(event, "workqueue_execute_end"))
        return on_interrupt(batch, line);
    kernel_add_at(batch, &line->at, KERNEL_END, 0, 0, TL_NO_STR);
    return FTRACE_DONE;
}

enum ftrace_verdict ftrace_translate(struct kernel_batch *batch, const struct ftrace_line *line)
{
    struct tl_str event = line->event;
    kernel_saw(batch, line->at.ts, line->at.tid, line->task, line->pid);
    if (tl_str_is(event, "sched_switch"))
        return on_switch(batch, line);
    if (tl_str_is(event, "sched_waking") || tl_str_is(event, "sched_wakeup") ||
        tl_str_is(event, "sched_wakeup_new"))
        return on_wake(batch, line);
    if (tl_str_is(event, "tracing_mark_write") || tl_str_is(event, "print") ||
        tl_str_is(event, "0"))
        return on_marker(batch, line);
    if (tl_str_is(event, "cpu_idle"))
        return on_cpu_counter(batch, line, KERNEL_IDLE, "state=");
    if (tl_str_is(event, "cpu_frequency"))
        return on_cpu_counter(batch, line, KERNEL_FREQUENCY, "state=");
    return on_rare_event(batch, line);
}
