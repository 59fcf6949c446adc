/* Plays the spool to a writer: spans as nested begins and ends, turns on a CPU as switches. */
#include "base/units.h"
#include "export/spooled.h"

enum { USUAL_PRIORITY = 120, LONGEST_STATE = 16 };

#define ORIGIN_STEP INT64_C(1000000000000000)

struct level {
    struct export_span span;
    size_t first_link; /* among those inside open levels */
};

struct player {
    struct export_spool *spool;
    struct export_writer *writer;
    struct tl_catalog *catalog;
    const struct tl_track *track;
    int64_t shift;

    TL_VEC(struct level) stack;
    TL_VEC(struct export_spooled_link) due; /* at `due_ts`, waiting for a span to start there */
    int64_t due_ts;
    TL_VEC(struct export_link) carried, inside;

    struct export_switch turn_end; /* `prev` is NULL while the CPU is idle */
    bool turn_is_open;
    char state[LONGEST_STATE];
    struct tl_fields args;
};

/* One clock for all sources, on which no time is negative and the origin stays round. */
static __int128 align_clocks(struct export_spool *spool, const struct tl_catalog *catalog)
{
    __int128 earliest = INT64_MAX;
    for (size_t i = 0; i < spool->clocks.n; i++) {
        const struct tl_source *source = catalog->sources.all.at[i];
        const struct export_clock *clock = &spool->clocks.at[i];
        if (clock->has_events)
            earliest = TL_MIN(earliest, (__int128)source->origin + clock->offset + clock->first);
    }
    __int128 base = earliest < 0            ? earliest
                    : earliest == INT64_MAX ? 0
                                            : earliest / ORIGIN_STEP * ORIGIN_STEP;
    for (size_t i = 0; i < spool->clocks.n; i++) {
        const struct tl_source *source = catalog->sources.all.at[i];
        spool->clocks.at[i].shift =
            (int64_t)((__int128)source->origin + spool->clocks.at[i].offset - base);
    }
    return base;
}

static struct export_link link_of(const struct player *player,
                                  const struct export_spooled_link *link)
{
    return (struct export_link){link->id, player->due_ts,
                                link->sent + player->spool->clocks.at[link->sender->id.index].shift,
                                link->is_start};
}

static void pop(struct player *player)
{
    struct level *level = &player->stack.at[--player->stack.n];
    if (!level->span.open) {
        player->writer->end(player->writer, &level->span, player->inside.at + level->first_link,
                            player->inside.n - level->first_link);
    } else {
        player->spool->unplaced_links += (int64_t)(player->inside.n - level->first_link);
    }
    player->inside.n = level->first_link;
    if (player->stack.n)
        level[-1].span.holds_open |= level->span.open || level->span.holds_open;
}

static int64_t end_of_top(const struct player *player)
{
    const struct export_span *span = &player->stack.at[player->stack.n - 1].span;
    return span->ts + span->dur;
}

/* Flow ends that no span started for are points inside whichever span is running. */
static void settle_due(struct player *player)
{
    if (!player->due.n)
        return;
    while (player->stack.n && end_of_top(player) < player->due_ts)
        pop(player);
    TL_EACH (link, player->due) {
        if (player->stack.n)
            *TL_APPEND(player->inside) = link_of(player, link);
        else
            player->spool->unplaced_links++;
    }
    player->due.n = 0;
}

static void take_due(struct player *player, const struct export_span *span)
{
    size_t kept = player->carried.n = 0;
    TL_EACH (link, player->due) {
        if (link->dur == span->dur && (!link->name || link->name == span->name))
            *TL_APPEND(player->carried) = link_of(player, link);
        else
            player->due.at[kept++] = *link;
    }
    player->due.n = kept;
}

static void on_span(struct player *player, struct export_span *span)
{
    while (player->stack.n &&
           (end_of_top(player) <= span->ts || end_of_top(player) < span->ts + span->dur))
        pop(player);
    take_due(player, span);
    span->depth = player->stack.n;
    player->writer->begin(player->writer, span, player->carried.at, player->carried.n);
    *TL_APPEND(player->stack) = (struct level){*span, player->inside.n};
}

static void end_turn(struct player *player)
{
    struct export_switch *end = &player->turn_end;
    if (end->prev && !player->turn_is_open)
        player->writer->switch_to(player->writer, end);
    *end = (struct export_switch){.cpu = end->cpu,
                                  .prev_priority = USUAL_PRIORITY,
                                  .next_priority = USUAL_PRIORITY,
                                  .prev_state = TL_STR("R")};
}

/* After a turn that never ended, the next switch names the idle task, as after lost events. */
static void on_turn(struct player *player, const struct export_span *span, const char *rest)
{
    struct export_writer *writer = player->writer;
    struct export_switch *change = &player->turn_end;
    struct tl_str pid = tl_unpack_text(&rest), tid = tl_unpack_text(&rest);
    if (!change->prev || change->ts != span->ts || player->turn_is_open)
        end_turn(player);
    tl_fields_parse(&player->args, span->args);
    struct export_switch start = *change;
    start.ts = span->ts;
    start.next = export_task(&writer->rows, player->track->source, pid, tid, span->name->text);
    start.next_priority = tl_field_int(&player->args, "prio", USUAL_PRIORITY);
    if (span->cpu_dur != TL_NONE && span->cpu_dur <= span->ts)
        writer->wake(writer, &(struct export_switch){.ts = span->ts - span->cpu_dur,
                                                     .cpu = start.cpu,
                                                     .next = start.next,
                                                     .next_priority = start.next_priority});
    writer->switch_to(writer, &start);

    struct tl_str state = tl_field_text(&player->args, "end_state");
    if (!state.n || state.n > LONGEST_STATE || strspn(state.p, "RSDTtXZxKWPNI+") < state.n)
        state = TL_STR("S");
    change->prev_state = tl_str_between(player->state, tl_copy(player->state, state));
    change->ts = span->ts + span->dur;
    change->prev = start.next;
    change->prev_priority = start.next_priority;
    player->turn_is_open = span->open;
}

static void change_track(struct player *player, const struct tl_track *track)
{
    settle_due(player);
    while (player->stack.n)
        pop(player);
    end_turn(player);
    if (!(player->track = track))
        return;
    player->shift = player->spool->clocks.at[track->source->id.index].shift;
    if (track->kind == TL_TRACK_CPU || export_is_power_counter(track))
        player->turn_end.cpu = export_cpu(&player->writer->rows, track);
    else
        player->writer->track(player->writer, track);
}

static void on_sample(struct player *player, int64_t ts, const char *payload)
{
    double value;
    memcpy(&value, payload, sizeof value);
    if (!export_is_power_counter(player->track))
        player->writer->sample(player->writer, ts, value);
    else
        player->writer->power(player->writer, tl_str_is(player->track->name, "cpu_idle"), ts,
                              player->turn_end.cpu,
                              value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX);
}

static void on_item(struct player *player, const struct tl_sorted *item)
{
    int64_t ts = tl_sort_number(item->key.word[1]) + player->shift;
    if (ts != player->due_ts)
        settle_due(player);
    if (item->key.word[2] < EXPORT_AFTER_LINKS) {
        player->due_ts = ts;
        struct export_spooled_link link;
        memcpy(&link, item->payload.p, sizeof link);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just grown */
        *TL_APPEND(player->due) = link;
        return;
    }
    if (player->track->kind == TL_TRACK_COUNTER) {
        on_sample(player, ts, item->payload.p);
        return;
    }
    uint64_t words[4];
    const char *rest = tl_unpack4(item->payload.p, words);
    void **names = player->catalog->names.all.at;
    uint64_t cat = words[SPOOLED_CAT_AND_OPEN] >> 1, extra = words[SPOOLED_CPU_DUR_OR_WAKEUP];
    struct export_span span = {.ts = ts,
                               .dur = (int64_t)words[SPOOLED_DUR],
                               .cpu_dur = extra ? (int64_t)extra - 1 : TL_NONE,
                               .open = words[SPOOLED_CAT_AND_OPEN] & 1,
                               .name = names[words[SPOOLED_NAME]],
                               .cat_json = cat ? names[cat - 1] : NULL,
                               .args = tl_unpack_text(&rest)};
    if (player->track->kind == TL_TRACK_CPU)
        on_turn(player, &span, rest);
    else
        on_span(player, &span);
}

void export_spool_play(struct tl_export *export, struct export_writer *writer)
{
    struct export_spool *spool = export->state;
    struct player player = {.spool = spool, .writer = writer, .catalog = export->catalog};
    writer->out = export->out;
    writer->rows.catalog = export->catalog;
    writer->base = align_clocks(spool, export->catalog);
    TL_RESERVE(player.inside, 1);
    writer->start(writer);
    struct tl_merge *merge = tl_merge_new(&spool->items);
    for (const struct tl_sorted *item; (item = tl_merge_next(merge));) {
        const struct tl_track *track = export->catalog->tracks.all.at[(uint32_t)item->key.word[0]];
        if (track != player.track)
            change_track(&player, track);
        on_item(&player, item);
    }
    change_track(&player, NULL);
    if (spool->unplaced_links)
        tl_warn("%s flow end%s left out, having no span that this format can tie a flow to",
                tl_show_count(spool->unplaced_links).text, tl_plural(spool->unplaced_links));
    tl_merge_free(merge);
    tl_sorter_free(&spool->items);
    free(spool->clocks.at);
    free(player.stack.at);
    free(player.due.at);
    free(player.carried.at);
    free(player.inside.at);
    tl_fields_free(&player.args);
    export_rows_free(&writer->rows);
    tl_buf_free(&writer->text);
}
