/* The kinds of event or packet that a decoder met and does not read, so that users know what is
 * missing. */
#pragma once

#include "order/recorder.h"

/* `kinds` starts as an empty table. */
void kernel_unread_add(struct tl_table *kinds, struct tl_str name, int64_t count);
/* Moves the counts of `other`, and frees it. */
void kernel_unread_adopt(struct tl_table *kinds, struct tl_table *other);
/* Reports them as one problem, "`subject` are not read: a (3), b (1)", and frees `kinds`. */
void kernel_unread_report(struct tl_table *kinds, struct tl_recorder *recorder, const char *what,
                          const char *subject);
