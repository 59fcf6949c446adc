/* Command lines, described by tables. Every tool gets --help, --version and -o from here. */
#pragma once

#include "base/alloc.h"
#include "base/diag.h"

#define TL_VERSION "0.1.0"

struct tl_words {
    const char **at; /* borrowed from argv; free `at` */
    size_t n, cap;
};

/* Exactly one destination is set, and it keeps its value if the option is not given. A table ends
 * with a row that has no name. */
struct tl_option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    struct tl_words *list; /* repeatable */
    int64_t *count, *time_ns, *bytes;
    unsigned *choice; /* an enum: the place of the value among `choices` */
    const char *const *choices;
    size_t choice_count;
    bool (*parse)(const char *value, void *context); /* false if `value` is no good */
    void *context;
};

#define TL_CHOICES(words) .choices = (words), .choice_count = TL_COUNT(words)

struct tl_command {
    const char *operands; /* for the usage line, such as "[FILE...]" */
    const char *summary;
    const struct tl_option *options;
    const struct tl_option *shared_options; /* a second table, or NULL */

    /* Filled in by tl_command_parse. */
    const char *output; /* -o, or NULL */
    char **arguments;
    size_t argument_count;
};

/* Ends the process after --help or --version, or on wrong usage. */
void tl_command_parse(struct tl_command *command, int argc, char **argv);

/* Takes the arguments as input files. With none it chooses standard input, unless that is a
 * terminal, when it prints the usage. Refuses an output that is one of the inputs. */
void tl_command_take_inputs(struct tl_command *command);

_Noreturn void tl_usage_error(const char *format, ...) TL_PRINTF(1);
