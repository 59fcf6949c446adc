#include "stream/stage.h"

#include "base/output.h"

struct taking {
    tl_result_taker *take;
    void *context;
    struct tl_fields fields;
};

static void take_lines(void *context, struct tl_str lines)
{
    struct taking *taking = context;
    for (const char *end; lines.n && (end = memchr(lines.p, '\n', lines.n));) {
        struct tl_str line = tl_str_between(lines.p, end);
        if (tl_fields_parse(&taking->fields, line))
            taking->take(taking->context, tl_field_text(&taking->fields, "type"), line,
                         &taking->fields);
        lines = tl_str_after(lines, line.n + 1);
    }
}

void tl_stage_finish(struct tl_stage *stage, tl_result_taker *take, void *context)
{
    struct taking taking = {.take = take, .context = context};
    struct tl_buf out;
    tl_output_open_function(&out, take_lines, &taking);
    stage->snapshot(stage, &out, true);
    tl_output_close(&out);
    tl_fields_free(&taking.fields);
}

void tl_pipe_open(struct tl_pipe *pipe, struct tl_command *command, int argc, char **argv)
{
    tl_command_parse(command, argc, argv);
    tl_command_take_inputs(command);
    tl_output_open(&pipe->out, command->output);
    tl_reader_open(&pipe->reader, command->arguments, command->argument_count);
}

int tl_pipe_run(struct tl_pipe *pipe, struct tl_stage *stage, bool only)
{
    pipe->reader.flush_when_live = &pipe->out;
    for (const struct tl_record *record; (record = tl_reader_next(&pipe->reader));)
        tl_stage_step(stage, &pipe->reader, record, &pipe->out, only);
    stage->snapshot(stage, &pipe->out, true);
    stage->free(stage);
    tl_reader_write_ending(&pipe->reader, &pipe->out);
    return tl_reader_close(&pipe->reader, &pipe->out);
}
