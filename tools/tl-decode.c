/* Traces in, records out. */
#include <unistd.h>

#include "base/options.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/spill.h"
#include "live/live.h"
#include "plan.h"

enum { MOST_THREADS = 16 };
/* Little, since a temporary file that stays in the page cache is as quick as fresh memory. */
enum { DEFAULT_MEMORY = 16 << 20 };

static void choose_format(struct tl_plan *plan, const char *name)
{
    if (!name || (plan->format = tl_format_named(name, &plan->variant)))
        return;
    struct tl_buf known = {0};
    tl_format_list(&known);
    tl_usage_error("--format takes one of %s, not \"%s\"", tl_buf_text(&known).p, name);
}

static int decode_files(struct tl_plan *plan, const struct tl_command *command, bool only_list)
{
    for (size_t i = 0; i < command->argument_count; i++)
        tl_plan_add(plan, command->arguments[i]);
    tl_plan_join_ranks(plan);
    struct tl_buf out;
    struct tl_outlet outlet;
    tl_output_open(&out, command->output);
    if (only_list) {
        bool whole = tl_plan_list(plan, &out);
        tl_plan_free(plan);
        tl_output_close(&out);
        return whole ? TL_EXIT_OK : TL_EXIT_FAILED;
    }
    tl_outlet_open(&outlet, &out, false);
    if (command->output || !isatty(STDOUT_FILENO))
        tl_progress_start(plan->has_pipe ? 0 : plan->bytes);
    tl_plan_run(plan, &outlet);
    tl_progress_stop();
    tl_plan_free(plan);
    return tl_outlet_close(&outlet);
}

static int decode_connections(const struct tl_plan *plan, const struct tl_command *command,
                              struct tl_listener_options *options)
{
    struct tl_error error;
    struct tl_buf out;
    struct tl_outlet outlet;
    tl_output_open(&out, command->output);
    tl_output_outlast_failure(&out);
    struct tl_listener *listener = tl_live_listen(options, &error);
    if (!listener)
        tl_die(TL_EXIT_FAILED, "%s", error.text);
    tl_outlet_open(&outlet, &out, true);
    struct tl_job job = {.outlet = &outlet,
                         .run = plan->run ? plan->run : "live",
                         .name = plan->name,
                         .threads = 1,
                         .keep_args = plan->keep_args};
    tl_live_decode(listener, &job, plan->variant);
    return tl_outlet_close(&outlet);
}

int main(int argc, char **argv)
{
    struct tl_plan plan = {0};
    struct tl_listener_options live = {0};
    const char *format = NULL;
    bool no_args = false, only_list = false;
    int64_t memory = DEFAULT_MEMORY, threads = 0;
    const struct tl_option options[] = {
        {"format", "NAME", "read this format instead of finding it from the content",
         .text = &format},
        {"run", "NAME", "the run that the sources belong to (default: their folder)",
         .text = &plan.run},
        {"name", "NAME", "the name of the one source (default: its rank or file)",
         .text = &plan.name},
        {"no-args", NULL, "leave out the spans' arguments", .flag = &no_args},
        {"list", NULL, "list the traces that would be read, and their runs", .flag = &only_list},
        {"entities", NULL, "add the producer's whole entity model (Arm NN)",
         .flag = &plan.entities},
        {"memory", "SIZE", "sort on disk beyond this (default: 16M)", .bytes = &memory},
        {"threads", "N", "decode on N threads (default: one a processor)", .count = &threads},
        {"listen", "[HOST:]PORT", "receive traces here (repeatable; default host: 127.0.0.1)",
         .list = &live.addresses},
        {"connections", "N", "stop once N connections have come and all have closed",
         .count = &live.connections},
        {"save", "DIR", "keep what is received in DIR, to be decoded again", .text = &live.save},
        {0}};
    struct tl_command command = {.operands = "[FILE|FOLDER...]",
                                 .summary = "Turn traces into a stream of NDJSON records.",
                                 .options = options};
    tl_command_parse(&command, argc, argv);
    choose_format(&plan, format);
    if (live.addresses.n && command.argument_count)
        tl_usage_error("--listen takes the place of files");
    if (!live.addresses.n && (live.connections || live.save))
        tl_usage_error("--connections and --save need --listen");
    if (!live.addresses.n)
        tl_command_take_inputs(&command);
    tl_spill_set_budget((size_t)memory);
    plan.output = command.output ? command.output : getenv("TL_REPORT_OUTPUT");
    plan.keep_args = !no_args;
    plan.threads = (int)TL_MIN(threads ? threads : tl_processor_count(), MOST_THREADS);

    int status = live.addresses.n ? decode_connections(&plan, &command, &live)
                                  : decode_files(&plan, &command, only_list);
    free(live.addresses.at);
    return status;
}
