#include "analysis/names.h"

int main(int argc, char **argv)
{
    struct tl_command command = {.operands = "[FILE...]",
                                 .summary = "Make each record stand alone, for jq and grep."};
    struct tl_pipe pipe;
    tl_pipe_open(&pipe, &command, argc, argv);
    return tl_pipe_run(&pipe, tl_names_new(&pipe.reader, &pipe.out), false);
}
