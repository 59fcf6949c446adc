/* The steps of an old async operation. T starts one, which lasts until the operation's next event,
 * and p ends one, which has lasted since its previous event. */
#include "chrome/translate.h"

/* Followed by the span's members and arguments. */
struct step {
    char phase;
    uint32_t track, members_size;
    const struct tl_label *name, *cat;
};

void chrome_keep_step(struct chrome_translator *translator, char phase,
                      const struct tl_span_event *span)
{
    const struct step step = {phase, span->track, (uint32_t)span->members.n, span->name, span->cat};
    char *out = tl_sorter_room(&translator->steps, sizeof step + span->members.n + span->args.n);
    out = tl_copy(tl_copy(mempcpy(out, &step, sizeof step), span->members), span->args);
    tl_sorter_add(&translator->steps,
                  (struct tl_sort_key){{span->scope, tl_sort_word(span->ts), translator->position}},
                  out);
}

struct operation {
    uint64_t scope, position;
    uint32_t track;            /* of its S, or 0 */
    char phase;                /* of its latest event, as are the rest; 0 for none */
    struct tl_span_event span; /* borrows from `text` */
    struct tl_buf text;
};

static void take_event(struct operation *operation, const struct tl_sorted *sorted)
{
    struct step step;
    memcpy(&step, sorted->payload.p, sizeof step);
    operation->text.n = 0;
    tl_buf_add(&operation->text, tl_str_after(sorted->payload, sizeof step));
    struct tl_str text = tl_buf_text(&operation->text);
    if (step.phase == 'S' || step.phase == 'F' || operation->scope != sorted->key.word[0])
        operation->track = step.phase == 'S' ? step.track : 0;
    operation->scope = sorted->key.word[0];
    operation->position = sorted->key.word[2];
    operation->phase = step.phase;
    operation->span =
        (struct tl_span_event){.track = operation->track ? operation->track : step.track,
                               .ts = tl_sort_number(sorted->key.word[1]),
                               .name = step.name,
                               .cat = step.cat,
                               .scope = operation->scope,
                               .members = {text.p, step.members_size},
                               .args = tl_str_after(text, step.members_size)};
}

void chrome_finish_steps(struct chrome_translator *translator)
{
    struct tl_feed *feed = translator->parser.feed;
    struct tl_merge *merge = tl_merge_new(&translator->steps);
    struct operation operation = {0};
    struct tl_span_event *span = &operation.span;
    for (;;) {
        const struct tl_sorted *next = tl_merge_next(merge);
        bool goes_on = next && next->key.word[0] == operation.scope && operation.phase != 'F' &&
                       *next->payload.p != 'S';
        int64_t since = span->ts;
        span->dur = goes_on ? tl_sort_number(next->key.word[1]) - since : 0;
        if (operation.phase == 'T')
            (goes_on ? tl_feed_span : tl_feed_unfinished)(feed, span);
        if (!next)
            break;
        int64_t between = span->dur;
        take_event(&operation, next);
        tl_feed_seek(feed, operation.position);
        if (operation.phase == 'p' && goes_on) {
            span->ts = since;
            span->dur = between;
            tl_feed_span(feed, span);
            span->ts += between;
        } else if (operation.phase == 'p') {
            tl_feed_end(feed, span); /* counted as an end with no begin */
        }
    }
    tl_merge_free(merge);
    tl_buf_free(&operation.text);
}
