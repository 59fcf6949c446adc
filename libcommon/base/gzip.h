/* Compresses a stream with gzip. The bytes do not depend on how the text was split among calls. */
#pragma once

#include "base/str.h"

struct tl_gzip;

/* `take` gets the compressed bytes, borrowed for the call. */
struct tl_gzip *tl_gzip_new(void (*take)(void *context, struct tl_str bytes), void *context);
void tl_gzip_add(struct tl_gzip *gzip, struct tl_str text);
/* Hands over what is left. Release with free. */
void tl_gzip_finish(struct tl_gzip *gzip);
