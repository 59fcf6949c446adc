/* Arm NN's binary profiling stream, as its outgoing capture file holds it: packets back to back.
 *
 * Networks and layers become nodes, connections edges, inferences and workload executions spans,
 * and counter samples counters. Workloads themselves appear only with --entities. */
#include "armnn/capture.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "format.h"

enum {
    METADATA = 0x00000000,
    COUNTER_DIRECTORY = 0x00020000,
    LAST_COMMAND = 0x00070000,
    TIMELINE_DIRECTORY = 0x04000000,
    TIMELINE = 0x04010000,
    COUNTER_SAMPLE = 0x0C000000,
};
enum { HEADER_BYTES = 8, TIMELINE_FAMILY = 1, HAS_SEQUENCE = 1 << 24, LONGEST_BODY = 16 << 20 };

#define MAGIC "4TIE"

static struct tl_str plain_string(struct tl_str body, uint64_t offset)
{
    struct tl_str text = tl_cursor_at(body, offset).rest;
    return (struct tl_str){text.p, strnlen(text.p, text.n)};
}

static void read_metadata(struct armnn_capture *capture, struct tl_str body)
{
    static const char *const keys[] = {"runtime", "version", "version", "process"};
    struct tl_cursor in = tl_cursor_at(body, 12);
    int64_t pid = (int64_t)tl_take_little(&in, 4);
    if (capture->pid.form || in.failed || !tl_str_starts(body, MAGIC))
        return;
    capture->pid = TL_NUMBER(pid);
    for (size_t i = 0; i < TL_COUNT(keys); i++) {
        struct tl_str text = plain_string(body, tl_take_little(&in, 4));
        if (!text.n || in.failed)
            continue;
        const struct tl_label *label = tl_feed_label(capture->feed, text);
        tl_recorder_info(capture->recorder, i == 1 ? "hardware" : "software", tl_str_of(keys[i]),
                         label->json);
        if (i == TL_COUNT(keys) - 1)
            tl_recorder_owner(capture->recorder, capture->pid, TL_NO_IDENT)->name = label;
    }
}

/* The rest of this packet never varies, and Arm NN cuts it four bytes short. */
static void read_timeline_directory(struct armnn_capture *capture, struct tl_str body)
{
    if (body.n > 2 && (body.p[2] == 4 || body.p[2] == 8))
        capture->thread_bytes = (size_t)body.p[2];
    else
        tl_recorder_damage(capture->recorder, "bad_timeline_directory", &capture->place,
                           "a thread id should take 4 or 8 bytes");
}

static void read_body(struct armnn_capture *capture, uint32_t kind, struct tl_str body)
{
    if (kind == TIMELINE)
        armnn_read_timeline(capture, body);
    else if (kind == COUNTER_SAMPLE)
        armnn_read_counter_sample(capture, body);
    else if (kind == METADATA)
        read_metadata(capture, body);
    else if (kind == COUNTER_DIRECTORY)
        armnn_read_counter_directory(capture, body);
    else if (kind == TIMELINE_DIRECTORY)
        read_timeline_directory(capture, body);
    else if (kind > LAST_COMMAND)
        tl_recorder_problem(capture->recorder, "unknown_packet", &capture->place,
                            "a packet of kind 0x%08" PRIX32 " was skipped", kind);
}

/* Returns whether there may be another. */
static bool read_packet(struct armnn_capture *capture, struct tl_input *input)
{
    const struct tl_place start = {.offset = input->offset};
    struct tl_cursor in = {tl_input_peek(input, HEADER_BYTES), false};
    if (!in.rest.n && !input->failed)
        return false;
    uint32_t kind = (uint32_t)tl_take_little(&in, 4) & 0xFFFF0000U;
    size_t length = tl_take_little(&in, 4), header = HEADER_BYTES;
    if (kind >> 26 == TIMELINE_FAMILY) {
        header += length & HAS_SEQUENCE ? 4 : 0;
        length &= HAS_SEQUENCE - 1;
    }
    if (length > LONGEST_BODY) {
        tl_recorder_damage(capture->recorder, "bad_packet", &start,
                           "a packet should be 16 MiB at most, not %zu bytes", length);
        return false;
    }
    struct tl_str packet = tl_input_peek(input, header + length);
    packet.n = TL_MIN(packet.n, header + length);
    bool is_whole = packet.n == header + length;
    if (!is_whole)
        tl_recorder_damage(capture->recorder, "truncated", &start, "%s",
                           input->failed ? input->error.text : "the input ends inside a packet");
    capture->place.offset = start.offset + header;
    if (packet.n > header)
        read_body(capture, kind, tl_str_after(packet, header));
    tl_input_skip(input, packet.n);
    return is_whole;
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    return head.n >= HEADER_BYTES && tl_load32(head.p) == METADATA &&
           tl_str_starts(tl_str_after(head, HEADER_BYTES), MAGIC);
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    struct tl_recorder *recorder = tl_recorder_new(&decoding->job, "armnn", input->name);
    struct armnn_capture capture = {.recorder = recorder,
                                    .feed = tl_recorder_feed(recorder),
                                    .graph = {.recorder = recorder, .is_private = true},
                                    .thread_bytes = 4,
                                    .entities.keeps_spent = decoding->entities,
                                    .lists_entities = decoding->entities};
    if (!sniff(tl_input_peek(input, HEADER_BYTES + sizeof MAGIC), input->name))
        tl_recorder_damage(recorder, "bad_packet", &capture.place,
                           "an Arm NN stream should start with its metadata");
    while (read_packet(&capture, input))
        continue;
    armnn_finish_timeline(&capture);
    armnn_write_entities(&capture);
    tl_input_close(input);
    tl_recorder_close(recorder);
    tl_graph_free(&capture.graph);
    tl_map_free(&capture.labels);
    tl_map_free(&capture.event_classes);
    tl_map_free(&capture.counters);
    armnn_store_free(&capture.entities);
    armnn_store_free(&capture.events);
    tl_sorter_free(&capture.facts);
    tl_arena_free(&capture.arena);
}

const struct tl_format tl_format_armnn = {.name = "armnn", .sniff = sniff, .decode = decode};
