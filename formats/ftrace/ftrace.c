/* The Linux kernel's text trace, as tracefs, atrace, systrace and trace-cmd report write it.
 *
 * kernel/ turns the events into spans and counters. Events that it has no use for are counted by
 * name in a problem. Plain text is cut into blocks of whole lines, which threads read side by side.
 */
#include "format.h"
#include "ftrace/capture.h"
#include "ftrace/html.h"
#include "kernel/unread.h"

enum { BLOCK_BYTES = 1 << 20, SNIFFED_LINES = 64 };

struct shared {
    struct tl_input *input;
    struct tl_recorder *recorder;
    pthread_mutex_t lock; /* guards `input`, `blocks_read` and `all` */
    size_t blocks_read;
    struct tl_turnstile turns;
    uint64_t lines;
    int flag_count; /* at the start of the input */
    struct ftrace_text all;
};

struct block {
    struct tl_buf text;
    uint64_t offset;
    size_t ticket;
};

static bool read_block(struct shared *shared, struct block *block)
{
    struct tl_input *input = shared->input;
    struct tl_buf *text = &block->text;
    pthread_mutex_lock(&shared->lock);
    block->offset = input->offset;
    text->n = 0;
    text->n = tl_input_read(input, tl_buf_room(text, BLOCK_BYTES), BLOCK_BYTES);
    for (char byte; text->n && text->p[text->n - 1] != '\n' && tl_input_peek(input, 1).n &&
                    text->n < FTRACE_LONGEST_LINE && tl_input_read(input, &byte, 1);)
        tl_buf_putc(text, byte);
    if (text->n >= FTRACE_LONGEST_LINE) {
        tl_fail(&input->error, "a line should be at most 64 MiB long");
        input->ended = input->failed = true;
        tl_input_skip(input, tl_input_peek(input, 0).n);
        const char *last = memrchr(text->p, '\n', text->n);
        text->n = last ? (size_t)(last + 1 - text->p) : 0;
    }
    block->ticket = shared->blocks_read;
    shared->blocks_read += text->n > 0;
    pthread_mutex_unlock(&shared->lock);
    return text->n > 0;
}

static void decode_block(struct shared *shared, struct ftrace_text *text, struct block *block)
{
    const char *start = tl_buf_text(&block->text).p, *end = start + block->text.n;
    struct tl_place place = {0};
    bool is_cut = false, has_bare_returns = false;
    text->batch.order = block->offset * 8; /* more than the events that its bytes could make */
    text->flag_count = shared->flag_count;
    for (const char *p = start, *stop; p < end; p = stop + 1) {
        stop = memchr(p, '\n', (size_t)(end - p));
        stop = stop ? stop : end;
        place = (struct tl_place){NULL, place.line + 1, block->offset + (size_t)(p - start)};
        enum ftrace_verdict verdict = ftrace_text_line(text, tl_str_between(p, stop), place);
        is_cut = stop == end && (verdict == FTRACE_NO_EVENT || verdict == FTRACE_BAD_BODY);
        has_bare_returns = stop == end && end - p > 2 && memchr(p, '\r', (size_t)(end - p) - 2);
    }
    kernel_batch_seal(&text->batch);
    tl_turn_wait(&shared->turns, block->ticket);
    ftrace_text_report(text, shared->recorder, shared->lines);
    place.line = shared->lines += place.line;
    if (has_bare_returns)
        tl_recorder_damage(shared->recorder, "bare_returns", &place,
                           "lines should end in LF or CR LF, not in CR");
    else if (is_cut)
        tl_recorder_damage(shared->recorder, "cut_short", &place, "expected a whole line");
    else if (end[-1] != '\n') /* an editor leaves this too */
        tl_recorder_problem(shared->recorder, "unended_line", &place,
                            "the last line has no newline, so its last value may be cut short");
    tl_turn_pass(&shared->turns);
}

static void decode_blocks(void *context)
{
    struct shared *shared = context;
    struct tl_feed *feed = tl_feed_new(shared->recorder);
    struct ftrace_text text = {.batch.feed = feed};
    struct block block = {0};
    while (read_block(shared, &block))
        decode_block(shared, &text, &block);
    pthread_mutex_lock(&shared->lock);
    kernel_batch_adopt(&shared->all.batch, &text.batch);
    kernel_unread_adopt(&shared->all.unread, &text.unread);
    shared->all.events += text.events;
    pthread_mutex_unlock(&shared->lock);
    tl_buf_free(&block.text);
    tl_feed_free(feed);
}

static int count_flags(struct tl_str head)
{
    const char *end = head.p + TL_MIN(head.n, TL_SNIFF_BYTES);
    int count = 0;
    for (const char *p = head.p, *stop; (stop = ftrace_find(p, end, '\n')) < end; p = stop + 1) {
        struct ftrace_line parts;
        if (ftrace_split_line(tl_str_between(p, stop), count, &parts))
            count = parts.flag_count;
    }
    return count;
}

static void read_plain(struct shared *shared, int threads)
{
    shared->input = ftrace_unwrap_atrace(shared->input, &shared->lines);
    shared->flag_count = count_flags(tl_input_peek(shared->input, TL_SNIFF_BYTES));
    bool is_small = tl_input_peek(shared->input, BLOCK_BYTES).n < BLOCK_BYTES;
    tl_run_threads(is_small ? 1 : threads, decode_blocks, shared);
    if (!shared->all.events && tl_recorder_repeat(shared->recorder, "unparsed_line", 0))
        tl_recorder_damage(
            shared->recorder, "no_events", NULL,
            "expected lines such as \"TASK-TID [CPU] SECONDS: EVENT: ...\"; turn off the "
            "function_graph tracer and the options verbose, raw, hex and bin");
}

static void decode(struct tl_decoding *decoding)
{
    struct tl_input *input = tl_file_open(decoding, decoding->files.at);
    if (!input)
        return;
    struct tl_recorder *recorder = tl_recorder_new(&decoding->job, "ftrace", input->name);
    struct shared shared = {
        input, recorder, PTHREAD_MUTEX_INITIALIZER, .turns = TL_TURNSTILE,
        .all = {.batch.feed = tl_recorder_feed(recorder), .threads = decoding->job.threads}};
    if (ftrace_is_html(tl_input_peek(input, TL_SNIFF_BYTES)))
        ftrace_read_html(&shared.all, input, recorder);
    else
        read_plain(&shared, decoding->job.threads);
    if (shared.input->failed)
        tl_recorder_damage(recorder, "unreadable",
                           &(struct tl_place){.offset = shared.input->offset}, "%s",
                           shared.input->error.text);
    tl_input_close(shared.input);
    ftrace_text_finish(&shared.all, recorder);
    tl_recorder_close(recorder);
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;
    /* The trace comes after megabytes of viewer, so a page is mostly known by its title. */
    if (ftrace_is_html(head))
        return tl_str_find(head, "class=\"trace-data\"") || tl_str_find(head, "linuxPerfData") ||
               tl_str_find(head, "<title>Android System Trace");
    if (ftrace_atrace_header(head))
        return true;
    const char *p = head.p, *end = p + head.n;
    for (int i = 0; i < SNIFFED_LINES && p < end && *p != '{'; i++) {
        struct tl_str line = tl_str_between(p, ftrace_find(p, end, '\n'));
        struct ftrace_line parts;
        if (tl_str_starts(line, "# tracer:") || ftrace_split_line(line, 0, &parts))
            return true;
        i -= tl_str_starts(line, "CPU "); /* trace-cmd names every empty CPU first */
        p += line.n + 1;
    }
    return false;
}

const struct tl_format tl_format_ftrace = {.name = "ftrace", .sniff = sniff, .decode = decode};
