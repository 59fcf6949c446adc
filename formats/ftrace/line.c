/* A task's name may hold anything, so a line is read outwards from its [CPU] column. */
#include "ftrace/line.h"

enum { DECIMALS = 9, TASK_COLUMN = 16, FARTHEST_CPU_COLUMN = 256 };

/* Returns the position after the colon, or NULL. */
TL_INLINE const char *read_time(const char *p, const char *end, struct ftrace_line *line)
{
    uint64_t whole, fraction;
    if (!(p = ftrace_digits(p, end, &whole)))
        return NULL;
    line->counts_ticks = *p != '.';
    if (!line->counts_ticks) {
        const char *digits = p + 1;
        if (!(p = ftrace_digits(digits, end, &fraction)) ||
            whole > TL_LATEST / tl_powers_of_ten[DECIMALS])
            return NULL;
        ptrdiff_t count = p - digits;
        whole = whole * tl_powers_of_ten[DECIMALS] +
                (count <= DECIMALS ? fraction * tl_powers_of_ten[DECIMALS - count]
                                   : fraction / tl_powers_of_ten[count - DECIMALS]);
    }
    line->at.ts = (int64_t)whole;
    return p < end && *p == ':' && whole <= TL_LATEST ? p + 1 : NULL;
}

static bool read_right(const char *p, const char *end, struct ftrace_line *line)
{
    uint64_t cpu;
    if (!(p = ftrace_digits(p, end, &cpu)) || p == end || *p != ']')
        return false;
    line->at.cpu = (uint32_t)TL_MIN(cpu, KERNEL_MOST_CPUS); /* the caller refuses the last */
    p = ftrace_spaces(p + 1, end);
    const char *after = tl_is_digit(*p) ? read_time(p, end, line) : NULL;
    if (!after && !(after = read_time(ftrace_spaces(ftrace_find(p, end, ' '), end), end, line)))
        return false;
    p = ftrace_spaces(after, end);
    if (TL_UNLIKELY(*p == '(')) /* the "(+12)" of trace-cmd report --ts-diff */
        p = ftrace_spaces(ftrace_find(p, end, ' '), end);
    const char *colon = ftrace_find(p, end, ':');
    line->event = tl_str_between(p, colon);
    line->body = tl_str_between(colon < end ? ftrace_spaces(colon + 1, end) : end, end);
    return true;
}

TL_INLINE const char *back_over(const char *start, const char *p, char byte)
{
    while (p > start && p[-1] == byte)
        p--;
    return p;
}

/* `id` is KERNEL_NO_ID unless a number ends at `end`. */
TL_INLINE const char *back_over_id(const char *start, const char *end, uint32_t *id)
{
    const char *p = end;
    uint64_t value;
    while (p > start && tl_is_digit(p[-1]))
        p--;
    *id = ftrace_digits(p, end, &value) == end && value < KERNEL_NO_ID ? (uint32_t)value
                                                                       : KERNEL_NO_ID;
    return p;
}

static bool read_left(const char *start, const char *p, struct ftrace_line *line)
{
    p = back_over(start, p, ' ');
    line->pid = KERNEL_NO_ID;
    if (p > start && p[-1] == ')') {
        p = back_over(start, back_over(start, back_over_id(start, p - 1, &line->pid), '-'), ' ');
        if (p == start || p[-1] != '(')
            return false;
        p = back_over(start, p - 1, ' ');
    }
    p = back_over_id(start, p, &line->at.tid);
    if (line->at.tid == KERNEL_NO_ID || p == start || p[-1] != '-')
        return false;
    /* trace-cmd puts "INSTANCE: " before the task's column. */
    if (TL_UNLIKELY(p - start > TASK_COLUMN + 2) && memcmp(p - TASK_COLUMN - 3, ": ", 2) == 0)
        start = p - TASK_COLUMN - 1;
    const char *task = start + __builtin_ctz(~tl_mask_equal(start, ' '));
    line->task = tl_str_between(ftrace_spaces(task, p - 1), p - 1);
    if (tl_str_is(line->task, "<...>"))
        line->task = TL_NO_STR;
    return true;
}

bool ftrace_split_line(struct tl_str text, struct ftrace_line *line)
{
    const char *limit = text.p + TL_MIN(text.n, FARTHEST_CPU_COLUMN);
    for (const char *p = text.p; (p = ftrace_find(p, limit, '[')) < limit; p++)
        if (read_right(p + 1, text.p + text.n, line) && read_left(text.p, p, line))
            return true;
    return false;
}
