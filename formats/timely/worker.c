#include "timely/worker.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "timely/arrangements.h"
#include "timely/dataflows.h"

/* Few enough that a share is sorted and written while it is still in the cache. */
enum { EVENTS_IN_A_SHARE = 4096 };

struct tl_timely_worker {
    struct tl_job *job;
    struct tl_recorder *recorder;
    struct tl_feed *feed;
    uint32_t track;
    const struct tl_label *parked;
    TL_VEC(struct tl_timely_log *) logs;
    struct tl_timely_dataflows dataflows;
    struct tl_timely_arrangements arrangements;
    struct tl_buf members;
    int64_t counts[TL_TIMELY_KINDS], latest;
};

struct tl_timely_worker *tl_timely_worker_new(struct tl_job *job, const struct tl_timely_log *first)
{
    struct tl_timely_worker *worker = tl_alloc(sizeof *worker);
    worker->job = job;
    worker->recorder = tl_recorder_new(job, "timely", first->input->name);
    worker->dataflows.graph.recorder = worker->recorder;
    worker->feed = tl_recorder_feed(worker->recorder);
    worker->parked = tl_feed_label(worker->feed, TL_STR("Parked"));
    tl_recorder_in_order(worker->recorder);

    struct tl_track_spec track = {.kind = TL_TRACK_THREAD};
    if (first->worker == TL_NONE) {
        tl_recorder_problem(worker->recorder, "unknown_worker", NULL,
                            "nothing says which worker wrote this log, so it stands alone; "
                            "tl-inputs(7) shows how to say so");
    } else {
        char *name = tl_format("worker%" PRId64, first->worker);
        tl_recorder_name(worker->recorder, name, first->worker);
        track.tid = TL_NUMBER(first->worker);
        track.thread = tl_feed_label(worker->feed, tl_str_of(name));
        free(name);
    }
    worker->track = tl_feed_track(worker->feed, &track);
    return worker;
}

bool tl_timely_worker_add(struct tl_timely_worker *worker, struct tl_timely_log *log)
{
    enum tl_timely_stream stream = log->layout->stream;
    TL_EACH (other, worker->logs) {
        /* Each type of timestamp has a progress log of its own. */
        bool same_file = strcmp((*other)->input->name, log->input->name) == 0;
        if (same_file || (stream != TL_PROGRESS_LOG && (*other)->layout->stream == stream &&
                          log->has_records && (*other)->has_records)) {
            tl_job_fail(worker->job, log->input->name, "duplicate_source",
                        "%s: worker %" PRId64 " already has such a log in %s; keep each run apart",
                        log->input->name, log->worker, (*other)->input->name);
            return false;
        }
    }
    *TL_APPEND(worker->logs) = log;
    return true;
}

TL_INLINE const struct tl_label *node_of(struct tl_timely_worker *worker,
                                         const struct tl_timely_event *event)
{
    return tl_graph_node(&worker->dataflows.graph, (uint64_t)event->value[0])->label;
}

TL_INLINE void begin_or_end(struct tl_timely_worker *worker, const struct tl_timely_event *event,
                            const struct tl_label *name, enum tl_activity activity)
{
    const struct tl_span_event span = {
        .track = worker->track, .ts = event->ts, .name = name, .activity = activity};
    (event->flag ? tl_feed_end : tl_feed_begin)(worker->feed, &span);
}

static void add_instant(struct tl_timely_worker *worker, const struct tl_timely_event *event,
                        struct tl_str name)
{
    const struct tl_span_event instant = {
        .track = worker->track,
        .ts = event->ts,
        .name = tl_feed_label(worker->feed, name),
        .cat = tl_feed_label(worker->feed, tl_str_of(tl_timely_kind_names[event->kind]))};
    tl_feed_instant(worker->feed, &instant);
}

static void add_message(struct tl_timely_worker *worker, const struct tl_timely_event *event)
{
    const int64_t *value = event->value;
    struct tl_buf *members = &worker->members;
    tl_buf_add(members, tl_graph_edge(&worker->dataflows.graph, (uint64_t)value[0])->member);
    tl_put_int(members, "records", value[4]);
    tl_put_int(members, "peer", value[event->flag ? 2 : 1]);
    const struct tl_endpoint_event endpoint = {
        .track = worker->track,
        .ts = event->ts,
        .role = event->flag ? TL_SEND : TL_RECV,
        .binding = TL_BIND_NONE,
        .key = tl_hash(0, (struct tl_str){(const char *)value, 4 * sizeof *value}),
        .crosses_sources = true,
        .members = tl_buf_text(members)};
    tl_feed_endpoint(worker->feed, &endpoint);
}

static void translate(struct tl_timely_worker *worker, const struct tl_timely_layout *layout,
                      const struct tl_timely_event *event)
{
    struct tl_graph *graph = &worker->dataflows.graph;
    worker->counts[event->kind]++;
    worker->members.n = 0;
    switch (event->kind) {
    case TL_TIMELY_SCHEDULE:
        begin_or_end(worker, event, node_of(worker, event), TL_WORK);
        return;
    case TL_TIMELY_PARK:
        begin_or_end(worker, event, worker->parked, TL_IDLE);
        return;
    case TL_TIMELY_MESSAGES:
        add_message(worker, event);
        return;
    case TL_TIMELY_BATCH ... TL_TIMELY_BATCHER:
        tl_timely_add_arrange(&worker->arrangements, graph, worker->track, event);
        return;
    case TL_TIMELY_TEXT:
        add_instant(worker, event, event->text);
        return;
    case TL_TIMELY_APPLICATION:
        tl_buf_printf(&worker->members, "Application %" PRIu64 " %s", (uint64_t)event->value[0],
                      event->flag ? "starts" : "stops");
        add_instant(worker, event, tl_buf_text(&worker->members));
        return;
    case TL_TIMELY_PROGRESS:
        tl_timely_add_progress(&worker->dataflows, layout, event);
        return;
    case TL_TIMELY_OPERATES:
        tl_timely_add_operator(&worker->dataflows, layout, event);
        break;
    case TL_TIMELY_CHANNELS:
        tl_timely_add_channel(&worker->dataflows, layout, event);
        break;
    case TL_TIMELY_SHUTDOWN:
        tl_graph_drop(graph, tl_graph_node(graph, (uint64_t)event->value[0]), event->ts);
        break;
    default:
        break;
    }
    tl_feed_touch(worker->feed, event->ts);
}

/* The log whose next event is earliest, or NULL. `until` is the next event of any other. */
static struct tl_timely_log *earliest_log(struct tl_timely_worker *worker, int64_t *until)
{
    struct tl_timely_log *earliest = NULL;
    int64_t first = *until = INT64_MAX;
    TL_EACH (log, worker->logs) {
        const struct tl_timely_event *event = tl_timely_log_peek(*log);
        if (!event)
            continue;
        *until = TL_MIN(*until, TL_MAX(first, event->ts));
        if (event->ts < first) {
            first = event->ts;
            earliest = *log;
        }
    }
    return earliest;
}

/* Only the worker's own log has spans, so only it need be waited for, and not for long. A late
 * event is still in order among its kind. */
static int64_t watermark(const struct tl_timely_worker *worker, bool caught_up)
{
    int64_t ts = worker->latest + caught_up;
    TL_EACH (entry, worker->logs) {
        const struct tl_timely_log *log = *entry;
        if (log->layout->stream != TL_WORKER_LOG || log->ended || log->quiet)
            continue;
        if (log->next == log->frame.events.n)
            ts = TL_MIN(ts, TL_MAX(log->position.latest, log->position.frontier));
    }
    return ts;
}

static void report_faults(struct tl_timely_worker *worker, struct tl_timely_log *log)
{
    if (!log->fault_count)
        return;
    const struct tl_place place = {log->input->name, 0, log->fault_at};
    tl_recorder_damage(worker->recorder, log->fault, &place, "%s", log->expected);
    tl_recorder_repeat(worker->recorder, log->fault, log->fault_count - 1);
    tl_job_mark_failed(worker->job, log->input->name);
    log->fault_count = 0;
}

bool tl_timely_worker_read(struct tl_timely_worker *worker)
{
    int left = EVENTS_IN_A_SHARE;
    int64_t until;
    for (struct tl_timely_log *log; left && (log = earliest_log(worker, &until));) {
        for (const struct tl_timely_event *event;
             left && (event = tl_timely_log_peek(log)) && event->ts <= until; left--, log->next++) {
            worker->latest = TL_MAX(worker->latest, event->ts);
            if (TL_LIKELY(event->worker == log->worker || event->worker == TL_NONE))
                translate(worker, log->layout, event);
            else
                tl_recorder_damage(worker->recorder, "mixed_workers",
                                   &(struct tl_place){log->input->name, 0, log->input->offset},
                                   "a log should hold the records of one worker");
        }
    }
    if (worker->job->outlet->live)
        TL_EACH (log, worker->logs)
            report_faults(worker, *log);
    tl_graph_declare(&worker->dataflows.graph);
    tl_recorder_advance(worker->recorder, watermark(worker, left > 0));
    return !left;
}

void tl_timely_worker_close(struct tl_timely_worker *worker)
{
    struct tl_recorder *recorder = worker->recorder;
    tl_timely_dataflows_close(&worker->dataflows);
    for (int kind = 0; kind < TL_TIMELY_KINDS; kind++) {
        char digits[TL_LONGEST_NUMBER];
        if (worker->counts[kind])
            tl_recorder_info(recorder, "events", tl_str_of(tl_timely_kind_names[kind]),
                             tl_str_between(digits, tl_write_int(digits, worker->counts[kind])));
    }
    TL_EACH (log, worker->logs) {
        report_faults(worker, *log);
        if (!(*log)->fault && (*log)->position.capabilities != -1)
            tl_recorder_problem(recorder, "stopped", NULL,
                                "collection was stopped while the worker was still running");
    }
    tl_recorder_close(recorder);
    tl_timely_arrangements_free(&worker->arrangements);
    tl_buf_free(&worker->members);
    free(worker->logs.at);
    free(worker);
}

void tl_timely_report_lone_log(struct tl_job *job, const struct tl_timely_log *log)
{
    if (log->fault)
        tl_job_fail(job, log->input->name, log->fault, "%s:%" PRIu64 ": %s", log->input->name,
                    log->fault_at, log->expected);
}
