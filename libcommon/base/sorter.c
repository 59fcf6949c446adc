#include "base/sorter.h"

#include "base/pack.h"
#include "base/sort_run.h"

enum { FEW = 24, MOST_BUCKET_BITS = 13 };

static void insertion_sort(struct tl_sort_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (tl_sort_compare(&entries[i - 1].key, &entries[i].key) <= 0)
            continue;
        struct tl_sort_entry moving = entries[i];
        size_t at = i;
        do
            entries[at] = entries[at - 1];
        while (--at > 0 && tl_sort_compare(&entries[at - 1].key, &moving.key) > 0);
        entries[at] = moving;
    }
}

static bool in_order(const struct tl_sort_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (tl_sort_compare(&entries[i - 1].key, &entries[i].key) > 0)
            return false;
    return true;
}

static int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* A radix sort on the leading bits in which the keys differ. `word` is the first that may. */
static void sort_entries(struct tl_sort_entry *entries, struct tl_sort_entry *spare, size_t count,
                         int word)
{
    if (in_order(entries, count))
        return;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = TL_MIN(low, entries[i].key.word[word]);
        high = TL_MAX(high, entries[i].key.word[word]);
    }
    if (low == high) {
        sort_entries(entries, spare, count, word + 1);
        return;
    }
    int range_bits = bit_length(high - low), bits = TL_MIN(bit_length(count), MOST_BUCKET_BITS);
    unsigned shift = range_bits > bits ? (unsigned)(range_bits - bits) : 0;
    size_t buckets = (size_t)((high - low) >> shift) + 1;
    uint16_t ends[(1 << MOST_BUCKET_BITS) + 1];
    _Static_assert(TL_BATCH_ITEMS <= UINT16_MAX, "positions in a batch fit 16 bits");
    memset(ends, 0, (buckets + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((entries[i].key.word[word] - low) >> shift) + 1]++;
    for (size_t i = 1; i < buckets; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[(entries[i].key.word[word] - low) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t i = 0, start = 0; i < buckets; start = ends[i++])
        if (ends[i] - start > FEW)
            sort_entries(entries + start, spare, ends[i] - start, word);
    insertion_sort(entries, count);
}

void tl_sorter_seal(struct tl_sorter *sorter)
{
    size_t count = sorter->batch.n;
    if (!count)
        return;
    _Static_assert(sizeof(struct tl_sort_entry) <= TL_PACKED_FOUR,
                   "the room serves for sorting too");
    char *start = tl_realloc(NULL, count * TL_PACKED_FOUR + sorter->payloads.n + TL_PAD);
    sort_entries(sorter->batch.at, (struct tl_sort_entry *)start, count, 0);

    char *out = start;
    const char *payloads = sorter->payloads.p;
    const uint64_t *before = sorter->batch.at[0].key.word;
    for (const struct tl_sort_entry *entry = sorter->batch.at; count--; entry++) {
        const uint64_t *word = entry->key.word;
        out = tl_pack4(out, (uint64_t[]){word[0] - before[0], tl_zigzag(word[1] - before[1]),
                                         tl_zigzag(word[2] - before[2]), entry->size});
        out = tl_copy_padded(out, (struct tl_str){payloads + entry->offset, entry->size});
        before = word;
    }
    *TL_APPEND(sorter->runs) = (struct tl_sort_run){
        .first = sorter->batch.at[0].key, .block = tl_block_store(tl_str_between(start, out))};
    sorter->batch.n = sorter->payloads.n = 0;
    free(start);
}

void tl_sorter_adopt(struct tl_sorter *sorter, struct tl_sorter *from)
{
    tl_sorter_seal(from);
    TL_EACH (run, from->runs)
        *TL_APPEND(sorter->runs) = *run;
    from->runs.n = 0;
}

void tl_sorter_clear(struct tl_sorter *sorter)
{
    TL_EACH (run, sorter->runs)
        tl_block_free(&run->block);
    sorter->runs.n = sorter->batch.n = sorter->payloads.n = 0;
}

void tl_sorter_free(struct tl_sorter *sorter)
{
    tl_sorter_clear(sorter);
    free(sorter->batch.at);
    free(sorter->runs.at);
    tl_buf_free(&sorter->payloads);
    *sorter = (struct tl_sorter){0};
}
