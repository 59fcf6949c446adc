#include "base/buf.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/output.h"

enum { SMALLEST_ALIGNED = 64 << 10, LARGEST_ALIGNED = 2 << 20 };

void tl_buf_grow(struct tl_buf *buf, size_t more)
{
    buf->cap = TL_MAX(buf->n + more + TL_PAD, buf->cap + buf->cap / 2 + TL_PAD);
    if (buf->cap < SMALLEST_ALIGNED || buf->cap > LARGEST_ALIGNED) {
        buf->p = tl_realloc(buf->p, buf->cap);
        return;
    }
    /* Room that is never used costs nothing, unlike copying to fresh pages again and again. */
    buf->cap = TL_MAX(buf->cap, TL_MIN(4 * buf->n, LARGEST_ALIGNED));
    /* malloc puts a large block 16 bytes into a page, and some AMD processors copy file pages to
     * that offset five times slower. */
    char *aligned = tl_alloc_aligned(buf->cap);
    tl_copy(aligned, (struct tl_str){buf->p, buf->n});
    free(buf->p);
    buf->p = aligned;
}

void tl_buf_free(struct tl_buf *buf)
{
    free(buf->p);
    *buf = (struct tl_buf){0};
}

void tl_buf_vprintf(struct tl_buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(tl_buf_room(buf, 0), TL_PAD, format, args);
    if (length >= TL_PAD)
        vsnprintf(tl_buf_room(buf, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buf->n += (size_t)TL_MAX(length, 0);
    tl_buf_room(buf, 0);
}

void tl_buf_printf(struct tl_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_buf_vprintf(buf, format, args);
    va_end(args);
}

void tl_buf_flush(struct tl_buf *buf)
{
    if (!buf->output)
        return;
    tl_output_write(buf->output, (struct tl_str){buf->p, buf->n});
    buf->n = 0;
}
