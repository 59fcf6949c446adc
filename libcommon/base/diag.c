#include "base/diag.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"

enum { LONGEST_MESSAGE = 2048 };

int tl_fail(struct tl_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    return -1;
}

/* Allocates nothing, because it also reports that memory has run out. */
static void say(const char *format, va_list args)
{
    char message[LONGEST_MESSAGE];
    char shown[LONGEST_MESSAGE * TL_PRINTABLE_GROWTH];
    vsnprintf(message, sizeof message, format, args);
    size_t length = tl_utf8_printable(shown, tl_str_of(message));
    const char *clear_progress = isatty(STDERR_FILENO) ? "\r\033[K" : "";
    fprintf(stderr, "%s%s: %.*s\n", clear_progress, program_invocation_short_name, (int)length,
            shown);
}

void tl_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

void tl_die(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    exit(status);
}
