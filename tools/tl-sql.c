/* SQL over a stream of records. */
#include <unistd.h>

#include "analysis/names.h"
#include "analysis/stages.h"
#include "base/output.h"
#include "sql/database.h"
#include "sql/results.h"

struct loader {
    struct tl_pipe pipe;
    struct sql_database database;
    struct tl_stage *names;
    struct tl_buf joined;
    struct tl_fields fields;
};

static void load_joined(struct loader *loader, struct sql_table *table, struct tl_str line,
                        struct tl_fields *fields)
{
    loader->joined.n = 0;
    tl_names_join(loader->names, line, fields);
    if (tl_fields_parse(&loader->fields, (struct tl_str){loader->joined.p, loader->joined.n - 1}))
        sql_add_record(&loader->database, table, &loader->fields);
}

static void load_result(void *context, struct tl_str type, struct tl_str line,
                        struct tl_fields *fields)
{
    struct loader *loader = context;
    struct sql_table *table = sql_table(&loader->database, type);
    if (table && !tl_str_is(type, "endpoint")) /* those left unpaired are loaded already */
        load_joined(loader, table, line, fields);
}

static void load(struct loader *loader, const struct tl_record *record)
{
    struct sql_database *database = &loader->database;
    struct tl_reader *reader = &loader->pipe.reader;
    struct sql_table *table = record->kind == TL_SPAN      ? database->spans
                              : record->kind == TL_COUNTER ? database->counters
                                                           : sql_table(database, record->type);
    if (!table || record->rejected)
        return;
    const struct tl_event *event = NULL;
    struct tl_fields *fields;
    if ((table == database->spans || table == database->counters) && !database->open_ended) {
        if ((event = tl_read_event(reader)))
            sql_add_event(database, table, event);
    } else if ((fields = tl_reader_fields(reader))) {
        if (record->kind == TL_DECLARATION)
            sql_add_record(database, table, fields);
        else
            load_joined(loader, table, record->line, fields);
    }
}

/* Results that the query names are made here, as a renderer makes them. */
static void load_all(struct loader *loader, const struct tl_stage_options *options)
{
    struct tl_reader *reader = &loader->pipe.reader;
    struct tl_stage *stages =
        loader->database.wants_results ? tl_all_stages_new(reader, options) : NULL;
    loader->names = tl_names_new(reader, &loader->joined);
    bool has_spans = false, has_summary = false;
    for (const struct tl_record *record; (record = tl_reader_next(reader)); reader->implied.n = 0) {
        has_spans |= record->kind == TL_SPAN;
        has_summary |= record->kind == TL_OTHER_RECORD && tl_str_is(record->type, "stat");
        if (!(stages && stages->push(stages, record)) || record->kind < TL_DECLARATION)
            load(loader, record);
    }
    if (has_summary && !has_spans && loader->database.spans && loader->database.sql)
        tl_warn("the input is a summary, so the table span is empty; leave out tl-summarize");
    if (stages) {
        tl_stage_finish(stages, load_result, loader);
        stages->free(stages);
    }
    sql_commit(&loader->database);
    loader->names->free(loader->names);
    tl_buf_free(&loader->joined);
    tl_fields_free(&loader->fields);
}

/* Either of `sql` and `save` may be NULL. */
static int run_query(const struct tl_command *command, const struct tl_stage_options *options,
                     const char *sql, const char *save, enum sql_layout form)
{
    struct loader loader = {0};
    struct tl_pipe *pipe = &loader.pipe;
    const char *mistake = sql_open(&loader.database, &pipe->reader.catalog, sql, save);
    if (mistake)
        tl_die(TL_EXIT_USAGE, "%s", mistake);
    struct tl_buf saved = {0};
    for (size_t i = 0; save && i < command->argument_count; i++)
        tl_output_refuse_input(save, command->arguments[i]);
    if (save)
        tl_output_open(&saved, save);
    tl_output_open(&pipe->out, command->output);
    tl_reader_open(&pipe->reader, command->arguments, command->argument_count);
    load_all(&loader, options);
    if (sql && !sql_run(loader.database.handle, sql, form, &pipe->out))
        tl_die(sqlite3_errcode(loader.database.handle) == SQLITE_ERROR ? TL_EXIT_USAGE
                                                                       : TL_EXIT_FAILED,
               "%s", sqlite3_errmsg(loader.database.handle));
    if (save) {
        sql_save(&loader.database, &saved);
        (tl_reader_partial(&pipe->reader) ? tl_output_close_unless_replacing
                                          : tl_output_close)(&saved);
    }
    sql_close(&loader.database);
    int status = tl_reader_close(&pipe->reader, &pipe->out);
    return loader.database.lacks_data ? TL_EXIT_FAILED : status;
}

int main(int argc, char **argv)
{
    bool table = false, csv = false;
    const char *save = NULL, *sql = NULL;
    const struct tl_option own[] = {
        {"table", NULL, "write an aligned table instead of NDJSON", .flag = &table},
        {"csv", NULL, "write CSV instead of NDJSON", .flag = &csv},
        {"save", "FILE", "write the whole database to FILE; QUERY may then be left out",
         .text = &save},
        {0}};
    struct tl_stage_options options;
    tl_stage_options_init(&options);
    struct tl_command command = {.operands = "QUERY [FILE...]",
                                 .summary = "Query records with SQLite: each type is a table.",
                                 .options = own,
                                 .shared_options = options.rows};
    tl_command_parse(&command, argc, argv);
    if (command.argument_count && !(save && (access(*command.arguments, F_OK) == 0 ||
                                             strcmp(*command.arguments, "-") == 0))) {
        sql = *command.arguments++;
        command.argument_count--;
    }
    if (table && csv)
        tl_usage_error("give --table or --csv, not both");
    if (!sql && !save)
        tl_usage_error("give a query, such as 'SELECT name, sum(dur) FROM span GROUP BY name'");
    tl_command_take_inputs(&command);

    int status = run_query(&command, &options, sql, save,
                           csv     ? SQL_CSV
                           : table ? SQL_TABLE
                                   : SQL_NDJSON);
    tl_stage_options_free(&options);
    return status;
}
