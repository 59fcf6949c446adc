/* Formats many records on several threads, and writes them in order. */
#pragma once

#include "base/buf.h"

/* Puts items `from` up to `to` in `lines`. */
typedef void tl_part_writer(void *context, size_t from, size_t to, struct tl_buf *lines);

/* Calls `write` for each part of `count` items. Parts are begun in order, but run at the same time.
 */
void tl_write_in_parallel(struct tl_buf *out, size_t count, tl_part_writer *write, void *context);
