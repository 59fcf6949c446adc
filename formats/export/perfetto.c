/* Perfetto's protobuf: track events with interned names on one sequence, and for CPUs bundles of
 * kernel events with a process tree. */
#include "base/json_scan.h"
#include "export/annotations.h"
#include "export/spool.h"
#include "perfetto/fields.h"
#include "perfetto/wire_write.h"

enum { SEQUENCE = 1, BUNDLE_BYTES = 32 << 10 };

/* A uuid is one of these, and a pid or a track's index. */
enum { OF_PROCESS = 1, OF_TRACK, OF_CPU_TIME, UUID_KINDS };

struct perfetto {
    struct export_writer writer;
    const struct tl_track *track;
    uint64_t uuid;
    bool is_thread, has_cpu_time, has_global_track;
    int64_t cpu_time;         /* the thread's clock, made up from its spans' cpu_dur */
    TL_VEC(uint8_t) interned; /* by name: a bit for each field that it has been interned in */
    struct tl_buf bundle;
    int32_t bundle_cpu;
};

static uint64_t uuid_of(int kind, uint64_t number)
{
    return number * UUID_KINDS + (uint64_t)kind;
}

static size_t open_packet(struct tl_buf *out)
{
    tl_buf_drain(out);
    size_t packet = pb_put_open(out, TRACE_PACKET);
    pb_put_number(out, PACKET_SEQUENCE, SEQUENCE);
    return packet;
}

struct opened {
    size_t packet, payload;
};

static struct opened open_payload(struct tl_buf *out, uint32_t field)
{
    size_t packet = open_packet(out);
    return (struct opened){packet, pb_put_open(out, field)};
}

static void close_payload(struct tl_buf *out, struct opened opened)
{
    pb_put_close(out, opened.payload);
    pb_put_close(out, opened.packet);
}

static uint64_t absolute(const struct export_writer *writer, int64_t ts)
{
    return (uint64_t)(TL_MAX(writer->base, 0) + ts);
}

static void start(struct export_writer *writer)
{
    size_t packet = open_packet(writer->out);
    pb_put_number(writer->out, PACKET_SEQUENCE_FLAGS, SEQUENCE_CLEARED);
    pb_put_close(writer->out, packet);
}

static uint64_t announce(struct tl_buf *out, struct export_process *process)
{
    uint64_t uuid = uuid_of(OF_PROCESS, (uint64_t)process->id);
    if (process->announced)
        return uuid;
    process->announced = true;
    struct opened descriptor = open_payload(out, PACKET_TRACK_DESCRIPTOR);
    pb_put_number(out, TRACK_UUID, uuid);
    size_t inner = pb_put_open(out, TRACK_PROCESS);
    pb_put_number(out, PROCESS_PID, (uint64_t)process->id);
    pb_put_text(out, PROCESS_NAME, process->name);
    pb_put_close(out, inner);
    close_payload(out, descriptor);
    return uuid;
}

static void describe_track(struct perfetto *perfetto, uint64_t parent)
{
    struct tl_buf *out = perfetto->writer.out;
    const struct tl_track *track = perfetto->track;
    struct opened descriptor = open_payload(out, PACKET_TRACK_DESCRIPTOR);
    pb_put_number(out, TRACK_UUID, perfetto->uuid);
    if (parent)
        pb_put_number(out, TRACK_PARENT, parent);
    if (perfetto->is_thread) {
        const struct export_thread *thread = export_thread_for(&perfetto->writer.rows, track);
        size_t inner = pb_put_open(out, TRACK_THREAD);
        pb_put_number(out, THREAD_PID, (uint64_t)thread->process->id);
        pb_put_number(out, THREAD_TID, (uint64_t)thread->id);
        pb_put_text(out, THREAD_NAME, thread->name);
        pb_put_close(out, inner);
    } else if (track->kind == TL_TRACK_COUNTER) {
        pb_put_text(out, TRACK_NAME, export_counter_name(&perfetto->writer.text, track));
        size_t inner = pb_put_open(out, TRACK_COUNTER);
        pb_put_text(out, COUNTER_UNIT_NAME, track->unit);
        pb_put_close(out, inner);
    } else {
        pb_put_text(out, TRACK_NAME, track->name.n ? track->name : TL_STR("events"));
    }
    close_payload(out, descriptor);
}

static void on_track(struct export_writer *writer, const struct tl_track *track)
{
    struct perfetto *perfetto = (struct perfetto *)writer;
    struct tl_buf *out = writer->out;
    perfetto->track = track;
    perfetto->is_thread = export_is_thread(track);
    perfetto->has_cpu_time = false;
    perfetto->cpu_time = 0;
    bool is_global =
        !perfetto->is_thread && !track->pid.n && writer->rows.catalog->sources.all.n == 1;
    uint64_t parent =
        is_global ? 0 : announce(out, export_process(&writer->rows, track->source, track->pid));
    perfetto->uuid = uuid_of(OF_TRACK, track->id.index);
    if (track->kind == TL_TRACK_PROCESS && !track->name.n) {
        bool *is_taken = is_global
                             ? &perfetto->has_global_track
                             : &export_process(&writer->rows, track->source, track->pid)->is_taken;
        if (!*is_taken) {
            *is_taken = true;
            perfetto->uuid = parent;
            return;
        }
    }
    describe_track(perfetto, parent);
}

static void declare_cpu_time(struct perfetto *perfetto)
{
    struct tl_buf *out = perfetto->writer.out;
    struct opened descriptor = open_payload(out, PACKET_TRACK_DESCRIPTOR);
    pb_put_number(out, TRACK_UUID, uuid_of(OF_CPU_TIME, perfetto->track->id.index));
    pb_put_number(out, TRACK_PARENT, perfetto->uuid);
    size_t inner = pb_put_open(out, TRACK_COUNTER);
    pb_put_number(out, COUNTER_TYPE, COUNTS_THREAD_TIME);
    pb_put_close(out, inner);
    close_payload(out, descriptor);
    perfetto->has_cpu_time = true;
}

/* Returns the iid. A category's key is JSON. */
static uint64_t intern(struct perfetto *perfetto, uint32_t field, const struct tl_key *key)
{
    struct tl_buf *out = perfetto->writer.out;
    uint8_t *fields = TL_SLOT(perfetto->interned, key->index);
    if (!(*fields >> field & 1)) {
        struct tl_str text = key->text;
        if (field == INTERNED_CATEGORIES)
            tl_json_string(text.p, text.p + text.n, &perfetto->writer.text, &text);
        struct opened data = open_payload(out, PACKET_INTERNED_DATA);
        size_t entry = pb_put_open(out, field);
        pb_put_number(out, ENTRY_IID, key->index + 1);
        pb_put_text(out, ENTRY_TEXT, text);
        pb_put_close(out, entry);
        close_payload(out, data);
        *fields |= (uint8_t)(1 << field);
    }
    return key->index + 1;
}

static struct opened open_event(struct perfetto *perfetto, int type, int64_t ts)
{
    struct tl_buf *out = perfetto->writer.out;
    struct opened event = {open_packet(out), 0};
    pb_put_number(out, PACKET_TIMESTAMP, absolute(&perfetto->writer, ts));
    pb_put_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
    event.payload = pb_put_open(out, PACKET_TRACK_EVENT);
    pb_put_number(out, EVENT_TYPE, (uint64_t)type);
    pb_put_number(out, EVENT_TRACK, perfetto->uuid);
    return event;
}

/* Neither end terminates the flow, so that it is drawn whichever of them comes first. */
static void put_common(struct perfetto *perfetto, const struct export_span *span,
                       const struct export_link *links, size_t link_count)
{
    struct tl_buf *out = perfetto->writer.out;
    for (size_t i = 0; i < link_count; i++)
        pb_put_fixed(out, EVENT_FLOWS, &links[i].id);
    if (perfetto->has_cpu_time && span->cpu_dur != TL_NONE) {
        pb_put_number(out, EVENT_EXTRA_TRACKS, uuid_of(OF_CPU_TIME, perfetto->track->id.index));
        pb_put_number(out, EVENT_EXTRA_VALUES, (uint64_t)perfetto->cpu_time);
    }
}

static void on_begin(struct export_writer *writer, struct export_span *span,
                     const struct export_link *links, size_t link_count)
{
    struct perfetto *perfetto = (struct perfetto *)writer;
    if (span->cpu_dur != TL_NONE && perfetto->is_thread && !perfetto->has_cpu_time)
        declare_cpu_time(perfetto);
    uint64_t name = intern(perfetto, INTERNED_NAMES, span->name);
    uint64_t cat = span->cat_json ? intern(perfetto, INTERNED_CATEGORIES, span->cat_json) : 0;
    struct opened event =
        open_event(perfetto, export_is_instant(span) ? TYPE_INSTANT : TYPE_BEGIN, span->ts);
    pb_put_number(writer->out, EVENT_NAME_IID, name);
    if (cat)
        pb_put_number(writer->out, EVENT_CATEGORY_IIDS, cat);
    span->memo = perfetto->cpu_time;
    put_common(perfetto, span, links, link_count);
    export_put_annotations(writer->out, span->args, &perfetto->writer.text);
    close_payload(writer->out, event);
}

static void on_end(struct export_writer *writer, const struct export_span *span,
                   const struct export_link *links, size_t link_count)
{
    struct perfetto *perfetto = (struct perfetto *)writer;
    if (export_is_instant(span))
        return;
    struct opened event = open_event(perfetto, TYPE_END, span->ts + span->dur);
    if (span->holds_open) /* or this would end the span inside */
        pb_put_number(writer->out, EVENT_NAME_IID, span->name->index + 1);
    if (span->cpu_dur != TL_NONE)
        perfetto->cpu_time = span->memo + span->cpu_dur;
    put_common(perfetto, span, links, link_count);
    close_payload(writer->out, event);
}

static void on_sample(struct export_writer *writer, int64_t ts, double value)
{
    struct opened event = open_event((struct perfetto *)writer, TYPE_COUNTER, ts);
    pb_put_fixed(writer->out, EVENT_REAL_VALUE, &value);
    close_payload(writer->out, event);
}

static void flush_bundle(struct perfetto *perfetto)
{
    struct tl_buf *out = perfetto->writer.out;
    if (!perfetto->bundle.n)
        return;
    struct opened bundle = open_payload(out, PACKET_FTRACE_EVENTS);
    pb_put_number(out, BUNDLE_CPU, (uint64_t)perfetto->bundle_cpu);
    tl_buf_add(out, tl_buf_text(&perfetto->bundle));
    close_payload(out, bundle);
    perfetto->bundle.n = 0;
}

static struct opened open_kernel_event(struct perfetto *perfetto, int32_t cpu, int64_t ts,
                                       const struct export_thread *task, uint32_t kind)
{
    struct tl_buf *out = &perfetto->bundle;
    if (cpu != perfetto->bundle_cpu || out->n >= BUNDLE_BYTES)
        flush_bundle(perfetto);
    perfetto->bundle_cpu = cpu;
    struct opened event = {pb_put_open(out, BUNDLE_EVENT), 0};
    pb_put_number(out, KERNEL_TIMESTAMP, absolute(&perfetto->writer, ts));
    pb_put_number(out, KERNEL_TID, task ? (uint64_t)task->id : 0);
    event.payload = pb_put_open(out, kind);
    return event;
}

static void list_thread(struct perfetto *perfetto, struct export_thread *thread, int64_t ts)
{
    struct tl_buf *out = perfetto->writer.out;
    if (!thread || !thread->process || thread->announced)
        return;
    thread->announced = true;
    announce(out, thread->process);
    struct opened tree = {open_packet(out), 0};
    pb_put_number(out, PACKET_TIMESTAMP, absolute(&perfetto->writer, ts));
    tree.payload = pb_put_open(out, PACKET_PROCESS_TREE);
    size_t entry = pb_put_open(out, TREE_THREAD);
    pb_put_number(out, LISTED_TID, (uint64_t)thread->id);
    pb_put_number(out, LISTED_THREAD_PID, (uint64_t)thread->process->id);
    pb_put_close(out, entry);
    close_payload(out, tree);
}

/* As Linux 4.4 numbers them, which is what a reader assumes of a trace that names no kernel. */
static uint64_t state_number(struct tl_str letters)
{
    enum { IDLE = 0x402, PREEMPTED = 0x800 };
    static const char by_bit[] = "SDTtXZxKWPN";
    uint64_t bits = 0;
    for (size_t i = 0; i < letters.n; i++) {
        const char *letter = strchr(by_bit, letters.p[i]);
        bits |= letter                ? 1U << (letter - by_bit)
                : letters.p[i] == 'I' ? IDLE
                : letters.p[i] == '+' ? PREEMPTED
                                      : 0;
    }
    return bits;
}

static void on_switch(struct export_writer *writer, const struct export_switch *change)
{
    struct perfetto *perfetto = (struct perfetto *)writer;
    struct tl_buf *out = &perfetto->bundle;
    list_thread(perfetto, change->next, change->ts);
    struct opened event =
        open_kernel_event(perfetto, change->cpu, change->ts, change->prev, KERNEL_SCHED_SWITCH);
    pb_put_text(out, SWITCH_PREV_NAME, change->prev ? change->prev->name : TL_STR("swapper"));
    pb_put_number(out, SWITCH_PREV_TID, change->prev ? (uint64_t)change->prev->id : 0);
    pb_put_number(out, SWITCH_PREV_PRIORITY, (uint64_t)change->prev_priority);
    pb_put_number(out, SWITCH_PREV_STATE, state_number(change->prev_state));
    pb_put_text(out, SWITCH_NEXT_NAME, change->next ? change->next->name : TL_STR("swapper"));
    pb_put_number(out, SWITCH_NEXT_TID, change->next ? (uint64_t)change->next->id : 0);
    pb_put_number(out, SWITCH_NEXT_PRIORITY, (uint64_t)change->next_priority);
    close_payload(out, event);
}

static void on_wake(struct export_writer *writer, const struct export_switch *wake)
{
    struct perfetto *perfetto = (struct perfetto *)writer;
    struct tl_buf *out = &perfetto->bundle;
    struct opened event =
        open_kernel_event(perfetto, wake->cpu, wake->ts, NULL, KERNEL_SCHED_WAKING);
    pb_put_text(out, WAKE_NAME, wake->next->name);
    pb_put_number(out, WAKE_TID, (uint64_t)wake->next->id);
    pb_put_number(out, WAKE_PRIORITY, (uint64_t)wake->next_priority);
    pb_put_number(out, WAKE_TARGET_CPU, (uint64_t)wake->cpu);
    close_payload(out, event);
}

static void on_power(struct export_writer *writer, bool is_idle, int64_t ts, int32_t cpu,
                     uint32_t state)
{
    struct perfetto *perfetto = (struct perfetto *)writer;
    struct opened event = open_kernel_event(perfetto, cpu, ts, NULL,
                                            is_idle ? KERNEL_CPU_IDLE : KERNEL_CPU_FREQUENCY);
    pb_put_number(&perfetto->bundle, POWER_STATE, state);
    pb_put_number(&perfetto->bundle, POWER_CPU, (uint64_t)cpu);
    close_payload(&perfetto->bundle, event);
}

static void finish(struct tl_export *export)
{
    struct perfetto perfetto = {.writer = {.start = start,
                                           .track = on_track,
                                           .begin = on_begin,
                                           .end = on_end,
                                           .sample = on_sample,
                                           .switch_to = on_switch,
                                           .wake = on_wake,
                                           .power = on_power}};
    export_spool_play(export, &perfetto.writer);
    flush_bundle(&perfetto);
    tl_buf_free(&perfetto.bundle);
    free(perfetto.interned.at);
}

const struct tl_exporter tl_exporter_perfetto = {.name = "perfetto",
                                                 .size = sizeof(struct export_spool),
                                                 .wants_flows = true,
                                                 .span = export_spool_span,
                                                 .counter = export_spool_counter,
                                                 .result = export_spool_result,
                                                 .finish = finish};
