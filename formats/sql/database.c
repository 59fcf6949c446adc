#include "sql/database.h"

#include <ctype.h>

#include "export/columns.h"
#include "sql/schema.h"

enum { MOST_TABLES = 256, MOST_COLUMNS = 512, ROWS_AT_ONCE = 32 };

struct column {
    struct tl_key name;
    int position; /* from 1; 0 if it is not wanted */
    int field;    /* enum tl_event_field, or -1 */
};

struct sql_table {
    struct tl_key name;
    bool is_wanted, is_declaration;
    struct tl_table by_name;
    TL_VEC(struct column *) columns;
    /* Inserting rows one by one costs more than storing them, so they wait here. */
    TL_VEC(struct tl_datum) waiting;
    struct tl_arena texts;
    sqlite3_stmt *insert_batch;
};

static void check(const struct sql_database *database, int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE)
        tl_die(TL_EXIT_FAILED, "cannot store the records: %s", sqlite3_errmsg(database->handle));
}

/* Takes over `sql`, which is from sqlite3_mprintf. */
static void execute(struct sql_database *database, char *sql)
{
    check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
    sqlite3_free(sql);
}

static sqlite3_stmt *prepare_insert(struct sql_database *database, const struct sql_table *table,
                                    size_t rows)
{
    sqlite3_str *text = sqlite3_str_new(database->handle);
    sqlite3_str_appendf(text, "INSERT INTO \"%w\" VALUES", table->name.text.p);
    for (size_t i = 0; i < rows * table->columns.n; i++)
        sqlite3_str_appendall(text, i % table->columns.n ? ",?" : i ? "),(?" : "(?");
    sqlite3_str_appendall(text, ")");
    for (size_t i = 0; table->is_declaration && i < table->columns.n; i++) {
        const char *name = table->columns.at[i]->name.text.p;
        sqlite3_str_appendf(text, "%s\"%w\" = coalesce(excluded.\"%w\", \"%w\")",
                            i ? "," : " ON CONFLICT DO UPDATE SET ", name, name, name);
    }
    char *sql = sqlite3_str_finish(text);
    sqlite3_stmt *statement;
    check(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    sqlite3_free(sql);
    return statement;
}

TL_INLINE int bind(sqlite3_stmt *statement, int position, const struct tl_datum *datum)
{
    if (datum->form == TL_DATUM_INTEGER)
        return sqlite3_bind_int64(statement, position, datum->integer);
    if (datum->form == TL_DATUM_REAL)
        return sqlite3_bind_double(statement, position, datum->real);
    if (datum->form == TL_DATUM_NULL)
        return sqlite3_bind_null(statement, position);
    return sqlite3_bind_text64(statement, position, datum->text.p, datum->text.n, SQLITE_STATIC,
                               SQLITE_UTF8);
}

static void flush(struct sql_database *database, struct sql_table *table)
{
    if (!table->waiting.n || !table->columns.n)
        return;
    size_t rows = table->waiting.n / table->columns.n;
    if (rows == ROWS_AT_ONCE && !table->insert_batch)
        table->insert_batch = prepare_insert(database, table, rows);
    sqlite3_stmt *insert =
        rows == ROWS_AT_ONCE ? table->insert_batch : prepare_insert(database, table, rows);
    for (size_t i = 0; i < table->waiting.n; i++)
        check(database, bind(insert, (int)i + 1, &table->waiting.at[i]));
    check(database, sqlite3_step(insert));
    (rows == ROWS_AT_ONCE ? sqlite3_reset : sqlite3_finalize)(insert);
    table->waiting.n = 0;
    tl_arena_free(&table->texts);
}

/* SQL's names ignore case. */
static struct tl_str lowered(struct sql_database *database, struct tl_str name)
{
    char *out = tl_buf_room(&database->lowered, name.n);
    for (size_t i = 0; i < name.n; i++)
        out[i] = (char)(name.p[i] ? tolower((unsigned char)name.p[i]) : '_');
    return (struct tl_str){out, name.n};
}

static void leave_out(struct sql_database *database, const char *rule)
{
    if (!database->lacks_data)
        tl_warn("some records were not loaded whole: %s", rule);
    database->lacks_data = true;
}

/* A column declared as JSON is written as JSON again in a query's results. */
static struct column *find_column(struct sql_database *database, struct sql_table *table,
                                  struct tl_str name, bool holds_json)
{
    bool is_new;
    struct column *column =
        tl_table_get(&table->by_name, lowered(database, name), sizeof *column, &is_new);
    if (!is_new ||
        (table->columns.n && !database->all_columns && !sql_mentions(database->sql, name)))
        return column;
    if (table->columns.n == MOST_COLUMNS) {
        leave_out(database, "a table can have at most 512 columns");
        return column;
    }
    flush(database, table);
    sqlite3_finalize(table->insert_batch);
    table->insert_batch = NULL;
    execute(database,
            table->columns.n
                ? sqlite3_mprintf("ALTER TABLE \"%w\" ADD \"%w\" %s", table->name.text.p,
                                  column->name.text.p, holds_json ? "JSON BLOB" : "")
                : sqlite3_mprintf("CREATE TABLE \"%w\" (\"%w\" %s)", table->name.text.p,
                                  column->name.text.p, table->is_declaration ? "PRIMARY KEY" : ""));
    *TL_APPEND(table->columns) = column;
    column->position = (int)table->columns.n;
    column->field = tl_str_index(name, tl_event_field_names, TL_EVENT_FIELDS);
    return column;
}

static struct sql_table *find_table(struct sql_database *database, struct tl_str type)
{
    bool is_new;
    struct sql_table *table =
        tl_table_get(&database->tables, lowered(database, type), sizeof *table, &is_new);
    if (!is_new || (database->sql && !sql_mentions(database->sql, type)))
        return table;
    if (tl_str_starts(table->name.text, "sqlite_"))
        leave_out(database, "a table's name cannot start with sqlite_");
    else if (!(table->is_wanted = ++database->wanted_tables <= MOST_TABLES))
        leave_out(database, "there can be at most 256 tables");
    return table;
}

static void create_known(struct sql_database *database, const struct sql_known_table *known)
{
    static const char *const json_columns[] = {
        "args", "addr", "attributes", "connections", "children", "executions", "events", "spans"};
    struct sql_table *table = find_table(database, tl_str_of(known->name));
    if (!table->is_wanted)
        return;
    table->is_declaration = known->is_declaration;
    /* A table needs a column. If the query names none, the cheapest will do. */
    if (!known->is_declaration && !database->all_columns && strstr(known->columns, " ts "))
        find_column(database, table,
                    sql_mentions(database->sql, TL_STR("dur")) && strstr(known->columns, " dur ")
                        ? TL_STR("dur")
                        : TL_STR("ts"),
                    false);
    for (const char *p = known->columns, *end; *p; p = end + (*end == ' ')) {
        struct tl_str name = tl_str_between(p, end = strchrnul(p, ' '));
        find_column(database, table, name,
                    tl_str_index(name, json_columns, TL_COUNT(json_columns)) >= 0 ||
                        (known->is_result && tl_str_is(name, "wakeup")));
    }
}

/* Called while the query is compiled, so that an alias such as "AS flow" starts no stage. */
static int note_read(void *context, int action, const char *table, const char *column,
                     const char *schema, const char *trigger)
{
    (void)column, (void)schema, (void)trigger;
    for (const struct sql_known_table *known = sql_known_tables;
         action == SQLITE_READ && known->name; known++)
        ((struct sql_database *)context)->wants_results |=
            known->is_result && sqlite3_stricmp(known->name, table) == 0;
    return SQLITE_OK;
}

static const char *try_query(struct sql_database *database, const char *sql)
{
    sqlite3_stmt *statement;
    const char *rest = "";
    sqlite3_set_authorizer(database->handle, note_read, database);
    bool compiles = sqlite3_prepare_v2(database->handle, sql, -1, &statement, &rest) == SQLITE_OK;
    sqlite3_set_authorizer(database->handle, NULL, NULL);
    if (!compiles && !tl_str_starts(tl_str_of(sqlite3_errmsg(database->handle)), "no such ") &&
        !tl_str_starts(tl_str_of(sqlite3_errmsg(database->handle)), "cannot join "))
        return sqlite3_errmsg(database->handle);
    sqlite3_finalize(statement);
    if (compiles && !rest[strspn(rest, "; \t\r\n")])
        return NULL;
    database->open_ended = true;
    for (const struct sql_known_table *known = sql_known_tables; known->name; known++)
        database->wants_results |= known->is_result && sql_mentions(sql, tl_str_of(known->name));
    return NULL;
}

const char *sql_open(struct sql_database *database, struct tl_catalog *catalog, const char *sql,
                     bool everything)
{
    everything |= !sql || strcasestr(sql, "sqlite_master") || strcasestr(sql, "sqlite_schema") ||
                  strcasestr(sql, "pragma");
    *database = (struct sql_database){
        .catalog = catalog, .sql = everything ? NULL : sql, .wants_results = everything};
    database->open_ended = database->all_columns = everything || sql_has_wildcard(sql);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_PMASZ, 8); /* the shortest sorted run, in pages */
    /* With no name, the database is a private file that is used once the cache is full. */
    check(database,
          sqlite3_open_v2("", &database->handle,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
    /* Or "word" would be a string in one trace, and in another the column that it brought. */
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    execute(
        database,
        sqlite3_mprintf("PRAGMA page_size = 32768; PRAGMA cache_size = -16384; PRAGMA threads = 2;"
                        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN"));
    for (const struct sql_known_table *known = sql_known_tables; known->name; known++)
        create_known(database, known);
    database->spans = sql_table(database, TL_STR("span"));
    database->counters = sql_table(database, TL_STR("counter"));
    return sql ? try_query(database, sql) : NULL;
}

struct sql_table *sql_table(struct sql_database *database, struct tl_str type)
{
    struct sql_table *table = find_table(database, type);
    return table->is_wanted ? table : NULL;
}

static void keep(struct sql_table *table, struct tl_datum *slot, struct tl_datum datum)
{
    if (datum.form >= TL_DATUM_TEXT)
        datum.text.p =
            memcpy(tl_arena_alloc(&table->texts, datum.text.n + 1), datum.text.p, datum.text.n);
    *slot = datum;
}

static struct tl_datum *new_row(struct sql_database *database, struct sql_table *table)
{
    if (table->waiting.n == ROWS_AT_ONCE * table->columns.n)
        flush(database, table);
    TL_RESERVE(table->waiting, table->waiting.n + table->columns.n);
    table->waiting.n += table->columns.n;
    return &table->waiting.at[table->waiting.n - table->columns.n];
}

void sql_add_event(struct sql_database *database, struct sql_table *table,
                   const struct tl_event *event)
{
    struct tl_datum *row = new_row(database, table);
    TL_EACH (column, table->columns)
        keep(table, row++,
             tl_event_datum(database->catalog, event, (enum tl_event_field)(*column)->field,
                            &table->texts));
}

void sql_add_record(struct sql_database *database, struct sql_table *table,
                    const struct tl_fields *record)
{
    database->columns.n = 0;
    TL_EACH (member, record->members)
        *TL_APPEND(database->columns) =
            tl_str_is(member->key, "type") && (table->columns.n || record->members.n > 1)
                ? 0
                : find_column(database, table, member->key,
                              *member->value.p == '{' || *member->value.p == '[')
                      ->position;
    struct tl_datum *row = new_row(database, table);
    memset(row, 0, table->columns.n * sizeof *row);
    for (size_t i = 0; i < record->members.n; i++)
        if (database->columns.at[i])
            keep(table, &row[database->columns.at[i] - 1],
                 tl_datum_of_json(record->members.at[i].value, &table->texts));
}

void sql_commit(struct sql_database *database)
{
    TL_EACH (table, database->tables.all)
        flush(database, *table);
    /* This is also the size of a sorted run, which is quickest if the processor's cache holds it.
     */
    execute(database, sqlite3_mprintf("COMMIT; PRAGMA cache_size = -4096"));
    /* The query may roll back a change, which is undefined without a journal. */
    execute(database, sqlite3_mprintf("PRAGMA journal_mode = DELETE"));
}

void sql_close(struct sql_database *database)
{
    TL_EACH (entry, database->tables.all) {
        struct sql_table *table = *entry;
        sqlite3_finalize(table->insert_batch);
        tl_table_free(&table->by_name);
        free(table->columns.at);
        free(table->waiting.at);
    }
    tl_table_free(&database->tables);
    tl_buf_free(&database->lowered);
    free(database->columns.at);
    sqlite3_close(database->handle);
}
