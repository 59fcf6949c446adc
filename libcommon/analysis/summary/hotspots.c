/* The findings that any trace can have: where the time goes, and what never ended. */
#include "analysis/finding.h"
#include "analysis/summary/stats.h"
#include "base/units.h"
#include "stream/labels.h"

struct ranking {
    const struct tl_stat *top;
    int64_t top_amount, sum;
};

static void start(void *state, struct tl_summary_context *context)
{
    *(struct tl_summary_context **)state = context;
}

static void rank(struct ranking *ranking, const struct tl_stat *stat, int64_t amount)
{
    if (amount <= 0)
        return;
    ranking->sum += amount;
    if (amount > ranking->top_amount ||
        (amount == ranking->top_amount && tl_stat_sorts_first(stat, ranking->top))) {
        ranking->top = stat;
        ranking->top_amount = amount;
    }
}

static struct tl_finding about(const struct tl_stat *stat, const char *kind, int weight)
{
    bool is_node = stat->by == TL_BY_NODE;
    return (struct tl_finding){TL_SUMMARY_STAGE, kind, weight, .node = is_node ? stat->node : NULL,
                               .name = is_node ? stat->node->name : stat->name->text};
}

static struct tl_quoted subject(const struct tl_stat *stat)
{
    return tl_quoted(stat->by == TL_BY_NODE ? tl_node_label(stat->node) : stat->name->text);
}

static void write_hotspot(struct tl_buf *out, const struct ranking *ranking, const char *where,
                          int weight)
{
    const struct tl_stat *stat = ranking->top;
    if (!stat)
        return;
    struct tl_finding finding = about(stat, "hotspot", weight);
    tl_finding_write(out, &finding,
                     "%s takes the most time%s: %s of its own in %s call%s, %s of all work%s.",
                     subject(stat).text, where, tl_show_time((double)ranking->top_amount).text,
                     tl_show_count(stat->durations.count).text, tl_plural(stat->durations.count),
                     tl_show_percent((double)ranking->top_amount, (double)ranking->sum).text,
                     *where ? " there" : "");
}

static void write_unfinished(struct tl_buf *out, const struct ranking *ranking)
{
    if (!ranking->top)
        return;
    struct tl_finding finding = about(ranking->top, "unfinished", TL_WEIGHT_NOTE);
    if (ranking->sum == 1)
        tl_finding_write(out, &finding, "%s never ended, so its time is in no total.",
                         subject(ranking->top).text);
    else
        tl_finding_write(out, &finding,
                         "%s spans never ended, %s of them %s; their time is in no total.",
                         tl_show_count(ranking->sum).text, tl_show_count(ranking->top_amount).text,
                         subject(ranking->top).text);
}

static void write_findings(void *state, struct tl_buf *out)
{
    const struct tl_summary_context *context = *(struct tl_summary_context **)state;
    struct ranking threads = {0}, devices = {0}, nodes = {0}, open = {0};
    TL_EACH (stat, context->stats->groups) {
        if (!(stat->activities & 1 << TL_WORK))
            continue;
        if (stat->by == TL_BY_NODE) {
            rank(&nodes, stat, tl_group_work(stat));
        } else if (stat->by == TL_BY_NAME && tl_track_does_work(stat->kind)) {
            rank(stat->kind == TL_TRACK_DEVICE ? &devices : &threads, stat, tl_group_work(stat));
            rank(&open, stat, stat->open);
        }
    }
    /* Where most of the work is a graph's, its node says more than a name that many share. */
    if (nodes.sum > threads.sum / 2)
        threads = (struct ranking){nodes.top, nodes.top_amount, TL_MAX(threads.sum, nodes.sum)};
    write_hotspot(out, &devices, " on devices", TL_WEIGHT_HOTSPOT + 1);
    write_hotspot(out, &threads, devices.top ? " on the host" : "", TL_WEIGHT_HOTSPOT);
    write_unfinished(out, &open);
}

/* Earlier findings are dropped, since all are drawn afresh from the merged results. */
const struct tl_fold tl_fold_hotspots = {.size = sizeof(struct tl_summary_context *),
                                         .start = start,
                                         .result_type = "finding",
                                         .write = write_findings};
