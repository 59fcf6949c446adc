#include "export/annotations.h"

#include "base/json_scan.h"
#include "perfetto/fields.h"
#include "perfetto/wire_write.h"

enum { DEEPEST = 32 };

struct walk {
    struct tl_buf *out, *scratch;
    const char *end;
};

static const char *put_children(const struct walk *walk, const char *p, uint32_t field, int depth);

static const char *put_text(const struct walk *walk, const char *p, uint32_t field)
{
    struct tl_str text = TL_STR("");
    p = tl_json_string(p, walk->end, walk->scratch, &text);
    pb_put_text(walk->out, field, text);
    return p;
}

static void put_empty(struct tl_buf *out, uint64_t type)
{
    size_t value = pb_put_open(out, ANNOTATION_NESTED);
    pb_put_number(out, NESTED_TYPE, type);
    pb_put_close(out, value);
}

static const char *put_value(const struct walk *walk, const char *p, int depth)
{
    bool nests = *p == '{' || *p == '[';
    if (nests && depth < DEEPEST && *tl_json_space(p + 1, walk->end) != (*p == '{' ? '}' : ']'))
        return put_children(walk, p, *p == '{' ? ANNOTATION_MEMBER : ANNOTATION_ITEM, depth + 1);
    if (*p == '"')
        return put_text(walk, p, ANNOTATION_STRING);
    const char *after = tl_json_skip(p, walk->end, NULL);
    int64_t whole;
    double real;
    if (*p == 't' || *p == 'f')
        pb_put_number(walk->out, ANNOTATION_BOOL, *p == 't');
    else if (!nests && p + strspn(p, "-0123456789") == after && tl_json_int(p, walk->end, &whole))
        pb_put_number(walk->out, ANNOTATION_INT, (uint64_t)whole);
    else if (!nests && *p != 'n' && tl_json_real(p, walk->end, &real))
        pb_put_fixed(walk->out, ANNOTATION_REAL, &real);
    else if (nests && depth < DEEPEST)
        put_empty(walk->out, *p == '{' ? NESTED_OBJECT : NESTED_ARRAY);
    else if (*p != 'n') /* null is an annotation with no value */
        pb_put_text(walk->out, ANNOTATION_STRING, tl_str_between(p, after));
    return after;
}

static const char *put_children(const struct walk *walk, const char *p, uint32_t field, int depth)
{
    bool has_keys = *p == '{';
    do {
        p = tl_json_space(p + 1, walk->end);
        if (*p == '}')
            break;
        size_t annotation = pb_put_open(walk->out, field);
        if (has_keys)
            p = tl_json_space(tl_json_space(put_text(walk, p, ANNOTATION_NAME), walk->end) + 1,
                              walk->end);
        p = tl_json_space(put_value(walk, p, depth), walk->end);
        pb_put_close(walk->out, annotation);
    } while (*p == ',');
    return p + 1;
}

void export_put_annotations(struct tl_buf *out, struct tl_str args, struct tl_buf *scratch)
{
    if (args.n)
        put_children(&(struct walk){out, scratch, args.p + args.n}, args.p, EVENT_ANNOTATION, 0);
}
