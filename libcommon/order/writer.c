#include "order/writer.h"

#include "base/json_write.h"
#include "order/declare.h"
#include "order/self_times.h"

/* More than the keys, numbers and ids of any event's line. */
enum { FIXED_BYTES = 512 };

/* Endpoints that wait for their track's next span. */
struct waiting {
    TL_VEC(struct tl_item) endpoints;
    struct tl_arena members;
};

struct tl_writer {
    struct tl_recorder *recorder;
    struct tl_buf *out;
    int64_t offset; /* from the trace's clock to the stream's */
    uint32_t nameless;
    struct tl_nesting nesting;
    struct tl_path root;
    struct tl_map paths, channels;
    struct tl_arena arena;
    TL_VEC(struct waiting) waiting; /* by track */
    TL_VEC(int64_t) sizes;          /* by node */
};

struct tl_writer *tl_writer_new(struct tl_recorder *recorder, struct tl_buf *out)
{
    struct tl_writer *writer = tl_alloc(sizeof *writer);
    writer->recorder = recorder;
    writer->out = out;
    writer->offset = tl_recorder_time(recorder, 0);
    writer->nameless = tl_feed_label(recorder->feed, TL_STR(""))->key.index + 1;
    writer->root.hash = recorder->run_hash;
    return writer;
}

TL_INLINE char *write_step(struct tl_writer *writer, char *out, int64_t ts)
{
    int64_t step = writer->recorder->steps.n ? tl_recorder_step(writer->recorder, ts) : TL_NONE;
    return step == TL_NONE ? out : TL_WRITE_NUMBER(out, "step", step);
}

TL_INLINE const struct tl_label *label_of(const struct tl_writer *writer, uint32_t number)
{
    return tl_label_at(writer->recorder, number ? number : writer->nameless);
}

TL_INLINE char *write_name(char *out, const struct tl_label *name)
{
    out = name->is_node ? TL_WRITE_LITERAL(out, ",\"node\":") : TL_WRITE_LITERAL(out, ",\"name\":");
    return tl_copy_padded(out, name->json);
}

TL_INLINE char *write_id(char *out, const char *id)
{
    memcpy(out, id, TL_ID_LENGTH + 1);
    out[TL_ID_LENGTH] = '"';
    return out + TL_ID_LENGTH + 1;
}

/* Starts an event's line, as far as its time. */
TL_INLINE char *open_event(struct tl_writer *writer, struct tl_str opening, struct tl_lane *lane,
                           int64_t ts, size_t variable_bytes)
{
    if (TL_UNLIKELY(!*lane->id))
        tl_declare_lane(writer->recorder, lane, writer->out);
    char *out = tl_buf_room(writer->out, FIXED_BYTES + variable_bytes);
    return TL_WRITE_NUMBER(write_id(tl_copy(out, opening), lane->id), "ts", ts + writer->offset);
}

#define OPENING(type) TL_STR("{\"type\":\"" type "\",\"track\":\"")

TL_INLINE void close_event(struct tl_writer *writer, char *out)
{
    tl_buf_commit(writer->out, TL_WRITE_LITERAL(out, "}\n"));
    tl_buf_drain(writer->out);
}

static char *write_word(char *out, const char *key, const char *word)
{
    return stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(out, ",\""), key), "\":\""), word), "\"");
}

TL_INLINE enum tl_activity activity_of(uint32_t flags, const struct tl_lane *lane)
{
    return (flags >> TL_ACTIVITY_SHIFT & 3) ?: lane->activity;
}

static uint64_t message_number(struct tl_writer *writer, uint64_t channel, enum tl_role role)
{
    uint64_t *counts = tl_map_get(&writer->channels, channel);
    if (!counts) {
        counts = tl_arena_alloc(&writer->arena, TL_ROLES * sizeof *counts);
        tl_map_put(&writer->channels, channel, counts);
    }
    return counts[role]++;
}

/* `span` gives the endpoint its time and name. */
static void write_endpoint(struct tl_writer *writer, const struct tl_item *endpoint,
                           struct tl_lane *lane, const struct tl_level *span)
{
    static const char roles[TL_ROLES][32] = {
        ",\"role\":\"send\",\"key\":\"", ",\"role\":\"recv\",\"key\":\"",
        ",\"role\":\"relay\",\"key\":\"", ",\"role\":\"collective\",\"key\":\""};
    static const uint8_t role_lengths[TL_ROLES] = {22, 22, 23, 28};
    const struct tl_recorder *recorder = writer->recorder;
    enum tl_role role = endpoint->flags >> TL_ROLE_SHIFT & 3;
    uint64_t key = tl_hash_number(endpoint->flags & TL_CROSSES_SOURCES
                                      ? recorder->run_hash
                                      : recorder->source_hash + recorder->part,
                                  endpoint->word);
    if (endpoint->flags & TL_NUMBERED)
        key = tl_hash_number(key, message_number(writer, key, role));

    const struct tl_label *name = label_of(writer, span->name),
                          *cat = label_of(writer, endpoint->cat);
    char *out = open_event(writer, OPENING("endpoint"), lane, span->ts,
                           name->json.n + cat->json.n + endpoint->members.n);
    out = TL_WRITE_NUMBER(out, "dur", span->end - span->ts);
    if (span->name)
        out = write_name(out, name);
    memcpy(out, roles[role], sizeof roles[role]);
    out = TL_WRITE_LITERAL(tl_id_write(out + role_lengths[role], key), "\"");
    if (endpoint->cat)
        out = tl_copy_padded(TL_WRITE_LITERAL(out, ",\"cat\":"), cat->json);
    if (TL_UNLIKELY(endpoint->flags & TL_HAS_LAUNCH))
        out = TL_WRITE_NUMBER(write_step(writer, out, endpoint->launched), "launched",
                              endpoint->launched + writer->offset);
    else
        out = write_step(writer, out, span->ts);
    if (TL_UNLIKELY(activity_of(span->flags, lane)))
        out = write_word(out, "activity", tl_activity_words[activity_of(span->flags, lane)]);
    close_event(writer, tl_copy(out, endpoint->members));
}

static void write_unbound(struct tl_writer *writer, const struct tl_item *endpoint)
{
    const struct tl_level own = {
        .ts = endpoint->ts, .end = endpoint->ts + endpoint->dur, .name = endpoint->name};
    write_endpoint(writer, endpoint, tl_nesting_main_lane(&writer->nesting, endpoint->track), &own);
}

static void on_endpoint(struct tl_writer *writer, const struct tl_item *endpoint)
{
    enum tl_binding binding = endpoint->flags >> TL_BINDING_SHIFT & 3;
    struct tl_lane *lane;
    const struct tl_level *span;
    if (binding == TL_BIND_NEXT) {
        struct waiting *waiting = TL_SLOT(writer->waiting, endpoint->track);
        struct tl_item *held = TL_APPEND(waiting->endpoints);
        *held = *endpoint;
        held->members = tl_arena_copy(&waiting->members, endpoint->members);
    } else if (binding == TL_BIND_ENCLOSING &&
               (span =
                    tl_nesting_enclosing(&writer->nesting, endpoint->track, endpoint->ts, &lane))) {
        write_endpoint(writer, endpoint, lane, span);
    } else {
        write_unbound(writer, endpoint);
    }
}

/* With no `lane`, no span came for them. */
static void release_waiting(struct tl_writer *writer, struct waiting *waiting, struct tl_lane *lane)
{
    TL_EACH (endpoint, waiting->endpoints) {
        if (lane)
            write_endpoint(writer, endpoint, lane, &lane->stack.at[lane->stack.n - 1]);
        else
            write_unbound(writer, endpoint);
    }
    waiting->endpoints.n = 0;
    tl_arena_free(&waiting->members);
}

static void write_links(struct tl_writer *writer, const struct tl_item *span, struct tl_lane *lane)
{
    for (size_t at = 0; at < span->links.n; at += sizeof(struct tl_link)) {
        struct tl_link link;
        memcpy(&link, span->links.p + at, sizeof link);
        const struct tl_item endpoint = {
            .flags = (uint32_t)link.role << TL_ROLE_SHIFT, .cat = span->cat, .word = link.key};
        write_endpoint(writer, &endpoint, lane, &lane->stack.at[lane->stack.n - 1]);
    }
}

TL_INLINE struct tl_path *find_path(struct tl_writer *writer, struct tl_path *parent, uint32_t name)
{
    if (parent->recent_child && parent->recent_child->name == name)
        return parent->recent_child;
    uint64_t key = tl_map_key(parent->number, name);
    struct tl_path *path = tl_map_get(&writer->paths, key);
    if (TL_UNLIKELY(!path)) {
        path = tl_arena_alloc(&writer->arena, sizeof *path);
        path->name = name;
        path->number = (uint32_t)writer->paths.count + 1;
        tl_map_put(&writer->paths, key, path);
        tl_declare_path(writer->recorder, path, parent, writer->out);
    }
    return parent->recent_child = path;
}

static char *write_rare_members(const struct tl_writer *writer, char *out,
                                const struct tl_item *span, const struct tl_lane *lane)
{
    enum tl_activity activity = activity_of(span->flags, lane);
    enum tl_class work_class = span->flags >> TL_CLASS_SHIFT & 7;
    work_class = work_class ? work_class : lane->work_class;
    if (activity)
        out = write_word(out, "activity", tl_activity_words[activity]);
    else if (work_class)
        out = write_word(out, "class", tl_class_words[work_class]);
    if (span->flags & TL_HAS_LAUNCH)
        out = TL_WRITE_NUMBER(TL_WRITE_NUMBER(out, "launched", span->launched + writer->offset),
                              "launch_dur", span->launch_dur);
    return span->flags & TL_OPEN ? TL_WRITE_LITERAL(out, ",\"open\":true") : out;
}

TL_INLINE void on_span(struct tl_writer *writer, const struct tl_item *span, int64_t in_children)
{
    enum { RARE = 3 << TL_ACTIVITY_SHIFT | 7 << TL_CLASS_SHIFT | TL_HAS_LAUNCH | TL_OPEN };
    struct tl_lane *lane = tl_nesting_place(&writer->nesting, span);
    size_t depth = lane->stack.n - 1;
    struct tl_level *level = &lane->stack.at[depth];
    const struct tl_label *name = label_of(writer, span->name), *cat = label_of(writer, span->cat);
    const struct tl_path *path = level->path =
        find_path(writer, depth ? level[-1].path : &writer->root, name->key.index + 1);

    char *out = open_event(writer, OPENING("span"), lane, span->ts,
                           name->json.n + cat->json.n + span->members.n + span->args.n);
    out = TL_WRITE_NUMBER(out, "dur", span->dur);
    out = TL_WRITE_NUMBER(out, "self", span->dur - in_children);
    out = TL_WRITE_NUMBER(out, "depth", (int64_t)depth);
    out = write_id(TL_WRITE_LITERAL(write_name(out, name), ",\"frame\":\""), path->id);
    if (span->cat)
        out = tl_copy_padded(TL_WRITE_LITERAL(out, ",\"cat\":"), cat->json);
    out = write_step(writer, out, span->flags & TL_HAS_LAUNCH ? span->launched : span->ts);
    if (span->flags & TL_HAS_CPU)
        out = TL_WRITE_NUMBER(out, "cpu_dur", span->cpu);
    if (span->flags & RARE || lane->activity || lane->work_class)
        out = write_rare_members(writer, out, span, lane);
    if (span->members.n)
        out = tl_copy_padded(out, span->members);
    if (span->args.n)
        out = tl_copy_padded(TL_WRITE_LITERAL(out, ",\"args\":"), span->args);
    close_event(writer, out);

    if (TL_UNLIKELY(span->track < writer->waiting.n && writer->waiting.at[span->track].endpoints.n))
        release_waiting(writer, &writer->waiting.at[span->track], lane);
    if (span->links.n)
        write_links(writer, span, lane);
}

static void on_counter(struct tl_writer *writer, const struct tl_item *counter)
{
    double value;
    memcpy(&value, &(uint64_t){__builtin_bswap64(counter->word)}, sizeof value);
    char *out = open_event(writer, OPENING("counter"),
                           tl_nesting_main_lane(&writer->nesting, counter->track), counter->ts, 0);
    close_event(writer, tl_write_real(TL_WRITE_LITERAL(out, ",\"value\":"), value));
}

static void on_arrange(struct tl_writer *writer, const struct tl_item *arrange)
{
    int64_t *size = TL_SLOT(writer->sizes, arrange->name);
    *size += (int64_t)tl_unzigzag(arrange->word);
    const struct tl_label *node = label_of(writer, arrange->name);
    char *out = open_event(writer, OPENING("arrange"),
                           tl_nesting_main_lane(&writer->nesting, arrange->track), arrange->ts,
                           node->json.n + arrange->members.n);
    close_event(writer,
                TL_WRITE_NUMBER(tl_copy(write_name(out, node), arrange->members), "size", *size));
}

const char *tl_writer_declare(struct tl_writer *writer, uint32_t track)
{
    struct tl_lane *lane = tl_nesting_main_lane(&writer->nesting, track);
    if (!*lane->id)
        tl_declare_lane(writer->recorder, lane, writer->out);
    return lane->id;
}

static void declare_listed_tracks(struct tl_writer *writer)
{
    TL_EACH (track, writer->recorder->to_declare)
        tl_writer_declare(writer, *track);
    writer->recorder->to_declare.n = 0;
}

void tl_writer_drain(struct tl_writer *writer, int64_t limit)
{
    struct tl_timed *timed = &writer->recorder->feed->intake.timed;
    struct tl_self_times self_times;
    int64_t cut = tl_self_times_compute(&self_times, &timed->outline, limit);
    declare_listed_tracks(writer);
    tl_marks_write(writer->recorder, writer->out);
    struct tl_merge *merge = tl_merge_new(&timed->items);
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct tl_item item;
        tl_timed_read_key(&item, sorted);
        tl_item_unpack(&item, sorted->payload.p);
        if (TL_UNLIKELY(item.ts >= cut))
            tl_timed_add(timed, &item);
        else if (tl_item_kind(&item) == TL_ITEM_SPAN)
            on_span(writer, &item, item.dur ? tl_self_times_next(&self_times) : 0);
        else if (tl_item_kind(&item) == TL_ITEM_ENDPOINT)
            on_endpoint(writer, &item);
        else if (tl_item_kind(&item) == TL_ITEM_COUNTER)
            on_counter(writer, &item);
        else
            on_arrange(writer, &item);
    }
    tl_merge_free(merge);
    tl_self_times_free(&self_times);
    if (limit == INT64_MAX)
        TL_EACH (waiting, writer->waiting)
            release_waiting(writer, waiting, NULL);
}

void tl_writer_free(struct tl_writer *writer)
{
    TL_EACH (waiting, writer->waiting) {
        free(waiting->endpoints.at);
        tl_arena_free(&waiting->members);
    }
    free(writer->waiting.at);
    free(writer->sizes.at);
    tl_nesting_free(&writer->nesting);
    tl_map_free(&writer->paths);
    tl_map_free(&writer->channels);
    tl_arena_free(&writer->arena);
    free(writer);
}
