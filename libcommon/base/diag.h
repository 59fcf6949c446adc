/* Messages on stderr, exit statuses, and errors that library code hands back to its caller. */
#pragma once

#include "base/str.h"

enum { TL_EXIT_OK, TL_EXIT_FAILED, TL_EXIT_USAGE, TL_EXIT_THRESHOLD };

struct tl_error {
    char text[512];
};

/* Fills in `error` and returns -1. */
int tl_fail(struct tl_error *error, const char *format, ...) TL_PRINTF(2);

/* One line, "tool: message". Control characters are shown, never sent to the terminal. */
void tl_warn(const char *format, ...) TL_PRINTF(1);
_Noreturn void tl_die(int status, const char *format, ...) TL_PRINTF(2);
