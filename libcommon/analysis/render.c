#include "analysis/render.h"

void tl_finish_stages(struct tl_reader *reader, const struct tl_stage_options *options,
                      struct tl_results *results)
{
    *results = (struct tl_results){.catalog = &reader->catalog};
    struct tl_stage *stages = tl_all_stages_new(reader, options);
    for (const struct tl_record *record; (record = tl_reader_next(reader));)
        if (record->kind < TL_DECLARATION || tl_reader_fields(reader))
            tl_stage_step(stages, reader, record, &results->text, true);
    stages->snapshot(stages, &results->text, true);
    stages->free(stages);
    results->partial = tl_reader_partial(reader);
    results->excerpt = tl_reader_excerpt(reader);
}

int tl_render_main(int argc, char **argv, const struct tl_renderer *renderer)
{
    struct tl_stage_options options;
    tl_stage_options_init(&options);
    options.for_report = true;
    struct tl_command command = {.operands = "[FILE...]",
                                 .summary = renderer->summary,
                                 .options = renderer->options,
                                 .shared_options = options.rows};
    struct tl_pipe pipe;
    tl_pipe_open(&pipe, &command, argc, argv);
    if (renderer->prepare)
        renderer->prepare(renderer->context, &command);

    struct tl_results results;
    tl_finish_stages(&pipe.reader, &options, &results);
    tl_reader_write_ending(&pipe.reader, &results.text);
    tl_results_index(&results);

    renderer->render(renderer->context, &results, &pipe.out);
    tl_results_free(&results);
    tl_stage_options_free(&options);
    return tl_reader_close(&pipe.reader, &pipe.out);
}
