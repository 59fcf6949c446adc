/* Rewrites the almost-JSON of producers that do not escape what they print. */
#pragma once

#include "base/buf.h"

/* Appends to `out` a valid form of the object or array at `p`, in padded text: raw quotes,
 * backslashes, control characters and stray bytes in strings are escaped, bare inf and nan become
 * strings, and a comma before a closing bracket goes. Returns the position after the value, or
 * NULL with `stop` at the first byte whose meaning is not plain: `end` if the text ran out. */
const char *tl_json_repair(const char *p, const char *end, struct tl_buf *out, const char **stop);
