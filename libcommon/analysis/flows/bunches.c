#include "analysis/flows/bunches.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/spill.h"

enum { KEYS_PER_WORD = 3, MOST_WORDS = 1 << 20, FETCHED_AHEAD = 24, FETCHED_BYTES_AHEAD = 2048 };

enum {
    FIRST_BYTES = 32 << 10,
    BATCH_BYTES = 1000 << 10,
    MOST_WAITING_BYTES = BATCH_BYTES,
    SHELVED_BYTES = 120 << 10, /* at a time */
    SPARE_BYTES = 4 << 10,     /* for the item that fills a batch */
    BYTES_PER_SLOT = 16 /* fewer than any item has, so that a table of items cannot fill up */
};

struct shelf {
    struct tl_buf waiting;           /* the latest items that are still alone */
    TL_VEC(struct tl_block) batches; /* the others, bunch by bunch */
    TL_VEC(struct tl_block) keys;    /* of a batch's bunches */
    size_t key_count;
    struct tl_buf new_batch, new_keys;
};

struct filter {
    uint64_t *words;
    size_t mask;
};

#define EACH_ITEM(item, text)                                                                      \
    for (struct tl_bunched * (item) = (struct tl_bunched *)(text).p;                               \
         (char *)(item) < (text).p + (text).n; (item) = item_after(item))

TL_INLINE struct tl_bunched *item_after(struct tl_bunched *item)
{
    return (struct tl_bunched *)((char *)item + item->size);
}

/* Returns the size of the items that are left alone. */
static size_t link_items(struct tl_str items)
{
    size_t size = 16, lone_bytes = 0;
    while (size * BYTES_PER_SLOT < TL_MIN(items.n, MOST_WAITING_BYTES + BATCH_BYTES))
        size *= 2;
    uint32_t *latest = tl_alloc(size * sizeof *latest); /* 1 + where among the items */
    EACH_ITEM (item, items) {
        size_t at = tl_scramble(item->key) & (size - 1);
        struct tl_bunched *last = NULL;
        while (latest[at] &&
               (last = (struct tl_bunched *)(items.p + latest[at] - 1))->key != item->key)
            at = (at + 1) & (size - 1);
        if (latest[at]) {
            last->next = (uint32_t)((char *)item - (char *)last);
            item->follows = true;
            lone_bytes -= last->follows ? 0 : last->size;
        } else {
            lone_bytes += item->size;
        }
        latest[at] = (uint32_t)((char *)item - items.p) + 1;
    }
    free(latest);
    return lone_bytes;
}

/* The rest of its bunch is to be added next. */
TL_INLINE void add_item(struct tl_buf *items, const struct tl_bunched *item)
{
    char *out = tl_buf_room(items, item->size);
    tl_buf_commit(items, tl_copy_padded(out, (struct tl_str){(const char *)item, item->size}));
    ((struct tl_bunched *)out)->next = item->next ? item->size : 0;
}

static void store_shelved(struct shelf *shelf)
{
    *TL_APPEND(shelf->batches) = tl_block_store(tl_buf_text(&shelf->new_batch));
    *TL_APPEND(shelf->keys) = tl_block_store(tl_buf_text(&shelf->new_keys));
    shelf->key_count += shelf->new_keys.n / sizeof(uint64_t);
    shelf->new_batch.n = shelf->new_keys.n = 0;
}

static void shelve(struct shelf *shelf, const struct tl_bunched *item)
{
    if (TL_UNLIKELY(shelf->new_batch.n >= SHELVED_BYTES))
        store_shelved(shelf);
    tl_buf_add(&shelf->new_keys, (struct tl_str){(const char *)&item->key, sizeof item->key});
    for (; item; item = tl_bunched_next(item))
        add_item(&shelf->new_batch, item);
}

static void search_batch(void *context, struct tl_buf *batch)
{
    struct shelf *shelf = context;
    tl_buf_add(&shelf->waiting, tl_buf_text(batch));
    size_t lone_bytes = link_items(tl_buf_text(&shelf->waiting));
    batch->n = 0;
    EACH_ITEM (item, shelf->waiting) {
        if (item->follows)
            continue;
        if (!item->next && lone_bytes <= MOST_WAITING_BYTES) {
            add_item(batch, item);
        } else {
            lone_bytes -= item->next ? 0 : item->size;
            shelve(shelf, item);
        }
    }
    shelf->waiting.n = 0;
    tl_buf_add(&shelf->waiting, tl_buf_text(batch));
}

void tl_bunches_make_room(struct tl_bunches *bunches)
{
    struct tl_conveyor *items = &bunches->items;
    if (!items->context) { /* most sources have few ends */
        *items =
            (struct tl_conveyor){search_batch, tl_alloc(sizeof(struct shelf)), .most_waiting = 1};
        bunches->limit = FIRST_BYTES;
    } else {
        if (items->batch.n >= BATCH_BYTES)
            tl_conveyor_send(items);
        bunches->limit = BATCH_BYTES;
    }
    tl_buf_room(&items->batch,
                bunches->limit + SPARE_BYTES - TL_MIN(items->batch.n, bunches->limit));
}

/* A key is three bits of one word of a filter. */
TL_INLINE uint64_t bits_of(uint64_t key)
{
    return 1ULL << (key >> 58) | 1ULL << (key >> 52 & 63) | 1ULL << (key >> 46 & 63);
}

static struct filter new_filter(size_t keys)
{
    size_t words = 1;
    while (words * KEYS_PER_WORD < keys && words < MOST_WORDS)
        words *= 2;
    return (struct filter){tl_alloc(words * sizeof(uint64_t)), words - 1};
}

TL_INLINE bool may_hold(struct filter filter, uint64_t key)
{
    return !(~filter.words[key & filter.mask] & bits_of(key));
}

/* The caller frees its words. */
static struct filter find_repeated_keys(struct shelf *shelf)
{
    struct filter seen = new_filter(shelf->key_count), repeated = new_filter(shelf->key_count / 4);
    TL_EACH (block, shelf->keys) {
        const uint64_t *keys = (const uint64_t *)tl_block_bytes(block, &shelf->new_batch).p;
        for (size_t i = 0, count = block->size / sizeof *keys; i < count; i++) {
            __builtin_prefetch(&seen.words[keys[TL_MIN(i + FETCHED_AHEAD, count - 1)] & seen.mask]);
            if (may_hold(seen, keys[i]))
                repeated.words[keys[i] & repeated.mask] |= bits_of(keys[i]);
            seen.words[keys[i] & seen.mask] |= bits_of(keys[i]);
        }
    }
    free(seen.words);
    return repeated;
}

static void hand_over(struct tl_str batch, struct filter repeated, tl_bunch_taker *take,
                      void *context)
{
    struct tl_bunched *ahead = (struct tl_bunched *)batch.p;
    EACH_ITEM (item, batch) {
        const char *until = TL_MIN((char *)item + FETCHED_BYTES_AHEAD, batch.p + batch.n);
        for (; (char *)ahead < until; ahead = item_after(ahead)) {
            __builtin_prefetch(ahead->payload + FETCHED_BYTES_AHEAD);
            __builtin_prefetch(&repeated.words[ahead->key & repeated.mask]);
        }
        take(context, item, !may_hold(repeated, item->key));
        while (item->next)
            item = item_after(item);
    }
}

void tl_bunches_drain(struct tl_bunches *bunches, tl_bunch_taker *take, void *context)
{
    tl_conveyor_finish(&bunches->items);
    struct tl_bunches taken = *bunches;
    *bunches = (struct tl_bunches){0};
    struct shelf *shelf = taken.items.context;
    if (!shelf)
        return;
    EACH_ITEM (item, shelf->waiting)
        shelve(shelf, item);
    store_shelved(shelf);
    struct filter repeated = find_repeated_keys(shelf);
    TL_EACH (block, shelf->batches) {
        hand_over(tl_block_bytes(block, &shelf->new_batch), repeated, take, context);
        tl_block_free(block);
    }
    free(repeated.words);
    tl_bunches_free(&taken);
}

void tl_bunches_free(struct tl_bunches *bunches)
{
    tl_conveyor_finish(&bunches->items);
    struct shelf *shelf = bunches->items.context;
    if (!shelf)
        return;
    TL_EACH (block, shelf->batches)
        tl_block_free(block);
    free(shelf->batches.at);
    TL_EACH (block, shelf->keys)
        tl_block_free(block);
    free(shelf->keys.at);
    tl_buf_free(&shelf->waiting);
    tl_buf_free(&shelf->new_batch);
    tl_buf_free(&shelf->new_keys);
    free(shelf);
    *bunches = (struct tl_bunches){0};
}
