#include "analysis/flows/traffic.h"

#include "base/json_write.h"
#include "base/parallel.h"
#include "stream/labels.h"

struct row {
    struct tl_key key;
    struct tl_route route;
    struct tl_distribution latency;
    int64_t least, correction; /* the least latency before the correction that `latency` includes */
    int64_t records, bytes, wait, lone, ambiguous;
};

static struct row *find_row(struct tl_traffic *traffic, struct tl_route route)
{
    /* Ascend numbers its operators, which would give every message a row. */
    if (route.name && route.cat_json && tl_str_is(route.cat_json->text, "\"p2p\""))
        route.name = tl_table_get(&traffic->call_names, tl_unnumbered(route.name->text),
                                  sizeof *route.name, NULL);
    bool is_new;
    struct row *row = tl_table_get(
        &traffic->rows, (struct tl_str){(const char *)&route, sizeof route}, sizeof *row, &is_new);
    if (is_new) {
        row->route = route;
        row->least = INT64_MAX;
        row->records = row->bytes = row->wait = TL_NONE;
    }
    return row;
}

TL_INLINE struct row *row_of(struct tl_traffic *traffic, struct tl_route route)
{
    if (route.edge)
        route.name = route.cat_json = NULL;
    uintptr_t mixed = (uintptr_t)route.edge + (uintptr_t)route.name +
                      3 * (uintptr_t)route.cat_json + 5 * (uintptr_t)route.from +
                      11 * (uintptr_t)route.to;
    void **recent = &traffic->recent[tl_scramble(mixed) % TL_COUNT(traffic->recent)];
    const struct tl_route *known = *recent ? &((struct row *)*recent)->route : NULL;
    if (TL_UNLIKELY(!known || known->edge != route.edge || known->name != route.name ||
                    known->cat_json != route.cat_json || known->from != route.from ||
                    known->to != route.to))
        *recent = find_row(traffic, route);
    return *recent;
}

static void add_known(int64_t *sum, int64_t amount)
{
    if (amount != TL_NONE)
        *sum = (*sum == TL_NONE ? 0 : *sum) + amount;
}

void tl_traffic_add(struct tl_traffic *traffic, const struct tl_flow *flow, int64_t correction)
{
    struct row *row =
        row_of(traffic, (struct tl_route){flow->message.edge, flow->from.name, flow->cat_json,
                                          flow->from.track->source, flow->to.track->source});
    int64_t raw = tl_flow_raw_latency(flow);
    row->least = TL_MIN(row->least, raw);
    row->correction = correction;
    tl_distribution_add(&row->latency, TL_MAX(raw + correction, 0));
    add_known(&row->records, flow->message.records);
    add_known(&row->bytes, flow->message.bytes);
    add_known(&row->wait, flow->message.wait);
}

struct tl_unpaired tl_unpaired_of(const struct tl_end *end, int change)
{
    const struct tl_source *source = end->track->source;
    return (struct tl_unpaired){{NULL, end->name, end->cat_json,
                                 end->role == TL_RECV ? NULL : source,
                                 end->role == TL_RECV ? source : NULL},
                                end->ambiguous,
                                change};
}

void tl_traffic_unpaired(struct tl_traffic *traffic, const struct tl_unpaired *unpaired)
{
    struct row *row = row_of(traffic, unpaired->route);
    *(unpaired->ambiguous ? &row->ambiguous : &row->lone) += unpaired->change;
}

void tl_traffic_merge(struct tl_traffic *traffic, struct tl_fields *result,
                      struct tl_clocks *clocks)
{
    struct tl_catalog *catalog = traffic->catalog;
    struct tl_str edge = tl_field_text(result, "edge"), name = tl_field_text(result, "name"),
                  cat = tl_field_json(result, "cat");
    struct row *row =
        row_of(traffic, (struct tl_route){tl_intern_edge(traffic->edges, edge),
                                          name.p ? tl_catalog_name(catalog, name) : NULL,
                                          cat.p ? tl_catalog_name(catalog, cat) : NULL,
                                          tl_field_source(catalog, result, "from_source"),
                                          tl_field_source(catalog, result, "to_source")});
    tl_distribution_read(&row->latency, result);
    add_known(&row->records, tl_field_int(result, "records", TL_NONE));
    add_known(&row->bytes, tl_field_int(result, "bytes", TL_NONE));
    add_known(&row->wait, tl_field_int(result, "wait", TL_NONE));
    row->lone += tl_field_int(result, "unpaired", 0) - tl_field_int(result, "ambiguous", 0);
    row->ambiguous += tl_field_int(result, "ambiguous", 0);
    int64_t least = tl_field_int(result, "raw_min", INT64_MAX);
    if (least != INT64_MAX && row->route.from && row->route.to &&
        row->route.from != row->route.to) {
        row->least = TL_MIN(row->least, least);
        row->correction = tl_field_int(result, "correction", 0);
        tl_clocks_bound(clocks, row->route.from, row->route.to, least);
    }
}

void tl_traffic_correct(struct tl_traffic *traffic, const struct tl_clocks *clocks)
{
    TL_EACH (entry, traffic->rows.all) {
        struct row *row = *entry;
        if (!row->route.from || !row->route.to)
            continue;
        int64_t correction = tl_clocks_correction(clocks, row->route.from, row->route.to);
        tl_distribution_shift(&row->latency, correction - row->correction);
        row->correction = correction;
    }
}

static int compare_sources(const struct tl_source *x, const struct tl_source *y)
{
    return TL_ORDER(x ? tl_key_number(&x->id) : 0, y ? tl_key_number(&y->id) : 0);
}

static int compare_keys(const struct tl_key *x, const struct tl_key *y)
{
    return x && y ? tl_str_compare(x->text, y->text) : TL_ORDER(x != NULL, y != NULL);
}

static int by_route(const void *a, const void *b)
{
    const struct tl_route *x = &(*(struct row *const *)a)->route,
                          *y = &(*(struct row *const *)b)->route;
    return x->from != y->from   ? compare_sources(x->from, y->from)
           : x->to != y->to     ? compare_sources(x->to, y->to)
           : x->edge != y->edge ? compare_keys(x->edge, y->edge)
           : x->name != y->name ? compare_keys(x->name, y->name)
                                : compare_keys(x->cat_json, y->cat_json);
}

static void write_row(struct tl_buf *out, struct row *row)
{
    const struct tl_route *route = &row->route;
    int64_t ambiguous = TL_MAX(row->ambiguous, 0), unpaired = TL_MAX(row->lone, 0) + ambiguous;
    if (!row->latency.count && !unpaired)
        return;
    tl_record_open(out, "flow_stat");
    tl_put_text(out, "edge", route->edge ? route->edge->text : TL_NO_STR);
    tl_put_text(out, "name", route->name ? route->name->text : TL_NO_STR);
    tl_put_json(out, "cat", route->cat_json ? route->cat_json->text : TL_NO_STR);
    tl_put_text(out, "from_source", route->from ? route->from->id.text : TL_NO_STR);
    tl_put_text(out, "to_source", route->to ? route->to->id.text : TL_NO_STR);
    tl_put_int(out, "records", row->records);
    tl_put_int(out, "bytes", row->bytes);
    tl_put_int(out, "wait", row->wait);
    tl_put_int(out, "unpaired", unpaired ? unpaired : TL_NONE);
    tl_put_int(out, "ambiguous", ambiguous ? ambiguous : TL_NONE);
    if (route->from != route->to && row->least != INT64_MAX) {
        tl_put_exact(out, "raw_min", row->least);
        tl_put_exact(out, "correction", row->correction);
    }
    tl_distribution_put(out, &row->latency);
    tl_record_close(out);
}

static void write_rows(void *context, size_t from, size_t to, struct tl_buf *lines)
{
    struct row **rows = context;
    for (size_t i = from; i < to; i++)
        write_row(lines, rows[i]);
}

void tl_traffic_write(struct tl_traffic *traffic, struct tl_buf *out)
{
    TL_VEC(struct row *) rows = {0};
    TL_EACH (row, traffic->rows.all)
        *TL_APPEND(rows) = *row;
    TL_SORT(rows, by_route);
    tl_write_in_parallel(out, rows.n, write_rows, rows.at);
    free(rows.at);
}

void tl_traffic_free(struct tl_traffic *traffic)
{
    TL_EACH (row, traffic->rows.all)
        tl_distribution_free(&((struct row *)*row)->latency);
    tl_table_free(&traffic->rows);
    tl_table_free(&traffic->call_names);
}
