/* Records that only the graph view needs: the layout, and `edge_traffic`, the messages sent on an
 * edge by all sources. */
#include "dot/layout.h"
#include "html/data.h"

struct traffic {
    const struct tl_edge *edge;
    int64_t messages, records;
};

static void write_traffic(struct tl_results *results, struct tl_buf *out)
{
    TL_VEC(struct traffic) by_edge = {0};
    struct tl_fields fields = {0};
    for (size_t at = 0; tl_results_next(results, "flow_stat", &at, &fields);) {
        struct tl_str id = tl_field_text(&fields, "edge");
        if (!id.p || !tl_field_json(&fields, "from_source").p)
            continue;
        const struct tl_edge *edge = tl_catalog_edge(results->catalog, id);
        struct traffic *traffic = TL_SLOT(by_edge, edge->id.index);
        traffic->edge = edge;
        traffic->messages +=
            tl_field_int(&fields, "count", 0) + tl_field_int(&fields, "unpaired", 0);
        traffic->records += tl_field_int(&fields, "records", 0);
    }
    TL_EACH (traffic, by_edge) {
        if (!traffic->edge)
            continue;
        tl_record_open(out, "edge_traffic");
        tl_put_text(out, "edge", traffic->edge->id.text);
        tl_put_int(out, "messages", traffic->messages);
        tl_put_int(out, "records", traffic->records);
        tl_record_close(out);
    }
    free(by_edge.at);
    tl_fields_free(&fields);
}

void tl_html_add_graph(struct tl_results *results)
{
    if (!results->catalog->nodes.all.n)
        return;
    struct tl_buf records = {0};
    tl_layout_write(results->catalog, &records);
    write_traffic(results, &records);
    tl_buf_add(&results->text, tl_buf_text(&records));
    tl_results_index(results);
    tl_buf_free(&records);
}
