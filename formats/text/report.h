/* The text report: a list of sections, each of which writes nothing if it has no data. */
#pragma once

#include "stream/results.h"
#include "text/page.h"

enum tl_sort {
    TL_SORT_SELF,
    TL_SORT_TOTAL,
    TL_SORT_COUNT,
    TL_SORT_MEAN,
    TL_SORT_P50,
    TL_SORT_P90,
    TL_SORT_P99,
    TL_SORT_MAX,
    TL_SORT_NAME,
    TL_SORTS
};
extern const char *const tl_sort_words[TL_SORTS];

struct tl_report {
    struct tl_page page;
    struct tl_results *results;
    size_t top; /* rows in a table */
    enum tl_sort sort;
    bool lists_entities;
    struct tl_fields fields; /* the record in hand */
    struct tl_buf label;
};

void tl_report_write(struct tl_report *report);
/* In place of the report: every `entity` record, with its relatives. */
void tl_report_write_entities(struct tl_report *report);

typedef void tl_section(struct tl_report *report);

/* Records chosen for a table. */
struct tl_row {
    double rank; /* the highest comes first */
    /* These settle ties. `subject` is for records that no stage rewrites, in any key order. */
    struct tl_str subject, line;
};

struct tl_rows {
    struct tl_row *at;
    size_t n, cap;
};

/* Takes the next record of `type` in hand: see tl_results_next. */
bool tl_report_next(struct tl_report *report, const char *type, size_t *position);
/* Adds the record just found by tl_report_next. */
void tl_report_choose(struct tl_report *report, struct tl_rows *rows, size_t position, double rank);
/* Takes the top rows in hand one by one, in order of rank, and at the end frees them:
 *
 *     for (size_t i = 0; tl_report_row(report, &rows, i); i++)
 *
 * `rows.n` still says how many there were. */
bool tl_report_row(struct tl_report *report, struct tl_rows *rows, size_t index);

/* For the stat in hand: its self time that is work, and its rank under --sort. */
int64_t tl_report_work(const struct tl_report *report);
double tl_report_rank(const struct tl_report *report);
/* Cells from the record in hand. */
void tl_report_time(struct tl_report *report, struct tl_grid *grid, const char *key);
void tl_report_count(struct tl_report *report, struct tl_grid *grid, const char *key);
void tl_report_source(struct tl_report *report, struct tl_grid *grid, const char *key);
void tl_report_track(struct tl_report *report, struct tl_grid *grid, const char *key);
