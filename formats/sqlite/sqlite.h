/* SQLite files as inputs: opened read-only and immutable, so that nothing is written beside them,
 * and with their views and triggers turned off. One with a computed column is refused. */
#pragma once

#include <sqlite3.h>

#include "format.h"

/* For sniffing: whether the input is a database with a table of this name. */
bool tl_sqlite_has_table(struct tl_str head, const char *path, const char *table);
/* A compressed or piped database is read into memory, up to 1 GiB. NULL after reporting the
 * failure; otherwise the caller closes it with sqlite3_close. */
sqlite3 *tl_sqlite_open(struct tl_decoding *decoding, struct tl_file *file);

/* With `column` NULL, whether there is such a table. */
bool tl_sqlite_has_column(sqlite3 *db, const char *table, const char *column);
/* TL_NONE for NULL. */
int64_t tl_sqlite_int(sqlite3_stmt *row, int column);
/* Borrowed until the next step, and not padded. Absent for NULL. */
struct tl_str tl_sqlite_text(sqlite3_stmt *row, int column);

typedef void tl_sqlite_reader(void *context, sqlite3_stmt *row);
/* A query that names a table or column that is absent has no rows. False if it fails part way. */
bool tl_sqlite_read_query(sqlite3 *db, const char *sql, tl_sqlite_reader *read, void *context,
                          struct tl_error *error);
/* The same, but it goes on past damage. `columns` is separated by spaces; one that the table lacks
 * reads as NULL. */
bool tl_sqlite_read_table(sqlite3 *db, const char *table, const char *columns,
                          tl_sqlite_reader *read, void *context, struct tl_error *error);
