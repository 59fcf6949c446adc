/* One Chrome trace event, parsed but not yet interpreted. */
#pragma once

#include "base/buf.h"
#include "order/feed.h"

/* Times are nanoseconds, or TL_NONE. Members called *_json borrow from the input. */
struct chrome_event {
    char phase, instant_scope;
    bool binds_enclosing, flow_in, flow_out, local_id;
    const char *mistyped; /* a member that should have been a number */
    int64_t ts, dur, tts, tdur;
    struct tl_ident pid, tid;
    const struct tl_label *name, *cat;
    struct tl_str id_json, bind_id_json, scope_json;
    struct tl_str stack_json; /* becomes one of the `args` */
    struct tl_str args; /* without its spacing; borrowed from the parser until the next event */
};

/* A producer spells its events alike, so the text from one value to the next (comma, key, colon and
 * spacing) has nearly always been seen after the same member, and is passed in one comparison. */
struct chrome_leads {
    struct chrome_lead {
        char text[32];
        uint8_t length, next;
    } known[6];
};

#define CHROME_MEMBERS 21

/* Zero but for the feed is ready. */
struct chrome_parser {
    struct tl_feed *feed;
    struct tl_buf args, scratch;
    const struct tl_label *recent_cat;
    struct chrome_leads leads[CHROME_MEMBERS];
};

/* Parses the strict JSON object at `p`, in padded text. Returns its end, or NULL. */
const char *chrome_parse_event(struct chrome_parser *parser, const char *p, const char *end,
                               struct chrome_event *event);
void chrome_parser_free(struct chrome_parser *parser);
