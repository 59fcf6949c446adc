#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"

static size_t budget = TL_DEFAULT_MEMORY;
static _Atomic size_t in_memory;

/* One file for the whole process, so that thousands of sources need one descriptor. */
static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static int spill_fd = -1;
static uint64_t file_end, blocks_on_disk;

void tl_spill_set_budget(size_t bytes)
{
    budget = bytes;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static _Noreturn void fail(void)
{
    tl_die(TL_EXIT_FAILED, "cannot use a temporary file in %s: %s; set TMPDIR or raise --memory",
           temporary_folder(), strerror(errno));
}

int tl_temporary_file(void)
{
    char *path = tl_format("%s/tracelines.XXXXXX", temporary_folder());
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

struct tl_block tl_block_store(struct tl_str bytes)
{
    struct tl_block block = {.size = bytes.n};
    if ((in_memory += bytes.n) <= budget) {
        block.memory = tl_realloc(NULL, bytes.n + TL_PAD);
    } else {
        in_memory -= bytes.n;
        block.offset = claim_disk(bytes.n);
    }
    tl_block_write(&block, 0, bytes.p, bytes.n);
    return block;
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

void tl_block_read(const struct tl_block *block, size_t at, void *out, size_t count)
{
    if (block->memory)
        memcpy(out, block->memory + at, count);
    else
        transfer(false, out, count, block->offset + at);
}

void tl_block_write(struct tl_block *block, size_t at, const void *bytes, size_t count)
{
    if (block->memory)
        memcpy(block->memory + at, bytes, count);
    else
        transfer(true, (char *)bytes, count, block->offset + at);
}

void tl_block_free(struct tl_block *block)
{
    if (block->memory) {
        in_memory -= block->size;
        free(block->memory);
    } else if (block->size) {
        pthread_mutex_lock(&file_lock);
        blocks_on_disk--;
        pthread_mutex_unlock(&file_lock);
    }
    *block = (struct tl_block){0};
}
