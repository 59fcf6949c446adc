/* What particular producers mean by events and keys that the format leaves plain. */
#pragma once

#include "chrome/translate.h"

/* May change the span's track, activity and class. False if that needs the translator's turn. */
bool chrome_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                        struct tl_span_event *span);

/* A member of the file's outer object; `value` is valid JSON on one line. */
struct chrome_property {
    struct tl_str key, value;
};

bool chrome_wants_property(struct tl_str key);
/* Called once, after every event. */
void chrome_apply_properties(struct tl_recorder *recorder, const struct chrome_property *properties,
                             size_t count);
