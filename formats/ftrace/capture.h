/* What atrace and adb put around ftrace text. */
#pragma once

#include "base/input.h"

/* The length of atrace's progress text and its "TRACE:" line, or 0. */
size_t ftrace_atrace_header(struct tl_str head);
/* Takes over `input`, and returns the text inside it. `lines` is set if a header was passed. */
struct tl_input *ftrace_unwrap_atrace(struct tl_input *input, uint64_t *lines);
