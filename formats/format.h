/* What an input format provides. formats.c lists them all. */
#pragma once

#include "base/input.h"
#include "order/recorder.h"

/* How much of an input a format sees before claiming it. */
#define TL_SNIFF_BYTES (64U << 10)

struct tl_file {
    char *path; /* "-" for standard input */
    /* Open already if the file cannot be opened twice, as a pipe cannot. Use tl_file_open. */
    struct tl_input *input;
};

/* One job: a file, the files of one rank, or all of a run's for a format that reads them together.
 */
struct tl_decoding {
    struct tl_job job;
    const struct tl_format *format;
    const char *variant; /* what followed "name:" in --format, or NULL */
    bool entities;       /* --entities */
    TL_VEC(struct tl_file) files;
};

struct tl_placement {
    int run_levels_up; /* the run's folder is this far above the one that holds the file */
    int64_t rank;      /* or TL_NONE; a run's files of one rank are the parts of one source */
    bool superseded;   /* another file beside it holds the same source; a folder's walk skips it */
    bool rank_may_follow; /* beyond the head: see `find_rank` */
};

struct tl_format {
    const char *name;
    /* `head` is the decompressed start of the input, padded; `path` is "-" for standard input. */
    bool (*sniff)(struct tl_str head, const char *path);
    /* If not NULL, is asked about an input that no format claims, and may read on through it unless
     * it `is_pipe`. */
    bool (*search)(struct tl_input *input, bool is_pipe);
    /* Makes a recorder for each source and closes it. Problems go through the recorder or job. */
    void (*decode)(struct tl_decoding *decoding);
    bool reads_together;
    const char *const *variants; /* null-terminated; may be NULL */
    /* If not NULL, may refine a file's place in its run: see struct tl_placement. */
    void (*place)(struct tl_str head, const char *path, struct tl_placement *placement);
    /* The rank of a file whose `rank_may_follow`, or TL_NONE. It may read all of the file. */
    int64_t (*find_rank)(const char *path);
    /* If not NULL, may tell from a file that is no trace why its folder has none. */
    const char *(*explain)(const char *path);
    /* If not NULL, knows the files that are read along with a trace, and so are not skipped. */
    bool (*is_side_file)(const char *path);
};

/* The format whose content `head` is, or NULL. */
const struct tl_format *tl_format_sniff(struct tl_str head, const char *path);
/* The format of an input whose head does not tell, or NULL. See `search`. */
const struct tl_format *tl_format_search(struct tl_input *input, bool is_pipe);
/* See `explain`. NULL if no format can. */
const char *tl_format_explain(const char *path);
bool tl_format_is_side_file(const char *path);
/* The format that "name" or "name:variant" asks for, or NULL. `variant` borrows from `text`. */
const struct tl_format *tl_format_named(const char *text, const char **variant);
/* Appends every name that tl_format_named accepts, for messages. */
void tl_format_list(struct tl_buf *out);

/* The caller closes the input. NULL after reporting the failure. */
struct tl_input *tl_file_open(struct tl_decoding *decoding, struct tl_file *file);
/* For a format that places ranks. `read` returns the file's recorder, still open, or NULL. */
void tl_decode_parts(struct tl_decoding *decoding,
                     struct tl_recorder *(*read)(struct tl_decoding *, struct tl_file *));
