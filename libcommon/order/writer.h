/* Writes a recorder's events in time order: the last step of ordering, and the hottest. */
#pragma once

#include "order/state.h"

struct tl_writer *tl_writer_new(struct tl_recorder *recorder, struct tl_buf *out);
/* Writes the marks, and the events up to the latest time before `limit` that no span runs across.
 * The rest stay with the recorder. INT64_MAX writes everything. */
void tl_writer_drain(struct tl_writer *writer, int64_t limit);
/* Declares the track unless that has been done, and returns its id. */
const char *tl_writer_declare(struct tl_writer *writer, uint32_t track);
void tl_writer_free(struct tl_writer *writer);
