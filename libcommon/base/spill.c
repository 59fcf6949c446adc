#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"

enum {
    SLAB_BYTES = 2 << 20,
    SLAB_HEADER = 64,
    ALIGNMENT = 16,
    EXTENT_BYTES = 32 << 10,
    MALLOC_BYTES = 4 << 20
};

/* Small totals come from malloc. Beyond that, blocks share huge pages, because faulting in a
 * hundred megabytes by the small page costs as much as sorting them. */
struct tl_slab {
    size_t used, blocks;
    struct tl_slab *next_spare;
};

static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t budget = 96U << 20, in_memory;
static struct tl_slab *open_slab, *spare_slabs;

/* One file for the whole process, so that thousands of sources need one descriptor. */
static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static int spill_fd = -1;
static uint32_t extent_count;
/* Using these again is quicker than growing the file, as they are in the page cache already. */
static TL_VEC(uint32_t) free_extents;

void tl_spill_set_budget(size_t bytes)
{
    budget = bytes - TL_MIN(bytes / 2, 32U << 20); /* the rest is for batches, buffers and names */
}

const char *tl_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static _Noreturn void fail(void)
{
    tl_die(TL_EXIT_FAILED, "cannot use a temporary file in %s: %s; set TMPDIR or raise --memory",
           tl_temporary_folder(), strerror(errno));
}

int tl_temporary_file(void)
{
    char *path = tl_format("%s/tracelines.XXXXXX", tl_temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || unlink(path) < 0)
        fail();
    free(path);
    return fd;
}

static size_t extents_in(size_t bytes)
{
    return (bytes + EXTENT_BYTES - 1) / EXTENT_BYTES;
}

static void claim_disk(struct tl_block *block)
{
    block->extents = tl_alloc(extents_in(block->size) * sizeof *block->extents);
    pthread_mutex_lock(&file_lock);
    if (spill_fd < 0)
        spill_fd = tl_temporary_file();
    for (size_t i = 0; i < extents_in(block->size); i++)
        block->extents[i] = free_extents.n ? free_extents.at[--free_extents.n] : extent_count++;
    pthread_mutex_unlock(&file_lock);
}

/* Up to, but not including, extent `end`. */
static void release_disk(struct tl_block *block, size_t end)
{
    if (end <= block->released)
        return;
    pthread_mutex_lock(&file_lock);
    for (size_t i = end; i-- > block->released;)
        *TL_APPEND(free_extents) = block->extents[i];
    pthread_mutex_unlock(&file_lock);
    block->released = end;
}

static void release_slab(struct tl_slab *slab)
{
    if (slab && --slab->blocks == 0) {
        slab->next_spare = spare_slabs;
        spare_slabs = slab;
    }
}

static struct tl_slab *map_slab(void)
{
    char *region = mmap(NULL, 2 * (size_t)SLAB_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)region % SLAB_BYTES;
    munmap(region, before);
    munmap(region + before + SLAB_BYTES, SLAB_BYTES - before);
    madvise(region + before, SLAB_BYTES, MADV_HUGEPAGE);
    in_memory += SLAB_BYTES;
    return (struct tl_slab *)(region + before);
}

static struct tl_slab *take_slab(void)
{
    struct tl_slab *slab = spare_slabs;
    if (slab)
        spare_slabs = slab->next_spare;
    else if (in_memory + SLAB_BYTES <= budget)
        slab = map_slab();
    if (slab)
        *slab = (struct tl_slab){.used = SLAB_HEADER, .blocks = 1}; /* being open counts as one */
    return slab;
}

static void claim_memory(struct tl_block *block)
{
    size_t size = block->size + TL_PAD;
    if (in_memory + size <= MALLOC_BYTES || size > SLAB_BYTES - SLAB_HEADER) {
        if (in_memory + size <= budget) {
            in_memory += size;
            block->memory = tl_realloc(NULL, size);
        }
        return;
    }
    if (open_slab && open_slab->used + size > SLAB_BYTES) {
        release_slab(open_slab);
        open_slab = NULL;
    }
    if (!open_slab && !(open_slab = take_slab()))
        return;
    block->slab = open_slab;
    block->memory = (char *)open_slab + open_slab->used;
    open_slab->used += (block->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    open_slab->blocks++;
}

/* Moves `count` bytes from place `at` in the block on, neighbouring extents in one call. */
static void transfer(const struct tl_block *block, bool writing, char *bytes, size_t at,
                     size_t count)
{
    for (size_t end = at + count; at < end;) {
        size_t first = at / EXTENT_BYTES, next = first + 1;
        while (next * EXTENT_BYTES < end && block->extents[next] == block->extents[next - 1] + 1)
            next++;
        size_t size = TL_MIN(next * EXTENT_BYTES, end) - at;
        off_t offset = (off_t)block->extents[first] * EXTENT_BYTES + (off_t)(at % EXTENT_BYTES);
        ssize_t moved =
            writing ? pwrite(spill_fd, bytes, size, offset) : pread(spill_fd, bytes, size, offset);
        if (moved == 0)
            errno = EIO;
        if (moved <= 0 && errno != EINTR)
            fail();
        bytes += TL_MAX(moved, 0);
        at += (size_t)TL_MAX(moved, 0);
    }
}

struct tl_block tl_block_store(struct tl_str bytes)
{
    struct tl_block block = {.size = bytes.n};
    pthread_mutex_lock(&memory_lock);
    claim_memory(&block);
    pthread_mutex_unlock(&memory_lock);
    if (block.memory) {
        tl_copy(block.memory, bytes);
    } else {
        claim_disk(&block);
        transfer(&block, true, (char *)bytes.p, 0, bytes.n);
    }
    return block;
}

void tl_block_take(struct tl_block *block, size_t at, void *out, size_t count)
{
    if (block->memory) {
        memcpy(out, block->memory + at, count);
        return;
    }
    transfer(block, false, out, at, count);
    release_disk(block, (at + count) / EXTENT_BYTES);
}

struct tl_str tl_block_bytes(const struct tl_block *block, struct tl_buf *room)
{
    if (block->memory)
        return (struct tl_str){block->memory, block->size};
    room->n = 0;
    transfer(block, false, tl_buf_room(room, block->size), 0, block->size);
    return (struct tl_str){room->p, block->size};
}

void tl_block_free(struct tl_block *block)
{
    if (block->memory) {
        pthread_mutex_lock(&memory_lock);
        release_slab(block->slab);
        in_memory -= block->slab ? 0 : block->size + TL_PAD;
        pthread_mutex_unlock(&memory_lock);
        free(block->slab ? NULL : block->memory);
    } else {
        release_disk(block, extents_in(block->size));
        free(block->extents);
    }
    *block = (struct tl_block){0};
}
