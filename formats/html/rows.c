/* Writes each of tl_html_tables as {fields, rows, omitted, omitted_weight}. */
#include <math.h>

#include "html/tables.h"

#define MOST_COLUMNS 48
#define LONGEST_KEY 32
/* Histograms merge this many of a sketch's bins, which leaves four to each doubling. */
#define BINS_MERGED 16

enum column_kind { SOURCE, TRACK, NODE, EDGE, HISTOGRAM, DISTRIBUTION, SPANS, WORK, KEYS, PLAIN };
static const char *const column_kind_words[] = {
    "source", "track", "node", "edge", "histogram", "distribution", "spans", "work", "keys"};

struct columns {
    struct {
        char key[LONGEST_KEY];
        enum column_kind kind;
    } at[MOST_COLUMNS];
    size_t n;
};

struct row {
    double weight;
    uint64_t content; /* a hash of its columns, to break ties */
    struct tl_str line;
};

static void parse_columns(struct columns *columns, const char *fields)
{
    while (*fields && columns->n < MOST_COLUMNS) {
        size_t key = strcspn(fields, "@ "), whole = strcspn(fields, " ");
        struct tl_str kind = tl_str_between(fields + TL_MIN(key + 1, whole), fields + whole);
        int found = tl_str_index(kind, column_kind_words, TL_COUNT(column_kind_words));
        memcpy(columns->at[columns->n].key, fields, TL_MIN(key, LONGEST_KEY - 1));
        columns->at[columns->n++].kind = found < 0 ? PLAIN : (enum column_kind)found;
        fields += whole + strspn(fields + whole, " ");
    }
}

/* Quarter q holds the values from (1 + q % 4 / 4) * 2^(q / 4) on. */
static int64_t quarter_of_bin(int64_t bin)
{
    if (bin >= 128)
        return bin / BINS_MERGED + 20;
    int doublings = 63 - __builtin_clzll((uint64_t)TL_MAX(bin, 1));
    return bin <= 0 ? 0 : 4 * doublings + (bin << 2 >> doublings) - 4;
}

/* Pairs of a quarter-doubling's distance from the one before, and its count. */
static void put_histogram(struct tl_buf *out, const char *key, struct tl_str sketch)
{
    int64_t bin = 0, written = 0, quarter = 0, count = 0;
    tl_put_open(out, key, '[');
    for (int64_t step; (step = tl_next_int(&sketch, -1)) >= 0 || count;) {
        bin += step;
        int64_t next = quarter_of_bin(bin);
        if (count && (step < 0 || next != quarter)) {
            tl_put_int(out, NULL, quarter - written);
            tl_put_int(out, NULL, count);
            written = quarter;
            count = 0;
        }
        quarter = next;
        count += tl_next_int(&sketch, 0);
    }
    tl_put_close(out, ']');
}

static void put_distribution(struct tl_buf *out, struct tl_str object)
{
    static const char *const keys[] = {"count",  "total", "min", "max", "mean",
                                       "stddev", "p50",   "p90", "p99"};
    struct tl_fields fields = {0};
    tl_fields_parse(&fields, object);
    tl_put_open(out, NULL, '{');
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        tl_put_json(out, keys[i], tl_field_json(&fields, keys[i]));
    put_histogram(out, "sketch", tl_field_json(&fields, "sketch"));
    tl_put_close(out, '}');
    tl_fields_free(&fields);
}

static void put_value(struct tl_html_data *data, struct tl_str value)
{
    if (value.n && *value.p == '"')
        tl_html_put_text(data, &data->json, NULL, tl_value_text(&data->fields, value));
    else
        tl_put_json(&data->json, NULL, value);
}

static void put_keys(struct tl_html_data *data, struct tl_str by)
{
    char *keys = tl_format("%.*s", TL_STR_ARG(by));
    tl_put_open(&data->json, NULL, '[');
    tl_put_text(&data->json, NULL, by);
    for (char *rest = keys, *key; (key = strsep(&rest, ","));)
        put_value(data, tl_field_json(&data->fields, key));
    tl_put_close(&data->json, ']');
    free(keys);
}

static void put_cell(struct tl_html_data *data, const char *key, enum column_kind kind)
{
    struct tl_catalog *catalog = data->results->catalog;
    struct tl_fields *fields = &data->fields;
    struct tl_buf *out = &data->json;
    struct tl_str value = tl_field_json(fields, key);
    if (!value.n)
        tl_put_json(out, NULL, TL_NO_STR);
    else if (kind == SOURCE)
        tl_put_int(out, NULL,
                   tl_html_number(data, TL_HTML_SOURCE, tl_field_source(catalog, fields, key)));
    else if (kind == TRACK)
        tl_put_int(out, NULL,
                   tl_html_number(data, TL_HTML_TRACK, tl_field_track(catalog, fields, key)));
    else if (kind == NODE)
        tl_put_int(out, NULL,
                   tl_html_number(data, TL_HTML_NODE, tl_field_node(catalog, fields, key)));
    else if (kind == EDGE)
        tl_put_int(out, NULL,
                   tl_html_number(data, TL_HTML_EDGE,
                                  tl_table_find(&catalog->edges, tl_value_text(fields, value))));
    else if (kind == HISTOGRAM)
        put_histogram(out, NULL, value);
    else if (kind == DISTRIBUTION)
        put_distribution(out, value);
    else if (kind == SPANS)
        tl_html_put_spans(data, value);
    else if (kind == WORK && !tl_field_json(fields, "activity").p)
        tl_put_int(out, NULL, tl_stat_work(fields));
    else if (kind == KEYS)
        put_keys(data, tl_value_text(fields, value));
    else
        put_value(data, value);
}

static struct row measure_row(struct tl_html_data *data, const struct tl_html_table *table,
                              const struct columns *columns, size_t position)
{
    struct row row = {.line = data->results->records.at[position].line};
    if (table->weigh)
        row.weight = table->weigh(data);
    else if (table->weight)
        row.weight = fabs(tl_field_real(&data->fields, table->weight, 0));
    /* The summary wrote a grouping's whole line; others may have had fields joined on. */
    bool is_stat = tl_str_starts(tl_str_of(table->type), "stat by");
    if (is_stat)
        row.content = tl_hash(0, row.line);
    for (size_t i = 0; i < columns->n && !is_stat; i++) {
        struct tl_str json = tl_field_json(&data->fields, columns->at[i].key);
        struct tl_str text = tl_value_text(&data->fields, json); /* however it is escaped */
        row.content = tl_hash(row.content, text.p ? text : json);
    }
    return row;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->weight != b->weight ? TL_ORDER(b->weight, a->weight)
                                  : TL_ORDER(a->content, b->content);
}

/* False, writing nothing, if the row would take the data past `limit` bytes. */
static bool put_row(struct tl_html_data *data, const struct columns *columns, struct tl_str line,
                    size_t limit)
{
    size_t bytes_before = data->json.n, details_before = data->details.n;
    tl_fields_parse(&data->fields, line);
    tl_put_open(&data->json, NULL, '[');
    for (size_t i = 0; i < columns->n; i++)
        put_cell(data, columns->at[i].key, columns->at[i].kind);
    tl_put_close(&data->json, ']');
    if (data->json.n <= limit)
        return true;
    data->json.n = bytes_before;
    data->details.n = details_before;
    return false;
}

static void put_table(struct tl_html_data *data, const struct tl_html_table *table)
{
    struct tl_buf *out = &data->json;
    struct columns columns = {0};
    parse_columns(&columns, table->fields);
    TL_VEC(struct row) rows = {0};
    for (size_t at = 0; tl_results_next(data->results, table->type, &at, &data->fields);)
        if (!table->cat || tl_field_is(&data->fields, "cat", table->cat))
            *TL_APPEND(rows) = measure_row(data, table, &columns, at - 1);
    TL_SORT(rows, heaviest_first);

    bool keep_all = table->follows_detail && data->unbounded;
    size_t room = keep_all ? SIZE_MAX : tl_html_budget(data, table->most_rows);
    size_t limit = keep_all ? SIZE_MAX : out->n + tl_html_budget(data, table->most_kib << 10);
    int64_t omitted = 0;
    double omitted_weight = 0;
    tl_put_open(out, table->name, '{');
    tl_put_word(out, "fields", table->fields);
    tl_put_open(out, "rows", '[');
    TL_EACH (row, rows) {
        if (room && put_row(data, &columns, row->line, limit)) {
            room--;
            continue;
        }
        room /= 2; /* smaller rows may still fit, but not many are worth trying */
        omitted++;
        omitted_weight += row->weight;
    }
    tl_put_close(out, ']');
    for (size_t at = 0;
         table->has_rest && tl_results_next(data->results, "other_names", &at, &data->fields);) {
        omitted += tl_field_int(&data->fields, "names", 0);
        omitted_weight += table->weigh(data);
    }
    tl_put_int(out, "omitted", omitted);
    tl_put_real(out, "omitted_weight", omitted_weight);
    tl_put_close(out, '}');
    free(rows.at);
}

void tl_html_put_tables(struct tl_html_data *data)
{
    tl_put_open(&data->json, "tables", '{');
    for (const struct tl_html_table *table = tl_html_tables; table->name; table++)
        put_table(data, table);
    tl_put_close(&data->json, '}');
}
