/* A temporary SQLite database with a table for each type of record. Trace text reaches it only as
 * bound values and as quoted names. A failure to store ends the process with status 1. */
#pragma once

#include <sqlite3.h>

#include "stream/events.h"

struct sql_database {
    sqlite3 *handle;
    struct tl_catalog *catalog;
    const char *sql; /* what will be asked; NULL if everything is wanted */
    bool all_columns;
    bool open_ended; /* the query needs more than the known tables and columns */
    bool wants_results;
    bool lacks_data; /* something wanted had no room, as standard error has said */
    struct tl_table tables;
    size_t wanted_tables;
    struct sql_table *spans, *counters;
    TL_VEC(int) columns; /* for each member of the record in hand */
    struct tl_buf lowered;
};

/* `sql` is borrowed. With `everything`, all is loaded whatever it names. Returns SQLite's message
 * if `sql` does not parse, or NULL. */
const char *sql_open(struct sql_database *database, struct tl_catalog *catalog, const char *sql,
                     bool everything);
/* The table for records of `type`, or NULL if they are not wanted. */
struct sql_table *sql_table(struct sql_database *database, struct tl_str type);
/* A quicker way to add a span or counter, unless the database is `open_ended`. */
void sql_add_event(struct sql_database *database, struct sql_table *table,
                   const struct tl_event *event);
void sql_add_record(struct sql_database *database, struct sql_table *table,
                    const struct tl_fields *record);
/* Ends loading. */
void sql_commit(struct sql_database *database);
/* Appends the database's file to `out`. */
void sql_save(struct sql_database *database, struct tl_buf *out);
void sql_close(struct sql_database *database);
