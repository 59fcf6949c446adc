#include "analysis/render.h"
#include "dot/dot.h"

static void render(void *options, struct tl_results *results, struct tl_buf *out)
{
    struct tl_error error;
    if (!results->catalog->nodes.all.n)
        tl_warn("the graph is empty: this trace has no operators or layers");
    if (tl_dot_write(options, results, out, &error) < 0)
        tl_usage_error("--scope: %s", error.text);
}

int main(int argc, char **argv)
{
    struct tl_dot_options dot = {.depth = INT64_MAX};
    const struct tl_option options[] = {
        {"metric", "NAME", "colour by time (the default), size, batches or count",
         .choice = &dot.metric, TL_CHOICES(tl_metric_words)},
        {"palette", "NAME", "inferno (the default), viridis, magma, plasma, cividis or turbo",
         .choice = &dot.palette, TL_CHOICES(tl_palette_words)},
        {"scope", "PATH", "draw only this scope; its name, id or address will do",
         .text = &dot.scope},
        {"depth", "N", "open N levels of scopes, and draw deeper ones as boxes",
         .count = &dot.depth},
        {0}};
    return tl_render_main(
        argc, argv,
        &(struct tl_renderer){.summary = "Write the graph of operators for Graphviz.",
                              .options = options,
                              .render = render,
                              .context = &dot});
}
