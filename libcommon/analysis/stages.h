/* The stages that a report needs, their options, and all of them run as one. */
#pragma once

#include "stream/stage.h"

#define TL_DETAIL_DEFAULT (-1)
#define TL_DETAIL_ALL INT64_MAX

/* Every stage and renderer accepts all of these, so one set of options suits a whole pipeline. */
struct tl_stage_options {
    int64_t detail; /* spans on the timeline, and flows */
    struct tl_words by;
    int64_t step; /* or TL_NONE */
    const char *group;
    TL_VEC(int64_t) ranks; /* in order of stage */
    bool for_report;       /* set by renderers: results that no report shows may be left out */

    /* Unless 0, `stat` is written for only so many names of a kind, those with most work, and
     * `other_names` for the rest. */
    size_t most_names;

    struct tl_option rows[8]; /* for tl_command.shared_options */
};

void tl_stage_options_init(struct tl_stage_options *options);
void tl_stage_options_free(struct tl_stage_options *options);

/* Both arguments outlive the stage. */
typedef struct tl_stage *tl_stage_maker(struct tl_reader *reader,
                                        const struct tl_stage_options *options);
tl_stage_maker tl_arrangements_new;
tl_stage_maker tl_flowpair_new;
tl_stage_maker tl_summary_new;
/* Every stage above. */
tl_stage_maker tl_all_stages_new;

/* The whole of a stage's tool. */
int tl_stage_main(int argc, char **argv, const char *summary, tl_stage_maker *make);
