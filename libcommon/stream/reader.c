#include "stream/reader.h"

#include <inttypes.h>
#include <signal.h>

#include "base/json_scan.h"
#include "stream/scout.h"

/* A raw trace can be one endless line, so a file gets this long to show that it is a stream. */
enum { LONGEST_FIRST_RECORD = 16 << 20 };
/* A thread is worth starting only for an input that goes on. */
enum { UNSCOUTED_BYTES = 512 << 10 };

void tl_reader_open(struct tl_reader *reader, char **paths, size_t count)
{
    *reader = (struct tl_reader){.paths = paths, .paths_left = count, .stretch = &reader->own};
    reader->own.parses = tl_stretch_parses(TL_STRETCH_EVENTS);
    reader->parser.catalog = &reader->catalog;
    reader->parser.recents = tl_alloc(sizeof *reader->parser.recents);
}

void tl_reader_note_damage(struct tl_reader *reader, const struct tl_error *error)
{
    if (reader->damaged_lines++ == 0) {
        reader->damage = *error;
        tl_warn("%s", error->text);
    }
}

static void note_damage_here(struct tl_reader *reader, const char *expected)
{
    struct tl_error error;
    tl_fail(&error, "%s:%" PRIu64 ": %.400s", reader->input->name, reader->line_number, expected);
    tl_reader_note_damage(reader, &error);
}

static _Noreturn void refuse_raw_trace(const struct tl_reader *reader)
{
    tl_die(TL_EXIT_FAILED, "%s:%" PRIu64 ": expected tracelines records; run tl-decode first",
           reader->input->name, TL_MAX(reader->line_number, 1));
}

void tl_reader_reject(struct tl_reader *reader, const char *expected)
{
    if (!reader->record.rejected)
        note_damage_here(reader, expected);
    reader->record.rejected = true;
}

struct tl_fields *tl_reader_fields(struct tl_reader *reader)
{
    if (!reader->fields_parsed && !tl_fields_parse(&reader->fields, reader->record.line))
        tl_reader_reject(reader, "a record should be one JSON object");
    reader->fields_parsed = true;
    return reader->record.rejected ? NULL : &reader->fields;
}

/* What the user must undo before an input that starts with `head` can be read, or NULL. */
static const char *find_wrapping(struct tl_str head)
{
    enum { SEARCHED = 256 };
    struct tl_str start = {head.p, TL_MIN(head.n, SEARCHED)};
    if (tl_str_starts(start, "[") && tl_str_find(start, "\"stream\"") &&
        !tl_str_find(start, "\"ph\""))
        return "these are in an array; take them out with jq -c '.[]'";
    return tl_str_find(start, "}\r{") ? "lines should end in LF or CR LF, not in CR"
                                      : tl_input_wrapping(head);
}

static bool open_next_file(struct tl_reader *reader)
{
    for (struct tl_error error; reader->paths_left && !reader->input; reader->paths_left--)
        if (!(reader->input = tl_input_open(*reader->paths++, &error)))
            tl_reader_note_damage(reader, &error);
    reader->line_number = reader->records_in_file = 0;
    reader->scout_from = UNSCOUTED_BYTES;
    const char *wrapping = reader->input ? find_wrapping(tl_input_peek(reader->input, 1)) : NULL;
    if (wrapping)
        tl_die(TL_EXIT_FAILED, "%s:1: expected tracelines records, but %s", reader->input->name,
               wrapping);
    return reader->input != NULL;
}

static void close_file(struct tl_reader *reader)
{
    reader->line_number++;
    if (reader->input->failed && !reader->records_in_file &&
        reader->input->window.n > LONGEST_FIRST_RECORD)
        refuse_raw_trace(reader);
    if (reader->input->failed) {
        note_damage_here(reader, reader->input->error.text);
    } else if (!reader->records_in_file) {
        note_damage_here(reader, "expected records, but there is no input");
        reader->interrupted = true;
    }
    tl_input_close(reader->input);
    reader->input = NULL;
}

static bool should_scout(const struct tl_reader *reader)
{
    return reader->input->offset >= reader->scout_from && !reader->input->ended &&
           reader->records_in_file && !reader->live && !reader->before_reading;
}

/* The next lines are either the scout's or still in the input. */
static struct tl_input *find_lines(struct tl_reader *reader)
{
    struct tl_input *input = reader->input;
    if (!reader->scout && should_scout(reader) &&
        !(reader->scout = tl_scout_start(input, reader->parser.recents, reader->wanted_kinds)))
        reader->scout_from = UINT64_MAX;
    if (!reader->scout)
        return input;
    if (reader->live && reader->flush_when_live) /* it followed a long stream that was not */
        tl_buf_flush(reader->flush_when_live);
    struct tl_input *lines = tl_scout_text(reader->scout, reader->wanted_kinds, !reader->live);
    if (lines)
        return lines;
    tl_scout_free(reader->scout);
    reader->scout = NULL;
    reader->scout_from = input->offset + input->window.n + UNSCOUTED_BYTES;
    return input;
}

static bool read_line(struct tl_reader *reader, struct tl_str *line)
{
    struct tl_input *input = find_lines(reader);
    bool flushes = reader->live && reader->flush_when_live;
    if (TL_UNLIKELY(flushes || reader->before_reading)) {
        struct tl_str held = tl_input_peek(input, 0);
        bool may_wait = !input->ended && !memchr(held.p, '\n', held.n);
        if (may_wait && flushes)
            tl_buf_flush(reader->flush_when_live);
        if (may_wait && reader->before_reading)
            reader->before_reading(reader->context, input->fd);
    }
    bool is_stream = reader->records_in_file ||
                     tl_str_starts(tl_input_peek(input, sizeof TL_TYPE_FIRST), TL_TYPE_FIRST);
    if (!tl_input_line(input, is_stream ? TL_LONGEST_RECORD : LONGEST_FIRST_RECORD, line))
        return false;
    reader->line_number++;
    return true;
}

/* jq without -c spreads a record over lines, and closes it at the left margin. */
static struct tl_str assemble_indented(struct tl_reader *reader)
{
    size_t longest = reader->records_in_file ? TL_LONGEST_RECORD : LONGEST_FIRST_RECORD;
    struct tl_buf *text = &reader->scratch;
    struct tl_str line = TL_STR("{");
    text->n = reader->assembled.n = 0;
    do
        tl_buf_line(text, line);
    while (!tl_str_starts(line, "}") && text->n < longest && read_line(reader, &line));
    if (!tl_json_copy(text->p, text->p + text->n, &reader->assembled))
        return TL_STR("{");
    return tl_buf_text(&reader->assembled);
}

/* Finds the type of any line that is not laid out as our writer does it. */
static bool classify_slowly(struct tl_reader *reader)
{
    struct tl_record *record = &reader->record;
    const char *end = record->line.p + record->line.n;
    if (tl_str_starts(record->line, TL_BYTE_ORDER_MARK)) /* files joined by cat each keep theirs */
        record->line = tl_str_after(record->line, strlen(TL_BYTE_ORDER_MARK));
    record->line = tl_str_between(tl_json_space(record->line.p, end), end);
    while (record->line.n && tl_json_is_space(record->line.p[record->line.n - 1]))
        record->line.n--;
    if (!record->line.n)
        return false;
    if (tl_str_is(record->line, "{"))
        record->line = assemble_indented(reader);
    record->members = record->line.p;
    reader->fields_parsed = record->line.n > 1 && tl_fields_parse(&reader->fields, record->line);
    record->type = reader->fields_parsed ? tl_field_text(&reader->fields, "type") : TL_NO_STR;
    if (record->type.p)
        return true;
    if (!reader->records_in_file && !tl_str_starts(record->line, "{\"type\""))
        refuse_raw_trace(reader);
    tl_reader_reject(reader, reader->fields_parsed ? "a record should have a \"type\""
                                                   : "a record should be one JSON object");
    reader->records_in_file++;
    return false;
}

/* After cat, a stream that was cut in mid-line runs into the first line of the next. */
static void part_joined_streams(struct tl_reader *reader)
{
    struct tl_str *line = &reader->record.line;
    const char *opening = memrchr(line->p, '{', line->n), *end = line->p + line->n;
    if (!opening || opening == memchr(line->p, '{', line->n) || !reader->records_in_file ||
        !tl_str_starts(tl_str_between(opening, end), TL_TYPE_FIRST "stream\",") ||
        tl_json_skip(line->p, end, NULL) == end)
        return;
    note_damage_here(reader, "this record is cut short, and another stream follows it");
    *line = tl_str_between(opening, end);
}

static bool classify(struct tl_reader *reader)
{
    struct tl_record *record = &reader->record;
    if (tl_ends_like_a_stream_record(record->line))
        part_joined_streams(reader);
    struct tl_str line = record->line;
    bool may_be_cut = !line.p[line.n]; /* no newline follows */
    if (TL_UNLIKELY(!tl_str_starts(line, TL_TYPE_FIRST) || line.p[line.n - 1] != '}' || may_be_cut))
        return classify_slowly(reader);
    const char *type = line.p + strlen(TL_TYPE_FIRST);
    const char *stop = tl_json_plain_run(type, line.p + line.n);
    if (TL_UNLIKELY(stop >= line.p + line.n || *stop != '"'))
        return classify_slowly(reader);
    record->type = tl_str_between(type, stop);
    record->members = stop + 1;
    return true;
}

static void release_held_end(struct tl_reader *reader)
{
    tl_buf_add(&reader->implied, tl_buf_text(&reader->held_end));
    reader->held_end.n = 0;
}

static void on_stream(struct tl_reader *reader, struct tl_fields *fields)
{
    int64_t version = tl_field_int(fields, "version", TL_RECORDS_VERSION);
    if (version > TL_RECORDS_VERSION)
        tl_die(TL_EXIT_FAILED,
               "%s:%" PRIu64 ": records of version %" PRId64 " need a newer tracelines",
               reader->input->name, reader->line_number, version);
    release_held_end(reader);
    reader->open_streams++;
    reader->framed = true;
    if (tl_field_true(fields, "live")) {
        reader->live = true;
        signal(SIGINT, SIG_IGN);
    }
}

static void on_stream_end(struct tl_reader *reader, struct tl_fields *fields)
{
    release_held_end(reader);
    tl_buf_line(&reader->held_end, reader->record.line);
    reader->open_streams -= reader->open_streams > 0;
    reader->incomplete |= !tl_field_true(fields, "complete");
    reader->interrupted |= tl_field_true(fields, "interrupted");
    reader->record.rejected = true;
}

static void on_source(struct tl_reader *reader, struct tl_fields *fields)
{
    const struct tl_source *source = tl_declare_source(&reader->catalog, fields);
    if (source && source->ended)
        tl_die(TL_EXIT_FAILED,
               "%s:%" PRIu64 ": source %s comes twice; tell runs apart with tl-decode --run",
               reader->input->name, reader->line_number, source->id.text.p);
}

static void on_end(struct tl_reader *reader, struct tl_fields *fields)
{
    struct tl_source *source = tl_field_source(&reader->catalog, fields, "source");
    reader->incomplete |= tl_str_is(tl_field_json(fields, "complete"), "false");
    if (source) {
        source->ended = true;
        source->first = tl_field_int(fields, "first", source->first);
        source->last = tl_field_int(fields, "last", source->last);
    }
}

static enum tl_record_kind take_note(struct tl_reader *reader)
{
    enum { FRAME, TRACK, NODE, EDGE, SOURCE, STREAM, STREAM_END, END, EXCERPT };
    static const char *const types[] = {"frame",  "track",      "node", "edge",   "source",
                                        "stream", "stream_end", "end",  "excerpt"};
    int type = tl_str_index(reader->record.type, types, TL_COUNT(types));
    struct tl_fields *fields = type < 0 ? NULL : tl_reader_fields(reader);
    switch (fields ? type : -1) {
    case FRAME:
        tl_declare_frame(&reader->catalog, fields);
        return TL_DECLARATION;
    case TRACK:
        tl_declare_track(&reader->catalog, fields);
        return TL_DECLARATION;
    case NODE:
        tl_declare_node(&reader->catalog, fields);
        return TL_DECLARATION;
    case EDGE:
        tl_declare_edge(&reader->catalog, fields);
        return TL_DECLARATION;
    case SOURCE:
        on_source(reader, fields);
        return TL_DECLARATION;
    case STREAM:
        on_stream(reader, fields);
        break;
    case STREAM_END:
        on_stream_end(reader, fields);
        break;
    case END:
        on_end(reader, fields);
        break;
    case EXCERPT:
        reader->labelled = reader->record.rejected = true; /* written again at the end */
        break;
    default:
        break;
    }
    return TL_OTHER_RECORD;
}

/* Takes the plainly written events that come next, as far as they have been read already. */
static bool take_stretch(struct tl_reader *reader)
{
    struct tl_input *input = find_lines(reader);
    if (!reader->scout || !(reader->stretch = tl_scout_stretch(reader->scout))) {
        reader->stretch = &reader->own;
        tl_input_skip(input, tl_stretch_split(&reader->own, tl_input_peek(input, 0)));
    }
    reader->taken = reader->prepared_kinds = 0;
    reader->records_in_file += reader->stretch->count;
    reader->unframed_events |= reader->stretch->count && !reader->open_streams;
    return reader->stretch->count;
}

struct tl_record *tl_reader_read_on(struct tl_reader *reader)
{
    struct tl_record *record = &reader->record;
    while (reader->input || open_next_file(reader)) {
        if (take_stretch(reader))
            return tl_reader_take_event(reader);
        if (!read_line(reader, &record->line)) {
            close_file(reader);
            continue;
        }
        reader->fields_parsed = record->rejected = false;
        if (!classify(reader))
            continue;
        reader->records_in_file++;
        record->kind = tl_str_is(record->type, "span")       ? TL_SPAN
                       : tl_str_is(record->type, "endpoint") ? TL_ENDPOINT
                       : tl_str_is(record->type, "counter")  ? TL_COUNTER
                       : tl_str_is(record->type, "arrange")  ? TL_ARRANGE
                                                             : take_note(reader);
        reader->unframed_events |= record->kind < TL_DECLARATION && !reader->open_streams;
        if (!record->rejected)
            return record;
    }
    return NULL;
}
