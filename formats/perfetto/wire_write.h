/* Protobuf's wire format, written to a buffer. */
#pragma once

#include "base/buf.h"
#include "perfetto/wire.h"

TL_INLINE char *pb_write_varint(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

TL_INLINE char *pb_write_tag(struct tl_buf *out, uint32_t field, enum pb_type type)
{
    return pb_write_varint(tl_buf_room(out, 2 * (size_t)PB_LONGEST_VARINT), field << 3 | type);
}

TL_INLINE void pb_put_number(struct tl_buf *out, uint32_t field, uint64_t value)
{
    tl_buf_commit(out, pb_write_varint(pb_write_tag(out, field, PB_VARINT), value));
}

/* `bytes` is a uint64_t or a double. */
TL_INLINE void pb_put_fixed(struct tl_buf *out, uint32_t field, const void *bytes)
{
    tl_buf_commit(out, mempcpy(pb_write_tag(out, field, PB_FIXED64), bytes, sizeof(uint64_t)));
}

/* Absent text is left out. */
TL_INLINE void pb_put_text(struct tl_buf *out, uint32_t field, struct tl_str text)
{
    if (!text.p)
        return;
    tl_buf_commit(out, pb_write_varint(pb_write_tag(out, field, PB_BYTES), text.n));
    tl_buf_add(out, text);
}

/* Starts a message inside another. Give the result to pb_put_close before the buffer is drained. */
TL_INLINE size_t pb_put_open(struct tl_buf *out, uint32_t field)
{
    tl_buf_commit(out, pb_write_tag(out, field, PB_BYTES) + 1);
    return out->n;
}

/* One byte was left for the length; a longer one moves the message along. */
TL_INLINE void pb_put_close(struct tl_buf *out, size_t start)
{
    char length[PB_LONGEST_VARINT];
    size_t size = out->n - start, extra = (size_t)(pb_write_varint(length, size) - length) - 1;
    if (extra) {
        tl_buf_room(out, extra);
        memmove(out->p + start + extra, out->p + start, size);
        out->n += extra;
    }
    memcpy(out->p + start - 1, length, extra + 1);
}
