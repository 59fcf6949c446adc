/* The frame of every renderer: it finishes the stages that the input has not been through. */
#pragma once

#include "analysis/stages.h"
#include "stream/results.h"

struct tl_renderer {
    const char *summary;             /* for --help */
    const struct tl_option *options; /* its own; may be NULL */
    /* Unless NULL, called once the options are read. May end the process with tl_usage_error. */
    void (*prepare)(void *context, const struct tl_command *command);
    /* Unless NULL, says whether more than the TL_NAMES_IN_A_REPORT with most work are wanted. */
    bool (*wants_every_name)(const void *context);
    void (*render)(void *context, struct tl_results *results, struct tl_buf *out);
    void *context;
    /* Whether it takes --every, and whether it can then do without -o. */
    enum { TL_RENDERS_ONCE, TL_REDRAWS_FILE, TL_REDRAWS_FILE_OR_TERMINAL } redraws;
};

/* Reads the rest of the input through every stage. The results are not yet indexed. With
 * `most_names`, frames are left to the catalog. */
void tl_finish_stages(struct tl_reader *reader, const struct tl_stage_options *options,
                      struct tl_results *results);

/* The whole of a renderer's tool. */
int tl_render_main(int argc, char **argv, const struct tl_renderer *renderer);
