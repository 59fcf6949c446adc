/* In an excerpt, the fields that tl-join-names added stand in for the declarations. */
#pragma once

#include "stream/events.h"

/* Declares whatever the current event uses undeclared, in the catalog and in `reader->implied`.
 * False after rejecting the record. */
bool tl_imply_declarations(struct tl_reader *reader, const struct tl_event *event);
