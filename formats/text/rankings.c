/* Where the time goes: by name, by the fields of --by, and by track. Only work is ranked. */
#include "text/report.h"

static const struct tl_column stat_columns[] = {{"self", 0},
                                                {"share", 0},
                                                {"total", 0},
                                                {"count", 0},
                                                {"mean", TL_COLUMN_OPTIONAL},
                                                {"max", TL_COLUMN_OPTIONAL},
                                                {"p50", TL_COLUMN_OPTIONAL},
                                                {"p99", TL_COLUMN_OPTIONAL},
                                                {"open", TL_COLUMN_OPTIONAL},
                                                {"name", TL_COLUMN_TEXT}};

static void put_key(struct tl_report *report, struct tl_grid *grid, const char *by)
{
    char *fields = tl_format("%s", by), *rest = fields;
    report->label.n = 0;
    for (const char *field; (field = strsep(&rest, ","));) {
        struct tl_str json = tl_field_json(&report->fields, field);
        struct tl_str text = tl_value_text(&report->fields, json);
        tl_buf_puts(&report->label, report->label.n ? ", " : "");
        tl_buf_add(&report->label, text.n ? text : json.n > 0 && !text.p ? json : TL_STR("(none)"));
    }
    tl_cell_text(grid, tl_buf_text(&report->label));
    free(fields);
}

/* `kind` is NULL unless it is by name. */
static void write_ranking(struct tl_report *report, const char *by, const char *kind,
                          const char *title)
{
    struct tl_fields *stat = &report->fields;
    struct tl_rows rows = {0};
    int64_t all_work = 0, others = 0;
    for (size_t at = 0; kind && tl_report_next(report, "other_names", &at);) {
        if (tl_field_is(stat, "kind", kind)) {
            all_work += tl_report_work(report);
            others += tl_field_int(stat, "names", 0);
        }
    }
    for (size_t at = 0; tl_report_next(report, kind ? "stat by name" : "stat by fields", &at);) {
        if (tl_field_is(stat, "by", by) && (!kind || tl_field_is(stat, "kind", kind)) &&
            !tl_field_json(stat, "activity").p) {
            all_work += tl_report_work(report);
            tl_report_choose(report, &rows, at, tl_report_rank(report));
        }
    }
    if (rows.n)
        tl_page_heading(&report->page, "%s by %s", title, by);
    struct tl_grid grid = TL_GRID(stat_columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        int64_t open = tl_field_int(stat, "open", 0);
        tl_cell_time(&grid, tl_report_work(report));
        tl_cell_share(&grid, tl_report_work(report), all_work);
        tl_report_time(report, &grid, "inclusive");
        tl_report_count(report, &grid, "count");
        tl_report_time(report, &grid, "mean");
        tl_report_time(report, &grid, "max");
        tl_report_time(report, &grid, "p50");
        tl_report_time(report, &grid, "p99");
        tl_cell_count(&grid, open ? open : TL_NONE);
        put_key(report, &grid, by);
    }
    tl_page_grid(&report->page, &grid, rows.n + (size_t)others);
}

void tl_section_names(struct tl_report *report)
{
    write_ranking(report, "name", "device", "Device time");
    write_ranking(report, "name", "thread", "Thread time");
    write_ranking(report, "name", "unknown", "Time");
    write_ranking(report, "name", "async", "Async spans");
}

void tl_section_groups(struct tl_report *report)
{
    struct tl_table groupings = {0};
    for (size_t at = 0; tl_report_next(report, "stat by fields", &at);)
        tl_table_get(&groupings, tl_field_text(&report->fields, "by"), sizeof(struct tl_key), NULL);
    TL_EACH (by, groupings.all)
        write_ranking(report, ((struct tl_key *)*by)->text.p, NULL, "Time");
    tl_table_free(&groupings);
}

void tl_section_tracks(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"busy", 0},
                                               {"load", 0},
                                               {"idle", TL_COLUMN_OPTIONAL},
                                               {"spans", TL_COLUMN_OPTIONAL},
                                               {"track", TL_COLUMN_TEXT}};
    struct tl_catalog *catalog = report->results->catalog;
    struct tl_fields *stat = &report->fields;
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "stat by track", &at);) {
        const struct tl_track *track = tl_field_track(catalog, stat, "track");
        if (track && tl_track_does_work(track->kind) && tl_field_int(stat, "busy", 0) > 0)
            tl_report_choose(report, &rows, at, tl_field_real(stat, "busy", 0));
    }
    /* Part of the work over all of the time would be no load. */
    bool is_filtered = tl_report_next(report, "filter", &(size_t){0});
    if (rows.n)
        tl_page_heading(&report->page, "Busiest tracks");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        const struct tl_source *source = tl_field_track(catalog, stat, "track")->source;
        int64_t idle = tl_field_int(stat, "idle", 0);
        tl_report_time(report, &grid, "busy");
        tl_cell_share(&grid, tl_field_int(stat, "busy", 0),
                      is_filtered ? 0 : tl_source_length(source));
        tl_cell_time(&grid, idle ? idle : TL_NONE);
        tl_report_count(report, &grid, "count");
        tl_report_track(report, &grid, "track");
    }
    tl_page_grid(&report->page, &grid, rows.n);
}
