/* JSON arguments as Perfetto's debug annotations. */
#pragma once

#include "base/buf.h"

/* `args` is a valid object, or empty, in padded text. */
void export_put_annotations(struct tl_buf *out, struct tl_str args, struct tl_buf *scratch);
