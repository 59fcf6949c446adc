#include "analysis/filter/filter.h"

int main(int argc, char **argv)
{
    struct tl_criteria criteria = {.min_dur = TL_NONE, .from = TL_NONE, .to = TL_NONE};
    const struct tl_option options[] = {
        {"from", "TIME", "what overlaps the time from this far into the run, such as 1.5s",
         .time_ns = &criteria.from},
        {"to", "TIME", "and up to this far", .time_ns = &criteria.to},
        {"name", "PATTERN", "a name or a node's path, such as 'aten::*'", .list = &criteria.names},
        {"cat", "PATTERN", "a category", .list = &criteria.cats},
        {"source", "PATTERN", "a source, such as rank3", .list = &criteria.sources},
        {"process", "PATTERN", "a process's name or pid", .list = &criteria.processes},
        {"thread", "PATTERN", "a thread's name or tid", .list = &criteria.threads},
        {"step", "N[-M]", "a step, or a range of them", .parse = tl_criteria_parse_step,
         .context = &criteria},
        {"min-dur", "TIME", "at least this long", .time_ns = &criteria.min_dur},
        {"type", "TYPE", "a type of record, such as span", .list = &criteria.types},
        {"invert", NULL, "keep what does not match", .flag = &criteria.invert},
        {0}};
    struct tl_command command = {.operands = "[FILE...]",
                                 .summary = "Keep the records that match, and all declarations.",
                                 .options = options};
    struct tl_pipe pipe;
    tl_pipe_open(&pipe, &command, argc, argv);
    if (criteria.to != TL_NONE && criteria.to <= TL_MAX(criteria.from, 0))
        tl_usage_error("--to should be later than --from");
    int status = tl_pipe_run(&pipe, tl_filter_new(&pipe.reader, &criteria, &pipe.out), false);
    tl_criteria_free(&criteria);
    return status;
}
