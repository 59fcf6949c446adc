#include "ftrace/text.h"

#include "kernel/unread.h"

static void note(struct ftrace_text *text, enum ftrace_verdict verdict, struct tl_place place)
{
    if (!text->met[verdict].count++)
        text->met[verdict].first = place;
}

static enum ftrace_verdict classify_other(struct tl_str line)
{
    static const char *const headers[] = {"#", "cpus=", "version =", "CPU ", "TRACE:", "=> "};
    line = ftrace_trimmed(line);
    if (tl_str_starts(line, "CPU:") && (tl_str_find(line, "LOST") || tl_str_find(line, "DROPPED")))
        return FTRACE_LOST;
    if (tl_str_starts(line,
                      "##### CPU ")) /* "buffer started": its earlier events were overwritten */
        return FTRACE_LOST;
    for (size_t i = 0; i < TL_COUNT(headers); i++)
        if (tl_str_starts(line, headers[i]))
            return FTRACE_DONE;
    return line.n ? FTRACE_NO_EVENT : FTRACE_DONE;
}

enum ftrace_verdict ftrace_text_line(struct ftrace_text *text, struct tl_str line,
                                     struct tl_place place)
{
    struct ftrace_line parts;
    enum ftrace_verdict verdict;
    while (line.n && (line.p[line.n - 1] == '\r' || line.p[line.n - 1] == ' '))
        line.n--;
    if (line.n && *line.p != '#' && ftrace_split_line(line, text->flag_count, &parts)) {
        text->events++;
        text->flag_count = parts.flag_count;
        if (TL_UNLIKELY(parts.is_task_cut)) {
            kernel_glimpsed(&text->batch, parts.at.ts, parts.at.tid, parts.task);
            parts.task = TL_NO_STR;
        }
        verdict = parts.at.cpu < KERNEL_MOST_CPUS ? ftrace_translate(&text->batch, &parts)
                                                  : FTRACE_BAD_CPU;
        if (TL_UNLIKELY(parts.counts_ticks))
            note(text, FTRACE_TICKS, place);
        if (verdict == FTRACE_UNREAD) {
            /* Function tracers and system calls print their arguments before any colon. */
            const char *end = parts.event.p + parts.event.n;
            end = ftrace_find(parts.event.p, ftrace_find(parts.event.p, end, ' '), '(');
            kernel_unread_add(&text->unread, tl_str_between(parts.event.p, end), 1);
        }
    } else {
        verdict = classify_other(line);
    }
    if (TL_UNLIKELY(verdict > FTRACE_UNREAD))
        note(text, verdict, place);
    return verdict;
}

static void read_quoted_line(struct ftrace_text *text, struct tl_str quoted, struct tl_place place)
{
    struct tl_buf copy = {0}, scratch = {0};
    if (memchr(quoted.p, '\\', quoted.n)) {
        tl_buf_putc(&copy, '"');
        tl_buf_add(&copy, quoted);
        tl_buf_putc(&copy, '"');
        struct tl_str json = tl_buf_text(&copy), plain;
        if (tl_json_string(json.p, json.p + json.n, &scratch, &plain))
            quoted = plain;
    }
    ftrace_text_line(text, quoted, place);
    tl_buf_free(&copy);
    tl_buf_free(&scratch);
}

void ftrace_text_push_quoted(struct ftrace_text *text, struct tl_str piece, struct tl_place place)
{
    tl_buf_add(&text->pending, piece);
    const char *start = tl_buf_text(&text->pending).p, *end = start + text->pending.n;
    for (const char *p = start; (p = ftrace_find(p, end, '\\')) + 1 < end; p += 2)
        if (p[1] == 'n') {
            read_quoted_line(text, tl_str_between(start, p), place);
            start = p + 2;
        }
    if (!piece.p || (size_t)(end - start) > FTRACE_LONGEST_LINE) {
        read_quoted_line(text, tl_str_between(start, end), place);
        start = end;
    }
    memmove(text->pending.p, start, text->pending.n = (size_t)(end - start));
}

void ftrace_text_report(struct ftrace_text *text, struct tl_recorder *recorder,
                        uint64_t lines_before)
{
    static const struct {
        const char *what, *message;
    } problems[FTRACE_VERDICTS] = {
        [FTRACE_NO_EVENT] = {"unparsed_line", "a line that is no ftrace event was skipped"},
        [FTRACE_BAD_BODY] = {"unparsed_event", "an event without its usual fields was skipped"},
        [FTRACE_FREE_TEXT] = {"unparsed_marker", "a marker that is not atrace's was skipped"},
        [FTRACE_LOST] = {"lost_events", "the kernel's buffer overflowed, and events were lost"},
        [FTRACE_TICKS] = {"counter_clock",
                          "the trace's clock has no unit; a tick is shown as 1 ns"},
        [FTRACE_BAD_CPU] = {"bad_cpu", "a trace should have at most 8,192 CPUs"},
    };
    for (int i = FTRACE_NO_EVENT; i < FTRACE_VERDICTS; i++) {
        if (!text->met[i].count)
            continue;
        text->met[i].first.line += lines_before;
        (i == FTRACE_BAD_CPU ? tl_recorder_damage : tl_recorder_problem)(
            recorder, problems[i].what, &text->met[i].first, "%s", problems[i].message);
        tl_recorder_repeat(recorder, problems[i].what, text->met[i].count - 1);
        text->met[i].count = 0;
    }
}

static int64_t shifted(void *offset, int64_t ts)
{
    return ts + *(int64_t *)offset;
}

void ftrace_text_finish(struct ftrace_text *text, struct tl_recorder *recorder)
{
    ftrace_text_report(text, recorder, 0);
    kernel_unread_report(&text->unread, recorder, "unread_kernel_event", "these kernel events");
    int64_t offset = text->is_beside_others ? text->batch.offset : 0;
    kernel_finish(&text->batch, recorder,
                  &(struct kernel_settings){.threads = TL_MAX(text->threads, 1),
                                            .convert = offset ? shifted : NULL,
                                            .context = &offset});
    tl_buf_free(&text->pending);
}
