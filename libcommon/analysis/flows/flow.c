#include "analysis/flows/flow.h"

#include "base/json_write.h"
#include "base/pack.h"
#include "base/parallel.h"
#include "base/threads.h"

enum { MOST_SHORT_RUNS = 256 };

/* What is needed of a track or name for every flow, worked out once. */
struct tl_flow_label {
    uint64_t hash;
    struct tl_str json[2]; /* the members for a flow's `from` side, and its `to` side */
};

TL_INLINE struct tl_flow_side side_of(struct tl_catalog *catalog, const struct tl_end *end)
{
    const struct tl_key *name =
        end->node && end->node->name.p ? tl_catalog_name(catalog, end->node->name) : end->name;
    return (struct tl_flow_side){end->track, name, end->ts, end->dur};
}

void tl_flow_between(struct tl_catalog *catalog, const struct tl_end *send,
                     const struct tl_end *recv, struct tl_flow *flow)
{
    flow->from = side_of(catalog, send);
    flow->to = side_of(catalog, recv);
    flow->cat_json = send->cat_json;
    flow->step = send->step;
    flow->message = TL_NO_MESSAGE;
}

void tl_flow_read_members(struct tl_flows *flows, struct tl_str sent, struct tl_str received,
                          struct tl_flow *flow)
{
    tl_message_read(&flows->edges, sent, &flow->message);
    /* Whoever receives is the one who waits, and messages on an edge are never waited for. */
    struct tl_field member;
    bool waits = false;
    while (!flow->message.edge && !waits && tl_next_member(&received, &member))
        waits = tl_str_is(member.key, "wait");
    flow->message.wait = waits ? tl_value_int(member.value, TL_NONE) : TL_NONE;
}

/* How a flow starts when it is packed. Its other times and step follow, then any message. */
struct __attribute__((packed)) head {
    int64_t ts;
    uint32_t tracks[2], names[2], cat; /* an index; 1 + an index, or 0 */
    bool has_message, inferred;
};

char *tl_flow_pack(char *out, const struct tl_flow *flow)
{
    const struct tl_message *message = &flow->message;
    bool has_message = message->edge || message->records != TL_NONE || message->bytes != TL_NONE ||
                       message->wait != TL_NONE;
    *(struct head *)out =
        (struct head){flow->from.ts,
                      {flow->from.track->id.index, flow->to.track->id.index},
                      {tl_key_number(flow->from.name), tl_key_number(flow->to.name)},
                      tl_key_number(flow->cat_json),
                      has_message,
                      message->inferred};
    out = tl_pack4(out + sizeof(struct head),
                   (uint64_t[]){tl_zigzag((uint64_t)(flow->to.ts - flow->from.ts)),
                                (uint64_t)flow->from.dur, (uint64_t)flow->to.dur,
                                tl_from_optional(flow->step)});
    if (!has_message)
        return out;
    return tl_pack4(
        out, (uint64_t[]){tl_key_number(message->edge), tl_from_optional(message->records),
                          tl_from_optional(message->bytes), tl_from_optional(message->wait)});
}

void tl_flow_unpack(const struct tl_flows *flows, const char *payload, struct tl_flow *flow)
{
    const struct tl_catalog *catalog = flows->catalog;
    const struct head *head = (const struct head *)payload;
    uint64_t when[4], what[4];
    payload = tl_unpack4(payload + sizeof *head, when);
    flow->from = (struct tl_flow_side){catalog->tracks.all.at[head->tracks[0]],
                                       tl_table_numbered(&catalog->names, head->names[0]), head->ts,
                                       (int64_t)when[1]};
    flow->to = (struct tl_flow_side){catalog->tracks.all.at[head->tracks[1]],
                                     tl_table_numbered(&catalog->names, head->names[1]),
                                     head->ts + (int64_t)tl_unzigzag(when[0]), (int64_t)when[2]};
    flow->cat_json = tl_table_numbered(&catalog->names, head->cat);
    flow->step = tl_to_optional(when[3]);
    flow->message = TL_NO_MESSAGE;
    if (head->has_message) {
        tl_unpack4(payload, what);
        flow->message =
            (struct tl_message){tl_table_numbered(&flows->edges, what[0]), tl_to_optional(what[1]),
                                tl_to_optional(what[2]), tl_to_optional(what[3]), false};
    }
    flow->message.inferred = head->inferred;
}

static void make_label(struct tl_flows *flows, struct tl_flow_label *label, struct tl_str text,
                       const struct tl_source *source)
{
    static const char *const keys[2][3] = {{"from_source", "from_track", "from_name"},
                                           {"to_source", "to_track", "to_name"}};
    struct tl_buf json = {0};
    label->hash = tl_hash(0, text);
    for (int side = 0; side < 2; side++, json.n = 0) {
        if (source)
            tl_put_text(&json, keys[side][0], source->id.text);
        tl_put_text(&json, keys[side][source ? 1 : 2], text);
        label->json[side] = tl_arena_copy(&flows->texts, tl_buf_text(&json));
    }
    tl_buf_free(&json);
}

TL_INLINE const struct tl_flow_label *track_label(struct tl_flows *flows,
                                                  const struct tl_track *track)
{
    struct tl_flow_label *label = TL_SLOT(flows->tracks, track->id.index);
    if (TL_UNLIKELY(!label->json[0].p))
        make_label(flows, label, track->id.text, track->source);
    return label;
}

TL_INLINE const struct tl_flow_label *name_label(struct tl_flows *flows, const struct tl_key *name)
{
    static const char nothing[TL_PAD];
    static const struct tl_flow_label nameless = {.json = {{nothing, 0}, {nothing, 0}}};
    if (!name)
        return &nameless;
    struct tl_flow_label *label = TL_SLOT(flows->names, name->index);
    if (TL_UNLIKELY(!label->json[0].p))
        make_label(flows, label, name->text, NULL);
    return label;
}

/* Chooses among equally long flows by their content alone, however they arrived. */
static uint64_t lot_of(struct tl_flows *flows, const struct tl_flow *flow)
{
    const struct tl_message *message = &flow->message;
    uint64_t parts[] = {0,
                        0,
                        0,
                        0,
                        0,
                        message->edge ? tl_hash(0, message->edge->text) : 0,
                        (uint64_t)flow->from.ts,
                        (uint64_t)flow->to.ts,
                        (uint64_t)flow->from.dur,
                        (uint64_t)flow->to.dur,
                        (uint64_t)message->records,
                        (uint64_t)message->bytes};
    parts[0] = track_label(flows, flow->from.track)->hash;
    parts[1] = track_label(flows, flow->to.track)->hash;
    parts[2] = name_label(flows, flow->from.name)->hash;
    parts[3] = name_label(flows, flow->to.name)->hash;
    parts[4] = name_label(flows, flow->cat_json)->hash;
    return tl_hash(0, (struct tl_str){(const char *)parts, sizeof parts});
}

static void put_in_order(struct tl_flows *flows, const struct tl_flow *flow)
{
    struct tl_sort_key key = {{flow->from.track->source->id.index, tl_sort_word(flow->from.ts),
                               tl_sort_word(flow->to.ts)}};
    tl_sorter_add(&flows->in_order, key,
                  tl_flow_pack(tl_sorter_room(&flows->in_order, TL_PACKED_FLOW), flow));
    flows->count++;
    /* Small batches stay in the cache, but too many runs are costly to merge. */
    if (flows->in_order.runs.n < MOST_SHORT_RUNS && tl_sorter_is_full(&flows->in_order, 8))
        tl_sorter_seal(&flows->in_order);
    /* The threads that write it find its labels made. */
    track_label(flows, flow->from.track);
    track_label(flows, flow->to.track);
    name_label(flows, flow->from.name);
    name_label(flows, flow->to.name);
}

void tl_flows_keep(struct tl_flows *flows, const struct tl_flow *flow)
{
    if (flows->keeps_all) {
        put_in_order(flows, flow);
        return;
    }
    /* Messages between sources come first, then arrows whose spans the timeline also keeps. */
    bool crosses = flow->from.track->source != flow->to.track->source;
    int64_t length = TL_MIN(flow->from.dur, flow->to.dur) + (crosses ? TL_LATEST : 0);
    if (!tl_longest_may_keep(&flows->longest, length))
        return;
    void *kept = tl_longest_offer(
        &flows->longest, (struct tl_standing){length, lot_of(flows, flow)}, 1, sizeof *flow);
    if (kept)
        memcpy(kept, flow, sizeof *flow);
}

#define WRITE_KNOWN(out, key, value) ((value) == TL_NONE ? (out) : TL_WRITE_NUMBER(out, key, value))

static void write_flow(struct tl_flows *flows, struct tl_buf *lines, const struct tl_flow *flow,
                       int64_t correction)
{
    enum { FIXED_BYTES = 512 };
    const struct tl_message *message = &flow->message;
    struct tl_str from_track = track_label(flows, flow->from.track)->json[0],
                  from_name = name_label(flows, flow->from.name)->json[0],
                  to_track = track_label(flows, flow->to.track)->json[1],
                  to_name = name_label(flows, flow->to.name)->json[1],
                  cat = flow->cat_json ? flow->cat_json->text : TL_NO_STR;
    char *out = tl_buf_room(lines, FIXED_BYTES + from_track.n + from_name.n + to_track.n +
                                       to_name.n + cat.n);
    out = tl_copy_padded(TL_WRITE_LITERAL(out, "{\"type\":\"flow\""), from_track);
    out =
        TL_WRITE_NUMBER(TL_WRITE_NUMBER(out, "from_ts", flow->from.ts), "from_dur", flow->from.dur);
    out = tl_copy_padded(tl_copy_padded(out, from_name), to_track);
    out = TL_WRITE_NUMBER(TL_WRITE_NUMBER(out, "to_ts", flow->to.ts), "to_dur", flow->to.dur);
    out = tl_copy_padded(out, to_name);
    if (cat.n)
        out = tl_copy_padded(TL_WRITE_LITERAL(out, ",\"cat\":"), cat);
    out = TL_WRITE_NUMBER(out, "latency", tl_flow_raw_latency(flow) + correction);
    tl_buf_commit(lines, WRITE_KNOWN(out, "step", flow->step));
    if (message->edge)
        tl_put_text(lines, "edge", message->edge->text);
    out = WRITE_KNOWN(tl_buf_room(lines, FIXED_BYTES), "records", message->records);
    out = WRITE_KNOWN(out, "bytes", message->bytes);
    out = WRITE_KNOWN(out, "wait", message->wait);
    if (message->inferred)
        out = TL_WRITE_LITERAL(out, ",\"inferred\":true");
    tl_buf_commit(lines, TL_WRITE_LITERAL(out, "}\n"));
    tl_buf_drain(lines);
}

struct writing {
    struct tl_flows *flows; /* whose labels are all made */
    const struct tl_clocks *clocks;
    struct tl_merge *merge;
    struct tl_turnstile drawn; /* counts the flows taken from the merge */
    bool keeps_them;
};

static void write_part(void *context, size_t from, size_t to, struct tl_buf *lines)
{
    struct writing *writing = context;
    struct tl_flows *flows = writing->flows;
    char *packed = tl_realloc(NULL, (to - from) * TL_PACKED_FLOW + TL_PAD);
    tl_turn_wait(&writing->drawn, from);
    for (size_t i = 0; i < to - from; i++) {
        const struct tl_sorted *sorted = tl_merge_next(writing->merge);
        tl_copy_padded(packed + i * TL_PACKED_FLOW, sorted->payload);
        if (writing->keeps_them)
            tl_sorter_add(
                &flows->in_order, sorted->key,
                tl_copy_padded(tl_sorter_room(&flows->in_order, TL_PACKED_FLOW), sorted->payload));
    }
    tl_turn_pass_to(&writing->drawn, to);
    for (size_t i = 0; i < to - from; i++) {
        struct tl_flow flow;
        tl_flow_unpack(flows, packed + i * TL_PACKED_FLOW, &flow);
        write_flow(
            flows, lines, &flow,
            tl_clocks_correction(writing->clocks, flow.from.track->source, flow.to.track->source));
    }
    free(packed);
}

void tl_flows_write(struct tl_flows *flows, const struct tl_clocks *clocks, struct tl_buf *out,
                    bool final)
{
    tl_longest_settle(&flows->longest);
    TL_EACH_KEPT (kept, flows->longest)
        put_in_order(flows, (const struct tl_flow *)kept->bytes);
    struct writing writing = {flows, clocks, tl_merge_new(&flows->in_order), TL_TURNSTILE,
                              flows->keeps_all && !final};
    tl_write_in_parallel(out, flows->count, write_part, &writing);
    flows->count = writing.keeps_them ? flows->count : 0;
    tl_merge_free(writing.merge);
}

void tl_flows_free(struct tl_flows *flows)
{
    tl_longest_free(&flows->longest);
    tl_sorter_free(&flows->in_order);
    free(flows->tracks.at);
    free(flows->names.at);
    tl_arena_free(&flows->texts);
    tl_table_free(&flows->edges);
}
