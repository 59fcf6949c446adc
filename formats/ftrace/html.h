/* The page that systrace writes: its viewer, then the trace in script elements. */
#pragma once

#include "base/input.h"
#include "ftrace/text.h"

bool ftrace_is_html(struct tl_str head);
void ftrace_read_html(struct ftrace_text *text, struct tl_input *input,
                      struct tl_recorder *recorder);
