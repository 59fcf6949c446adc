/* Chrome Trace Event JSON. Threads and devices get X events, other tracks async ones, and CPUs
 * ftrace text in systemTraceEvents. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/utf8.h"
#include "export/spool.h"

enum { NS_PER_US = 1000, NS_PER_S = 1000000000, LONGEST_TASK_NAME = 64 };

struct chrome {
    struct export_writer writer;
    const struct tl_track *track;
    struct tl_buf place; /* the members that say where the track's events go */
    bool is_thread, has_events, in_ftrace;
    int64_t scope; /* the id of the current outermost async span */
};

static void put_time(struct tl_buf *out, const char *key, int64_t ns)
{
    tl_put_int(out, key, ns / NS_PER_US);
    int rest = (int)(ns % NS_PER_US);
    if (rest > 0)
        tl_buf_add(out,
                   (struct tl_str){(char[]){'.', (char)('0' + rest / 100),
                                            (char)('0' + rest / 10 % 10), (char)('0' + rest % 10)},
                                   4});
}

static struct tl_buf *open_event(struct chrome *chrome, char phase)
{
    struct tl_buf *out = chrome->writer.out;
    tl_buf_drain(out);
    tl_buf_add(out, chrome->has_events ? TL_STR(",\n{\"ph\":\"") : TL_STR("\n{\"ph\":\""));
    tl_buf_add(out, (struct tl_str){(char[]){phase, '"'}, 2});
    chrome->has_events = true;
    return out;
}

static struct tl_buf *open_placed(struct chrome *chrome, char phase, int64_t ts)
{
    struct tl_buf *out = open_event(chrome, phase);
    tl_buf_add(out, tl_buf_text(&chrome->place));
    put_time(out, "ts", ts);
    return out;
}

static void write_name(struct chrome *chrome, int32_t pid, int32_t tid, struct tl_str name)
{
    if (!name.n)
        return;
    struct tl_buf *out = open_event(chrome, 'M');
    tl_put_int(out, "pid", pid);
    tl_put_int(out, "tid", tid ? tid : TL_NONE);
    tl_put_word(out, "name", tid ? "thread_name" : "process_name");
    tl_put_open(out, "args", '{');
    tl_put_text(out, "name", name);
    tl_buf_puts(out, "}}");
}

static void announce(struct chrome *chrome, struct export_process *process)
{
    if (!process->announced)
        write_name(chrome, process->id, 0, process->name);
    process->announced = true;
}

static void start(struct export_writer *writer)
{
    struct tl_catalog *catalog = writer->rows.catalog;
    tl_buf_putc(writer->out, '{');
    tl_put_int(writer->out, "baseTimeNanoseconds", writer->base ? (int64_t)writer->base : TL_NONE);
    tl_put_word(writer->out, "displayTimeUnit", "ns");
    tl_put_open(writer->out, "traceEvents", '[');
    /* Processes that are only seen on CPUs can be named here alone. */
    TL_EACH (entry, catalog->tracks.all) {
        const struct tl_track *track = *entry;
        if (track->source && track->pid.n && track->process.n)
            announce((struct chrome *)writer,
                     export_process(&writer->rows, track->source, track->pid));
    }
}

static void on_track(struct export_writer *writer, const struct tl_track *track)
{
    struct chrome *chrome = (struct chrome *)writer;
    struct export_process *process = export_process(&writer->rows, track->source, track->pid);
    chrome->track = track;
    chrome->is_thread = export_is_thread(track);
    announce(chrome, process);
    chrome->place.n = 0;
    tl_put_int(&chrome->place, "pid", process->id);
    if (chrome->is_thread) {
        const struct export_thread *thread = export_thread_for(&writer->rows, track);
        write_name(chrome, process->id, thread->id, thread->name);
        tl_put_int(&chrome->place, "tid", thread->id);
    } else if (track->kind == TL_TRACK_COUNTER) {
        /* Readers call a counter by its name, a space and the key of its value. */
        struct tl_str name = export_counter_name(&writer->text, track);
        const char *space = memrchr(name.p, ' ', name.n);
        tl_put_text(&chrome->place, "name", space ? tl_str_between(name.p, space) : name);
        tl_put_open(&chrome->place, "args", '{');
        tl_buf_string(&chrome->place,
                      space ? tl_str_between(space + 1, name.p + name.n) : TL_STR("value"));
        tl_buf_putc(&chrome->place, ':');
    }
}

/* A flow's finish must not come before its start, so it moves as far into its span as that takes.
 */
static void write_links(struct chrome *chrome, const struct export_span *span,
                        const struct export_link *links, size_t count)
{
    for (const struct export_link *link = links; count && link < links + count; link++) {
        int64_t ts = link->ts;
        if (!link->is_start && ts <= link->sent)
            ts = TL_MAX(ts, TL_MIN(link->sent + 1, span->ts + span->dur - 1));
        struct tl_buf *out = open_placed(chrome, link->is_start ? 's' : 'f', ts);
        tl_put_int(out, "id", (int64_t)link->id);
        tl_buf_puts(out, link->is_start ? ",\"name\":\"flow\",\"cat\":\"flow\"}"
                                        : ",\"name\":\"flow\",\"cat\":\"flow\",\"bp\":\"e\"}");
    }
}

static void put_async_identity(struct chrome *chrome, const struct export_span *span)
{
    struct tl_buf *out = chrome->writer.out;
    tl_put_text(out, "name", span->name->text);
    tl_put_text(out, "cat", chrome->track->name.n ? chrome->track->name : TL_STR("async"));
    tl_put_open(out, "id2", '{');
    tl_put_int(out, "local", chrome->scope);
    tl_put_close(out, '}');
}

static void on_begin(struct export_writer *writer, struct export_span *span,
                     const struct export_link *links, size_t link_count)
{
    struct chrome *chrome = (struct chrome *)writer;
    struct tl_buf *out = writer->out;
    bool is_instant = chrome->is_thread ? export_is_instant(span) : !span->dur && !span->open;
    if (chrome->is_thread || (is_instant && chrome->track->kind == TL_TRACK_PROCESS)) {
        open_placed(chrome, span->open ? 'B' : is_instant ? 'i' : 'X', span->ts);
        if (is_instant)
            tl_put_word(out, "s", chrome->is_thread ? "t" : chrome->track->pid.n ? "p" : "g");
        else if (!span->open)
            put_time(out, "dur", span->dur);
        if (span->cpu_dur != TL_NONE)
            put_time(out, "tdur", span->cpu_dur);
        tl_put_text(out, "name", span->name->text);
        tl_put_json(out, "cat", span->cat_json ? span->cat_json->text : TL_NO_STR);
    } else {
        chrome->scope += !span->depth;
        open_placed(chrome, is_instant ? 'n' : 'b', span->ts);
        put_async_identity(chrome, span);
    }
    tl_put_json(out, "args", span->args);
    tl_put_close(out, '}');
    write_links(chrome, span, links, link_count);
}

static void on_end(struct export_writer *writer, const struct export_span *span,
                   const struct export_link *links, size_t link_count)
{
    struct chrome *chrome = (struct chrome *)writer;
    write_links(chrome, span, links, link_count);
    if (chrome->is_thread || !span->dur)
        return;
    open_placed(chrome, 'e', span->ts + span->dur);
    put_async_identity(chrome, span);
    tl_put_close(writer->out, '}');
}

static void on_sample(struct export_writer *writer, int64_t ts, double value)
{
    struct chrome *chrome = (struct chrome *)writer;
    struct tl_buf *out = open_event(chrome, 'C');
    put_time(out, "ts", ts);
    tl_buf_add(out, tl_buf_text(&chrome->place));
    tl_buf_commit(out, tl_write_real(tl_buf_room(out, TL_LONGEST_NUMBER), value));
    tl_buf_puts(out, "}}");
}

/* Leaves out whatever could end the string or the line, or pass for another column. */
static void add_task_name(struct tl_buf *out, const struct export_thread *thread, const char *idle)
{
    struct tl_str name = !thread          ? tl_str_of(idle)
                         : thread->name.n ? thread->name
                                          : TL_STR("<...>");
    name = tl_utf8_prefix(name, LONGEST_TASK_NAME);
    for (size_t i = 0; i < name.n; i++)
        tl_buf_putc(out, (char)((unsigned char)name.p[i] < ' ' || strchr("\"\\=[", name.p[i])
                                    ? '_'
                                    : name.p[i]));
}

static struct tl_buf *open_line(struct chrome *chrome, const struct export_thread *task,
                                int32_t cpu, int64_t ts)
{
    struct tl_buf *out = chrome->writer.out;
    tl_buf_drain(out);
    if (!chrome->in_ftrace)
        tl_buf_puts(out, "\n],\"systemTraceEvents\":\"# tracer: nop\\n");
    chrome->in_ftrace = true;
    tl_buf_putc(out, ' ');
    add_task_name(out, task, "<idle>");
    if (task && task->process)
        tl_buf_printf(out, "-%d (%d)", task->id, task->process->id);
    else
        tl_buf_printf(out, "-%d (-----)", task ? task->id : 0);
    tl_buf_printf(out, " [%03d] .... %" PRId64 ".%09d: ", cpu, ts / NS_PER_S, (int)(ts % NS_PER_S));
    return out;
}

static void on_switch(struct export_writer *writer, const struct export_switch *change)
{
    struct tl_buf *out = open_line((struct chrome *)writer, change->prev, change->cpu, change->ts);
    tl_buf_puts(out, "sched_switch: prev_comm=");
    add_task_name(out, change->prev, "swapper");
    tl_buf_printf(out, " prev_pid=%d prev_prio=%d prev_state=%.*s ==> next_comm=",
                  change->prev ? change->prev->id : 0, (int)change->prev_priority,
                  TL_STR_ARG(change->prev_state));
    add_task_name(out, change->next, "swapper");
    tl_buf_printf(out, " next_pid=%d next_prio=%d\\n", change->next ? change->next->id : 0,
                  (int)change->next_priority);
}

static void on_wake(struct export_writer *writer, const struct export_switch *wake)
{
    struct tl_buf *out = open_line((struct chrome *)writer, NULL, wake->cpu, wake->ts);
    tl_buf_puts(out, "sched_waking: comm=");
    add_task_name(out, wake->next, "swapper");
    tl_buf_printf(out, " pid=%d prio=%d target_cpu=%03d\\n", wake->next->id,
                  (int)wake->next_priority, wake->cpu);
}

static void on_power(struct export_writer *writer, bool is_idle, int64_t ts, int32_t cpu,
                     uint32_t state)
{
    tl_buf_printf(open_line((struct chrome *)writer, NULL, cpu, ts), "%s: state=%u cpu_id=%d\\n",
                  is_idle ? "cpu_idle" : "cpu_frequency", state, cpu);
}

static void limit_links(struct tl_export *export)
{
    ((struct export_spool *)export->state)->links_only_threads = true;
}

static void finish(struct tl_export *export)
{
    struct chrome chrome = {.writer = {.start = start,
                                       .track = on_track,
                                       .begin = on_begin,
                                       .end = on_end,
                                       .sample = on_sample,
                                       .switch_to = on_switch,
                                       .wake = on_wake,
                                       .power = on_power}};
    export_spool_play(export, &chrome.writer);
    tl_buf_puts(export->out, chrome.in_ftrace ? "\"}\n" : "\n]}\n");
    tl_buf_free(&chrome.place);
}

const struct tl_exporter tl_exporter_chrome = {.name = "chrome",
                                               .size = sizeof(struct export_spool),
                                               .wants_flows = true,
                                               .start = limit_links,
                                               .span = export_spool_span,
                                               .counter = export_spool_counter,
                                               .result = export_spool_result,
                                               .finish = finish};
