/* `program`, `worker` and `dataflow`: what a dataflow program is made of, and how long its parts
 * lived. They come from declarations and statistics, so earlier results are just dropped. */
#include "analysis/summary/stats.h"
#include "base/json_write.h"
#include "stream/nodes.h"

enum { DECLARED = 1, ARRANGED = 2 };
enum count {
    DATAFLOWS,
    SCOPES,
    OPERATORS,
    CHANNELS,
    EDGES,
    ARRANGEMENTS,
    LOST_OPERATORS,
    LOST_CHANNELS,
    COUNTS
};
static const char *const count_names[COUNTS] = {"dataflows",
                                                "scopes",
                                                "operators",
                                                "channels",
                                                "edges",
                                                "arrangements",
                                                "undeclared_operators",
                                                "undeclared_channels"};

struct life {
    const struct tl_node *node;
    int64_t created, dropped;
};

/* One source, or several taken together. */
struct worker {
    const struct tl_source *source;
    TL_VEC(uint8_t) nodes, edges; /* flags, by index in the catalog */
    TL_VEC(struct life *) lives;  /* of its dataflows */
    int64_t events, runtime, busy, parked;
};

struct programs {
    struct tl_summary_context *context;
    TL_VEC(struct worker) workers; /* by source */
    struct tl_map lives;           /* by source and node */
};

static void start(void *state, struct tl_summary_context *context)
{
    ((struct programs *)state)->context = context;
}

static void note_life(struct programs *programs, struct worker *worker, const struct tl_node *node,
                      const struct tl_fields *fields)
{
    uint64_t key = tl_map_key(worker->source->id.index, node->id.index);
    struct life *life = tl_map_get(&programs->lives, key);
    if (!life) {
        life = *TL_APPEND(worker->lives) = tl_alloc(sizeof *life);
        *life = (struct life){node, TL_NONE, TL_NONE};
        tl_map_put(&programs->lives, key, life);
    }
    life->created = tl_field_int(fields, "created", life->created);
    life->dropped = tl_field_int(fields, "dropped", life->dropped);
}

static void notice(void *state, const struct tl_record *record)
{
    struct programs *programs = state;
    struct tl_catalog *catalog = programs->context->catalog;
    bool is_node = tl_str_is(record->type, "node"), is_edge = tl_str_is(record->type, "edge");
    if (!is_node && !is_edge && !tl_str_is(record->type, "info"))
        return;
    struct tl_fields *fields = tl_reader_fields(programs->context->reader);
    const struct tl_source *source = fields ? tl_field_source(catalog, fields, "source") : NULL;
    if (!source)
        return;
    struct worker *worker = TL_SLOT(programs->workers, source->id.index);
    worker->source = source;
    const struct tl_node *node = is_node ? tl_field_node(catalog, fields, "node") : NULL;
    struct tl_str edge = is_edge ? tl_field_text(fields, "edge") : TL_NO_STR;
    if (node) {
        *TL_SLOT(worker->nodes, node->id.index) |=
            DECLARED | (tl_field_true(fields, "arranged") ? ARRANGED : 0);
        if (tl_str_is(node->kind, "dataflow"))
            note_life(programs, worker, node, fields);
    } else if (edge.p) {
        size_t index = tl_catalog_edge(catalog, edge)->id.index;
        *TL_SLOT(worker->edges, index) = DECLARED;
    } else if (tl_field_is(fields, "section", "events")) {
        worker->events += tl_field_int(fields, "value", 0);
    }
}

static void count_node(int64_t *counts, const struct tl_node *node, uint8_t flags)
{
    counts[ARRANGEMENTS] += (flags & ARRANGED) != 0;
    counts[DATAFLOWS] += tl_str_is(node->kind, "dataflow");
    counts[SCOPES] += tl_str_is(node->kind, "scope");
    counts[OPERATORS] += tl_str_is(node->kind, "operator");
    counts[LOST_OPERATORS] += !node->kind.p;
}

/* A channel runs from operator to operator; each boundary it crosses adds an edge. */
static void count_edge(int64_t *counts, const struct tl_edge *edge)
{
    bool is_lost = edge->from_port == TL_NONE && !edge->from && !edge->to;
    counts[is_lost ? LOST_CHANNELS : EDGES]++;
    counts[CHANNELS] += edge->to && !tl_node_is_scope(edge->to);
}

/* Adds each part to `whole`, and to its dataflow's counts unless `by_root` is NULL. */
static void count_parts(const struct tl_catalog *catalog, const struct worker *worker,
                        int64_t *whole, int64_t (*by_root)[COUNTS])
{
    for (size_t i = 0; i < worker->nodes.n; i++) {
        const struct tl_node *node = catalog->nodes.all.at[i];
        if (!worker->nodes.at[i])
            continue;
        count_node(whole, node, worker->nodes.at[i]);
        if (by_root)
            count_node(by_root[tl_node_root(node)->id.index], node, worker->nodes.at[i]);
    }
    for (size_t i = 0; i < worker->edges.n; i++) {
        const struct tl_edge *edge = catalog->edges.all.at[i];
        if (!worker->edges.at[i])
            continue;
        count_edge(whole, edge);
        if (by_root && edge->to)
            count_edge(by_root[tl_node_root(edge->to)->id.index], edge);
    }
}

static void put_figures(struct tl_buf *out, const int64_t *counts, const struct worker *worker)
{
    for (int i = 0; i < COUNTS; i++)
        tl_put_int(out, count_names[i], counts[i]);
    tl_put_int(out, "events", worker->events);
    tl_put_int(out, "runtime", worker->runtime);
    tl_put_int(out, "busy", worker->busy);
    tl_put_int(out, "parked", worker->parked);
}

static int by_node(const void *a, const void *b)
{
    return tl_node_compare((*(struct life *const *)a)->node, (*(struct life *const *)b)->node);
}

static void open_dataflow(struct tl_buf *out, const struct tl_node *node)
{
    tl_record_open(out, "dataflow");
    tl_put_text(out, "node", node->id.text);
    tl_put_text(out, "name", node->name);
}

static int64_t lifespan_of(const struct life *life)
{
    return life->created == TL_NONE || life->dropped == TL_NONE ? TL_NONE
                                                                : life->dropped - life->created;
}

/* `lifespans` gathers each dataflow's longest. */
static void write_worker(struct tl_buf *out, const struct tl_catalog *catalog,
                         struct worker *worker, int64_t *lifespans)
{
    int64_t counts[COUNTS] = {0};
    count_parts(catalog, worker, counts, NULL);
    tl_record_open(out, "worker");
    tl_put_text(out, "source", worker->source->id.text);
    put_figures(out, counts, worker);
    tl_record_close(out);
    TL_SORT(worker->lives, by_node);
    TL_EACH (entry, worker->lives) {
        const struct life *life = *entry;
        open_dataflow(out, life->node);
        tl_put_text(out, "source", worker->source->id.text);
        tl_put_int(out, "created", life->created);
        tl_put_int(out, "dropped", life->dropped);
        tl_put_int(out, "lifespan", lifespan_of(life));
        tl_record_close(out);
        lifespans[life->node->id.index] =
            TL_MAX(lifespans[life->node->id.index], lifespan_of(life));
    }
}

static void add_worker(struct worker *all, const struct worker *worker)
{
    for (size_t i = 0; i < worker->nodes.n; i++)
        *TL_SLOT(all->nodes, i) |= worker->nodes.at[i];
    for (size_t i = 0; i < worker->edges.n; i++)
        *TL_SLOT(all->edges, i) |= worker->edges.at[i];
    all->events += worker->events;
    all->runtime = TL_MAX(all->runtime, worker->runtime);
    all->busy += worker->busy;
    all->parked += worker->parked;
}

static void write_run(struct tl_buf *out, const struct tl_catalog *catalog, struct worker **workers,
                      size_t count)
{
    struct worker all = {0};
    int64_t counts[COUNTS] = {0},
            (*by_root)[COUNTS] = tl_alloc(catalog->nodes.all.n * sizeof counts);
    int64_t *lifespans = tl_alloc(catalog->nodes.all.n * sizeof *lifespans);
    for (size_t i = 0; i < count; i++) {
        write_worker(out, catalog, workers[i], lifespans);
        add_worker(&all, workers[i]);
    }
    count_parts(catalog, &all, counts, by_root);
    const struct tl_node **nodes = tl_nodes_in_order(catalog);
    for (const struct tl_node **node = nodes; *node; node++) {
        size_t index = (*node)->id.index;
        if (!by_root[index][DATAFLOWS])
            continue;
        open_dataflow(out, *node);
        for (int i = SCOPES; i <= ARRANGEMENTS; i++)
            tl_put_int(out, count_names[i], by_root[index][i]);
        tl_put_int(out, "lifespan", lifespans[index] ? lifespans[index] : TL_NONE);
        tl_record_close(out);
    }
    tl_record_open(out, "program");
    tl_put_text(out, "run", workers[0]->source->run);
    tl_put_int(out, "workers", (int64_t)count);
    put_figures(out, counts, &all);
    tl_record_close(out);
    free(nodes);
    free(lifespans);
    free(by_root);
    free(all.nodes.at);
    free(all.edges.at);
}

static void gather_times(struct programs *programs)
{
    TL_EACH (worker, programs->workers) {
        worker->busy = worker->parked = 0;
        worker->runtime = worker->source ? tl_source_length(worker->source) : 0;
    }
    TL_EACH (stat, programs->context->stats->groups) {
        if (stat->by != TL_BY_TRACK || stat->track->source->id.index >= programs->workers.n)
            continue;
        struct worker *worker = &programs->workers.at[stat->track->source->id.index];
        worker->busy += stat->busy;
        worker->parked += stat->idle;
    }
}

static bool runs_dataflows(const struct tl_catalog *catalog, const struct worker *worker)
{
    int64_t counts[COUNTS] = {0};
    count_parts(catalog, worker, counts, NULL);
    return counts[DATAFLOWS] || counts[OPERATORS] || counts[ARRANGEMENTS];
}

static int by_run_and_rank(const void *a, const void *b)
{
    const struct tl_source *x = (*(struct worker *const *)a)->source;
    const struct tl_source *y = (*(struct worker *const *)b)->source;
    int order = tl_str_compare(x->run, y->run);
    order = order ? order : TL_ORDER(x->rank, y->rank);
    return order ? order : tl_str_compare(x->id.text, y->id.text);
}

static void write_programs(void *state, struct tl_buf *out)
{
    struct programs *programs = state;
    const struct tl_catalog *catalog = programs->context->catalog;
    TL_VEC(struct worker *) workers = {0};
    gather_times(programs);
    TL_EACH (worker, programs->workers)
        if (runs_dataflows(catalog, worker))
            *TL_APPEND(workers) = worker;
    TL_SORT(workers, by_run_and_rank);
    for (size_t first = 0, end = 1; first < workers.n; first = end++) {
        while (end < workers.n &&
               tl_str_eq(workers.at[end]->source->run, workers.at[first]->source->run))
            end++;
        write_run(out, catalog, workers.at + first, end - first);
    }
    free(workers.at);
}

static void release(void *state)
{
    struct programs *programs = state;
    TL_EACH (worker, programs->workers) {
        TL_EACH (life, worker->lives)
            free(*life);
        free(worker->lives.at);
        free(worker->nodes.at);
        free(worker->edges.at);
    }
    free(programs->workers.at);
    tl_map_free(&programs->lives);
}

const struct tl_fold tl_fold_programs = {
    .size = sizeof(struct programs),
    .start = start,
    .notice = notice,
    .redrawn_types = (const char *const[]){"program", "worker", "dataflow", NULL},
    .write = write_programs,
    .free = release};
