#include "analysis/render.h"
#include "html/page.h"

static void render(void *context, struct tl_results *results, struct tl_buf *out)
{
    (void)context;
    tl_html_write(results, out);
}

int main(int argc, char **argv)
{
    static const struct tl_renderer renderer = {
        .summary = "Write the report as one HTML file that works offline.",
        .render = render,
        .redraws = TL_REDRAWS_FILE};
    return tl_render_main(argc, argv, &renderer);
}
