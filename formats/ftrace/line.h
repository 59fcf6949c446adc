/* One line of ftrace text: TASK-TID [(TGID)] [CPU] [FLAGS] SECONDS: EVENT: BODY, or in the latency
 * format TASK-TID CPUFLAGS MICROSECONDS: EVENT: BODY */
#pragma once

#include "base/json_scan.h"
#include "kernel/kernel.h"

/* Text borrows from the line. */
struct ftrace_line {
    struct kernel_event at;
    struct tl_str task; /* absent if unknown */
    uint32_t pid;
    bool counts_ticks; /* the clock has no seconds */
    bool is_task_cut;  /* perhaps */
    int flag_count;
    struct tl_str event, body;
};

enum ftrace_verdict {
    FTRACE_DONE,
    FTRACE_UNREAD,
    FTRACE_NO_EVENT,
    FTRACE_BAD_BODY,
    FTRACE_FREE_TEXT,
    FTRACE_LOST,
    FTRACE_TICKS,
    FTRACE_BAD_CPU,
    FTRACE_VERDICTS
};

/* `text` is padded. Flags may run into the time, so other lines' `flag_count` tells where they end.
 */
bool ftrace_split_line(struct tl_str text, int flag_count, struct ftrace_line *line);
enum ftrace_verdict ftrace_translate(struct kernel_batch *batch, const struct ftrace_line *line);

/* Reads up to 19 digits of padded text. NULL if there is none. */
TL_INLINE const char *ftrace_digits(const char *p, const char *end, uint64_t *value)
{
    enum { MOST_DIGITS = 19 };
    const char *after = p + tl_digits8(p, value);
    for (; TL_UNLIKELY(tl_is_digit(*after)) && after - p < MOST_DIGITS; after++)
        *value = *value * 10 + (uint64_t)(*after - '0');
    return after > p && after <= end ? after : NULL;
}

TL_INLINE const char *ftrace_spaces(const char *p, const char *end)
{
    while (p < end && *p == ' ')
        p++;
    return p;
}

TL_INLINE struct tl_str ftrace_trimmed(struct tl_str text)
{
    return tl_str_between(ftrace_spaces(text.p, text.p + text.n), text.p + text.n);
}

/* The first `byte` from `p` on, or `end`. */
TL_INLINE const char *ftrace_find(const char *p, const char *end, char byte)
{
    for (; p < end; p += TL_LANES) {
        unsigned mask = tl_mask_equal(p, byte);
        if (mask)
            return TL_MIN(p + __builtin_ctz(mask), end);
    }
    return end;
}
