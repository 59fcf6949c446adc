#include "analysis/longest.h"

#include "base/hash.h"

struct candidate {
    struct tl_standing standing;
    size_t arrival;
    uint32_t cost;
};

static bool stands_before(struct tl_standing a, struct tl_standing b)
{
    return a.length != b.length ? a.length > b.length : a.lot < b.lot;
}

static bool comes_before(const struct candidate *a, const struct candidate *b)
{
    return stands_before(a->standing, b->standing) ||
           (!stands_before(b->standing, a->standing) && a->arrival < b->arrival);
}

static void swap(struct candidate *a, struct candidate *b)
{
    struct candidate held = *a;
    *a = *b;
    *b = held;
}

/* Quickselect by cost. Returns the first candidate to be dropped, or NULL. */
static const struct candidate *find_bar(struct candidate *all, size_t count, int64_t budget)
{
    const struct candidate *bar = NULL;
    for (size_t low = 0, high = count; low < high;) {
        swap(&all[low + tl_hash_number(tl_table_seed, low + high) % (high - low)], &all[high - 1]);
        size_t split = low;
        int64_t ahead = 0;
        for (size_t i = low; i + 1 < high; i++) {
            if (comes_before(&all[i], &all[high - 1])) {
                ahead += all[i].cost;
                swap(&all[i], &all[split++]);
            }
        }
        swap(&all[split], &all[high - 1]);
        if (ahead < budget) {
            budget -= ahead + all[split].cost;
            low = split + 1;
        } else {
            bar = &all[high = split];
        }
    }
    return bar;
}

static struct candidate candidate_at(const struct tl_longest *longest, size_t arrival)
{
    const struct tl_kept *kept = longest->kept.at[arrival];
    return (struct candidate){kept->standing, arrival, kept->cost};
}

static void drop_from(struct tl_longest *longest, const struct candidate *bar)
{
    struct tl_arena arena = {0};
    size_t count = 0;
    longest->cost = 0;
    for (size_t i = 0; i < longest->kept.n; i++) {
        struct candidate candidate = candidate_at(longest, i);
        if (!comes_before(&candidate, bar))
            continue;
        size_t size = sizeof(struct tl_kept) + longest->kept.at[i]->size;
        longest->kept.at[count++] = memcpy(tl_arena_alloc(&arena, size), longest->kept.at[i], size);
        longest->cost += candidate.cost;
    }
    longest->kept.n = count;
    longest->has_bar = true;
    longest->bar = bar->standing;
    tl_arena_free(&longest->arena);
    longest->arena = arena;
}

void tl_longest_settle(struct tl_longest *longest)
{
    if (longest->cost <= longest->budget)
        return;
    struct candidate *all = tl_realloc(NULL, longest->kept.n * sizeof *all);
    for (size_t i = 0; i < longest->kept.n; i++)
        all[i] = candidate_at(longest, i);
    const struct candidate *bar = find_bar(all, longest->kept.n, longest->budget);
    if (bar)
        drop_from(longest, bar);
    free(all);
}

void *tl_longest_offer(struct tl_longest *longest, struct tl_standing standing, uint32_t cost,
                       size_t size)
{
    enum { LEAST_SLACK = 1024 };
    if (longest->cost / 2 > longest->budget && longest->kept.n > LEAST_SLACK)
        tl_longest_settle(longest);
    if (longest->has_bar && !stands_before(standing, longest->bar))
        return NULL;
    struct tl_kept *kept = tl_arena_alloc(&longest->arena, sizeof *kept + size);
    *kept = (struct tl_kept){standing, size, cost};
    *TL_APPEND(longest->kept) = kept;
    longest->cost += cost;
    return kept->bytes;
}

void tl_longest_free(struct tl_longest *longest)
{
    free(longest->kept.at);
    tl_arena_free(&longest->arena);
}
