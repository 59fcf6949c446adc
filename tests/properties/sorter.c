/* The sorter against qsort, in memory and spilled, on keys of several shapes. */
#include "base/sorter.h"
#include "base/spill.h"
#include "random.h"

struct item {
    struct tl_sort_key key;
    uint32_t arrival, size;
};

static int stably(const void *a, const void *b)
{
    const struct item *x = a, *y = b;
    int order = tl_sort_compare(&x->key, &y->key);
    return order ? order : TL_ORDER(x->arrival, y->arrival);
}

static struct tl_sort_key make_key(int shape, uint64_t index)
{
    switch (shape) {
    case 0: /* anything */
        return (struct tl_sort_key){{random_bits(), random_bits(), random_bits()}};
    case 1: /* mostly ties */
        return (struct tl_sort_key){{below(3), below(2) ? UINT64_MAX : 0, below(2)}};
    case 2: /* nearly in order */
        return (struct tl_sort_key){{index + below(50), below(4)}};
    case 3: /* backwards */
        return (struct tl_sort_key){{~index}};
    default: /* clusters of every scale */
        return (struct tl_sort_key){{random_bits() >> below(64), below(9)}};
    }
}

static void check_sorting(int shape, uint32_t count)
{
    struct item *items = tl_alloc(count * sizeof *items);
    struct tl_sorter sorter = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = (uint32_t)(sizeof i + below(below(5000) ? 40 : 300000));
        items[i] = (struct item){make_key(shape, i), i, size};
        char *payload = memset(tl_sorter_room(&sorter, size), (char)i, size);
        memcpy(payload, &i, sizeof i);
        tl_sorter_add(&sorter, items[i].key, payload + size);
    }
    qsort(items, count, sizeof *items, stably);
    struct tl_merge *merge = tl_merge_new(&sorter);
    for (const struct item *item = items; item < items + count; item++) {
        const struct tl_sorted *got = tl_merge_next(merge);
        CHECK(got && tl_sort_compare(&got->key, &item->key) == 0, TL_STR("a key"));
        CHECK(got->payload.n == item->size && tl_load32(got->payload.p) == item->arrival,
              TL_STR("a payload"));
        CHECK(item->size == sizeof(uint32_t) ||
                  got->payload.p[item->size - 1] == (char)item->arrival,
              TL_STR("its end"));
    }
    CHECK(!tl_merge_next(merge), TL_STR("the end"));
    tl_merge_free(merge);
    tl_sorter_free(&sorter);
    free(items);
}

int main(void)
{
    static const size_t budgets[] = {128U << 20, 0};
    for (size_t i = 0; i < TL_COUNT(budgets); i++) {
        tl_spill_set_budget(budgets[i]);
        for (int shape = 0; shape < 5; shape++) {
            check_sorting(shape, (uint32_t)below(100));
            check_sorting(shape, 4 * TL_BATCH_ITEMS);
        }
    }
    return 0;
}
