#include "text/report.h"

#include "stream/labels.h"

/* clang-format off */
#define SECTIONS(X) \
    X(opening) X(findings) X(problems) X(changes) X(ranks) X(devices) X(programs) X(operators) \
    X(names) X(groups) X(cpus) X(processes) X(threads) X(tracks) X(counters)
/* clang-format on */

#define X(name) tl_section tl_section_##name;
SECTIONS(X)
#undef X

const char *const tl_sort_words[] = {"self", "total", "count", "mean", "p50",
                                     "p90",  "p99",   "max",   "name"};

void tl_report_write(struct tl_report *report)
{
#define X(name) tl_section_##name(report);
    SECTIONS(X)
#undef X
    tl_fields_free(&report->fields);
    tl_buf_free(&report->label);
}

bool tl_report_next(struct tl_report *report, const char *type, size_t *position)
{
    return tl_results_next(report->results, type, position, &report->fields);
}

void tl_report_choose(struct tl_report *report, struct tl_rows *rows, size_t position, double rank)
{
    *TL_APPEND(*rows) =
        (struct tl_row){.rank = rank, .line = report->results->records.at[position - 1].line};
}

static int by_rank(const void *a, const void *b)
{
    const struct tl_row *x = a, *y = b;
    if (x->rank != y->rank)
        return TL_ORDER(y->rank, x->rank);
    int order = tl_str_compare(x->subject, y->subject);
    return order ? order : tl_str_compare(x->line, y->line);
}

bool tl_report_row(struct tl_report *report, struct tl_rows *rows, size_t index)
{
    if (index == 0)
        TL_SORT(*rows, by_rank);
    if (index < TL_MIN(rows->n, report->top))
        return tl_fields_parse(&report->fields, rows->at[index].line);
    free(rows->at);
    rows->at = NULL;
    return false;
}

int64_t tl_report_work(const struct tl_report *report)
{
    return tl_stat_work(&report->fields);
}

double tl_report_rank(const struct tl_report *report)
{
    if (report->sort == TL_SORT_SELF)
        return (double)tl_report_work(report);
    if (report->sort == TL_SORT_NAME) /* a stat's line starts with its key */
        return 0;
    return tl_field_real(&report->fields,
                         report->sort == TL_SORT_TOTAL ? "inclusive" : tl_sort_words[report->sort],
                         0);
}

void tl_report_time(struct tl_report *report, struct tl_grid *grid, const char *key)
{
    tl_cell_time(grid, tl_field_int(&report->fields, key, TL_NONE));
}

void tl_report_count(struct tl_report *report, struct tl_grid *grid, const char *key)
{
    tl_cell_count(grid, tl_field_int(&report->fields, key, TL_NONE));
}

void tl_report_source(struct tl_report *report, struct tl_grid *grid, const char *key)
{
    struct tl_catalog *catalog = report->results->catalog;
    const struct tl_source *source = tl_field_source(catalog, &report->fields, key);
    tl_cell_text(grid, source ? tl_source_label(catalog, source) : TL_NO_STR);
}

void tl_report_track(struct tl_report *report, struct tl_grid *grid, const char *key)
{
    struct tl_catalog *catalog = report->results->catalog;
    const struct tl_track *track = tl_field_track(catalog, &report->fields, key);
    report->label.n = 0;
    if (track)
        tl_track_label(&report->label, catalog, track);
    tl_cell_text(grid, tl_buf_text(&report->label));
}
