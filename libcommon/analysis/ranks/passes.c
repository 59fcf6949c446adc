/* `pass`: from marks, or else from the flows between forward operators and their gradients.
 *
 * Backward undoes forward in reverse order. So among gradients in forward order, a pass goes on
 * while each next one is also the one just before it in backward order. */
#include "analysis/ranks/state.h"
#include "base/ranked.h"
#include "base/sorter.h"

struct gradients {
    struct tl_gradient *at;
    size_t n, cap;
    struct tl_rank *rank;
    bool are_wanted;
    const struct tl_track *threads[2]; /* of the latest */
};

void tl_pass_read(struct tl_ranks *ranks, struct tl_rank *rank, struct tl_fields *fields,
                  bool is_mark)
{
    int64_t ts = tl_field_time(fields, "ts", 0), dur = TL_MAX(tl_field_time(fields, "dur", 0), 0);
    *TL_APPEND(rank->passes) = (struct tl_pass){
        .step = tl_field_int(fields, "step", TL_NONE),
        .ts = ts,
        .dur = dur,
        .ran_ts = tl_field_time(fields, "device_ts", ts),
        .ran_dur = TL_MAX(tl_field_time(fields, "device_dur", dur), 0),
        .microbatch = tl_field_int(fields, "microbatch", TL_NONE),
        .stage = tl_field_int(fields, "stage", TL_NONE),
        .wait = tl_field_time(fields, "wait", 0),
        .label = tl_arena_copy(&ranks->texts, tl_field_text(fields, "label")),
        .backward = tl_field_is(fields, "kind", "backward"),
        .is_overlapped = tl_field_is(fields, "kind", "overlapped"),
        .backward_stage = tl_field_int(fields, "backward_stage", TL_NONE),
        .backward_microbatch = tl_field_int(fields, "backward_microbatch", TL_NONE),
        .marked = is_mark || tl_field_true(fields, "marked"),
        .on_device = tl_field_true(fields, "device"),
        .is_followed = tl_field_json(fields, "device_ts").p != NULL};
}

static struct tl_extent extent_of(const struct tl_end *end)
{
    return (struct tl_extent){end->step, end->ts, end->ts + end->dur};
}

static void on_gradient(void *context, const struct tl_end *send, const struct tl_end *recv)
{
    struct gradients *gradients = context;
    struct tl_rank *rank = gradients->rank;
    if (send->track != gradients->threads[0] || recv->track != gradients->threads[1]) {
        gradients->threads[0] = send->track;
        gradients->threads[1] = recv->track;
        tl_map_put(&rank->pass_threads, send->track->id.index, rank);
        tl_map_put(&rank->pass_threads, recv->track->id.index, rank);
    }
    if (gradients->are_wanted)
        *TL_APPEND(*gradients) =
            (struct tl_gradient){.forward = extent_of(send), .backward = extent_of(recv)};
}

enum direction { FORWARD, BACKWARD };

static int64_t time_of(const struct tl_ranked *entry, enum direction direction)
{
    const struct tl_gradient *gradient = entry->item;
    return direction == FORWARD ? gradient->forward.ts : gradient->backward.ts;
}

/* By the time in one direction, and in a tie by the other, latest first. */
static void sort_gradients(const struct gradients *gradients, struct tl_ranked *order,
                           enum direction direction)
{
    size_t count = gradients->n;
    for (size_t i = 0; i < count; i++) {
        /* They come in forward order, and within a pass backward order is the reverse. */
        order[i].item = &gradients->at[direction == FORWARD ? i : count - 1 - i];
        order[i].rank = tl_sort_word(time_of(&order[i], direction));
    }
    tl_ranked_sort(order, count);
    for (size_t first = 0, i = 1; i <= count; i++) {
        if (i < count && order[i].rank == order[first].rank)
            continue;
        for (size_t tied = first; i - first > 1 && tied < i; tied++)
            order[tied].rank = ~tl_sort_word(time_of(&order[tied], !direction));
        if (i - first > 1)
            tl_ranked_sort(order + first, i - first);
        first = i;
    }
}

/* Leaves one gradient for each pair of passes, in forward order. */
static void join_gradients(struct gradients *gradients)
{
    size_t count = gradients->n;
    struct tl_ranked *order = tl_alloc(count * sizeof *order);
    sort_gradients(gradients, order, BACKWARD);
    for (size_t i = 0; i < count; i++)
        ((struct tl_gradient *)order[i].item)->closes =
            i == 0 || time_of(&order[i], FORWARD) > time_of(&order[i - 1], FORWARD);
    sort_gradients(gradients, order, FORWARD);
    struct gradients joined = {.rank = gradients->rank};
    for (size_t from = 0, i = 0; i < count; i++) {
        const struct tl_gradient *first = order[from].item, *last = order[i].item;
        if (!last->closes && i + 1 < count && time_of(&order[i + 1], BACKWARD) <= last->backward.ts)
            continue;
        struct tl_gradient whole = {.forward = first->forward, .backward = last->backward};
        whole.forward.end = last->forward.end;
        whole.backward.end = first->backward.end;
        *TL_APPEND(joined) = whole;
        from = i + 1;
    }
    free(order);
    free(gradients->at);
    *gradients = joined;
}

static void add_pass(struct tl_passes *passes, struct tl_extent extent, bool backward,
                     size_t microbatch)
{
    int64_t dur = TL_MAX(extent.end - extent.ts, 0);
    *TL_APPEND(*passes) = (struct tl_pass){.step = extent.step,
                                           .ts = extent.ts,
                                           .dur = dur,
                                           .ran_ts = extent.ts,
                                           .ran_dur = dur,
                                           .microbatch = (int64_t)microbatch,
                                           .stage = TL_NONE,
                                           .backward = backward};
}

/* A rank with several stages runs a round of microbatches through each in turn, and the last
 * stage's backward passes come first. That shows how long a round is and how many stages there are.
 */
static void label_step(struct tl_passes *passes, const struct tl_gradient *pairs, size_t count)
{
    size_t round = 1, earliest = 0;
    while (round < count && pairs[round].backward.ts > pairs[round - 1].backward.ts)
        round++;
    for (size_t i = 0; i < count; i++)
        earliest = pairs[i].backward.ts < pairs[earliest].backward.ts ? i : earliest;
    size_t stages = earliest % round ? 1 : earliest / round + 1;
    for (size_t i = 0; i < count; i++) {
        size_t microbatch = i / (round * stages) * round + i % round;
        add_pass(passes, pairs[i].forward, false, microbatch);
        add_pass(passes, pairs[i].backward, true, microbatch);
    }
}

static int by_time(const void *a, const void *b)
{
    const struct tl_pass *x = a, *y = b;
    return x->ts != y->ts               ? TL_ORDER(x->ts, y->ts)
           : x->dur != y->dur           ? TL_ORDER(y->dur, x->dur)
           : x->backward != y->backward ? TL_ORDER(x->backward, y->backward)
                                        : TL_ORDER(x->microbatch, y->microbatch);
}

void tl_passes_sort(struct tl_rank *rank)
{
    TL_SORT(rank->passes, by_time);
}

TL_INLINE bool has_begun(const struct tl_pass *pass, int64_t ts, bool ran)
{
    return (ran ? pass->ran_ts : pass->ts) <= ts;
}

size_t tl_passes_begun(const struct tl_rank *rank, int64_t ts, bool ran, size_t guess)
{
    const struct tl_pass *passes = rank->passes.at;
    size_t count = rank->passes.n, low = guess, high = guess;
    for (size_t reach = 1; low && !has_begun(&passes[low - 1], ts, ran); reach *= 2) {
        high = low - 1;
        low -= TL_MIN(reach, low);
    }
    for (size_t reach = 1; high < count && has_begun(&passes[high], ts, ran); reach *= 2) {
        low = high + 1;
        high = TL_MIN(high + reach, count);
    }
    return low + TL_COUNT_WHILE(i, high - low, has_begun(&passes[low + i], ts, ran));
}

bool tl_passes_have_one_stage(const struct tl_rank *rank)
{
    const struct tl_pass *previous = NULL;
    TL_EACH (pass, rank->passes) {
        if (pass->backward)
            continue;
        if (previous && pass->step == previous->step && pass->microbatch <= previous->microbatch)
            return false;
        previous = pass;
    }
    return true;
}

static void make_passes(struct gradients *gradients, struct tl_passes *passes)
{
    join_gradients(gradients);
    const struct tl_gradient *pairs = gradients->at;
    for (size_t first = 0, i = 1; i <= gradients->n; i++) {
        if (i == gradients->n || pairs[i].forward.step != pairs[first].forward.step) {
            label_step(passes, pairs + first, i - first);
            first = i;
        }
    }
    TL_SORT(*passes, by_time);
}

static void refine_marks(struct tl_rank *rank, struct gradients *gradients)
{
    struct tl_passes shown = {0};
    tl_marks_split(rank, gradients->at, gradients->n);
    tl_passes_sort(rank);
    make_passes(gradients, &shown);
    tl_marks_number(&rank->passes, &shown);
    free(shown.at);
}

void tl_passes_settle(struct tl_ranks *ranks, struct tl_rank *rank)
{
    tl_passes_sort(rank);
    tl_marks_unnest(&rank->passes);
    struct gradients gradients = {.rank = rank, .are_wanted = !rank->passes.n};
    TL_EACH (mark, rank->passes)
        gradients.are_wanted |= mark->microbatch == TL_NONE || mark->backward_microbatch != TL_NONE;
    tl_match_within_source(ranks, &rank->gradient_ends,
                           (struct tl_onlooker){on_gradient, NULL, &gradients});
    if (!rank->passes.n)
        make_passes(&gradients, &rank->passes);
    else if (gradients.n)
        refine_marks(rank, &gradients);
    free(gradients.at);
    int64_t counts[2] = {0};
    TL_EACH (pass, rank->passes) {
        if (pass > rank->passes.at && pass->step != pass[-1].step)
            counts[0] = counts[1] = 0;
        if (pass->microbatch == TL_NONE)
            pass->microbatch = counts[pass->backward]++;
    }
}
