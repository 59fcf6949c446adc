/* The declarations that the ordering layer writes ahead of the events that use them. */
#pragma once

#include "order/nesting.h"

/* A call path. */
struct tl_path {
    uint64_t hash;
    uint32_t number, name;
    struct tl_path *recent_child;
    char id[TL_ID_LENGTH + 1];
};

/* Gives `lane` its id and writes its `track` record. */
void tl_declare_lane(struct tl_recorder *recorder, struct tl_lane *lane, struct tl_buf *out);
/* Gives `path`, whose `name` is set, its id and writes its `frame` record. */
void tl_declare_path(const struct tl_recorder *recorder, struct tl_path *path,
                     const struct tl_path *parent, struct tl_buf *out);
