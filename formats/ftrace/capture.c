#include "ftrace/capture.h"

#include "base/simd.h"
#include "format.h"

enum { LONGEST_PROGRESS_TEXT = 4096 };

size_t ftrace_atrace_header(struct tl_str head)
{
    const char *end = head.p + head.n;
    const char *p =
        tl_str_find((struct tl_str){head.p, TL_MIN(head.n, LONGEST_PROGRESS_TEXT)}, "TRACE:");
    if (!p || (p > head.p && p[-1] != '\n' && !tl_str_starts(head, "capturing trace")))
        return 0;
    for (p += strlen("TRACE:"); p < end && *p == '\r';)
        p++;
    return p < end && *p == '\n' ? (size_t)(p + 1 - head.p) : 0;
}

/* Old adb shells put one or two CRs before every LF, compressed data included. */
struct terminal {
    struct tl_input *inner;
    size_t returns;
};

static ptrdiff_t produce_untranslated(struct tl_input *input, char *out, size_t room)
{
    struct terminal *terminal = input->state;
    struct tl_str held = tl_input_peek(terminal->inner, room + terminal->returns);
    size_t from = 0, to = 0;
    for (; from < held.n && from < room; from++) {
        if (strspn(held.p + from, "\r") == terminal->returns &&
            held.p[from + terminal->returns] == '\n')
            from += terminal->returns;
        out[to++] = held.p[from];
    }
    tl_input_skip(terminal->inner, from);
    return to || !terminal->inner->failed
               ? (ptrdiff_t)to
               : tl_fail(&input->error, "%s", terminal->inner->error.text);
}

static void release_terminal(struct tl_input *input)
{
    tl_input_close(((struct terminal *)input->state)->inner);
    free(input->state);
}

static struct tl_input *undo_terminal(struct tl_input *inner, size_t returns)
{
    struct terminal *terminal = tl_alloc(sizeof *terminal);
    *terminal = (struct terminal){inner, returns};
    return tl_input_from_producer(inner->name, produce_untranslated, release_terminal, terminal);
}

struct tl_input *ftrace_unwrap_atrace(struct tl_input *input, uint64_t *lines)
{
    enum { ZLIB_METHOD = 0x78, ZLIB_CHECK = 31 };
    struct tl_str head = tl_input_peek(input, TL_SNIFF_BYTES);
    size_t length = ftrace_atrace_header(head), returns = 0;
    if (!length)
        return input;
    while (head.p[length - 2 - returns] == '\r')
        returns++;
    *lines = tl_count_byte((struct tl_str){head.p, length}, '\n');
    tl_input_skip(input, length);
    if (head.p[length] != ZLIB_METHOD ||
        (ZLIB_METHOD << 8 | (unsigned char)head.p[length + 1]) % ZLIB_CHECK)
        return input;
    return tl_input_decompress(returns ? undo_terminal(input, returns) : input, TL_ZLIB);
}
