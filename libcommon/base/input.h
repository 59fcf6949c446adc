/* Bytes from a file, a pipe or memory, decompressed if need be, seen through a sliding window. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"

#define TL_BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum tl_compression { TL_GZIP, TL_ZLIB, TL_ZSTD };

struct tl_input {
    char *name;      /* for messages */
    int fd;          /* -1 unless the bytes come straight from a descriptor */
    uint64_t offset; /* of the window's first byte, after decompression */
    bool ended;
    bool failed; /* ended early, for the reason in `error`; what came before is good */
    struct tl_error error;

    struct tl_buf window;
    size_t skipped;
    /* Returns 0 at the end, and -1 with `error` filled in on failure. */
    ptrdiff_t (*produce)(struct tl_input *input, char *out, size_t room);
    void (*release)(struct tl_input *input);
    void *state;
};

/* "-" is standard input. Whole-file gzip and zstd are undone, UTF-16 becomes UTF-8, and a
 * byte-order mark is passed. NULL on failure. */
struct tl_input *tl_input_open(const char *path, struct tl_error *error);
/* Takes over `fd`, and leaves its bytes as they are. */
struct tl_input *tl_input_from_fd(const char *name, int fd);
/* Copies `bytes`. */
struct tl_input *tl_input_from_memory(const char *name, struct tl_str bytes);
/* `state` is for the two functions, as in struct tl_input. */
struct tl_input *tl_input_from_producer(const char *name,
                                        ptrdiff_t (*produce)(struct tl_input *, char *, size_t),
                                        void (*release)(struct tl_input *), void *state);
/* Takes over `inner`. */
struct tl_input *tl_input_from_utf16(struct tl_input *inner, bool is_big_endian);
/* Takes over `inner` and decompresses what is left of it. */
struct tl_input *tl_input_decompress(struct tl_input *inner, enum tl_compression compression);
void tl_input_close(struct tl_input *input);

/* What the user must undo before an input that starts with `head` can be read, or NULL. */
const char *tl_input_wrapping(struct tl_str head);
/* False, with `error` filled in, if `packed` bytes have grown more than those of any trace do. */
bool tl_input_expands_sanely(uint64_t packed, uint64_t unpacked, struct tl_error *error);

struct tl_str tl_input_refill(struct tl_input *input, size_t wanted);

/* The window: at least `wanted` bytes unless the input ends first, followed by a NUL and padding.
 * Borrowed until the next peek or read. Memory is taken as bytes arrive, so `wanted` may be a
 * length that the input only claims. */
TL_INLINE struct tl_str tl_input_peek(struct tl_input *input, size_t wanted)
{
    size_t held = input->window.n - input->skipped;
    if (TL_UNLIKELY(held < wanted))
        return tl_input_refill(input, wanted);
    return (struct tl_str){input->window.p + input->skipped, held};
}

/* `count` is at most what the last peek returned. */
TL_INLINE void tl_input_skip(struct tl_input *input, size_t count)
{
    input->skipped += count;
    input->offset += count;
}

/* Copies the next `count` bytes, or fewer at the end, and returns how many. */
size_t tl_input_read(struct tl_input *input, char *out, size_t count);

/* The next line without its LF or CR LF; the last needs neither. False at the end, or with
 * `failed` set if a line is longer than `longest`. */
bool tl_input_line(struct tl_input *input, size_t longest, struct tl_str *line);

/* Puts whole lines in place of the contents of `lines`: those that are held, or else that come with
 * the next `size` bytes at most. False, taking nothing, if no line ends among them. */
bool tl_input_take_lines(struct tl_input *input, size_t size, struct tl_buf *lines);

/* Bytes read from descriptors by this process so far, for the progress bar. */
uint64_t tl_input_bytes_read(void);
