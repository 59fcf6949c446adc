/* The finding for an arrangement that keeps growing. One that is loaded and then stays level, or
 * that swells and is compacted in turn, is not reported. */
#include "analysis/arrangements/arrangement.h"
#include "analysis/finding.h"
#include "base/units.h"
#include "stream/labels.h"

enum { QUARTERS = 4, FEWEST_BATCHES = 16, FEWEST_RECORDS = 1000 };
#define LEAST_RISE 0.12 /* of the last peak, in every quarter; steady growth gives 0.25 */
#define LEAST_KEPT 0.8

void tl_growth_add(struct tl_growth *growth, const struct tl_arrangement *on_one_source)
{
    const struct tl_arrangement *one = on_one_source;
    if (one->last_batch == TL_NONE || one->last_batch <= one->first)
        return;
    double peaks[QUARTERS] = {0}, length = (double)one->last_batch - (double)one->first;
    TL_EACH (point, one->sizes.points) {
        double part = QUARTERS * ((double)point->ts - (double)one->first) / length;
        int quarter = (int)TL_MIN(TL_MAX(part, 0), QUARTERS - 1);
        peaks[quarter] = TL_MAX(peaks[quarter], point->high);
        for (int later = quarter + 1; later < QUARTERS; later++)
            peaks[later] = point->value;
    }
    for (int quarter = 0; quarter < QUARTERS; quarter++)
        growth->peaks[quarter] += (int64_t)TL_MIN(TL_MAX(peaks[quarter], 0), (double)TL_LATEST);
    growth->held += one->size_before_drop != TL_NONE ? one->size_before_drop : one->final_size;
    growth->batches = TL_MAX(growth->batches, one->batches);
}

bool tl_growth_is_steady(const struct tl_growth *growth)
{
    double last = (double)growth->peaks[QUARTERS - 1];
    for (int quarter = 1; quarter < QUARTERS; quarter++)
        if ((double)(growth->peaks[quarter] - growth->peaks[quarter - 1]) < LEAST_RISE * last)
            return false;
    return growth->batches >= FEWEST_BATCHES && last >= FEWEST_RECORDS &&
           (double)growth->held >= LEAST_KEPT * last;
}

void tl_growth_write(struct tl_buf *out, const struct tl_growth *growth, const struct tl_node *node,
                     int64_t others)
{
    const struct tl_finding finding = {TL_ARRANGE_STAGE, "growth", TL_WEIGHT_WARNING, .node = node,
                                       .name = node->name};
    char *more = tl_format("; %s smaller one%s too", tl_show_count(others).text,
                           others == 1 ? " does" : "s do");
    tl_finding_write(
        out, &finding,
        "The arrangement of %s keeps growing: its workers' peaks add up to %s, %s, %s and %s "
        "records in the four quarters of its life%s.",
        tl_quoted(tl_node_label(node)).text, tl_show_count(growth->peaks[0]).text,
        tl_show_count(growth->peaks[1]).text, tl_show_count(growth->peaks[2]).text,
        tl_show_count(growth->peaks[3]).text, others ? more : "");
    free(more);
}
