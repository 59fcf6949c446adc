/* Standard output, or a file that appears whole or not at all. A failed write ends the process
 * with status 1 and leaves an existing file as it was. */
#pragma once

#include "base/buf.h"

/* Attaches `buf` to the file at `path`, or to standard output if `path` is NULL or "-". A name
 * that ends in .gz is compressed. */
void tl_output_open(struct tl_buf *buf, const char *path);
/* Attaches `buf` to a function of this process, which gets padded bytes whenever `buf` drains. */
void tl_output_open_function(struct tl_buf *buf, void (*take)(void *context, struct tl_str bytes),
                             void *context);
bool tl_output_is_function(const struct tl_buf *buf);
void tl_output_write(struct tl_output *output, struct tl_str bytes);
/* From now on a failed write drops what follows, and the process ends only on closing. */
void tl_output_outlast_failure(struct tl_buf *buf);
/* Flushes, puts the file in place and frees `buf`. */
void tl_output_close(struct tl_buf *buf);
/* For a result not worth an earlier one: as tl_output_close, but an existing file is kept. */
void tl_output_close_unless_replacing(struct tl_buf *buf);

/* Ends the process with a usage error if `output_path`, or standard output if that is NULL, is the
 * file that `input_path` names. */
void tl_output_refuse_input(const char *output_path, const char *input_path);
