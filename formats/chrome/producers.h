/* What particular producers mean by events and keys that the format leaves plain. */
#pragma once

#include "base/json_scan.h"
#include "chrome/translate.h"
#include "format.h"
#include "training/rank.h"

/* A member of the file's outer object; `value` is valid JSON on one line. */
struct chrome_property {
    struct tl_str key, value;
};

enum chrome_category chrome_classify(const struct tl_label *cat);

TL_INLINE enum chrome_category chrome_category(struct chrome_translator *translator,
                                               const struct chrome_event *event)
{
    if (!event->cat)
        return CHROME_UNCATEGORIZED;
    uint8_t *known = TL_SLOT(translator->categories, event->cat->key.index);
    if (TL_UNLIKELY(!*known))
        *known = (uint8_t)chrome_classify(event->cat);
    return *known;
}

/* May change the span's track, activity and class. False if that needs the translator's turn. */
bool chrome_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                        struct tl_span_event *span);

/* As tl_format.place. */
void chrome_place(struct tl_str head, const char *path, struct tl_placement *placement);
bool chrome_wants_property(struct tl_str key);
/* Called once, after every event, with the translator that is in turn. */
void chrome_finish_producers(struct chrome_translator *translator, const char *path,
                             const struct chrome_property *properties, size_t count);

/* For the producers' own files. */

/* The value of a member of the event's arguments, found without parsing them. `lead` is the quoted
 * key and its colon. */
TL_INLINE int64_t chrome_number_arg(const struct chrome_event *event, const char *lead)
{
    const char *p = tl_str_find(event->args, lead);
    int64_t number;
    return p && tl_json_int(p + strlen(lead), event->args.p + event->args.n, &number) ? number
                                                                                      : TL_NONE;
}

/* Keeps a communication span until the file's end, when its rank and groups are known. False if
 * that needs the translator's turn. */
bool chrome_hold(struct chrome_translator *translator, const struct chrome_event *event,
                 const struct tl_span_event *span);
/* Keeps a few numbers about a span that is too common to hold, in order of `key`. */
struct chrome_note {
    int64_t ts, values[2];
    uint32_t track;
    bool is_launch;
};
void chrome_note(struct chrome_translator *translator, uint64_t key, struct chrome_note note);

bool pytorch_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                         enum chrome_category category, struct tl_span_event *span);
void pytorch_count_memory(struct chrome_translator *translator, const struct chrome_event *event);
/* The rank that the start of a file gives, or TL_NONE. */
int64_t pytorch_rank_in(struct tl_str head);
/* As tl_format.find_rank. */
int64_t pytorch_find_rank(const char *path);
void pytorch_read_devices(struct tl_recorder *recorder, struct tl_str json);
void pytorch_read_distributed_info(struct rank *rank, struct tl_str json);
/* The stage at the other end of "PP:1SEND_F0" and its like, or TL_NONE. */
int64_t pytorch_peer_stage(struct tl_str name);
void pytorch_gather_calls(struct chrome_translator *translator, struct rank *rank);

bool ascend_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                        struct tl_span_event *span);
/* False if the counter event is not one of the NPU's memory. */
bool ascend_count_memory(struct chrome_translator *translator, const struct chrome_event *event,
                         const struct tl_fields *args);
void ascend_finish(struct chrome_translator *translator, struct rank *rank);
