/* What was traced, what was found, and what went wrong. */
#include "base/units.h"
#include "stream/labels.h"
#include "text/report.h"

static void write_title(struct tl_report *report)
{
    const struct tl_catalog *catalog = report->results->catalog;
    size_t count = catalog->sources.all.n;
    const struct tl_source *first = count ? catalog->sources.all.at[0] : NULL;
    if (!first)
        tl_page_heading(&report->page, "No trace");
    else if (count == 1)
        tl_page_heading(&report->page, "%.*s",
                        TL_STR_ARG(first->file.p ? first->file : first->id.text));
    else if (first->run.p && !catalog->several_runs)
        tl_page_heading(&report->page, "%.*s: %s sources", TL_STR_ARG(first->run),
                        tl_show_count((int64_t)count).text);
    else
        tl_page_heading(&report->page, "%s sources", tl_show_count((int64_t)count).text);
}

static void write_filter(struct tl_report *report)
{
    int64_t from = tl_field_int(&report->fields, "from", TL_NONE),
            to = tl_field_int(&report->fields, "to", TL_NONE);
    struct tl_str command = tl_field_text(&report->fields, "command");
    if (from == TL_NONE && to == TL_NONE)
        tl_page_text(&report->page, TL_STRONG, false, "Filtered: the totals cover what %.*s kept.",
                     TL_STR_ARG(command));
    else
        tl_page_text(&report->page, TL_STRONG, false,
                     "Window: the totals cover the whole of the spans that overlap %s to %s of the "
                     "run (%.*s).",
                     tl_show_time((double)TL_MAX(from, 0)).text,
                     to == TL_NONE ? "the end" : tl_show_time((double)to).text,
                     TL_STR_ARG(command));
}

static void write_contents(struct tl_report *report)
{
    int64_t spans = 0, tracks = 0, longest = 0;
    for (size_t at = 0; tl_report_next(report, "stat by track", &at); tracks++) {
        spans +=
            tl_field_int(&report->fields, "count", 0) + tl_field_int(&report->fields, "open", 0);
    }
    int64_t counters = 0;
    TL_EACH (track, report->results->catalog->tracks.all)
        counters += ((const struct tl_track *)*track)->kind == TL_TRACK_COUNTER;
    TL_EACH (source, report->results->catalog->sources.all)
        longest = TL_MAX(longest, tl_source_length(*source));
    char *contents =
        counters && !spans
            ? tl_format("%s counter%s", tl_show_count(counters).text, tl_plural(counters))
            : tl_format("%s span%s on %s track%s", tl_show_count(spans).text, tl_plural(spans),
                        tl_show_count(tracks).text, tl_plural(tracks));
    tl_page_text(&report->page, TL_PLAIN, false, "%s%s%s", contents, longest ? " over " : "",
                 longest ? tl_show_time((double)longest).text : "");
    free(contents);
}

void tl_section_opening(struct tl_report *report)
{
    write_title(report);
    write_contents(report);
    if (report->results->provisional)
        tl_page_text(&report->page, TL_STRONG, false,
                     "Live: still recording, so the figures are provisional.");
    if (report->results->partial)
        tl_page_text(&report->page, TL_ALARM, false,
                     "Partial: some of the input is missing or damaged.");
    struct tl_table commands = {0};
    for (size_t at = 0; tl_report_next(report, "filter", &at);) {
        bool is_new;
        tl_table_get(&commands, tl_field_json(&report->fields, "command"), sizeof(struct tl_key),
                     &is_new);
        if (is_new)
            write_filter(report);
    }
    tl_table_free(&commands);
    if (report->results->excerpt)
        tl_page_text(&report->page, TL_STRONG, false,
                     "Excerpt: the figures cover only the records that were selected.");
}

void tl_section_findings(struct tl_report *report)
{
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "finding", &at);)
        tl_report_choose(report, &rows, at, tl_field_real(&report->fields, "weight", 0));
    if (rows.n)
        tl_page_heading(&report->page, "Findings");
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        struct tl_str text = tl_field_text(&report->fields, "text");
        tl_page_text(&report->page, TL_PLAIN, true, "%.*s", TL_STR_ARG(text));
    }
}

void tl_section_problems(struct tl_report *report)
{
    static const struct tl_column columns[] = {
        {"count", 0}, {"where", TL_COLUMN_TEXT}, {"what", TL_COLUMN_TEXT}};
    struct tl_fields *problem = &report->fields;
    struct tl_rows rows = {0};
    struct tl_arena subjects = {0};
    for (size_t at = 0; tl_report_next(report, "problem", &at);) {
        static const char *const keys[] = {"source", "file", "what", "message"};
        report->label.n = 0;
        for (size_t i = 0; i < TL_COUNT(keys); i++)
            tl_buf_add(&report->label, tl_field_text(problem, keys[i]));
        tl_report_choose(report, &rows, at, tl_field_true(problem, "damage"));
        rows.at[rows.n - 1].subject = tl_arena_copy(&subjects, tl_buf_text(&report->label));
    }
    if (rows.n)
        tl_page_heading(&report->page, "Problems in the input");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        struct tl_str file = tl_field_text(problem, "file"), line = tl_field_json(problem, "line");
        struct tl_str position = line.p ? line : tl_field_json(problem, "offset");
        const char *slash = file.n ? memrchr(file.p, '/', file.n) : NULL;
        if (slash)
            file = tl_str_between(slash + 1, file.p + file.n);
        tl_report_count(report, &grid, "count");
        tl_cell(&grid, "%.*s%s%.*s", TL_STR_ARG(file), position.p ? ":" : "", TL_STR_ARG(position));
        tl_cell_text(&grid, tl_field_text(problem, "message"));
    }
    tl_page_grid(&report->page, &grid, rows.n);
    tl_arena_free(&subjects);
}
