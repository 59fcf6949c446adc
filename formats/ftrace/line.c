/* A task's name may hold anything, so a line is read outwards from its [CPU] column. */
#include "ftrace/line.h"

enum { DECIMALS = 9, TASK_COLUMN = 16, FARTHEST_CPU_COLUMN = 256 };
enum { FEWEST_FLAGS = 4, MOST_FLAGS = 16, LATENCY_TASK_COLUMN = 8, NS_PER_US = 1000 };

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

/* The latency format's "12us+:", whose mark tells how long it was until the next line. */
static const char *read_microseconds(const char *p, const char *end, struct ftrace_line *line)
{
    uint64_t us;
    if (!(p = ftrace_digits(p, end, &us)) || end - p < 4 || memcmp(p, "us", 2) != 0 ||
        p[3] != ':' || us > TL_LATEST / NS_PER_US)
        return NULL;
    line->at.ts = (int64_t)us * NS_PER_US;
    line->counts_ticks = false;
    return p + 4;
}

/* The last flags may be digits, so there are as few as fit, but no fewer than on other lines. */
static const char *read_joined_time(const char *flags, const char *end, struct ftrace_line *line)
{
    if (*flags == '-' || tl_is_digit(*flags)) /* trace-cmd's raw flags have no fixed width */
        return NULL;
    for (int count = TL_MAX(line->flag_count, FEWEST_FLAGS);
         count <= MOST_FLAGS && count < end - flags; count++) {
        const char *after = read_time(flags + count, end, line);
        if (after) {
            line->flag_count = count;
            return after;
        }
    }
    return NULL;
}

TL_INLINE const char *read_flags_and_time(const char *flags, const char *end,
                                          struct ftrace_line *line)
{
    const char *space = ftrace_find(flags, end, ' ');
    if (TL_UNLIKELY(space[-1] == ':'))
        return read_joined_time(flags, space, line);
    const char *time = ftrace_spaces(space, end), *after = read_time(time, end, line);
    line->flag_count = (int)TL_MIN(space - flags, MOST_FLAGS);
    return TL_LIKELY(after) ? after : read_microseconds(time, end, line);
}

TL_INLINE const char *read_cpu(const char *p, const char *end, struct ftrace_line *line)
{
    uint64_t cpu;
    p = ftrace_digits(p, end, &cpu);
    line->at.cpu = (uint32_t)TL_MIN(cpu, KERNEL_MOST_CPUS); /* the caller refuses the last */
    return p == end ? NULL : p;
}

TL_INLINE void read_event(const char *p, const char *end, struct ftrace_line *line)
{
    p = ftrace_spaces(p, end);
    if (TL_UNLIKELY(*p == '(')) /* the "(+12)" of trace-cmd report --ts-diff */
        p = ftrace_spaces(ftrace_find(p, end, ' '), end);
    const char *colon = ftrace_find(p, end, ':');
    line->event = tl_str_between(p, colon);
    line->body = tl_str_between(colon < end ? ftrace_spaces(colon + 1, end) : end, end);
}

static bool read_right(const char *p, const char *end, struct ftrace_line *line)
{
    if (!(p = read_cpu(p, end, line)) || *p != ']')
        return false;
    p = ftrace_spaces(p + 1, end);
    const char *after = tl_is_digit(*p) ? read_time(p, end, line) : NULL;
    if (!after && !(after = read_flags_and_time(p, end, line)))
        return false;
    read_event(after, end, line);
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

/* `dash` is before the tid, if this is the latency format. */
static bool read_latency_line(struct tl_str text, const char *dash, struct ftrace_line *line)
{
    const char *end = text.p + text.n, *p;
    uint64_t tid;
    if (!(p = ftrace_digits(dash + 1, end, &tid)) || tid >= KERNEL_NO_ID || *p != ' ' ||
        !(p = read_cpu(ftrace_spaces(p, end), end, line)) || !*p || !strchr(".dDbX-", *p) ||
        ftrace_find(p, end, ' ') - p < FEWEST_FLAGS || !(p = read_flags_and_time(p, end, line)))
        return false;
    read_event(p, end, line);
    line->at.tid = (uint32_t)tid;
    line->pid = KERNEL_NO_ID;
    line->task =
        ftrace_trimmed(tl_str_between(dash - TL_MIN(dash - text.p, LATENCY_TASK_COLUMN), dash));
    line->is_task_cut = line->task.n == LATENCY_TASK_COLUMN;
    if (tl_str_is(line->task, "<...>"))
        line->task = TL_NO_STR;
    return true;
}

bool ftrace_split_line(struct tl_str text, int flag_count, struct ftrace_line *line)
{
    const char *limit = text.p + TL_MIN(text.n, FARTHEST_CPU_COLUMN);
    line->flag_count = flag_count;
    line->is_task_cut = false;
    for (const char *p = text.p; (p = ftrace_find(p, limit, '[')) < limit; p++)
        if (read_right(p + 1, text.p + text.n, line) && read_left(text.p, p, line))
            return true;
    line->flag_count = flag_count;
    for (const char *p = text.p; (p = ftrace_find(p, limit, '-')) < limit; p++)
        if (read_latency_line(text, p, line))
            return true;
    return false;
}
