#include "base/options.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/output.h"
#include "base/units.h"

enum { FIRST_TABLE_CODE = 256, HELP_COLUMN = 24 };

void tl_usage_error(const char *format, ...)
{
    struct tl_error error;
    va_list args;
    va_start(args, format);
    vsnprintf(error.text, sizeof error.text, format, args);
    va_end(args);
    tl_die(TL_EXIT_USAGE, "%s; see %s --help", error.text, program_invocation_short_name);
}

static void describe(FILE *to, const char *prefix, const struct tl_option *option)
{
    int width = fprintf(to, "  %s--%s %s", prefix, option->name,
                        option->value_name ? option->value_name : "");
    fprintf(to, "%*s%s\n", TL_MAX(HELP_COLUMN - width, 1), "", option->help);
}

static _Noreturn void finish(FILE *to, int status)
{
    if (fflush(to) != 0)
        tl_die(TL_EXIT_FAILED, "cannot write: %s", strerror(errno));
    exit(status);
}

static _Noreturn void print_help(const struct tl_command *command, FILE *to, int status)
{
    const char *tool = program_invocation_short_name;
    fprintf(to, "Usage: %s [OPTION...] %s\n%s\n\n", tool, command->operands, command->summary);
    const struct tl_option *tables[] = {command->options, command->shared_options};
    for (size_t i = 0; i < TL_COUNT(tables); i++)
        for (const struct tl_option *option = tables[i]; option && option->name; option++)
            describe(to, "", option);
    describe(to, "-o, ",
             &(struct tl_option){"output", "FILE", .help = "write FILE, whole or not at all"});
    describe(to, "-h, ", &(struct tl_option){"help", .help = "show this and exit"});
    describe(to, "", &(struct tl_option){"version", .help = "show the version and exit"});
    fprintf(to, "\nThe manual is %s(1); tl(7) has recipes.\n", tool);
    finish(to, status);
}

static bool choose(const struct tl_option *option, const char *value)
{
    int index = tl_str_index(tl_str_of(value), option->choices, option->choice_count);
    *option->choice = (unsigned)index;
    return index >= 0;
}

static void apply(const struct tl_option *option, const char *value)
{
    const char *expected = NULL;
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = value;
    else if (option->list)
        *TL_APPEND(*option->list) = value;
    else if (option->count && !tl_parse_count(value, option->count))
        expected = "a whole number";
    else if (option->time_ns && !tl_parse_time(value, option->time_ns))
        expected = "a time such as 1.5s or 200ms";
    else if (option->bytes && !tl_parse_bytes(value, option->bytes))
        expected = "a size such as 64M";
    else if (option->choice ? !choose(option, value)
                            : option->parse && !option->parse(value, option->context))
        expected = option->value_name;
    if (expected)
        tl_usage_error("--%s takes %s, not \"%s\"", option->name, expected, value);
}

void tl_command_parse(struct tl_command *command, int argc, char **argv)
{
    enum { MOST_OPTIONS = 64 };
    struct option known[MOST_OPTIONS + 4] = {{"output", required_argument, NULL, 'o'},
                                             {"help", no_argument, NULL, 'h'},
                                             {"version", no_argument, NULL, 'V'}};
    const struct tl_option *rows[MOST_OPTIONS];
    const struct tl_option *tables[] = {command->options, command->shared_options};
    int count = 0;
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is reported, as a full disk is */
    for (size_t i = 0; i < TL_COUNT(tables); i++) {
        for (const struct tl_option *row = tables[i]; row && row->name; row++, count++) {
            rows[count] = row;
            known[3 + count] =
                (struct option){row->name, row->value_name ? required_argument : no_argument, NULL,
                                FIRST_TABLE_CODE + count};
        }
    }
    for (int code; (code = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
        if (code >= FIRST_TABLE_CODE && code < FIRST_TABLE_CODE + count) {
            apply(rows[code - FIRST_TABLE_CODE], optarg);
        } else if (code == 'o') {
            command->output = optarg;
        } else if (code == 'h') {
            print_help(command, stdout, TL_EXIT_OK);
        } else if (code == 'V') {
            printf("%s (tracelines) %s\n", program_invocation_short_name, TL_VERSION);
            finish(stdout, TL_EXIT_OK);
        } else if (code == ':') {
            tl_usage_error("%s needs a value", argv[optind - 1]);
        } else if (optopt > 0 && optopt < FIRST_TABLE_CODE) {
            tl_usage_error("unknown option -%c", optopt);
        } else {
            tl_usage_error("unknown option %s", argv[optind - 1]);
        }
    }
    command->arguments = argv + optind;
    command->argument_count = (size_t)(argc - optind);
}

void tl_command_take_inputs(struct tl_command *command)
{
    static char *standard_input[] = {"-"};
    if (!command->argument_count) {
        if (isatty(STDIN_FILENO))
            print_help(command, stderr, TL_EXIT_USAGE);
        command->arguments = standard_input;
        command->argument_count = 1;
    }
    for (size_t i = 0; i < command->argument_count; i++)
        tl_output_refuse_input(command->output, command->arguments[i]);
}
