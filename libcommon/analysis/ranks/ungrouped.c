/* Collectives whose group was not recorded. Their key says only what kind they are. */
#include "analysis/ranks/crews.h"

/* Calls of one group, key and step are a series. */
static int compare_series(const struct tl_ungrouped *x, const struct tl_ungrouped *y)
{
    int order = tl_str_compare(x->group ? x->group->id.text : TL_NO_STR,
                               y->group ? y->group->id.text : TL_NO_STR);
    order = order ? order : tl_str_compare(x->call->end.key_json, y->call->end.key_json);
    return order ? order : TL_ORDER(x->call->end.step, y->call->end.step);
}

static int by_series(const void *a, const void *b)
{
    int order = compare_series(a, b);
    return order ? order : tl_by_rank_and_key(a, b);
}

/* The k-th calls of a series meet, if every member has equally many. */
static bool match_series(struct tl_ranks *ranks, const struct tl_ungrouped *series, size_t count)
{
    const struct tl_group *group = series->group;
    size_t each = group ? count / group->ranks.n : 0;
    if (!each || count % group->ranks.n)
        return false;
    for (size_t i = 1; i < count; i++)
        if ((series[i].rank != series[i - 1].rank) != (i % each == 0))
            return false;
    uint64_t hash = tl_hash(tl_hash((uint64_t)series->call->end.step, group->id.text),
                            series->call->end.key_json);
    for (size_t i = 0; i < count; i++) {
        struct tl_call *call = series[i].call;
        tl_call_retry(ranks, call);
        call->group = group;
        call->inferred = true;
        call->end.key_json = tl_key_json(&ranks->texts, tl_hash_number(hash, i % each));
        tl_collective_arrive(ranks, call);
    }
    return true;
}

static bool match_some(struct tl_ranks *ranks)
{
    TL_VEC(struct tl_ungrouped) all = {0};
    TL_EACH (rank, ranks->sorted)
        TL_EACH (call, (*rank)->ungrouped)
            if (!call->group)
                *TL_APPEND(all) = (struct tl_ungrouped){.call = call, .rank = *rank};
    tl_crews_find_groups(ranks, all.at, all.n);
    TL_SORT(all, by_series);
    bool matched = false;
    for (size_t first = 0, i = 1; i <= all.n; i++) {
        if (i == all.n || compare_series(&all.at[first], &all.at[i]) != 0) {
            matched |= match_series(ranks, all.at + first, i - first);
            first = i;
        }
    }
    free(all.at);
    return matched;
}

void tl_ungrouped_match(struct tl_ranks *ranks)
{
    while (match_some(ranks)) /* those matched are no longer counterparts for the rest */
        continue;
    TL_EACH (rank, ranks->sorted)
        TL_EACH (call, (*rank)->ungrouped)
            if (!call->group)
                tl_call_release(ranks, call, false);
}
