/* Where the time of each source's devices goes. */
#include "text/report.h"

void tl_section_devices(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"compute", 0},
                                               {"comm", 0},
                                               {"overlap", 0},
                                               {"idle", 0},
                                               {"for host", TL_COLUMN_OPTIONAL},
                                               {"launch delay", TL_COLUMN_OPTIONAL},
                                               {"source", TL_COLUMN_TEXT}};
    static const char *const keys[] = {"compute", "comm", "overlap", "idle", "idle_host"};
    struct tl_fields *stat = &report->fields;
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "device_stat", &at);)
        if (!tl_field_json(stat, "step").p)
            tl_report_choose(report, &rows, at, tl_field_real(stat, "compute", 0));
    if (rows.n)
        tl_page_heading(&report->page, "Devices");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        for (size_t key = 0; key < TL_COUNT(keys); key++)
            tl_report_time(report, &grid, keys[key]);
        int64_t launches = tl_field_int(stat, "launches", 0);
        tl_cell_time(&grid,
                     launches > 0 ? tl_field_int(stat, "launch_delay", 0) / launches : TL_NONE);
        tl_report_source(report, &grid, "source");
    }
    tl_page_grid(&report->page, &grid, rows.n);
}
