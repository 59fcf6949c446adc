#include "analysis/render.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/watch.h"
#include "base/output.h"

#define CLEAR_SCREEN "\033[H\033[2J"

struct redrawing {
    const struct tl_renderer *renderer;
    const char *path; /* NULL for standard output */
    struct tl_buf *out;
};

void tl_finish_stages(struct tl_reader *reader, const struct tl_stage_options *options,
                      struct tl_results *results)
{
    *results = (struct tl_results){.catalog = &reader->catalog};
    struct tl_stage *stages = tl_all_stages_new(reader, options);
    for (const struct tl_record *record; (record = tl_reader_next(reader));)
        if (record->kind < TL_DECLARATION ||
            (tl_reader_fields(reader) && !tl_str_is(record->type, "running") &&
             !(options->most_names && tl_str_is(record->type, "frame"))))
            tl_stage_step(stages, reader, record, &results->text, true);
    stages->snapshot(stages, &results->text, true);
    stages->free(stages);
    results->partial = tl_reader_partial(reader);
    results->excerpt = tl_reader_excerpt(reader);
}

/* What runs past the last row would scroll the findings away. */
static struct tl_str first_screenful(struct tl_str text, int rows)
{
    const char *end = text.p + text.n, *p = text.p;
    for (const char *newline; --rows && (newline = memchr(p, '\n', (size_t)(end - p)));)
        p = newline + 1;
    return tl_str_between(text.p, p);
}

static void redraw(void *context, struct tl_results *results)
{
    const struct redrawing *redrawing = context;
    const struct tl_renderer *renderer = redrawing->renderer;
    struct tl_buf report = {0};
    if (!redrawing->path && !results->catalog->sources.all.n)
        return; /* an empty report would wipe out the message that says where to connect */
    if (redrawing->path)
        tl_output_open(&report, redrawing->path);
    renderer->render(renderer->context, results, &report);
    if (redrawing->path) {
        tl_output_close(&report);
        return;
    }
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) {
        tl_buf_puts(redrawing->out, CLEAR_SCREEN);
        tl_buf_add(redrawing->out, first_screenful(tl_buf_text(&report), window.ws_row));
    } else {
        tl_buf_line(redrawing->out, tl_buf_text(&report));
    }
    tl_buf_flush(redrawing->out);
    tl_buf_free(&report);
}

static void watch(struct tl_pipe *pipe, struct redrawing *redrawing, int64_t period_ns,
                  const struct tl_stage_options *options, struct tl_results *results)
{
    if (redrawing->path && strcmp(redrawing->path, "-") == 0)
        redrawing->path = NULL;
    if (!redrawing->path && redrawing->renderer->redraws == TL_REDRAWS_FILE)
        tl_usage_error("--every needs -o FILE");
    tl_watch_stages(&pipe->reader, options, &(struct tl_watch){period_ns, redraw, redrawing},
                    results);
    if (!redrawing->path && isatty(STDOUT_FILENO))
        tl_buf_puts(&pipe->out, CLEAR_SCREEN);
}

int tl_render_main(int argc, char **argv, const struct tl_renderer *renderer)
{
    struct tl_stage_options options;
    tl_stage_options_init(&options);
    options.for_report = true;
    int64_t period_ns = 0;
    struct tl_option *spare = options.rows;
    while (spare->name)
        spare++;
    if (renderer->redraws)
        *spare = (struct tl_option){"every", "TIME", "redraw this often while data arrives",
                                    .time_ns = &period_ns};
    struct tl_command command = {.operands = "[FILE...]",
                                 .summary = renderer->summary,
                                 .options = renderer->options,
                                 .shared_options = options.rows};
    struct tl_pipe pipe;
    tl_pipe_open(&pipe, &command, argc, argv);
    if (renderer->prepare)
        renderer->prepare(renderer->context, &command);

    if (!renderer->wants_every_name || !renderer->wants_every_name(renderer->context))
        options.most_names = TL_NAMES_IN_A_REPORT;

    struct tl_results results;
    if (period_ns > 0)
        watch(&pipe, &(struct redrawing){renderer, command.output, &pipe.out}, period_ns, &options,
              &results);
    else
        tl_finish_stages(&pipe.reader, &options, &results);
    tl_reader_write_ending(&pipe.reader, &results.text);
    tl_results_index(&results);

    renderer->render(renderer->context, &results, &pipe.out);
    tl_results_free(&results);
    tl_stage_options_free(&options);
    return tl_reader_close(&pipe.reader, &pipe.out);
}
