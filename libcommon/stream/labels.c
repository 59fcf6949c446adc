#include "stream/labels.h"

#include <inttypes.h>

#include "base/json_scan.h"

struct tl_str tl_source_label(const struct tl_catalog *catalog, const struct tl_source *source)
{
    struct tl_str id = source->id.text, run = source->run;
    if (catalog->several_runs || !run.p || id.n <= run.n + 1 || memcmp(id.p, run.p, run.n) != 0)
        return id;
    return tl_str_after(id, run.n + 1);
}

struct tl_str tl_node_label(const struct tl_node *node)
{
    return node->path.p ? node->path : node->name.p ? node->name : node->id.text;
}

static void add_named(struct tl_buf *out, const char *word, struct tl_str name, struct tl_str id)
{
    bool is_text = id.n >= 2 && *id.p == '"';
    id = tl_value_unquoted(id);
    if (name.n && id.n && !tl_str_eq(name, id))
        tl_buf_printf(out, "%.*s (%.*s)", TL_STR_ARG(name), TL_STR_ARG(id));
    else if (name.n || is_text)
        tl_buf_add(out, name.n ? name : id);
    else if (id.n)
        tl_buf_printf(out, "%s %.*s", word, TL_STR_ARG(id));
}

void tl_process_label(struct tl_buf *out, struct tl_str name, struct tl_str pid)
{
    add_named(out, "process", name, pid);
}

static void separate(struct tl_buf *out, size_t start, bool more_follows)
{
    if (more_follows && out->n > start)
        tl_buf_puts(out, " / ");
}

void tl_track_label(struct tl_buf *out, const struct tl_catalog *catalog,
                    const struct tl_track *track)
{
    size_t start = out->n;
    if (catalog->sources.all.n > 1 && track->source)
        tl_buf_add(out, tl_source_label(catalog, track->source));
    separate(out, start, track->process.n || track->pid.n);
    tl_process_label(out, track->process, track->pid);
    /* A source that is one thread, as a Timely worker is, need not be named twice. */
    if (!track->source || !tl_str_eq(track->thread, tl_source_label(catalog, track->source))) {
        separate(out, start, track->thread.n || track->tid.n);
        add_named(out, track->kind == TL_TRACK_DEVICE ? "stream" : "thread", track->thread,
                  track->tid);
    }
    separate(out, start, track->cpu != TL_NONE);
    if (track->cpu != TL_NONE)
        tl_buf_printf(out, "CPU %" PRId64, track->cpu);
    separate(out, start, track->name.n);
    tl_buf_add(out, track->name);
    if (out->n == start)
        tl_buf_add(out, track->source ? tl_source_label(catalog, track->source) : track->id.text);
    if (track->lane > 0)
        tl_buf_printf(out, " #%" PRId64, track->lane + 1);
}

struct tl_str tl_unnumbered(struct tl_str name)
{
    if (!name.n || !tl_is_digit(name.p[name.n - 1]))
        return name;
    for (size_t at = name.n - 1; at > 0 && (name.p[at] == '_' || tl_is_digit(name.p[at])); at--)
        if (name.p[at] == '_')
            name.n = at;
    return name;
}
