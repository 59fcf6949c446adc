/* Perfetto's protobuf traces, as Android, Chromium and the Perfetto SDK write them.
 *
 * Track events become spans, counters and endpoints; kernel events go through kernel/; process and
 * system statistics become counters. Other packets are counted by name in a problem, and the typed
 * arguments of Chromium's events are left out. tl-inputs(7) has the details.
 *
 * A packet depends on those before it, so threads take turns with blocks of packets. Out of turn
 * they read and split the next block, translate kernel bundles and sort what they have gathered. */
#include "format.h"
#include "perfetto/decoder.h"
#include "perfetto/framing.h"

enum { BLOCK_BYTES = 512 << 10, ORDER_BITS_PER_BLOCK = 36 };

struct shared {
    struct tl_input *input;
    pthread_mutex_t lock; /* guards `input`, `blocks_read`, `all` and `bad_bundles` */
    size_t blocks_read;
    struct tl_turnstile turns;
    struct perfetto_decoder decoder;
    struct perfetto_bundles all;
    int64_t bad_bundles;
    uint64_t first_bad_bundle;
};

struct block {
    enum perfetto_frame frame;
    struct tl_buf bytes;
    uint64_t offset;
    size_t ticket;
    TL_VEC(struct perfetto_packet) packets;
    TL_VEC(struct tl_str) bundles; /* parts of `bytes` */
};

static bool read_block(struct shared *shared, struct block *block)
{
    struct tl_str packets = TL_NO_STR;
    pthread_mutex_lock(&shared->lock);
    block->offset = shared->input->offset;
    block->frame = perfetto_take_packets(shared->input, BLOCK_BYTES, &packets);
    block->bytes.n = block->bundles.n = 0;
    tl_buf_add(&block->bytes, packets);
    block->ticket = shared->blocks_read;
    shared->blocks_read += block->frame != PERFETTO_NO_MORE;
    pthread_mutex_unlock(&shared->lock);
    return block->frame != PERFETTO_NO_MORE;
}

static void gather_packets(struct block *block)
{
    block->packets.n = 0;
    PB_EACH (at, tl_buf_text(&block->bytes), &(bool){false}) /* their framing has been checked */
        perfetto_gather(TL_APPEND(block->packets), at.bytes);
}

static void decode_in_turn(struct perfetto_decoder *decoder, struct block *block)
{
    decoder->place.offset = block->offset;
    if (block->frame != PERFETTO_PACKET)
        tl_recorder_damage(decoder->recorder,
                           block->frame == PERFETTO_CUT ? "cut_short" : "malformed_trace",
                           &decoder->place, "%s", perfetto_frame_message(block->frame));
    TL_EACH (packet, block->packets) {
        struct tl_str bundle = TL_NO_STR;
        perfetto_packet(decoder, packet, &bundle);
        if (bundle.n) /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just grown */
            *TL_APPEND(block->bundles) = bundle;
        decoder->place.offset = block->offset + (size_t)(packet->end - block->bytes.p);
    }
}

static void read_bundles(struct shared *shared, struct perfetto_bundles *bundles,
                         const struct block *block)
{
    TL_EACH (bundle, block->bundles) {
        if (perfetto_read_bundle(bundles, *bundle, NULL))
            continue;
        uint64_t offset = block->offset + (size_t)(bundle->p - block->bytes.p);
        pthread_mutex_lock(&shared->lock);
        if (!shared->bad_bundles++ || offset < shared->first_bad_bundle)
            shared->first_bad_bundle = offset;
        pthread_mutex_unlock(&shared->lock);
    }
    kernel_batch_seal(&bundles->batch);
}

static void decode_blocks(void *context)
{
    struct shared *shared = context;
    struct tl_feed *feed = tl_feed_new(shared->decoder.recorder);
    struct perfetto_bundles bundles = {.batch.feed = feed};
    struct block block = {0};
    while (read_block(shared, &block)) {
        bundles.batch.order = (uint64_t)block.ticket << ORDER_BITS_PER_BLOCK;
        tl_feed_seek(feed, bundles.batch.order);
        gather_packets(&block);
        tl_turn_wait(&shared->turns, block.ticket);
        shared->decoder.feed = feed;
        shared->decoder.bundles = &bundles;
        decode_in_turn(&shared->decoder, &block);
        tl_turn_pass(&shared->turns);
        read_bundles(shared, &bundles, &block);
        tl_feed_seal(feed);
    }
    pthread_mutex_lock(&shared->lock);
    tl_feed_submit(feed);
    perfetto_bundles_adopt(&shared->all, &bundles);
    pthread_mutex_unlock(&shared->lock);
    tl_buf_free(&block.bytes);
    free(block.packets.at);
    free(block.bundles.at);
    tl_feed_free(feed);
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    struct tl_recorder *recorder = tl_recorder_new(&decoding->job, "perfetto", input->name);
    struct shared shared = {
        input, PTHREAD_MUTEX_INITIALIZER, .turns = TL_TURNSTILE,
        .decoder = {.recorder = recorder, .kernel.threads = decoding->job.threads},
        .all.batch.feed = tl_recorder_feed(recorder)};
    bool is_small = tl_input_peek(input, BLOCK_BYTES).n < BLOCK_BYTES;
    tl_run_threads(is_small ? 1 : decoding->job.threads, decode_blocks, &shared);
    if (shared.bad_bundles) {
        tl_recorder_damage(
            recorder, "malformed_bundle", &(struct tl_place){.offset = shared.first_bad_bundle},
            "expected a well-formed bundle of kernel events; the rest of it is lost");
        tl_recorder_repeat(recorder, "malformed_bundle", shared.bad_bundles - 1);
    }
    if (input->failed)
        tl_recorder_damage(recorder, "unreadable", &(struct tl_place){.offset = input->offset},
                           "%s", input->error.text);
    tl_input_close(input);
    tl_feed_seek(tl_recorder_feed(recorder), (uint64_t)shared.blocks_read << ORDER_BITS_PER_BLOCK);
    perfetto_finish(&shared.decoder, &shared.all);
    tl_recorder_close(recorder);
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    return perfetto_looks_like_packets(head);
}

const struct tl_format tl_format_perfetto = {.name = "perfetto", .sniff = sniff, .decode = decode};
