/* Inputs that decompress another input: gzip and zlib through ISA-L, zstd through libzstd. */
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"
#include "base/input.h"

enum { LARGEST_ZSTD_WINDOW_LOG = 31, LARGEST_STEP = 1 << 30, LONGEST_HEADER = 128 << 10 };
enum { MOST_EXPANSION = 1000, EXPANDED_FREELY = 256 << 20 };

struct decompressor {
    struct tl_input *inner;
    enum tl_compression compression;
    struct inflate_state *inflate;
    ZSTD_DStream *zstd;
    size_t zstd_wants; /* to finish its block; 0 between frames */
    uint64_t start, produced;
    bool broken;
};

static ptrdiff_t cut_short(struct tl_input *input)
{
    const struct tl_input *inner = ((struct decompressor *)input->state)->inner;
    return tl_fail(&input->error, "%s",
                   inner->failed ? inner->error.text : "the compressed data is cut short");
}

static void start_member(struct decompressor *state)
{
    isal_inflate_init(state->inflate);
    state->inflate->crc_flag = state->compression == TL_GZIP ? ISAL_GZIP : ISAL_ZLIB;
}

/* As gzip does, reads on through concatenated members and ignores padding after the last. */
static ptrdiff_t find_next_member(struct tl_input *input)
{
    struct decompressor *state = input->state;
    if (state->compression != TL_GZIP)
        return 0;
    struct tl_str rest;
    while ((rest = tl_input_peek(state->inner, 1)).n && !*rest.p)
        tl_input_skip(state->inner, 1);
    if (!rest.n)
        return state->inner->failed ? cut_short(input) : 0;
    if (*rest.p != 0x1F)
        return tl_fail(&input->error, "the gzip data is followed by other bytes");
    start_member(state);
    return 1;
}

static ptrdiff_t produce_inflated(struct tl_input *input, char *out, size_t room)
{
    struct decompressor *state = input->state;
    struct inflate_state *inflate = state->inflate;
    while (!state->broken) {
        if (inflate->block_state == ISAL_BLOCK_FINISH) {
            ptrdiff_t found = find_next_member(input);
            if (found <= 0)
                return found;
        }
        /* ISA-L loses its place in a gzip header that arrives in pieces. */
        struct tl_str held =
            tl_input_peek(state->inner, inflate->wrapper_flag ? 1 : LONGEST_HEADER);
        inflate->next_in = (uint8_t *)held.p;
        inflate->avail_in = (uint32_t)TL_MIN(held.n, LARGEST_STEP);
        inflate->next_out = (uint8_t *)out;
        inflate->avail_out = (uint32_t)TL_MIN(room, LARGEST_STEP);
        state->broken = isal_inflate(inflate) != ISAL_DECOMP_OK;
        tl_input_skip(state->inner, (size_t)((char *)inflate->next_in - held.p));
        if ((char *)inflate->next_out > out)
            return (char *)inflate->next_out - out;
        if (!held.n && !state->broken && inflate->block_state != ISAL_BLOCK_FINISH)
            return cut_short(input);
    }
    return tl_fail(&input->error, "the compressed data is corrupt");
}

static ptrdiff_t zstd_failed(struct tl_input *input, size_t result)
{
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_dictionary_wrong)
        return tl_fail(&input->error, "the compressed data needs a dictionary; use zstd -dc -D");
    if (code == ZSTD_error_memory_allocation)
        return tl_fail(&input->error, "the compressed data needs more memory than there is");
    return tl_fail(&input->error, "the compressed data is corrupt: %s", ZSTD_getErrorName(result));
}

static ptrdiff_t produce_zstd(struct tl_input *input, char *out, size_t room)
{
    struct decompressor *state = input->state;
    for (;;) {
        struct tl_str held = tl_input_peek(state->inner, 1);
        if (!held.n && !state->zstd_wants)
            return state->inner->failed ? cut_short(input) : 0;
        /* A call that fails hands over nothing, so each gets one block at most. */
        ZSTD_inBuffer from = {held.p, TL_MIN(held.n, TL_MAX(state->zstd_wants, 1)), 0};
        ZSTD_outBuffer to = {out, room, 0};
        size_t result = ZSTD_decompressStream(state->zstd, &to, &from);
        if (ZSTD_isError(result))
            return zstd_failed(input, result);
        tl_input_skip(state->inner, from.pos);
        state->zstd_wants = result;
        if (to.pos)
            return (ptrdiff_t)to.pos;
        if (!held.n && state->zstd_wants)
            return cut_short(input);
    }
}

bool tl_input_expands_sanely(uint64_t packed, uint64_t unpacked, struct tl_error *error)
{
    if (unpacked <= EXPANDED_FREELY || unpacked / MOST_EXPANSION <= packed)
        return true;
    tl_fail(error, "compressed data should expand at most 1,000 times; if this is a trace, "
                   "decompress it first");
    return false;
}

static ptrdiff_t produce(struct tl_input *input, char *out, size_t room)
{
    struct decompressor *state = input->state;
    if (!tl_input_expands_sanely(state->inner->offset - state->start, state->produced,
                                 &input->error))
        return -1;
    ptrdiff_t count = (state->zstd ? produce_zstd : produce_inflated)(input, out, room);
    state->produced += (uint64_t)TL_MAX(count, 0);
    return count;
}

static void release(struct tl_input *input)
{
    struct decompressor *state = input->state;
    tl_input_close(state->inner);
    ZSTD_freeDStream(state->zstd);
    free(state->inflate);
    free(state);
}

struct tl_input *tl_input_decompress(struct tl_input *inner, enum tl_compression compression)
{
    struct decompressor *state = tl_alloc(sizeof *state);
    *state =
        (struct decompressor){.inner = inner, .compression = compression, .start = inner->offset};
    if (compression == TL_ZSTD) {
        if (!(state->zstd = ZSTD_createDStream()))
            tl_die(TL_EXIT_FAILED, "out of memory");
        ZSTD_DCtx_setParameter(state->zstd, ZSTD_d_windowLogMax, LARGEST_ZSTD_WINDOW_LOG);
    } else {
        state->inflate = tl_alloc(sizeof *state->inflate);
        start_member(state);
    }
    return tl_input_from_producer(inner->name, produce, release, state);
}
