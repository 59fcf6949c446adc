/* What the parts of the decoder for Arm NN's binary stream share. */
#pragma once

#include "armnn/store.h"
#include "base/cursor.h"
#include "base/sorter.h"
#include "order/graph.h"

/* The groups of an `entity` record, in the order that it lists them. */
enum armnn_fact {
    ARMNN_DECLARED,
    ARMNN_ATTRIBUTE,
    ARMNN_CONNECTION,
    ARMNN_CHILD,
    ARMNN_EXECUTION,
    ARMNN_EVENT,
};

struct armnn_capture {
    struct tl_recorder *recorder;
    struct tl_feed *feed;
    struct tl_graph graph;
    struct tl_place place; /* of the packet or message being read */
    struct tl_ident pid;
    size_t thread_bytes;
    struct tl_arena arena;
    struct tl_map labels, event_classes, counters;
    struct armnn_store entities, events;

    bool lists_entities;
    struct tl_sorter facts;
    uint64_t fact_count;
};

/* A length that counts the closing NUL, the bytes, and padding to a multiple of four. */
TL_INLINE struct tl_str armnn_take_string(struct tl_cursor *in)
{
    uint64_t length = tl_take_little(in, 4);
    struct tl_str text = tl_take_bytes(in, (length + 3) & ~UINT64_C(3));
    if (!length)
        tl_cursor_fail(in);
    return (struct tl_str){text.p, in->failed ? 0 : length - 1};
}

/* Each takes a packet's body. */
void armnn_read_counter_directory(struct armnn_capture *capture, struct tl_str body);
void armnn_read_counter_sample(struct armnn_capture *capture, struct tl_str body);
void armnn_read_timeline(struct armnn_capture *capture, struct tl_str body);
/* Declares the networks, and lets what never ended run to the end. */
void armnn_finish_timeline(struct armnn_capture *capture);

/* Which members matter depends on the kind of fact. */
struct armnn_detail {
    uint64_t guid, other; /* a relationship or event; the entity it leads to, or a thread */
    int64_t ts;
    const struct tl_label *key, *value;
};
void armnn_list_fact(struct armnn_capture *capture, uint64_t entity, enum armnn_fact fact,
                     struct armnn_detail detail);
void armnn_write_entities(struct armnn_capture *capture);
