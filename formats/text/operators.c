/* The nodes of a graph: ranked by time, ranked by what they hold, and as a tree. */
#include "base/units.h"
#include "stream/labels.h"
#include "stream/node_results.h"
#include "stream/nodes.h"
#include "text/report.h"

enum { DEEPEST_SHOWN = 32, TREE_ROWS_PER_TOP = 4 };

static void put_identity(struct tl_grid *grid, const struct tl_node *node)
{
    tl_cell_text(grid, node->producer_id);
    tl_cell_text(grid, node->addr);
}

/* Sources need not peak together, so the extremes for several are only sums of each one's own. */
static bool sizes_are_summed(const struct tl_node_results *nodes)
{
    return nodes->catalog->sources.all.n > 1;
}

static void write_ranking(struct tl_report *report, const struct tl_node_results *nodes,
                          const char *noun)
{
    enum { MAYBE = TL_COLUMN_OPTIONAL };
    const char *size = sizes_are_summed(nodes) ? "summed peak" : "max size";
    const struct tl_column columns[] = {
        {"self", 0},        {"share", 0},       {"total", 0},       {"count", 0},
        {"skew", MAYBE},    {"slowest", MAYBE}, {"mean", MAYBE},    {"max", MAYBE},
        {"min", MAYBE},     {"in", MAYBE},      {"out", MAYBE},     {size, MAYBE},
        {"batches", MAYBE}, {"id", MAYBE},      {"address", MAYBE}, {"name", TL_COLUMN_TEXT}};
    struct tl_fields *stat = &report->fields;
    struct tl_rows rows = {0};
    int64_t all_work = 0;
    for (size_t at = 0; tl_report_next(report, "stat by node", &at);) {
        if (tl_node_result_of(nodes, stat, "node")) {
            all_work += tl_report_work(report);
            tl_report_choose(report, &rows, at, tl_report_rank(report));
        }
    }
    if (rows.n)
        tl_page_heading(&report->page, "%ss by time", noun);
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        const struct tl_node_result *result = tl_node_result_of(nodes, stat, "node");
        bool is_shared = nodes->catalog->sources.all.n > 1 && tl_field_json(stat, "skew").p;
        tl_cell_time(&grid, tl_report_work(report));
        tl_cell_share(&grid, tl_report_work(report), all_work);
        tl_report_time(report, &grid, "inclusive");
        tl_report_count(report, &grid, "count");
        if (is_shared) {
            tl_cell(&grid, "%.2f", tl_field_real(stat, "skew", 1));
            tl_report_source(report, &grid, "slowest");
        } else {
            tl_cell_text(&grid, TL_NO_STR);
            tl_cell_text(&grid, TL_NO_STR);
        }
        tl_report_time(report, &grid, "mean");
        tl_report_time(report, &grid, "max");
        tl_report_time(report, &grid, "min");
        tl_cell_count(&grid, result->inputs);
        tl_cell_count(&grid, result->outputs);
        tl_cell_count(&grid, result->max_size);
        tl_cell_count(&grid, result->batches);
        put_identity(&grid, result->node);
        tl_cell_text(&grid, tl_node_label(result->node));
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

static void write_arrangements(struct tl_report *report, const struct tl_node_results *nodes)
{
    enum { MAYBE = TL_COLUMN_OPTIONAL };
    bool summed = sizes_are_summed(nodes);
    const char *most = summed ? "summed peak" : "max size", *least = summed ? "summed min" : "min";
    const struct tl_column columns[] = {{most, 0},
                                        {"mean", 0},
                                        {"batches", 0},
                                        {"merges", MAYBE},
                                        {"time", MAYBE},
                                        {"largest", MAYBE},
                                        {"its peak", MAYBE},
                                        {least, MAYBE},
                                        {"final", MAYBE},
                                        {"shares", MAYBE},
                                        {summed ? "summed batcher" : "batcher", MAYBE},
                                        {"id", MAYBE},
                                        {"address", MAYBE},
                                        {"name", TL_COLUMN_TEXT}};
    struct tl_fields *arrangement = &report->fields;
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "arrangement", &at);)
        if (!tl_field_json(arrangement, "source").p &&
            tl_node_result_of(nodes, arrangement, "node"))
            tl_report_choose(report, &rows, at, tl_field_real(arrangement, "max_size", 0));
    if (rows.n)
        tl_page_heading(&report->page, "Arrangements by size, in records");
    if (rows.n && summed)
        tl_page_text(&report->page, TL_FAINT, false,
                     "Each worker's own figures are added up. Workers need not peak together, so "
                     "the most held at once may be less.");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        const struct tl_node_result *result = tl_node_result_of(nodes, arrangement, "node");
        double waiting = tl_field_real(arrangement, "max_batcher_bytes", 0);
        tl_report_count(report, &grid, "max_size");
        tl_report_count(report, &grid, "mean_size");
        tl_report_count(report, &grid, "batches");
        tl_report_count(report, &grid, "merges");
        tl_cell_time(&grid, result->count ? result->total : TL_NONE);
        tl_report_source(report, &grid, "largest");
        tl_cell_count(&grid, summed ? tl_field_int(arrangement, "source_max", TL_NONE) : TL_NONE);
        tl_report_count(report, &grid, "min_size");
        tl_report_count(report, &grid, "final_size");
        tl_report_count(report, &grid, "max_shares");
        tl_cell(&grid, "%s", waiting > 0 ? tl_show_bytes(waiting).text : "");
        put_identity(&grid, result->node);
        tl_cell_text(&grid, tl_node_label(result->node));
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

static int by_total(const void *a, const void *b)
{
    const struct tl_node_result *x = *(void *const *)a, *y = *(void *const *)b;
    if (x->total != y->total)
        return TL_ORDER(y->total, x->total);
    return tl_node_compare(x->node, y->node);
}

/* Siblings come slowest first. Those under `least` are left out, with all that they hold. */
static void add_branches(struct tl_grid *grid, struct tl_node_result *scope, int depth,
                         int64_t least, size_t *rows_left)
{
    TL_SORT(scope->children, by_total);
    TL_EACH (entry, scope->children) {
        struct tl_node_result *child = *entry;
        if (child->total < least || !*rows_left)
            return;
        --*rows_left;
        struct tl_buf name = {0};
        for (int i = 0; i < depth; i++)
            tl_buf_puts(&name, "· ");
        tl_buf_add(&name, child->node->name.p ? child->node->name : tl_node_label(child->node));
        tl_cell_time(grid, child->total);
        tl_cell_time(grid, child->self);
        put_identity(grid, child->node);
        tl_cell_text(grid, tl_buf_text(&name));
        tl_buf_free(&name);
        if (depth < DEEPEST_SHOWN)
            add_branches(grid, child, depth + 1, least, rows_left);
    }
}

static int by_size(const void *a, const void *b)
{
    return TL_ORDER(*(const int64_t *)b, *(const int64_t *)a);
}

static void write_tree(struct tl_report *report, struct tl_node_results *nodes, const char *noun)
{
    static const struct tl_column columns[] = {{"total", 0},
                                               {"self", 0},
                                               {"id", TL_COLUMN_OPTIONAL},
                                               {"address", TL_COLUMN_OPTIONAL},
                                               {"name", TL_COLUMN_TEXT}};
    if (nodes->top.children.n == nodes->count)
        return;
    size_t rows = TL_MIN(TL_MIN(report->top, nodes->count) * TREE_ROWS_PER_TOP, nodes->count);
    int64_t *totals = tl_alloc(nodes->count * sizeof *totals);
    for (size_t i = 0; i < nodes->count; i++)
        totals[i] = nodes->by_index[i].total;
    qsort(totals, nodes->count, sizeof *totals, by_size);
    struct tl_grid grid = TL_GRID(columns);
    add_branches(&grid, &nodes->top, 0, totals[rows - 1], &rows);
    tl_page_heading(&report->page, "%s tree", noun);
    tl_page_grid(&report->page, &grid, nodes->count);
    free(totals);
}

void tl_section_operators(struct tl_report *report)
{
    struct tl_node_results nodes;
    tl_node_results_gather(&nodes, report->results);
    const char *noun = "Operator";
    for (size_t i = 0; i < nodes.count; i++)
        noun = tl_str_is(nodes.by_index[i].node->kind, "layer") ? "Layer" : noun;
    write_ranking(report, &nodes, noun);
    write_arrangements(report, &nodes);
    write_tree(report, &nodes, noun);
    tl_node_results_free(&nodes);
}
