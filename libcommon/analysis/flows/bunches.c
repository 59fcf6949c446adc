#include "analysis/flows/bunches.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/spill.h"

enum { KEYS_PER_WORD = 3, MOST_WORDS = 1 << 20, FETCHED_AHEAD = 16 };

enum {
    MOST_BUCKETS = 1 << 15,
    FIRST_BYTES = 8 << 10,
    SPARE_BYTES = 4 << 10, /* for the item that fills a batch */
    MOST_ITEMS = TL_BUNCH_BATCH_BYTES / sizeof(struct tl_bunched),
};

/* What is remembered of a key's latest item, from the lowest bits up: its place in the ring; in
 * which batch its bunch began; and part of the key. */
enum { PLACE_BITS = 21, BATCH_BITS = 27, TAG_SHIFT = PLACE_BITS + BATCH_BITS };
_Static_assert(TL_LINKED_BATCHES *TL_BUNCH_BATCH_BYTES == 1 << PLACE_BITS, "places fit");
#define PLACE_MASK ((1ULL << PLACE_BITS) - 1)
#define BATCH_MASK ((1ULL << BATCH_BITS) - 1)

struct bucket {
    uint64_t newer, older;
};

/* The first item of a bunch. */
struct __attribute__((packed)) head {
    uint64_t key;
    uint32_t place;
};

struct tl_shelf {
    TL_VEC(struct tl_block) heads;           /* of each batch */
    TL_VEC(struct tl_block) stored;          /* the batches that have left the ring */
    struct tl_buf latest[TL_LINKED_BATCHES]; /* the others */
    struct tl_batch_ring ring;
    struct bucket *buckets;
    size_t bucket_mask, head_count;
    struct tl_buf scratch;
};

struct filter {
    uint64_t *words;
    size_t mask;
};

/* Remembers an item, and returns 1 + the place of one that may have its key, or 0. Whether there is
 * one cannot be predicted, so nothing here branches on it. */
TL_INLINE uint32_t exchange(struct bucket *bucket, uint64_t key, uint64_t batch, uint32_t place)
{
    uint64_t tag = key >> TAG_SHIFT | 1, newer = bucket->newer, older = bucket->older;
    uint64_t is_newer = -(uint64_t)(newer >> TAG_SHIFT == tag);
    uint64_t found = (newer & is_newer) | (older & ~is_newer);
    uint64_t age = (batch - (found >> PLACE_BITS)) & BATCH_MASK;
    uint64_t is_linked = -(uint64_t)((found >> TAG_SHIFT == tag) & (age < TL_LINKED_BATCHES));
    bucket->older = (older & is_newer) | (newer & ~is_newer);
    bucket->newer =
        tag << TAG_SHIFT | ((batch - (age & is_linked)) & BATCH_MASK) << PLACE_BITS | place;
    return (uint32_t)(((found & PLACE_MASK) + 1) & is_linked);
}

/* Links the items of the latest batch, and notes those that begin a bunch. */
static void link_batch(struct tl_shelf *shelf, size_t size)
{
    size_t batch = shelf->heads.n, count = 0, link_count = 0, head_count = 0;
    uint32_t start = batch % TL_LINKED_BATCHES * TL_BUNCH_BATCH_BYTES;
    const char *items = shelf->ring.batches[batch % TL_LINKED_BATCHES];
    struct head *heads = (struct head *)tl_buf_room(&shelf->scratch, MOST_ITEMS * sizeof *heads);
    struct {
        uint32_t from, item;
    } links[MOST_ITEMS];
    for (size_t at = 0; at < size;) {
        const struct tl_bunched *item = (const struct tl_bunched *)(items + at);
        heads[count++] = (struct head){item->key, start + (uint32_t)at};
        at += item->size;
    }
    struct bucket *buckets = shelf->buckets;
    size_t mask = shelf->bucket_mask;
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&buckets[heads[TL_MIN(i + FETCHED_AHEAD, count - 1)].key & mask], 1);
        links[link_count].from =
            exchange(&buckets[heads[i].key & mask], heads[i].key, batch, heads[i].place);
        links[link_count].item = i;
        link_count += links[link_count].from != 0;
    }
    for (size_t i = 0; i < link_count; i++) {
        __builtin_prefetch(
            tl_bunched_at(&shelf->ring, links[TL_MIN(i + FETCHED_AHEAD, link_count - 1)].from - 1),
            1);
        struct tl_bunched *earlier = tl_bunched_at(&shelf->ring, links[i].from - 1);
        struct head *later = &heads[links[i].item];
        if (TL_LIKELY(earlier->key == later->key)) {
            earlier->next = later->place + 1;
            later->place = UINT32_MAX;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct head head = heads[head_count] = heads[i];
        head_count += head.place != UINT32_MAX;
    }
    shelf->head_count += head_count;
    *TL_APPEND(shelf->heads) =
        tl_block_store((struct tl_str){(const char *)heads, head_count * sizeof *heads});
}

/* Moves the batch to the ring, and leaves an empty one. */
static void enter_ring(struct tl_bunches *bunches)
{
    if (!bunches->shelf) {
        size_t buckets = MOST_BUCKETS;
        while (bunches->batch.n < TL_BUNCH_BATCH_BYTES && buckets > bunches->batch.n / 16)
            buckets /= 2; /* most sources have few ends */
        bunches->shelf = tl_alloc(sizeof *bunches->shelf);
        bunches->shelf->buckets = tl_alloc(buckets * sizeof(struct bucket));
        bunches->shelf->bucket_mask = buckets - 1;
    }
    struct tl_shelf *shelf = bunches->shelf;
    size_t at = shelf->heads.n % TL_LINKED_BATCHES;
    struct tl_buf oldest = shelf->latest[at];
    if (oldest.n)
        *TL_APPEND(shelf->stored) = tl_block_store(tl_buf_text(&oldest));
    shelf->latest[at] = bunches->batch;
    shelf->ring.batches[at] = bunches->batch.p;
    link_batch(shelf, bunches->batch.n);
    bunches->batch = (struct tl_buf){.p = oldest.p, .cap = oldest.cap};
}

void tl_bunches_make_room(struct tl_bunches *bunches, size_t more)
{
    struct tl_buf *batch = &bunches->batch;
    size_t wanted = batch->cap ? TL_BUNCH_BATCH_BYTES + SPARE_BYTES : FIRST_BYTES;
    if (batch->n >= TL_BUNCH_BATCH_BYTES)
        enter_ring(bunches);
    tl_buf_room(batch, TL_MAX(wanted, batch->n + more) - batch->n);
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
static struct filter find_repeated_keys(struct tl_shelf *shelf)
{
    struct filter seen = new_filter(shelf->head_count),
                  repeated = new_filter(shelf->head_count / 4);
    TL_EACH (block, shelf->heads) {
        const struct head *heads = (const struct head *)tl_block_bytes(block, &shelf->scratch).p;
        for (size_t i = 0, count = block->size / sizeof *heads; i < count; i++) {
            uint64_t key = heads[i].key;
            __builtin_prefetch(
                &seen.words[heads[TL_MIN(i + FETCHED_AHEAD, count - 1)].key & seen.mask]);
            if (may_hold(seen, key))
                repeated.words[key & repeated.mask] |= bits_of(key);
            seen.words[key & seen.mask] |= bits_of(key);
        }
    }
    free(seen.words);
    return repeated;
}

/* `rooms` has a buffer for each place in the ring, for batches that are on disk. */
static void load_batch(struct tl_shelf *shelf, size_t batch, struct tl_buf *rooms)
{
    size_t at = batch % TL_LINKED_BATCHES;
    shelf->ring.batches[at] = batch < shelf->stored.n
                                  ? (char *)tl_block_bytes(&shelf->stored.at[batch], &rooms[at]).p
                                  : shelf->latest[at].p;
}

static void hand_over(struct tl_shelf *shelf, size_t batch, struct filter repeated,
                      tl_bunch_taker *take, void *context)
{
    const struct tl_batch_ring *ring = &shelf->ring;
    const struct tl_block *block = &shelf->heads.at[batch];
    const struct head *heads = (const struct head *)tl_block_bytes(block, &shelf->scratch).p;
    const char *items = ring->batches[batch % TL_LINKED_BATCHES],
               *furthest = ring->batches[TL_MIN(batch + TL_LINKED_BATCHES - 1, shelf->heads.n - 1) %
                                         TL_LINKED_BATCHES];
    for (size_t i = 0, fetched = 0, count = block->size / sizeof *heads; i < count; i++) {
        /* Bunches reach all over the ring, so its newest batch is fetched along with this one. */
        for (; fetched < heads[i].place % TL_BUNCH_BATCH_BYTES; fetched += 128) {
            __builtin_prefetch(items + fetched + 2048);
            __builtin_prefetch(items + fetched + 2048 + 64);
            __builtin_prefetch(furthest + fetched, 0, 1);
            __builtin_prefetch(furthest + fetched + 64, 0, 1);
        }
        __builtin_prefetch(
            &repeated.words[heads[TL_MIN(i + FETCHED_AHEAD, count - 1)].key & repeated.mask]);
        const struct tl_bunched *soon = tl_bunched_at(ring, heads[TL_MIN(i + 4, count - 1)].place);
        __builtin_prefetch(tl_bunched_next(ring, soon));
        take(context, ring, tl_bunched_at(ring, heads[i].place), !may_hold(repeated, heads[i].key));
    }
}

void tl_bunches_drain(struct tl_bunches *bunches, tl_bunch_taker *take, void *context)
{
    if (bunches->batch.n)
        enter_ring(bunches);
    struct tl_bunches taken = *bunches;
    *bunches = (struct tl_bunches){0};
    struct tl_shelf *shelf = taken.shelf;
    if (shelf) {
        struct filter repeated = find_repeated_keys(shelf);
        struct tl_buf rooms[TL_LINKED_BATCHES] = {0};
        for (size_t batch = 0, loaded = 0; batch < shelf->heads.n; batch++) {
            while (loaded < TL_MIN(batch + TL_LINKED_BATCHES, shelf->heads.n))
                load_batch(shelf, loaded++, rooms);
            hand_over(shelf, batch, repeated, take, context);
            tl_block_free(&shelf->heads.at[batch]);
            if (batch < shelf->stored.n)
                tl_block_free(&shelf->stored.at[batch]);
        }
        for (size_t i = 0; i < TL_LINKED_BATCHES; i++)
            tl_buf_free(&rooms[i]);
        free(repeated.words);
    }
    tl_bunches_free(&taken);
}

void tl_bunches_free(struct tl_bunches *bunches)
{
    struct tl_shelf *shelf = bunches->shelf;
    tl_buf_free(&bunches->batch);
    if (!shelf)
        return;
    TL_EACH (block, shelf->stored)
        tl_block_free(block);
    free(shelf->stored.at);
    TL_EACH (block, shelf->heads)
        tl_block_free(block);
    free(shelf->heads.at);
    for (size_t i = 0; i < TL_LINKED_BATCHES; i++)
        tl_buf_free(&shelf->latest[i]);
    free(shelf->buckets);
    tl_buf_free(&shelf->scratch);
    free(shelf);
    bunches->shelf = NULL;
}
