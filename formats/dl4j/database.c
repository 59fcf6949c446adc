/* J7FileStatsStorage: an SQLite database whose rows hold serialised Java objects. */
#include "dl4j/workers.h"
#include "sqlite/sqlite.h"

struct reading {
    struct dl4j_workers *workers;
    struct tl_place place;
};

static void read_row(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    struct dl4j_record record;
    const char *blob = sqlite3_column_blob(row, 0);
    struct tl_str bytes = {blob, (size_t)sqlite3_column_bytes(row, 0)};
    reading->place.offset++;
    dl4j_workers_add(reading->workers, dl4j_read_java(bytes, &record), &record, &reading->place);
}

static void read_table(sqlite3 *database, const char *table, struct dl4j_workers *workers)
{
    struct reading reading = {.workers = workers};
    struct tl_error error;
    tl_fail(&error, "there should be a table %s with a column ObjectBytes", table);
    if (!tl_sqlite_has_column(database, table, "ObjectBytes") ||
        !tl_sqlite_read_table(database, table, "ObjectBytes", read_row, &reading, &error))
        dl4j_workers_damage(workers, "bad_database", &reading.place, error.text);
}

static void decode(struct tl_decoding *decoding)
{
    sqlite3 *database = tl_sqlite_open(decoding, decoding->files.at);
    if (!database)
        return;
    const char *path = decoding->files.at->path;
    struct dl4j_workers *workers =
        dl4j_workers_new(&decoding->job, strcmp(path, "-") == 0 ? "stdin" : path, false);
    read_table(database, "StaticInfo", workers);
    read_table(database, "Updates", workers);
    sqlite3_close(database);
    dl4j_workers_close(workers);
}

static bool sniff(struct tl_str head, const char *path)
{
    return tl_sqlite_has_table(head, path, "StaticInfo");
}

const struct tl_format tl_format_dl4j_sqlite = {
    .name = "dl4j-sqlite", .sniff = sniff, .decode = decode};
