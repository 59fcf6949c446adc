/* Records that only the graph view needs: the layout, and `edge_traffic`, the records sent on an
 * edge by all sources. */
#include "dot/layout.h"
#include "dot/traffic.h"
#include "html/data.h"

static void write_traffic(const struct tl_results *results, struct tl_buf *out)
{
    struct tl_table by_edge = {0};
    tl_traffic_gather(&by_edge, results);
    TL_EACH (entry, by_edge.all) {
        const struct tl_traffic *traffic = *entry;
        tl_record_open(out, "edge_traffic");
        tl_put_text(out, "edge", traffic->edge.text);

        tl_put_int(out, "records", traffic->records);
        tl_record_close(out);
    }
    tl_table_free(&by_edge);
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
