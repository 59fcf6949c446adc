#include <inttypes.h>

#include "export/columns.h"
#include "export/spooled.h"

static void add(struct export_spool *spool, const struct tl_track *track, int64_t ts,
                uint64_t order, const char *end)
{
    struct export_clock *clock = TL_SLOT(spool->clocks, track->source->id.index);
    clock->first = clock->has_events ? TL_MIN(clock->first, ts) : ts;
    clock->has_events = true;
    bool is_kernel = track->kind == TL_TRACK_CPU || export_is_power_counter(track);
    uint64_t place = track->id.index + (is_kernel ? EXPORT_KERNEL_TRACK : 0);
    tl_sorter_add(&spool->items, (struct tl_sort_key){{place, tl_sort_word(ts), order}}, end);
}

void export_spool_span(struct tl_export *export, const struct tl_event *span)
{
    struct export_spool *spool = export->state;
    if (span->track->kind == TL_TRACK_COUNTER)
        return;
    struct tl_str args = tl_event_args(span);
    int64_t extra = span->track->kind == TL_TRACK_CPU ? span->wakeup : span->cpu_dur;
    uint64_t cat = span->cat_json.n && *span->cat_json.p == '"'
                       ? tl_catalog_name(export->catalog, span->cat_json)->index + 1
                       : 0;
    char *out = tl_sorter_room(&spool->items, TL_PACKED_FOUR + 3 * TL_PACKED_ONE + args.n +
                                                  span->pid_json.n + span->tid_json.n);
    out =
        tl_pack4(out, (uint64_t[]){(uint64_t)span->dur, tl_event_name(export->catalog, span)->index,
                                   cat << 1 | span->open, extra < 0 ? 0 : (uint64_t)extra + 1});
    out = tl_pack_text(out, args);
    if (span->track->kind == TL_TRACK_CPU)
        out = tl_pack_text(tl_pack_text(out, span->pid_json), span->tid_json);
    /* A turn of no length came before the one that starts with it, and is not inside it. */
    uint64_t later = span->track->kind == TL_TRACK_CPU && span->dur ? EXPORT_AFTER_LINKS : 0;
    add(spool, span->track, span->ts, EXPORT_AFTER_LINKS + later + spool->order++, out);
}

void export_spool_counter(struct tl_export *export, const struct tl_event *counter)
{
    struct export_spool *spool = export->state;
    if (counter->track->kind == TL_TRACK_COUNTER)
        add(spool, counter->track, counter->ts, EXPORT_AFTER_LINKS + spool->order++,
            mempcpy(tl_sorter_room(&spool->items, sizeof counter->value), &counter->value,
                    sizeof counter->value));
}

static bool can_link(const struct tl_track *track, bool only_threads)
{
    return track && track->source && track->kind != TL_TRACK_CPU &&
           track->kind != TL_TRACK_COUNTER && (!only_threads || export_is_thread(track));
}

static void add_flow(struct tl_export *export, struct tl_fields *flow)
{
    static const char *const keys[2][3] = {{"from_ts", "from_dur", "from_name"},
                                           {"to_ts", "to_dur", "to_name"}};
    struct export_spool *spool = export->state;
    const struct tl_track *tracks[] = {tl_field_track(export->catalog, flow, "from_track"),
                                       tl_field_track(export->catalog, flow, "to_track")};
    if (!can_link(tracks[0], spool->links_only_threads) ||
        !can_link(tracks[1], spool->links_only_threads)) {
        spool->unplaced_links += 2;
        return;
    }
    spool->flows++;
    for (int side = 0; side < 2; side++) {
        struct tl_str name = tl_field_text(flow, keys[side][2]);
        const struct export_spooled_link link = {spool->flows,
                                                 tl_field_int(flow, keys[side][1], 0),
                                                 tl_field_int(flow, "from_ts", 0),
                                                 tracks[0]->source,
                                                 name.p ? tl_catalog_name(export->catalog, name)
                                                        : NULL,
                                                 side == 0};
        add(spool, tracks[side], tl_field_int(flow, keys[side][0], 0), 2 * spool->flows + side,
            mempcpy(tl_sorter_room(&spool->items, sizeof link), &link, sizeof link));
    }
}

void export_spool_result(struct tl_export *export, struct tl_str type, struct tl_fields *fields)
{
    struct export_spool *spool = export->state;
    const struct tl_source *source;
    if (tl_str_is(type, "flow"))
        add_flow(export, fields);
    else if (tl_str_is(type, "clock") &&
             (source = tl_field_source(export->catalog, fields, "source")))
        TL_SLOT(spool->clocks, source->id.index)->offset = tl_field_int(fields, "offset", 0);
}

struct tl_str export_counter_name(struct tl_buf *text, const struct tl_track *track)
{
    text->n = 0;
    if (track->cpu != TL_NONE)
        tl_buf_printf(text, "CPU %" PRId64 " ", track->cpu);
    if (track->tid.n)
        tl_buf_printf(text, "thread %.*s ", TL_STR_ARG(track->tid));
    tl_buf_add(text, track->name);
    return tl_buf_text(text);
}
