/* Between the files that hold the profiler's summaries and the records made of them. */
#pragma once

#include "training/ascend.h"

/* A step summary's columns, as a database and as a CSV file name them. Times are microseconds. */
#define ASCEND_STEP_COLUMNS(X)                                                                     \
    X(STEP, "step", "Step")                                                                        \
    X(TYPE, "type", "Type")                                                                        \
    X(INDEX, "index", "Index")                                                                     \
    X(COMPUTING, "computing", "Computing")                                                         \
    X(OVERLAPPED, "overlapped", "Overlapped")                                                      \
    X(COMMUNICATION, "communication", "Communication")                                             \
    X(FREE, "free", "Free")                                                                        \
    X(BUBBLE, "bubble", "Bubble")                                                                  \
    X(PREPARING, "preparing", "Preparing")

#define X(constant, in_database, in_csv) ASCEND_##constant,
enum ascend_column { ASCEND_STEP_COLUMNS(X) ASCEND_COLUMNS };
#undef X

/* One rank's step, or in a cluster's summary also a stage's. Any cell may be absent. */
struct ascend_row {
    struct tl_str cells[ASCEND_COLUMNS];
    const char *file;
    uint64_t line;
    bool is_cut;
};

struct ascend_operator {
    struct tl_str name;
    int64_t step, ts, dur; /* each may be TL_NONE */
    const char *file;
};

struct ascend_summary {
    TL_VEC(struct ascend_row) rows;
    TL_VEC(struct ascend_operator) operators;
    struct tl_arena texts;
    const char *file; /* the one being read */
};

enum { ASCEND_US = 3, ASCEND_MS = 6 };
/* A padded number times 10^decimals, or TL_NONE. */
int64_t ascend_number(struct tl_str text, int decimals);

bool ascend_is_summary(struct tl_str head, const char *path);
/* Reads a step summary and the operators that go with it. Failures are reported through the job. */
void ascend_read_summary(struct tl_decoding *decoding, struct tl_file *file,
                         struct ascend_summary *summary);
