#include "perfetto/framing.h"

#include "perfetto/fields.h"
#include "perfetto/wire.h"

enum {
    PACKET_TAG = TRACE_PACKET << 3 | PB_BYTES,
    LARGEST_PACKET = 256 << 20,
    CONVINCING_PACKETS = 4,
    MOST_FIELDS_CHECKED = 32,
    SEARCH_WINDOW = 256 << 10,
};

/* The size, with its header, of the packet that starts at `p`, or 0 if none does. */
TL_INLINE size_t framed_size(const char *p, struct tl_str *body)
{
    uint64_t size;
    body->p = pb_varint(p + 1, &size);
    body->n = size;
    return *p == PACKET_TAG && size <= LARGEST_PACKET ? (size_t)(body->p - p) + size : 0;
}

/* Whether the packet's fields parse, as far as they lie before `end`. */
static bool has_fields(struct tl_str body, const char *end)
{
    bool malformed = false;
    struct pb at = pb_open(body, &malformed);
    for (int i = 0; i < MOST_FIELDS_CHECKED && at.p < end && pb_next(&at);)
        i++;
    return !malformed;
}

static bool is_text(struct tl_str text)
{
    for (size_t i = 0; i < text.n; i++)
        if ((unsigned char)text.p[i] < ' ' && text.p[i] != '\n' && text.p[i] != '\r' &&
            text.p[i] != '\t')
            return false;
    return true;
}

static int count_packets(struct tl_str text, const char **stop)
{
    const char *p = text.p, *end = p + text.n;
    int count = 0;
    for (struct tl_str body; p < end && count < CONVINCING_PACKETS; count++) {
        size_t size = framed_size(p, &body);
        if (!size || !body.n || !has_fields(body, end))
            break;
        p += TL_MIN(size, (size_t)(end - p));
    }
    *stop = p;
    return count;
}

bool perfetto_looks_like_packets(struct tl_str text)
{
    const char *stop;
    /* 0x0A is also a newline, and a little text can parse by chance. */
    return count_packets(text, &stop) > 0 && !is_text(tl_str_between(text.p, stop));
}

static void find_next_packet(struct tl_input *input)
{
    tl_input_skip(input, 1);
    for (struct tl_str held; (held = tl_input_peek(input, SEARCH_WINDOW)).n;) {
        size_t searched = input->ended ? held.n : held.n / 2;
        for (size_t at = 0; at < searched; at++) {
            const char *stop;
            if (count_packets(tl_str_after(held, at), &stop) == CONVINCING_PACKETS) {
                tl_input_skip(input, at);
                return;
            }
        }
        tl_input_skip(input, searched);
    }
}

enum perfetto_frame perfetto_take_packets(struct tl_input *input, size_t wanted,
                                          struct tl_str *packets)
{
    struct tl_str held = tl_input_peek(input, wanted + 1 + PB_LONGEST_VARINT), body;
    if (!held.n)
        return PERFETTO_NO_MORE;
    size_t taken = framed_size(held.p, &body);
    if (taken > held.n)
        held = tl_input_peek(input, taken);
    if (!taken || taken > held.n) {
        find_next_packet(input);
        return taken && !tl_input_peek(input, 1).n ? PERFETTO_CUT : PERFETTO_GARBAGE;
    }
    /* Where blocks end must not depend on how much the input happens to hold. */
    size_t limit = TL_MIN(wanted, held.n);
    for (size_t size;
         taken < limit && (size = framed_size(held.p + taken, &body)) && taken + size <= limit;)
        taken += size;
    *packets = (struct tl_str){held.p, taken};
    tl_input_skip(input, taken);
    return PERFETTO_PACKET;
}

const char *perfetto_frame_message(enum perfetto_frame frame)
{
    return frame == PERFETTO_CUT ? "the input ends inside this packet"
                                 : "expected a packet of at most 256 MiB; skipped to the next one";
}
