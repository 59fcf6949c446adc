#include "stream/stage.h"

#include "base/output.h"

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
