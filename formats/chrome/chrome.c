/* Chrome Trace Event JSON, as Chromium, Node, clang, CMake and PyTorch write it.
 *
 * X and B/E become spans on threads; b/e/n and S/T/p/F spans on async tracks; i/I/R instants; C
 * counters; s/t/f and bind_id endpoints; M names; T without an id thread states. Samples, objects
 * and memory dumps are counted in a problem. tl-inputs(7) has the details.
 *
 * The input is cut into blocks at arbitrary bytes. A thread guesses where its block's first event
 * starts and translates from there. Then, in file order, the document reads up to that point: if it
 * arrives between two events the guess was right, and otherwise the work is thrown away and the
 * document reads the block itself. */
#include "chrome/document.h"
#include "format.h"

enum { BLOCK_BYTES = 1 << 20, LONGEST_GUESS = 256 << 10 };

struct shared {
    struct tl_input *input;
    pthread_mutex_t input_lock;
    size_t blocks_read;
    struct tl_turnstile turns;
    struct chrome_document document;
};

struct block {
    struct tl_buf text;
    uint64_t offset;
    size_t ticket;
    struct tl_str translated; /* part of `text` */
    uint64_t lines;           /* in that part */
    TL_VEC(uint32_t) left;    /* where in that part events were left for the document */
};

static bool read_block(struct shared *shared, struct block *block)
{
    pthread_mutex_lock(&shared->input_lock);
    block->offset = shared->input->offset;
    block->text.n = 0;
    block->text.n =
        tl_input_read(shared->input, tl_buf_room(&block->text, BLOCK_BYTES), BLOCK_BYTES);
    block->ticket = shared->blocks_read;
    shared->blocks_read += block->text.n > 0;
    pthread_mutex_unlock(&shared->input_lock);
    return block->text.n > 0;
}

static void translate_block(struct chrome_translator *translator, struct block *block)
{
    struct tl_str text = tl_buf_text(&block->text);
    const char *end = text.p + text.n;
    const char *first = chrome_find_event(&translator->parser, text.p,
                                          text.p + TL_MIN(text.n, LONGEST_GUESS), NULL);
    const char *p = first = first ? first : end;
    block->left.n = 0;
    for (struct chrome_event event; p < end && *p == '{';) {
        const char *after = chrome_parse_event(&translator->parser, p, end, &event);
        if (!after)
            break;
        uint64_t position = block->offset + (size_t)(p - text.p);
        if (TL_UNLIKELY(chrome_translate(translator, &event, position) != CHROME_DONE))
            *TL_APPEND(block->left) = (uint32_t)(p - first);
        p = chrome_skip_separators(after, end);
    }
    block->translated = tl_str_between(first, p);
    block->lines = tl_count_byte(block->translated, '\n');
    tl_feed_seal(translator->parser.feed);
}

static void commit_block(struct chrome_document *document, struct chrome_translator *translator,
                         const struct block *block)
{
    const char *rest = block->translated.p;
    chrome_document_push(document, tl_str_between(block->text.p, rest));
    if (chrome_document_at_event(document)) {
        tl_feed_submit(translator->parser.feed);
        chrome_translator_adopt(&document->translator, translator);
        chrome_document_pass(document, block->translated, block->lines, block->left.at,
                             block->left.n);
        rest += block->translated.n;
    } else {
        tl_feed_discard(translator->parser.feed);
        chrome_translator_discard(translator);
    }
    chrome_document_push(document, tl_str_between(rest, block->text.p + block->text.n));
}

static void decode_blocks(void *context)
{
    struct shared *shared = context;
    struct tl_recorder *recorder = shared->document.translator.recorder;
    struct tl_feed *feed = tl_feed_new(recorder);
    struct chrome_translator translator = {.parser.feed = feed, .recorder = recorder};
    struct block block = {0};
    while (read_block(shared, &block)) {
        translate_block(&translator, &block);
        tl_turn_wait(&shared->turns, block.ticket);
        commit_block(&shared->document, &translator, &block);
        tl_turn_pass(&shared->turns);
    }
    tl_buf_free(&block.text);
    free(block.left.at);
    chrome_translator_free(&translator);
    tl_feed_free(feed);
}

static struct tl_recorder *read_file(struct tl_decoding *decoding, struct tl_file *file)
{
    struct tl_input *input = tl_file_open(decoding, file);
    if (!input)
        return NULL;
    struct tl_recorder *recorder = tl_recorder_new(&decoding->job, "chrome", input->name);
    struct shared shared = {input, PTHREAD_MUTEX_INITIALIZER, .turns = TL_TURNSTILE};
    chrome_document_open(&shared.document, recorder);
    bool is_small = tl_input_peek(input, BLOCK_BYTES).n < BLOCK_BYTES;
    tl_run_threads(is_small ? 1 : decoding->job.threads, decode_blocks, &shared);
    chrome_document_close(&shared.document, file->path, input->failed ? input->error.text : NULL);
    tl_input_close(input);
    return recorder;
}

static void decode(struct tl_decoding *decoding)
{
    tl_decode_parts(decoding, read_file);
}

/* Whether `text` has the key `quoted` with a value that starts with one of `openers`. */
static bool has_key(struct tl_str text, const char *quoted, const char *openers)
{
    const char *end = text.p + text.n;
    for (const char *p; (p = tl_str_find(text, quoted)); text = tl_str_between(p, end)) {
        p = tl_json_space(p + strlen(quoted), end);
        if (p < end && *p == ':' && ((p = tl_json_space(p + 1, end)) == end || strchr(openers, *p)))
            return true;
    }
    return false;
}

/* A tokenizer's vocabulary has "ph" too, with a number. */
static bool has_events(struct tl_str text)
{
    return has_key(text, "\"traceEvents\"", "[") || has_key(text, "\"ph\"", "\"") ||
           has_key(text, "\"systemTraceEvents\"", "\"");
}

static bool sniff(struct tl_str head, const char *path)
{
    (void)path;

    const char *end = head.p + head.n, *p = tl_json_space(head.p, end);
    if (p == end || (*p != '{' && *p != '[') || tl_str_starts(head, "{\"type\":\"stream\""))
        return false;
    const char *inside = chrome_skip_separators(p + 1, end);
    if (*p == '[' && (inside == end || (*inside == ']' && tl_json_space(inside + 1, end) == end)))
        return true; /* an empty trace */
    return inside < end && *inside == (*p == '[' ? '{' : '"') &&
           (has_events(head) || has_key(head, "\"deviceProperties\"", "[") ||
            has_key(head, "\"displayTimeUnit\"", "\""));
}

/* Any amount can come before the first event: a DevTools profile starts with its source maps. */
static bool search(struct tl_input *input, bool is_pipe)
{
    enum { OVERLAP = 256 };
    struct tl_str held = tl_input_peek(input, TL_SNIFF_BYTES);
    const char *end = held.p + TL_MIN(held.n, TL_SNIFF_BYTES), *p = tl_json_space(held.p, end),
               *stop;
    if (held.n < TL_SNIFF_BYTES || (*p != '{' && *p != '[') || tl_json_skip(p, end, &stop) ||
        stop < end)
        return false;
    while (!is_pipe && !has_events(held)) {
        if (input->ended)
            return false;
        tl_input_skip(input, held.n - OVERLAP);
        held = tl_input_peek(input, TL_SNIFF_BYTES);
    }
    return true;
}

const struct tl_format tl_format_chrome = {.name = "chrome",
                                           .sniff = sniff,
                                           .search = search,
                                           .decode = decode,
                                           .place = chrome_place,
                                           .find_rank = pytorch_find_rank};
