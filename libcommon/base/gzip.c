#include "base/gzip.h"

#include <isa-l/igzip_lib.h>

#include "base/alloc.h"

enum { BLOCK_BYTES = 256 << 10 };

struct tl_gzip {
    void (*take)(void *context, struct tl_str bytes);
    void *context;
    struct isal_zstream stream;
    size_t held;
    char block[BLOCK_BYTES], packed[BLOCK_BYTES];
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
};

struct tl_gzip *tl_gzip_new(void (*take)(void *context, struct tl_str bytes), void *context)
{
    struct tl_gzip *gzip = tl_alloc(sizeof *gzip);
    gzip->take = take;
    gzip->context = context;
    isal_deflate_init(&gzip->stream);
    gzip->stream.gzip_flag = IGZIP_GZIP;
    gzip->stream.level = 1;
    gzip->stream.level_buf = gzip->tables;
    gzip->stream.level_buf_size = sizeof gzip->tables;
    return gzip;
}

static void pack_block(struct tl_gzip *gzip)
{
    struct isal_zstream *stream = &gzip->stream;
    stream->next_in = (uint8_t *)gzip->block;
    stream->avail_in = (uint32_t)gzip->held;
    do {
        stream->next_out = (uint8_t *)gzip->packed;
        stream->avail_out = sizeof gzip->packed;
        isal_deflate(stream); /* it fails only on wrong settings */
        gzip->take(gzip->context, tl_str_between(gzip->packed, (char *)stream->next_out));
    } while (stream->end_of_stream ? stream->internal_state.state != ZSTATE_END : stream->avail_in);
    gzip->held = 0;
}

void tl_gzip_add(struct tl_gzip *gzip, struct tl_str text)
{
    while (text.n) {
        size_t count = TL_MIN(text.n, sizeof gzip->block - gzip->held);
        memcpy(gzip->block + gzip->held, text.p, count);
        gzip->held += count;
        text = tl_str_after(text, count);
        if (gzip->held == sizeof gzip->block)
            pack_block(gzip);
    }
}

void tl_gzip_finish(struct tl_gzip *gzip)
{
    gzip->stream.end_of_stream = 1;
    pack_block(gzip);
}
