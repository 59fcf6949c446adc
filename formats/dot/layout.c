/* dot's time grows much faster than a graph's size, and faster still with edges that pass many
 * ranks. So a large scope is cut into pieces along the flow, and dot routes only the short edges
 * within each. The rest are plain curves. */
#include "dot/layout.h"

#include <math.h>

#include "base/json_write.h"
#include "base/units.h"
#include "dot/drawing.h"
#include "stream/nodes.h"

enum { MOST_NODES = 100000, PIECE_BOXES = 120, PIECE_ROUTES = 300, PIECE_RANKS_PASSED = 900 };
enum { CHARACTER_WIDTH = 7, BOX_PADDING = 20, FEWEST_CHARACTERS = 12, BOX_HEIGHT = 40 };
enum { PORT_SIZE = 12, GAP = 40, MARGIN = 12 };

struct scope {
    const struct tl_node *node; /* NULL for the top level */
    TL_VEC(struct tl_box *) boxes;
    TL_VEC(struct tl_route *) routes;
    size_t first_piece, piece_count;
};

struct drawing {
    struct scope *scopes;  /* by node, then the top level */
    struct tl_box *boxes;  /* by node */
    struct tl_table ports; /* of struct port */
    TL_VEC(struct tl_piece) pieces;
    struct tl_arena arena;
    size_t node_count;
};

struct port {
    struct tl_key scope_port_and_side;
    struct tl_box box;
};

static struct scope *scope_of(const struct drawing *drawing, const struct tl_node *node)
{
    return &drawing->scopes[node ? node->id.index : drawing->node_count];
}

static void add_node(struct drawing *drawing, const struct tl_node *node)
{
    size_t characters = TL_MIN(TL_MAX(node->name.n, FEWEST_CHARACTERS), TL_LAYOUT_CHARACTERS);
    struct tl_box *box = &drawing->boxes[node->id.index];
    *box = (struct tl_box){.node = node,
                           .width = (double)(characters * CHARACTER_WIDTH + BOX_PADDING),
                           .height = BOX_HEIGHT};
    scope_of(drawing, node)->node = node;
    *TL_APPEND(scope_of(drawing, node->parent)->boxes) = box;
}

static struct tl_box *port_of(struct drawing *drawing, struct scope *scope, int64_t number,
                              bool is_input)
{
    const int64_t key[] = {scope - drawing->scopes, number, is_input};
    bool is_new;
    struct port *port = tl_table_get(
        &drawing->ports, (struct tl_str){(const char *)key, sizeof key}, sizeof *port, &is_new);
    if (is_new) {
        port->box = (struct tl_box){
            .port = number, .is_input = is_input, .width = PORT_SIZE, .height = PORT_SIZE};
        *TL_APPEND(scope->boxes) = &port->box;
    }
    return &port->box;
}

static void add_edge(struct drawing *drawing, const struct tl_edge *edge)
{
    bool enters = tl_edge_starts_inside(edge), leaves = tl_edge_ends_inside(edge);
    if (!edge->from || !edge->to || (!enters && !leaves && edge->from->parent != edge->to->parent))
        return;
    struct scope *scope = scope_of(drawing, enters ? edge->from : edge->from->parent);
    struct tl_route *route = *TL_APPEND(scope->routes) =
        tl_arena_alloc(&drawing->arena, sizeof *route);
    route->edge = edge;
    route->from = enters ? port_of(drawing, scope, edge->from_port, true)
                         : &drawing->boxes[edge->from->id.index];
    route->to = leaves ? port_of(drawing, scope, edge->to_port, false)
                       : &drawing->boxes[edge->to->id.index];
    *TL_APPEND(route->from->leaving) = route;
}

/* Reverse postorder: edges run forwards but for those that close a loop, and chains stay whole. */
static void order_along_flow(struct scope *scope)
{
    struct visit {
        struct tl_box *box;
        size_t routes_left;
    };
    TL_VEC(struct visit) stack = {0};
    size_t count = scope->boxes.n, place = count;
    struct tl_box **ordered = tl_alloc(count * sizeof(struct tl_box *));
    bool *is_fed = tl_alloc(count);
    for (size_t i = 0; i < count; i++)
        scope->boxes.at[i]->place = i;
    TL_EACH (route, scope->routes)
        is_fed[(*route)->to->place] = true;
    /* From the sources first, so that a loop is entered where its data enters it. */
    for (size_t step = 2 * count; step--;) {
        struct tl_box *box = scope->boxes.at[step % count];
        if (box->entered || (step >= count && is_fed[step % count]))
            continue;
        box->entered = true;
        *TL_APPEND(stack) = (struct visit){box, box->leaving.n};
        while (stack.n) {
            struct visit *top = &stack.at[stack.n - 1];
            if (!top->routes_left) {
                top->box->place = --place;
                ordered[place] = stack.at[--stack.n].box;
            } else if (!(box = top->box->leaving.at[--top->routes_left]->to)->entered) {
                box->entered = true;
                *TL_APPEND(stack) = (struct visit){box, box->leaving.n};
            }
        }
    }
    free(scope->boxes.at);
    scope->boxes.at = ordered;
    scope->boxes.cap = count;
    free(is_fed);
    free(stack.at);
}

static size_t ranks_passed(const struct tl_route *route)
{
    size_t from = route->from->rank, to = route->to->rank;
    return from < to ? to - from : from - to;
}

static int by_length(const void *a, const void *b)
{
    const struct tl_route *x = *(void *const *)a, *y = *(void *const *)b;
    return ranks_passed(x) != ranks_passed(y) ? TL_ORDER(ranks_passed(x), ranks_passed(y))
                                              : tl_edge_compare(x->edge, y->edge);
}

static void choose_routes(struct tl_piece *piece)
{
    size_t first = piece->boxes[0]->place, passed = 0, kept = 0;
    for (size_t i = 0; i < piece->box_count; i++) {
        const struct tl_box *box = piece->boxes[i];
        TL_EACH (route, box->leaving) {
            struct tl_box *to = (*route)->to;
            if (to->place - first >= piece->box_count)
                continue;
            *TL_APPEND(piece->routes) = *route;
            if (to->place > box->place)
                to->rank = TL_MAX(to->rank, box->rank + 1);
        }
    }
    TL_SORT(piece->routes, by_length);
    while (kept < TL_MIN(piece->routes.n, PIECE_ROUTES) &&
           (passed += ranks_passed(piece->routes.at[kept])) <= PIECE_RANKS_PASSED)
        kept++;
    piece->routes.n = kept;
}

static void cut_into_pieces(struct drawing *drawing, struct scope *scope)
{
    size_t count = scope->boxes.n;
    order_along_flow(scope);
    scope->first_piece = drawing->pieces.n;
    scope->piece_count = (count + PIECE_BOXES - 1) / PIECE_BOXES;
    for (size_t i = 0; i < scope->piece_count; i++) {
        size_t first = i * count / scope->piece_count, end = (i + 1) * count / scope->piece_count;
        struct tl_piece *piece = TL_APPEND(drawing->pieces);
        *piece = (struct tl_piece){.boxes = scope->boxes.at + first, .box_count = end - first};
        choose_routes(piece);
    }
}

static void move_piece(struct tl_piece *piece, double x, double y)
{
    for (size_t i = 0; i < piece->box_count; i++) {
        piece->boxes[i]->x += x;
        piece->boxes[i]->y += y;
    }
    TL_EACH (route, piece->routes)
        for (size_t i = 0; i < (*route)->points.n; i++)
            (*route)->points.at[i] += i % 2 ? y : x;
}

/* In columns, so that the whole is about square. */
static void place_pieces(struct tl_piece *pieces, size_t count, double *width, double *height)
{
    double area = 0, x = MARGIN, y = MARGIN;
    for (size_t i = 0; i < count; i++)
        area += (pieces[i].width + GAP) * (pieces[i].height + GAP);
    *width = *height = 0;
    for (size_t i = 0; i < count; i++) {
        if (y > MARGIN && y + pieces[i].height / 2 > sqrt(area)) {
            x = *width + GAP;
            y = MARGIN;
        }
        move_piece(&pieces[i], x, y);
        *width = TL_MAX(*width, x + pieces[i].width + MARGIN);
        *height = TL_MAX(*height, y + pieces[i].height + MARGIN);
        y += pieces[i].height + GAP;
    }
}

/* It bows to the side, so that it does not hide behind a column of boxes. */
static void draw_curve(struct tl_route *route)
{
    const struct tl_box *from = route->from, *to = route->to;
    double top = from->y + from->height / 2, bottom = to->y - to->height / 2;
    double bow = fabs(bottom - top) > 2 * GAP ? from->width : 0;
    const double points[] = {from->x,     top,          from->x + bow, top + GAP,
                             to->x + bow, bottom - GAP, to->x,         bottom};
    for (size_t i = 0; i < TL_COUNT(points); i++)
        *TL_APPEND(route->points) = points[i];
}

static void open_record(struct tl_buf *out, const char *type, const struct scope *scope)
{
    tl_record_open(out, type);
    tl_put_text(out, "scope", scope->node ? scope->node->id.text : TL_NO_STR);
}

static void write_box(struct tl_buf *out, const struct scope *scope, const struct tl_box *box)
{
    open_record(out, box->node ? "layout_box" : "layout_port", scope);
    if (box->node) {
        tl_put_text(out, "node", box->node->id.text);
        tl_put_int(out, "width", lround(box->width));
        tl_put_int(out, "height", lround(box->height));
    } else {
        tl_put_word(out, "side", box->is_input ? "in" : "out");
        tl_put_int(out, "port", box->port);
    }
    tl_put_int(out, "x", lround(box->x - (box->node ? box->width / 2 : 0)));
    tl_put_int(out, "y", lround(box->y - (box->node ? box->height / 2 : 0)));
    tl_record_close(out);
}

static void write_scope(struct tl_buf *out, struct drawing *drawing, const struct scope *scope)
{
    if (!scope->piece_count || !drawing->pieces.at)
        return;
    double width, height;
    place_pieces(drawing->pieces.at + scope->first_piece, scope->piece_count, &width, &height);
    open_record(out, "layout_scope", scope);
    tl_put_int(out, "width", lround(width));
    tl_put_int(out, "height", lround(height));
    tl_record_close(out);
    TL_EACH (box, scope->boxes)
        write_box(out, scope, *box);
    TL_EACH (route, scope->routes) {
        if (!(*route)->points.n)
            draw_curve(*route);
        open_record(out, "layout_edge", scope);
        tl_put_text(out, "edge", (*route)->edge->id.text);
        tl_put_open(out, "points", '[');
        TL_EACH (coordinate, (*route)->points)
            tl_put_int(out, NULL, lround(*coordinate));
        tl_put_close(out, ']');
        tl_record_close(out);
    }
}

static void free_drawing(struct drawing *drawing)
{
    for (size_t i = 0; i <= drawing->node_count; i++) {
        struct scope *scope = &drawing->scopes[i];
        TL_EACH (box, scope->boxes)
            free((*box)->leaving.at);
        TL_EACH (route, scope->routes)
            free((*route)->points.at);
        free(scope->boxes.at);
        free(scope->routes.at);
    }
    TL_EACH (piece, drawing->pieces)
        free(piece->routes.at);
    free(drawing->pieces.at);
    free(drawing->scopes);
    free(drawing->boxes);
    tl_table_free(&drawing->ports);
    tl_arena_free(&drawing->arena);
}

static void write_missing(struct tl_buf *out, const struct tl_error *error)
{
    tl_record_open(out, "layout_missing");
    tl_put_word(out, "message", error->text);
    tl_record_close(out);
}

void tl_layout_write(const struct tl_catalog *catalog, struct tl_buf *out)
{
    size_t count = catalog->nodes.all.n;
    struct tl_error error;
    if (count > MOST_NODES) {
        tl_fail(&error, "A graph of more than %s nodes is not drawn.",
                tl_show_count(MOST_NODES).text);
        write_missing(out, &error);
    }
    if (!count || count > MOST_NODES)
        return;
    struct drawing drawing = {.scopes = tl_alloc((count + 1) * sizeof(struct scope)),
                              .boxes = tl_alloc(count * sizeof(struct tl_box)),
                              .node_count = count};
    const struct tl_node **nodes = tl_nodes_in_order(catalog);
    const struct tl_edge **edges = tl_edges_in_order(catalog);
    for (size_t i = 0; i < count; i++)
        add_node(&drawing, nodes[i]);
    for (size_t i = 0; i < catalog->edges.all.n; i++)
        add_edge(&drawing, edges[i]);
    /* The lists end with NULL, which stands for the top level. */
    for (size_t i = 0; i <= count; i++)
        if (scope_of(&drawing, nodes[i])->boxes.n)
            cut_into_pieces(&drawing, scope_of(&drawing, nodes[i]));

    if (tl_graphviz_lay_out(drawing.pieces.at, drawing.pieces.n, &error) < 0)
        write_missing(out, &error);
    else
        for (size_t i = 0; i <= count; i++)
            write_scope(out, &drawing, scope_of(&drawing, nodes[i]));
    free(nodes);
    free(edges);
    free_drawing(&drawing);
}
