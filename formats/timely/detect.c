#include "timely/detect.h"

#include "base/hash.h"

enum { HIGHEST_LEVEL = 64, MOST_DIGITS = 9 };

struct trial {
    size_t reach, events, oddities;
    uint64_t digest; /* of what the whole frames mean */
    int64_t worker;
    bool broken;
};

uint64_t tl_timely_layouts_named(const char *variant)
{
    uint64_t layouts = 0;
    for (size_t i = 0; i < tl_timely_layout_count; i++)
        if (!variant || strstr(tl_timely_layouts[i].names, variant))
            layouts |= UINT64_C(1) << i;
    return layouts;
}

static int64_t author_of(const struct tl_timely_event *event)
{
    if (event->worker != TL_NONE)
        return event->worker;
    if (event->kind == TL_TIMELY_MESSAGES)
        return event->value[event->flag ? 1 : 2];
    return event->kind == TL_TIMELY_PROGRESS && event->flag ? event->value[0] : TL_NONE;
}

/* Allowed, but Differential never logs it. */
static bool is_odd(const struct tl_timely_event *event)
{
    const int64_t *value = event->value;
    return event->kind == TL_TIMELY_MERGE &&
           (value[1] > HIGHEST_LEVEL || value[4] > value[2] + value[3]);
}

static uint64_t add_to_digest(uint64_t digest, const struct tl_timely_event *event)
{
    digest = tl_hash(digest + (uint64_t)event->ts,
                     (struct tl_str){(const char *)event->value, sizeof event->value});
    return tl_hash_number(digest + event->text.n, (uint64_t)event->kind << 1 | event->flag);
}

static struct trial try_layout(const struct tl_timely_layout *layout, struct tl_str bytes,
                               struct tl_timely_position position, struct tl_timely_frame *frame)
{
    struct trial trial = {.worker = TL_NONE};
    for (;;) {
        enum tl_timely_outcome outcome =
            tl_timely_read_frame(layout, tl_str_after(bytes, trial.reach), &position, frame);
        trial.events += frame->events.n;
        TL_EACH (event, frame->events) {
            trial.oddities += is_odd(event);
            if (trial.worker == TL_NONE)
                trial.worker = author_of(event);
            if (outcome == TL_FRAME_WHOLE)
                trial.digest = add_to_digest(trial.digest, event);
        }
        if (outcome != TL_FRAME_WHOLE) {
            trial.broken = outcome == TL_FRAME_BROKEN;
            return trial;
        }
        trial.reach += frame->size;
        position.offset += frame->size;
    }
}

/* Positive if `a` is the better. */
static int compare_trials(const struct trial *a, const struct trial *b)
{
    if (a->reach != b->reach)
        return TL_ORDER(a->reach, b->reach);
    if (a->broken != b->broken)
        return TL_ORDER(b->broken, a->broken);
    return a->events != b->events ? TL_ORDER(a->events, b->events)
                                  : TL_ORDER(b->oddities, a->oddities);
}

struct tl_timely_verdict tl_timely_detect(uint64_t layouts, struct tl_str bytes,
                                          struct tl_timely_position position)
{
    struct tl_timely_frame frame = {0};
    struct trial best = {0};
    uint64_t leaders = 0;
    bool disagree = false, any_unbroken = false;
    for (; layouts; layouts &= layouts - 1) {
        int index = __builtin_ctzll(layouts);
        struct trial trial = try_layout(&tl_timely_layouts[index], bytes, position, &frame);
        int order = leaders ? compare_trials(&trial, &best) : 1;
        any_unbroken |= !trial.broken;
        if (order > 0) {
            best = trial;
            leaders = 0;
            disagree = false;
        }
        if (order >= 0) {
            leaders |= UINT64_C(1) << index;
            disagree |= trial.digest != best.digest;
        }
    }
    free(frame.events.at);
    return (struct tl_timely_verdict){.best = leaders,
                                      .reach = best.reach,
                                      .events = best.events,
                                      .broken = best.broken,
                                      .doubtful =
                                          any_unbroken && (best.broken || !best.reach || disagree),
                                      .worker = best.worker};
}

size_t tl_timely_greeting(struct tl_str bytes, int64_t *worker)
{
    const size_t first = strlen("worker ");
    if (!tl_str_starts(bytes, "worker "))
        return 0;
    int64_t number = 0;
    size_t at = first;
    for (; at < TL_MIN(bytes.n, first + MOST_DIGITS) && bytes.p[at] >= '0' && bytes.p[at] <= '9';
         at++)
        number = 10 * number + bytes.p[at] - '0';
    if (at == first || at == bytes.n || bytes.p[at] != '\n')
        return 0;
    *worker = number;
    return at + 1;
}
