/* Where the page draws a graph. Each scope is laid out by itself, with its child scopes as plain
 * boxes, so that any can be opened or closed.
 *
 * Figures are whole points in the scope's own coordinates: x to the right and y down from its top
 * left corner. Edges run downwards. `scope` is a node id, absent for the top level.
 *
 *   layout_scope    scope, width, height
 *   layout_box      node, scope, x, y (its top left corner), width, height
 *   layout_port     scope, side ("in" or "out"), port, x, y (its centre): a dot where the scope's
 *                   own input or output is, seen from inside
 *   layout_edge     edge (as logged, not rewired), scope, points [x, y, x, y, ...]: a start, then
 *                   three points for each cubic Bezier curve; the last touches the target
 *   layout_missing  message, for people; then there is no other record
 *
 * A box has room for two lines of 12-point text, of up to TL_LAYOUT_CHARACTERS characters. */
#pragma once

#include "stream/catalog.h"

#define TL_LAYOUT_CHARACTERS 32

/* Runs Graphviz's dot, and appends the records to `out`. Does nothing if there are no nodes. */
void tl_layout_write(const struct tl_catalog *catalog, struct tl_buf *out);
