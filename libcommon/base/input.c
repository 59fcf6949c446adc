#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/alloc.h"

enum { FIRST_READ = 64 << 10, USUAL_READ = 256 << 10 };

static _Atomic uint64_t bytes_read;

uint64_t tl_input_bytes_read(void)
{
    return bytes_read;
}

static ptrdiff_t read_descriptor(struct tl_input *input, char *out, size_t room)
{
    ssize_t count;
    while ((count = read(input->fd, out, room)) < 0)
        if (errno != EINTR)
            return tl_fail(&input->error, "%s", strerror(errno));
    bytes_read += (uint64_t)count;
    return count;
}

static void close_descriptor(struct tl_input *input)
{
    if (input->fd != STDIN_FILENO)
        close(input->fd);
}

struct tl_input *tl_input_from_memory(const char *name, struct tl_str bytes)
{
    struct tl_input *input = tl_alloc(sizeof *input);
    *input = (struct tl_input){.name = tl_format("%s", name), .fd = -1, .ended = true};
    tl_buf_add(&input->window, bytes);
    tl_buf_text(&input->window);
    return input;
}

struct tl_input *tl_input_from_producer(const char *name,
                                        ptrdiff_t (*produce)(struct tl_input *, char *, size_t),
                                        void (*release)(struct tl_input *), void *state)
{
    struct tl_input *input = tl_input_from_memory(name, TL_NO_STR);
    input->ended = false;
    input->produce = produce;
    input->release = release;
    input->state = state;
    return input;
}

struct tl_input *tl_input_from_fd(const char *name, int fd)
{
    struct tl_input *input = tl_input_from_producer(name, read_descriptor, close_descriptor, NULL);
    input->fd = fd;
    return input;
}

/* A byte-order mark and an ASCII character: the mark alone could be a binary log's first length. */
static bool is_utf16(struct tl_str head)
{
    if (head.n < 4)
        return false;
    uint32_t start = tl_load32(head.p);
    unsigned first = tl_str_starts(head, "\xFF\xFE")   ? start >> 16
                     : tl_str_starts(head, "\xFE\xFF") ? __builtin_bswap32(start) & 0xFFFF
                                                       : 0;
    return first >= '\t' && first <= '~';
}

/* False if `head` starts neither gzip nor zstd data. */
static bool find_compression(struct tl_str head, enum tl_compression *compression)
{
    uint32_t magic = head.n >= 4 ? tl_load32(head.p) : 0;
    *compression = (magic & 0xFFFFFF) == 0x088B1F ? TL_GZIP : TL_ZSTD;
    return *compression == TL_GZIP || magic == 0xFD2FB528 ||
           (magic & ~0xFU) == 0x184D2A50; /* pzstd opens with a skippable frame */
}

struct tl_input *tl_input_open(const char *path, struct tl_error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        tl_fail(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct tl_input *input = tl_input_from_fd(is_stdin ? "stdin" : path, fd);
    enum tl_compression compression;
    if (find_compression(tl_input_peek(input, 4), &compression))
        input = tl_input_decompress(input, compression);
    if (is_utf16(tl_input_peek(input, 4)))
        input = tl_input_from_utf16(input, *tl_input_peek(input, 1).p == '\xFE');
    if (tl_str_starts(tl_input_peek(input, strlen(TL_BYTE_ORDER_MARK)), TL_BYTE_ORDER_MARK))
        tl_input_skip(input, strlen(TL_BYTE_ORDER_MARK));
    return input;
}

const char *tl_input_wrapping(struct tl_str head)
{
    static const struct {
        const char *start, *cause;
    } causes[] = {
        {"\xFF\xFE", "this is UTF-32 text, or binary data that was saved as text"},
        {"PK\x03\x04", "this is a zip archive; unpack it first"},
        {"\3757zXZ", "this is compressed with xz; pipe it through xz -dc"},
        {"BZh", "this is compressed with bzip2; pipe it through bzip2 -dc"},
        {"\x04\x22\x4D\x18", "this is compressed with lz4; pipe it through lz4 -dc"},
        {"\033[", "this has terminal colours; save it without them"},
        {"version https://git-lfs", "this is a Git LFS pointer; fetch the file with git lfs pull"},
    };
    for (size_t i = 0; i < TL_COUNT(causes); i++)
        if (tl_str_starts(head, causes[i].start))
            return causes[i].cause;
    if (find_compression(head, &(enum tl_compression){0}))
        return "this is compressed twice; pipe it through zstd -dc";
    if (head.n > 262 && memcmp(head.p + 257, "ustar", 5) == 0)
        return "this is a tar archive; unpack it first";
    return NULL;
}

void tl_input_close(struct tl_input *input)
{
    if (!input)
        return;
    if (input->release)
        input->release(input);
    tl_buf_free(&input->window);
    free(input->name);
    free(input);
}

static size_t produce(struct tl_input *input, char *out, size_t room)
{
    ptrdiff_t count = input->produce(input, out, room);
    input->ended = count <= 0;
    input->failed = count < 0;
    return count > 0 ? (size_t)count : 0;
}

struct tl_str tl_input_refill(struct tl_input *input, size_t wanted)
{
    struct tl_buf *window = &input->window;
    if (!input->ended && input->skipped) {
        window->n -= input->skipped;
        memmove(window->p, window->p + input->skipped, window->n);
        input->skipped = 0;
    }
    while (!input->ended && window->n < wanted) {
        size_t room = input->offset + window->n < FIRST_READ ? FIRST_READ : USUAL_READ;
        window->n += produce(input, tl_buf_room(window, room), room);
    }
    return tl_str_after(tl_buf_text(window), input->skipped);
}

size_t tl_input_read(struct tl_input *input, char *out, size_t count)
{
    struct tl_str held = tl_input_peek(input, 0);
    size_t done = held.n = TL_MIN(held.n, count);
    tl_copy(out, held);
    input->skipped += done;
    while (done < count && !input->ended)
        done += produce(input, out + done, count - done);
    input->offset += done;
    return done;
}

bool tl_input_line(struct tl_input *input, size_t longest, struct tl_str *line)
{
    struct tl_str held = tl_input_peek(input, 1);
    const char *newline = memchr(held.p, '\n', held.n);
    while (TL_UNLIKELY(!newline) && !input->ended && held.n <= longest) {
        size_t searched = held.n;
        held = tl_input_refill(input, searched + 1);
        newline = memchr(held.p + searched, '\n', held.n - searched);
    }
    *line = newline ? tl_str_between(held.p, newline) : held;
    if (TL_UNLIKELY(line->n > longest)) {
        tl_fail(&input->error, "a line should be at most %zu bytes long", longest);
        input->ended = input->failed = true;
        input->skipped = input->window.n;
        return false;
    }
    tl_input_skip(input, line->n + (newline != NULL));
    line->n -= line->n && line->p[line->n - 1] == '\r';
    return held.n > 0;
}

bool tl_input_take_lines(struct tl_input *input, size_t size, struct tl_buf *lines)
{
    struct tl_buf *window = &input->window;
    struct tl_str held = tl_input_refill(input, 0);
    const char *newline;
    while (!(newline = memrchr(held.p, '\n', held.n)) && !input->ended && held.n < size) {
        window->n += produce(input, tl_buf_room(window, size - held.n), size - held.n);
        held = tl_buf_text(window);
    }
    if (!newline)
        return false;
    struct tl_buf emptied = {.p = lines->p, .cap = lines->cap};
    *lines = *window;
    *window = emptied;
    tl_buf_commit(lines, newline + 1);
    input->offset += lines->n;
    tl_buf_room(window, size);
    tl_buf_add(window, tl_str_after(held, lines->n));
    tl_buf_text(window);
    return true;
}
