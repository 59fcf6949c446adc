#include "export/csv.h"

#include "base/json_write.h"
#include "export/export.h"

/* Spreadsheets skip leading spaces and quotes before they look for a formula, and in some countries
 * they part cells at semicolons, where a quote in the middle of the line protects nothing. */
static bool starts_formula(const char *p, const char *end)
{
    while (p < end && (*p == ' ' || *p == '"'))
        p++;
    return p < end && (*p == '=' || *p == '+' || *p == '-' || *p == '@' || *p == '\t');
}

enum { QUOTED = 1, PARTS_CELLS = 2, CONTROL = 4 };

static const uint8_t kinds[256] = {[0 ... '\t' - 1] = CONTROL,
                                   ['\t'] = PARTS_CELLS,
                                   ['\n'] = PARTS_CELLS,
                                   ['\n' + 1 ... ' ' - 1] = CONTROL,
                                   ['"'] = QUOTED,
                                   [','] = QUOTED,
                                   [';'] = PARTS_CELLS};

static void write_quoted(struct tl_buf *out, struct tl_str text)
{
    enum { MOST_PER_BYTE = 3 };
    const char *end = text.p + text.n;
    char *to = tl_buf_room(out, MOST_PER_BYTE * text.n + 3);
    *to++ = '"';
    if (starts_formula(text.p, end))
        *to++ = '\'';
    for (const char *p = text.p; p < end; p++) {
        char byte = *p;
        unsigned kind = kinds[(unsigned char)byte];
        to[0] = to[1] = byte;
        to += 1 + (byte == '"');
        if (TL_LIKELY(kind <= QUOTED))
            continue;
        if (kind == CONTROL) /* none reaches a terminal */
            to = tl_copy(to - 1, TL_STR("\xEF\xBF\xBD"));
        else if (starts_formula(p + 1, end))
            *to++ = '\'';
    }
    *to++ = '"';
    tl_buf_commit(out, to);
}

static void write_text(struct tl_buf *out, struct tl_str text)
{
    size_t plain = 0;
    while (plain < text.n && !kinds[(unsigned char)text.p[plain]])
        plain++;
    if (plain < text.n || starts_formula(text.p, text.p + text.n))
        write_quoted(out, text);
    else
        tl_buf_add(out, text);
}

void tl_csv_cell(struct tl_buf *out, const struct tl_datum *datum)
{
    if (datum->form == TL_DATUM_INTEGER)
        tl_buf_commit(out, tl_write_int(tl_buf_room(out, TL_LONGEST_NUMBER), datum->integer));
    else if (datum->form == TL_DATUM_REAL)
        tl_buf_commit(out, tl_write_real(tl_buf_room(out, TL_LONGEST_NUMBER), datum->real));
    else if (datum->form != TL_DATUM_NULL)
        write_text(out, datum->text);
    tl_buf_putc(out, ',');
}

void tl_csv_end_row(struct tl_buf *out)
{
    out->p[out->n - 1] = '\n';
    tl_buf_drain(out);
}

static const enum tl_event_field columns[] = {
    TL_FIELD_source, TL_FIELD_kind,    TL_FIELD_pid,        TL_FIELD_tid,  TL_FIELD_process,
    TL_FIELD_thread, TL_FIELD_cpu,     TL_FIELD_track_name, TL_FIELD_ts,   TL_FIELD_dur,
    TL_FIELD_self,   TL_FIELD_depth,   TL_FIELD_name,       TL_FIELD_path, TL_FIELD_cat,
    TL_FIELD_step,   TL_FIELD_cpu_dur, TL_FIELD_activity,   TL_FIELD_open, TL_FIELD_args};

static void start(struct tl_export *export)
{
    for (size_t i = 0; i < TL_COUNT(columns); i++)
        tl_buf_printf(export->out, "%s,", tl_event_field_names[columns[i]]);
    tl_csv_end_row(export->out);
}

static void on_span(struct tl_export *export, const struct tl_event *span)
{
    struct tl_arena arena = {0};
    for (size_t i = 0; i < TL_COUNT(columns); i++) {
        const struct tl_datum datum = tl_event_datum(export->catalog, span, columns[i], &arena);
        tl_csv_cell(export->out, &datum);
    }
    tl_csv_end_row(export->out);
    tl_arena_free(&arena);
}

const struct tl_exporter tl_exporter_csv = {.name = "csv", .start = start, .span = on_span};
