#include "chrome/producers.h"

#include "base/json_scan.h"

enum { LONGEST_INFO = 1024 };

static bool is(const struct tl_label *label, const char *text)
{
    return label && tl_str_is(label->key.text, text);
}

/* clang ends its trace with one "Total X" row for each name, on a thread of its own. */
static bool is_clang_total(const struct chrome_event *event)
{
    return event->ts == 0 && event->name && tl_str_starts(event->name->key.text, "Total ") &&
           tl_str_find(event->args, "\"avg ms\":");
}

bool chrome_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                        struct tl_span_event *span)
{
    (void)translator;
    /* PyTorch: a span over the whole recording, and host annotations repeated on a stream. */
    if (is(event->cat, "Trace") || is(event->cat, "gpu_user_annotation") || is_clang_total(event))
        span->activity = TL_DERIVED;
    return true;
}

bool chrome_wants_property(struct tl_str key)
{
    return tl_str_is(key, "metadata") || tl_str_is(key, "otherData") ||
           tl_str_is(key, "baseTimeNanoseconds");
}

static void describe(struct tl_recorder *recorder, struct tl_str object)
{
    struct tl_fields fields = {0};
    tl_fields_parse(&fields, object);
    TL_EACH (member, fields.members)
        if (*member->value.p != '{' && *member->value.p != '[' && member->value.n <= LONGEST_INFO)
            tl_recorder_info(
                recorder, "trace",
                tl_value_text(&fields, (struct tl_str){member->key.p - 1, member->key.n + 2}),
                member->value);
    tl_fields_free(&fields);
}

void chrome_apply_properties(struct tl_recorder *recorder, const struct chrome_property *properties,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (tl_str_is(properties[i].key, "baseTimeNanoseconds"))
            tl_recorder_shift(recorder, tl_value_int(properties[i].value, 0));
        else
            describe(recorder, properties[i].value);
    }
}
