/* Each group has threads of its own, and unless a call is rooted, no member finishes before all
 * have started. So a thread cannot be a group's if one of its calls has no counterpart on some
 * member, at the same time where the two share a host; and once its group is known, so is that of a
 * lone counterpart. Calls are matched only when one group is left.
 *
 * That never leaves a larger group alone, since its collective looks like several smaller ones that
 * coincide. Two more signs rule out a smaller one: its threads are known, or it waits for
 * outsiders. */
#include "analysis/ranks/crews.h"

/* Asking fewer members can only leave more doubt. */
enum { MOST_ASKED = 64 };
/* What gloo starts for each group, one after the other, and with a thread of another kind first. */
enum { THREADS_OF_A_GROUP = 2 };
/* A rank is waited for if it is late by this much, and by this many times what the call then takes.
 */
enum { LATE_NS = 1000000, LATE_FACTOR = 5 };

/* A rank's threads whose ids follow one another, which are therefore one group's. */
struct crew {
    const struct tl_rank *rank;
    size_t threads;
    const struct tl_group *group; /* NULL unless only one is left */
};

struct entries {
    struct tl_ungrouped *at;
    size_t n;
    TL_VEC(struct crew) crews; /* by rank and id */
    struct tl_map ruled_out;   /* by crew and group */
};

static int compare_to(const struct tl_ungrouped *entry, const struct tl_rank *rank,
                      struct tl_str key, int64_t ts)
{
    int order = TL_ORDER(entry->rank->order, rank->order);
    order = order ? order : tl_str_compare(entry->call->end.key_json, key);
    return order ? order : TL_ORDER(entry->call->end.ts, ts);
}

int tl_by_rank_and_key(const void *a, const void *b)
{
    const struct tl_ungrouped *y = b;
    int order = compare_to(a, y->rank, y->call->end.key_json, y->call->end.ts);
    return order ? order
                 : TL_ORDER(((const struct tl_ungrouped *)a)->call->end.dur, y->call->end.dur);
}

static bool is_like(const struct tl_ungrouped *entry, const struct tl_rank *rank, struct tl_str key)
{
    return entry->rank == rank && tl_str_eq(entry->call->end.key_json, key);
}

static uint64_t key_of(const struct tl_ungrouped *entry, const struct tl_group *group)
{
    return tl_map_key(entry->crew, group->id.index);
}

static bool is_possible(const struct entries *all, const struct tl_ungrouped *entry,
                        const struct tl_group *group)
{
    return !tl_map_get(&all->ruled_out, key_of(entry, group));
}

static bool shares_clock(const struct tl_rank *one, const struct tl_rank *other)
{
    return one->host && one->host == other->host && one->source->origin == other->source->origin;
}

static bool was_recording(const struct tl_rank *member, const struct tl_ungrouped *entry)
{
    const struct tl_end *end = &entry->call->end;
    if (member->is_damaged || (end->step != TL_NONE && !tl_rank_find_step(member, end->step)))
        return false;
    return shares_clock(member, entry->rank)
               ? end->ts >= member->source->first && end->ts + end->dur <= member->source->last
               : end->step != TL_NONE;
}

/* How many of the member's calls, up to two, could be the entry's counterpart in `group`. */
static int find_counterparts(const struct entries *all, const struct tl_ungrouped *entry,
                             const struct tl_rank *member, const struct tl_group *group,
                             const struct tl_ungrouped **found)
{
    const struct tl_end *end = &entry->call->end;
    bool is_timed = shares_clock(member, entry->rank) && !entry->call->is_rooted;
    int64_t from = is_timed ? end->ts : INT64_MIN, to = is_timed ? end->ts + end->dur : INT64_MAX;
    size_t after =
        TL_COUNT_WHILE(i, all->n, compare_to(&all->at[i], member, end->key_json, to) <= 0);
    int count = 0;
    for (int tried = 0; after-- > 0 && count < 2; tried++) {
        const struct tl_ungrouped *other = &all->at[after];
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

static void ask_members(const struct tl_ranks *ranks, struct entries *all,
                        struct tl_ungrouped *entry, const struct tl_group *group)
{
    size_t stride = group->ranks.n / MOST_ASKED + 1;
    for (size_t i = (size_t)entry->rank->order % stride; i < group->ranks.n; i += stride) {
        const struct tl_rank *member = tl_layout_find(ranks, entry->rank, group->ranks.at[i]);
        if (!member || member == entry->rank || !was_recording(member, entry))
            continue;
        const struct tl_ungrouped *found;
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

/* The last to start among the entry's counterparts in `group` on its own host, itself included.
 * With `needs_all`, NULL unless every member has one there. */
static const struct tl_end *last_counterpart(const struct tl_ranks *ranks,
                                             const struct entries *all,
                                             const struct tl_ungrouped *entry,
                                             const struct tl_group *group, bool needs_all)
{
    const struct tl_end *last = &entry->call->end;
    size_t stride = group->ranks.n / MOST_ASKED + 1;
    if (needs_all && stride > 1)
        return NULL;
    for (size_t i = (size_t)entry->rank->order % stride; i < group->ranks.n; i += stride) {
        const struct tl_rank *member = tl_layout_find(ranks, entry->rank, group->ranks.at[i]);
        const struct tl_ungrouped *found;
        if (member == entry->rank)
            continue;
        if (member && shares_clock(member, entry->rank) &&
            find_counterparts(all, entry, member, group, &found) == 1)
            last = found->call->end.ts > last->ts ? &found->call->end : last;
        else if (needs_all)
            return NULL;
    }
    return last;
}

/* A call is not of a group whose members were all there, yet stayed until another rank came. */
static void heed_latecomers(const struct tl_ranks *ranks, struct entries *all,
                            struct tl_ungrouped *entry)
{
    const struct tl_end *own = &entry->call->end, *last = own;
    TL_EACH (group, entry->rank->groups) {
        const struct tl_end *end = is_possible(all, entry, *group)
                                       ? last_counterpart(ranks, all, entry, *group, false)
                                       : own;
        last = end->ts > last->ts ? end : last;
    }
    int64_t takes = TL_MAX(last->dur, own->ts + own->dur - last->ts);
    TL_EACH (group, entry->rank->groups) {
        const struct tl_end *ready = last_counterpart(ranks, all, entry, *group, true);
        if (ready && last->ts - ready->ts > LATE_NS && (last->ts - ready->ts) / LATE_FACTOR > takes)
            tl_map_put(&all->ruled_out, key_of(entry, *group), entry);
    }
}

/* Groups are made after the world, so a crew that is older than all of a group's threads is not
 * its. */
static void heed_full_groups(struct entries *all)
{
    TL_EACH (crew, all->crews) {
        size_t threads = 0;
        if (!crew->group || crew->group->has_twin)
            continue;
        const struct crew *older = crew, *end = all->crews.at + all->crews.n;
        for (const struct crew *next = crew; next < end && next < crew + THREADS_OF_A_GROUP &&
                                             next->rank == crew->rank && next->group == crew->group;
             next++)
            threads += next->threads;
        for (int tried = 0; threads == THREADS_OF_A_GROUP && tried < MOST_ASKED &&
                            older > all->crews.at && (--older)->rank == crew->rank;
             tried++)
            if (!older->group)
                tl_map_put(&all->ruled_out,
                           tl_map_key((uint32_t)(older - all->crews.at), crew->group->id.index),
                           crew);
    }
}

static const struct tl_group *group_left(const struct entries *all,
                                         const struct tl_ungrouped *entry)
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
        heed_full_groups(all);
        TL_EACH (entry, *all)
            entry->group = all->crews.at[entry->crew].group = group_left(all, entry);
    }
}

static void find_groups(const struct tl_ranks *ranks, struct entries *all)
{
    rule_out_groups(ranks, all);
    size_t known = all->ruled_out.count;
    TL_EACH (entry, *all)
        if (!entry->group && !entry->call->is_rooted)
            heed_latecomers(ranks, all, entry);
    if (known != all->ruled_out.count)
        rule_out_groups(ranks, all);
    tl_map_free(&all->ruled_out);
}

static int64_t thread_of(const struct tl_call *call)
{
    struct tl_str tid = call->end.track->tid;
    return tid.p ? tl_value_int(tid, TL_NONE) : TL_NONE;
}

static int by_thread(const void *a, const void *b)
{
    const struct tl_ungrouped *x = a, *y = b;
    return x->rank != y->rank ? TL_ORDER(x->rank->order, y->rank->order)
                              : TL_ORDER(x->thread, y->thread);
}

static void form_crews(struct entries *all)
{
    TL_SORT(*all, by_thread);
    TL_EACH (entry, *all) {
        uint64_t gap = entry > all->at && entry[-1].rank == entry->rank
                           ? (uint64_t)entry->thread - (uint64_t)entry[-1].thread
                           : UINT64_MAX;
        if (gap > 1)
            *TL_APPEND(all->crews) = (struct crew){.rank = entry->rank};
        entry->crew = (uint32_t)all->crews.n - 1;
        all->crews.at[entry->crew].threads += gap > 0;
    }
}

void tl_crews_find_groups(struct tl_ranks *ranks, struct tl_ungrouped *entries, size_t count)
{
    struct entries all = {.at = entries, .n = count};
    TL_EACH (entry, all)
        entry->thread = thread_of(entry->call);
    form_crews(&all);
    if (!all.crews.n)
        return;
    TL_SORT(all, tl_by_rank_and_key);
    TL_EACH (entry, all) {
        const struct tl_end *end = &entry->call->end;
        entry->reach = end->ts + end->dur;
        if (entry > all.at && is_like(entry - 1, entry->rank, end->key_json))
            entry->reach = TL_MAX(entry->reach, entry[-1].reach);
    }
    find_groups(ranks, &all);
    free(all.crews.at);
}
