#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/render.h"
#include "base/units.h"
#include "text/report.h"

enum { DEFAULT_TOP = 15 };

static bool parse_top(const char *value, void *top)
{
    int64_t count = INT64_MAX;
    bool valid = strcmp(value, "all") == 0 || (tl_parse_count(value, &count) && count > 0);
    *(size_t *)top = (size_t)count;
    return valid;
}

static bool parse_width(const char *value, void *width)
{
    int64_t columns;
    bool valid = tl_parse_count(value, &columns) && columns >= 20;
    *(size_t *)width = valid ? (size_t)columns : 0;
    return valid;
}

static void fit_terminal(void *context, const struct tl_command *command)
{
    struct tl_page *page = &((struct tl_report *)context)->page;
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM"),
               *columns = getenv("COLUMNS");
    struct winsize window;
    if (page->markdown)
        page->width = 0;
    if (page->markdown || command->output)
        return;
    if (!page->width && columns)
        parse_width(columns, &page->width);
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) < 0)
        return;
    page->width = page->width ? page->width : window.ws_col;
    page->color = !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void render(void *context, struct tl_results *results, struct tl_buf *out)
{
    struct tl_report *report = context;
    report->results = results;
    report->page.out = out;
    (report->lists_entities ? tl_report_write_entities : tl_report_write)(report);
}

static bool wants_every_name(const void *context)
{
    const struct tl_report *report = context;
    return report->sort != TL_SORT_SELF || report->top > TL_NAMES_IN_A_REPORT;
}

int main(int argc, char **argv)
{
    struct tl_report report = {.top = DEFAULT_TOP};
    const struct tl_option options[] = {
        {"top", "N|all", "rows in each table (default: 15)", .parse = parse_top,
         .context = &report.top},
        {"sort", "COLUMN", "self (the default), total, count, mean, p50, p90, p99, max or name",
         .choice = &report.sort, TL_CHOICES(tl_sort_words)},
        {"width", "N", "fit N columns, 20 or more (default: the terminal's)", .parse = parse_width,
         .context = &report.page.width},
        {"model", NULL, "list the entities of tl-decode --entities instead",
         .flag = &report.lists_entities},
        {"markdown", NULL, "write Markdown, as for a pull request", .flag = &report.page.markdown},
        {0}};
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters, whatever the user's locale */
    return tl_render_main(argc, argv,
                          &(struct tl_renderer){.summary = "Write a report as aligned tables.",
                                                .options = options,
                                                .prepare = fit_terminal,
                                                .wants_every_name = wants_every_name,
                                                .render = render,
                                                .redraws = TL_REDRAWS_FILE_OR_TERMINAL,
                                                .context = &report});
}
