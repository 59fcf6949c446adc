#include "order/pairing.h"

#include <inttypes.h>

#include "base/json_fields.h"

/* Bounds the work of an end whose name matches nothing, and the spans held back at one time. */
enum { DEEPEST_MATCH = 1024, MOST_WAITING = 1024 };

struct held {
    int64_t ts;
    uint64_t order;
    size_t offset, size; /* of the packed item */
    uint32_t name, cat;
    bool can_end, has_children;
    /* A finished span of no length. If a begin follows at the same time, it takes that span's rank,
     * so that it is written as its earlier sibling and not as its child. */
    bool waiting;
};

struct lane {
    uint64_t id;
    TL_VEC(struct held) stack;
    struct tl_buf packed;
    int64_t last, launched, launch_dur;
    bool has_launch;
    size_t waiting;
};

struct tl_pairing {
    struct tl_recorder *recorder;
    struct tl_timed *out;
    struct tl_map lanes;
    struct lane *recent;
    struct tl_buf members, args, links, finished;
    struct tl_fields fields;
    int64_t unmatched, first_unmatched;
};

struct tl_pairing *tl_pairing_new(struct tl_recorder *recorder)
{
    struct tl_pairing *pairing = tl_alloc(sizeof *pairing);
    pairing->recorder = recorder;
    pairing->out = &recorder->feed->intake.timed;
    return pairing;
}

static struct held *top(struct lane *lane)
{
    return lane->stack.n ? &lane->stack.at[lane->stack.n - 1] : NULL;
}

static void hold(struct lane *lane, const struct tl_item *item, bool waiting)
{
    const struct held *below = top(lane);
    size_t offset = lane->packed.n = below ? below->offset + below->size : 0;
    tl_buf_commit(&lane->packed,
                  tl_item_pack(tl_buf_room(&lane->packed, tl_item_size(item)), item, item->rank));
    *TL_APPEND(lane->stack) = (struct held){.ts = item->ts,
                                            .order = item->order,
                                            .offset = offset,
                                            .size = lane->packed.n - offset,
                                            .name = item->name,
                                            .cat = item->cat,
                                            .can_end = !waiting && !(item->flags & TL_OPEN),
                                            .waiting = waiting};
    lane->waiting += waiting;
}

/* The item borrows from the lane until the next hold. */
static void take(struct lane *lane, size_t index, struct tl_item *item)
{
    struct held *held = &lane->stack.at[index];
    item->ts = held->ts;
    item->order = held->order;
    item->rank = 0;
    tl_item_unpack(item, lane->packed.p + held->offset);
    item->flags = (item->flags & ~TL_ITEM_KIND) | TL_ITEM_SPAN | (held->has_children ? 0 : TL_LEAF);
    lane->waiting -= held->waiting;
    if (index < --lane->stack.n)
        memmove(held, held + 1, (lane->stack.n - index) * sizeof *held);
}

/* Writes the waiting spans that lie directly below stack position `above`. */
static void release_waiting(struct tl_pairing *pairing, struct lane *lane, size_t above,
                            int64_t rank)
{
    for (struct tl_item item; above > 0 && lane->stack.at[above - 1].waiting; above--) {
        take(lane, above - 1, &item);
        item.rank = rank;
        tl_timed_add(pairing->out, &item);
    }
}

static void emit(struct tl_pairing *pairing, struct lane *lane, size_t index, struct tl_item *span)
{
    if (span->dur)
        span->flags &= ~TL_LEAF; /* whole spans may yet fall inside it */
    span->rank = span->dur;
    tl_timed_add(pairing->out, span);
    release_waiting(pairing, lane, index, span->dur);
}

static struct tl_str join(struct tl_buf *joined, struct tl_str first, struct tl_str second)
{
    if (!first.n || !second.n)
        return first.n ? first : second;
    joined->n = 0;
    tl_buf_add(joined, first);
    tl_buf_add(joined, second);
    return tl_buf_text(joined);
}

/* The end's value of a key replaces the begin's: given both, jq takes the last and SQLite the
 * first. */
static struct tl_str merge_args(struct tl_pairing *pairing, struct tl_str begin, struct tl_str end)
{
    struct tl_table keys = {0};
    struct tl_buf *merged = &pairing->args;
    tl_fields_parse(&pairing->fields, end);
    TL_EACH (member, pairing->fields.members)
        tl_table_get(&keys, member->key, sizeof(struct tl_key), NULL);
    tl_fields_parse(&pairing->fields, begin);
    const char *kept = begin.p;
    merged->n = 0;
    TL_EACH (member, pairing->fields.members) {
        if (tl_table_find(&keys, member->key)) {
            tl_buf_add(merged, tl_str_between(kept, member->key.p - 1));
            kept = member->value.p + member->value.n + 1;
        }
    }
    tl_buf_add(merged, tl_str_between(kept, begin.p + begin.n));
    if (merged->p[merged->n - 1] == '}')
        merged->p[merged->n - 1] = ',';
    tl_buf_add(merged, tl_str_after(end, 1));
    tl_table_free(&keys);
    return tl_buf_text(merged);
}

static void add_end(struct tl_pairing *pairing, struct tl_item *span, const struct tl_item *end)
{
    span->dur = TL_MAX(end->ts - span->ts, 0);
    span->cpu = end->cpu - span->cpu;
    if (!(end->flags & TL_HAS_CPU) || span->cpu < 0)
        span->flags &= ~TL_HAS_CPU;
    span->members = join(&pairing->members, span->members, end->members);
    span->links = join(&pairing->links, span->links, end->links);
    if (span->args.n && end->args.n && !tl_str_eq(span->args, end->args))
        span->args = merge_args(pairing, span->args, end->args);
    else if (end->args.n)
        span->args = end->args;
}

static void on_end(struct tl_pairing *pairing, struct lane *lane, const struct tl_item *end)
{
    size_t lowest = lane->stack.n > DEEPEST_MATCH ? lane->stack.n - DEEPEST_MATCH : 0;
    for (size_t index = lane->stack.n; index-- > lowest;) {
        struct held *held = &lane->stack.at[index];
        if (!held->can_end || (end->name && end->name != held->name) ||
            (end->cat && end->cat != held->cat))
            continue;
        struct tl_item span;
        take(lane, index, &span);
        add_end(pairing, &span, end);
        if (span.dur || !(span.flags & TL_LEAF) || index < lane->stack.n ||
            lane->waiting >= MOST_WAITING) {
            emit(pairing, lane, index, &span);
            return;
        }
        /* Holding overwrites the bytes that `span` borrows. */
        tl_item_pack(tl_buf_room(&pairing->finished, tl_item_size(&span)), &span, span.rank);
        tl_item_unpack(&span, pairing->finished.p);
        hold(lane, &span, true);
        return;
    }
    pairing->first_unmatched =
        pairing->unmatched++ ? TL_MIN(pairing->first_unmatched, end->ts) : end->ts;
}

static void push(struct tl_pairing *pairing, struct lane *lane, const struct tl_item *item)
{
    enum tl_item_kind kind = tl_item_kind(item);
    if (lane->waiting && (kind != TL_ITEM_BEGIN || item->ts != lane->last))
        release_waiting(pairing, lane, lane->stack.n, 0);
    lane->last = item->ts;
    if (kind == TL_ITEM_END) {
        on_end(pairing, lane, item);
    } else if (kind == TL_ITEM_BEGIN) {
        if (lane->stack.n && !top(lane)->waiting)
            top(lane)->has_children = true;
        hold(lane, item, false);
    } else if (kind == TL_ITEM_LAUNCH) {
        lane->has_launch = true;
        lane->launched = item->launched;
        lane->launch_dur = item->launch_dur;
    } else {
        struct tl_item span = *item;
        span.rank = span.dur;
        span.flags |= lane->has_launch ? TL_HAS_LAUNCH : 0;
        span.launched = lane->launched;
        span.launch_dur = lane->launch_dur;
        tl_timed_add(pairing->out, &span);
    }
}

static void close_lane(struct tl_pairing *pairing, struct lane *lane)
{
    int64_t end = lane->id >> 63 ? lane->last : pairing->recorder->feed->intake.last;
    release_waiting(pairing, lane, lane->stack.n, 0);
    for (struct tl_item span; lane->stack.n;) {
        take(lane, lane->stack.n - 1, &span);
        span.flags = (span.flags | TL_OPEN) & ~TL_HAS_CPU;
        span.dur = TL_MAX(end - span.ts, 0);
        emit(pairing, lane, lane->stack.n, &span);
    }
    lane->has_launch = false;
}

static void release_lane(struct lane *lane)
{
    free(lane->stack.at);
    tl_buf_free(&lane->packed);
}

void tl_pairing_push(struct tl_pairing *pairing, uint64_t id, const struct tl_item *item)
{
    struct lane *lane = pairing->recent;
    if (!lane || lane->id != id)
        lane = tl_map_get(&pairing->lanes, id);
    if (!lane) {
        lane = tl_alloc(sizeof *lane);
        lane->id = id;
        tl_map_put(&pairing->lanes, id, lane);
    }
    pairing->recent = lane;
    push(pairing, lane, item);
}

static const struct lane *oldest_lane(const struct tl_pairing *pairing)
{
    const struct lane *oldest = NULL;
    for (size_t i = 0; i < pairing->lanes.size; i++) {
        const struct lane *lane = pairing->lanes.entries[i].value;
        if (lane && lane->stack.n && (!oldest || lane->stack.at[0].ts < oldest->stack.at[0].ts))
            oldest = lane;
    }
    return oldest;
}

int64_t tl_pairing_earliest(const struct tl_pairing *pairing)
{
    const struct lane *lane = oldest_lane(pairing);
    return lane ? lane->stack.at[0].ts : INT64_MAX;
}

size_t tl_pairing_oldest(const struct tl_pairing *pairing, struct tl_open_span *spans, size_t most)
{
    const struct lane *lane = oldest_lane(pairing);
    size_t count = 0;
    for (size_t i = 0; lane && i < lane->stack.n && count < most; i++) {
        const struct held *held = &lane->stack.at[i];
        struct tl_item item = {0};
        tl_item_unpack(&item, lane->packed.p + held->offset);
        if (!held->waiting)
            spans[count++] = (struct tl_open_span){held->ts, item.track, held->name,
                                                   item.flags >> TL_ACTIVITY_SHIFT & 3};
    }
    return count;
}

/* Pairing is serial, but sorting what it yields is half the work. So threads take turns: each pairs
 * a batch, and sorts it while another pairs the next. */
struct relay {
    struct tl_pairing *pairing;
    pthread_mutex_t lock;
    struct tl_merge *merge;
    struct lane lane;
};

/* False once nothing is left. */
static bool pair_batch(struct relay *relay, struct tl_timed *out)
{
    struct tl_pairing *pairing = relay->pairing;
    const struct tl_sorted *sorted = NULL;
    pairing->out = out;
    while (!tl_sorter_is_full(&out->items, 2) && (sorted = tl_merge_next(relay->merge))) {
        struct tl_item item;
        item.ts = tl_sort_number(sorted->key.word[1]);
        item.order = sorted->key.word[2];
        item.rank = 0;
        tl_item_unpack(&item, sorted->payload.p);
        if (sorted->key.word[0] != relay->lane.id)
            close_lane(pairing, &relay->lane);
        relay->lane.id = sorted->key.word[0];
        push(pairing, &relay->lane, &item);
    }
    return sorted != NULL;
}

static void pair_batches(void *context)
{
    struct relay *relay = context;
    struct tl_feed *feed = tl_feed_new(relay->pairing->recorder);
    for (bool more = true; more; tl_feed_seal(feed)) {
        pthread_mutex_lock(&relay->lock);
        more = pair_batch(relay, &feed->intake.timed);
        pthread_mutex_unlock(&relay->lock);
    }
    pthread_mutex_lock(&relay->lock);
    tl_feed_submit(feed);
    pthread_mutex_unlock(&relay->lock);
    tl_feed_free(feed);
}

void tl_pairing_finish(struct tl_pairing *pairing)
{
    struct tl_intake *intake = &pairing->recorder->feed->intake;
    int threads = intake->unpaired.runs.n > 1 ? TL_MIN(pairing->recorder->job->threads, 3) : 1;
    struct relay relay = {pairing, PTHREAD_MUTEX_INITIALIZER,
                          .merge = tl_merge_new(&intake->unpaired)};
    tl_run_threads(threads, pair_batches, &relay);
    pairing->out = &intake->timed;
    close_lane(pairing, &relay.lane);
    release_lane(&relay.lane);
    tl_merge_free(relay.merge);

    for (size_t i = 0; i < pairing->lanes.size; i++)
        if (pairing->lanes.entries[i].value)
            close_lane(pairing, pairing->lanes.entries[i].value);
    if (pairing->unmatched) {
        tl_recorder_problem(pairing->recorder, "unmatched_end", NULL,
                            "an end with no begin was skipped, first at ts %" PRId64,
                            tl_recorder_time(pairing->recorder, pairing->first_unmatched));
        tl_recorder_repeat(pairing->recorder, "unmatched_end", pairing->unmatched - 1);
    }
}

void tl_pairing_free(struct tl_pairing *pairing)
{
    for (size_t i = 0; i < pairing->lanes.size; i++) {
        struct lane *lane = pairing->lanes.entries[i].value;
        if (lane)
            release_lane(lane);
        free(lane);
    }
    tl_map_free(&pairing->lanes);
    tl_buf_free(&pairing->members);
    tl_buf_free(&pairing->args);
    tl_buf_free(&pairing->links);
    tl_buf_free(&pairing->finished);
    tl_fields_free(&pairing->fields);
    free(pairing);
}
