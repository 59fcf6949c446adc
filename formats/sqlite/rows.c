#include "sqlite/sqlite.h"

/* Rows past damage are sought one by one for as many as a page holds, and then in doubling steps.
 */
enum { SOUGHT_SINGLY = 1024, MOST_SEEKS = 1 << 18 };

int64_t tl_sqlite_int(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? TL_NONE
                                                           : sqlite3_column_int64(row, column);
}

struct tl_str tl_sqlite_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return (struct tl_str){text, (size_t)sqlite3_column_bytes(row, column)};
}

bool tl_sqlite_read_query(sqlite3 *db, const char *sql, tl_sqlite_reader *read, void *context,
                          struct tl_error *error)
{
    sqlite3_stmt *row;
    int status = sqlite3_prepare_v2(db, sql, -1, &row, NULL);
    struct tl_str complaint = tl_str_of(sqlite3_errmsg(db));
    if (tl_str_starts(complaint, "no such table") || tl_str_starts(complaint, "no such column"))
        return true;
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW)
        read(context, row);
    if (status != SQLITE_DONE)
        tl_fail(error, "%s", sqlite3_errmsg(db));
    sqlite3_finalize(row);
    return status == SQLITE_DONE;
}

bool tl_sqlite_has_column(sqlite3 *db, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(db, "main", table, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

struct scan {
    tl_sqlite_reader *read;
    void *context;
    int64_t last; /* the highest id read; the rows of a damaged page can have any */
};

static int64_t id_of(sqlite3_stmt *row)
{
    return sqlite3_column_int64(row, sqlite3_column_count(row) - 1);
}

static void note_row(void *context, sqlite3_stmt *row)
{
    struct scan *scan = context;
    scan->last = TL_MAX(scan->last, id_of(row));
    scan->read(scan->context, row);
}

static void note_later_row(void *context, sqlite3_stmt *row)
{
    if (id_of(row) > ((struct scan *)context)->last)
        note_row(context, row);
}

static void read_past_damage(sqlite3 *db, const char *select, struct scan *scan)
{
    bool has_ended = false;
    int64_t after = scan->last;
    for (int seeks = 0; !has_ended && seeks < MOST_SEEKS; seeks++) {
        after = TL_MAX(after, scan->last);
        uint64_t missed = (uint64_t)after - (uint64_t)scan->last;
        if (__builtin_add_overflow(after, missed < SOUGHT_SINGLY ? 1 : missed, &after))
            return;
        char *sql = tl_format("%s where _rowid_ >= %lld", select, (long long)after);
        has_ended = tl_sqlite_read_query(db, sql, note_later_row, scan, &(struct tl_error){0});
        free(sql);
    }
}

bool tl_sqlite_read_table(sqlite3 *db, const char *table, const char *columns,
                          tl_sqlite_reader *read, void *context, struct tl_error *error)
{
    struct tl_buf sql = {0};
    char *names = tl_format("%s _rowid_", columns), *rest;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        tl_buf_puts(&sql, sql.n ? ", " : "select ");
        if (tl_sqlite_has_column(db, table, name))
            tl_buf_printf(&sql, "[%s]", name);
        else
            tl_buf_puts(&sql, "null");
    }
    tl_buf_printf(&sql, " from %s not indexed", table);
    struct scan scan = {read, context, -1};
    bool is_whole = tl_sqlite_read_query(db, tl_buf_text(&sql).p, note_row, &scan, error);
    if (!is_whole && tl_sqlite_has_column(db, table, "_rowid_"))
        read_past_damage(db, sql.p, &scan);
    tl_buf_free(&sql);
    free(names);
    return is_whole;
}
