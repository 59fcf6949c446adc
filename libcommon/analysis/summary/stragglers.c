/* The findings about one source's share of a graph: a source that a node holds back, and an
 * activation that never returned. */
#include "analysis/finding.h"
#include "analysis/summary/stats.h"
#include "base/units.h"
#include "stream/labels.h"
#include "stream/nodes.h"

/* Times are wall time, so a thread that the system sets aside once or twice looks slow. An excess
 * counts if it is more than that could explain. */
enum { FORGIVEN_ACTIVATIONS = 2, LEAST_EXCESS_NS = 1000000, LONGEST_PAUSE_NS = 100000000 };
#define NODE_RATIO 2.0   /* to the others' mean time in that node */
#define NODE_SHARE 0.15  /* the node's excess, of the source's work */
#define SOURCE_RATIO 1.1 /* the source's work, to the others' mean, when one node explains it */
#define SOURCE_RATIO_ALONE 1.5

struct run {
    struct tl_key name;
    int64_t sources, work;
    const struct tl_stat *slowest, *stuck;
    double excess;
    int64_t stuck_sources;
};

struct totals {
    int64_t *by_source, *by_node;
    const struct tl_stat **open_by_source; /* the innermost */
    struct tl_table runs;
};

static struct run *run_of(struct totals *totals, const struct tl_source *source)
{
    return tl_table_get(&totals->runs, source->run.p ? source->run : TL_STR(""), sizeof(struct run),
                        NULL);
}

static double mean_of_others(int64_t all, int64_t own, const struct run *run)
{
    return (double)(all - own) / (double)(run->sources - 1);
}

static int depth_of(const struct tl_node *node)
{
    int depth = 0;
    while ((node = node->parent))
        depth++;
    return depth;
}

static void add_stat(struct totals *totals, const struct tl_stat *stat)
{
    int64_t *work = &totals->by_source[stat->source->id.index], more = tl_group_work(stat);
    struct run *run = run_of(totals, stat->source);
    run->sources += !*work && more > 0;
    run->work += more;
    *work += more;
    totals->by_node[stat->node->id.index] += more;
    const struct tl_stat **open = &totals->open_by_source[stat->source->id.index];
    if (!stat->open)
        return;
    int order = *open ? depth_of(stat->node) - depth_of((*open)->node) : 1;
    if (order > 0 || (order == 0 && tl_stat_sorts_first(stat, *open)))
        *open = stat;
}

static void weigh(struct totals *totals, const struct tl_stat *stat)
{
    struct run *run = run_of(totals, stat->source);
    if (totals->open_by_source[stat->source->id.index] == stat &&
        (!run->stuck_sources++ || tl_stat_sorts_first(stat, run->stuck)))
        run->stuck = stat;
    if (run->sources < 2 || tl_node_is_scope(stat->node))
        return;
    int64_t own = tl_group_work(stat), work = totals->by_source[stat->source->id.index];
    double usual = mean_of_others(totals->by_node[stat->node->id.index], own, run);
    double usual_work = mean_of_others(run->work, work, run), excess = (double)own - usual;
    bool beyond_pauses =
        excess >= LONGEST_PAUSE_NS ||
        excess - FORGIVEN_ACTIVATIONS * (double)stat->durations.max >= LEAST_EXCESS_NS;
    bool by_this_node = beyond_pauses && (double)own >= NODE_RATIO * usual &&
                        excess >= NODE_SHARE * (double)work &&
                        (double)work >= SOURCE_RATIO * usual_work;
    bool throughout = (double)work >= SOURCE_RATIO_ALONE * usual_work &&
                      (double)work - usual_work >= LONGEST_PAUSE_NS;
    if ((by_this_node || throughout) &&
        (excess > run->excess ||
         (excess == run->excess && run->slowest && tl_stat_sorts_first(stat, run->slowest)))) {
        run->slowest = stat;
        run->excess = excess;
    }
}

static struct tl_finding about(const struct tl_stat *stat, const char *kind, int weight)
{
    return (struct tl_finding){TL_SUMMARY_STAGE, kind,       weight,
                               stat->source,     stat->node, .name = stat->node->name};
}

/* "Worker 2" reads better at the start of a sentence than "worker2". */
static char *name_source(const struct tl_catalog *catalog, const struct tl_source *source)
{
    struct tl_str label = tl_source_label(catalog, source);
    const size_t digits_at = strlen("worker");
    if (tl_str_starts(label, "worker") && source->rank != TL_NONE &&
        tl_value_int(tl_str_after(label, digits_at), TL_NONE) == source->rank)
        return tl_format("worker %.*s", TL_STR_ARG(tl_str_after(label, digits_at)));
    return tl_format("%s", tl_quoted(label).text);
}

static void write_straggler(struct tl_buf *out, const struct tl_catalog *catalog,
                            const struct totals *totals, const struct run *run)
{
    const struct tl_stat *stat = run->slowest;
    int64_t own = tl_group_work(stat), work = totals->by_source[stat->source->id.index];
    struct tl_finding finding = about(stat, "straggler", TL_WEIGHT_CULPRIT);
    char *source = name_source(catalog, stat->source);
    tl_finding_write(out, &finding,
                     "The straggler is %s: it spends %s in %s where the others average %s, and is "
                     "busy for %s against their %s.",
                     source, tl_show_time((double)own).text,
                     tl_quoted(tl_node_label(stat->node)).text,
                     tl_show_time((double)own - run->excess).text, tl_show_time((double)work).text,
                     tl_show_time(mean_of_others(run->work, work, run)).text);
    free(source);
}

static void write_stuck(struct tl_buf *out, const struct tl_catalog *catalog, const struct run *run)
{
    const struct tl_stat *stat = run->stuck;
    struct tl_finding finding = about(stat, "unfinished", TL_WEIGHT_WARNING);
    char *source = name_source(catalog, stat->source);
    char *others =
        tl_format("; nor did one on %s other%s", tl_show_count(run->stuck_sources - 1).text,
                  tl_plural(run->stuck_sources - 1));
    tl_finding_write(out, &finding,
                     "An activation of %s on %s never returned before the log ended, after %s that "
                     "did%s.",
                     tl_quoted(tl_node_label(stat->node)).text, source,
                     tl_show_count(stat->durations.count).text,
                     run->stuck_sources > 1 ? others : "");
    free(others);
    free(source);
}

static void write_findings(void *state, struct tl_buf *out)
{
    const struct tl_summary_context *context = *(struct tl_summary_context **)state;
    const struct tl_catalog *catalog = context->catalog;
    struct totals totals = {.by_source = tl_alloc(catalog->sources.all.n * sizeof(int64_t)),
                            .by_node = tl_alloc(catalog->nodes.all.n * sizeof(int64_t)),
                            .open_by_source =
                                tl_alloc(catalog->sources.all.n * sizeof(struct tl_stat *))};
    for (int pass = 0; pass < 2; pass++)
        TL_EACH (stat, context->stats->groups)
            if (stat->by == TL_BY_NODE_SOURCE)
                (pass ? weigh : add_stat)(&totals, stat);
    void **runs = tl_table_sorted(&totals.runs);
    for (size_t i = 0; i < totals.runs.all.n; i++) {
        const struct run *run = runs[i];
        if (run->slowest)
            write_straggler(out, catalog, &totals, run);
        if (run->stuck)
            write_stuck(out, catalog, run);
    }
    free(runs);
    free(totals.by_source);
    free(totals.by_node);
    free(totals.open_by_source);
    tl_table_free(&totals.runs);
}

static void start(void *state, struct tl_summary_context *context)
{
    *(struct tl_summary_context **)state = context;
}

const struct tl_fold tl_fold_stragglers = {
    .size = sizeof(struct tl_summary_context *), .start = start, .write = write_findings};
