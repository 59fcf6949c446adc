/* The process's memory budget for bulk data, and the private, unlinked file that takes the rest.
 * Safe to use from any thread. A failure ends the process with status 1. */
#pragma once

#include "base/buf.h"

/* Until this is called, the budget is 128 MiB. */
void tl_spill_set_budget(size_t bytes);

/* Bytes kept in memory while the budget lasts, else on disk. */
struct tl_block {
    char *memory; /* aligned and padded; NULL when on disk */
    struct tl_slab *slab;
    uint32_t *extents;     /* of the file */
    size_t size, released; /* bytes, and extents that have been given back */
};

struct tl_block tl_block_store(struct tl_str bytes);
/* Copies `count` bytes out. They and those before them cannot be read again. */
void tl_block_take(struct tl_block *block, size_t at, void *out, size_t count);
/* All of it, padded. It is read into `room` if it is on disk. */
struct tl_str tl_block_bytes(const struct tl_block *block, struct tl_buf *room);
void tl_block_free(struct tl_block *block);

/* TMPDIR, or else /tmp. */
const char *tl_temporary_folder(void);
/* An unlinked file in TMPDIR, for a caller that needs a descriptor of its own. */
int tl_temporary_file(void);
