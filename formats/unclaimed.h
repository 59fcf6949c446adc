/* What to make of an input that no format claims. `head` is its start. */
#pragma once

#include "base/input.h"

/* A message that names the cause. The caller frees it. */
char *tl_explain_unclaimed(const struct tl_input *input, struct tl_str head);
/* Our own results may be lying in the folder, and other files are no loss. But one that has a
 * trace's name and cannot be read is a rank that went missing. */
bool tl_is_lost_trace(const char *path, struct tl_str head, bool failed);
