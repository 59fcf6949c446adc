#include "ftrace/html.h"

#include <strings.h>

enum part { OUTSIDE, BLOCK_START, EVENTS, PROCESSES, THREADS, SKIPPED, SCRIPT_STRING };

struct page {
    struct ftrace_text *text;
    struct tl_recorder *recorder;
    enum part part;
    struct tl_place place;
};

bool ftrace_is_html(struct tl_str head)
{
    const char *p = tl_json_space(head.p, head.p + head.n);
    return strncasecmp(p, "<!DOCTYPE html", 14) == 0 || strncasecmp(p, "<html", 5) == 0;
}

static struct tl_str next_word(struct tl_str *rest)
{
    const char *end = rest->p + rest->n, *start = ftrace_spaces(rest->p, end);
    *rest = tl_str_between(ftrace_find(start, end, ' '), end);
    return tl_str_between(start, rest->p);
}

static uint32_t next_id(struct tl_str *rest)
{
    struct tl_str word = next_word(rest);
    uint64_t id;
    return ftrace_digits(word.p, word.p + word.n, &id) && id < KERNEL_NO_ID ? (uint32_t)id : 0;
}

/* "USER PID PPID VSZ RSS WCHAN PC S NAME COMM", then "USER PID TID CMD". */
static void read_dump_line(struct page *page, struct tl_str line)
{
    enum { COLUMNS_BEFORE_NAME = 6 };
    struct kernel_batch *batch = &page->text->batch;
    if (tl_str_is(next_word(&line), "USER")) {
        page->part = tl_str_find(line, " TID ") ? THREADS : PROCESSES;
        return;
    }
    uint32_t pid = next_id(&line);
    if (pid && page->part == THREADS) {
        uint32_t tid = next_id(&line);
        kernel_listed(batch, 0, tid, ftrace_trimmed(line), pid);
    } else if (pid) {
        for (int i = 0; i < COLUMNS_BEFORE_NAME; i++)
            next_word(&line);
        struct tl_str name = next_word(&line);
        if (name.n > 2 && *name.p == '[' && tl_str_ends(name, "]"))
            name = (struct tl_str){name.p + 1, name.n - 2};
        kernel_listed(batch, 0, pid, TL_NO_STR, pid);
        if (name.n)
            tl_recorder_owner(page->recorder, TL_NUMBER(pid), TL_NO_IDENT)->name =
                tl_feed_label(batch->feed, name);
    }
}

static enum part classify_block(struct page *page, struct tl_str start)
{
    if (!start.n)
        return BLOCK_START;
    if (tl_str_starts(start, "PROCESS DUMP"))
        return PROCESSES;
    if (tl_str_starts(start, "CGROUP DUMP") || tl_str_starts(start, "# CGROUP DUMP"))
        return SKIPPED;
    if (*start.p != '{' && *start.p != '[')
        return EVENTS;
    tl_recorder_problem(page->recorder, "unread_section", &page->place,
                        "a JSON block inside the page is not read");
    return SKIPPED;
}

static void read_block_line(struct page *page, struct tl_str line)
{
    const char *close = tl_str_find(line, "</script>");
    line = close ? tl_str_between(line.p, close) : line;
    if (page->part == BLOCK_START)
        page->part = classify_block(page, ftrace_trimmed(line));
    if (page->part == EVENTS)
        ftrace_text_line(page->text, line, page->place);
    else if (page->part == PROCESSES || page->part == THREADS)
        read_dump_line(page, line);
    page->part = close ? OUTSIDE : page->part;
}

/* In 2012 the trace was one string, continued from line to line by backslashes. */
static void read_string_line(struct page *page, struct tl_str line)
{
    bool goes_on = tl_str_ends(line, "\\");
    const char *end = goes_on ? line.p + line.n - 1 : memrchr(line.p, '"', line.n);
    ftrace_text_push_quoted(page->text, end ? tl_str_between(line.p, end) : line, page->place);
    if (!goes_on) {
        ftrace_text_push_quoted(page->text, TL_NO_STR, page->place);
        page->part = OUTSIDE;
    }
}

static void read_line(struct page *page, struct tl_str line)
{
    const char *after;
    if (page->part == SCRIPT_STRING) {
        read_string_line(page, line);
    } else if (page->part != OUTSIDE) {
        read_block_line(page, line);
    } else if (tl_str_ends(line, "var linuxPerfData = \"\\")) {
        page->part = SCRIPT_STRING;
    } else if (tl_str_starts(ftrace_trimmed(line), "<script class=\"trace-data\"") &&
               (after = memchr(line.p, '>', line.n))) {
        page->part = BLOCK_START;
        read_block_line(page, tl_str_between(after + 1, line.p + line.n));
    }
}

void ftrace_read_html(struct ftrace_text *text, struct tl_input *input,
                      struct tl_recorder *recorder)
{
    struct page page = {text, recorder, OUTSIDE, {.line = 1}};
    for (struct tl_str line; tl_input_line(input, FTRACE_LONGEST_LINE, &line); page.place.line++) {
        read_line(&page, line);
        page.place.offset = input->offset;
    }
    if (page.part != OUTSIDE && !input->failed)
        tl_recorder_damage(recorder, "cut_short", &page.place, "the input ends before </script>");
    else if (!text->events && !input->failed)
        tl_recorder_damage(recorder, "no_events", &page.place,
                           "expected ftrace text in a <script class=\"trace-data\"> element");
}
