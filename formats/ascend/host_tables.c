/* STEP_TIME becomes marks, and PYTORCH_API and CANN_API spans on threads. */
#include "ascend/database.h"

static uint32_t thread_at(struct ascend_database *database, sqlite3_stmt *row, int column,
                          bool of_cann)
{
    int64_t global = sqlite3_column_int64(row, column);
    return tl_feed_track(
        database->feed,
        &(struct tl_track_spec){.kind = TL_TRACK_THREAD,
                                .pid = TL_NUMBER(global >> 32),
                                .tid = TL_NUMBER(global & UINT32_MAX),
                                .name = of_cann ? ascend_label(database, TL_STR("CANN")) : NULL});
}

static void read_step(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event step = ascend_span_at(row, 0);
    database->has_steps |= rank_mark_numbered_step(database->rank.recorder, tl_sqlite_int(row, 2),
                                                   step.ts, step.dur, TL_NO_STR);
}

struct tl_span_event ascend_host_span(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = ascend_span_at(row, 0);
    span.track = thread_at(database, row, 2, false);
    span.name = ascend_string_at(database, row, 3);
    return span;
}

static void read_host_span(struct ascend_database *database, sqlite3_stmt *row)
{
    enum { FIRST_TYPE = 50001 };
    static const char *const cats[] = {"cpu_op", "queue", "python_function", "mstx"};
    struct tl_span_event span = ascend_host_span(database, row);
    uint64_t type = (uint64_t)tl_sqlite_int(row, 4) - FIRST_TYPE;
    span.cat = type < TL_COUNT(cats) ? ascend_label(database, tl_str_of(cats[type])) : NULL;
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

static void read_host_flow(struct ascend_database *database, sqlite3_stmt *row)
{
    enum { OPERATOR = 50001 };
    struct tl_span_event span = ascend_host_span(database, row);
    rank_add_end(database->feed, &span, tl_sqlite_int(row, 6) == 1 ? TL_SEND : TL_RECV,
                 tl_sqlite_int(row, 4) == OPERATOR ? "fwdbwd" : "async_task_queue",
                 (uint64_t)tl_sqlite_int(row, 5));
}

static void read_runtime_call(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = ascend_span_at(row, 0);
    span.track = thread_at(database, row, 2, true);
    span.name = ascend_string_at(database, row, 3);
    tl_feed_span(database->feed, &span);
    uint64_t launch = ascend_launch_at(row, 4);
    if (!launch)
        return;
    tl_feed_launch(database->feed, launch, span.ts, span.dur);
    const size_t *call = tl_map_get(&database->launches, launch);
    if (call && *call)
        database->rank.calls.at[*call - 1].launched = span.ts;
    if (call)
        rank_add_end(database->feed, &span, TL_SEND, "HostToDevice", launch);
}

void ascend_read_framework(struct ascend_database *database)
{
    ascend_read_table(database, "STEP_TIME", "startNs endNs id", read_step);
    ascend_read_table(database, "PYTORCH_API", "startNs endNs globalTid name type", read_host_span);
    ascend_read_table(database, "CONNECTION_IDS", HOST_FLOWS, read_host_flow);
}

void ascend_read_runtime(struct ascend_database *database)
{
    ascend_read_table(database, "CANN_API", "startNs endNs globalTid name connectionId",
                      read_runtime_call);
}
