#include "sqlite/sqlite.h"

#include <endian.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { LARGEST_IN_MEMORY = 1 << 30, CHUNK = 1 << 20, LONGEST_VALUE = 256 << 20 };

static sqlite3 *open_guarded(const char *name, int flags)
{
    sqlite3 *db;
    if (sqlite3_open_v2(name, &db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(db, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_exec(db, "pragma cell_size_check = on", NULL, NULL, NULL);
    return db;
}

static bool is_readable(sqlite3 *db)
{
    return db &&
           sqlite3_exec(db, "select count(*) from sqlite_schema", NULL, NULL, NULL) == SQLITE_OK;
}

/* If it must, tolerates a file that is shorter than its header says, or the damaged definition of a
 * table, which then seems absent. SQLite stays silent about both, so `flaw` keeps its complaint.
 * SQLITE_DBCONFIG_DEFENSIVE would undo this, and guards only against writing. */
static bool load_schema(sqlite3 *db, struct tl_error *flaw)
{
    *flaw->text = '\0';
    if (!db || is_readable(db))
        return db;
    tl_fail(flaw, "%s", sqlite3_errmsg(db));
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    return is_readable(db);
}

/* NULL unless `path` is a plain database file. */
static sqlite3 *open_in_place(const char *path, struct tl_error *flaw)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct tl_buf uri = {0};
    tl_buf_puts(&uri, *path == '/' ? "file:" : "file:./");
    for (const char *p = path; *p; p++)
        tl_buf_printf(&uri, "%%%02X", (unsigned char)*p);
    tl_buf_puts(&uri, "?immutable=1");
    sqlite3 *db = open_guarded(tl_buf_text(&uri).p, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
    tl_buf_free(&uri);
    if (load_schema(db, flaw))
        return db;
    sqlite3_close(db);
    return NULL;
}

static sqlite3 *open_in_memory(struct tl_input *input)
{
    enum { WRITE_VERSION = 18, READ_VERSION = 19 };
    unsigned char *bytes = NULL;
    size_t size = 0;
    for (size_t room = CHUNK; room <= LARGEST_IN_MEMORY && tl_input_peek(input, 1).n; room *= 2) {
        if (!(bytes = sqlite3_realloc64(bytes, room)))
            tl_die(TL_EXIT_FAILED, "out of memory");
        size += tl_input_read(input, (char *)bytes + size, room - size);
    }
    sqlite3 *db = size > READ_VERSION && !tl_input_peek(input, 1).n
                      ? open_guarded(":memory:", SQLITE_OPEN_READWRITE)
                      : NULL;
    if (!db) {
        sqlite3_free(bytes);
        return NULL;
    }
    bytes[WRITE_VERSION] = bytes[READ_VERSION] = 1; /* memory has no write-ahead log */
    if (sqlite3_deserialize(db, "main", bytes, (int64_t)size, (int64_t)size,
                            SQLITE_DESERIALIZE_READONLY | SQLITE_DESERIALIZE_FREEONCLOSE) !=
        SQLITE_OK)
        tl_die(TL_EXIT_FAILED, "out of memory");
    return db;
}

bool tl_sqlite_has_table(struct tl_str head, const char *path, const char *table)
{
    if (!tl_str_starts(head, "SQLite format 3"))
        return false;
    struct tl_error flaw = {0};
    sqlite3 *db = open_in_place(path, &flaw);
    bool found = db && tl_sqlite_has_column(db, table, NULL);
    found = found || ((!db || *flaw.text) && tl_str_find(head, table));
    sqlite3_close(db);
    return found;
}

/* SQLite reads the missing part of a last page as zeros, and says nothing. */
static bool is_cut_short(struct tl_str header, uint64_t size)
{
    enum { PAGE_SIZE_AT = 16, CHANGES_AT = 24, PAGES_AT = 28, PAGES_VALID_AT = 92, HEADER = 100 };
    if (header.n < HEADER)
        return false;
    uint64_t page = be32toh(tl_load32(header.p + PAGE_SIZE_AT)) >> 16;
    page = page > 1 ? page : 65536;
    bool counts_pages = tl_load32(header.p + CHANGES_AT) == tl_load32(header.p + PAGES_VALID_AT);
    return size % page || (counts_pages && size / page < be32toh(tl_load32(header.p + PAGES_AT)));
}

static void check_whole(struct tl_job *job, const char *name, struct tl_str header, uint64_t size,
                        const struct tl_error *flaw)
{
    if (is_cut_short(header, size))
        tl_job_fail(job, name, "cut_short", "%s:%" PRIu64 ": the database is cut short", name,
                    size);
    else if (*flaw->text)
        tl_job_fail(job, name, "unreadable", "%s:0: %s", name, flaw->text);
}

/* Applying a journal would mean writing to the input or beside it. They lie beside the file
 * that a link leads to, whose full path SQLite gives. */
static void check_journals(struct tl_job *job, const char *path, sqlite3 *db)
{
    static const char *const suffixes[] = {"-wal", "-journal"};
    for (size_t i = 0; i < TL_COUNT(suffixes); i++) {
        char *name = tl_format("%s%s", sqlite3_db_filename(db, "main"), suffixes[i]);
        struct stat status;
        struct tl_input *journal = stat(name, &status) == 0 && S_ISREG(status.st_mode)
                                       ? tl_input_open(name, &(struct tl_error){0})
                                       : NULL;
        if (journal && *tl_input_peek(journal, 1).p) /* a finished one is empty or zeroed */
            tl_job_fail(
                job, path, "unfinished_database",
                "%s:0: its latest changes are in %s, which is not read; once its writer has "
                "ended, run: sqlite3 FILE .tables",
                path, strrchr(name, '/') + 1);
        tl_input_close(journal);
        free(name);
    }
}

static sqlite3 *open_checked(struct tl_job *job, struct tl_input *input, const char *path)
{
    char header[128];
    struct tl_str head = tl_input_peek(input, sizeof header);
    head.n = TL_MIN(head.n, sizeof header);
    head = tl_str_between(header, tl_copy(header, head));
    struct stat status;
    struct tl_error flaw;
    sqlite3 *db = open_in_place(path, &flaw);
    if (db && stat(path, &status) == 0) {
        check_whole(job, path, head, (uint64_t)status.st_size, &flaw);
        check_journals(job, path, db);
    } else if (!db && load_schema(db = open_in_memory(input), &flaw)) {
        check_whole(job, input->name, head, input->offset, &flaw);
        if (input->failed)
            tl_job_fail(job, input->name, "unreadable", "%s:%" PRIu64 ": %s", input->name,
                        input->offset, input->error.text);
    }
    return db;
}

static void note_computed_column(void *found, sqlite3_stmt *column)
{
    enum { HIDDEN_AT = 6, COMPUTED_WHEN_READ = 2 };
    *(bool *)found |= tl_sqlite_int(column, HIDDEN_AT) == COMPUTED_WHEN_READ;
}

static void look_at_table(void *found, sqlite3_stmt *table)
{
    enum { NAME_AT = 1, TYPE_AT = 2 };
    if (!tl_str_is(tl_sqlite_text(table, TYPE_AT), "table"))
        return;
    char *sql = sqlite3_mprintf("pragma table_xinfo(%Q)", sqlite3_column_text(table, NAME_AT));
    tl_sqlite_read_query(sqlite3_db_handle(table), sql, note_computed_column, found,
                         &(struct tl_error){0});
    sqlite3_free(sql);
}

/* Such a column runs the file's own SQL for each row, and no setting turns that off. */
static bool has_computed_column(sqlite3 *db)
{
    bool found = false;
    tl_sqlite_read_query(db, "pragma table_list", look_at_table, &found, &(struct tl_error){0});
    return found;
}

sqlite3 *tl_sqlite_open(struct tl_decoding *decoding, struct tl_file *file)
{
    struct tl_input *input = tl_file_open(decoding, file);
    if (!input)
        return NULL;
    sqlite3 *db = open_checked(&decoding->job, input, file->path);
    bool computes = is_readable(db) && has_computed_column(db);
    if (computes || !is_readable(db)) {
        tl_job_fail(&decoding->job, input->name, "unreadable",
                    "%s:0: expected a SQLite database: %s", input->name,
                    computes        ? "its columns should be stored, not computed"
                    : db            ? sqlite3_errmsg(db)
                    : input->failed ? input->error.text
                                    : "unless it is a plain file, it should be at most 1 GiB");
        sqlite3_close(db);
        db = NULL;
    }
    tl_input_close(input);
    return db;
}
