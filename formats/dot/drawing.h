/* The scopes of a graph on their way through layout. */
#pragma once

#include "base/diag.h"
#include "stream/catalog.h"

struct tl_box {
    const struct tl_node *node; /* NULL for a port */
    int64_t port;
    bool is_input;
    double x, y, width, height; /* x and y are its centre */
    TL_VEC(struct tl_route *) leaving;
    size_t place, rank; /* in the scope's order, and steps from the top of its piece */
    bool entered;
};

struct tl_route {
    const struct tl_edge *edge;
    struct tl_box *from, *to;
    TL_VEC(double) points;
};

/* Boxes that dot lays out together, in coordinates of their own until the piece is placed. */
struct tl_piece {
    struct tl_box **boxes;
    size_t box_count;
    TL_VEC(struct tl_route *) routes;
    double width, height;
};

/* Fills in the sizes of the pieces, the places of their boxes and the points of their routes.
 * Returns 0, or -1 with a message for people. */
int tl_graphviz_lay_out(struct tl_piece *pieces, size_t count, struct tl_error *error);
