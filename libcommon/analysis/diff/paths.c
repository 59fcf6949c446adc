/* Matches call paths by their names, for the differential flame graph. */
#include <math.h>

#include "analysis/diff/diff.h"
#include "base/hash.h"

struct path_matcher {
    struct tl_diff *diff;
    TL_VEC(struct tl_diff_subject *) by_frame;
    TL_VEC(const struct tl_frame *) unmatched;
    struct tl_buf key;
};

static struct tl_diff_subject *
child_of(struct path_matcher *matcher, struct tl_diff_subject *parent, const struct tl_frame *frame)
{
    /* A node's path numbers its same-named siblings, which keeps them apart. */
    struct tl_str path = frame->node ? frame->node->path : TL_NO_STR,
                  name = frame->node   ? frame->node->name
                         : frame->name ? frame->name->text
                                       : TL_NO_STR;
    char id[TL_ID_LENGTH];
    matcher->key.n = 0;
    tl_diff_fold(&matcher->key, name, false);
    tl_id_write(id, tl_hash(parent ? tl_hash(0, parent->key.text) : 0,
                            path.p ? path : tl_buf_text(&matcher->key)));

    struct tl_diff *diff = matcher->diff;
    bool is_new;
    struct tl_diff_subject *subject =
        tl_diff_subject(diff, &diff->paths, (struct tl_str){id, sizeof id}, &is_new);
    if (is_new) {
        subject->by = "path";
        subject->name = tl_arena_copy(&diff->paths.arena, tl_buf_text(&matcher->key));
        subject->parent = parent;
        for (size_t i = 0; i < diff->runs.n; i++)
            subject->runs[i].peak = NAN;
    }
    return subject;
}

static struct tl_diff_subject *subject_of(struct path_matcher *matcher,
                                          const struct tl_frame *frame)
{
    for (; frame && !*TL_SLOT(matcher->by_frame, frame->id.index); frame = frame->parent)
        *TL_APPEND(matcher->unmatched) = frame;
    struct tl_diff_subject *subject = frame ? matcher->by_frame.at[frame->id.index] : NULL;
    while (matcher->unmatched.n) {
        frame = matcher->unmatched.at[--matcher->unmatched.n];
        subject = matcher->by_frame.at[frame->id.index] = child_of(matcher, subject, frame);
    }
    return subject;
}

void tl_diff_match_paths(struct tl_diff *diff)
{
    struct tl_fields stack = {0};
    for (size_t i = 0; i < diff->runs.n; i++) {
        struct tl_diff_run *run = &diff->runs.at[i];
        struct path_matcher matcher = {.diff = diff};
        for (size_t at = 0; tl_results_next(&run->results, "stack", &at, &stack);) {
            struct tl_diff_subject *subject =
                subject_of(&matcher, tl_field_frame(run->results.catalog, &stack, "frame"));
            if (subject) {
                subject->runs[i].durations.count += tl_field_int(&stack, "count", 0);
                subject->runs[i].self += tl_field_int(&stack, "self", 0);
                subject->seen[run->side] = true;
            }
        }
        free(matcher.by_frame.at);
        free(matcher.unmatched.at);
        tl_buf_free(&matcher.key);
    }
    /* Children were made after their parents. */
    for (size_t at = diff->paths.all.n; at-- > 0;) {
        struct tl_diff_subject *subject = diff->paths.all.at[at], *parent = subject->parent;
        for (size_t i = 0; i < diff->runs.n; i++) {
            subject->runs[i].total += subject->runs[i].self;
            if (parent) {
                parent->runs[i].total += subject->runs[i].total;
                parent->seen[diff->runs.at[i].side] |= subject->seen[diff->runs.at[i].side];
            }
        }
    }
    tl_fields_free(&stack);
}
