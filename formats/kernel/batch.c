/* Kernel events on their way into a batch. */
#include "kernel/kernel.h"

void kernel_add_at(struct kernel_batch *batch, const struct kernel_event *at, enum kernel_kind kind,
                   uint64_t a, uint64_t b, struct tl_str name)
{
    kernel_add(batch, &(struct kernel_event){kind, at->ts, at->cpu, at->tid, a, b,
                                             name.n ? tl_feed_label(batch->feed, name) : NULL});
}

void kernel_counter(struct kernel_batch *batch, const struct kernel_event *at, uint32_t track,
                    double value)
{
    kernel_add(batch, &(struct kernel_event){.kind = KERNEL_COUNTER,
                                             .ts = at->ts,
                                             .a = track,
                                             .b = __builtin_bswap64(tl_load64(&value))});
}

void kernel_cpu_counter(struct kernel_batch *batch, const struct kernel_event *at,
                        enum kernel_cpu_counter which, uint64_t cpu, uint64_t value)
{
    static const char *const names[KERNEL_CPU_COUNTERS] = {
        "cpu_frequency", "cpu_idle", "cpu_min_frequency", "cpu_max_frequency"};
    if (cpu >= KERNEL_MOST_CPUS)
        return;
    uint32_t *track = TL_SLOT(batch->cpu_counters, cpu * KERNEL_CPU_COUNTERS + which);
    if (!*track)
        *track = tl_feed_track(
            batch->feed,
            &(struct tl_track_spec){.kind = TL_TRACK_COUNTER,
                                    .cpu = TL_NUMBER((int64_t)cpu),
                                    .name = tl_feed_label(batch->feed, tl_str_of(names[which])),
                                    .unit = which == KERNEL_IDLE ? NULL : "kHz"});
    /* Leaving idle is written as an unsigned -1. */
    kernel_counter(batch, at, *track, which == KERNEL_IDLE ? (int32_t)value : (double)value);
}

void kernel_named_counter(struct kernel_batch *batch, const struct kernel_event *at,
                          enum kernel_named_counter which, struct tl_str name, int64_t value)
{
    static const struct {
        const char *suffix, *unit;
    } kinds[] = {[KERNEL_CLOCK_RATE] = {" frequency", "Hz"},
                 [KERNEL_CLOCK_STATE] = {" state", NULL},
                 [KERNEL_TEMPERATURE] = {" temperature", "mC"},
                 [KERNEL_COOLING] = {" cooling", NULL}};
    batch->text.n = 0;
    tl_buf_add(&batch->text, name);
    tl_buf_puts(&batch->text, kinds[which].suffix);
    const struct tl_track_spec spec = {.kind = TL_TRACK_COUNTER,
                                       .name =
                                           tl_feed_label(batch->feed, tl_buf_text(&batch->text)),
                                       .unit = kinds[which].unit};
    kernel_counter(batch, at, tl_feed_track(batch->feed, &spec), (double)value);
}

static void add_interrupt(struct kernel_batch *batch, const struct kernel_event *at, bool is_soft,
                          enum kernel_kind kind, struct tl_str name)
{
    uint32_t slot = 2 * at->cpu + is_soft, *track = TL_SLOT(batch->interrupts, slot);
    if (!*track) {
        char *text = tl_format("%s on CPU %u", is_soft ? "softirq" : "irq", at->cpu);
        *track = tl_feed_track(
            batch->feed,
            &(struct tl_track_spec){.kind = TL_TRACK_ASYNC,
                                    .name = tl_feed_label(batch->feed, tl_str_of(text))});
        free(text);
    }
    kernel_add_at(batch, at, kind, *track, slot + 1, name);
}

void kernel_irq_entry(struct kernel_batch *batch, const struct kernel_event *at, struct tl_str name)
{
    batch->text.n = 0;
    tl_buf_puts(&batch->text, "IRQ (");
    tl_buf_add(&batch->text, name);
    tl_buf_putc(&batch->text, ')');
    add_interrupt(batch, at, false, KERNEL_ASYNC_BEGIN, tl_buf_text(&batch->text));
}

void kernel_softirq_entry(struct kernel_batch *batch, const struct kernel_event *at,
                          uint64_t vector)
{
    static const char *const actions[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                          "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    add_interrupt(batch, at, true, KERNEL_ASYNC_BEGIN,
                  tl_str_of(vector < TL_COUNT(actions) ? actions[vector] : "softirq"));
}

void kernel_interrupt_exit(struct kernel_batch *batch, const struct kernel_event *at, bool is_soft)
{
    add_interrupt(batch, at, is_soft, KERNEL_ASYNC_END, TL_NO_STR);
}

void kernel_binder_send(struct kernel_batch *batch, const struct kernel_event *at, uint64_t id,
                        bool is_reply, uint64_t flags)
{
    enum { ONE_WAY = 1 };
    kernel_add_at(batch, at, KERNEL_BINDER_SEND, id,
                  is_reply          ? KERNEL_BINDER_REPLY
                  : flags & ONE_WAY ? KERNEL_BINDER_ONE_WAY
                                    : KERNEL_BINDER_CALL,
                  TL_NO_STR);
}

void kernel_binder_return(struct kernel_batch *batch, const struct kernel_event *at, uint64_t code)
{
    enum { DEAD = 0x7205, FAILED = 0x7211, FROZEN = 0x7212 };
    if (code == DEAD || code == FAILED || code == FROZEN)
        kernel_add_at(batch, at, KERNEL_BINDER_FAILURE, 0, 0, TL_NO_STR);
}

void kernel_memory(struct kernel_batch *batch, const struct kernel_event *at, uint64_t member,
                   int64_t bytes, uint32_t space, bool is_own)
{
    uint64_t whose = (uint64_t)space << KERNEL_SPACE_SHIFT | (is_own ? 0 : KERNEL_FOREIGN_MEMORY);
    if (member < KERNEL_MEMORY_MEMBERS && bytes >= 0)
        kernel_add_at(batch, at, KERNEL_MEMORY, whose | member, (uint64_t)bytes, TL_NO_STR);
}

void kernel_binder_lock(struct kernel_batch *batch, const struct kernel_event *at,
                        enum kernel_binder_lock step)
{
    static const char *const held_after[] = {"binder lock waiting", "binder lock held"};
    if (step != KERNEL_LOCK_WANTED)
        kernel_add_at(batch, at, KERNEL_END, 0, 0, tl_str_of(held_after[step - 1]));
    if (step != KERNEL_LOCK_RELEASED)
        kernel_add_at(batch, at, KERNEL_BEGIN, 0, 0, tl_str_of(held_after[step]));
}

void kernel_batch_adopt(struct kernel_batch *batch, struct kernel_batch *other)
{
    kernel_batch_seal(other);
    tl_sorter_adopt(&batch->events, &other->events);
    tl_sorter_adopt(&batch->facts, &other->facts);
    kernel_batch_free(other);
}

void kernel_batch_free(struct kernel_batch *batch)
{
    tl_sorter_free(&batch->events);
    tl_sorter_free(&batch->facts);
    tl_map_free(&batch->sightings);
    tl_arena_free(&batch->arena);
    tl_buf_free(&batch->text);
    free(batch->recent.at);
    free(batch->cpu_counters.at);
    free(batch->interrupts.at);
}
