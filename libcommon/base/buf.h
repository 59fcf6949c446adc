/* A growable run of bytes, optionally drained to an output as it fills. */
#pragma once

#include <stdarg.h>

#include "base/str.h"

#define TL_DRAIN_BYTES (256U << 10)

struct tl_output;

/* Zero is an empty buffer in memory. */
struct tl_buf {
    char *p;
    size_t n, cap;
    struct tl_output *output; /* set by tl_output_open */
};

void tl_buf_grow(struct tl_buf *buf, size_t more);
void tl_buf_free(struct tl_buf *buf);
void tl_buf_printf(struct tl_buf *buf, const char *format, ...) TL_PRINTF(2);
void tl_buf_vprintf(struct tl_buf *buf, const char *format, va_list args);
/* Writes the contents to the buffer's output, if it has one. A failed write ends the process. */
void tl_buf_flush(struct tl_buf *buf);

/* The end of the contents, with room for `more` bytes and padding. Follow with tl_buf_commit. */
TL_INLINE char *tl_buf_room(struct tl_buf *buf, size_t more)
{
    if (TL_UNLIKELY(buf->cap - buf->n < more + TL_PAD))
        tl_buf_grow(buf, more);
    return buf->p + buf->n;
}

TL_INLINE void tl_buf_commit(struct tl_buf *buf, const char *end)
{
    buf->n = (size_t)(end - buf->p);
}

/* Copies `text` to `out` and returns the end of the copy. */
TL_INLINE char *tl_copy(char *out, struct tl_str text)
{
    TL_ASSUME(text.p || !text.n);
    if (text.n)
        memcpy(out, text.p, text.n);
    return out + text.n;
}

/* As tl_copy, faster for short text, but both sides must be padded. */
TL_INLINE char *tl_copy_padded(char *out, struct tl_str text)
{
    if (text.n > TL_PAD)
        return tl_copy(out, text);
    memcpy(out, text.p, TL_PAD);
    return out + text.n;
}

TL_INLINE void tl_buf_add(struct tl_buf *buf, struct tl_str text)
{
    tl_buf_commit(buf, tl_copy(tl_buf_room(buf, text.n), text));
}

TL_INLINE void tl_buf_puts(struct tl_buf *buf, const char *text)
{
    tl_buf_add(buf, (struct tl_str){text, strlen(text)});
}

TL_INLINE void tl_buf_putc(struct tl_buf *buf, char byte)
{
    *tl_buf_room(buf, 1) = byte;
    buf->n++;
}

/* Borrowed until the buffer next grows. Never absent. */
TL_INLINE struct tl_str tl_buf_text(struct tl_buf *buf)
{
    *tl_buf_room(buf, 0) = '\0';
    return (struct tl_str){buf->p, buf->n};
}

/* Flushes a buffer that has grown large. Call between records. */
TL_INLINE void tl_buf_drain(struct tl_buf *buf)
{
    if (TL_UNLIKELY(buf->n >= TL_DRAIN_BYTES))
        tl_buf_flush(buf);
}

TL_INLINE void tl_buf_line(struct tl_buf *buf, struct tl_str line)
{
    char *out = tl_copy(tl_buf_room(buf, line.n + 1), line);
    *out++ = '\n';
    tl_buf_commit(buf, out);
    tl_buf_drain(buf);
}
