/* Names for people, as findings and text reports use them. */
#pragma once

#include "stream/catalog.h"

/* A source's name for people: without its run, unless the stream holds several runs. */
struct tl_str tl_source_label(const struct tl_catalog *catalog, const struct tl_source *source);
/* The most telling of a node's path, name and id. */
struct tl_str tl_node_label(const struct tl_node *node);
/* Appends a track's name for people, such as "Renderer (812) / Compositor (815)". */
void tl_track_label(struct tl_buf *out, const struct tl_catalog *catalog,
                    const struct tl_track *track);
/* Appends the part of that name that stands for the process. Either argument may be absent. */
void tl_process_label(struct tl_buf *out, struct tl_str name, struct tl_str pid);
/* A call's name without the numbers that end it, each after an underscore, which tell it from the
 * next. */
struct tl_str tl_unnumbered(struct tl_str name);
