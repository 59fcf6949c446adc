#include "order/feed.h"

#include <math.h>

#include "base/json_write.h"
#include "order/pairing.h"

static void forget_bounds(struct tl_intake *intake)
{
    intake->first = INT64_MAX;
    intake->last = INT64_MIN;
    intake->bad_times = intake->bad_values = 0;
}

struct tl_feed *tl_feed_new(struct tl_recorder *recorder)
{
    struct tl_feed *feed = tl_alloc(sizeof *feed);
    feed->recorder = recorder;
    forget_bounds(&feed->intake);
    return feed;
}

void tl_feed_seek(struct tl_feed *feed, uint64_t position)
{
    feed->order = position;
}

void tl_feed_seal(struct tl_feed *feed)
{
    tl_sorter_seal(&feed->intake.timed.items);
    tl_sorter_seal(&feed->intake.timed.outline);
    tl_sorter_seal(&feed->intake.unpaired);
}

void tl_feed_submit(struct tl_feed *feed)
{
    struct tl_intake *from = &feed->intake, *to = &feed->recorder->feed->intake;
    tl_sorter_adopt(&to->timed.items, &from->timed.items);
    tl_sorter_adopt(&to->timed.outline, &from->timed.outline);
    tl_sorter_adopt(&to->unpaired, &from->unpaired);
    to->first = TL_MIN(to->first, from->first);
    to->last = TL_MAX(to->last, from->last);
    to->bad_times += from->bad_times;
    to->bad_values += from->bad_values;
    forget_bounds(from);
}

void tl_feed_discard(struct tl_feed *feed)
{
    tl_sorter_clear(&feed->intake.timed.items);
    tl_sorter_clear(&feed->intake.timed.outline);
    tl_sorter_clear(&feed->intake.unpaired);
    forget_bounds(&feed->intake);
}

void tl_feed_free(struct tl_feed *feed)
{
    tl_sorter_free(&feed->intake.timed.items);
    tl_sorter_free(&feed->intake.timed.outline);
    tl_sorter_free(&feed->intake.unpaired);
    tl_buf_free(&feed->json);
    free(feed);
}

/* All that can be is done before taking the lock, which every new name needs. */
static const struct tl_label *intern_label(struct tl_feed *feed, struct tl_str text)
{
    struct tl_recorder *recorder = feed->recorder;
    feed->json.n = 0;
    tl_buf_string(&feed->json, text);
    uint64_t hash = tl_hash(0, tl_buf_text(&feed->json));
    bool is_new;
    pthread_mutex_lock(&recorder->lock);
    struct tl_label *label = tl_table_get(&recorder->labels, text, sizeof *label, &is_new);
    if (is_new) {
        label->json = tl_arena_copy(&recorder->labels.arena, tl_buf_text(&feed->json));
        label->hash = hash;
    }
    pthread_mutex_unlock(&recorder->lock);
    return label;
}

const struct tl_label *tl_feed_label(struct tl_feed *feed, struct tl_str text)
{
    return TL_RECALL(&feed->labels, text, intern_label(feed, text));
}

static uint64_t ident_word(struct tl_ident ident)
{
    return ident.form == TL_TEXTUAL   ? ident.text->hash
           : ident.form == TL_NUMERIC ? (uint64_t)ident.number
                                      : 0;
}

struct tl_track_identity tl_track_identity(const struct tl_track_spec *spec)
{
    return (struct tl_track_identity){.kind_and_forms = spec->kind << 8 | spec->pid.form << 4 |
                                                        spec->tid.form << 2 | spec->cpu.form,
                                      .pid = ident_word(spec->pid),
                                      .tid = ident_word(spec->tid),
                                      .cpu = ident_word(spec->cpu),
                                      .name = spec->name ? spec->name->hash : 0,
                                      .variant = spec->variant};
}

uint32_t tl_feed_track(struct tl_feed *feed, const struct tl_track_spec *spec)
{
    struct tl_track_identity identity = tl_track_identity(spec);
    struct tl_str key = {(const char *)&identity, sizeof identity};
    const struct tl_key **cached = &feed->tracks[tl_hash(0, key) % TL_COUNT(feed->tracks)];
    if (TL_UNLIKELY(!*cached || memcmp((*cached)->text.p, &identity, sizeof identity) != 0)) {
        struct tl_recorder *recorder = feed->recorder;
        bool is_new;
        pthread_mutex_lock(&recorder->lock);
        struct tl_track_entry *entry = tl_table_get(&recorder->tracks, key, sizeof *entry, &is_new);
        if (is_new)
            entry->spec = *spec;
        pthread_mutex_unlock(&recorder->lock);
        *cached = &entry->key;
    }
    return (*cached)->index + 1;
}

TL_INLINE bool admit(struct tl_feed *feed, int64_t ts, int64_t dur)
{
    struct tl_intake *intake = &feed->intake;
    if (TL_UNLIKELY(ts < -TL_LATEST / 2 || dur < 0 || dur > TL_LATEST / 2 ||
                    ts > TL_LATEST - dur)) {
        intake->bad_times++;
        return false;
    }
    intake->first = TL_MIN(intake->first, ts);
    intake->last = TL_MAX(intake->last, ts + dur);
    return true;
}

void tl_feed_touch(struct tl_feed *feed, int64_t ts)
{
    admit(feed, ts, 0);
}

TL_INLINE uint32_t number_of(const struct tl_label *label)
{
    return label ? label->key.index + 1 : 0;
}

TL_INLINE void add_unpaired(struct tl_feed *feed, uint64_t lane, const struct tl_item *item)
{
    if (feed->recorder->in_order) {
        const struct tl_item escaping = *item; /* so that `item` itself can stay in registers */
        tl_pairing_push(feed->recorder->pairing, lane, &escaping);
    } else {
        tl_unpaired_add(&feed->intake.unpaired, lane, item);
    }
}

TL_INLINE void add_span(struct tl_feed *feed, const struct tl_span_event *span, uint32_t flags,
                        int64_t dur)
{
    if (!admit(feed, span->ts, dur))
        return;
    bool has_args = span->args.n > strlen("{}") && feed->recorder->job->keep_args;
    const struct tl_item item = {
        .flags = flags | (span->has_cpu ? TL_HAS_CPU : 0) | span->activity << TL_ACTIVITY_SHIFT |
                 span->work_class << TL_CLASS_SHIFT,
        .track = span->track,
        .name = number_of(span->name),
        .cat = number_of(span->cat),
        .ts = span->ts,
        .dur = dur,
        .rank = dur,
        .order = feed->order++,
        .word = span->scope,
        .cpu = span->cpu,
        .members = span->members,
        .args = has_args ? span->args : TL_NO_STR,
        .links = {(const char *)span->links, span->link_count * sizeof *span->links}};
    bool is_whole = (flags & TL_ITEM_KIND) == TL_ITEM_SPAN;
    if (TL_LIKELY(is_whole && !span->scope && !span->launch)) {
        tl_timed_add(&feed->intake.timed, &item);
        return;
    }
    add_unpaired(feed,
                 span->scope                ? tl_scope_lane(span->scope)
                 : is_whole && span->launch ? tl_launch_lane(span->launch)
                                            : span->track,
                 &item);
}

void tl_feed_span(struct tl_feed *feed, const struct tl_span_event *span)
{
    add_span(feed, span, TL_ITEM_SPAN, span->dur);
}

void tl_feed_instant(struct tl_feed *feed, const struct tl_span_event *instant)
{
    add_span(feed, instant, TL_ITEM_SPAN | TL_LEAF, 0);
}

void tl_feed_begin(struct tl_feed *feed, const struct tl_span_event *begin)
{
    add_span(feed, begin, TL_ITEM_BEGIN, 0);
}

void tl_feed_end(struct tl_feed *feed, const struct tl_span_event *end)
{
    add_span(feed, end, TL_ITEM_END, 0);
}

void tl_feed_unfinished(struct tl_feed *feed, const struct tl_span_event *begin)
{
    add_span(feed, begin, TL_ITEM_BEGIN | TL_OPEN, 0);
}

void tl_feed_launch(struct tl_feed *feed, uint64_t id, int64_t ts, int64_t dur)
{
    if (admit(feed, ts, dur))
        add_unpaired(feed, tl_launch_lane(id),
                     &(struct tl_item){.flags = TL_ITEM_LAUNCH | TL_HAS_LAUNCH,
                                       .ts = INT64_MIN, /* clock skew can put a kernel first */
                                       .order = feed->order++,
                                       .launched = ts,
                                       .launch_dur = dur});
}

void tl_feed_counter(struct tl_feed *feed, uint32_t track, int64_t ts, double value)
{
    if (!isfinite(value))
        feed->intake.bad_values++;
    else if (admit(feed, ts, 0))
        /* A round number's zero bytes are its low ones; reversed, they pack away. */
        tl_timed_add(&feed->intake.timed,
                     &(struct tl_item){.flags = TL_ITEM_COUNTER,
                                       .track = track,
                                       .ts = ts,
                                       .order = feed->order++,
                                       .word = __builtin_bswap64(tl_load64(&value))});
}

void tl_feed_endpoint(struct tl_feed *feed, const struct tl_endpoint_event *endpoint)
{
    if (!admit(feed, endpoint->ts, endpoint->dur))
        return;
    tl_timed_add(
        &feed->intake.timed,
        &(struct tl_item){.flags = TL_ITEM_ENDPOINT | endpoint->role << TL_ROLE_SHIFT |
                                   endpoint->binding << TL_BINDING_SHIFT |
                                   (endpoint->crosses_sources ? TL_CROSSES_SOURCES : 0) |
                                   (endpoint->numbered ? TL_NUMBERED : 0) |
                                   (endpoint->has_launch ? TL_HAS_LAUNCH : 0),
                          .track = endpoint->track,
                          .name = number_of(endpoint->name),
                          .cat = number_of(endpoint->cat),
                          .ts = endpoint->ts,
                          .dur = endpoint->dur,
                          .rank = endpoint->binding == TL_BIND_NEXT ? TL_RANK_FIRST : TL_RANK_LAST,
                          .order = feed->order++,
                          .word = endpoint->key,
                          .launched = endpoint->launched,
                          .members = endpoint->members});
}

void tl_feed_arrange(struct tl_feed *feed, uint32_t track, const struct tl_label *node, int64_t ts,
                     int64_t growth, struct tl_str members)
{
    if (admit(feed, ts, 0))
        tl_timed_add(&feed->intake.timed, &(struct tl_item){.flags = TL_ITEM_ARRANGE,
                                                            .track = track,
                                                            .name = number_of(node),
                                                            .ts = ts,
                                                            .order = feed->order++,
                                                            .word = tl_zigzag((uint64_t)growth),
                                                            .members = members});
}
