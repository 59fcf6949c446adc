/* Linux kernel events and Android's atrace markers, whether they came as text or as protobuf.
 *
 * A decoder adds events to batches in any order. Finishing the kernel first works out who each
 * thread was, since a process is often learnt late, and then replays the events in time order as
 * scheduling spans, thread spans and counters. */
#pragma once

#include "base/map.h"
#include "base/pack.h"
#include "base/sorter.h"
#include "order/recorder.h"

#define KERNEL_MOST_CPUS 8192
#define KERNEL_NO_ID UINT32_MAX
#define KERNEL_LOCAL_TIMER "LocalTimer" /* an interrupt with events of its own */

/* What `a` and `b` of an event hold. */
enum kernel_kind {
    KERNEL_SWITCH,  /* next tid; kernel_switch_word. `tid` leaves, or is KERNEL_NO_ID */
    KERNEL_WAKE,    /* woken tid. `tid` woke it, or is KERNEL_NO_ID for the running one */
    KERNEL_COUNTER, /* track; the double's bytes, reversed */
    KERNEL_BLOCKED, /* blocked tid; whether on I/O. `name` is the function */
    KERNEL_BEGIN,   /* on the thread, as are the next two */
    KERNEL_END,     /* `name`, if given, must match */
    KERNEL_INSTANT,
    KERNEL_ASYNC_START,    /* track; scope. Ignored while its scope is open */
    KERNEL_ASYNC_BEGIN,    /* track; scope */
    KERNEL_ASYNC_END,      /* track; scope */
    KERNEL_ASYNC_INSTANT,  /* track; scope */
    KERNEL_BINDER_SEND,    /* transaction; enum kernel_binder */
    KERNEL_BINDER_RECEIVE, /* transaction */
    KERNEL_BINDER_FAILURE,
    KERNEL_MEMORY, /* see kernel_memory; bytes */
};

enum { KERNEL_MEMORY_MEMBERS = 4, KERNEL_FOREIGN_MEMORY = 4, KERNEL_SPACE_SHIFT = 3 };
enum kernel_binder { KERNEL_BINDER_CALL = 1, KERNEL_BINDER_ONE_WAY, KERNEL_BINDER_REPLY };

struct kernel_event {
    enum kernel_kind kind;
    int64_t ts;
    uint32_t cpu, tid; /* `cpu` is below KERNEL_MOST_CPUS */
    uint64_t a, b;
    const struct tl_label *name;
};

/* How far a statement about a thread's name or process is trusted, least first. */
enum kernel_trust { KERNEL_HINT, KERNEL_MARKER, KERNEL_EVENT, KERNEL_LISTING };

/* One thread's share of the events. Zero but for `feed` is empty. */
struct kernel_batch {
    struct tl_feed *feed;
    uint64_t order; /* events at equal times are replayed by this, which each one advances */
    struct tl_sorter events, facts;
    struct tl_map sightings;
    TL_VEC(struct kernel_sighting *) recent;
    struct tl_arena arena;
    TL_VEC(uint32_t) cpu_counters, interrupts; /* tracks */
    struct tl_buf text;
    /* From the events' clock to the monotonic one, as the first marker that tells has it. */
    bool has_offset;
    int64_t offset;
};

struct kernel_settings {
    int threads; /* that may be used */
    /* Events before `started` are dropped. Those before `complete` only say who is running. */
    int64_t started, complete;
    bool has_parked_state; /* Linux 4.14 or later */
    /* From the events' clock to the source's; NULL if they are the same. */
    int64_t (*convert)(void *context, int64_t ts);
    void *context;
    /* The tids whose markers must not share a stack with their other spans. May be NULL. */
    const struct tl_map *separate_stacks;
    /* By tl_map_key(pid, tid), the recorder's threads whose tids are not the kernel's. May be NULL.
     */
    const struct tl_map *foreign_threads;
};

/* Hands everything in `batch` to the recorder's own feed, and frees the batch. Threads and
 * processes that the recorder has names for keep them. */
void kernel_finish(struct kernel_batch *batch, struct tl_recorder *recorder,
                   const struct kernel_settings *settings);

/* Ends a part of the input. Cutting at fixed places keeps the result apart from the thread count.
 */
void kernel_batch_seal(struct kernel_batch *batch);
/* Moves everything from `other`, and frees it. */
void kernel_batch_adopt(struct kernel_batch *batch, struct kernel_batch *other);
void kernel_batch_free(struct kernel_batch *batch);

enum { KERNEL_KIND_BITS = 4, KERNEL_HAS_NAME = 1 << KERNEL_KIND_BITS };

TL_INLINE void kernel_add(struct kernel_batch *batch, const struct kernel_event *event)
{
    uint64_t head =
        event->kind | (event->name ? KERNEL_HAS_NAME : 0) | event->cpu << (KERNEL_KIND_BITS + 1);
    char *out = tl_sorter_room(&batch->events, TL_PACKED_FOUR + sizeof(void *));
    out = tl_pack4(out, (uint64_t[]){head, (uint32_t)(event->tid + 1), event->a, event->b});
    if (event->name)
        out = mempcpy(out, &event->name, sizeof(void *));
    tl_sorter_add(&batch->events, (struct tl_sort_key){{tl_sort_word(event->ts), batch->order++}},
                  out);
}

/* `state` is kernel_state_of_number or kernel_state_of_letters. */
TL_INLINE uint64_t kernel_switch_word(uint32_t state, int64_t next_priority)
{
    return (uint64_t)state << 16 | (uint16_t)next_priority;
}

TL_INLINE uint32_t kernel_state_of_number(uint64_t bits)
{
    return (uint32_t)(bits & 0xFFFF) << 1;
}

uint32_t kernel_state_of_letters(struct tl_str letters);

/* The kernel called `tid` by `name` (may be absent) and placed it in `pid` (may be KERNEL_NO_ID).
 * Cheap enough for every event. */
void kernel_saw(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name,
                uint32_t pid);
/* The same for a name that may be cut short. */
void kernel_glimpsed(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name);
/* The same from a listing of processes, such as ps gives. */
void kernel_listed(struct kernel_batch *batch, int64_t ts, uint32_t tid, struct tl_str name,
                   uint32_t pid);
/* A marker that `tid` wrote names `pid`. */
void kernel_claimed(struct kernel_batch *batch, int64_t ts, uint32_t tid, uint32_t pid,
                    enum kernel_trust trust);
/* `parent` made a new thread, in its own process or, if it is KERNEL_NO_ID, in a new one. */
void kernel_born(struct kernel_batch *batch, int64_t ts, uint32_t tid, uint32_t parent);
/* A new thread has this id; its process is left for other statements to tell. */
void kernel_renewed(struct kernel_batch *batch, int64_t ts, uint32_t tid);
/* The id may be used again. */
void kernel_freed(struct kernel_batch *batch, int64_t ts, uint32_t tid);

/* The rest take the time, CPU and thread from `at`. */
enum kernel_cpu_counter {
    KERNEL_FREQUENCY,
    KERNEL_IDLE,
    KERNEL_MIN_FREQUENCY,
    KERNEL_MAX_FREQUENCY,
    KERNEL_CPU_COUNTERS
};
enum kernel_named_counter {
    KERNEL_CLOCK_RATE,
    KERNEL_CLOCK_STATE,
    KERNEL_TEMPERATURE,
    KERNEL_COOLING
};
enum kernel_binder_lock { KERNEL_LOCK_WANTED, KERNEL_LOCK_TAKEN, KERNEL_LOCK_RELEASED };

void kernel_cpu_counter(struct kernel_batch *batch, const struct kernel_event *at,
                        enum kernel_cpu_counter which, uint64_t cpu, uint64_t value);
void kernel_named_counter(struct kernel_batch *batch, const struct kernel_event *at,
                          enum kernel_named_counter which, struct tl_str name, int64_t value);
void kernel_counter(struct kernel_batch *batch, const struct kernel_event *at, uint32_t track,
                    double value);
/* Any other kind of event. `name` may be absent. */
void kernel_add_at(struct kernel_batch *batch, const struct kernel_event *at, enum kernel_kind kind,
                   uint64_t a, uint64_t b, struct tl_str name);
void kernel_irq_entry(struct kernel_batch *batch, const struct kernel_event *at,
                      struct tl_str name);
void kernel_softirq_entry(struct kernel_batch *batch, const struct kernel_event *at,
                          uint64_t vector);
void kernel_interrupt_exit(struct kernel_batch *batch, const struct kernel_event *at, bool is_soft);
void kernel_binder_send(struct kernel_batch *batch, const struct kernel_event *at, uint64_t id,
                        bool is_reply, uint64_t flags);
/* `code` is what the driver returned to the thread. */
void kernel_binder_return(struct kernel_batch *batch, const struct kernel_event *at, uint64_t code);
/* rss_stat. `space` identifies the address space, or is 0; unless `is_own`, it is not the thread's.
 */
void kernel_memory(struct kernel_batch *batch, const struct kernel_event *at, uint64_t member,
                   int64_t bytes, uint32_t space, bool is_own);
void kernel_binder_lock(struct kernel_batch *batch, const struct kernel_event *at,
                        enum kernel_binder_lock step);
/* What a thread wrote to the trace, in padded text. False if it is no atrace marker. */
bool kernel_marker(struct kernel_batch *batch, const struct kernel_event *at, struct tl_str text);
