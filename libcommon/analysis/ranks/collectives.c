/* `collective`: one operation as all its ranks saw it. It keeps their arrivals, so that it merges.
 */
#include "analysis/ranks/state.h"
#include "base/json_write.h"

struct arrival {
    const struct tl_source *source;
    const struct tl_key *name; /* may be NULL */
    int64_t step, ts, dur;
};

struct collective {
    struct tl_key key; /* JSON */
    const struct tl_key *group;
    bool inferred;  /* that its calls were all in one group */
    bool is_rooted; /* so a member may end before all have started */
    TL_VEC(struct arrival) arrivals;
};

static void arrive(struct tl_ranks *ranks, struct tl_str key, const struct tl_group *group,
                   bool inferred, bool is_rooted, struct arrival arrival)
{
    struct collective *collective =
        tl_table_get(&ranks->collectives, key, sizeof *collective, NULL);
    collective->group = group ? &group->id : NULL;
    collective->inferred |= inferred;
    collective->is_rooted |= is_rooted;
    tl_rank_of(ranks, arrival.source);
    *TL_APPEND(collective->arrivals) = arrival;
}

void tl_collective_arrive(struct tl_ranks *ranks, const struct tl_call *call)
{
    const struct tl_end *end = &call->end;
    arrive(ranks, end->key_json, call->group, call->inferred, call->is_rooted,
           (struct arrival){end->track->source, end->name, end->step, end->ts, end->dur});
}

void tl_collective_read(struct tl_ranks *ranks, struct tl_fields *fields)
{
    struct tl_str key = tl_field_json(fields, "key"), id = tl_field_text(fields, "group"),
                  name = tl_field_text(fields, "name"), sources = tl_field_json(fields, "sources"),
                  starts = tl_field_json(fields, "starts"), durs = tl_field_json(fields, "durs");
    const struct tl_group *group =
        id.p ? tl_table_get(&ranks->groups, id, sizeof *group, NULL) : NULL;
    for (struct tl_str source; key.p && tl_next_item(&sources, &source);) {
        int64_t ts = tl_next_int(&starts, TL_NONE), dur = tl_next_int(&durs, 0);
        if ((source = tl_value_text(fields, source)).p && ts >= -TL_LATEST / 2 &&
            ts <= TL_LATEST / 2 && (uint64_t)dur <= TL_LATEST / 2)
            arrive(ranks, key, group, tl_field_true(fields, "inferred"),
                   tl_field_true(fields, "rooted"),
                   (struct arrival){tl_catalog_source(ranks->catalog, source),
                                    name.p ? tl_catalog_name(ranks->catalog, name) : NULL,
                                    tl_field_int(fields, "step", TL_NONE), ts, dur});
    }
}

static int by_source(const void *a, const void *b)
{
    const struct arrival *x = a, *y = b;
    int order = TL_ORDER(x->source->rank, y->source->rank);
    order = order ? order : tl_str_compare(x->source->id.text, y->source->id.text);
    return order ? order : TL_ORDER(x->ts, y->ts);
}

static int by_first_arrival(const void *a, const void *b)
{
    const struct collective *x = *(void *const *)a, *y = *(void *const *)b;
    int order = TL_ORDER(x->arrivals.at->ts, y->arrivals.at->ts);
    return order ? order : tl_str_compare(x->key.text, y->key.text);
}

/* On the clock of `first`. */
static __int128 start_of(const struct arrival *arrival, const struct arrival *first,
                         const struct tl_clocks *clocks)
{
    return (__int128)arrival->source->origin - first->source->origin + arrival->ts +
           tl_clocks_correction(clocks, first->source, arrival->source);
}

/* The last to start. If one rank seems to finish before another starts, the clocks cannot be
 * trusted; all finish together, so the one that spent the least time came last. Neither holds for
 * a rooted one. */
static void put_last(struct tl_buf *out, const struct collective *collective,
                     const struct tl_clocks *clocks)
{
    const struct arrival *first = collective->arrivals.at, *last = first, *shortest = first;
    __int128 first_end = start_of(first, first, clocks) + first->dur, wait = 0;
    TL_EACH (arrival, collective->arrivals) {
        __int128 start = start_of(arrival, first, clocks);
        last = start > start_of(last, first, clocks) ? arrival : last;
        shortest = arrival->dur < shortest->dur ? arrival : shortest;
        first_end = TL_MIN(first_end, start + arrival->dur);
    }
    __int128 last_start = start_of(last, first, clocks);
    bool by_clock = last_start <= first_end || collective->is_rooted;
    if (!by_clock && collective->inferred) /* or they were not one operation */
        return;
    TL_EACH (arrival, collective->arrivals) {
        __int128 lead =
            by_clock ? last_start - start_of(arrival, first, clocks) : arrival->dur - shortest->dur;
        wait += lead <= arrival->dur ? lead : 0; /* or it had finished, and did not wait */
    }
    tl_put_text(out, "last", (by_clock ? last : shortest)->source->id.text);
    tl_put_exact(out, "wait", wait);
}

static void put_arrivals(struct tl_buf *out, const struct collective *collective)
{
    tl_put_json(out, "key", collective->key.text);
    tl_put_open(out, "sources", '[');
    TL_EACH (arrival, collective->arrivals)
        tl_put_text(out, NULL, arrival->source->id.text);
    tl_put_close(out, ']');
    for (int durs = 0; durs < 2; durs++) {
        tl_put_open(out, durs ? "durs" : "starts", '[');
        TL_EACH (arrival, collective->arrivals)
            tl_put_int(out, NULL, durs ? arrival->dur : arrival->ts);
        tl_put_close(out, ']');
    }
}

static bool is_chosen(struct tl_ranks *ranks, const struct collective *collective)
{
    TL_EACH (arrival, collective->arrivals)
        if (tl_rank_of(ranks, arrival->source)->is_chosen)
            return tl_step_is_chosen(ranks, collective->arrivals.at->step);
    return false;
}

void tl_collectives_write(struct tl_ranks *ranks, const struct tl_clocks *clocks,
                          struct tl_buf *out)
{
    TL_VEC(void *) chosen = {0};
    TL_EACH (entry, ranks->collectives.all) {
        struct collective *collective = *entry;
        TL_SORT(collective->arrivals, by_source);
        if (is_chosen(ranks, collective))
            *TL_APPEND(chosen) = collective;
    }
    TL_SORT(chosen, by_first_arrival);
    TL_EACH (entry, chosen) {
        const struct collective *collective = *entry;
        const struct arrival *first = collective->arrivals.at;
        tl_record_open(out, "collective");
        tl_put_text(out, "group", collective->group ? collective->group->text : TL_NO_STR);
        tl_put_int(out, "step", first->step);
        tl_put_text(out, "name", first->name ? first->name->text : TL_NO_STR);
        tl_put_int(out, "count", (int64_t)collective->arrivals.n);
        if (collective->inferred)
            tl_put_bool(out, "inferred", true);
        if (collective->is_rooted)
            tl_put_bool(out, "rooted", true);
        if (collective->arrivals.n > 1)
            put_last(out, collective, clocks);
        put_arrivals(out, collective);
        tl_record_close(out);
    }
    free(chosen.at);
}

void tl_collectives_free(struct tl_ranks *ranks)
{
    TL_EACH (collective, ranks->collectives.all)
        free(((struct collective *)*collective)->arrivals.at);
    tl_table_free(&ranks->collectives);
}
