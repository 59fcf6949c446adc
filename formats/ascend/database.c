/* ascend_pytorch_profiler_<rank>.db, the SQLite form of an Ascend rank.
 *
 * PYTORCH_API and CANN_API become spans on threads, TASK and COMMUNICATION_OP spans on device
 * tracks, MEMORY_RECORD counters, and steps and pass markers marks. Tables and columns vary with
 * the version and profiling level, so any may be absent. Hardware counters are not read. */

#include "base/map.h"
#include "sqlite/sqlite.h"
#include "training/ascend.h"

struct database;
typedef void row_reader(struct database *database, sqlite3_stmt *row);

struct database {
    sqlite3 *db;
    struct tl_feed *feed;
    struct rank rank;
    struct tl_map strings, data_types, computations; /* labels, by id */
    struct tl_map operator_ends, launches;
    bool has_steps, has_passes;
    struct tl_arena arena;
    struct tl_buf text;
    /* Of the table in hand. */
    row_reader *read;
    int64_t rows;
};

static void on_row(void *context, sqlite3_stmt *row)
{
    struct database *database = context;
    database->read(database, row);
    database->rows++;
}

/* `what` is a list of the table's columns, or a whole query. */
static void read_table(struct database *database, const char *table, const char *what,
                       row_reader *read)
{
    database->read = read;
    database->rows = 0;
    if (!(tl_str_starts(tl_str_of(what), "select ")
              ? tl_sqlite_read_query(database->db, what, on_row, database)
              : tl_sqlite_read_table(database->db, table, what, on_row, database)))
        tl_recorder_damage(database->rank.recorder, "unreadable", NULL,
                           "table %s can be read only as far as row %lld: %s", table,
                           (long long)database->rows, sqlite3_errmsg(database->db));
}

static const struct tl_label *label_of(struct database *database, struct tl_str text)
{
    database->text.n = 0;
    tl_buf_add(&database->text, text);
    return tl_feed_label(database->feed, tl_buf_text(&database->text));
}

static const struct tl_label *string_at(struct database *database, sqlite3_stmt *row, int column)
{
    const struct tl_label *label =
        tl_map_get(&database->strings, (uint64_t)tl_sqlite_int(row, column));
    return label ? label : label_of(database, TL_STR(""));
}

/* From a start and the end after it. A missing time is refused by the feed. */
static struct tl_span_event span_at(sqlite3_stmt *row, int column)
{
    struct tl_span_event span = {.ts = tl_sqlite_int(row, column)};
    if (__builtin_sub_overflow(tl_sqlite_int(row, column + 1), span.ts, &span.dur))
        span.dur = -1;
    return span;
}

static uint32_t thread_at(struct database *database, sqlite3_stmt *row, int column, bool of_cann)
{
    int64_t global = sqlite3_column_int64(row, column);
    return tl_feed_track(
        database->feed,
        &(struct tl_track_spec){.kind = TL_TRACK_THREAD,
                                .pid = TL_NUMBER(global >> 32),
                                .tid = TL_NUMBER(global & UINT32_MAX),
                                .name = of_cann ? label_of(database, TL_STR("CANN")) : NULL});
}

static uint64_t launch_at(sqlite3_stmt *row, int column)
{
    int64_t connection = tl_sqlite_int(row, column);
    return connection < 0 ? 0 : (uint64_t)connection + 1;
}

static void add_end(struct database *database, const struct tl_span_event *span, enum tl_role role,
                    const char *cat, uint64_t id)
{
    const struct tl_label *label = label_of(database, tl_str_of(cat));
    tl_feed_endpoint(database->feed, &(struct tl_endpoint_event){.track = span->track,
                                                                 .ts = span->ts,
                                                                 .dur = span->dur,
                                                                 .name = span->name,
                                                                 .cat = label,
                                                                 .role = role,
                                                                 .binding = TL_BIND_NONE,
                                                                 .key = label->hash + id});
}

static void *entry_of(struct database *database, struct tl_map *map, uint64_t key, size_t size)
{
    void *entry = tl_map_get(map, key);
    if (!entry)
        tl_map_put(map, key, entry = tl_arena_alloc(&database->arena, size));
    return entry;
}

/* Notes that a launch started work. It holds 1 + the index of its call, if that is communication.
 */
static size_t *launch_entry(struct database *database, uint64_t launch)
{
    return entry_of(database, &database->launches, launch, sizeof(size_t));
}

static void read_string(struct database *database, sqlite3_stmt *row)
{
    tl_map_put(&database->strings, (uint64_t)tl_sqlite_int(row, 0),
               (void *)label_of(database, tl_sqlite_text(row, 1)));
}

static void read_rank(struct database *database, sqlite3_stmt *row)
{
    if (database->rank.number == TL_NONE)
        rank_set_number(&database->rank, tl_sqlite_int(row, 0));
}

static void read_metadata(struct database *database, sqlite3_stmt *row)
{
    if (tl_str_is(tl_sqlite_text(row, 0), "parallel_group_info"))
        ascend_read_groups(&database->rank,
                           tl_arena_copy(&database->arena, tl_sqlite_text(row, 1)));
}

static void read_step(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event step = span_at(row, 0);
    database->has_steps |=
        rank_mark_numbered_step(database->rank.recorder, tl_sqlite_int(row, 2), step.ts, step.dur);
}

static struct tl_span_event host_span_of(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = span_at(row, 0);
    span.track = thread_at(database, row, 2, false);
    span.name = string_at(database, row, 3);
    return span;
}

static void read_host_span(struct database *database, sqlite3_stmt *row)
{
    enum { FIRST_TYPE = 50001 };
    static const char *const cats[] = {"cpu_op", "queue", "python_function", "mstx"};
    struct tl_span_event span = host_span_of(database, row);
    uint64_t type = (uint64_t)tl_sqlite_int(row, 4) - FIRST_TYPE;
    span.cat = type < TL_COUNT(cats) ? label_of(database, tl_str_of(cats[type])) : NULL;
    if (tl_str_starts(span.name->key.text, "ProfilerStep#"))
        span.activity = TL_DERIVED;
    if (!database->has_steps)
        rank_mark_step(database->rank.recorder, span.name->key.text, span.ts, span.dur);
    tl_feed_span(database->feed, &span);
}

/* Two host spans that share a connection: an operator and its gradient, or the ends of the queue.
 */
static const char HOST_FLOWS[] =
    "select startNs, endNs, globalTid, name, type, link, place from ("
    "select a.startNs, a.endNs, globalTid, name, type, c.connectionId link,"
    " count(*) over linked sharing,"
    " row_number() over (linked order by cast(a.startNs as integer)) place"
    " from PYTORCH_API a join CONNECTION_IDS c on c.id = a.connectionId"
    " window linked as (partition by c.connectionId, type)) where sharing = 2";

static void read_host_flow(struct database *database, sqlite3_stmt *row)
{
    enum { OPERATOR = 50001 };
    struct tl_span_event span = host_span_of(database, row);
    add_end(database, &span, tl_sqlite_int(row, 6) == 1 ? TL_SEND : TL_RECV,
            tl_sqlite_int(row, 4) == OPERATOR ? "fwdbwd" : "async_task_queue",
            (uint64_t)tl_sqlite_int(row, 5));
}

static void read_runtime_call(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = span_at(row, 0);
    span.track = thread_at(database, row, 2, true);
    span.name = string_at(database, row, 3);
    tl_feed_span(database->feed, &span);
    uint64_t launch = launch_at(row, 4);
    if (!launch)
        return;
    tl_feed_launch(database->feed, launch, span.ts, span.dur);
    const size_t *call = tl_map_get(&database->launches, launch);
    if (call && *call)
        database->rank.calls.at[*call - 1].launched = span.ts;
    if (call)
        add_end(database, &span, TL_SEND, "HostToDevice", launch);
}

static void read_computation(struct database *database, sqlite3_stmt *row)
{
    tl_map_put(&database->computations, (uint64_t)tl_sqlite_int(row, 0),
               (void *)string_at(database, row, 1));
}

static uint32_t stream_at(struct database *database, sqlite3_stmt *row, int column)
{
    return tl_feed_track(
        database->feed,
        &(struct tl_track_spec){
            .kind = TL_TRACK_DEVICE,
            .pid = {.form = TL_TEXTUAL, .text = label_of(database, TL_STR("Ascend Hardware"))},
            .tid = TL_NUMBER(sqlite3_column_int64(row, column))});
}

static void read_task(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = span_at(row, 0);
    span.track = stream_at(database, row, 2);
    span.launch = launch_at(row, 3);
    span.name = tl_map_get(&database->computations, (uint64_t)tl_sqlite_int(row, 4));
    span.cat = string_at(database, row, 5);
    span.work_class = span.name ? TL_COMPUTE : TL_NO_CLASS;
    span.activity = span.name ? TL_WORK : ascend_task_activity(span.cat->key.text);
    span.name = span.name ? span.name : span.cat;
    tl_feed_span(database->feed, &span);
    if (span.work_class && span.launch) {
        launch_entry(database, span.launch);
        add_end(database, &span, TL_RECV, "HostToDevice", span.launch);
    }
}

/* An operator on the host, and each computation that it led to. */
static const char OPERATOR_FLOWS[] =
    "select a.startNs, a.endNs, a.globalTid, a.name, t.startNs, t.endNs, t.streamId, i.name,"
    " t.rowid from PYTORCH_API a join CONNECTION_IDS c on c.id = a.connectionId"
    " join TASK t on t.connectionId = c.connectionId"
    " join COMPUTE_TASK_INFO i on i.globalTaskId = t.globalTaskId where a.type = 50001";

static void read_operator_flow(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event host = host_span_of(database, row), task = span_at(row, 4);
    task.track = stream_at(database, row, 6);
    task.name = string_at(database, row, 7);
    add_end(database, &host, TL_SEND, "async_npu", (uint64_t)tl_sqlite_int(row, 8));
    add_end(database, &task, TL_RECV, "async_npu", (uint64_t)tl_sqlite_int(row, 8));
}

static struct ascend_ends *operator_ends(struct database *database, sqlite3_stmt *row, int column)
{
    return entry_of(database, &database->operator_ends, (uint64_t)tl_sqlite_int(row, column),
                    sizeof(struct ascend_ends));
}

static void read_subtask(struct database *database, sqlite3_stmt *row)
{
    if (tl_str_starts(string_at(database, row, 1)->key.text, "Notify_"))
        ascend_ends_add(operator_ends(database, row, 0), tl_sqlite_int(row, 2),
                        tl_sqlite_int(row, 3));
}

static void read_data_type(struct database *database, sqlite3_stmt *row)
{
    tl_map_put(&database->data_types, (uint64_t)tl_sqlite_int(row, 0),
               (void *)label_of(database, tl_sqlite_text(row, 1)));
}

static void add_operator(struct database *database, struct tl_span_event span,
                         const struct tl_label *group, struct rank_call call,
                         struct ascend_ends ends, struct tl_str connection)
{
    span.track = call.track = ascend_group_track(database->feed, group);
    span.work_class = TL_COMM;
    tl_feed_span(database->feed, &span);
    call.ts = span.ts;
    call.dur = span.dur;
    call.name = span.name;
    ascend_describe_call(&database->rank, &call, group->key.text, ends, connection);
    *TL_APPEND(database->rank.calls) = call;
    if (span.launch) {
        *launch_entry(database, span.launch) = database->rank.calls.n;
        add_end(database, &span, TL_RECV, "HostToDevice", span.launch);
    }
}

static void read_operator(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = span_at(row, 0);
    span.name = string_at(database, row, 2);
    span.launch = launch_at(row, 3);
    const struct tl_label *type =
        tl_map_get(&database->data_types, (uint64_t)tl_sqlite_int(row, 7));
    struct rank_call call = RANK_CALL();
    call.bytes = type ? rank_bytes(type->key.text, tl_sqlite_int(row, 6)) : TL_NONE;
    add_operator(database, span, string_at(database, row, 4), call,
                 *operator_ends(database, row, 5), tl_sqlite_text(row, 8));
}

/* At the lowest profiling level, torch_npu's own markers are all there is of an operator. */
static const char MARKED_OPERATORS[] =
    "select min(t.startNs), max(t.endNs), replace(s.value, '\\\"', '\"'), m.startNs"
    " from MSTX_EVENTS m join STRING_IDS s on s.id = m.message"
    " join TASK t on t.connectionId = m.connectionId where s.value like '{%opName%'"
    " group by m.rowid";

static void read_marked_operator(struct database *database, sqlite3_stmt *row)
{
    struct tl_fields marker = {0};
    if (tl_fields_parse(&marker, label_of(database, tl_sqlite_text(row, 2))->key.text) &&
        tl_field_text(&marker, "groupName").p) {
        struct tl_span_event span = span_at(row, 0);
        span.name = label_of(database, tl_field_text(&marker, "opName"));
        struct rank_call call = RANK_CALL();
        call.launched = tl_sqlite_int(row, 3);
        call.bytes =
            rank_bytes(tl_field_text(&marker, "dataType"), tl_field_int(&marker, "count", TL_NONE));
        add_operator(database, span, label_of(database, tl_field_text(&marker, "groupName")), call,
                     (struct ascend_ends){0}, TL_NO_STR);
    }
    tl_fields_free(&marker);
}

static void read_memory(struct database *database, sqlite3_stmt *row)
{
    for (int column = 2; column <= 3; column++) {
        char *name = tl_format("NPU %s memory %s", string_at(database, row, 1)->key.text.p,
                               column == 2 ? "allocated" : "reserved");
        const struct tl_track_spec spec = {
            .kind = TL_TRACK_COUNTER, .name = label_of(database, tl_str_of(name)), .unit = "bytes"};
        if (sqlite3_column_type(row, column) != SQLITE_NULL)
            tl_feed_counter(database->feed, tl_feed_track(database->feed, &spec),
                            tl_sqlite_int(row, 0), sqlite3_column_double(row, column));
        free(name);
    }
}

static const char MARKED_PASSES[] =
    "select min(t.startNs), max(t.endNs), iif(s.value like '%forward%', 'FP', 'BP'), m.startNs"
    " from MSTX_EVENTS m join STRING_IDS s on s.id = m.message"
    " join TASK t on t.connectionId = m.connectionId where s.value like '%forward%'"
    " or s.value like '%backward%' or s.value like '%WeightGradStore_pop%' group by m.rowid";

/* "FP" or "BP"; for DualPipeV a microbatch and what is done to it ("3", "3b", "3w", "7F+13B"), or
 * "logits". The device can be a step behind the host, where the marker was made. */
static void read_pass(struct database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = span_at(row, 0);
    struct tl_str label = tl_sqlite_text(row, 2), rest = label;
    struct rank_pass pass = RANK_PASS(.on_device = true, .ts = span.ts, .dur = span.dur);
    if (sqlite3_column_count(row) > 3)
        pass.step = tl_recorder_step(database->rank.recorder, tl_sqlite_int(row, 3));
    pass.microbatch = rank_take_number(&rest);
    pass.label = pass.microbatch != TL_NONE || tl_str_is(label, "logits") ? label : TL_NO_STR;
    pass.backward = rest.n && *rest.p && strchr("BbWw", *rest.p);
    rank_mark_pass(database->rank.recorder, &pass);
    database->has_passes = true;
}

static void read_tables(struct database *database, const char *path)
{
    read_table(database, "RANK_DEVICE_MAP", "rankId", read_rank);
    ascend_read_side_files(&database->rank, path);
    read_table(database, "META_DATA", "name value", read_metadata);
    read_table(database, "STRING_IDS", "id value", read_string);
    if (!database->strings.count)
        tl_recorder_damage(database->rank.recorder, "unreadable", NULL,
                           "expected a table STRING_IDS with the names of the events");
    read_table(database, "STEP_TIME", "startNs endNs id", read_step);
    read_table(database, "PYTORCH_API", "startNs endNs globalTid name type", read_host_span);
    read_table(database, "CONNECTION_IDS", HOST_FLOWS, read_host_flow);
    read_table(database, "COMPUTE_TASK_INFO", "globalTaskId name", read_computation);
    read_table(database, "TASK", "startNs endNs streamId connectionId globalTaskId taskType",
               read_task);
    read_table(database, "CONNECTION_IDS", OPERATOR_FLOWS, read_operator_flow);
    read_table(database, "ENUM_HCCL_DATA_TYPE", "id name", read_data_type);
    read_table(database, "COMMUNICATION_TASK_INFO", "opId taskType srcRank dstRank", read_subtask);
    read_table(database, "COMMUNICATION_OP",
               "startNs endNs opName connectionId groupName opId count dataType opConnectionId",
               read_operator);
    if (!database->rank.calls.n)
        read_table(database, "MSTX_EVENTS", MARKED_OPERATORS, read_marked_operator);
    read_table(database, "CANN_API", "startNs endNs globalTid name connectionId",
               read_runtime_call);
    read_table(database, "MEMORY_RECORD", "timestamp component totalAllocated totalReserved",
               read_memory);
    read_table(database, "StepTaskInfo", "startNs endNs name", read_pass);
    if (!database->has_passes)
        read_table(database, "MSTX_EVENTS", MARKED_PASSES, read_pass);
}

static struct tl_recorder *read_file(struct tl_decoding *decoding, struct tl_file *file)
{
    struct database database = {.db = tl_sqlite_open(decoding, file)};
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

const struct tl_format tl_format_ascend = {
    .name = "ascend", .sniff = sniff, .decode = decode, .place = ascend_place};
