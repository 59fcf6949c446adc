/* One TracePacket: its sequence's state, its time, and then its payload. */
#include "kernel/unread.h"
#include "perfetto/decoder.h"
#include "perfetto/framing.h"
#include "perfetto/names.h"

enum { UNPACKED_BYTES = 64 << 10 };

void perfetto_gather(struct perfetto_packet *packet, struct tl_str bytes)
{
    *packet = (struct perfetto_packet){.end = bytes.p + bytes.n};
    PB_EACH (at, bytes, &packet->malformed) {
        switch (at.field) {
        case PACKET_TIMESTAMP:
            packet->timestamp = at.value;
            packet->has_timestamp = true;
            break;
        case PACKET_SEQUENCE:
            packet->sequence = (uint32_t)at.value;
            break;
        case PACKET_SEQUENCE_FLAGS:
            packet->flags |= at.value;
            break;
        case PACKET_STATE_CLEARED:
            packet->flags |= at.value ? SEQUENCE_CLEARED : 0;
            break;
        case PACKET_PREVIOUS_DROPPED:
            packet->follows_loss = at.value;
            break;
        case PACKET_FIRST_ON_SEQUENCE:
            packet->is_first = at.value;
            break;
        case PACKET_CLOCK:
            packet->clock = (uint32_t)at.value;
            break;
        case PACKET_TRUSTED_PID:
            packet->trusted_pid = at.value <= INT32_MAX ? (uint32_t)at.value : 0;
            break;
        case PACKET_MACHINE:
            packet->machine = at.value;
            break;
        case PACKET_INTERNED_DATA:
            packet->interned = at.bytes;
            break;
        case PACKET_DEFAULTS:
            packet->defaults = at.bytes;
            break;
        default:
            if (at.type == PB_BYTES) {
                packet->kind = at.field;
                packet->payload = at.bytes;
            }
        }
    }
}

/* False if the packet needs state that was lost. */
TL_INLINE bool update_sequence(struct perfetto_decoder *decoder,
                               const struct perfetto_packet *packet)
{
    if (TL_UNLIKELY(!decoder->sequence || decoder->sequence->id != packet->sequence))
        decoder->sequence = perfetto_sequence(decoder, packet->sequence);
    struct perfetto_sequence *sequence = decoder->sequence;
    if (TL_UNLIKELY(packet->follows_loss) && sequence->is_valid && !packet->is_first)
        PERFETTO_PROBLEM(decoder, "lost_packets", "a buffer overflowed, and packets were lost");
    if (TL_UNLIKELY(packet->flags & SEQUENCE_CLEARED))
        perfetto_sequence_clear(sequence);
    else if (packet->follows_loss)
        sequence->is_valid = sequence->has_old_time = false;
    if (TL_UNLIKELY(packet->defaults.p))
        perfetto_read_defaults(decoder, packet->defaults);
    if (packet->interned.n && sequence->is_valid)
        perfetto_read_interned(decoder, packet->interned);
    return sequence->is_valid || !(packet->flags & SEQUENCE_NEEDS_STATE);
}

static void on_compressed(struct perfetto_decoder *decoder, const struct perfetto_packet *packet)
{
    struct tl_error error;
    if (!tl_input_expands_sanely(decoder->packed, decoder->unpacked, &error)) {
        tl_recorder_damage(decoder->recorder, "malformed_trace", &decoder->place, "%s", error.text);
        return;
    }
    struct tl_input *input = tl_input_decompress(tl_input_from_memory("", packet->payload),
                                                 packet->kind == PACKET_ZSTD ? TL_ZSTD : TL_ZLIB);
    struct tl_str packets;
    enum perfetto_frame frame;
    while ((frame = perfetto_take_packets(input, UNPACKED_BYTES, &packets)) == PERFETTO_PACKET) {
        PB_EACH (at, packets, &decoder->malformed) {
            struct perfetto_packet inner;
            perfetto_gather(&inner, at.bytes);
            perfetto_packet(decoder, &inner, NULL);
        }
    }
    decoder->packed += packet->payload.n;
    decoder->unpacked += input->offset;
    if (input->failed || frame != PERFETTO_NO_MORE)
        tl_recorder_damage(decoder->recorder, "malformed_trace", &decoder->place, "%s",
                           input->failed ? input->error.text
                                         : "expected whole packets in the compressed data");
    tl_input_close(input);
}

/* The pids, CPUs and counters of two machines would be taken for each other's. */
static bool is_of_first_machine(struct perfetto_decoder *decoder,
                                const struct perfetto_packet *packet)
{
    if (!decoder->has_machine)
        decoder->machine = packet->machine;
    decoder->has_machine = true;
    return packet->machine == decoder->machine;
}

static void on_bundle(struct perfetto_decoder *decoder, const struct perfetto_packet *packet,
                      struct tl_str *later)
{
    struct pb_flat bundle;
    pb_flatten(&bundle, packet->payload, &(bool){false});
    decoder->has_raw_kernel_clock |=
        pb_number(&bundle, BUNDLE_CLOCK) == BUNDLE_CLOCK_RAW && !pb_has(&bundle, BUNDLE_BOOT_TIME);
    uint64_t cpu = pb_number(&bundle, BUNDLE_CPU);
    if (cpu < KERNEL_MOST_CPUS && !*TL_SLOT(decoder->seen_cpus, cpu)) {
        unsigned start =
            pb_has(&bundle, BUNDLE_PREVIOUS_END) ? BUNDLE_PREVIOUS_END : BUNDLE_LAST_READ;
        decoder->seen_cpus.at[cpu] = true;
        if (pb_number(&bundle, start))
            decoder->kernel.complete =
                TL_MAX(decoder->kernel.complete,
                       (int64_t)pb_number(&bundle, start) + perfetto_bundle_shift(&bundle));
    } else if (pb_number(&bundle, BUNDLE_LOST)) {
        PERFETTO_PROBLEM(decoder, "lost_events",
                         "the kernel's buffer overflowed, and events were lost");
    }
    if (later && !decoder->sequence->symbols.count)
        *later = packet->payload;
    else if (!perfetto_read_bundle(decoder->bundles, packet->payload, &decoder->sequence->symbols))
        decoder->malformed = true;
}

static bool has_flag(struct perfetto_decoder *decoder, struct tl_str message, unsigned field)
{
    struct pb_flat flat;
    pb_flatten(&flat, message, &decoder->malformed);
    return pb_number(&flat, field);
}

static void on_system(struct perfetto_decoder *decoder, const struct perfetto_packet *packet,
                      struct perfetto_time time, struct tl_str *bundle)
{
    if (!is_of_first_machine(decoder, packet))
        kernel_unread_add(&decoder->unread, TL_STR("system data of other machines"), 1);
    else if (packet->kind == PACKET_FTRACE_EVENTS)
        on_bundle(decoder, packet, bundle);
    else if (packet->kind == PACKET_PROCESS_TREE)
        perfetto_process_tree(decoder, packet->payload, time.ns);
    else if (packet->kind == PACKET_PROCESS_STATS)
        perfetto_process_stats(decoder, packet->payload, time);
    else if (packet->kind == PACKET_SYS_STATS)
        perfetto_system_stats(decoder, packet->payload, time);
    else if (packet->kind == PACKET_FRAME_TIMELINE)
        perfetto_frame_timeline(decoder, packet->payload, time);
    else if (packet->kind == PACKET_BATTERY)
        perfetto_battery(decoder, packet->payload, time);
    else
        perfetto_system_info(decoder, packet->payload);
}

static void on_payload(struct perfetto_decoder *decoder, const struct perfetto_packet *packet,
                       struct perfetto_time time, struct tl_str *bundle)
{
    struct tl_str payload = packet->payload;
    decoder->namespaces.trusted_pid = packet->trusted_pid;
    switch (packet->kind) {
    case PACKET_FTRACE_EVENTS:
    case PACKET_PROCESS_TREE:
    case PACKET_PROCESS_STATS:
    case PACKET_SYS_STATS:
    case PACKET_FRAME_TIMELINE:
    case PACKET_BATTERY:
    case PACKET_SYSTEM_INFO:
        on_system(decoder, packet, time, bundle);
        break;
    case PACKET_TRACK_DESCRIPTOR:
        perfetto_describe_track(decoder, payload);
        break;
    case PACKET_PROCESS_DESCRIPTOR:
        perfetto_describe_process(decoder, payload);
        break;
    case PACKET_THREAD_DESCRIPTOR:
        perfetto_describe_thread(decoder, payload);
        break;
    case PACKET_SERVICE_EVENT:
        if (has_flag(decoder, payload, SERVICE_TRACING_STARTED) && !decoder->kernel.started)
            decoder->kernel.started = time.ns;
        break;
    case PACKET_FTRACE_STATS:
        decoder->keeps_early_events |= has_flag(decoder, payload, FTRACE_STATS_PRESERVED_BUFFER);
        break;
    case PACKET_DEFLATED:
    case PACKET_ZSTD:
        if (bundle) /* no writer nests them, and following them would have no bound */
            on_compressed(decoder, packet);
        else
            decoder->malformed = true;
        break;
    default:
        if (!perfetto_is_bookkeeping(packet->kind))
            kernel_unread_add(&decoder->unread, tl_str_of(perfetto_packet_name(packet->kind).text),
                              1);
    }
}

static void on_packet(struct perfetto_decoder *decoder, const struct perfetto_packet *packet,
                      struct tl_str *bundle)
{
    if (TL_UNLIKELY(!update_sequence(decoder, packet))) {
        PERFETTO_PROBLEM(decoder, "lost_state",
                         "a packet was skipped because the names and times it builds on were lost");
        return;
    }
    if (TL_UNLIKELY(packet->kind == PACKET_CLOCK_SNAPSHOT)) {
        perfetto_clocks_snapshot(&decoder->clocks, packet->sequence, packet->payload,
                                 &decoder->malformed);
        return;
    }
    struct perfetto_time time = {.ns = TL_NONE};
    if (packet->has_timestamp) {
        time.clock = packet->clock
                         ? perfetto_clock(&decoder->clocks, packet->sequence, packet->clock)
                         : decoder->sequence->clock;
        time.ns = time.clock ? perfetto_clock_read(time.clock, packet->timestamp)
                             : (int64_t)packet->timestamp;
    }
    if (TL_LIKELY(packet->kind == PACKET_TRACK_EVENT))
        perfetto_track_event(decoder, packet->payload, time);
    else
        on_payload(decoder, packet, time, bundle);
}

void perfetto_packet(struct perfetto_decoder *decoder, const struct perfetto_packet *packet,
                     struct tl_str *bundle)
{
    decoder->malformed |= packet->malformed;
    if (TL_LIKELY(!decoder->malformed))
        on_packet(decoder, packet, bundle);
    if (TL_UNLIKELY(decoder->malformed))
        tl_recorder_damage(decoder->recorder, "malformed_packet", &decoder->place,
                           "expected a well-formed packet; the rest of it is lost");
    decoder->malformed = false;
}

static int64_t from_clock(struct perfetto_decoder *decoder, uint32_t id, int64_t ts)
{
    perfetto_clocks_convert(&decoder->clocks, perfetto_clock(&decoder->clocks, 0, id), &ts);
    return ts;
}

static int64_t from_kernel_clock(void *context, int64_t ts)
{
    struct perfetto_decoder *decoder = context;
    return from_clock(
        decoder, decoder->has_raw_kernel_clock ? PERFETTO_MONOTONIC_RAW : PERFETTO_BOOT_TIME, ts);
}

/* The start of tracing is told in boot time, and is compared on the kernel events' clock. */
static void settle_kernel_clock(struct perfetto_decoder *decoder)
{
    struct kernel_settings *kernel = &decoder->kernel;
    if (kernel->started > 0)
        kernel->started += from_clock(decoder, PERFETTO_BOOT_TIME, kernel->started) -
                           from_kernel_clock(decoder, kernel->started);
    if (decoder->keeps_early_events)
        kernel->started = kernel->complete = 0;
    if (decoder->has_raw_kernel_clock ||
        (decoder->clocks.is_fixed &&
         decoder->clocks.primary != perfetto_clock(&decoder->clocks, 0, PERFETTO_BOOT_TIME)))
        kernel->convert = from_kernel_clock;
    kernel->context = decoder;
}

static void free_decoder(struct perfetto_decoder *decoder)
{
    for (size_t i = 0; i < decoder->sequences.size; i++)
        if (decoder->sequences.entries[i].value)
            perfetto_sequence_clear(decoder->sequences.entries[i].value);
    perfetto_clocks_free(&decoder->clocks);
    tl_map_free(&decoder->sequences);
    tl_map_free(&decoder->tracks);
    tl_map_free(&decoder->threads);
    tl_map_free(&decoder->expected_frames);
    tl_map_free(&decoder->repeated_frames);
    tl_map_free(&decoder->separate_stacks);
    tl_map_free(&decoder->foreign_threads);
    tl_arena_free(&decoder->arena);
    tl_sorter_free(&decoder->waiting);
    tl_buf_free(&decoder->args);
    tl_buf_free(&decoder->text);
    tl_buf_free(&decoder->members);
    free(decoder->used_early.at);
    free(decoder->seen_cpus.at);
    free(decoder->links.at);
}

void perfetto_finish(struct perfetto_decoder *decoder, struct perfetto_bundles *bundles)
{
    struct kernel_settings *kernel = &decoder->kernel;
    decoder->feed = tl_recorder_feed(decoder->recorder);
    perfetto_emit_waiting(decoder);
    perfetto_settle_tracks(decoder);
    perfetto_leave_namespaces(decoder);
    kernel_unread_report(&decoder->unread, decoder->recorder, "unread_packet",
                         "these kinds of packet");
    settle_kernel_clock(decoder);
    kernel->separate_stacks = &decoder->separate_stacks;
    kernel->foreign_threads = &decoder->foreign_threads;
    perfetto_bundles_finish(bundles, decoder->recorder, kernel);
    free_decoder(decoder);
}
