/* TASK and COMMUNICATION_OP become spans on device tracks, and MEMORY_RECORD counters. */
#include "ascend/database.h"

static void *entry_of(struct ascend_database *database, struct tl_map *map, uint64_t key,
                      size_t size)
{
    void *entry = tl_map_get(map, key);
    if (!entry)
        tl_map_put(map, key, entry = tl_arena_alloc(&database->arena, size));
    return entry;
}

static size_t *launch_entry(struct ascend_database *database, uint64_t launch)
{
    return entry_of(database, &database->launches, launch, sizeof(size_t));
}

static void read_computation(struct ascend_database *database, sqlite3_stmt *row)
{
    tl_map_put(&database->computations, (uint64_t)tl_sqlite_int(row, 0),
               (void *)ascend_string_at(database, row, 1));
}

static uint32_t stream_at(struct ascend_database *database, sqlite3_stmt *row, int column)
{
    return tl_feed_track(
        database->feed,
        &(struct tl_track_spec){
            .kind = TL_TRACK_DEVICE,
            .pid = {.form = TL_TEXTUAL, .text = ascend_label(database, TL_STR("Ascend Hardware"))},
            .tid = TL_NUMBER(sqlite3_column_int64(row, column))});
}

static void read_task(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = ascend_span_at(row, 0);
    span.track = stream_at(database, row, 2);
    span.launch = ascend_launch_at(row, 3);
    span.name = tl_map_get(&database->computations, (uint64_t)tl_sqlite_int(row, 4));
    span.cat = ascend_string_at(database, row, 5);
    span.work_class = span.name ? TL_COMPUTE : TL_NO_CLASS;
    span.activity = span.name ? TL_WORK : ascend_task_activity(span.cat->key.text);
    span.name = span.name ? span.name : span.cat;
    tl_feed_span(database->feed, &span);
    if (span.work_class && span.launch) {
        launch_entry(database, span.launch);
        rank_add_end(database->feed, &span, TL_RECV, "HostToDevice", span.launch);
    }
}

/* An operator on the host, and each computation that it led to. */
static const char OPERATOR_FLOWS[] =
    "select a.startNs, a.endNs, a.globalTid, a.name, t.startNs, t.endNs, t.streamId, i.name,"
    " t.rowid from PYTORCH_API a join CONNECTION_IDS c on c.id = a.connectionId"
    " join TASK t on t.connectionId = c.connectionId"
    " join COMPUTE_TASK_INFO i on i.globalTaskId = t.globalTaskId where a.type = 50001";

static void read_operator_flow(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event host = ascend_host_span(database, row), task = ascend_span_at(row, 4);
    task.track = stream_at(database, row, 6);
    task.name = ascend_string_at(database, row, 7);
    rank_add_end(database->feed, &host, TL_SEND, "async_npu", (uint64_t)tl_sqlite_int(row, 8));
    rank_add_end(database->feed, &task, TL_RECV, "async_npu", (uint64_t)tl_sqlite_int(row, 8));
}

static struct ascend_ends *operator_ends(struct ascend_database *database, sqlite3_stmt *row,
                                         int column)
{
    return entry_of(database, &database->operator_ends, (uint64_t)tl_sqlite_int(row, column),
                    sizeof(struct ascend_ends));
}

static void read_subtask(struct ascend_database *database, sqlite3_stmt *row)
{
    if (tl_str_starts(ascend_string_at(database, row, 1)->key.text, "Notify_"))
        ascend_ends_add(operator_ends(database, row, 0), tl_sqlite_int(row, 2),
                        tl_sqlite_int(row, 3));
}

static void read_data_type(struct ascend_database *database, sqlite3_stmt *row)
{
    tl_map_put(&database->data_types, (uint64_t)tl_sqlite_int(row, 0),
               (void *)ascend_label(database, tl_sqlite_text(row, 1)));
}

void ascend_add_operator(struct ascend_database *database, struct tl_span_event span,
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
        rank_add_end(database->feed, &span, TL_RECV, "HostToDevice", span.launch);
    }
}

static void read_operator(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = ascend_span_at(row, 0);
    span.name = ascend_string_at(database, row, 2);
    span.launch = ascend_launch_at(row, 3);
    const struct tl_label *type =
        tl_map_get(&database->data_types, (uint64_t)tl_sqlite_int(row, 7));
    struct rank_call call = RANK_CALL();
    call.bytes = type ? rank_bytes(type->key.text, tl_sqlite_int(row, 6)) : TL_NONE;
    ascend_add_operator(database, span, ascend_string_at(database, row, 4), call,
                        *operator_ends(database, row, 5), tl_sqlite_text(row, 8));
}

static void read_memory(struct ascend_database *database, sqlite3_stmt *row)
{
    for (int column = 2; column <= 3; column++) {
        char *name = tl_format("NPU %s memory %s", ascend_string_at(database, row, 1)->key.text.p,
                               column == 2 ? "allocated" : "reserved");
        const struct tl_track_spec spec = {.kind = TL_TRACK_COUNTER,
                                           .name = ascend_label(database, tl_str_of(name)),
                                           .unit = "bytes"};
        if (sqlite3_column_type(row, column) != SQLITE_NULL)
            tl_feed_counter(database->feed, tl_feed_track(database->feed, &spec),
                            tl_sqlite_int(row, 0), sqlite3_column_double(row, column));
        free(name);
    }
}

void ascend_read_device(struct ascend_database *database)
{
    ascend_read_table(database, "COMPUTE_TASK_INFO", "globalTaskId name", read_computation);
    ascend_read_table(database, "TASK", "startNs endNs streamId connectionId globalTaskId taskType",
                      read_task);
    ascend_read_table(database, "CONNECTION_IDS", OPERATOR_FLOWS, read_operator_flow);
    ascend_read_table(database, "ENUM_HCCL_DATA_TYPE", "id name", read_data_type);
    ascend_read_table(database, "COMMUNICATION_TASK_INFO", "opId taskType srcRank dstRank",
                      read_subtask);
    ascend_read_table(
        database, "COMMUNICATION_OP",
        "startNs endNs opName connectionId groupName opId count dataType opConnectionId",
        read_operator);
    ascend_read_table(database, "MEMORY_RECORD", "timestamp component totalAllocated totalReserved",
                      read_memory);
}
