/* Standard base64, with its padding. */
#pragma once

#include "base/buf.h"

/* Appends the digits of padded `bytes`. */
void tl_base64_encode(struct tl_buf *out, struct tl_str bytes);
/* Replaces the content of `bytes`. False if `text` holds anything but digits. */
bool tl_base64_decode(struct tl_buf *bytes, struct tl_str text);
