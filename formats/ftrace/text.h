/* Lines of ftrace text on their way to a recorder, from a file of their own or from inside another
 * format. */
#pragma once

#include "ftrace/line.h"

#define FTRACE_LONGEST_LINE (64U << 20)

/* One for each thread. Zero but for `batch.feed` is empty. */
struct ftrace_text {
    struct kernel_batch batch;
    int threads; /* for finishing; 0 is 1 */
    struct tl_table unread;
    int64_t events;
    int flag_count;        /* see ftrace_split_line */
    bool is_beside_others; /* events of a program, which are on the monotonic clock */
    struct {
        int64_t count;
        struct tl_place first;
    } met[FTRACE_VERDICTS];
    struct tl_buf pending; /* see ftrace_text_push_quoted */
};

/* `line` is padded and has no newline. */
enum ftrace_verdict ftrace_text_line(struct ftrace_text *text, struct tl_str line,
                                     struct tl_place place);
/* Takes the next piece of a JSON or JavaScript string whose lines end in \n, without its quotes.
 * An absent piece ends the string. */
void ftrace_text_push_quoted(struct ftrace_text *text, struct tl_str piece, struct tl_place place);
/* Hands over the problems met so far, whose lines were counted after `lines_before`. */
void ftrace_text_report(struct ftrace_text *text, struct tl_recorder *recorder,
                        uint64_t lines_before);
/* Hands over everything, and frees `text`. */
void ftrace_text_finish(struct ftrace_text *text, struct tl_recorder *recorder);
