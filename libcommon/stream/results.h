/* What a renderer works from: the declarations and results of a finished stream, as records. */
#pragma once

#include "stream/reader.h"

#define TL_NAMES_IN_A_REPORT 20000

struct tl_result {
    struct tl_str line; /* padded and valid JSON */
    size_t next;        /* 1 + the index of the next record of its type, or 0 */
};

struct tl_results {
    struct tl_catalog *catalog; /* borrowed */
    bool partial, excerpt;
    bool provisional; /* more is still arriving */
    struct tl_buf text;
    TL_VEC(struct tl_result) records; /* in stream order, with the stages' results last */
    struct tl_table types;
};

/* Lists the lines of `results->text`, which are valid records. */
void tl_results_index(struct tl_results *results);
void tl_results_free(struct tl_results *results);

/* Parses the next record of `type` into `fields`, from `*position` on, which starts at 0:
 *
 *     for (size_t at = 0; tl_results_next(results, "flow", &at, &fields);)
 *
 * The types of `stat` records are "stat by name" and so on, and for every --by, "stat by fields".
 */
bool tl_results_next(const struct tl_results *results, const char *type, size_t *position,
                     struct tl_fields *fields);

/* The part of a `stat` record's self time that is work. */
int64_t tl_stat_work(const struct tl_fields *stat);
