/* Which records a filter's options select, time apart. A record must meet every kind of criterion
 * given, by any one of its values, and one that lacks the field does not meet it. */
#pragma once

#include "base/options.h"
#include "stream/events.h"

struct tl_step_range {
    int64_t first, last;
};

/* Zero, but for TL_NONE in the three times, selects everything. */
struct tl_criteria {
    struct tl_words names, cats, sources, processes, threads, types;
    TL_VEC(struct tl_step_range) steps;
    int64_t min_dur, from, to;
    bool invert;

    /* What patterns have made of each name, category and track so far, by index. */
    TL_VEC(uint8_t) name_verdicts, cat_verdicts, track_verdicts;
    struct tl_fields scratch;
};

/* For --step: "3" or "3-5". */
bool tl_criteria_parse_step(const char *text, void *criteria);

/* Whether a shell pattern matches `text`, or is `text` itself. */
bool tl_pattern_matches(const char *pattern, struct tl_str text);

bool tl_criteria_want_type(const struct tl_criteria *criteria, struct tl_str type);
/* Whether tl_criteria_want_event needs to be asked at all. */
bool tl_criteria_look_inside(const struct tl_criteria *criteria);
bool tl_criteria_want_event(struct tl_criteria *criteria, struct tl_catalog *catalog,
                            const struct tl_event *event);
/* For any other record. A mark has only a source and a step to be judged by. */
bool tl_criteria_want_fields(struct tl_criteria *criteria, struct tl_catalog *catalog,
                             struct tl_fields *fields, bool is_mark);

/* Appends the options, as they could be typed again. */
void tl_criteria_describe(const struct tl_criteria *criteria, struct tl_buf *out);
void tl_criteria_free(struct tl_criteria *criteria);
