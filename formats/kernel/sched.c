#include "kernel/sched.h"

#include "base/json_write.h"

/* A state is a set of these letters, in the order of their bits before Linux 4.14. */
static const char letters[] = "SDTtXZxKWPNI";
enum {
    UNINTERRUPTIBLE = 1 << 1,
    DEAD = 1 << 4 | 1 << 5 | 1 << 6,
    PARKED = 1 << 9,
    NO_LOAD = 1 << 10,
    IDLE = 1 << 11,
    PREEMPTED = 1 << 12,
    LONGEST_TEXT = 256,
};

uint32_t kernel_state_of_letters(struct tl_str text)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < text.n; i++) {
        bits |= text.p[i] == '+' ? PREEMPTED : 0;
        for (unsigned bit = 0; letters[bit]; bit++)
            bits |= (unsigned)(text.p[i] == letters[bit]) << bit;
    }
    return bits << 1 | 1;
}

/* The bit for "preempted" has moved between releases, but it always stands alone, and the bits
 * that it displaced never do. So only 0x40 needs the kernel's version. */
static uint32_t state_bits(const struct kernel_sched *sched, uint32_t state)
{
    uint32_t bits = state >> 1;
    if (state & 1 || bits < 0x40)
        return bits;
    if (bits == 0x40)
        return sched->has_parked_state ? PARKED : bits;
    if (bits == 0x80)
        return IDLE;
    return bits == 0x100 || (bits >= 0x400 && !(bits & 0x3FF)) ? PREEMPTED : bits & (IDLE - 1);
}

static enum kernel_state state_after(uint32_t bits)
{
    if (!(bits & ~PREEMPTED))
        return KERNEL_PREEMPTED;
    if (bits & DEAD)
        return KERNEL_UNKNOWN;
    return (bits & (UNINTERRUPTIBLE | NO_LOAD)) == UNINTERRUPTIBLE ? KERNEL_STUCK : KERNEL_ASLEEP;
}

#define NUMBER(out, key, value) tl_write_int(tl_copy(out, TL_STR(key)), value)

static struct tl_str write_members(struct tl_buf *buf, const struct kernel_turn *turn)
{
    const struct kernel_pause *pause = &turn->pause;
    int64_t waited = (pause->woken == TL_NONE ? turn->since : pause->woken) - pause->since;
    char *start = tl_buf_room(buf, LONGEST_TEXT), *out = tl_copy_padded(start, turn->task->members);
    if (turn->is_open)
        out = tl_copy(out, TL_STR(",\"open\":true"));
    if (pause->state == KERNEL_ASLEEP)
        out = NUMBER(out, ",\"sleeping\":", waited);
    else if (pause->state == KERNEL_STUCK)
        out = NUMBER(out, ",\"blocked\":", waited);
    else if (pause->state == KERNEL_PREEMPTED)
        out = NUMBER(out, ",\"preempted\":", waited);
    if (pause->woken != TL_NONE)
        out = NUMBER(out, ",\"wakeup\":", turn->since - pause->woken);
    return tl_str_between(start, out);
}

static struct tl_str write_args(struct tl_buf *buf, const struct kernel_turn *turn)
{
    const struct kernel_pause *pause = &turn->pause;
    char *start =
        tl_buf_room(buf, LONGEST_TEXT + (pause->blocked_in ? pause->blocked_in->json.n : 0));
    char *out = NUMBER(start, "{\"prio\":", turn->priority);
    if (!turn->is_open) {
        out = tl_copy(out, TL_STR(",\"end_state\":\""));
        if (!(turn->end_state & ~PREEMPTED))
            out = tl_copy(out, turn->end_state ? TL_STR("R+") : TL_STR("R"));
        for (uint32_t rest = turn->end_state & ~PREEMPTED; rest; rest &= rest - 1)
            *out++ = letters[__builtin_ctz(rest)];
        *out++ = '"';
    }
    if (pause->woken != TL_NONE && pause->waker && pause->waker != KERNEL_NO_ID)
        out = NUMBER(out, ",\"waker\":", pause->waker);
    if (pause->blocked_in)
        out = tl_copy(tl_copy(out, TL_STR(",\"blocked_in\":")), pause->blocked_in->json);
    if (pause->on_io)
        out = tl_copy(out, TL_STR(",\"io_wait\":true"));
    *out++ = '}';
    return tl_str_between(start, out);
}

void kernel_feed_turns(struct tl_feed *feed, struct kernel_turns *turns)
{
    struct tl_buf members = {0}, args = {0};
    TL_EACH (turn, *turns) {
        const struct tl_span_event span = {.track = turn->track,
                                           .ts = turn->since,
                                           .dur = turn->until - turn->since,
                                           .name = turn->task->name,
                                           .members = write_members(&members, turn),
                                           .args = write_args(&args, turn)};
        if (TL_LIKELY(span.dur))
            tl_feed_span(feed, &span);
        else
            tl_feed_instant(feed, &span);
    }
    turns->n = 0;
    tl_buf_free(&members);
    tl_buf_free(&args);
}

static void end_turn(struct kernel_sched *sched, struct kernel_cpu *cpu, int64_t ts, bool is_open)
{
    if (TL_UNLIKELY(!cpu->turn.track))
        cpu->turn.track = tl_feed_track(
            tl_recorder_feed(sched->tasks->recorder),
            &(struct tl_track_spec){.kind = TL_TRACK_CPU, .cpu = TL_NUMBER(cpu - sched->cpus.at)});
    if (TL_UNLIKELY(!cpu->turn.task->track))
        kernel_task_declare(sched->tasks, cpu->turn.task);
    cpu->turn.until = ts;
    cpu->turn.is_open = is_open;
    *TL_APPEND(*sched->ended) = cpu->turn;
}

void kernel_sched_note(struct kernel_sched *sched, const struct kernel_event *event)
{
    struct kernel_cpu *cpu = TL_SLOT(sched->cpus, event->cpu);
    cpu->known = true;
    cpu->tid = (uint32_t)event->a;
}

static void leave(struct kernel_sched *sched, struct kernel_cpu *cpu,
                  const struct kernel_event *event, int64_t ts)
{
    uint32_t tid = event->tid == KERNEL_NO_ID ? cpu->tid : event->tid;
    uint32_t bits = cpu->turn.end_state = state_bits(sched, (uint32_t)(event->b >> 16));
    bool matches = !cpu->known || cpu->tid == tid;
    sched->mismatches += !matches;
    if (cpu->turn.task)
        end_turn(sched, cpu, ts, !matches);
    if (cpu->turn.task && !matches)
        cpu->turn.task->pause = (struct kernel_pause){.woken = TL_NONE};
    if (!tid)
        return;
    struct kernel_task *task =
        cpu->turn.task && matches ? cpu->turn.task : kernel_task_at(sched->tasks, tid, event->ts);
    task->pause = (struct kernel_pause){.state = state_after(bits), .since = ts, .woken = TL_NONE};
}

void kernel_sched_switch(struct kernel_sched *sched, const struct kernel_event *event, int64_t ts)
{
    struct kernel_cpu *cpu = TL_SLOT(sched->cpus, event->cpu);
    if (TL_UNLIKELY(!cpu->known && event->tid == KERNEL_NO_ID)) {
        kernel_sched_note(sched, event); /* as Perfetto treats a CPU's first compact switch */
        return;
    }
    leave(sched, cpu, event, ts);
    cpu->known = true;
    cpu->tid = (uint32_t)event->a;
    cpu->turn.task = cpu->tid ? kernel_task_at(sched->tasks, cpu->tid, event->ts) : NULL;
    if (!cpu->turn.task)
        return;
    cpu->turn.since = ts;
    cpu->turn.priority = (int16_t)event->b;
    cpu->turn.pause = cpu->turn.task->pause;
    cpu->turn.task->pause = (struct kernel_pause){.state = KERNEL_RUNNING, .woken = TL_NONE};
}

void kernel_sched_wake(struct kernel_sched *sched, const struct kernel_event *event, int64_t ts)
{
    struct kernel_pause *pause =
        &kernel_task_at(sched->tasks, (uint32_t)event->a, event->ts)->pause;
    /* sched_waking and sched_wakeup tell of the same wake-up; the first counts. */
    if (pause->woken != TL_NONE || pause->state == KERNEL_RUNNING ||
        pause->state == KERNEL_PREEMPTED)
        return;
    pause->woken = ts;
    pause->waker = event->tid == KERNEL_NO_ID ? TL_SLOT(sched->cpus, event->cpu)->tid : event->tid;
}

void kernel_sched_finish(struct kernel_sched *sched, int64_t last)
{
    TL_EACH (cpu, sched->cpus)
        if (cpu->turn.task)
            end_turn(sched, cpu, last, true);
    if (sched->mismatches) {
        tl_recorder_problem(sched->tasks->recorder, "missed_switch", NULL,
                            "a switch names another thread than the one that was running, so "
                            "events were lost; that thread's turn is left open");
        tl_recorder_repeat(sched->tasks->recorder, "missed_switch", sched->mismatches - 1);
    }
    free(sched->cpus.at);
}
