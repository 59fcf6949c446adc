/* trace_view.json of Ascend's PyTorch profiler. What a span is depends on the names of its process
 * and thread, which can come anywhere in the file, so most is settled at the end, by track. */
#include "training/ascend.h"

#include <math.h>

#include "base/map.h"
#include "chrome/producers.h"

static bool is_computation(struct tl_str type, struct tl_str name)
{
    static const char *const starts[] = {"AI_",  "AIV",  "MIX_",   "KERNEL_",   "DSA",
                                         "DVPP", "FFTS", "FUSION", "WRITE_BACK"};
    if (tl_str_starts(name, "hcom_") || tl_str_ends(name, "AicpuKernel") ||
        tl_str_ends(name, "AivKernel"))
        return false; /* communication that runs on a core */
    if (tl_str_eq(name, type) || tl_str_starts(name, "KERNEL_"))
        return false; /* no operator is behind it */
    for (size_t i = 0; i < TL_COUNT(starts); i++)
        if (tl_str_starts(type, starts[i]))
            return true;
    return false;
}

bool ascend_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                        struct tl_span_event *span)
{
    struct tl_str name = event->name->key.text;
    if (tl_str_is(name, "Notify_Wait") || tl_str_is(name, "Notify_Record")) {
        chrome_note(translator, 0,
                    (struct chrome_note){.ts = span->ts,
                                         .track = span->track,
                                         .values = {chrome_number_arg(event, "\"src rank\":"),
                                                    chrome_number_arg(event, "\"dst rank\":")}});
        return true;
    }
    int64_t connection = chrome_number_arg(event, "\"connection_id\":");
    const char *type = tl_str_find(event->args, "\"Task Type\":\"");
    uint64_t launch = connection < 0 ? 0 : (uint64_t)connection + 1;
    if (type) {
        type += strlen("\"Task Type\":\"");
        struct tl_str word = {type, strcspn(type, "\"")};
        span->launch = launch;
        span->work_class = is_computation(word, name) ? TL_COMPUTE : TL_NO_CLASS;
        span->activity = span->work_class ? TL_WORK : ascend_task_activity(word);
    } else if (launch && tl_str_find(event->args, "\"level\":")) {
        tl_feed_launch(translator->parser.feed, launch, span->ts, span->dur);
        if (tl_str_is(name, "Node@launch"))
            chrome_note(translator, launch,
                        (struct chrome_note){.ts = span->ts, .is_launch = true});
    } else if (tl_str_starts(name, "hcom_")) {
        span->launch = launch;
        return chrome_hold(translator, event, span);
    }
    return true;
}

bool ascend_count_memory(struct chrome_translator *translator, const struct chrome_event *event,
                         const struct tl_fields *args)
{
    struct tl_str kib = args->members.n == 1 ? tl_field_json(args, "KB") : TL_NO_STR;
    struct tl_str name = kib.p && event->name ? event->name->key.text : TL_NO_STR;
    if (!tl_str_starts(name, "APP/") && !tl_str_starts(name, "Device/"))
        return false;
    struct tl_feed *feed = translator->parser.feed;
    translator->text.n = 0;
    tl_buf_printf(&translator->text, "NPU %.*s", TL_STR_ARG(name));
    const struct tl_track_spec spec = {.kind = TL_TRACK_COUNTER,
                                       .pid = event->pid,
                                       .name = tl_feed_label(feed, tl_buf_text(&translator->text)),
                                       .unit = "bytes"};
    tl_feed_counter(feed, tl_feed_track(feed, &spec), event->ts, 1024 * tl_value_real(kib, NAN));
    return true;
}

struct hccl_op {
    const struct tl_track_spec *track;
    const struct chrome_held *span;
    struct ascend_ends ends;
};

struct operators {
    struct hccl_op *at;
    size_t n, cap;
};

static struct tl_str owner_name(struct tl_recorder *recorder, struct tl_ident pid,
                                struct tl_ident tid)
{
    const struct tl_label *name = tl_recorder_owner(recorder, pid, tid)->name;
    return name ? name->key.text : TL_NO_STR;
}

static void settle_track(struct tl_recorder *recorder, struct tl_track_spec *track)
{
    static const char *const communication[] = {"HCCL", "Communication", "COMMUNICATION"};
    struct tl_str process = owner_name(recorder, track->pid, TL_NO_IDENT);
    bool communicates = tl_str_index(process, communication, TL_COUNT(communication)) >= 0;
    struct tl_str thread = owner_name(recorder, track->pid, track->tid);
    if (communicates && (tl_str_starts(thread, "Group") || tl_str_is(thread, "Communication")))
        track->work_class = TL_COMM;
    else if (communicates || tl_str_is(process, "Overlap Analysis"))
        track->activity = TL_DERIVED;
    else if (!tl_str_is(process, "Ascend Hardware"))
        return;
    track->kind = TL_TRACK_DEVICE;
}

static int by_thread_and_time(const void *a, const void *b)
{
    const struct hccl_op *x = a, *y = b;
    int64_t x_tid = x->track->tid.number, y_tid = y->track->tid.number;
    return x_tid != y_tid ? TL_ORDER(x_tid, y_tid) : TL_ORDER(x->span->ts, y->span->ts);
}

/* The last operator that is not after this thread and time, or NULL. */
static struct hccl_op *operator_before(struct operators *operators, int64_t tid, int64_t ts)
{
    struct hccl_op *all = operators->at;
    size_t count = TL_COUNT_WHILE(i, operators->n,
                                  all[i].track->tid.number < tid ||
                                      (all[i].track->tid.number == tid && all[i].span->ts <= ts));
    return count ? &all[count - 1] : NULL;
}

/* A group's thread is followed by those of its planes, which hold the sub-tasks. */
static void add_subtask(struct tl_recorder *recorder, struct operators *operators,
                        const struct chrome_note *note)
{
    struct hccl_op *found =
        operator_before(operators, tl_recorder_track(recorder, note->track)->tid.number, INT64_MAX);
    struct hccl_op *holder =
        found ? operator_before(operators, found->track->tid.number, note->ts) : NULL;
    if (holder && holder->track == found->track && note->ts - holder->span->dur <= holder->span->ts)
        ascend_ends_add(&holder->ends, note->values[0], note->values[1]);
}

/* "Group <name> Communication"; older files number the groups instead. */
static struct tl_str group_name(struct tl_str thread)
{
    if (!tl_str_starts(thread, "Group ") || !tl_str_ends(tl_str_after(thread, 6), " Communication"))
        return TL_NO_STR;
    return (struct tl_str){thread.p + 6, thread.n - strlen("Group  Communication")};
}

static void add_call(struct chrome_translator *translator, struct rank *rank,
                     const struct hccl_op *op)
{
    const struct chrome_held *span = op->span;
    struct tl_fields *args = &translator->args;
    struct rank_call call =
        RANK_CALL(.track = span->track, .ts = span->ts, .dur = span->dur, .name = span->name);
    tl_fields_parse(args, span->args);
    call.bytes = rank_bytes(tl_field_text(args, "data_type"), tl_field_int(args, "count", TL_NONE));
    call.launched = span->called == span->ts ? TL_NONE : span->called;
    ascend_describe_call(rank, &call,
                         group_name(owner_name(rank->recorder, op->track->pid, op->track->tid)),
                         op->ends, TL_NO_STR);
    *TL_APPEND(rank->calls) = call;
}

void ascend_finish(struct chrome_translator *translator, struct rank *rank)
{
    struct tl_recorder *recorder = rank->recorder;
    bool is_ascend = translator->held.n > 0;
    for (uint32_t i = 1; i <= tl_recorder_track_count(recorder) && !is_ascend; i++)
        is_ascend =
            tl_str_is(owner_name(recorder, tl_recorder_track(recorder, i)->pid, TL_NO_IDENT),
                      "Ascend Hardware");
    for (uint32_t i = 1; is_ascend && i <= tl_recorder_track_count(recorder); i++)
        if (tl_recorder_track(recorder, i)->kind == TL_TRACK_THREAD)
            settle_track(recorder, tl_recorder_track(recorder, i));

    struct operators operators = {0};
    struct tl_map by_launch = {0};
    TL_EACH (span, translator->held) {
        const struct tl_track_spec *track = tl_recorder_track(recorder, span->track);
        if (track->work_class == TL_COMM && track->tid.form == TL_NUMERIC) {
            *TL_APPEND(operators) = (struct hccl_op){.track = track, .span = span};
            tl_map_put(&by_launch, span->launch, span);
        }
    }
    TL_SORT(operators, by_thread_and_time);
    struct tl_merge *merge = operators.n ? tl_merge_new(&translator->notes) : NULL;
    for (const struct tl_sorted *sorted; merge && (sorted = tl_merge_next(merge));) {
        struct chrome_note note;
        memcpy(&note, sorted->payload.p, sizeof note);
        struct chrome_held *launched = tl_map_get(&by_launch, sorted->key.word[0]);
        if (!note.is_launch)
            add_subtask(recorder, &operators, &note);
        else if (launched)
            launched->called = note.ts;
    }
    if (merge)
        tl_merge_free(merge);
    TL_EACH (op, operators)
        add_call(translator, rank, op);
    tl_map_free(&by_launch);
    free(operators.at);
}
