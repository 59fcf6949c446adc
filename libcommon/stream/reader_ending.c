/* Whether the input was whole, and how that is passed on. */
#include "base/json_write.h"
#include "base/output.h"
#include "stream/reader.h"
#include "stream/scout.h"

static bool has_ended(const struct tl_reader *reader)
{
    return !reader->input && !reader->paths_left;
}

static int64_t unclosed_streams(const struct tl_reader *reader)
{
    return has_ended(reader) ? reader->open_streams : 0;
}

bool tl_reader_partial(const struct tl_reader *reader)
{
    return reader->incomplete || reader->damaged_lines || unclosed_streams(reader);
}

bool tl_reader_excerpt(const struct tl_reader *reader)
{
    return reader->labelled ||
           ((!reader->framed || reader->unframed_events) && !reader->interrupted);
}

static void write_problem(struct tl_buf *out, const char *what, int64_t count, const char *message)
{
    tl_record_open(out, "problem");
    tl_put_word(out, "what", what);
    tl_put_int(out, "count", count);
    tl_put_word(out, "message", message);
    tl_put_bool(out, "damage", true);
    tl_record_close(out);
}

#define NEVER_CLOSED "the stream was never closed: it was cut short, or an earlier tool stopped"

void tl_reader_write_ending(const struct tl_reader *reader, struct tl_buf *out)
{
    int64_t unclosed = unclosed_streams(reader);
    tl_buf_add(out, (struct tl_str){reader->implied.p, reader->implied.n});
    if (tl_reader_excerpt(reader))
        tl_buf_line(out, TL_STR("{\"type\":\"excerpt\"}"));
    if (reader->damaged_lines)
        write_problem(out, "damaged_stream", reader->damaged_lines, reader->damage.text);
    if (unclosed)
        write_problem(out, "unclosed_stream", unclosed, NEVER_CLOSED);
    if (!reader->damaged_lines || unclosed)
        tl_buf_add(out, (struct tl_str){reader->held_end.p, reader->held_end.n});
    for (int64_t i = 0; i < TL_MAX(unclosed, reader->damaged_lines > 0); i++) {
        tl_record_open(out, "stream_end");
        tl_put_bool(out, "complete", false);
        if (unclosed || reader->interrupted)
            tl_put_bool(out, "interrupted", true);
        tl_record_close(out);
    }
}

int tl_reader_close(struct tl_reader *reader, struct tl_buf *out)
{
    bool partial = tl_reader_partial(reader);
    if (unclosed_streams(reader))
        tl_warn(NEVER_CLOSED "; the result is partial");
    else if (partial)
        tl_warn("the input is incomplete, so the result is partial");
    if (out && partial &&
        (reader->interrupted || unclosed_streams(reader) || !reader->catalog.sources.all.n))
        tl_output_close_unless_replacing(out);
    else if (out)
        tl_output_close(out);
    tl_scout_free(reader->scout);
    tl_input_close(reader->input);
    tl_catalog_free(&reader->catalog);
    free(reader->own.parses);
    free(reader->parser.recents);
    tl_buf_free(&reader->parser.scratch);
    tl_fields_free(&reader->fields);
    tl_buf_free(&reader->implied);
    tl_buf_free(&reader->assembled);
    tl_buf_free(&reader->scratch);
    tl_buf_free(&reader->held_end);
    return partial ? TL_EXIT_FAILED : TL_EXIT_OK;
}
