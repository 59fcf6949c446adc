/* The table of input formats. */
#include "format.h"

/* Tried in this order, so those with a magic number come before those that guess. */
/* clang-format off */
#define FORMATS(X) \
    X(ascend) X(ascend_summary) X(armnn) X(dl4j_sqlite) X(dl4j) X(perfetto) X(chrome) \
    X(armnn_report) X(dl4j_posts) X(dl4j_system) X(ftrace) X(timely)
/* clang-format on */

#define X(name) extern const struct tl_format tl_format_##name;
FORMATS(X)
#undef X

static const struct tl_format *const formats[] = {
#define X(name) &tl_format_##name,
    FORMATS(X)
#undef X
};

const struct tl_format *tl_format_sniff(struct tl_str head, const char *path)
{
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (formats[i]->sniff(head, path))
            return formats[i];
    return NULL;
}

const struct tl_format *tl_format_search(struct tl_input *input, bool is_pipe)
{
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (formats[i]->search && formats[i]->search(input, is_pipe))
            return formats[i];
    return NULL;
}

const char *tl_format_explain(const char *path)
{
    const char *cause = NULL;
    for (size_t i = 0; i < TL_COUNT(formats) && !cause; i++)
        cause = formats[i]->explain ? formats[i]->explain(path) : NULL;
    return cause;
}

bool tl_format_is_side_file(const char *path)
{
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (formats[i]->is_side_file && formats[i]->is_side_file(path))
            return true;
    return false;
}

const struct tl_format *tl_format_named(const char *text, const char **variant)
{
    const char *colon = strchrnul(text, ':');
    *variant = *colon ? colon + 1 : NULL;
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        if (!tl_str_is(tl_str_between(text, colon), formats[i]->name))
            continue;
        for (const char *const *known = formats[i]->variants; *variant && known && *known; known++)
            if (strcmp(*known, *variant) == 0)
                return formats[i];
        return *variant ? NULL : formats[i];
    }
    return NULL;
}

void tl_format_list(struct tl_buf *out)
{
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        tl_buf_printf(out, "%s%s", i ? ", " : "", formats[i]->name);
        const char *const *variants = formats[i]->variants;
        for (const char *const *known = variants; known && *known; known++)
            tl_buf_printf(out, "%s%s%s", known == variants ? "[:" : "|", *known,
                          known[1] ? "" : "]");
    }
}

struct tl_input *tl_file_open(struct tl_decoding *decoding, struct tl_file *file)
{
    struct tl_error error;
    struct tl_input *input = file->input ? file->input : tl_input_open(file->path, &error);
    file->input = NULL;
    if (!input)
        tl_job_fail(&decoding->job, file->path, "unreadable", "%s", error.text);
    return input;
}

void tl_decode_parts(struct tl_decoding *decoding,
                     struct tl_recorder *(*read)(struct tl_decoding *, struct tl_file *))
{
    TL_VEC(struct tl_recorder *) parts = {0};
    TL_EACH (file, decoding->files) {
        decoding->job.part = (size_t)(file - decoding->files.at);
        struct tl_recorder *part = read(decoding, file);
        if (part)
            *TL_APPEND(parts) = part;
    }
    tl_recorder_close_parts(parts.at, parts.n);
    free(parts.at);
}
