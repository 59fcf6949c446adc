/* Which ranks form a pipeline, and in what order: as a `group` declares, or else those that
 * exchange messages, in order of rank. --ranks overrides the order. */
#include "analysis/ranks/state.h"
#include "base/diag.h"

void tl_group_read(struct tl_ranks *ranks, struct tl_fields *fields)
{
    struct tl_str id = tl_field_text(fields, "group");
    struct tl_group *group = id.p ? tl_table_get(&ranks->groups, id, sizeof *group, NULL) : NULL;
    const struct tl_source *source = tl_field_source(ranks->catalog, fields, "source");
    if (group && source)
        tl_rank_of(ranks, source)->has_groups = true;
    if (!group || group->ranks.n)
        return;
    group->run = source ? source->run : ranks->catalog->first_run;
    group->name = tl_arena_copy(&ranks->texts, tl_field_text(fields, "name"));
    group->is_pipeline = tl_field_is(fields, "kind", "pipeline");
    group->is_tensor = tl_field_is(fields, "kind", "tensor");
    struct tl_str members = tl_field_json(fields, "ranks");
    for (int64_t member; (member = tl_next_int(&members, -1)) >= 0;)
        *TL_APPEND(group->ranks) = member;
}

static int compare_place(const struct tl_source *source, struct tl_str run, int64_t number)
{
    int order = tl_str_compare(source->run, run);
    return order ? order : TL_ORDER(source->rank, number);
}

static int by_run_and_rank(const void *a, const void *b)
{
    const struct tl_source *x = (*(struct tl_rank *const *)a)->source,
                           *y = (*(struct tl_rank *const *)b)->source;
    int order = compare_place(x, y->run, y->rank);
    return order ? order : tl_str_compare(x->id.text, y->id.text);
}

static struct tl_rank *find(const struct tl_ranks *ranks, struct tl_str run, int64_t number)
{
    struct tl_rank **sorted = ranks->sorted.at;
    size_t count = number == TL_NONE ? 0 : ranks->sorted.n;
    size_t at = TL_COUNT_WHILE(i, count, compare_place(sorted[i]->source, run, number) < 0);
    return at < count && !compare_place(sorted[at]->source, run, number) ? sorted[at] : NULL;
}

struct tl_rank *tl_layout_find(const struct tl_ranks *ranks, const struct tl_rank *other,
                               int64_t number)
{
    return find(ranks, other->source->run, number);
}

static int64_t place_among(const int64_t *numbers, size_t count, const struct tl_rank *rank)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == rank->source->rank)
            return (int64_t)i;
    return TL_NONE;
}

int64_t tl_group_place(const struct tl_group *group, const struct tl_rank *rank)
{
    return place_among(group->ranks.at, group->ranks.n, rank);
}

static void join_group(struct tl_rank *rank, struct tl_group *group)
{
    if (group->ranks.n < 2)
        return;
    if (group->is_pipeline)
        rank->declared = group;
    TL_EACH (known, rank->groups) {
        if ((*known)->ranks.n == group->ranks.n &&
            memcmp((*known)->ranks.at, group->ranks.at, group->ranks.n * sizeof(int64_t)) == 0) {
            (*known)->has_twin = true;
            return;
        }
    }
    *TL_APPEND(rank->groups) = group;
}

static int64_t asked_place(const struct tl_ranks *ranks, const struct tl_rank *rank)
{
    return place_among(ranks->options->ranks.at, ranks->options->ranks.n, rank);
}

void tl_layout_sort(struct tl_ranks *ranks)
{
    const char *wanted = ranks->options->group;
    TL_EACH (rank, ranks->by_source) {
        if (*rank) {
            *TL_APPEND(ranks->sorted) = *rank;
            (*rank)->is_chosen = !wanted;
        }
    }
    TL_SORT(ranks->sorted, by_run_and_rank);
    TL_EACH (rank, ranks->sorted)
        (*rank)->order = rank - ranks->sorted.at;
    bool found = !wanted;
    void **groups = tl_table_sorted(&ranks->groups);
    for (size_t i = 0; i < ranks->groups.all.n; i++) {
        struct tl_group *group = groups[i];
        bool is_wanted =
            wanted && (tl_str_is(group->id.text, wanted) || tl_str_is(group->name, wanted));
        found |= is_wanted;
        TL_EACH (member, group->ranks) {
            struct tl_rank *rank = find(ranks, group->run, *member);
            if (rank) {
                join_group(rank, group);
                rank->is_chosen |= is_wanted;
            }
        }
    }
    free(groups);
    if (!found)
        tl_warn("no group has the name or id \"%s\"", wanted);
    TL_EACH (rank, ranks->sorted)
        (*rank)->is_chosen &= !ranks->options->ranks.n || asked_place(ranks, *rank) != TL_NONE;
}

int64_t tl_layout_neighbour(const struct tl_ranks *ranks, const struct tl_rank *rank, int direction)
{
    const int64_t *order = ranks->options->ranks.at;
    size_t count = ranks->options->ranks.n;
    if (!count && rank->declared) {
        order = rank->declared->ranks.at;
        count = rank->declared->ranks.n;
    }
    int64_t place = count ? place_among(order, count, rank) : rank->source->rank;
    if (place < 0 || place == INT64_MAX || (place += direction) < 0)
        return TL_NONE;
    return !count ? place : (size_t)place < count ? order[place] : TL_NONE;
}

struct member {
    struct tl_rank *rank;
    uint32_t pipeline;
    int64_t order;
};

static uint32_t root_of(uint32_t *roots, uint32_t source)
{
    while (roots[source] != source)
        source = roots[source] = roots[roots[source]];
    return source;
}

static void join(uint32_t *roots, const struct tl_rank *rank, const struct tl_rank *other)
{
    if (other && other->declared == rank->declared)
        roots[root_of(roots, rank->source->id.index)] = root_of(roots, other->source->id.index);
}

static int by_pipeline(const void *a, const void *b)
{
    const struct member *x = a, *y = b;
    return x->pipeline != y->pipeline ? TL_ORDER(x->pipeline, y->pipeline)
           : x->order != y->order     ? TL_ORDER(x->order, y->order)
                                      : by_run_and_rank(&x->rank, &y->rank);
}

static void number_stages(const struct tl_ranks *ranks, const struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct tl_rank *rank = members[i].rank;
        const struct tl_group *group = rank->declared;
        if (group && (!ranks->options->ranks.n || count == 1)) {
            rank->pipeline = group->ranks.at[0];
            rank->stage = tl_group_place(group, rank);
        } else if (count > 1) {
            rank->pipeline = members->rank->source->rank;
            rank->stage = (int64_t)i;
        }
    }
}

static bool sends_messages(const struct tl_rank *rank)
{
    TL_EACH (step, rank->steps)
        if (step->has_p2p)
            return true;
    return false;
}

/* Whether it has messages for a rank that is absent or unknown. */
static bool has_loose_end(const struct tl_ranks *ranks, const struct tl_rank *rank)
{
    TL_EACH (step, rank->steps) {
        int64_t explained = 0;
        TL_EACH (peer, step->by_peer)
            explained += tl_layout_find(ranks, rank, peer->peer) ? peer->wait : 0;
        if (explained < step->p2p_wait)
            return true;
    }
    return false;
}

/* The pieces of a broken chain must not pass for replicas, so a run with one is one pipeline. */
static void join_broken_chains(const struct tl_ranks *ranks, uint32_t *roots)
{
    const struct tl_rank *loose = NULL;
    for (int direction = 0; direction < 2; direction++) {
        for (size_t i = 0; i < ranks->sorted.n; i++) {
            const struct tl_rank *rank = ranks->sorted.at[direction ? ranks->sorted.n - 1 - i : i];
            if (rank->declared || !sends_messages(rank))
                continue;
            if (loose && tl_str_eq(loose->source->run, rank->source->run))
                join(roots, rank, loose);
            else if (has_loose_end(ranks, rank))
                loose = rank;
        }
    }
}

void tl_layout_pipelines(struct tl_ranks *ranks)
{
    uint32_t *roots = tl_alloc((ranks->by_source.n + 1) * sizeof *roots);
    for (uint32_t i = 0; i < ranks->by_source.n; i++)
        roots[i] = i;
    TL_EACH (rank, ranks->sorted) {
        if ((*rank)->declared)
            TL_EACH (member, (*rank)->declared->ranks)
                join(roots, *rank, tl_layout_find(ranks, *rank, *member));
        TL_EACH (step, (*rank)->steps)
            TL_EACH (peer, step->by_peer)
                join(roots, *rank, tl_layout_find(ranks, *rank, peer->peer));
    }
    join_broken_chains(ranks, roots);
    TL_VEC(struct member) members = {0};
    TL_EACH (rank, ranks->sorted)
        if ((*rank)->is_chosen || !ranks->options->ranks.n)
            *TL_APPEND(members) = (struct member){*rank, root_of(roots, (*rank)->source->id.index),
                                                  asked_place(ranks, *rank)};
    TL_SORT(members, by_pipeline);
    for (size_t first = 0, i = 1; i <= members.n; i++) {
        if (i == members.n || members.at[i].pipeline != members.at[first].pipeline) {
            number_stages(ranks, members.at + first, i - first);
            first = i;
        }
    }
    free(members.at);
    free(roots);
}
