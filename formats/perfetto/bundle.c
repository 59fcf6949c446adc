/* Bundles of kernel events, each from one CPU. */
#include <inttypes.h>

#include "kernel/unread.h"
#include "perfetto/decoder.h"
#include "perfetto/names.h"

struct bundle {
    struct perfetto_bundles *bundles;
    struct kernel_batch *batch;
    const struct tl_map *symbols;
    uint32_t cpu;
    int64_t shift; /* to boot time */
    bool malformed;
};

static void count_unread(struct perfetto_bundles *bundles, uint64_t field, int64_t more)
{
    int64_t *count = tl_map_get(&bundles->unread, field);
    if (!count)
        tl_map_put(&bundles->unread, field,
                   count = tl_arena_alloc(&bundles->batch.arena, sizeof *count));
    *count += more;
}

static struct tl_str symbol(const struct bundle *bundle, uint64_t iid)
{
    const struct tl_label *label = bundle->symbols ? tl_map_get(bundle->symbols, iid) : NULL;
    return label ? label->key.text : TL_NO_STR;
}

static void on_work(struct bundle *bundle, const struct kernel_event *at, uint64_t function)
{
    struct tl_buf *address = &bundle->batch->text;
    struct tl_str name = symbol(bundle, function);
    if (!name.n) {
        address->n = 0;
        tl_buf_printf(address, "%#" PRIx64, function);
        name = tl_buf_text(address);
    }
    kernel_add_at(bundle->batch, at, KERNEL_BEGIN, 0, 0, name);
}

/* Field numbers follow the order of the tracepoint's own fields. */
#define NUMBER(field) pb_number(body, field)
#define TEXT(field) pb_text(body, field)

static bool on_task_event(struct bundle *bundle, const struct kernel_event *at, uint32_t kind,
                          const struct pb_flat *body)
{
    enum { CLONE_AS_THREAD = 0x10000 };
    struct kernel_batch *batch = bundle->batch;
    switch (kind) {
    case KERNEL_SCHED_SWITCH:
        kernel_saw(batch, at->ts, (uint32_t)NUMBER(SWITCH_PREV_TID), TEXT(SWITCH_PREV_NAME),
                   KERNEL_NO_ID);
        kernel_saw(batch, at->ts, (uint32_t)NUMBER(SWITCH_NEXT_TID), TEXT(SWITCH_NEXT_NAME),
                   KERNEL_NO_ID);
        kernel_add(batch, &(struct kernel_event){
                              KERNEL_SWITCH, at->ts, at->cpu, (uint32_t)NUMBER(SWITCH_PREV_TID),
                              (uint32_t)NUMBER(SWITCH_NEXT_TID),
                              kernel_switch_word(kernel_state_of_number(NUMBER(SWITCH_PREV_STATE)),
                                                 (int64_t)NUMBER(SWITCH_NEXT_PRIORITY)),
                              NULL});
        return true;
    case KERNEL_SCHED_WAKING:
    case KERNEL_SCHED_WAKEUP:
    case KERNEL_WAKEUP_NEW:
        kernel_add_at(batch, at, KERNEL_WAKE, (uint32_t)NUMBER(WAKE_TID), 0, TL_NO_STR);
        return true;
    case KERNEL_BLOCKED_REASON: /* pid, caller, io_wait */
        kernel_add_at(batch, at, KERNEL_BLOCKED, (uint32_t)NUMBER(1), NUMBER(3),
                      symbol(bundle, NUMBER(2)));
        return true;
    case KERNEL_NEW_TASK: /* pid, comm, clone_flags */
        kernel_born(batch, at->ts, (uint32_t)NUMBER(1),
                    NUMBER(3) & CLONE_AS_THREAD ? at->tid : KERNEL_NO_ID);
        kernel_saw(batch, at->ts, (uint32_t)NUMBER(1), TEXT(2), KERNEL_NO_ID);
        return true;
    case KERNEL_RENAME: /* pid, which recent kernels leave out; oldcomm, newcomm */
        kernel_saw(batch, at->ts, pb_has(body, 1) ? (uint32_t)NUMBER(1) : at->tid, TEXT(3),
                   KERNEL_NO_ID);
        return true;
    case KERNEL_PROCESS_FREE: /* comm, pid */
        kernel_freed(batch, at->ts, (uint32_t)NUMBER(2));
        return true;
    default:
        return false;
    }
}

static bool on_counter_event(struct kernel_batch *batch, const struct kernel_event *at,
                             uint32_t kind, const struct pb_flat *body)
{
    switch (kind) {
    case KERNEL_CPU_FREQUENCY:
    case KERNEL_CPU_IDLE:
        kernel_cpu_counter(batch, at, kind == KERNEL_CPU_IDLE ? KERNEL_IDLE : KERNEL_FREQUENCY,
                           NUMBER(POWER_CPU), NUMBER(POWER_STATE));
        return true;
    case KERNEL_CPU_LIMITS: /* min_freq, max_freq, cpu_id */
        kernel_cpu_counter(batch, at, KERNEL_MIN_FREQUENCY, NUMBER(3), NUMBER(1));
        kernel_cpu_counter(batch, at, KERNEL_MAX_FREQUENCY, NUMBER(3), NUMBER(2));
        return true;
    case KERNEL_CLOCK_SET_RATE: /* name, state */
    case KERNEL_CLOCK_ENABLE:
    case KERNEL_CLOCK_DISABLE:
        kernel_named_counter(batch, at,
                             kind == KERNEL_CLOCK_SET_RATE ? KERNEL_CLOCK_RATE : KERNEL_CLOCK_STATE,
                             TEXT(1), (int64_t)NUMBER(2));
        return true;
    case KERNEL_THERMAL: /* id, temp, temp_prev, thermal_zone */
        kernel_named_counter(batch, at, KERNEL_TEMPERATURE, TEXT(4), (int64_t)NUMBER(2));
        return true;
    case KERNEL_COOLING_DEVICE: /* target, type */
        kernel_named_counter(batch, at, KERNEL_COOLING, TEXT(2), (int64_t)NUMBER(1));
        return true;
    case KERNEL_RSS_STAT: /* member, size, curr, mm_id */
        kernel_memory(batch, at, NUMBER(1), (int64_t)NUMBER(2), (uint32_t)NUMBER(4),
                      NUMBER(3) || !pb_has(body, 3));
        return true;
    case KERNEL_RSS_STAT_THROTTLED: /* curr, member, mm_id, size */
        kernel_memory(batch, at, NUMBER(2), (int64_t)NUMBER(4), (uint32_t)NUMBER(3), NUMBER(1));
        return true;
    default:
        return false;
    }
}

static bool on_span_event(struct bundle *bundle, const struct kernel_event *at, uint32_t kind,
                          const struct pb_flat *body)
{
    struct kernel_batch *batch = bundle->batch;
    switch (kind) {
    case KERNEL_PRINT: /* ip, buf */
        return kernel_marker(batch, at, TEXT(2));
    case KERNEL_TRANSACTION: /* debug_id, target_node, to_proc, to_thread, reply, code, flags */
        kernel_binder_send(batch, at, NUMBER(1), NUMBER(5), NUMBER(7));
        return true;
    case KERNEL_TRANSACTION_RECEIVED: /* debug_id */
        kernel_add_at(batch, at, KERNEL_BINDER_RECEIVE, NUMBER(1), 0, TL_NO_STR);
        return true;
    case KERNEL_BINDER_RETURN: /* cmd */
        kernel_binder_return(batch, at, NUMBER(1));
        return true;
    case KERNEL_BINDER_LOCK:
    case KERNEL_BINDER_LOCKED:
    case KERNEL_BINDER_UNLOCK:
        kernel_binder_lock(batch, at, (enum kernel_binder_lock)(kind - KERNEL_BINDER_LOCK));
        return true;
    case KERNEL_WORK_START: /* work, function */
        on_work(bundle, at, NUMBER(2));
        return true;
    case KERNEL_WORK_END:
        kernel_add_at(batch, at, KERNEL_END, 0, 0, TL_NO_STR);
        return true;
    default:
        return false;
    }
}

static bool on_interrupt(struct kernel_batch *batch, const struct kernel_event *at, uint32_t kind,
                         const struct pb_flat *body)
{
    switch (kind) {
    case KERNEL_IRQ_ENTRY: /* irq, name */
        kernel_irq_entry(batch, at, TEXT(2));
        return true;
    case KERNEL_TIMER_ENTRY:
        kernel_irq_entry(batch, at, TL_STR(KERNEL_LOCAL_TIMER));
        return true;
    case KERNEL_SOFTIRQ_ENTRY: /* vec */
        kernel_softirq_entry(batch, at, NUMBER(1));
        return true;
    case KERNEL_IRQ_EXIT:
    case KERNEL_TIMER_EXIT:
    case KERNEL_SOFTIRQ_EXIT:
        kernel_interrupt_exit(batch, at, kind == KERNEL_SOFTIRQ_EXIT);
        return true;
    default:
        return false;
    }
}

/* The markers of display, GPU and camera drivers, each with field numbers of its own. Their pid is
 * not always the thread's, so only a counter uses it. */
static bool on_driver_marker(struct perfetto_bundles *bundles, const struct kernel_event *at,
                             uint32_t kind, const struct pb_flat *body)
{
    static const struct {
        uint16_t kind;
        uint8_t pid, name, letter, value, begins;
    } drivers[] = {{80, 1, 2, 0, 0, 3},  {333, 1, 2, 3, 4, 5}, {348, 1, 4, 5, 6, 0},
                   {349, 1, 4, 5, 6, 0}, {350, 2, 1, 3, 4, 0}, {467, 3, 4, 2, 5, 0},
                   {484, 1, 2, 4, 5, 3}};
    size_t i = 0;
    while (i < TL_COUNT(drivers) && drivers[i].kind != kind)
        i++;
    if (i == TL_COUNT(drivers))
        return false;
    char letter = (char)NUMBER(drivers[i].letter);
    if (!letter && pb_has(body, drivers[i].begins))
        letter = NUMBER(drivers[i].begins) ? 'B' : 'E';
    if (!letter || !strchr("BECI", letter))
        return false;
    struct tl_buf *marker = &bundles->marker;
    marker->n = 0;
    tl_buf_printf(marker, "%c|%u|", letter, letter == 'C' ? (unsigned)NUMBER(drivers[i].pid) : 0);
    tl_buf_add(marker, TEXT(drivers[i].name));
    if (letter == 'C')
        tl_buf_printf(marker, "|%" PRId64, (int64_t)NUMBER(drivers[i].value));
    return kernel_marker(&bundles->batch, at, tl_buf_text(marker));
}

static void read_event(struct bundle *bundle, struct tl_str message)
{
    struct kernel_event at = {.cpu = bundle->cpu};
    struct tl_str payload = TL_NO_STR;
    uint32_t kind = 0;
    PB_EACH (field, message, &bundle->malformed) {
        if (field.field == KERNEL_TIMESTAMP) {
            at.ts = (int64_t)field.value + bundle->shift;
        } else if (field.field == KERNEL_TID) {
            at.tid = (uint32_t)field.value;
        } else if (field.type == PB_BYTES) {
            kind = field.field;
            payload = field.bytes;
        }
    }
    struct pb_flat body;
    pb_flatten(&body, payload, &bundle->malformed);
    if (kind && !bundle->malformed && !on_task_event(bundle, &at, kind, &body) &&
        !on_span_event(bundle, &at, kind, &body) &&
        !on_counter_event(bundle->batch, &at, kind, &body) &&
        !on_interrupt(bundle->batch, &at, kind, &body) &&
        !on_driver_marker(bundle->bundles, &at, kind, &body))
        count_unread(bundle->bundles, kind, 1);
}

TL_INLINE uint64_t next_number(struct bundle *bundle, struct tl_str *array)
{
    uint64_t value = 0;
    bundle->malformed |= !pb_next_packed(array, PB_VARINT, &value);
    return value;
}

/* Switches and wakings as parallel arrays. The running thread is left for the replay to fill in. */
static void read_compact(struct bundle *bundle, struct tl_str message)
{
    struct perfetto_bundles *bundles = bundle->bundles;
    struct tl_str arrays[COMPACT_WAKE_NAMES + 1] = {0};
    bundles->names.n = 0;
    PB_EACH (at, message, &bundle->malformed) {
        if (at.field == COMPACT_NAME)
            *TL_APPEND(bundles->names) = at.bytes;
        else if (at.field < TL_COUNT(arrays))
            arrays[at.field] = at.bytes;
    }
    struct kernel_event event = {KERNEL_SWITCH, bundle->shift, bundle->cpu, KERNEL_NO_ID, 0, 0,
                                 NULL};
    while (arrays[COMPACT_SWITCH_TIMES].n) {
        event.ts += (int64_t)next_number(bundle, &arrays[COMPACT_SWITCH_TIMES]);
        event.a = (uint32_t)next_number(bundle, &arrays[COMPACT_SWITCH_TIDS]);
        uint32_t state =
            kernel_state_of_number(next_number(bundle, &arrays[COMPACT_SWITCH_STATES]));
        event.b = kernel_switch_word(
            state, (int64_t)next_number(bundle, &arrays[COMPACT_SWITCH_PRIORITIES]));
        uint64_t name = next_number(bundle, &arrays[COMPACT_SWITCH_NAMES]);
        if ((bundle->malformed |= name >= bundles->names.n))
            return;
        kernel_saw(bundle->batch, event.ts, (uint32_t)event.a, bundles->names.at[name],
                   KERNEL_NO_ID);
        kernel_add(bundle->batch, &event);
    }
    event =
        (struct kernel_event){KERNEL_WAKE, bundle->shift, bundle->cpu, KERNEL_NO_ID, 0, 0, NULL};
    while (arrays[COMPACT_WAKE_TIMES].n) {
        event.ts += (int64_t)next_number(bundle, &arrays[COMPACT_WAKE_TIMES]);
        event.a = (uint32_t)next_number(bundle, &arrays[COMPACT_WAKE_TIDS]);
        if (bundle->malformed)
            return;
        kernel_add(bundle->batch, &event);
    }
}

int64_t perfetto_bundle_shift(const struct pb_flat *bundle)
{
    return pb_number(bundle, BUNDLE_CLOCK) && pb_has(bundle, BUNDLE_BOOT_TIME)
               ? (int64_t)(pb_number(bundle, BUNDLE_BOOT_TIME) -
                           pb_number(bundle, BUNDLE_FTRACE_TIME))
               : 0;
}

bool perfetto_read_bundle(struct perfetto_bundles *bundles, struct tl_str message,
                          const struct tl_map *symbols)
{
    struct bundle bundle = {.bundles = bundles, .batch = &bundles->batch, .symbols = symbols};
    struct pb_flat flat;
    pb_flatten(&flat, message, &(bool){false}); /* the events before any damage are still read */
    if (pb_number(&flat, BUNDLE_CPU) >= KERNEL_MOST_CPUS)
        return false;
    bundle.cpu = (uint32_t)pb_number(&flat, BUNDLE_CPU);
    bundle.shift = perfetto_bundle_shift(&flat);
    read_compact(&bundle, pb_text(&flat, BUNDLE_COMPACT));
    PB_EACH (at, message, &bundle.malformed)
        if (at.field == BUNDLE_EVENT)
            read_event(&bundle, at.bytes);
    return !bundle.malformed;
}

void perfetto_bundles_adopt(struct perfetto_bundles *bundles, struct perfetto_bundles *other)
{
    for (size_t i = 0; i < other->unread.size; i++) {
        const struct tl_map_entry *entry = &other->unread.entries[i];
        if (entry->value)
            count_unread(bundles, entry->key, *(int64_t *)entry->value);
    }
    kernel_batch_adopt(&bundles->batch, &other->batch);
    tl_map_free(&other->unread);
    tl_buf_free(&other->marker);
    free(other->names.at);
}

void perfetto_bundles_finish(struct perfetto_bundles *bundles, struct tl_recorder *recorder,
                             const struct kernel_settings *settings)
{
    struct tl_table unread = {0};
    for (size_t i = 0; i < bundles->unread.size; i++) {
        const struct tl_map_entry *entry = &bundles->unread.entries[i];
        if (entry->value)
            kernel_unread_add(&unread,
                              tl_str_of(perfetto_kernel_event_name((uint32_t)entry->key).text),
                              *(int64_t *)entry->value);
    }
    kernel_unread_report(&unread, recorder, "unread_kernel_event", "these kernel events");
    tl_map_free(&bundles->unread);
    kernel_finish(&bundles->batch, recorder, settings);
}
