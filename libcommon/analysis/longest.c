#include "analysis/longest.h"

#include "base/alloc.h"
#include "base/hash.h"

static bool stands_before(struct tl_standing a, struct tl_standing b)
{
    return a.length != b.length ? a.length > b.length : a.lot < b.lot;
}

/* An item that came earlier lies lower in memory. */
static bool comes_before(const struct tl_kept *a, struct tl_standing standing,
                         const struct tl_kept *b)
{
    return stands_before(a->standing, standing) || (!stands_before(standing, a->standing) && a < b);
}

static void swap(const struct tl_kept **a, const struct tl_kept **b)
{
    const struct tl_kept *held = *a;
    *a = *b;
    *b = held;
}

/* Quickselect by cost. Returns the first item to be dropped, or NULL. */
static const struct tl_kept *find_bar(const struct tl_kept **all, size_t count, int64_t budget)
{
    const struct tl_kept *bar = NULL;
    for (size_t low = 0, high = count; low < high;) {
        swap(&all[low + tl_hash_number(tl_table_seed, low + high) % (high - low)], &all[high - 1]);
        const struct tl_kept *pivot = all[high - 1];
        size_t split = low;
        int64_t ahead = 0;
        for (size_t i = low; i + 1 < high; i++) {
            if (comes_before(all[i], pivot->standing, pivot)) {
                ahead += all[i]->cost;
                swap(&all[i], &all[split++]);
            }
        }
        swap(&all[split], &all[high - 1]);
        if (ahead < budget) {
            budget -= ahead + pivot->cost;
            low = split + 1;
        } else {
            bar = pivot;
            high = split;
        }
    }
    return bar;
}

static void drop_from(struct tl_longest *longest, const struct tl_kept *bar)
{
    char *end = longest->kept.p + longest->kept.n, *out = longest->kept.p;
    longest->has_bar = true;
    longest->bar = bar->standing;
    longest->cost = 0;
    longest->count = 0;
    for (char *next = out; next < end;) {
        const struct tl_kept *kept = (const struct tl_kept *)next;
        size_t size = tl_kept_size(kept->size);
        if (comes_before(kept, longest->bar, bar)) {
            longest->cost += kept->cost;
            longest->count++;
            out = (char *)memmove(out, next, size) + size;
        }
        next += size;
    }
    tl_buf_commit(&longest->kept, out);
}

void tl_longest_settle(struct tl_longest *longest)
{
    if (longest->cost <= longest->budget)
        return;
    const struct tl_kept **all = tl_alloc(longest->count * sizeof(void *));
    size_t count = 0;
    TL_EACH_KEPT (kept, *longest)
        all[count++] = kept;
    const struct tl_kept *bar = find_bar(all, count, longest->budget);
    if (bar)
        drop_from(longest, bar);
    free(all);
}

void *tl_longest_offer(struct tl_longest *longest, struct tl_standing standing, uint32_t cost,
                       size_t size)
{
    enum { LEAST_SLACK = 1024 };
    if (longest->cost / 2 > longest->budget && longest->count > LEAST_SLACK)
        tl_longest_settle(longest);
    if (longest->has_bar && !stands_before(standing, longest->bar))
        return NULL;
    struct tl_kept *kept = (struct tl_kept *)tl_buf_room(&longest->kept, tl_kept_size(size));
    *kept = (struct tl_kept){standing, (uint32_t)size, cost};
    longest->kept.n += tl_kept_size(size);
    longest->count++;
    longest->cost += cost;
    return kept->bytes;
}

void tl_longest_free(struct tl_longest *longest)
{
    tl_buf_free(&longest->kept);
}
