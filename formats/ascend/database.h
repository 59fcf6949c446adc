/* What the readers of a database's tables share. */
#pragma once

#include "base/map.h"
#include "sqlite/sqlite.h"
#include "training/ascend.h"

struct ascend_database;
typedef void ascend_row_reader(struct ascend_database *database, sqlite3_stmt *row);

struct ascend_database {
    sqlite3 *db;
    struct tl_feed *feed;
    struct rank rank;
    struct tl_map strings, data_types, computations; /* labels, by id */
    struct tl_map operator_ends;
    struct tl_map launches; /* that started work: a size_t, 1 + the index of its call or else 0 */
    bool has_steps;
    struct tl_arena arena;
    struct tl_buf text;
    /* Of the table in hand. */
    ascend_row_reader *read;
    int64_t rows;
};

/* rows.c */
/* `what` is a list of the table's columns, or a whole query. */
void ascend_read_table(struct ascend_database *database, const char *table, const char *what,
                       ascend_row_reader *read);
const struct tl_label *ascend_label(struct ascend_database *database, struct tl_str text);
/* The text that an id in STRING_IDS stands for. */
const struct tl_label *ascend_string_at(struct ascend_database *database, sqlite3_stmt *row,
                                        int column);
/* From a start and the end after it. A missing time is refused by the feed. */
struct tl_span_event ascend_span_at(sqlite3_stmt *row, int column);
/* From a connectionId; 0 for none. */
uint64_t ascend_launch_at(sqlite3_stmt *row, int column);

/* host_tables.c */
/* From a row that begins with a start, an end, a thread and a name. */
struct tl_span_event ascend_host_span(struct ascend_database *database, sqlite3_stmt *row);
void ascend_read_framework(struct ascend_database *database);
/* Once it is known which launches started work. */
void ascend_read_runtime(struct ascend_database *database);

/* device_tables.c */
void ascend_read_device(struct ascend_database *database);
/* `call` has what the span does not say. */
void ascend_add_operator(struct ascend_database *database, struct tl_span_event span,
                         const struct tl_label *group, struct rank_call call,
                         struct ascend_ends ends, struct tl_str connection);

/* marker_tables.c */
void ascend_read_markers(struct ascend_database *database);
