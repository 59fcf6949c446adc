#include "unclaimed.h"

#include "base/json_scan.h"
#include "format.h"

static bool is_cut_json(struct tl_str head)
{
    const char *end = head.p + head.n, *stop;
    return head.n < TL_SNIFF_BYTES && !tl_json_skip(tl_json_space(head.p, end), end, &stop) &&
           stop == end;
}

char *tl_explain_unclaimed(const struct tl_input *input, struct tl_str head)
{
    const char *cause = tl_str_starts(head, "{\"type\":\"stream\"")
                            ? "this is already decoded; give it to the next tool"
                            : tl_input_wrapping(head);
    if (!cause)
        cause = input->failed       ? input->error.text
                : !head.n           ? "the input is empty"
                : is_cut_json(head) ? "this JSON is cut short before any event"
                                    : NULL;
    struct tl_buf text = {0};
    tl_buf_printf(&text, "%s:0: expected a trace%s", input->name,
                  cause ? ", but " : " in one of these formats: ");
    if (cause)
        tl_buf_puts(&text, cause);
    else
        tl_format_list(&text);
    return (char *)tl_buf_text(&text).p;
}

/* The length of whichever of the null-terminated `endings` the name has, or 0. */
static size_t ending(struct tl_str name, const char *const *endings)
{
    while (*endings && !tl_str_ends(name, *endings))
        endings++;
    return *endings ? strlen(*endings) : 0;
}

#define ENDING(name, ...) ending(name, (const char *const[]){__VA_ARGS__, NULL})

bool tl_is_lost_trace(const char *path, struct tl_str head, bool failed)
{
    struct tl_str name = tl_str_of(path);
    bool is_blank =
        head.n < 16 || (!tl_load64(head.p) && !tl_load64(head.p + 8)); /* as a crash leaves it */
    if (is_blank && ENDING(name, ".db"))
        return true;
    if ((failed || !head.n) && ENDING(name, ".json", ".gz", ".zst", ".bin", ".db"))
        return true;
    name.n -= ENDING(name, ".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip");
    if (ENDING(name, ".pftrace", ".perfetto-trace", ".ctrace", ".ddshow", ".dl4j",
               ".pt.trace.json"))
        return true;
    return ENDING(name, ".json") && (!head.n || tl_input_wrapping(head) ||
                                     memchr(head.p, '\0', head.n) || is_cut_json(head));
}
