/* Passes that a program marked itself, made to fit what else is known of them. */
#include "analysis/ranks/state.h"

static bool holds(const struct tl_pass *pass, int64_t ts, int64_t end)
{
    return pass->ts <= ts && ts < pass->ts + pass->dur && end <= pass->ts + pass->dur;
}

/* One that holds passes of both kinds marks a whole schedule. Any other holds parts of itself. */
void tl_marks_unnest(struct tl_passes *marks)
{
    const struct tl_pass *at = marks->at;
    size_t kept = 0, other = 0; /* the next of another kind than the first inner one */
    for (size_t outer = 0, inner; outer < marks->n; outer = inner) {
        inner = outer + 1;
        other = TL_MAX(other, inner);
        while (other < marks->n && at[other].backward == at[inner].backward)
            other++;
        if (other < marks->n && holds(&at[outer], at[other].ts, at[other].ts + at[other].dur))
            continue;
        while (inner < marks->n && holds(&at[outer], at[inner].ts, at[inner].ts + at[inner].dur))
            inner++;
        marks->at[kept++] = at[outer];
    }
    marks->n = kept;
}

/* The index of the overlapped pass that holds an operator, or SIZE_MAX. */
static size_t slot_of(const struct tl_rank *rank, struct tl_extent extent)
{
    size_t begun = tl_passes_begun(rank, extent.ts, false, 0);
    const struct tl_pass *pass = begun ? &rank->passes.at[begun - 1] : NULL;
    return pass && pass->backward_microbatch != TL_NONE && holds(pass, extent.ts, extent.end)
               ? begun - 1
               : SIZE_MAX;
}

static void split(struct tl_passes *marks, size_t index, int64_t at)
{
    struct tl_pass *forward = &marks->at[index];
    forward->is_overlapped = false;
    forward->label = TL_NO_STR;
    struct tl_pass backward = *forward;
    forward->dur = forward->ran_dur = at - forward->ts;
    backward.backward = true;
    backward.stage = backward.backward_stage;
    backward.microbatch = backward.backward_microbatch;
    backward.ts = backward.ran_ts = at;
    backward.dur = backward.ran_dur = backward.dur - forward->dur;
    *TL_APPEND(*marks) = backward;
}

void tl_marks_split(struct tl_rank *rank, const struct tl_gradient *gradients, size_t count)
{
    size_t slots = rank->passes.n;
    struct bounds {
        int64_t forward_end, backward_start;
    } *bounds = tl_alloc(slots * sizeof *bounds);
    for (size_t i = 0; i < slots; i++)
        bounds[i] = (struct bounds){INT64_MIN, INT64_MAX};
    for (const struct tl_gradient *each = gradients; each < gradients + count; each++) {
        size_t forward = slot_of(rank, each->forward), backward = slot_of(rank, each->backward);
        if (forward != SIZE_MAX && forward != backward) /* or it was recomputed */
            bounds[forward].forward_end = TL_MAX(bounds[forward].forward_end, each->forward.end);
        if (backward != SIZE_MAX)
            bounds[backward].backward_start =
                TL_MIN(bounds[backward].backward_start, each->backward.ts);
    }
    for (size_t i = 0; i < slots; i++)
        if (bounds[i].forward_end != INT64_MIN && bounds[i].backward_start != INT64_MAX &&
            bounds[i].forward_end <= bounds[i].backward_start)
            split(&rank->passes, i, bounds[i].forward_end);
    free(bounds);
}

static size_t count_kind(const struct tl_passes *passes, bool backward)
{
    size_t count = 0;
    TL_EACH (pass, *passes)
        count += pass->backward == backward;
    return count;
}

void tl_marks_number(struct tl_passes *marks, const struct tl_passes *shown)
{
    bool has_rounds = false; /* microbatches undone in reverse order look like stages of just one */
    TL_EACH (pass, *shown)
        has_rounds |= pass->microbatch > 0;
    for (int backward = 0; backward < 2 && has_rounds; backward++) {
        if (count_kind(marks, backward) != count_kind(shown, backward))
            continue;
        const struct tl_pass *same = shown->at;
        TL_EACH (mark, *marks) {
            if (mark->backward != backward)
                continue;
            while (same->backward != backward)
                same++;
            mark->microbatch = mark->microbatch == TL_NONE ? same->microbatch : mark->microbatch;
            same++;
        }
    }
}
