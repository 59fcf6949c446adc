/* A trace is a run of packets, each the byte 0x0A, a length and that many bytes. */
#pragma once

#include "base/input.h"

enum perfetto_frame { PERFETTO_PACKET, PERFETTO_NO_MORE, PERFETTO_CUT, PERFETTO_GARBAGE };

/* Whether padded `text` starts with packets. */
bool perfetto_looks_like_packets(struct tl_str text);
/* Takes whole packets, about `wanted` bytes of them, borrowed until the input is next read. Where
 * there is none, passes over what stands in its place. */
enum perfetto_frame perfetto_take_packets(struct tl_input *input, size_t wanted,
                                          struct tl_str *packets);
/* What was expected in place of a cut or garbled packet. */
const char *perfetto_frame_message(enum perfetto_frame frame);
