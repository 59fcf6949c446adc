/* A dataflow program's overview: as a whole, by worker and by dataflow. */
#include "base/units.h"
#include "stream/labels.h"
#include "stream/node_results.h"
#include "text/report.h"

static void put_counts(struct tl_report *report, struct tl_grid *grid, const char *const *keys)
{
    for (; *keys; keys++)
        tl_report_count(report, grid, *keys);
}

#define PUT_COUNTS(report, grid, ...) put_counts(report, grid, (const char *[]){__VA_ARGS__, NULL})

static void write_programs(struct tl_report *report)
{
    static const struct tl_column columns[] = {
        {"runtime", 0},         {"workers", 0},
        {"dataflows", 0},       {"scopes", 0},
        {"operators", 0},       {"channels", 0},
        {"arrangements", 0},    {"events", TL_COLUMN_OPTIONAL},
        {"run", TL_COLUMN_TEXT}};
    struct tl_fields *program = &report->fields;
    struct tl_grid grid = TL_GRID(columns);
    int64_t operators = 0, channels = 0;
    size_t count = 0;
    for (size_t at = 0; tl_report_next(report, "program", &at); count++) {
        tl_report_time(report, &grid, "runtime");
        PUT_COUNTS(report, &grid, "workers", "dataflows", "scopes", "operators", "channels",
                   "arrangements", "events");
        tl_cell_text(&grid, report->results->catalog->several_runs ? tl_field_text(program, "run")
                                                                   : TL_NO_STR);
        operators += tl_field_int(program, "undeclared_operators", 0);
        channels += tl_field_int(program, "undeclared_channels", 0);
    }
    if (count)
        tl_page_heading(&report->page, "Program");
    tl_page_grid(&report->page, &grid, count);
    if (operators || channels)
        tl_page_text(&report->page, TL_PLAIN, false,
                     "Used but never declared: %s operator%s and %s channel%s.",
                     tl_show_count(operators).text, tl_plural(operators),
                     tl_show_count(channels).text, tl_plural(channels));
}

static void write_workers(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"busy", 0},
                                               {"load", 0},
                                               {"parked", 0},
                                               {"runtime", 0},
                                               {"events", TL_COLUMN_OPTIONAL},
                                               {"arrangements", TL_COLUMN_OPTIONAL},
                                               {"operators", TL_COLUMN_OPTIONAL},
                                               {"channels", TL_COLUMN_OPTIONAL},
                                               {"scopes", TL_COLUMN_OPTIONAL},
                                               {"dataflows", TL_COLUMN_OPTIONAL},
                                               {"worker", TL_COLUMN_TEXT}};
    struct tl_fields *worker = &report->fields;
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "worker", &at);)
        tl_report_choose(report, &rows, at, tl_field_real(worker, "busy", 0));
    if (rows.n)
        tl_page_heading(&report->page, "Workers");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        tl_report_time(report, &grid, "busy");
        tl_cell_share(&grid, tl_field_int(worker, "busy", 0), tl_field_int(worker, "runtime", 0));
        tl_report_time(report, &grid, "parked");
        tl_report_time(report, &grid, "runtime");
        PUT_COUNTS(report, &grid, "events", "arrangements", "operators", "channels", "scopes",
                   "dataflows");
        tl_report_source(report, &grid, "source");
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

static void write_dataflows(struct tl_report *report, const struct tl_node_results *nodes)
{
    static const struct tl_column columns[] = {{"total", 0},
                                               {"lifespan", 0},
                                               {"operators", 0},
                                               {"arrangements", TL_COLUMN_OPTIONAL},
                                               {"channels", TL_COLUMN_OPTIONAL},
                                               {"scopes", TL_COLUMN_OPTIONAL},
                                               {"dataflow", TL_COLUMN_TEXT}};
    struct tl_fields *dataflow = &report->fields;
    struct tl_rows rows = {0};
    const struct tl_node_result *result;
    for (size_t at = 0; tl_report_next(report, "dataflow", &at);)
        if (!tl_field_json(dataflow, "source").p &&
            (result = tl_node_result_of(nodes, dataflow, "node")))
            tl_report_choose(report, &rows, at, (double)result->total);
    if (rows.n)
        tl_page_heading(&report->page, "Dataflows");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        result = tl_node_result_of(nodes, dataflow, "node");
        tl_cell_time(&grid, result->total);
        tl_report_time(report, &grid, "lifespan");
        PUT_COUNTS(report, &grid, "operators", "arrangements", "channels", "scopes");
        tl_cell_text(&grid, tl_node_label(result->node));
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

void tl_section_programs(struct tl_report *report)
{
    struct tl_node_results nodes;
    tl_node_results_gather(&nodes, report->results);
    write_programs(report);
    write_workers(report);
    write_dataflows(report, &nodes);
    tl_node_results_free(&nodes);
}
