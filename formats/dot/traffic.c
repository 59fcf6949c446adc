#include "dot/traffic.h"

void tl_traffic_gather(struct tl_table *by_edge, const struct tl_results *results)
{
    struct tl_fields stat = {0};
    for (size_t at = 0; tl_results_next(results, "flow_stat", &at, &stat);) {
        struct tl_str edge = tl_field_text(&stat, "edge");
        if (!edge.p || !tl_field_json(&stat, "from_source").p) /* receives that met no send */
            continue;
        struct tl_traffic *traffic = tl_table_get(by_edge, edge, sizeof *traffic, NULL);

        traffic->records += tl_field_int(&stat, "records", 0);
    }
    tl_fields_free(&stat);
}
