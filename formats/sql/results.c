#include "sql/results.h"

#include <math.h>

#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/utf8.h"
#include "export/csv.h"
#include "text/page.h"

struct results {
    sqlite3_stmt *statement;
    int columns;
    struct tl_buf *out;
    struct tl_buf text; /* a padded copy of the value in hand */
};

static struct tl_datum padded(struct results *results, const void *bytes, size_t size)
{
    results->text.n = 0;
    tl_buf_add(&results->text, (struct tl_str){bytes, size});
    return (struct tl_datum){TL_DATUM_TEXT, .text = tl_buf_text(&results->text)};
}

static struct tl_datum title(struct results *results, int column)
{
    struct tl_str name = tl_str_of(sqlite3_column_name(results->statement, column));
    return padded(results, name.p, name.n);
}

static struct tl_datum value(struct results *results, int column)
{
    sqlite3_stmt *statement = results->statement;
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        return (struct tl_datum){TL_DATUM_INTEGER,
                                 .integer = sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(statement, column)))
        return (struct tl_datum){TL_DATUM_REAL, .real = sqlite3_column_double(statement, column)};
    if (type == SQLITE_NULL)
        return (struct tl_datum){.form = TL_DATUM_NULL};
    const void *bytes = sqlite3_column_text(statement, column);
    return padded(results, bytes, (size_t)sqlite3_column_bytes(statement, column));
}

static void write_json_text(struct results *results, int column, struct tl_str text)
{
    size_t start = results->out->n;
    if (tl_str_starts(tl_str_of(sqlite3_column_decltype(results->statement, column)), "JSON") &&
        (*text.p == '{' || *text.p == '[') &&
        tl_json_copy(text.p, text.p + text.n, results->out) == text.p + text.n)
        return;
    results->out->n = start;
    tl_buf_string(results->out, text);
}

static void write_object(struct results *results)
{
    struct tl_buf *out = results->out;
    tl_buf_putc(out, '{');
    for (int column = 0; column < results->columns; column++) {
        tl_put_key(out, NULL);
        tl_buf_string(out, title(results, column).text);
        tl_buf_putc(out, ':');
        struct tl_datum datum = value(results, column);
        if (datum.form == TL_DATUM_INTEGER)
            tl_buf_commit(out, tl_write_int(tl_buf_room(out, TL_LONGEST_NUMBER), datum.integer));
        else if (datum.form == TL_DATUM_REAL)
            tl_buf_commit(out, tl_write_real(tl_buf_room(out, TL_LONGEST_NUMBER), datum.real));
        else if (datum.form == TL_DATUM_TEXT)
            write_json_text(results, column, datum.text);
        else
            tl_buf_puts(out, "null");
    }
    tl_record_close(out);
}

static void write_csv_row(struct results *results, struct tl_datum (*cell)(struct results *, int))
{
    for (int column = 0; column < results->columns; column++) {
        const struct tl_datum datum = cell(results, column);
        tl_csv_cell(results->out, &datum);
    }
    tl_csv_end_row(results->out);
}

static int write_table(struct results *results)
{
    struct tl_column *columns = tl_alloc((size_t)results->columns * sizeof *columns);
    struct tl_grid grid = {.columns = columns, .column_count = (size_t)results->columns};
    int status;
    while ((status = sqlite3_step(results->statement)) == SQLITE_ROW)
        for (int column = 0; column < results->columns; column++) {
            struct tl_datum datum = value(results, column);
            if (datum.form == TL_DATUM_TEXT)
                columns[column].flags = TL_COLUMN_TEXT;
            if (datum.form == TL_DATUM_INTEGER)
                tl_cell(&grid, "%lld", (long long)datum.integer);
            else if (datum.form == TL_DATUM_REAL)
                tl_cell(&grid, "%.12g", datum.real);
            else
                tl_cell_text(&grid, datum.form == TL_DATUM_TEXT ? datum.text : TL_NO_STR);
        }
    for (int column = 0; column < results->columns; column++) {
        struct tl_str name = title(results, column).text; /* a star brings names from the trace */
        char *shown = tl_arena_alloc(&grid.arena, TL_PRINTABLE_GROWTH * name.n + TL_PAD);
        tl_utf8_printable(shown, name);
        columns[column].title = shown;
    }
    tl_page_grid(&(struct tl_page){.out = results->out}, &grid, 0);
    free(columns);
    return status;
}

static int write_rows(struct results *results, enum sql_layout layout)
{
    if (layout == SQL_TABLE && results->columns)
        return write_table(results);
    if (layout == SQL_CSV && results->columns)
        write_csv_row(results, title);
    int status;
    while ((status = sqlite3_step(results->statement)) == SQLITE_ROW) {
        if (layout == SQL_NDJSON)
            write_object(results);
        else if (results->columns)
            write_csv_row(results, value);
    }
    return status;
}

bool sql_run(sqlite3 *handle, const char *sql, enum sql_layout layout, struct tl_buf *out)
{
    for (struct results results = {.out = out}; *sql;) {
        if (sqlite3_prepare_v2(handle, sql, -1, &results.statement, &sql) != SQLITE_OK)
            return false;
        results.columns = sqlite3_column_count(results.statement);
        int status = results.statement ? write_rows(&results, layout) : SQLITE_DONE;
        sqlite3_finalize(results.statement);
        tl_buf_free(&results.text);
        if (status != SQLITE_DONE)
            return false;
    }
    return true;
}
