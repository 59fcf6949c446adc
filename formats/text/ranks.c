/* A training run: where each rank's time goes, and who waits for whom. */
#include "base/units.h"
#include "stream/labels.h"
#include "text/report.h"

enum { DUR, FORWARD, BACKWARD, OVERLAPPED, WAIT, BUBBLE, TIMES };
static const char *const time_keys[TIMES] = {"dur",        "forward", "backward",
                                             "overlapped", "wait",    "bubble"};

/* Records added up under one key. */
struct sum {
    struct tl_key key;
    const struct tl_source *source;
    int64_t count, number;       /* a stage or a peer */
    double times[TIMES], weight; /* the heaviest comes first */
};

static struct sum *sum_of(struct tl_report *report, struct tl_table *sums, const char *source_key,
                          struct tl_str detail)
{
    const struct tl_source *source =
        tl_field_source(report->results->catalog, &report->fields, source_key);
    if (!source)
        return NULL;
    report->label.n = 0;
    tl_buf_add(&report->label, detail);
    tl_buf_putc(&report->label, '\0');
    tl_buf_add(&report->label, source->id.text);
    struct sum *sum = tl_table_get(sums, tl_buf_text(&report->label), sizeof *sum, NULL);
    sum->source = source;
    sum->count++;
    return sum;
}

static int by_weight(const void *a, const void *b)
{
    const struct sum *x = *(void *const *)a, *y = *(void *const *)b;
    return x->weight != y->weight               ? TL_ORDER(y->weight, x->weight)
           : x->source->rank != y->source->rank ? TL_ORDER(x->source->rank, y->source->rank)
                                                : tl_str_compare(x->key.text, y->key.text);
}

/* Sorts the sums, writes their heading if there are any, and returns how many to show. */
static size_t begin(struct tl_report *report, struct tl_table *sums, const char *heading)
{
    TL_SORT(sums->all, by_weight);
    if (sums->all.n)
        tl_page_heading(&report->page, "%s", heading);
    return TL_MIN(sums->all.n, report->top);
}

static void put_time(struct tl_grid *grid, double ns)
{
    tl_cell(grid, "%s", ns > 0 ? tl_show_time(ns).text : "");
}

static void write_ranks(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"stage", 0},
                                               {"steps", TL_COLUMN_OPTIONAL},
                                               {"step", 0},
                                               {"forward", 0},
                                               {"backward", 0},
                                               {"both", 0},
                                               {"waiting", 0},
                                               {"bubble", 0},
                                               {"share", TL_COLUMN_OPTIONAL},
                                               {"rank", TL_COLUMN_TEXT}};
    struct tl_table sums = {0};
    for (size_t at = 0; tl_report_next(report, "rank_stat", &at);) {
        struct sum *sum = sum_of(report, &sums, "source", TL_NO_STR);
        for (int i = 0; sum && i < TIMES; i++)
            sum->times[i] += tl_field_real(&report->fields, time_keys[i], 0);
        if (sum)
            sum->number = tl_field_int(&report->fields, "stage", TL_NONE);
    }
    bool is_cut = sums.all.n > report->top;
    TL_EACH (entry, sums.all) {
        struct sum *sum = *entry;
        sum->weight = is_cut ? (sum->times[DUR] - sum->times[WAIT]) / (double)sum->count : 0;
    }
    struct tl_grid grid = TL_GRID(columns);
    size_t shown = begin(report, &sums,
                         is_cut ? "Ranks, busiest first, in a mean step" : "Ranks, in a mean step");
    for (size_t row = 0; row < shown; row++) {
        const struct sum *sum = sums.all.at[row];
        tl_cell_count(&grid, sum->number);
        tl_cell_count(&grid, sum->count);
        for (int i = 0; i < TIMES; i++)
            put_time(&grid, sum->times[i] / (double)sum->count);
        tl_cell(&grid, "%s",
                sum->times[BUBBLE] > 0 ? tl_show_percent(sum->times[BUBBLE], sum->times[DUR]).text
                                       : "");
        tl_cell_text(&grid, tl_source_label(report->results->catalog, sum->source));
    }
    tl_page_grid(&report->page, &grid, sums.all.n);
    tl_table_free(&sums);
}

static void write_waits(struct tl_report *report)
{
    static const struct tl_column columns[] = {
        {"waited", 0}, {"rank", TL_COLUMN_TEXT}, {"for", TL_COLUMN_TEXT}};
    struct tl_table sums = {0};
    for (size_t at = 0; tl_report_next(report, "rank_stat", &at);) {
        struct tl_str peers = tl_field_json(&report->fields, "peers"),
                      waits = tl_field_json(&report->fields, "peer_waits");
        struct sum *sum;
        for (struct tl_str peer;
             tl_next_item(&peers, &peer) && (sum = sum_of(report, &sums, "source", peer));) {
            sum->number = tl_value_int(peer, 0);
            sum->weight += (double)tl_next_int(&waits, 0);
        }
    }
    struct tl_grid grid = TL_GRID(columns);
    for (size_t row = 0, shown = begin(report, &sums, "Waiting for messages, in all steps");
         row < shown; row++) {
        const struct sum *sum = sums.all.at[row];
        put_time(&grid, sum->weight);
        tl_cell_text(&grid, tl_source_label(report->results->catalog, sum->source));
        tl_cell(&grid, "rank%lld", (long long)sum->number);
    }
    tl_page_grid(&report->page, &grid, sums.all.n);
    tl_table_free(&sums);
}

static void write_collectives(struct tl_report *report)
{
    static const struct tl_column columns[] = {{"others waited", 0},
                                               {"times", 0},
                                               {"last", TL_COLUMN_TEXT},
                                               {"collective", TL_COLUMN_TEXT}};
    struct tl_table sums = {0};
    for (size_t at = 0; tl_report_next(report, "collective", &at);) {
        struct sum *sum =
            sum_of(report, &sums, "last", tl_unnumbered(tl_field_text(&report->fields, "name")));
        if (sum)
            sum->weight += tl_field_real(&report->fields, "wait", 0);
    }
    struct tl_grid grid = TL_GRID(columns);
    for (size_t row = 0, shown = begin(report, &sums, "Last to arrive at collectives"); row < shown;
         row++) {
        const struct sum *sum = sums.all.at[row];
        put_time(&grid, sum->weight);
        tl_cell_count(&grid, sum->count);
        tl_cell_text(&grid, tl_source_label(report->results->catalog, sum->source));
        tl_cell_text(&grid, tl_str_of(sum->key.text.p));
    }
    tl_page_grid(&report->page, &grid, sums.all.n);
    tl_table_free(&sums);
}

void tl_section_ranks(struct tl_report *report)
{
    write_ranks(report);
    write_waits(report);
    write_collectives(report);
}
