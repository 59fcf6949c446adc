/* The one NDJSON reader. It keeps the catalog, and decides whether the input was whole.
 *
 * A line is only classified here; events.h and tl_reader_fields parse it for whoever wants it. */
#pragma once

#include "base/input.h"
#include "stream/stretch.h"

#define TL_LONGEST_RECORD (1U << 30)

/* Borrowed until the next read. */
struct tl_record {
    enum tl_record_kind kind;
    struct tl_str type;
    struct tl_str line;  /* padded, without its newline */
    const char *members; /* the comma after `type` if that comes first, else the opening brace */
    bool rejected;
};

struct tl_reader {
    struct tl_catalog catalog;
    /* Declarations made up from an excerpt's joined fields, and a stream_end that turned out not
     * to be the last. Whoever passes records on writes these first. */
    struct tl_buf implied;
    bool live; /* the stream comes from a listener, so Ctrl-C is for tl-decode to act on */
    struct tl_input *input;
    struct tl_buf *flush_when_live; /* flushed before waiting for more of a live stream */

    /* Unless NULL, called between records whenever reading the next may have to wait. */
    void (*before_reading)(void *context, int fd);
    void *context;

    char **paths;
    size_t paths_left;
    uint64_t line_number, records_in_file;
    struct tl_scout *scout;
    uint64_t scout_from;        /* the offset in the input */
    struct tl_stretch *stretch; /* the scout's or our own */
    struct tl_stretch own;      /* empty while the current record is in no stretch */
    size_t taken;               /* of its events */
    unsigned wanted_kinds;      /* a bit for each kind of event that was ever parsed */
    unsigned prepared_kinds;    /* and that was in this stretch */
    struct tl_event_parser parser;
    struct tl_record record;
    struct tl_fields fields;
    bool fields_parsed;
    struct tl_buf assembled, scratch, held_end;
    int64_t open_streams, damaged_lines;
    bool framed, unframed_events, labelled, incomplete, interrupted;
    struct tl_error damage;
};

/* Reads the files in turn; "-" is standard input. `paths` is borrowed. */
void tl_reader_open(struct tl_reader *reader, char **paths, size_t count);
struct tl_record *tl_reader_read_on(struct tl_reader *reader);

TL_INLINE struct tl_record *tl_reader_take_event(struct tl_reader *reader)
{
    enum tl_record_kind kind = reader->stretch->kinds[reader->taken];
    struct tl_str line = reader->stretch->lines[reader->taken++];
    const char *members = line.p + tl_event_openings[kind].n;
    reader->record = (struct tl_record){
        kind, tl_str_between(line.p + strlen(TL_TYPE_FIRST), members - 1), line, members, false};
    reader->fields_parsed = false;
    reader->line_number++;
    return &reader->record;
}

/* NULL at the end. Ends the process on input that is not a stream, or holds one source twice. */
TL_INLINE struct tl_record *tl_reader_next(struct tl_reader *reader)
{
    return TL_LIKELY(reader->taken < reader->stretch->count) ? tl_reader_take_event(reader)
                                                             : tl_reader_read_on(reader);
}

/* The members of the current record, or NULL after rejecting it as malformed. */
struct tl_fields *tl_reader_fields(struct tl_reader *reader);
/* Drops the current record as damaged, saying what was expected. */
void tl_reader_reject(struct tl_reader *reader, const char *expected);

/* Makes the input partial. Only the first reason is shown. */
void tl_reader_note_damage(struct tl_reader *reader, const struct tl_error *error);

TL_INLINE void tl_reader_write_implied(struct tl_reader *reader, struct tl_buf *out)
{
    if (TL_UNLIKELY(reader->implied.n)) {
        tl_buf_add(out, tl_buf_text(&reader->implied));
        reader->implied.n = 0;
    }
}

/* Whether what has been read falls short of the whole. Final once the input has ended. */
bool tl_reader_partial(const struct tl_reader *reader);
bool tl_reader_excerpt(const struct tl_reader *reader);
/* Writes what ends a stream: the excerpt label, any problem met here, and the last stream_end,
 * which is held back so that a tool killed while writing its results leaves the stream open. */
void tl_reader_write_ending(const struct tl_reader *reader, struct tl_buf *out);
/* Reports partial input on stderr, closes `out` (unless NULL), frees the reader and returns the
 * exit status. An existing file is not replaced if the input was interrupted or held nothing. */
int tl_reader_close(struct tl_reader *reader, struct tl_buf *out);
