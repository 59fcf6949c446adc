/* J7FileStatsStorage: an SQLite database whose rows hold serialised Java objects. */
#include "dl4j/workers.h"
#include "sqlite/sqlite.h"

static void read_table(sqlite3 *database, const char *query, struct dl4j_workers *workers)
{
    struct dl4j_record record;
    struct tl_place place = {0};
    sqlite3_stmt *row = NULL;
    int status = sqlite3_prepare_v2(database, query, -1, &row, NULL);
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW) {
        const char *blob = sqlite3_column_blob(row, 0);
        struct tl_str bytes = {blob, (size_t)sqlite3_column_bytes(row, 0)};
        place.offset++;
        dl4j_workers_add(workers, dl4j_read_java(bytes, &record), &record, &place);
    }
    if (status != SQLITE_DONE)
        dl4j_workers_damage(workers, "bad_database", &place, sqlite3_errmsg(database));
    sqlite3_finalize(row);
}

static void decode(struct tl_decoding *decoding)
{
    sqlite3 *database = tl_sqlite_open(decoding, decoding->files.at);
    if (!database)
        return;
    const char *path = decoding->files.at->path;
    struct dl4j_workers *workers =
        dl4j_workers_new(&decoding->job, strcmp(path, "-") == 0 ? "stdin" : path, false);
    read_table(database, "SELECT ObjectBytes FROM StaticInfo", workers);
    read_table(database, "SELECT ObjectBytes FROM Updates", workers);
    sqlite3_close(database);
    dl4j_workers_close(workers);
}

static bool sniff(struct tl_str head, const char *path)
{
    return tl_sqlite_has_table(head, path, "StaticInfo");
}

const struct tl_format tl_format_dl4j_sqlite = {
    .name = "dl4j-sqlite", .sniff = sniff, .decode = decode};
