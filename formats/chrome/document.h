/* The array or object around the events, read in file order from pieces of any size. */
#pragma once

#include "base/json_scan.h"
#include "chrome/producers.h"
#include "ftrace/text.h"

#define CHROME_LARGEST_EVENT (64U << 20)

enum chrome_state {
    CHROME_OUTSIDE,
    CHROME_AT_MEMBER,
    CHROME_IN_VALUE,  /* of a member other than traceEvents */
    CHROME_IN_FTRACE, /* the string that is systemTraceEvents */
    CHROME_AT_EVENT,
    CHROME_LOST, /* after damage, until the next event */
};

struct chrome_document {
    struct chrome_translator translator;
    enum chrome_state state;
    enum { CHROME_BARE_EVENTS, CHROME_ARRAY, CHROME_OBJECT } form;
    bool had_events;

    /* What has been pushed but not used, because it ends in the middle of something. */
    struct tl_buf pending;
    size_t retry_size;
    /* The text being read, and where it starts in the input. */
    const char *text;
    uint64_t offset, line;

    struct {
        struct tl_buf key, text;
        bool wanted, in_string, escaped;
        uint64_t depth;
    } value;
    TL_VEC(struct chrome_property) properties;
    struct ftrace_text ftrace;
    struct tl_arena arena;
    struct tl_buf repaired;
};

void chrome_document_open(struct chrome_document *document, struct tl_recorder *recorder);
void chrome_document_push(struct chrome_document *document, struct tl_str text);
/* Whether the text pushed so far ends exactly where an event could start. */
bool chrome_document_at_event(const struct chrome_document *document);
/* Steps over padded text, with `lines` newlines, whose events another translator has read. Those at
 * the positions `left` are translated now. */
void chrome_document_pass(struct chrome_document *document, struct tl_str text, uint64_t lines,
                          const uint32_t *left, size_t left_count);
/* Ends the input, for the reason `failure` if that is not NULL, and frees the document. */
void chrome_document_close(struct chrome_document *document, const char *path, const char *failure);

/* The first position at or after `p` where an event seems to start, or NULL. If `unsure` is not
 * NULL, the search stops at an object that runs past `end`, which it is set to. */
const char *chrome_find_event(struct chrome_parser *parser, const char *p, const char *end,
                              const char **unsure);

/* Passes the spacing and commas between events. */
TL_INLINE const char *chrome_skip_separators(const char *p, const char *end)
{
    while (p < end && (*p == ',' || tl_json_is_space(*p)))
        p = tl_json_space(p + 1, end);
    return p;
}
