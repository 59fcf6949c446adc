#include "dot/dot.h"

#include <math.h>

#include "base/units.h"
#include "base/utf8.h"
#include "dot/traffic.h"
#include "stream/labels.h"
#include "stream/node_results.h"
#include "stream/nodes.h"

enum { DEEPEST = 256, LONGEST_NAME = 120, LEGEND_STEPS = 6 };

const char *const tl_metric_words[] = {"time", "size", "batches", "count"};
static const char *const metric_titles[] = {"time", "summed peak size", "batches", "activations"};

/* An operator, or a closed scope standing for all that it holds. */
struct box {
    size_t number; /* its name in the output */
    const struct box *shown_as;
    bool is_open, is_outside;
    bool is_summed; /* `max_size` adds up peaks that need not have come together */
    int64_t value, max_size, batches;
};

struct arrow {
    struct tl_key ends;
    const struct box *from, *to;
    int64_t records;
    bool crossing, counted;
};

struct picture {
    const struct tl_dot_options *options;
    struct tl_buf *out;
    struct tl_node_results nodes;
    struct box *boxes; /* by node */
    size_t numbered;
    bool has_traffic;
    int64_t least, most; /* of the values above 0 */
};

static struct box *box_of(const struct picture *picture, const struct tl_node_result *result)
{
    return &picture->boxes[result->node->id.index];
}

/* Inside quotes, dot still acts on backslashes and on entities such as &lt;. It reads the
 * backslashes of a tooltip twice. */
static void put_escaped(struct tl_buf *out, struct tl_str text, bool in_tooltip)
{
    char printable[TL_PRINTABLE_GROWTH * LONGEST_NAME];
    struct tl_str shown = tl_utf8_prefix(text, LONGEST_NAME);
    size_t length = tl_utf8_printable(printable, shown);
    for (size_t i = 0; i < length; i++) {
        if (printable[i] == '"' || printable[i] == '\\')
            tl_buf_putc(out, '\\');
        if (printable[i] == '\\' && in_tooltip)
            tl_buf_puts(out, "\\\\");
        tl_buf_putc(out, printable[i]);
        if (printable[i] == '&')
            tl_buf_puts(out, "amp;");
    }
    tl_buf_puts(out, shown.n < text.n ? "..." : "");
}

static void put_name(struct tl_buf *out, const struct tl_node *node)
{
    put_escaped(out, node->name.p ? node->name : tl_node_label(node), false);
}

/* Makes `box` stand for `result` and all below it, however deep that goes. */
static void close_over(struct picture *picture, const struct tl_node_result *result,
                       struct box *box)
{
    TL_VEC(const struct tl_node_result *) left = {0};
    int64_t self = 0;
    box->max_size = box->batches = TL_NONE;
    for (*TL_APPEND(left) = result; left.n;) {
        const struct tl_node_result *inner = left.at[--left.n];
        box_of(picture, inner)->shown_as = box;
        self += inner->self;
        if (inner->max_size != TL_NONE) {
            box->is_summed = box->max_size != TL_NONE || picture->nodes.catalog->sources.all.n > 1;
            box->max_size = TL_MAX(box->max_size, 0) + inner->max_size;
            box->batches = TL_MAX(box->batches, 0) + inner->batches;
        }
        TL_EACH (child, inner->children)
            *TL_APPEND(left) = *child;
    }
    free(left.at);
    const int64_t values[TL_METRICS] = {TL_MAX(self, result->total), box->max_size, box->batches,
                                        result->count};
    box->value = values[picture->options->metric];
    if (box->value > 0) {
        picture->least = picture->most ? TL_MIN(picture->least, box->value) : box->value;
        picture->most = TL_MAX(picture->most, box->value);
    }
}

static void choose_boxes(struct picture *picture, const struct tl_node_result *result,
                         int64_t depth)
{
    struct box *box = box_of(picture, result);
    box->number = ++picture->numbered;
    box->is_open = result->children.n && depth > 0;
    if (!box->is_open)
        close_over(picture, result, box);
    for (size_t i = 0; box->is_open && i < result->children.n; i++)
        choose_boxes(picture, result->children.at[i], depth - 1);
}

/* Figures span orders of magnitude, so heat goes by their logarithm. */
static uint32_t fill_of(const struct picture *picture, double value)
{
    double range = log((double)picture->most / (double)picture->least);
    return tl_palette_colour(picture->options->palette,
                             range > 0 ? log(value / (double)picture->least) / range : 1);
}

static void write_box(const struct picture *picture, const struct tl_node_result *result)
{
    struct tl_buf *out = picture->out;
    const struct box *box = box_of(picture, result);
    tl_buf_printf(out, "n%zu [label=\"", box->number);
    put_name(out, result->node);
    if (result->count)
        tl_buf_printf(out, "\\n%s in %s call%s", tl_show_time((double)result->total).text,
                      tl_show_count(result->count).text, tl_plural(result->count));
    if (box->max_size != TL_NONE)
        tl_buf_printf(out, "\\n%s %s record%s, %s batch%s",
                      box->is_summed ? "summed peak" : "up to", tl_show_count(box->max_size).text,
                      tl_plural(box->max_size), tl_show_count(box->batches).text,
                      box->batches == 1 ? "" : "es");
    tl_buf_puts(out, "\", tooltip=\"id ");
    put_escaped(out, result->node->producer_id, true);
    tl_buf_putc(out, ' ');
    put_escaped(out, result->node->addr, true);
    uint32_t fill = box->value > 0 ? fill_of(picture, (double)box->value) : 0xEEEEEE;
    tl_buf_printf(out, "\", fillcolor=\"#%06x\", fontcolor=\"#%06x\"%s];\n", fill,
                  tl_text_colour(fill), result->children.n ? ", peripheries=2" : "");
}

static void write_branch(const struct picture *picture, const struct tl_node_result *result,
                         int depth)
{
    struct tl_buf *out = picture->out;
    const struct box *box = box_of(picture, result);
    tl_buf_printf(out, "%*s", 2 * depth, "");
    if (!box->is_open) {
        write_box(picture, result);
        tl_buf_drain(out);
        return;
    }
    tl_buf_printf(out, "subgraph cluster_%zu {\n%*slabel=\"", box->number, 2 * depth + 2, "");
    put_name(out, result->node);
    if (result->count)
        tl_buf_printf(out, ": %s", tl_show_time((double)result->total).text);
    tl_buf_puts(out, "\";\n");
    TL_EACH (child, result->children)
        write_branch(picture, *child, depth + 1);
    tl_buf_printf(out, "%*s}\n", 2 * depth, "");
}

/* A neighbour outside the chosen scope is drawn when a link first needs it. */
static const struct box *end_of(struct picture *picture, const struct tl_node_result *result)
{
    struct box *box = box_of(picture, result);
    if (box->shown_as)
        return box->shown_as;
    *box = (struct box){.number = ++picture->numbered, .shown_as = box, .is_outside = true};
    tl_buf_printf(picture->out, "  n%zu [style=\"rounded,dotted\", label=\"", box->number);
    put_escaped(picture->out, tl_node_label(result->node), false);
    tl_buf_puts(picture->out, "\"];\n");
    return box;
}

static bool is_inside(const struct picture *picture, const struct tl_node_result *result)
{
    const struct box *box = box_of(picture, result);
    return box->shown_as && !box->is_outside;
}

/* Links between the same two operators stay apart; those that end in a closed scope are joined. */
static void add_arrow(struct picture *picture, struct tl_table *arrows, struct tl_fields *link,
                      const struct tl_table *by_edge)
{
    const struct tl_node_result *from = tl_node_result_of(&picture->nodes, link, "from");
    const struct tl_node_result *to = tl_node_result_of(&picture->nodes, link, "to");
    if (!from || !to || !(is_inside(picture, from) || is_inside(picture, to)))
        return;
    const struct box *tail = end_of(picture, from), *head = end_of(picture, to);
    bool is_direct = tail == box_of(picture, from) && head == box_of(picture, to);
    if (tail == head && !is_direct)
        return;
    const size_t key[] = {tail->number, head->number, is_direct ? arrows->all.n + 1 : 0};
    struct arrow *arrow =
        tl_table_get(arrows, (struct tl_str){(const char *)key, sizeof key}, sizeof *arrow, NULL);
    struct tl_str edge = tl_field_text(link, "edge");
    const struct tl_traffic *traffic = edge.p ? tl_table_find(by_edge, edge) : NULL;
    arrow->from = tail;
    arrow->to = head;
    arrow->crossing |= tl_field_true(link, "crossing");
    arrow->counted |= traffic != NULL;
    arrow->records += traffic ? traffic->records : 0;
}

static void write_arrows(struct picture *picture, const struct tl_results *results)
{
    struct tl_table by_edge = {0}, arrows = {0};
    struct tl_fields link = {0};
    tl_traffic_gather(&by_edge, results);
    for (size_t at = 0; tl_results_next(results, "link", &at, &link);)
        add_arrow(picture, &arrows, &link, &by_edge);
    TL_EACH (entry, arrows.all) {
        const struct arrow *arrow = *entry;
        tl_buf_printf(picture->out, "  n%zu -> n%zu [style=%s", arrow->from->number,
                      arrow->to->number, arrow->crossing ? "dashed" : "solid");
        picture->has_traffic |= arrow->counted;
        if (arrow->counted)
            tl_buf_printf(picture->out, ", label=\" %s\"", tl_show_count(arrow->records).text);
        tl_buf_line(picture->out, TL_STR("];"));
    }
    tl_fields_free(&link);
    tl_table_free(&by_edge);
    tl_table_free(&arrows);
}

/* The graph's own label, which holds no trace text. Clusters would inherit it, so it comes last. */
static void write_legend(const struct picture *picture, const struct tl_results *results)
{
    struct tl_buf *out = picture->out;
    enum tl_metric metric = picture->options->metric;
    tl_buf_printf(
        out,
        "  label=<<table border=\"0\" cellspacing=\"0\" cellpadding=\"4\"><tr><td>%s%s%s%s</td>",
        results->partial ? "Partial input. " : "", results->excerpt ? "Excerpt. " : "",
        picture->most ? "" : "no ", metric_titles[metric]);
    int steps = picture->most > picture->least ? LEGEND_STEPS : picture->most > 0;
    for (int i = 0; i < steps; i++) {
        double value = (double)picture->least * pow((double)picture->most / (double)picture->least,
                                                    i / (LEGEND_STEPS - 1.0));
        uint32_t fill = fill_of(picture, value);
        tl_buf_printf(out, "<td bgcolor=\"#%06x\"><font color=\"#%06x\">%s</font></td>", fill,
                      tl_text_colour(fill),
                      metric == TL_METRIC_TIME ? tl_show_time(value).text
                                               : tl_show_count(llround(value)).text);
    }
    if (picture->has_traffic)
        tl_buf_puts(out,
                    "<td>Numbers on arrows are records, or batches if the data is arranged.</td>");
    tl_buf_puts(out, "</tr></table>>;\n");
}

/* A path, id or address is exact; a name will do if only one scope has it. */
static struct tl_node_result *find_scope(const struct tl_node_results *nodes, const char *text,
                                         struct tl_error *error)
{
    struct tl_node_result *named = NULL;
    size_t namesakes = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        struct tl_node_result *result = &nodes->by_index[i];
        const struct tl_node *node = result->node;
        if (!result->children.n)
            continue;
        if (tl_str_is(node->path, text) || tl_str_is(node->producer_id, text) ||
            tl_str_is(node->addr, text))
            return result;
        if (tl_str_is(node->name, text) && !namesakes++)
            named = result;
    }
    if (namesakes > 1)
        tl_fail(error, "%zu scopes are named \"%s\"; give a path, such as \"%.*s\"", namesakes,
                text, TL_STR_ARG(tl_node_label(named->node)));
    else if (!namesakes)
        tl_fail(error, "no scope has the path, name, id or address \"%s\"", text);
    return namesakes == 1 ? named : NULL;
}

static void write_graph(struct picture *picture, const struct tl_results *results,
                        struct tl_node_result *const *roots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        choose_boxes(picture, roots[i], TL_MIN(picture->options->depth, DEEPEST));
    tl_buf_puts(picture->out,
                "digraph trace {\n"
                "  graph [fontname=Helvetica, style=rounded, color=\"#888888\", labelloc=t, "
                "labeljust=l, ranksep=0.3, newrank=true];\n"
                "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\"];\n"
                "  edge [fontname=Helvetica, fontsize=9, color=\"#555555\"];\n");
    for (size_t i = 0; i < count; i++)
        write_branch(picture, roots[i], 1);
    write_arrows(picture, results);
    write_legend(picture, results);
    tl_buf_puts(picture->out, "}\n");
}

int tl_dot_write(const struct tl_dot_options *options, const struct tl_results *results,
                 struct tl_buf *out, struct tl_error *error)
{
    struct picture picture = {.options = options, .out = out};
    tl_node_results_gather(&picture.nodes, results);
    picture.boxes = tl_alloc(picture.nodes.count * sizeof *picture.boxes);
    struct tl_node_result *scope = NULL;
    if (!options->scope)
        write_graph(&picture, results, picture.nodes.top.children.at, picture.nodes.top.children.n);
    else if ((scope = find_scope(&picture.nodes, options->scope, error)))
        write_graph(&picture, results, &scope, 1);
    free(picture.boxes);
    tl_node_results_free(&picture.nodes);
    return options->scope && !scope ? -1 : 0;
}
