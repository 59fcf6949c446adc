/* Timely and Differential event logs, as their EventWriters write them: a file for each worker and
 * log. layouts.c has the encodings.
 *
 * An activation is a span with a node, a park an idle span, Text and Application instants, a
 * message two endpoints, and a Differential event an `arrange`. Operators and channels are nodes
 * and edges. Other events are only counted, and a park's timeout is lost. */
#include "format.h"
#include "timely/detect.h"
#include "timely/worker.h"

struct member {
    struct tl_file *file;
    int64_t worker;
    size_t number;
    struct tl_timely_log log; /* open if it has an input */
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* So that a log too short or too new to recognise is reported, not skipped as some other file. */
static bool is_named_like_a_log(const char *path)
{
    const char *name = base_name(path);
    return strstr(name, ".ddshow") ||
           (strstr(name, ".bin") && (strstr(name, "timely") || strstr(name, "differential") ||
                                     strstr(name, "worker") || strstr(name, "connection-")));
}

/* A length, the tag of a frame of records, and the time zero. */
static bool starts_like_framed_bincode(struct tl_str head)
{
    return head.n >= 32 && tl_load64(head.p) <= TL_TIMELY_LONGEST_FRAME && tl_load64(head.p) > 32 &&
           tl_load32(head.p + 8) == 1 && tl_load32(head.p + 12) <= 1 && tl_load64(head.p + 16) == 0;
}

static bool sniff(struct tl_str head, const char *path)
{
    int64_t worker;
    if (tl_timely_greeting(head, &worker) && memchr(head.p, '\0', head.n))
        return true;
    if (is_named_like_a_log(path) || starts_like_framed_bincode(head))
        return true;
    if (!memchr(head.p, '\0', TL_MIN(head.n, 64)))
        return false;
    struct tl_timely_verdict verdict =
        tl_timely_detect(tl_timely_layouts_named(NULL), head, (struct tl_timely_position){0});
    /* A run of zeros can pass for an empty frame or an event, but not for much more. */
    return verdict.broken ? verdict.reach && verdict.events > 2
                          : verdict.events > 2 || (verdict.reach && verdict.reach == head.n &&
                                                   memchr(head.p, 0xFF, head.n));
}

/* The number in "worker-3", or with `loosely` the last one in any name. */
static int64_t worker_in_name(const char *path, bool loosely)
{
    const char *name = base_name(path), *digits = strstr(name, "worker");
    if (digits) {
        digits += strlen("worker");
        digits += *digits && strchr("-_.", *digits);
    } else if (loosely && !strstr(name, "conn")) { /* connections are numbered as they arrive */
        for (const char *p = name; *(p += strcspn(p, "0123456789")); p += strspn(p, "0123456789"))
            digits = p;
    }
    size_t length = digits ? strspn(digits, "0123456789") : 0;
    return length && length < 10 ? strtoll(digits, NULL, 10) : TL_NONE;
}

static bool open_member(struct tl_decoding *decoding, struct member *member)
{
    if (member->log.input)
        return true;
    struct tl_input *input = tl_file_open(decoding, member->file);
    if (!input)
        return false;
    tl_timely_log_open(&member->log, input, decoding->variant, member->worker);
    tl_timely_log_identify(&member->log);
    if (member->log.worker == TL_NONE)
        member->log.worker = worker_in_name(member->file->path, true);
    member->worker = member->log.worker;
    return true;
}

static void close_member(struct member *member)
{
    tl_input_close(member->log.input);
    tl_timely_log_close(&member->log);
    member->log = (struct tl_timely_log){0};
}

static void decode_worker(struct tl_decoding *decoding, struct member *members, size_t count)
{
    struct tl_timely_worker *worker = NULL;
    for (size_t i = 0; i < count; i++)
        if (open_member(decoding, &members[i]) && !worker)
            worker = tl_timely_worker_new(&decoding->job, &members[i].log);
    for (size_t i = 0; i < count; i++)
        if (members[i].log.input)
            tl_timely_worker_add(worker, &members[i].log);
    if (worker) {
        while (tl_timely_worker_read(worker))
            continue;
        tl_timely_worker_close(worker);
    }
    for (size_t i = 0; i < count; i++)
        close_member(&members[i]);
}

/* A worker's own log comes first whatever the order of the files, as it settles equal times. */
static int by_worker(const void *a, const void *b)
{
    const struct member *x = a, *y = b;
    return x->worker != y->worker ? TL_ORDER(x->worker, y->worker) : TL_ORDER(x->number, y->number);
}

/* Files are opened once to learn whose they are, and again in their worker's turn. */
static void decode(struct tl_decoding *decoding)
{
    TL_VEC(struct member) members = {0};
    TL_EACH (file, decoding->files) {
        bool is_pipe = file->input != NULL;
        struct member member = {.file = file, .worker = worker_in_name(file->path, false)};
        if (!open_member(decoding, &member))
            continue;
        member.number = member.log.layout->stream * decoding->files.n + members.n;
        bool is_lone = member.worker == TL_NONE && !member.log.has_records;
        if (is_lone)
            tl_timely_report_lone_log(&decoding->job, &member.log);
        if (is_lone || !is_pipe)
            close_member(&member);
        if (!is_lone)
            *TL_APPEND(members) = member;
    }
    TL_SORT(members, by_worker);
    for (size_t first = 0, end = 1; first < members.n; first = end++) {
        int64_t worker = members.at[first].worker;
        while (worker != TL_NONE && end < members.n && members.at[end].worker == worker)
            end++;
        decode_worker(decoding, &members.at[first], end - first);
    }
    free(members.at);
}

const struct tl_format tl_format_timely = {.name = "timely",
                                           .sniff = sniff,
                                           .decode = decode,
                                           .reads_together = true,
                                           .variants = tl_timely_variants};
