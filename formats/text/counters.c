/* The range of each counter, those with the most samples first. */
#include "base/units.h"
#include "text/report.h"

static void put_value(struct tl_report *report, struct tl_grid *grid, struct tl_str unit,
                      const char *key)
{
    tl_cell(grid, "%s", tl_show_amount(tl_field_real(&report->fields, key, 0), unit).text);
}

void tl_section_counters(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"samples", 0},
                                               {"min", 0},
                                               {"max", 0},
                                               {"last", TL_COLUMN_OPTIONAL},
                                               {"counter", TL_COLUMN_TEXT}};
    struct tl_fields *series = &report->fields;
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "series", &at);)
        if (tl_field_text(series, "track").p && !tl_field_json(series, "node").p)
            tl_report_choose(report, &rows, at, tl_field_real(series, "count", 0));
    if (rows.n)
        tl_page_heading(&report->page, "Counters");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        struct tl_str unit = tl_field_track(report->results->catalog, series, "track")->unit;
        tl_report_count(report, &grid, "count");
        put_value(report, &grid, unit, "min");
        put_value(report, &grid, unit, "max");
        put_value(report, &grid, unit, "last");
        tl_report_track(report, &grid, "track");
    }
    tl_page_grid(&report->page, &grid, rows.n);
}
