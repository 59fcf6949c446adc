/* Matches call paths by their names, for the differential flame graph. There can be millions, so
 * only the heaviest become subjects. */
#include "analysis/diff/diff.h"
#include "base/hash.h"

enum { MOST_PATHS = 5000 };

struct path {
    struct tl_key id;
    struct path *parent;
    const struct tl_frame *frame; /* of the first run that has it */
    bool seen[TL_SIDES];
    struct {
        int64_t count, self, total;
    } runs[];
};

struct path_matcher {
    struct tl_diff *diff;
    struct tl_table paths;
    TL_VEC(struct path *) by_frame; /* of the current run */
    TL_VEC(const struct tl_frame *) unmatched;
    struct tl_buf name;
};

static struct tl_str folded_name(struct path_matcher *matcher, const struct tl_frame *frame)
{
    return tl_diff_fold(&matcher->name,
                        frame->node   ? frame->node->name
                        : frame->name ? frame->name->text
                                      : TL_NO_STR,
                        false);
}

static struct path *child_of(struct path_matcher *matcher, struct path *parent,
                             const struct tl_frame *frame)
{
    /* A node's path numbers its same-named siblings, which keeps them apart. */
    struct tl_str step =
        frame->node && frame->node->path.p ? frame->node->path : folded_name(matcher, frame);
    char id[TL_ID_LENGTH];
    tl_id_write(id, tl_hash(parent ? tl_hash(0, parent->id.text) : 0, step));
    bool is_new;
    struct path *path =
        tl_table_get(&matcher->paths, (struct tl_str){id, sizeof id},
                     sizeof *path + matcher->diff->runs.n * sizeof *path->runs, &is_new);
    if (is_new) {
        path->parent = parent;
        path->frame = frame;
    }
    return path;
}

static struct path *path_of(struct path_matcher *matcher, const struct tl_frame *frame)
{
    for (; frame && !*TL_SLOT(matcher->by_frame, frame->id.index); frame = frame->parent)
        *TL_APPEND(matcher->unmatched) = frame;
    struct path *path = frame ? matcher->by_frame.at[frame->id.index] : NULL;
    while (matcher->unmatched.n) {
        frame = matcher->unmatched.at[--matcher->unmatched.n];
        path = matcher->by_frame.at[frame->id.index] = child_of(matcher, path, frame);
    }
    return path;
}

static void add_run(struct path_matcher *matcher, size_t index)
{
    const struct tl_diff_run *run = &matcher->diff->runs.at[index];
    struct tl_fields stack = {0};
    for (size_t at = 0; tl_results_next(&run->results, "stack", &at, &stack);) {
        struct path *path = path_of(matcher, tl_field_frame(run->results.catalog, &stack, "frame"));
        if (path) {
            path->runs[index].count += tl_field_int(&stack, "count", 0);
            path->runs[index].self += tl_field_int(&stack, "self", 0);
            path->seen[run->side] = true;
        }
    }
    TL_EACH (path, matcher->by_frame)
        *path = NULL;
    tl_fields_free(&stack);
}

/* Children were made after their parents. */
static void sum_totals(struct path_matcher *matcher)
{
    const struct tl_diff *diff = matcher->diff;
    for (size_t at = matcher->paths.all.n; at-- > 0;) {
        struct path *path = matcher->paths.all.at[at], *parent = path->parent;
        for (size_t i = 0; i < diff->runs.n; i++) {
            path->runs[i].total += path->runs[i].self;
            if (parent) {
                parent->runs[i].total += path->runs[i].total;
                parent->seen[diff->runs.at[i].side] |= path->seen[diff->runs.at[i].side];
            }
        }
    }
}

static void copy_figures(const struct tl_diff *diff, struct tl_diff_subject *subject,
                         const struct path *path)
{
    memcpy(subject->seen, path->seen, sizeof subject->seen);
    for (size_t i = 0; i < diff->runs.n; i++) {
        subject->runs[i].durations.count = path->runs[i].count;
        subject->runs[i].self = path->runs[i].self;
        subject->runs[i].total = path->runs[i].total;
    }
}

/* Heaviest first. */
static struct tl_ranked *rank_paths(const struct path_matcher *matcher)
{
    struct tl_diff *diff = matcher->diff;
    struct tl_ranked *ranked = tl_alloc(matcher->paths.all.n * sizeof *ranked);
    struct tl_diff_subject *trial = tl_alloc(tl_diff_subject_size(diff));
    for (size_t i = 0; i < matcher->paths.all.n; i++) {
        copy_figures(diff, trial, matcher->paths.all.at[i]);
        ranked[i] =
            (struct tl_ranked){tl_diff_rank(tl_diff_weight(diff, trial)), matcher->paths.all.at[i]};
    }
    tl_ranked_sort(ranked, matcher->paths.all.n);
    free(trial);
    return ranked;
}

/* A path's total is at least its children's, so the heaviest form a tree. */
static void keep_heaviest(struct path_matcher *matcher)
{
    struct tl_diff *diff = matcher->diff;
    size_t count = matcher->paths.all.n;
    struct tl_ranked *ranked = rank_paths(matcher);
    uint64_t bar = count > MOST_PATHS ? ranked[MOST_PATHS].rank : tl_diff_rank(0);
    for (size_t i = 0; i < count && ranked[i].rank < bar; i++) {
        const struct path *path = ranked[i].item;
        struct tl_diff_subject *subject =
            tl_table_get(&diff->paths, path->id.text, tl_diff_subject_size(diff), NULL);
        subject->by = "path";
        subject->name = tl_arena_copy(&diff->paths.arena, folded_name(matcher, path->frame));
        if (path->parent)
            subject->parent = tl_arena_copy(&diff->paths.arena, path->parent->id.text);
        copy_figures(diff, subject, path);
    }
    free(ranked);
}

void tl_diff_match_paths(struct tl_diff *diff)
{
    struct path_matcher matcher = {.diff = diff};
    for (size_t i = 0; i < diff->runs.n; i++)
        add_run(&matcher, i);
    sum_totals(&matcher);
    keep_heaviest(&matcher);
    tl_table_free(&matcher.paths);
    free(matcher.by_frame.at);
    free(matcher.unmatched.at);
    tl_buf_free(&matcher.name);
}
