/* The data follows the viewer as two blocks of gzip in base64, which no trace text can break out
 * of: "data", and "details" with a line for each span, unpacked only when one is selected. */
#include "html/page.h"

#include <isa-l/igzip_lib.h>

#include "base/base64.h"
#include "base/clock.h"
#include "html/data.h"

static const unsigned char viewer[] = {
#include "viewer.inc"
};

#define LARGEST_PAGE 10000000
#define ROOM_FOR_GZIP ((LARGEST_PAGE - sizeof viewer - 1024) / 4 * 3)
#define MOST_DETAIL_BYTES (32U << 20)
#define MOST_HALVINGS 24
#define CHUNK (1U << 20)

static void compress(struct tl_buf *gzip, struct tl_str text)
{
    struct isal_zstream *stream = tl_alloc(sizeof *stream);
    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 1;
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->level_buf = tl_alloc(stream->level_buf_size);
    gzip->n = 0;
    while (stream->internal_state.state != ZSTATE_END) {
        if (!stream->avail_in) {
            stream->next_in = (uint8_t *)text.p;
            stream->avail_in = (uint32_t)TL_MIN(text.n, CHUNK);
            text = tl_str_after(text, stream->avail_in);
            stream->end_of_stream = text.n == 0;
        }
        stream->next_out = (uint8_t *)tl_buf_room(gzip, CHUNK);
        stream->avail_out = CHUNK;
        isal_deflate(stream);
        tl_buf_commit(gzip, (char *)stream->next_out);
    }
    free(stream->level_buf);
    free(stream);
}

static void put_block(struct tl_buf *out, const char *id, struct tl_str bytes)
{
    tl_buf_printf(out, "<script type=\"application/gzip\" id=\"%s\">", id);
    tl_base64_encode(out, bytes);
    tl_buf_puts(out, "</script>\n");
}

/* The shortest of a span's durations at which the details of all as long or longer fit. */
static int64_t shortest_with_details(const struct tl_html_data *data, size_t budget)
{
    size_t bytes_by_doubling[65] = {0}, bytes = 0;
    TL_EACH (detail, data->details)
        if (detail->json.n <= budget / 16)
            bytes_by_doubling[detail->dur > 0 ? 64 - __builtin_clzll((uint64_t)detail->dur) : 0] +=
                detail->json.n;
    for (int doubling = 63; doubling >= 0; doubling--)
        if ((bytes += bytes_by_doubling[doubling]) > budget)
            return doubling < 63 ? INT64_C(1) << doubling : INT64_MAX;
    return INT64_MIN;
}

/* A line is empty if the span has no details, and "-" if they were left out. */
static void pack_details(const struct tl_html_data *data, struct tl_buf *gzip, size_t room)
{
    struct tl_buf lines = {0};
    size_t budget = data->unbounded ? SIZE_MAX : MOST_DETAIL_BYTES;
    do {
        int64_t shortest = shortest_with_details(data, budget);
        lines.n = 0;
        TL_EACH (detail, data->details) {
            bool fits = detail->dur >= shortest && detail->json.n <= budget / 16;
            tl_buf_line(&lines, fits || !detail->json.n ? detail->json : TL_STR("-"));
        }
        compress(gzip, tl_buf_text(&lines));
        budget = TL_MIN(budget, lines.n) / 2;
    } while (!data->unbounded && gzip->n > room && budget);
    tl_buf_free(&lines);
}

/* A live page looks for its successor by loading its own file in a frame. */
static void put_viewer(struct tl_buf *out, bool is_live)
{
    struct tl_str page = {(const char *)viewer, sizeof viewer};
    const char *policy = tl_str_find(page, "script-src"), *probe = tl_str_find(page, "<script>");
    tl_buf_add(out, tl_str_between(page.p, policy));
    tl_buf_puts(out, is_live ? "frame-src 'self' file:; " : "");
    tl_buf_add(out, tl_str_between(policy, probe));
    if (is_live)
        tl_buf_printf(out, "<template id=\"revision\" title=\"%lld\"></template>\n",
                      (long long)tl_clock_ns());
    tl_buf_add(out, tl_str_between(probe, page.p + page.n));
}

void tl_html_write(struct tl_results *results, struct tl_buf *out)
{
    struct tl_buf gzip = {0};
    struct tl_html_data data;
    tl_html_add_graph(results);
    for (unsigned halvings = 0;; halvings++) {
        data = (struct tl_html_data){.results = results, .halvings = halvings};
        tl_html_data_write(&data);
        compress(&gzip, tl_buf_text(&data.json));
        /* A quarter of the room is kept for details. */
        if (data.unbounded || gzip.n <= ROOM_FOR_GZIP / 4 * 3 || halvings == MOST_HALVINGS)
            break;
        tl_html_data_free(&data);
    }
    put_viewer(out, results->provisional);
    put_block(out, "data", tl_buf_text(&gzip));
    pack_details(&data, &gzip, ROOM_FOR_GZIP - TL_MIN(gzip.n, ROOM_FOR_GZIP));
    put_block(out, "details", tl_buf_text(&gzip));
    tl_buf_puts(out, "</body>\n</html>\n");
    tl_html_data_free(&data);
    tl_buf_free(&gzip);
}
