/* The page's data while it is being written. tools/viewer/model/unpack.js reads the result.
 *
 * Everything is ordered by its content, and declarations are numbered as they are first referred
 * to, so the bytes do not depend on the order of the records. */
#pragma once

#include "base/json_write.h"
#include "stream/results.h"

enum tl_html_entity { TL_HTML_SOURCE, TL_HTML_TRACK, TL_HTML_NODE, TL_HTML_EDGE, TL_HTML_ENTITIES };

struct tl_html_numbering {
    TL_VEC(const struct tl_key *) entries;
    TL_VEC(uint32_t) numbers; /* by catalog index; one more than the place in `entries` */
};

/* What the details panel shows of one span. */
struct tl_html_detail {
    int64_t dur;
    struct tl_str json; /* borrowed from the results */
};

struct tl_html_data {
    struct tl_results *results;
    unsigned halvings; /* of every budget, after attempts that made too large a page */
    bool unbounded;    /* --detail was given, which overrides the budgets of spans and flows */

    struct tl_buf json;
    struct tl_fields fields; /* the record being written */
    struct tl_html_numbering numbering[TL_HTML_ENTITIES];
    TL_VEC(int64_t) busy; /* by track */
    int64_t span_count, folded_count;
    struct tl_table labels;
    TL_VEC(struct tl_html_detail) details; /* of every span, in the order written */
};

/* Adds the records of the graph view to `results`, if there are nodes. */
void tl_html_add_graph(struct tl_results *results);

/* Writes the whole of `data->json`. */
void tl_html_data_write(struct tl_html_data *data);
void tl_html_data_free(struct tl_html_data *data);

size_t tl_html_budget(const struct tl_html_data *data, size_t full);
/* Puts text, cut short with an ellipsis if it is very long. */
void tl_html_put_text(const struct tl_html_data *data, struct tl_buf *out, const char *key,
                      struct tl_str text);
/* The page's number for a catalog entry, which is then declared in it. TL_NONE for NULL. */
int64_t tl_html_number(struct tl_html_data *data, enum tl_html_entity entity, const void *entry);

/* The parts of the data. Declarations come last, once it is known which are used. */
void tl_html_put_tables(struct tl_html_data *data);
void tl_html_put_stacks(struct tl_html_data *data);
void tl_html_put_declarations(struct tl_html_data *data);

/* For the current `timeline` record: puts its spans; counts them, and says how much it matters. */
void tl_html_put_spans(struct tl_html_data *data, struct tl_str spans);
double tl_html_timeline_weight(struct tl_html_data *data);
void tl_html_put_labels(struct tl_html_data *data);
