/* The files that hold the profiler's summaries: step_trace_time.csv with communication.json, or
 * analysis.db in their place; and msprof-analyze's cluster_step_trace_time.csv or its database. */
#include <inttypes.h>

#include "ascend/summary.h"
#include "base/json_scan.h"
#include "sqlite/sqlite.h"

enum { LONGEST_LINE = 1 << 20, LARGEST_OPERATORS = 256 << 20 };

int64_t ascend_number(struct tl_str text, int decimals)
{
    int64_t ns;
    bool is_number =
        text.n && tl_json_scaled(text.p, text.p + text.n, decimals, &ns) == text.p + text.n;
    return is_number && ns > -TL_LATEST / 2 && ns < TL_LATEST / 2 ? ns : TL_NONE;
}

bool ascend_is_summary(struct tl_str head, const char *path)
{
    const char *newline = memchr(head.p, '\n', head.n);
    struct tl_str header = newline ? tl_str_between(head.p, newline) : head;
    return (tl_str_find(header, ",Computing,Communication(Not Overlapped),") &&
            (tl_str_starts(header, "Step,") || tl_str_starts(header, "Device_id,"))) ||
           tl_sqlite_has_table(head, path, "StepTraceTime") ||
           tl_sqlite_has_table(head, path, "ClusterStepTraceTime");
}

/* Leaves `line` absent after its last cell. Only a stage's list of ranks is quoted. */
static struct tl_str take_cell(struct tl_str *line)
{
    const char *end = line->p + line->n, *p = line->p;
    for (bool quoted = false; p < end && (quoted || *p != ','); p++)
        quoted ^= *p == '"';
    struct tl_str cell = tl_str_between(line->p, p);
    *line = p < end ? tl_str_between(p + 1, end) : TL_NO_STR;
    return cell;
}

static void read_csv(struct tl_input *input, struct ascend_summary *summary)
{
#define X(constant, in_database, in_csv) in_csv,
    static const char *const names[] = {ASCEND_STEP_COLUMNS(X)};
#undef X
    TL_VEC(int) columns = {0};
    uint64_t number = 0;
    for (struct tl_str line; tl_input_line(input, LONGEST_LINE, &line);) {
        struct ascend_row row = {.line = ++number, .file = summary->file};
        while (number == 1 && line.n)
            *TL_APPEND(columns) = tl_str_index(take_cell(&line), names, TL_COUNT(names));
        if (!line.n)
            continue;
        TL_EACH (column, columns) {
            row.is_cut |= !line.p;
            struct tl_str cell = line.p ? take_cell(&line) : TL_NO_STR;
            if (*column >= 0)
                row.cells[*column] = tl_arena_copy(&summary->texts, cell);
        }
        *TL_APPEND(summary->rows) = row;
    }
    free(columns.at);
}

static void add_operator(struct ascend_summary *summary, struct tl_str name, struct tl_str step,
                         int64_t ts, int64_t dur)
{
    const char *at = tl_str_find(name, "@"); /* its group's hash, whose end the name repeats */
    step = tl_str_after(step, TL_MIN(step.n, strlen("step")));
    if (!tl_str_starts(name, "Total Op Info"))
        *TL_APPEND(summary->operators) = (struct ascend_operator){
            tl_arena_copy(&summary->texts, at ? tl_str_between(name.p, at) : name),
            rank_take_number(&step), ts, dur, summary->file};
}

/* By step, then p2p or collective, then operator. Only whole steps are kept; `read` counts their
 * bytes. */
static bool read_operators(struct tl_str json, struct ascend_summary *summary, size_t *read)
{
    struct tl_fields steps = {0}, kinds = {0}, operators = {0}, times = {0};
    bool is_valid = tl_fields_salvage(&steps, json);
    TL_EACH (step, steps.members) {
        *read = (size_t)(step->value.p + step->value.n - json.p);
        tl_fields_parse(&kinds, step->value);
        TL_EACH (kind, kinds.members) {
            tl_fields_parse(&operators, kind->value);
            TL_EACH (op, operators.members) {
                tl_fields_parse(&times, op->value);
                if (tl_field_json(&times, "Communication Time Info").p)
                    tl_fields_parse(&times, tl_field_json(&times, "Communication Time Info"));
                add_operator(summary, op->key, step->key,
                             ascend_number(tl_field_json(&times, "Start Timestamp(us)"), ASCEND_US),
                             ascend_number(tl_field_json(&times, "Elapse Time(ms)"), ASCEND_MS));
            }
        }
    }
    struct tl_fields *all[] = {&steps, &kinds, &operators, &times};
    for (size_t i = 0; i < TL_COUNT(all); i++)
        tl_fields_free(all[i]);
    return is_valid;
}

static void read_text(struct tl_job *job, struct tl_input *input, struct ascend_summary *summary)
{
    read_csv(input, summary);
    if (input->failed)
        tl_job_fail(job, input->name, "unreadable", "%s:%" PRIu64 ": %s", input->name,
                    input->offset, input->error.text);
    char *path = ascend_file_beside(summary->file, ASCEND_OPERATORS_FILE);
    struct tl_input *json = path ? tl_input_open(path, &(struct tl_error){0}) : NULL;
    size_t read = 0;
    if (path && !(json && read_operators(tl_input_peek(json, LARGEST_OPERATORS), summary, &read)))
        tl_job_fail(job, path, "bad_side_file",
                    "%s:%zu: expected a step's operators, in a JSON object of at most 256 MiB",
                    path, read);
    tl_input_close(json);
    free(path);
}

/* SQLite would write a real number with only 15 digits, which for an epoch is 10 microseconds. */
static struct tl_str cell_at(struct ascend_summary *summary, sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_FLOAT)
        return tl_arena_copy(&summary->texts, tl_sqlite_text(row, column));
    char *digits = tl_format("%.6f", sqlite3_column_double(row, column));
    struct tl_str cell = tl_arena_copy(&summary->texts, tl_str_of(digits));
    free(digits);
    return cell;
}

static void read_step_row(void *context, sqlite3_stmt *row)
{
    struct ascend_summary *summary = context;
    struct ascend_row *added = TL_APPEND(summary->rows);
    *added = (struct ascend_row){.line = summary->rows.n, .file = summary->file};
    for (int column = 0; column < ASCEND_COLUMNS; column++)
        added->cells[column] = cell_at(summary, row, column);
}

static void read_operator_row(void *context, sqlite3_stmt *row)
{
    add_operator(context, cell_at(context, row, 0), cell_at(context, row, 1),
                 ascend_number(cell_at(context, row, 2), ASCEND_US),
                 ascend_number(cell_at(context, row, 3), ASCEND_MS));
}

static void read_database(struct tl_job *job, sqlite3 *db, struct ascend_summary *summary)
{
#define X(constant, in_database, in_csv) " " in_database
    static const char steps[] = ASCEND_STEP_COLUMNS(X);
#undef X
    struct tl_error error;
    bool is_whole =
        tl_sqlite_read_table(db, "StepTraceTime", steps, read_step_row, summary, &error);
    is_whole &=
        tl_sqlite_read_table(db, "ClusterStepTraceTime", steps, read_step_row, summary, &error);
    is_whole &= tl_sqlite_read_table(db, "CommAnalyzerTime",
                                     "hccl_op_name step start_timestamp elapse_time",
                                     read_operator_row, summary, &error);
    if (!is_whole)
        tl_job_fail(job, summary->file, "unreadable", "%s:0: %s", summary->file, error.text);
}

void ascend_read_summary(struct tl_decoding *decoding, struct tl_file *file,
                         struct ascend_summary *summary)
{
    summary->file = file->path;
    if (!(file->input = tl_file_open(decoding, file)))
        return;
    if (tl_str_starts(tl_input_peek(file->input, TL_SNIFF_BYTES), "SQLite format 3")) {
        sqlite3 *db = tl_sqlite_open(decoding, file);
        if (db)
            read_database(&decoding->job, db, summary);
        sqlite3_close(db);
        return;
    }
    struct tl_input *input = tl_file_open(decoding, file);
    read_text(&decoding->job, input, summary);
    tl_input_close(input);
}
