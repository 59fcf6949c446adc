/* Android's frame timeline: when each frame of a program or of the display was due, and when it
 * came. Perfetto names a frame by its token; here that is an argument, so frames have statistics.
 */
#include "base/json_write.h"
#include "perfetto/decoder.h"

enum { EXPECTED_DISPLAY = 1, ACTUAL_DISPLAY, EXPECTED_SURFACE, ACTUAL_SURFACE, FRAME_END };
enum { COOKIE = 1, TOKEN, DISPLAY_TOKEN, LAYER = 5 };

/* Where a display frame has them. A surface frame has them further on. */
enum { PID = 3, PRESENT, ON_TIME, GPU_COMPOSITION, JANK };

static void put_outcome(struct perfetto_decoder *decoder, const struct pb_flat *frame,
                        unsigned shift)
{
    static const char *const presents[] = {NULL, "on time", "late", "early", "dropped"};
    static const char *const janks[] = {"none",
                                        "SurfaceFlinger scheduling",
                                        "prediction error",
                                        "display HAL",
                                        "SurfaceFlinger CPU deadline",
                                        "SurfaceFlinger GPU deadline",
                                        "app deadline",
                                        "buffer stuffing",
                                        "unknown",
                                        "SurfaceFlinger stuffing",
                                        "dropped",
                                        "not animating",
                                        "app resynced jitter",
                                        "display off",
                                        "mode change",
                                        "power mode change"};
    struct tl_buf *args = &decoder->args, *causes = &decoder->text;
    uint64_t present = pb_number(frame, PRESENT + shift), jank = pb_number(frame, JANK + shift);
    tl_put_word(args, "present", present < TL_COUNT(presents) ? presents[present] : NULL);
    tl_put_bool(args, "on_time_finish", pb_number(frame, ON_TIME + shift));
    tl_put_bool(args, "gpu_composition", pb_number(frame, GPU_COMPOSITION + shift));
    causes->n = 0;
    for (size_t bit = 0; bit < TL_COUNT(janks); bit++)
        if (jank >> bit & 1)
            tl_buf_printf(causes, "%s%s", causes->n ? ", " : "", janks[bit]);
    if (causes->n)
        tl_put_text(args, "jank", tl_buf_text(causes));
}

/* Each layer of a process repeats what is expected of a frame. */
static bool is_repeat(struct perfetto_decoder *decoder, const struct pb_flat *frame, uint64_t pid)
{
    uint64_t key = tl_hash_number(pid, pb_number(frame, TOKEN));
    bool is_known = tl_map_get(&decoder->expected_frames, key);
    if (is_known)
        tl_map_put(&decoder->repeated_frames, pb_number(frame, COOKIE), decoder);
    else
        tl_map_put(&decoder->expected_frames, key, decoder);
    return is_known;
}

/* False if it makes no span. */
static bool describe(struct perfetto_decoder *decoder, uint32_t kind, const struct pb_flat *frame,
                     struct tl_span_event *span)
{
    static const char *const names[] = {NULL, "expected display frame", "actual display frame",
                                        "expected frame", "actual frame"};
    bool is_surface = kind >= EXPECTED_SURFACE;
    bool is_actual = kind == ACTUAL_DISPLAY || kind == ACTUAL_SURFACE;
    uint64_t pid = pb_number(frame, PID + is_surface);
    if (kind == EXPECTED_SURFACE && is_repeat(decoder, frame, pid))
        return false;
    const struct tl_track_spec spec = {
        .kind = TL_TRACK_ASYNC,
        .pid = TL_NUMBER((int32_t)pid),
        .name = tl_feed_label(decoder->feed,
                              is_actual ? TL_STR("Actual Timeline") : TL_STR("Expected Timeline"))};
    struct tl_buf *args = &decoder->args;
    args->n = 0;
    tl_buf_putc(args, '{');
    tl_put_exact(args, "token", (int64_t)pb_number(frame, TOKEN));
    if (is_surface) {
        tl_put_exact(args, "display_token", (int64_t)pb_number(frame, DISPLAY_TOKEN));
        tl_put_text(args, "layer", pb_text(frame, LAYER));
    }
    if (is_actual)
        put_outcome(decoder, frame, is_surface ? LAYER + 1 - PRESENT : 0);
    tl_put_close(args, '}');
    span->track = tl_feed_track(decoder->feed, &spec);
    span->name = tl_feed_label(decoder->feed, tl_str_of(names[kind]));
    span->activity = is_actual ? TL_WORK : TL_DERIVED; /* a deadline is not time spent */
    span->args = tl_buf_text(args);
    return true;
}

void perfetto_frame_timeline(struct perfetto_decoder *decoder, struct tl_str event,
                             struct perfetto_time time)
{
    PB_EACH (at, event, &decoder->malformed) {
        if (at.field > FRAME_END)
            continue;
        struct pb_flat frame;
        pb_flatten(&frame, at.bytes, &decoder->malformed);
        uint64_t cookie = pb_number(&frame, COOKIE);
        struct perfetto_output output = {at.field == FRAME_END ? PERFETTO_FINISH : PERFETTO_BEGIN,
                                         .span.scope =
                                             tl_hash_number(PACKET_FRAME_TIMELINE, cookie) | 1};
        if (at.field == FRAME_END && tl_map_get(&decoder->repeated_frames, cookie))
            tl_map_remove(&decoder->repeated_frames, cookie);
        else if (at.field == FRAME_END || describe(decoder, at.field, &frame, &output.span))
            perfetto_emit(decoder, &output, time);
    }
}
