/* The JSON report of Arm NN's event profiler, alone or among console lines.
 *
 * It is a tree of events, each with one duration for every inference, and each of those becomes a
 * span. Where there are no start times (old reports, and kernel timers), spans are laid end to end
 * inside their parent. Keys repeat in old reports, so no JSON library can hold one.
 *
 * The profiler never forgets, and older ExecuteNetworks print after every inference. So a report
 * can start with all that the one before it held, and only the rest of it is new. */
#include "base/json_fields.h"
#include "base/json_repair.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "format.h"

enum { LONGEST_INPUT = 1 << 30, DEEPEST = 64 };

/* An event or one of its measurements. Texts are JSON, in the repaired report. */
struct entry {
    struct tl_str name, raw, guid;
    int decimals; /* from its unit to nanoseconds */
    struct entry *children, *next;
};

/* The part of a span that its children have not filled. */
struct room {
    int64_t from, to;
};

struct details {
    struct tl_key guid;
    struct tl_str json;
};

/* A top-level event, known by its name and first time, in every report that has held it. */
struct history {
    struct tl_key key;
    int64_t network; /* the number of the first such report */
    size_t count;    /* of the values that have become spans */
};

struct report {
    struct tl_recorder *recorder;
    struct tl_feed *feed;
    struct tl_place place;
    int64_t number;
    const char *p, *end;
    struct tl_buf scratch;
    struct tl_arena arena;
    struct tl_table details, histories;
    const struct history *history; /* of the top-level event whose spans are being added */
};

static struct tl_str read_name(struct report *report, struct tl_str key)
{
    struct tl_str name = key;
    tl_json_string(key.p - 1, report->end, &report->scratch, &name);
    size_t n = name.n;
    while (n && tl_is_digit(name.p[n - 1]))
        n--;
    if (n < name.n && tl_str_ends((struct tl_str){name.p, n}, "_#"))
        name.n = n - 2;
    return tl_arena_copy(&report->arena, name);
}

/* Shapes and parameters of each workload, which become the arguments of its spans. */
static void read_graph(struct report *report, struct tl_str array)
{
    struct tl_fields fields = {0};
    for (struct tl_str item; tl_next_item(&array, &item);) {
        struct tl_str guid =
            tl_fields_parse(&fields, item) ? tl_field_json(&fields, "GUID") : TL_NO_STR;
        if (guid.p)
            ((struct details *)tl_table_get(&report->details, guid, sizeof(struct details), NULL))
                ->json = item;
    }
    tl_fields_free(&fields);
}

static void read_value(struct report *report, struct entry *entry, struct tl_str key)
{
    const char *after = tl_json_skip(report->p, report->end, NULL);
    struct tl_str value = tl_str_between(report->p, after ? after : report->p);
    report->p = after ? after : report->end;
    if (tl_str_is(key, "raw"))
        entry->raw = value;
    else if (tl_str_is(key, "GUID"))
        entry->guid = value;
    else if (tl_str_is(key, "unit"))
        entry->decimals = tl_str_is(value, "\"ms\"") ? 6 : tl_str_is(value, "\"ns\"") ? 0 : 3;
    else if (tl_str_is(key, "Graph"))
        read_graph(report, value);
}

/* The text has no spacing, and is valid as far as it goes. */
static void read_object(struct report *report, struct entry *entry, int depth)
{
    struct entry **last = &entry->children;
    entry->decimals = 3;
    do {
        struct tl_str key;
        const char *value = tl_json_key(++report->p, report->end, &key);
        if (!value)
            break;
        report->p = value;
        if (*value == '{' && depth < DEEPEST) {
            *last = tl_arena_alloc(&report->arena, sizeof **last);
            **last = (struct entry){.name = read_name(report, key)};
            read_object(report, *last, depth + 1);
            last = &(*last)->next;
        } else {
            if (*value == '{')
                tl_recorder_damage(report->recorder, "too_deep", &report->place,
                                   "events should nest %d deep at most", DEEPEST);
            read_value(report, entry, key);
        }
    } while (report->p < report->end && *report->p == ',');
    report->p += report->p < report->end;
}

static bool next_time(struct report *report, struct entry *entry, int64_t *ns)
{
    struct tl_str item;
    if (!entry || !entry->raw.n || !tl_next_item(&entry->raw, &item))
        return false;
    if (tl_json_scaled(item.p, item.p + item.n, entry->decimals, ns) && *ns > -TL_LATEST / 2 &&
        *ns < TL_LATEST / 2)
        return true;
    tl_recorder_damage(report->recorder, "bad_measurement", &report->place,
                       "\"raw\" should hold times");
    return false;
}

static struct entry *find_child(const struct entry *entry, const char *name)
{
    struct entry *child = entry->children;
    while (child && !tl_str_is(child->name, name))
        child = child->next;
    return child;
}

static uint32_t track_of(struct report *report, const char *name)
{
    return tl_feed_track(report->feed, &(struct tl_track_spec){
                                           .kind = TL_TRACK_THREAD,
                                           .tid = TL_NUMBER(report->history->network),
                                           .thread = tl_feed_label(report->feed, tl_str_of(name)),
                                           .variant = tl_hash(0, tl_str_of(name))});
}

static struct tl_str args_of(struct report *report, const struct entry *entry)
{
    if (!entry->guid.n)
        return TL_NO_STR;
    const struct details *details = tl_table_find(&report->details, entry->guid);
    if (details)
        return details->json;
    report->scratch.n = 0;
    tl_buf_printf(&report->scratch, "{\"GUID\":%.*s}", TL_STR_ARG(entry->guid));
    return tl_buf_text(&report->scratch);
}

/* `outer` has the parent's room in each inference, and is NULL at the top. Returns how many values
 * the entry has. */
static size_t add_spans(struct report *report, struct entry *entry, struct room *outer,
                        size_t outer_count, struct room *top)
{
    struct entry *wall = find_child(entry, "Wall clock time");
    struct entry *starts = find_child(entry, "Wall clock time (Start)");
    struct tl_span_event span = {.name = tl_feed_label(report->feed, entry->name),
                                 .args = args_of(report, entry)};
    /* A GPU's kernels run on after the call that queued them. */
    uint32_t own = track_of(report, "network"), beyond = track_of(report, "kernels");
    TL_VEC(struct room) rooms = {0};
    while (next_time(report, wall ? wall : entry, &span.dur)) {
        struct room *room = rooms.n < outer_count ? &outer[rooms.n] : top;
        bool is_timed = next_time(report, starts, &span.ts);
        if (!is_timed)
            span.ts = room->from;
        if (!is_timed && !outer)
            tl_recorder_problem(report->recorder, "no_start_times", &report->place,
                                "the report has only durations, so spans are laid end to end");
        room->from = span.ts + span.dur;
        span.track = is_timed || room->from <= room->to ? own : beyond;
        if (rooms.n >= report->history->count)
            tl_feed_span(report->feed, &span);
        *TL_APPEND(rooms) = (struct room){span.ts, room->from};
    }
    for (struct entry *child = entry->children; child; child = child->next)
        if (!tl_str_starts(child->name, "Wall clock time"))
            add_spans(report, child, rooms.at, rooms.n, top);
    free(rooms.at);
    return rooms.n;
}

static struct tl_str first_value(const struct entry *entry)
{
    struct tl_str values = entry ? entry->raw : TL_NO_STR, first;
    return values.n && tl_next_item(&values, &first) ? first : TL_NO_STR;
}

/* Passes through what only wraps the top-level events, as "ArmNN" does. */
static void add_top_events(struct report *report, struct entry *entry, struct room *top)
{
    const struct entry *wall = find_child(entry, "Wall clock time");
    struct tl_str duration = first_value(wall ? wall : entry);
    if (!duration.p) {
        for (struct entry *child = entry->children; child; child = child->next)
            add_top_events(report, child, top);
        return;
    }
    report->scratch.n = 0;
    tl_buf_printf(&report->scratch, "%.*s %.*s ", TL_STR_ARG(entry->name), TL_STR_ARG(duration));
    tl_buf_add(&report->scratch, first_value(find_child(entry, "Wall clock time (Start)")));
    struct history *history =
        tl_table_get(&report->histories, tl_buf_text(&report->scratch), sizeof *history, NULL);
    struct history unrelated = {.network = report->number};
    if (history->network == report->number)
        history = &unrelated;
    else if (history->network)
        tl_recorder_problem(report->recorder, "repeated_report", &report->place,
                            "a report repeats an earlier one; each event counts once");
    else
        history->network = report->number;
    report->history = history;
    size_t count = add_spans(report, entry, NULL, 0, top);
    history->count = TL_MAX(history->count, count);
    report->history = NULL;
}

/* The opening brace of the first report in `text`, or NULL. */
static const char *find_report(struct tl_str text)
{
    const char *end = text.p + text.n;
    for (const char *key; (key = tl_str_find(text, "\"ArmNN\""));
         text = tl_str_between(key + 1, end)) {
        struct tl_str name;
        const char *brace = key, *value = tl_json_key(key, end, &name);
        while (brace > text.p && tl_json_is_space(brace[-1]))
            brace--;
        if (brace > text.p && brace[-1] == '{' && value && *value == '{')
            return brace - 1;
    }
    return NULL;
}

static void move_place(struct tl_place *place, struct tl_str text, const char *to)
{
    place->line += tl_count_byte(tl_str_between(text.p + place->offset, to), '\n');
    place->offset = (uint64_t)(to - text.p);
}

/* Returns where to look for the next. */
static const char *read_report(struct report *report, struct tl_str text, const char *start)
{
    struct tl_buf repaired = {0};
    const char *end = text.p + text.n, *fault = NULL, *stop = NULL;
    const char *after = tl_json_repair(start, end, &repaired, &stop);
    if (!after) {
        move_place(&report->place, text, stop);
        tl_recorder_damage(report->recorder, stop >= end ? "truncated" : "bad_json", &report->place,
                           stop >= end ? "the input ends inside a report" : "expected JSON");
    } else if (!tl_json_skip(start, after, &fault)) {
        move_place(&report->place, text, fault);
        tl_recorder_problem(report->recorder, "repaired_json", &report->place,
                            "a name that was not escaped was read as it stands");
    } else {
        move_place(&report->place, text, start);
    }
    report->p = tl_buf_text(&repaired).p;
    report->end = report->p + repaired.n;
    report->number++;
    struct entry root = {0};
    read_object(report, &root, 0);
    add_top_events(report, &root, &(struct room){0, INT64_MAX});
    tl_arena_free(&report->arena);
    tl_table_free(&report->details);
    tl_buf_free(&repaired);
    return after ? after : TL_MAX(stop, start + 1);
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    struct tl_recorder *recorder = tl_recorder_new(&decoding->job, "armnn-report", input->name);
    struct report report = {recorder, tl_recorder_feed(recorder), .place.line = 1};
    struct tl_str text = tl_input_peek(input, LONGEST_INPUT);
    for (const char *p = text.p; (p = find_report(tl_str_between(p, text.p + text.n)));)
        p = read_report(&report, text, p);
    move_place(&report.place, text, text.p + text.n);
    if (input->failed || text.n >= LONGEST_INPUT)
        tl_recorder_damage(recorder, "unreadable", &report.place, "%s",
                           input->failed ? input->error.text : "a report should be under 1 GiB");
    else if (!report.number)
        tl_recorder_damage(recorder, "no_report", &report.place,
                           "expected Arm NN's JSON report, which ExecuteNetwork -e prints");
    tl_buf_free(&report.scratch);
    tl_table_free(&report.histories);
    tl_input_close(input);
    tl_recorder_close(recorder);
}

/* ExecuteNetwork may print whole tensors between its greeting and the report. */
static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    return !tl_str_starts(head, "{\"type\":\"") &&
           (find_report(head) || (head.n == TL_SNIFF_BYTES && tl_str_find(head, "Info: ArmNN v")));
}

const struct tl_format tl_format_armnn_report = {
    .name = "armnn-report", .sniff = sniff, .decode = decode};
