#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"

enum { SLAB_BYTES = 2 << 20, SLAB_HEADER = 64, ALIGNMENT = 16, MALLOC_BYTES = 4 << 20 };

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
static uint64_t file_end, blocks_on_disk;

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

static uint64_t claim_disk(size_t size)
{
    pthread_mutex_lock(&file_lock);
    if (spill_fd < 0)
        spill_fd = tl_temporary_file();
    if (blocks_on_disk++ == 0) /* nothing there is wanted any more */
        file_end = 0;
    uint64_t offset = file_end;
    file_end += size;
    pthread_mutex_unlock(&file_lock);
    return offset;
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

static void transfer(bool writing, char *bytes, size_t count, uint64_t offset)
{
    for (size_t done = 0; done < count;) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writing ? pwrite(spill_fd, bytes + done, count - done, at)
                                : pread(spill_fd, bytes + done, count - done, at);
        if (moved == 0)
            errno = EIO;
        if (moved <= 0 && errno != EINTR)
            fail();
        done += moved > 0 ? (size_t)moved : 0;
    }
}

struct tl_block tl_block_store(struct tl_str bytes)
{
    struct tl_block block = {.size = bytes.n};
    pthread_mutex_lock(&memory_lock);
    claim_memory(&block);
    pthread_mutex_unlock(&memory_lock);
    if (block.memory)
        tl_copy(block.memory, bytes);
    else
        transfer(true, (char *)bytes.p, bytes.n, block.offset = claim_disk(bytes.n));
    return block;
}

void tl_block_read(const struct tl_block *block, size_t at, void *out, size_t count)
{
    if (block->memory)
        memcpy(out, block->memory + at, count);
    else
        transfer(false, out, count, block->offset + at);
}

struct tl_str tl_block_bytes(const struct tl_block *block, struct tl_buf *room)
{
    if (block->memory)
        return (struct tl_str){block->memory, block->size};
    room->n = 0;
    transfer(false, tl_buf_room(room, block->size), block->size, block->offset);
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
    } else if (block->size) {
        pthread_mutex_lock(&file_lock);
        blocks_on_disk--;
        pthread_mutex_unlock(&file_lock);
    }
    *block = (struct tl_block){0};
}
