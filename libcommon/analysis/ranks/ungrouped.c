/* Collectives whose group was not recorded. Their key says only what kind they are.
 *
 * Each group has threads of its own, and no member finishes before all have started. So a thread
 * cannot be a group's if one of its calls has no counterpart on some member, at the same time where
 * the two share a host; and once its group is known, so is that of a lone counterpart. Calls are
 * matched only when one group is left: a collective of all ranks looks just like several smaller
 * ones that coincide. */
#include "analysis/ranks/state.h"

/* Asking fewer members can only leave more doubt. */
enum { MOST_ASKED = 64 };

struct entry {
    struct tl_call *call;
    const struct tl_rank *rank;
    const struct tl_group *group; /* NULL unless only one is left */
    int64_t reach;                /* the latest end so far among the rank's calls of this key */
};

struct entries {
    struct entry *at;
    size_t n, cap;
    struct tl_map ruled_out; /* by track and group */
};

static int compare_to(const struct entry *entry, const struct tl_rank *rank, struct tl_str key,
                      int64_t ts)
{
    int order = TL_ORDER(entry->rank->order, rank->order);
    order = order ? order : tl_str_compare(entry->call->end.key_json, key);
    return order ? order : TL_ORDER(entry->call->end.ts, ts);
}

static int by_rank_and_key(const void *a, const void *b)
{
    const struct entry *y = b;
    int order = compare_to(a, y->rank, y->call->end.key_json, y->call->end.ts);
    return order ? order : TL_ORDER(((const struct entry *)a)->call->end.dur, y->call->end.dur);
}

static bool is_like(const struct entry *entry, const struct tl_rank *rank, struct tl_str key)
{
    return entry->rank == rank && tl_str_eq(entry->call->end.key_json, key);
}

static uint64_t key_of(const struct entry *entry, const struct tl_group *group)
{
    return tl_map_key(entry->call->end.track->id.index, group->id.index);
}

static bool is_possible(const struct entries *all, const struct entry *entry,
                        const struct tl_group *group)
{
    return !tl_map_get(&all->ruled_out, key_of(entry, group));
}

static bool shares_clock(const struct tl_rank *one, const struct tl_rank *other)
{
    return one->host && one->host == other->host && one->source->origin == other->source->origin;
}

static bool was_recording(const struct tl_rank *member, const struct entry *entry)
{
    const struct tl_end *end = &entry->call->end;
    if (member->is_damaged || (end->step != TL_NONE && !tl_rank_has_step(member, end->step)))
        return false;
    return shares_clock(member, entry->rank)
               ? end->ts >= member->source->first && end->ts + end->dur <= member->source->last
               : end->step != TL_NONE;
}

/* How many of the member's calls, up to two, could be the entry's counterpart in `group`. */
static int find_counterparts(const struct entries *all, const struct entry *entry,
                             const struct tl_rank *member, const struct tl_group *group,
                             const struct entry **found)
{
    const struct tl_end *end = &entry->call->end;
    bool is_timed = shares_clock(member, entry->rank);
    int64_t from = is_timed ? end->ts : INT64_MIN, to = is_timed ? end->ts + end->dur : INT64_MAX;
    size_t after =
        TL_COUNT_WHILE(i, all->n, compare_to(&all->at[i], member, end->key_json, to) <= 0);
    int count = 0;
    for (int tried = 0; after-- > 0 && count < 2; tried++) {
        const struct entry *other = &all->at[after];
        if (!is_like(other, member, end->key_json) || other->reach < from)
            break;
        if (tried == MOST_ASKED)
            return 2;
        if (other->call->end.ts + other->call->end.dur >= from && is_possible(all, other, group)) {
            *found = other;
            count++;
        }
    }
    return count;
}

static void ask_members(const struct tl_ranks *ranks, struct entries *all, struct entry *entry,
                        const struct tl_group *group)
{
    size_t stride = group->ranks.n / MOST_ASKED + 1;
    for (size_t i = (size_t)entry->rank->order % stride; i < group->ranks.n; i += stride) {
        const struct tl_rank *member = tl_layout_find(ranks, entry->rank, group->ranks.at[i]);
        if (!member || member == entry->rank || !was_recording(member, entry))
            continue;
        const struct entry *found;
        int count = find_counterparts(all, entry, member, group, &found);
        if (!count) {
            tl_map_put(&all->ruled_out, key_of(entry, group), entry);
            return;
        }
        if (count == 1 && entry->group)
            TL_EACH (other, member->groups)
                if (*other != group)
                    tl_map_put(&all->ruled_out, key_of(found, *other), entry);
    }
}

static const struct tl_group *group_left(const struct entries *all, const struct entry *entry)
{
    const struct tl_group *left = NULL;
    size_t count = 0;
    TL_EACH (group, entry->rank->groups)
        if (is_possible(all, entry, *group))
            left = count++ ? NULL : *group;
    return left;
}

/* Sets each entry's `group`. Only what has stood a whole round of asking is passed on to others. */
static void rule_out_groups(const struct tl_ranks *ranks, struct entries *all)
{
    for (size_t known = SIZE_MAX, round = 0; known != all->ruled_out.count || round < 2; round++) {
        known = all->ruled_out.count;
        TL_EACH (entry, *all)
            TL_EACH (group, entry->rank->groups)
                if (is_possible(all, entry, *group))
                    ask_members(ranks, all, entry, *group);
        TL_EACH (entry, *all)
            entry->group = group_left(all, entry);
    }
    tl_map_free(&all->ruled_out);
}

/* Calls of one group, key and step are a series. */
static int compare_series(const struct entry *x, const struct entry *y)
{
    int order = tl_str_compare(x->group ? x->group->id.text : TL_NO_STR,
                               y->group ? y->group->id.text : TL_NO_STR);
    order = order ? order : tl_str_compare(x->call->end.key_json, y->call->end.key_json);
    return order ? order : TL_ORDER(x->call->end.step, y->call->end.step);
}

static int by_series(const void *a, const void *b)
{
    int order = compare_series(a, b);
    return order ? order : by_rank_and_key(a, b);
}

/* The k-th calls of a series meet, if every member has equally many. */
static bool match_series(struct tl_ranks *ranks, const struct entry *series, size_t count)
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
        call->end.key_json = tl_key_json(&ranks->texts, tl_hash_number(hash, i % each));
        tl_collective_arrive(ranks, call);
    }
    return true;
}

static bool match_some(struct tl_ranks *ranks)
{
    struct entries all = {0};
    TL_EACH (rank, ranks->sorted)
        TL_EACH (call, (*rank)->ungrouped)
            if (!call->group)
                *TL_APPEND(all) = (struct entry){.call = call, .rank = *rank};
    TL_SORT(all, by_rank_and_key);
    TL_EACH (entry, all) {
        const struct tl_end *end = &entry->call->end;
        entry->reach = end->ts + end->dur;
        if (entry > all.at && is_like(entry - 1, entry->rank, end->key_json))
            entry->reach = TL_MAX(entry->reach, entry[-1].reach);
    }
    rule_out_groups(ranks, &all);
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
