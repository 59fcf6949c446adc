/* ascend_pytorch_profiler_<rank>.db, the SQLite form of an Ascend rank. Tables and columns vary
 * with the version and profiling level, so any may be absent. Hardware counters are not read. */
#include "ascend/database.h"

static void read_string(struct ascend_database *database, sqlite3_stmt *row)
{
    tl_map_put(&database->strings, (uint64_t)tl_sqlite_int(row, 0),
               (void *)ascend_label(database, tl_sqlite_text(row, 1)));
}

static void read_rank(struct ascend_database *database, sqlite3_stmt *row)
{
    if (database->rank.number == TL_NONE)
        rank_set_number(&database->rank, tl_sqlite_int(row, 0));
}

static void read_metadata(struct ascend_database *database, sqlite3_stmt *row)
{
    if (tl_str_is(tl_sqlite_text(row, 0), "parallel_group_info"))
        ascend_read_groups(&database->rank,
                           tl_arena_copy(&database->arena, tl_sqlite_text(row, 1)));
}

static void read_tables(struct ascend_database *database, const char *path)
{
    ascend_read_table(database, "RANK_DEVICE_MAP", "rankId", read_rank);
    ascend_read_side_files(&database->rank, path);
    ascend_read_table(database, "META_DATA", "name value", read_metadata);
    ascend_read_table(database, "STRING_IDS", "id value", read_string);
    if (!database->strings.count)
        tl_recorder_damage(database->rank.recorder, "unreadable", NULL,
                           "expected a table STRING_IDS with the names of the events");
    ascend_read_framework(database);
    ascend_read_device(database);
    ascend_read_markers(database);
    ascend_read_runtime(database);
}

static struct tl_recorder *read_file(struct tl_decoding *decoding, struct tl_file *file)
{
    struct ascend_database database = {.db = tl_sqlite_open(decoding, file)};
    if (!database.db)
        return NULL;
    struct tl_recorder *recorder = tl_recorder_new(&decoding->job, "ascend", file->path);
    database.feed = tl_recorder_feed(recorder);
    database.rank = RANK(recorder);
    read_tables(&database, file->path);
    sqlite3_close(database.db);
    rank_close(&database.rank);
    struct tl_map *maps[] = {&database.strings, &database.data_types, &database.computations,
                             &database.operator_ends, &database.launches};
    for (size_t i = 0; i < TL_COUNT(maps); i++)
        tl_map_free(maps[i]);
    tl_arena_free(&database.arena);
    tl_buf_free(&database.text);
    return recorder;
}

static void decode(struct tl_decoding *decoding)
{
    tl_decode_parts(decoding, read_file);
}

static bool sniff(struct tl_str head, const char *path)
{
    /* The name is for a file so damaged that its tables cannot be listed: a rank gone missing. */
    return tl_sqlite_has_table(head, path, "STRING_IDS") ||
           (tl_str_starts(head, "SQLite format 3") && strstr(path, "ascend_pytorch_profiler"));
}

/* A large database lists its tables anywhere, and a pipe shows only its start. */
static bool search(struct tl_input *input, bool is_pipe)
{
    return is_pipe && tl_str_starts(tl_input_peek(input, TL_SNIFF_BYTES), "SQLite format 3");
}

const struct tl_format tl_format_ascend = {
    .name = "ascend", .sniff = sniff, .search = search, .decode = decode, .place = ascend_place};
