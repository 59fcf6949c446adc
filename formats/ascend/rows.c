#include "ascend/database.h"

static void on_row(void *context, sqlite3_stmt *row)
{
    struct ascend_database *database = context;
    database->read(database, row);
    database->rows++;
}

void ascend_read_table(struct ascend_database *database, const char *table, const char *what,
                       ascend_row_reader *read)
{
    database->read = read;
    database->rows = 0;
    struct tl_error error;
    if (!(tl_str_starts(tl_str_of(what), "select ")
              ? tl_sqlite_read_query(database->db, what, on_row, database, &error)
              : tl_sqlite_read_table(database->db, table, what, on_row, database, &error)))
        tl_recorder_damage(database->rank.recorder, "unreadable", NULL,
                           "only %lld rows of table %s can be read: %s", (long long)database->rows,
                           table, error.text);
}

const struct tl_label *ascend_label(struct ascend_database *database, struct tl_str text)
{
    database->text.n = 0;
    tl_buf_add(&database->text, text);
    return tl_feed_label(database->feed, tl_buf_text(&database->text));
}

const struct tl_label *ascend_string_at(struct ascend_database *database, sqlite3_stmt *row,
                                        int column)
{
    const struct tl_label *label =
        tl_map_get(&database->strings, (uint64_t)tl_sqlite_int(row, column));
    return label ? label : ascend_label(database, TL_STR(""));
}

struct tl_span_event ascend_span_at(sqlite3_stmt *row, int column)
{
    struct tl_span_event span = {.ts = tl_sqlite_int(row, column)};
    if (__builtin_sub_overflow(tl_sqlite_int(row, column + 1), span.ts, &span.dur))
        span.dur = -1;
    return span;
}

uint64_t ascend_launch_at(sqlite3_stmt *row, int column)
{
    int64_t connection = tl_sqlite_int(row, column);
    return connection < 0 ? 0 : (uint64_t)connection + 1;
}
