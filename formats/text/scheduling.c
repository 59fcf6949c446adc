/* What the kernel's scheduler did: each CPU's load, and the processes and threads that made it. */
#include <inttypes.h>

#include "base/map.h"
#include "stream/labels.h"
#include "text/report.h"

enum { KHZ_PER_MHZ = 1000 };

struct range {
    int64_t min, max;
};

static uint64_t cpu_key(const struct tl_track *track)
{
    return tl_map_key(track->source->id.index, (uint32_t)track->cpu);
}

static const struct tl_track *track_in_hand(struct tl_report *report)
{
    const struct tl_track *track =
        tl_field_track(report->results->catalog, &report->fields, "track");
    return track && track->source && track->cpu != TL_NONE ? track : NULL;
}

static void find_frequencies(struct tl_report *report, struct tl_map *ranges,
                             struct tl_arena *arena)
{
    for (size_t at = 0; tl_report_next(report, "series", &at);) {
        const struct tl_track *track = track_in_hand(report);
        if (!track || !tl_str_is(track->name, "cpu_frequency"))
            continue;
        struct range *range = tl_arena_alloc(arena, sizeof *range);
        *range = (struct range){tl_field_int(&report->fields, "min", 0),
                                tl_field_int(&report->fields, "max", 0)};
        tl_map_put(ranges, cpu_key(track), range);
    }
}

/* Empty, and so left out, while there is only one. */
static void put_source(struct tl_report *report, struct tl_grid *grid,
                       const struct tl_source *source)
{
    const struct tl_catalog *catalog = report->results->catalog;
    tl_cell_text(grid, source && catalog->sources.all.n > 1 ? tl_source_label(catalog, source)
                                                            : TL_NO_STR);
}

void tl_section_cpus(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"cpu", 0},
                                               {"busy", 0},
                                               {"load", 0},
                                               {"turns", TL_COLUMN_OPTIONAL},
                                               {"MHz", TL_COLUMN_OPTIONAL},
                                               {"source", TL_COLUMN_TEXT}};
    struct tl_rows rows = {0};
    struct tl_map frequencies = {0};
    for (size_t at = 0; tl_report_next(report, "stat by track", &at);) {
        const struct tl_track *track = track_in_hand(report);
        if (track && track->kind == TL_TRACK_CPU)
            tl_report_choose(report, &rows, at, tl_field_real(&report->fields, "total", 0));
    }
    if (!rows.n)
        return;
    tl_page_heading(&report->page, "CPUs");
    struct tl_grid grid = TL_GRID(columns);
    find_frequencies(report, &frequencies, &grid.arena);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        const struct tl_track *track = track_in_hand(report);
        const struct range *khz = tl_map_get(&frequencies, cpu_key(track));
        tl_cell(&grid, "%" PRId64, track->cpu);
        tl_report_time(report, &grid, "total");
        tl_cell_share(&grid, tl_field_int(&report->fields, "total", 0),
                      tl_source_length(track->source));
        tl_report_count(report, &grid, "count");
        if (khz)
            tl_cell(&grid, "%" PRId64 "-%" PRId64, khz->min / KHZ_PER_MHZ, khz->max / KHZ_PER_MHZ);
        else
            tl_cell_text(&grid, TL_NO_STR);
        put_source(report, &grid, track->source);
    }
    tl_page_grid(&report->page, &grid, rows.n);
    tl_map_free(&frequencies);
}

static void put_process(struct tl_report *report, struct tl_grid *grid, const char *otherwise)
{
    report->label.n = 0;
    tl_process_label(&report->label, tl_field_text(&report->fields, "process"),
                     tl_field_json(&report->fields, "pid"));
    tl_cell_text(grid, report->label.n ? tl_buf_text(&report->label) : tl_str_of(otherwise));
}

void tl_section_processes(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"cpu time", 0},
                                               {"share", 0},
                                               {"turns", TL_COLUMN_OPTIONAL},
                                               {"source", TL_COLUMN_TEXT},
                                               {"process", TL_COLUMN_TEXT}};
    struct tl_fields *stat = &report->fields;
    struct tl_rows rows = {0};
    int64_t all = 0;
    for (size_t at = 0; tl_report_next(report, "stat by process", &at);) {
        all += tl_field_int(stat, "total", 0);
        tl_report_choose(report, &rows, at, tl_field_real(stat, "total", 0));
    }
    if (rows.n)
        tl_page_heading(&report->page, "Processes by CPU time");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        tl_report_time(report, &grid, "total");
        tl_cell_share(&grid, tl_field_int(stat, "total", 0), all);
        tl_report_count(report, &grid, "count");
        put_source(report, &grid, tl_field_source(report->results->catalog, stat, "source"));
        put_process(report, &grid, "(threads of no known process)");
    }
    tl_page_grid(&report->page, &grid, rows.n);
}

void tl_section_threads(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"running", 0},
                                               {"runnable", 0},
                                               {"blocked", 0},
                                               {"sleeping", TL_COLUMN_OPTIONAL},
                                               {"wake p50", TL_COLUMN_OPTIONAL},
                                               {"wake p99", 0},
                                               {"source", TL_COLUMN_TEXT},
                                               {"thread", TL_COLUMN_TEXT},
                                               {"process", TL_COLUMN_TEXT | TL_COLUMN_OPTIONAL}};
    static const char *const states[] = {"running", "runnable", "blocked", "sleeping"};
    struct tl_fields *stat = &report->fields, wakeups = {0};
    struct tl_rows rows = {0};
    for (size_t at = 0; tl_report_next(report, "thread_stat", &at);)
        tl_report_choose(report, &rows, at, tl_field_real(stat, "running", 0));
    if (rows.n)
        tl_page_heading(&report->page, "Threads by CPU time");
    struct tl_grid grid = TL_GRID(columns);
    for (size_t i = 0; tl_report_row(report, &rows, i); i++) {
        struct tl_str name = tl_field_text(stat, "thread"), tid = tl_field_json(stat, "tid");
        for (size_t state = 0; state < TL_COUNT(states); state++) {
            int64_t ns = tl_field_int(stat, states[state], 0);
            tl_cell_time(&grid, ns ? ns : TL_NONE);
        }
        tl_fields_parse(&wakeups, tl_field_json(stat, "wakeup"));
        tl_cell_time(&grid, tl_field_int(&wakeups, "p50", TL_NONE));
        tl_cell_time(&grid, tl_field_int(&wakeups, "p99", TL_NONE));
        put_source(report, &grid, tl_field_source(report->results->catalog, stat, "source"));
        tl_cell(&grid, "%.*s%s(%.*s)", TL_STR_ARG(name), name.n ? " " : "", TL_STR_ARG(tid));
        put_process(report, &grid, "");
    }
    tl_page_grid(&report->page, &grid, rows.n);
    tl_fields_free(&wakeups);
}
