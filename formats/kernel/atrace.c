/* Android's markers: a letter, the process id and more, parted by bars. */
#include <math.h>

#include "base/json_scan.h"
#include "kernel/kernel.h"

/* Takes the text up to the next bar, and the bar, off `rest`. */
static struct tl_str first_part(struct tl_str *rest)
{
    const char *bar = memchr(rest->p, '|', rest->n);
    struct tl_str part = bar ? tl_str_between(rest->p, bar) : *rest;
    *rest = tl_str_after(*rest, part.n + (bar != NULL));
    return part;
}

static bool is_integer(struct tl_str text)
{
    size_t at = text.n && *text.p == '-', digits = at;
    while (at < text.n && tl_is_digit(text.p[at]))
        at++;
    return at == text.n && at > digits;
}

/* Cuts `rest` before its cookie: the first integer after `names` parts, or else the last part. A
 * name may hold bars, and some writers add parts of their own. Absent if there is no bar. */
static struct tl_str take_cookie(struct tl_str *rest, int names)
{
    struct tl_str after = *rest, part = TL_NO_STR;
    first_part(&after);
    for (int i = 1; after.n; i++)
        if (is_integer(part = first_part(&after)) && i >= names)
            break;
    if (part.p)
        *rest = tl_str_between(rest->p, part.p - 1);
    return part;
}

static uint32_t read_pid(struct tl_str text)
{
    uint64_t pid = 0;
    for (size_t i = 0; i < text.n; i++)
        if (!tl_is_digit(text.p[i]) ||
            (pid = pid * 10 + (uint64_t)(text.p[i] - '0')) >= KERNEL_NO_ID)
            return KERNEL_NO_ID;
    return text.n ? (uint32_t)pid : KERNEL_NO_ID;
}

static uint32_t process_track(struct kernel_batch *batch, enum tl_track_kind kind, uint32_t pid,
                              const struct tl_label *name)
{
    return tl_feed_track(
        batch->feed, &(struct tl_track_spec){.kind = kind, .pid = TL_NUMBER(pid), .name = name});
}

/* The value is the first part after the name that is a number, so a name may hold bars. */
static bool on_counter(struct kernel_batch *batch, const struct kernel_event *at, uint32_t pid,
                       struct tl_str rest)
{
    struct tl_str name = first_part(&rest);
    while (rest.n) {
        struct tl_str part = first_part(&rest);
        batch->text.n = 0;
        tl_buf_add(&batch->text, part);
        char *end;
        double value = strtod(tl_buf_text(&batch->text).p, &end);
        if (end > batch->text.p && end[strspn(end, " ")] == '\0' && isfinite(value)) {
            const struct tl_label *label = tl_feed_label(batch->feed, name);
            kernel_counter(batch, at, process_track(batch, TL_TRACK_COUNTER, pid, label), value);
            return true;
        }
        name = tl_str_between(name.p, part.p + part.n);
    }
    return false;
}

static bool on_async(struct kernel_batch *batch, const struct kernel_event *at, char phase,
                     uint32_t pid, struct tl_str rest)
{
    bool is_named_track = phase != 'S' && phase != 'F';
    struct tl_str cookie = phase == 'N' ? TL_STR("|") : take_cookie(&rest, 1 + is_named_track);
    if (!cookie.n)
        return false;
    const struct tl_label *lane =
        tl_feed_label(batch->feed, is_named_track ? first_part(&rest) : rest);
    uint64_t scope = tl_hash(tl_hash_number(lane->hash + is_named_track, pid), cookie) | 1;
    enum kernel_kind kind = phase == 'S'   ? KERNEL_ASYNC_START
                            : phase == 'G' ? KERNEL_ASYNC_BEGIN
                            : phase == 'N' ? KERNEL_ASYNC_INSTANT
                                           : KERNEL_ASYNC_END;
    kernel_add_at(batch, at, kind, process_track(batch, TL_TRACK_ASYNC, pid, lane), scope,
                  kind == KERNEL_ASYNC_END ? TL_NO_STR : rest);
    return true;
}

/* The note takes a moment to write, and atrace has rounded its time to a float, so only an offset
 * beyond both is one between the clocks. A time of 0 says that they are the same. */
static bool on_clock_note(struct kernel_batch *batch, const struct kernel_event *at,
                          struct tl_str text)
{
    enum { DECIMALS = 9, WRITING_NS = 1000000, FLOAT_BITS = 23 };
    static const char lead[] = "trace_event_clock_sync: parent_ts=";
    int64_t ns;
    if (!batch->has_offset && tl_str_starts(text, lead) &&
        tl_json_scaled_slowly(text.p + strlen(lead), text.p + text.n, DECIMALS, &ns)) {
        batch->has_offset = true;
        if (ns > 0 && ns <= TL_LATEST && at->ts >= 0 &&
            llabs(ns - at->ts) > WRITING_NS + (ns >> FLOAT_BITS))
            batch->offset = ns - at->ts;
    }
    return tl_str_starts(text, "trace_event_clock_sync:");
}

bool kernel_marker(struct kernel_batch *batch, const struct kernel_event *at, struct tl_str text)
{
    while (text.n && (text.p[text.n - 1] == '\n' || !text.p[text.n - 1]))
        text.n--;
    if (!text.n || (text.n > 1 && text.p[1] != '|'))
        return on_clock_note(batch, at, text);
    char phase = *text.p;
    struct tl_str rest = tl_str_after(text, TL_MIN(text.n, 2));
    uint32_t pid = read_pid(first_part(&rest));
    if (pid == KERNEL_NO_ID && phase != 'E')
        return false;
    switch (phase) {
    case 'B':
    case 'I':
        kernel_claimed(batch, at->ts, at->tid, pid, KERNEL_MARKER);
        kernel_add_at(batch, at, phase == 'B' ? KERNEL_BEGIN : KERNEL_INSTANT, 0, 0, rest);
        return true;
    case 'E':
        if (pid != KERNEL_NO_ID)
            kernel_claimed(batch, at->ts, at->tid, pid, KERNEL_HINT);
        kernel_add_at(batch, at, KERNEL_END, 0, 0, TL_NO_STR);
        return true;
    case 'C':
        return on_counter(batch, at, pid, rest);
    case 'S':
    case 'F':
    case 'G':
    case 'H':
    case 'N':
        return on_async(batch, at, phase, pid, rest);
    default:
        return false;
    }
}
