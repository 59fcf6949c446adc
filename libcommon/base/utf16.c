/* An input that reads UTF-16, which PowerShell's > writes, as UTF-8. */
#include <errno.h>
#include <iconv.h>

#include "base/alloc.h"
#include "base/input.h"

enum { LONGEST_CHARACTER = 4 };

struct converter {
    struct tl_input *inner;
    iconv_t iconv;
    struct tl_buf converted;
    size_t given; /* of `converted` */
};

/* Converts into a buffer of its own, because `room` may hold less than one character. */
static ptrdiff_t produce(struct tl_input *input, char *out, size_t room)
{
    struct converter *state = input->state;
    struct tl_buf *converted = &state->converted;
    if (state->given == converted->n) {
        struct tl_str held = tl_input_peek(state->inner, LONGEST_CHARACTER);
        size_t unread = held.n, space = 2 * held.n;
        converted->n = state->given = 0;
        char *from = (char *)held.p, *to = tl_buf_room(converted, space);
        iconv(state->iconv, &from, &unread, &to, &space);
        tl_buf_commit(converted, to);
        tl_input_skip(state->inner, held.n - unread);
        if (!converted->n && (held.n || state->inner->failed))
            return tl_fail(&input->error, "%s",
                           state->inner->failed ? state->inner->error.text
                                                : "the UTF-16 text has a broken character");
    }
    struct tl_str part = {converted->p + state->given, TL_MIN(room, converted->n - state->given)};
    tl_copy(out, part);
    state->given += part.n;
    return (ptrdiff_t)part.n;
}

static void release(struct tl_input *input)
{
    struct converter *state = input->state;
    tl_input_close(state->inner);
    iconv_close(state->iconv);
    tl_buf_free(&state->converted);
    free(state);
}

struct tl_input *tl_input_from_utf16(struct tl_input *inner, bool is_big_endian)
{
    struct converter *state = tl_alloc(sizeof *state);
    state->inner = inner;
    state->iconv = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)state->iconv == -1)
        tl_die(TL_EXIT_FAILED, "%s: cannot convert UTF-16: %s", inner->name, strerror(errno));
    return tl_input_from_producer(inner->name, produce, release, state);
}
