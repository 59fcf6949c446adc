/* What changed between the runs that tl-diff compared, by time gained or lost. */
#include <math.h>

#include "base/units.h"
#include "text/report.h"

static double figure(struct tl_report *report, const char *side, const char *metric)
{
    report->label.n = 0;
    tl_buf_printf(&report->label, "%s_%s", side, metric);
    return tl_field_real(&report->fields, tl_buf_text(&report->label).p, NAN);
}

static void put_ratio(struct tl_report *report, struct tl_grid *grid, const char *metric)
{
    double base = figure(report, "base", metric), now = figure(report, "new", metric);
    if (base > 0 && !isnan(now))
        tl_cell(grid, "%+.1f%%", 100 * (now - base) / base);
    else
        tl_cell_text(grid, TL_NO_STR);
}

static void put_amount(struct tl_grid *grid, struct tl_str unit, double amount, bool is_change)
{
    struct tl_shown shown = isnan(amount) ? (struct tl_shown){""} : tl_show_amount(amount, unit);
    tl_cell(grid, "%s%s", is_change && amount > 0 ? "+" : "", shown.text);
}

static void put_note(struct tl_report *report, struct tl_grid *grid)
{
    struct tl_fields *delta = &report->fields;
    const char *words[] = {tl_field_is(delta, "status", "new")    ? "new"
                           : tl_field_is(delta, "status", "gone") ? "gone"
                                                                  : NULL,
                           tl_field_is(delta, "verdict", "regression")    ? "worse"
                           : tl_field_is(delta, "verdict", "improvement") ? "better"
                                                                          : NULL,
                           tl_field_true(delta, "newly_unfinished") ? "unfinished" : NULL};
    report->label.n = 0;
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (words[i])
            tl_buf_printf(&report->label, "%s%s", report->label.n ? ", " : "", words[i]);
    tl_cell_text(grid, tl_buf_text(&report->label));
}

static void write_times(struct tl_report *report, const char *title, bool of_async, bool per_step)
{
    static const struct tl_column columns[] = {{"change", 0},
                                               {"self", 0},
                                               {"before", 0},
                                               {"after", 0},
                                               {"total", TL_COLUMN_OPTIONAL},
                                               {"count", TL_COLUMN_OPTIONAL},
                                               {"p50", TL_COLUMN_OPTIONAL},
                                               {"p99", TL_COLUMN_OPTIONAL},
                                               {"p90", TL_COLUMN_OPTIONAL},
                                               {"note", 0},
                                               {"name", TL_COLUMN_TEXT}};
    struct tl_fields *delta = &report->fields;
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "delta", &at);) {
        double change = fabs(tl_field_real(delta, "change", 0));
        bool is_notable = change > 0 || tl_field_json(delta, "status").p ||
                          tl_field_json(delta, "verdict").p ||
                          tl_field_true(delta, "newly_unfinished");
        if (is_notable && !tl_field_is(delta, "by", "path") && !tl_field_is(delta, "by", "peak") &&
            tl_field_is(delta, "kind", "async") == of_async)
            tl_report_choose(report, &rows, at, change);
    }
    if (rows.n)
        tl_page_heading(&report->page, "%s%s", title, per_step ? ", per step" : "");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        struct tl_str name = tl_field_text(delta, "name");
        put_amount(&grid, TL_STR("ns"), tl_field_real(delta, "change", NAN), true);
        put_ratio(report, &grid, "self");
        put_amount(&grid, TL_STR("ns"), figure(report, "base", "self"), false);
        put_amount(&grid, TL_STR("ns"), figure(report, "new", "self"), false);
        for (size_t column = 4; column < 9; column++)
            put_ratio(report, &grid, columns[column].title);
        put_note(report, &grid);
        tl_cell(&grid, "%.*s%s", TL_STR_ARG(name),
                tl_field_is(delta, "kind", "device")  ? " (device)"
                : tl_field_is(delta, "by", "process") ? " (CPU time)"
                                                      : "");
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

static void write_peaks(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"change", 0}, {"peak", 0},
                                               {"before", 0}, {"after", 0},
                                               {"note", 0},   {"name", TL_COLUMN_TEXT}};
    struct tl_fields *delta = &report->fields;
    struct tl_rows rows = {0};
    bool has_arrangement = false;
    for (size_t at = 0; tl_report_next(report, "delta", &at);) {
        double change = fabs(tl_field_real(delta, "change", 0));
        has_arrangement |= change > 0 && tl_field_is(delta, "kind", "arrangement");
        if (tl_field_is(delta, "by", "peak") && change > 0)
            tl_report_choose(report, &rows, at,
                             change / fmax(fabs(tl_field_real(delta, "base_peak", 0)), change));
    }
    if (rows.n)
        tl_page_heading(&report->page, "Changes in peak size");
    if (has_arrangement)
        tl_page_text(&report->page, TL_FAINT, false,
                     "An arrangement's peak is the sum of each worker's own.");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        struct tl_str unit = tl_field_text(delta, "unit");
        put_amount(&grid, unit, tl_field_real(delta, "change", NAN), true);
        put_ratio(report, &grid, "peak");
        put_amount(&grid, unit, figure(report, "base", "peak"), false);
        put_amount(&grid, unit, figure(report, "new", "peak"), false);
        put_note(report, &grid);
        tl_cell_text(&grid, tl_field_text(delta, "name"));
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

void tl_section_changes(struct tl_report *report)
{
    bool per_step = tl_report_next(report, "comparison", &(size_t){0}) &&
                    tl_field_true(&report->fields, "per_step");
    write_times(report, "Changes in time", false, per_step);
    write_times(report, "Changes in async spans", true, per_step);
    write_peaks(report);
}
