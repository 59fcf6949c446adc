/* Java's object serialisation, read as plain data: no class is known here and nothing is run. */
#pragma once

#include "base/alloc.h"

/* Items are numbered from 1. Number 0 stands for null, and reads as zero or empty. */
struct java_item {
    struct tl_str text;   /* a string, a class's name, or the values of an array of primitives */
    uint64_t bits;        /* a primitive's value, or the length of an array */
    struct tl_str field;  /* the field that it is the value of, or that it describes */
    char type;            /* a field's type letter */
    uint8_t flags;        /* a class's */
    uint32_t of;          /* an object's class, a class's superclass, or what a member refers to */
    uint32_t first, next; /* members: a class's fields; an object's values, then its contents */
};

struct java_stream {
    TL_VEC(struct java_item) items;
    TL_VEC(uint32_t) handles;
    bool is_too_intricate; /* it nests too deep, or has too many items */
};

/* The top item, or NULL if the bytes are malformed. Items borrow from them. */
const struct java_item *java_parse(struct java_stream *stream, struct tl_str bytes);
/* The value of a field, or the null item. */
const struct java_item *java_field(const struct java_stream *stream, const struct java_item *object,
                                   const char *name);
/* Steps through the contents of a list, a map or an array of objects; `*at` starts as `first`.
 * NULL at the end. */
const struct java_item *java_next(const struct java_stream *stream, uint32_t *at);
void java_free(struct java_stream *stream);
