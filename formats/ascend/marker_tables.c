/* What mstx markers, or msprof-analyze's StepTaskInfo, say of passes and operators. */
#include "ascend/database.h"

/* At the lowest profiling level, torch_npu's own markers are all there is of an operator. */
static const char MARKED_OPERATORS[] =
    "select min(t.startNs), max(t.endNs), replace(s.value, '\\\"', '\"'), m.startNs"
    " from MSTX_EVENTS m join STRING_IDS s on s.id = m.message"
    " join TASK t on t.connectionId = m.connectionId where s.value like '{%opName%'"
    " group by m.rowid";

static void read_marked_operator(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_fields marker = {0};
    if (tl_fields_parse(&marker, ascend_label(database, tl_sqlite_text(row, 2))->key.text) &&
        tl_field_text(&marker, "groupName").p) {
        struct tl_span_event span = ascend_span_at(row, 0);
        span.name = ascend_label(database, tl_field_text(&marker, "opName"));
        struct rank_call call = RANK_CALL();
        call.launched = tl_sqlite_int(row, 3);
        call.bytes =
            rank_bytes(tl_field_text(&marker, "dataType"), tl_field_int(&marker, "count", TL_NONE));
        ascend_add_operator(database, span,
                            ascend_label(database, tl_field_text(&marker, "groupName")), call,
                            (struct ascend_ends){0}, TL_NO_STR);
    }
    tl_fields_free(&marker);
}

static const char MARKED_PASSES[] =
    "select min(t.startNs), max(t.endNs), iif(s.value like '%forward%', 'FP', 'BP'), m.startNs"
    " from MSTX_EVENTS m join STRING_IDS s on s.id = m.message"
    " join TASK t on t.connectionId = m.connectionId where s.value like '%forward%'"
    " or s.value like '%backward%' or s.value like '%WeightGradStore_pop%' group by m.rowid";

/* "FP" or "BP"; for DualPipeV a microbatch and what is done to it ("3", "3b", "3w", "7F+13B"), or
 * "logits". The device can be a step behind the host, where the marker was made. */
static void read_pass(struct ascend_database *database, sqlite3_stmt *row)
{
    struct tl_span_event span = ascend_span_at(row, 0);
    struct tl_str label = tl_sqlite_text(row, 2), rest = label;
    struct rank_pass pass = RANK_PASS(.on_device = true, .ts = span.ts, .dur = span.dur);
    if (sqlite3_column_count(row) > 3)
        pass.step = tl_recorder_step(database->rank.recorder, tl_sqlite_int(row, 3));
    pass.microbatch = rank_take_number(&rest);
    pass.label = pass.microbatch != TL_NONE || tl_str_is(label, "logits") ? label : TL_NO_STR;
    pass.backward = rest.n && *rest.p && strchr("BbWw", *rest.p);
    pass.is_overlapped = tl_str_starts(rest, "F+");
    rank_mark_pass(database->rank.recorder, &pass);
}

/* msprof-analyze leaves the names empty where the markers do not fit its schedule. */
static const char NAMED_PASSES[] = "select startNs, endNs, name from StepTaskInfo"
                                   " where not exists (select 1 from StepTaskInfo where name = '')";

void ascend_read_markers(struct ascend_database *database)
{
    if (!database->rank.calls.n)
        ascend_read_table(database, "MSTX_EVENTS", MARKED_OPERATORS, read_marked_operator);
    ascend_read_table(database, "StepTaskInfo", NAMED_PASSES, read_pass);
    if (!database->rows)
        ascend_read_table(database, "MSTX_EVENTS", MARKED_PASSES, read_pass);
}
