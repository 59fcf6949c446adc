/* A message from A to B with raw latency L demands offset(A) - offset(B) <= L. These are difference
 * constraints, so shortest paths from one source of each connected set give every other source's
 * highest and lowest possible offset. */
#include "analysis/flows/clocks.h"

#include "analysis/finding.h"
#include "base/json_write.h"
#include "base/units.h"
#include "stream/labels.h"

#define UNBOUNDED INT64_MAX

struct tl_bound {
    const struct tl_source *from, *to;
    int64_t least;
    uint32_t reference;
};

struct solver {
    struct tl_clocks *clocks;
    uint32_t *references; /* by source: a union-find whose roots are first by name */
    int64_t *above, *below, *offsets;
    /* The connected set in hand. */
    struct tl_bound **bounds;
    size_t count;
    int64_t slack;
};

void tl_clocks_bound(struct tl_clocks *clocks, const struct tl_source *from,
                     const struct tl_source *to, int64_t latency)
{
    uint64_t key = tl_map_key(from->id.index, to->id.index);
    struct tl_bound *bound = tl_map_get(&clocks->bounds, key);
    if (!bound) {
        bound = *TL_APPEND(clocks->all) = tl_arena_alloc(&clocks->arena, sizeof *bound);
        *bound = (struct tl_bound){.from = from, .to = to, .least = latency};
        tl_map_put(&clocks->bounds, key, bound);
        TL_SLOT(clocks->by_source, from->id.index)->source = from;
        TL_SLOT(clocks->by_source, to->id.index)->source = to;
    }
    bound->least = TL_MIN(bound->least, latency);
}

static uint32_t reference_of(struct solver *solver, uint32_t source)
{
    uint32_t *references = solver->references;
    while (references[source] != source)
        source = references[source] = references[references[source]];
    return source;
}

/* Lowers `values` until value(from) <= value(to) + least holds throughout, or with `reversed` the
 * same for the opposite direction. False if that never settles. */
static bool relax(const struct solver *solver, int64_t *values, bool reversed)
{
    size_t rounds = TL_MIN(solver->count + 1, solver->clocks->by_source.n) + 1;
    for (bool changed = true; changed;) {
        if (rounds-- == 0)
            return false;
        changed = false;
        for (size_t i = 0; i < solver->count; i++) {
            const struct tl_bound *bound = solver->bounds[i];
            int64_t *lowered = &values[(reversed ? bound->to : bound->from)->id.index];
            int64_t other = values[(reversed ? bound->from : bound->to)->id.index];
            if (other != UNBOUNDED && other + bound->least + solver->slack < *lowered) {
                *lowered = other + bound->least + solver->slack;
                changed = true;
            }
        }
    }
    return true;
}

static void fill(const struct solver *solver, int64_t *values, int64_t value)
{
    for (size_t i = 0; i < solver->count; i++)
        values[solver->bounds[i]->from->id.index] = values[solver->bounds[i]->to->id.index] = value;
    values[solver->bounds[0]->reference] = 0;
}

/* Clocks that may agree are left alone; others meet in the middle of what is possible. */
static int64_t likeliest(int64_t above, int64_t below)
{
    if (above >= 0 && below >= 0)
        return 0;
    return above == UNBOUNDED ? -below : below == UNBOUNDED ? above : (above - below) >> 1;
}

static void choose(struct solver *solver, const struct tl_source *source)
{
    uint32_t index = source->id.index;
    solver->offsets[index] = likeliest(solver->above[index], solver->below[index]);
}

static void settle(struct solver *solver, const struct tl_source *source, int64_t reference_offset)
{
    uint32_t index = source->id.index;
    int64_t above = solver->above[index], below = solver->below[index];
    int64_t offset = solver->offsets[index] - reference_offset;
    bool is_bounded = above != UNBOUNDED && below != UNBOUNDED;
    solver->clocks->by_source.at[index] = (struct tl_clock){
        source, offset,
        is_bounded ? TL_MAX(above - offset, below + offset) + solver->slack : TL_NONE,
        solver->slack > 0};
}

static void solve_set(struct solver *solver)
{
    enum { FIRST_SLACK_NS = 1000 };
    for (solver->slack = 0; solver->slack < TL_LATEST / 4;
         solver->slack = TL_MAX(4 * solver->slack, FIRST_SLACK_NS)) {
        fill(solver, solver->offsets, 0);
        if (relax(solver, solver->offsets, false))
            break;
    }
    fill(solver, solver->above, UNBOUNDED);
    fill(solver, solver->below, UNBOUNDED);
    relax(solver, solver->above, false);
    relax(solver, solver->below, true);
    for (size_t i = 0; i < solver->count; i++) {
        choose(solver, solver->bounds[i]->from);
        choose(solver, solver->bounds[i]->to);
    }
    relax(solver, solver->offsets, false);
    int64_t reference_offset = solver->offsets[solver->bounds[0]->reference];
    for (size_t i = 0; i < solver->count; i++) {
        settle(solver, solver->bounds[i]->from, reference_offset);
        settle(solver, solver->bounds[i]->to, reference_offset);
    }
}

static int by_reference(const void *a, const void *b)
{
    return TL_ORDER((*(struct tl_bound *const *)a)->reference,
                    (*(struct tl_bound *const *)b)->reference);
}

void tl_clocks_solve(struct tl_clocks *clocks)
{
    size_t sources = clocks->by_source.n;
    int64_t *values = tl_alloc(3 * sources * sizeof *values);
    struct solver solver = {.clocks = clocks,
                            .references = tl_alloc(sources * sizeof(uint32_t)),
                            .above = values,
                            .below = values + sources,
                            .offsets = values + 2 * sources};
    for (uint32_t i = 0; i < sources; i++)
        solver.references[i] = i;
    TL_EACH (bound, clocks->all) {
        uint32_t a = reference_of(&solver, (*bound)->from->id.index),
                 b = reference_of(&solver, (*bound)->to->id.index);
        bool a_first = tl_str_compare(clocks->by_source.at[a].source->id.text,
                                      clocks->by_source.at[b].source->id.text) < 0;
        solver.references[a_first ? b : a] = a_first ? a : b;
    }
    TL_EACH (bound, clocks->all)
        (*bound)->reference = reference_of(&solver, (*bound)->from->id.index);
    TL_SORT(clocks->all, by_reference);
    for (size_t start = 0; start < clocks->all.n; start += solver.count) {
        solver.bounds = &clocks->all.at[start];
        for (solver.count = 1; start + solver.count < clocks->all.n &&
                               by_reference(solver.bounds, solver.bounds + solver.count) == 0;)
            solver.count++;
        solve_set(&solver);
    }
    free(solver.references);
    free(values);
}

static const struct tl_clock *clock_of(const struct tl_clocks *clocks,
                                       const struct tl_source *source)
{
    static const struct tl_clock alone;
    return source->id.index < clocks->by_source.n ? &clocks->by_source.at[source->id.index]
                                                  : &alone;
}

int64_t tl_clocks_correction(const struct tl_clocks *clocks, const struct tl_source *from,
                             const struct tl_source *to)
{
    return from == to ? 0 : clock_of(clocks, to)->offset - clock_of(clocks, from)->offset;
}

void tl_clocks_write(const struct tl_clocks *clocks, const struct tl_catalog *catalog,
                     const char *stage, struct tl_buf *out)
{
    void **sources = tl_table_sorted(&catalog->sources);
    const struct tl_clock *worst = NULL;
    for (size_t i = 0; i < catalog->sources.all.n; i++) {
        const struct tl_clock *clock = clock_of(clocks, sources[i]);
        if (!clock->source)
            continue;
        tl_record_open(out, "clock");
        tl_put_text(out, "source", clock->source->id.text);
        tl_put_exact(out, "offset", clock->offset);
        tl_put_int(out, "error", clock->error);
        tl_record_close(out);
        if (clock->drifts && (!worst || clock->error > worst->error))
            worst = clock;
    }
    if (worst)
        tl_finding_write(
            out,
            &(struct tl_finding){stage, "clock_drift", TL_WEIGHT_NOTE, .source = worst->source},
            "No constant offset makes every message arrive after it was sent, so the clock of %.*s "
            "drifts; latencies between sources may be off by %s.",
            TL_STR_ARG(tl_source_label(catalog, worst->source)),
            tl_show_time((double)TL_MAX(worst->error, 0)).text);
    free(sources);
}

void tl_clocks_free(struct tl_clocks *clocks)
{
    tl_map_free(&clocks->bounds);
    free(clocks->all.at);
    free(clocks->by_source.at);
    tl_arena_free(&clocks->arena);
}
